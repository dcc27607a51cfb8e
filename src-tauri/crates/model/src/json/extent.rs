//! Where a string, an object or an array ends. Nearly every byte that Rastro reads passes here, many times.

use wide::u8x16;

use super::chunk::{Chunk, LEN, control, equal, escapes, offsets};

/// Finds the quotes that no backslash escapes, in one chunk after another.
#[derive(Default)]
struct Quotes {
    /// One if the last chunk ended in the middle of an escape.
    carry: u64,
}

impl Quotes {
    #[inline(always)]
    fn next_in(&mut self, chunk: Chunk) -> u64 {
        let starts = escapes(chunk.equal_to(b'\\') & !self.carry);
        let escaped = starts << 1 | std::mem::replace(&mut self.carry, starts >> 63);
        chunk.equal_to(b'"') & !escaped
    }
}

/// Up to and with the closing quote, from the opening one or from a plain letter of the string.
#[inline]
pub(crate) fn string_len(bytes: &[u8]) -> usize {
    // Most strings are keys, and end at once.
    if let Some(start) = bytes.get(1..).and_then(<[u8]>::first_chunk).copied().map(u8x16::from_array) {
        let (quotes, backslashes) = (equal(start, b'"').to_bitmask(), equal(start, b'\\').to_bitmask());
        if quotes.trailing_zeros() < backslashes.trailing_zeros() {
            return quotes.trailing_zeros() as usize + 2;
        }
    }
    long_string_len(bytes)
}

fn long_string_len(bytes: &[u8]) -> usize {
    let (mut quotes, mut at) = (Quotes::default(), 1);
    while at < bytes.len() {
        match quotes.next_in(Chunk::of(&bytes[at..])) {
            0 => at += LEN,
            found => return at + found.trailing_zeros() as usize + 1,
        }
    }
    bytes.len()
}

pub(super) struct Extent {
    pub len: usize,
    pub deepest: usize,
}

/// Of the object or array that the bytes start with.
pub(super) fn container(bytes: &[u8]) -> Extent {
    let (mut quotes, mut in_string) = (Quotes::default(), 0_u64);
    let (mut at, mut depth, mut deepest) = (0, 0_usize, 0);
    while at < bytes.len() {
        let chunk = Chunk::of(&bytes[at..]);
        let quotes = quotes.next_in(chunk);
        if quotes != 0 || in_string == 0 {
            // Each bit becomes the parity of the quotes up to it.
            let quoted = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, by| bits ^ bits << by) ^ in_string;
            in_string = (quoted as i64 >> 63) as u64;
            // `[` and `{` differ in one bit, as do `]` and `}`.
            let brackets = |curly| chunk.such_that(|bytes| equal(bytes | u8x16::splat(0x20), curly)) & !quoted;
            let opening = brackets(b'{');
            for offset in offsets(opening | brackets(b'}')) {
                depth = (depth + 2 * (opening >> offset & 1) as usize).saturating_sub(1);
                deepest = deepest.max(depth);
                if depth == 0 {
                    return Extent { len: at + offset + 1, deepest };
                }
            }
        }
        at += LEN;
    }
    Extent { len: bytes.len(), deepest }
}

/// For checking a string: how many of these bytes of its inside are plain or belong to the commonest escapes.
/// They must not start in the middle of an escape.
#[inline]
pub fn ordinary_len(bytes: &[u8]) -> usize {
    if let Some(start) = bytes.first_chunk().copied().map(u8x16::from_array) {
        let first = (equal(start, b'"') | equal(start, b'\\') | control(start)).to_bitmask().trailing_zeros() as usize;
        if first < 16 && bytes[first] == b'"' {
            return first;
        }
    }
    let mut at = 0;
    while at < bytes.len() {
        let chunk = Chunk::of(&bytes[at..]);
        let mut stops = chunk.such_that(|bytes| equal(bytes, b'"') | control(bytes));
        let backslashes = chunk.equal_to(b'\\');
        if backslashes != 0 {
            let is_common = |bytes| equal(bytes, b'n') | equal(bytes, b't') | equal(bytes, b'"');
            let (starts, common) = (escapes(backslashes), chunk.such_that(is_common) | backslashes);
            stops = stops & !(starts << 1) | starts & !(common >> 1);
        }
        if stops != 0 {
            return at + stops.trailing_zeros() as usize;
        }
        at += LEN;
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_value_ends_where_it_was_written_to(first in r#"[\\"\]\[{}aé\n]{0,150}"#, second in r#"[\\"}a]{0,90}"#) {
            let string = json!(first).to_string();
            prop_assert_eq!(string_len(format!("{string},{}", json!(second)).as_bytes()), string.len());
            let value = json!([{&first: [second]}, {}, first]).to_string();
            let Extent { len, deepest } = container(format!("{value},[\"{}\"]]", "]".repeat(70)).as_bytes());
            prop_assert_eq!((len, deepest), (value.len(), 3));
        }

        #[test]
        fn nothing_that_needs_a_check_is_passed_over(text in r#"(a{0,40}(\\[nt"\\]){1,9}){0,9}(\\[ux\n]|\\|"|\t)"#) {
            let bytes = text.as_bytes();
            let special = bytes.len() - if matches!(bytes, [.., b'u' | b'x' | b'\n']) { 2 } else { 1 };
            let mut at = ordinary_len(bytes);
            // An escape that two chunks share is left to the caller.
            while at < special && bytes[at] == b'\\' {
                at += 2 + ordinary_len(&bytes[at + 2..]);
            }
            prop_assert_eq!(at, special);
        }
    }
}
