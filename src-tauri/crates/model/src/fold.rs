//! Text as search compares it: in lower case and without accents.
//!
//! Folding goes letter by letter, so a text that holds another still holds it once both are folded.

use std::borrow::Cow;

use unicode_normalization::char::decompose_canonical;

pub fn fold(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        let mut folded = String::with_capacity(text.len());
        text.chars().for_each(|letter| fold_letter(letter, |plain| folded.push(plain)));
        Cow::Owned(folded)
    } else if text.bytes().fold(false, |found, byte| found | byte.is_ascii_uppercase()) {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

fn fold_letter(letter: char, mut emit: impl FnMut(char)) {
    decompose_canonical(letter, |part| {
        for lower in part.to_lowercase() {
            match lower {
                '\u{300}'..='\u{36f}' => {}
                'ς' => emit('σ'),
                _ => emit(lower),
            }
        }
    });
}

/// Folds lines of JSON whole, with their escapes decoded, into what the index and the quick scan look at.
/// The result has the same lines: an escaped line break becomes a space.
pub fn fold_json_lines(lines: &str, folded: &mut Vec<u8>) {
    folded.clear();
    folded.reserve(lines.len());
    let mut rest = lines;
    while !rest.is_empty() {
        let (plain, special) = rest.split_at(plain_len(rest.as_bytes()));
        folded.extend(plain.bytes().map(|byte| byte.to_ascii_lowercase()));
        let Some((letter, len)) = next_letter(special) else { break };
        fold_letter(if letter == '\n' { ' ' } else { letter }, |plain| {
            folded.extend_from_slice(plain.encode_utf8(&mut [0; 4]).as_bytes());
        });
        rest = special.get(len..).unwrap_or("");
    }
}

/// The pieces of a folded text that [`fold_json_lines`] gives for certain wherever a value holds that text.
pub(crate) fn sure_pieces(folded: &str) -> impl Iterator<Item = &str> {
    folded.split(['\n', char::REPLACEMENT_CHARACTER]).filter(|piece| !piece.is_empty())
}

/// How many bytes come before the first escape or letter beyond ASCII.
fn plain_len(bytes: &[u8]) -> usize {
    let is_special = |byte: &u8| *byte == b'\\' || !byte.is_ascii();
    // Testing whole chunks without an early exit lets the compiler use vector instructions.
    let is_plain = |chunk: &&[u8; 32]| !chunk.iter().fold(false, |found, byte| found | is_special(byte));
    let skipped = bytes.as_chunks::<32>().0.iter().take_while(is_plain).count() * 32;
    bytes[skipped..].iter().position(is_special).map_or(bytes.len(), |more| skipped + more)
}

/// The letter that a text starts with, and how many bytes spell it.
fn next_letter(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let Some(escape) = text.strip_prefix('\\') else {
        return text.chars().next().map(|letter| (letter, letter.len_utf8()));
    };
    Some(match escape.chars().next()? {
        'u' => match char::decode_utf16([unit(0), unit(6)].into_iter().flatten()).next()? {
            Ok(letter) => (letter, 6 * letter.len_utf16()),
            Err(_) => (char::REPLACEMENT_CHARACTER, 6),
        },
        'n' => ('\n', 2),
        't' => ('\t', 2),
        'r' => ('\r', 2),
        'b' => ('\u{8}', 2),
        'f' => ('\u{c}', 2),
        other => (other, 2),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_accents_go() {
        assert_eq!(fold("PublicaÇÃO İ ΟΔΟΣ οδος 東京"), "publicacao i οδοσ οδοσ 東京");
        assert_eq!(fold("e\u{301}"), "e");
    }

    #[test]
    fn escapes_are_decoded_and_lines_stay_lines() {
        let mut folded = Vec::new();
        fold_json_lines("{\"A\":\"\\u00C7\\ud83d\\ude00\\n\\\\n\\/\"}\n[\"É\\ud83d\\u0041\"]\n", &mut folded);
        assert_eq!(String::from_utf8(folded).unwrap(), "{\"a\":\"c😀 \\n/\"}\n[\"e\u{fffd}a\"]\n");
    }
}
