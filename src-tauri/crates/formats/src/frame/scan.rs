//! Checks one JSON object and finds its members, in a single pass over bytes that may end too early.

use std::ops::Range;

use rastro_model::json::{MAX_DEPTH, ordinary_len};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The bytes end inside the object.
    Cut,
    /// The byte at this offset cannot be there.
    Syntax(usize),
    TooDeep,
}

/// Where the key, quotes included, and the value of one member lie.
pub struct Member {
    pub key: Range<usize>,
    pub value: Range<usize>,
}

/// What the last scan found, as far as it came.
#[derive(Default)]
pub struct Scan {
    /// After a flaw, the value of the last one may be empty: the flaw is in it.
    pub members: Vec<Member>,
    pub newlines: u64,
    /// It has line breaks, or Python's `NaN` or `Infinity`, so it cannot be stored as it is.
    pub is_untidy: bool,
}

type Step = Result<usize, Flaw>;

impl Scan {
    /// The length of the object that `bytes` start with.
    pub fn object(&mut self, bytes: &[u8]) -> Step {
        self.members.clear();
        self.newlines = 0;
        self.is_untidy = false;
        self.container(bytes, 0, 1)
    }

    fn container(&mut self, bytes: &[u8], opening: usize, depth: usize) -> Step {
        if depth > MAX_DEPTH {
            return Err(Flaw::TooDeep);
        }
        let closing = if bytes[opening] == b'{' { b'}' } else { b']' };
        let mut at = self.token(bytes, opening + 1)?;
        if bytes[at] == closing {
            return Ok(at + 1);
        }
        loop {
            if closing == b'}' {
                expect(bytes, at, b'"')?;
                let key = at..string(bytes, at)?;
                at = self.token(bytes, key.end)?;
                expect(bytes, at, b':')?;
                at = self.token(bytes, at + 1)?;
                if depth == 1 {
                    self.members.push(Member { key, value: at..at });
                }
            }
            at = match bytes[at] {
                b'"' => string(bytes, at)?,
                b'{' | b'[' => self.container(bytes, at, depth + 1)?,
                _ => self.scalar(bytes, at)?,
            };
            if let (1, Some(member)) = (depth, self.members.last_mut()) {
                member.value.end = at;
            }
            at = self.token(bytes, at)?;
            if bytes[at] == closing {
                return Ok(at + 1);
            }
            expect(bytes, at, b',')?;
            at = self.token(bytes, at + 1)?;
        }
    }

    /// The offset of the next byte that is no space.
    #[inline]
    fn token(&mut self, bytes: &[u8], mut at: usize) -> Step {
        loop {
            match *bytes.get(at).ok_or(Flaw::Cut)? {
                b' ' | b'\t' => {}
                byte @ (b'\n' | b'\r') => {
                    self.newlines += u64::from(byte == b'\n');
                    self.is_untidy = true;
                }
                _ => return Ok(at),
            }
            at += 1;
        }
    }

    fn scalar(&mut self, bytes: &[u8], at: usize) -> Step {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.');
        let end = at + bytes[at..].iter().position(|byte| !is_part(byte)).ok_or(Flaw::Cut)?;
        match &bytes[at..end] {
            b"true" | b"false" | b"null" => {}
            b"NaN" | b"Infinity" | b"-Infinity" => self.is_untidy = true,
            word if is_number(word) => {}
            _ => return Err(Flaw::Syntax(at)),
        }
        Ok(end)
    }
}

#[inline]
fn expect(bytes: &[u8], at: usize, byte: u8) -> Result<(), Flaw> {
    if bytes[at] == byte { Ok(()) } else { Err(Flaw::Syntax(at)) }
}

fn is_number(word: &[u8]) -> bool {
    fn after_digits(bytes: &[u8]) -> Option<&[u8]> {
        let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &bytes[count..])
    }
    let unsigned = word.strip_prefix(b"-").unwrap_or(word);
    let mut rest = unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned));
    if let Some([b'.', fraction @ ..]) = rest {
        rest = after_digits(fraction);
    }
    if let Some([b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..]) = rest {
        rest = after_digits(exponent);
    }
    rest.is_some_and(<[u8]>::is_empty)
}

/// The offset after the string that opens at `opening`.
#[inline]
fn string(bytes: &[u8], opening: usize) -> Step {
    let mut at = opening + 1;
    loop {
        at += ordinary_len(&bytes[at..]);
        match *bytes.get(at).ok_or(Flaw::Cut)? {
            b'"' => return Ok(at + 1),
            b'\\' => match *bytes.get(at + 1).ok_or(Flaw::Cut)? {
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => at += 2,
                b'u' if bytes.get(at + 2..at + 6).ok_or(Flaw::Cut)?.iter().all(u8::is_ascii_hexdigit) => at += 6,
                _ => return Err(Flaw::Syntax(at)),
            },
            _ => return Err(Flaw::Syntax(at)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_accepts_what_serde_accepts(parts in prop::collection::vec(prop::sample::select(&[
            "\"", "\"a long text é\"", "\\", "\\u00e9", "\t", " ", "[", "]", "{", "}", ",", ":", "0", "12", "-", ".",
            "e", "+", "null", "true",
        ][..]), 1..6)) {
            let text = format!("{{\"a\":{}}}", parts.concat());
            let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            prop_assert_eq!(Scan::default().object(text.as_bytes()) == Ok(text.len()), is_valid, "{}", text);
        }
    }

    #[test]
    fn every_prefix_is_cut_and_not_wrong() {
        let text = br#"{"a":[1.5e-3,true,{"b":"x\u00e9\n"}], "c":-20}"#;
        for len in 1..text.len() {
            assert_eq!(Scan::default().object(&text[..len]), Err(Flaw::Cut), "{len}");
        }
    }
}
