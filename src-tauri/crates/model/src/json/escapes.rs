//! Text to a JSON string and back, a whole stretch between two escapes at a time.

use serde::de::{Deserializer, Visitor};

use super::chunk::{Chunk, LEN, control, equal, escapes, offsets};

/// Writes what serde would.
pub fn push_quoted(out: &mut String, text: &str) {
    out.reserve(text.len() + text.len() / 16 + 4);
    out.push('"');
    if text.len() < 24 && text.bytes().all(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)) {
        out.push_str(text);
        return out.push('"');
    }
    let mut copied = 0;
    for at in (0..text.len()).step_by(LEN) {
        let chunk = Chunk::of(&text.as_bytes()[at..]);
        for offset in offsets(chunk.such_that(|bytes| equal(bytes, b'"') | equal(bytes, b'\\') | control(bytes))) {
            out.push_str(&text[copied..at + offset]);
            copied = at + offset + 1;
            match text.as_bytes()[at + offset] {
                b'\n' => out.push_str("\\n"),
                b'"' => out.push_str("\\\""),
                b'\\' => out.push_str("\\\\"),
                b'\t' => out.push_str("\\t"),
                b'\r' => out.push_str("\\r"),
                0x08 => out.push_str("\\b"),
                0x0c => out.push_str("\\f"),
                other => out.push_str(&format!("\\u{other:04x}")),
            }
        }
    }
    out.push_str(&text[copied..]);
    out.push('"');
}

/// The text of a string with its quotes. Half a surrogate pair becomes U+FFFD.
pub(super) fn decode(string: &str) -> Option<String> {
    decode_whole_letters(&string[1..string.len() - 1])
        .or_else(|| serde_json::Deserializer::from_str(string).deserialize_bytes(LossyText).ok())
}

fn decode_whole_letters(inside: &str) -> Option<String> {
    let (bytes, mut text) = (inside.as_bytes(), String::with_capacity(inside.len()));
    let (mut at, mut copied) = (0, 0);
    while at < bytes.len() {
        for start in offsets(escapes(Chunk::of(&bytes[at..]).equal_to(b'\\'))).map(|offset| at + offset) {
            // The second half of a pair has been read with the first.
            if start >= copied {
                text.push_str(&inside[copied..start]);
                let (letter, len) = escaped_letter(&bytes[start..])?;
                text.push(letter);
                copied = start + len;
            }
        }
        at = copied.max(at + LEN);
    }
    text.push_str(&inside[copied..]);
    Some(text)
}

/// The letter of the escape that the bytes start with, and how many of them spell it.
#[inline]
fn escaped_letter(bytes: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    let letter = match *bytes.get(1)? {
        b'n' => '\n',
        byte @ (b'"' | b'\\' | b'/') => byte.into(),
        b't' => '\t',
        b'r' => '\r',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        _ => {
            let letter = char::decode_utf16([0, 6].into_iter().map_while(unit)).next()?.ok()?;
            return Some((letter, 6 * letter.len_utf16()));
        }
    };
    Some((letter, 2))
}

struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_is_written_as_serde_writes_it(text in r#"[\x00-\x20\\"/aé😀\x7f]{0,200}"#) {
            let mut written = String::new();
            push_quoted(&mut written, &text);
            prop_assert_eq!(written, serde_json::to_string(&text).unwrap());
        }

        #[test]
        fn a_string_is_read_as_serde_reads_it(inside in r#"(a{0,30}|é|\\[nrtbf/"\\]|\\u00[eE]9|\\ud83d\\ude00){0,40}"#) {
            let expected: String = serde_json::from_str(&format!("\"{inside}\"")).unwrap();
            prop_assert_eq!(decode_whole_letters(&inside), Some(expected));
        }
    }
}
