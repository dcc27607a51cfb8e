//! A block's search filter: one bit for each hash of four bytes of its folded text.
//!
//! It may claim a text that the block lacks, but never denies one that the block holds.

use std::cell::RefCell;

use foldhash::HashSet;
use rastro_model::fold::fold_json_lines;
use rastro_model::object::string_len;
use xxhash_rust::xxh3::xxh3_128;

const GRAM: usize = 4;
/// The longest escape has five letters after its backslash.
const PLAIN: usize = 5 + GRAM;

/// A shorter string is as quickly indexed as looked up.
const LONG_STRING: usize = 96;

/// With fewer bits the filter fills up on prose; with more, reading the filters takes longer than it saves.
const TEXT_BYTES_PER_FILTER_BYTE: usize = 16;

const MOST_FILTER_BYTES: usize = 512 << 10;

/// A block of more bytes than this has large events, which may repeat each other.
const LARGE: usize = 72 << 10;

/// So much is folded at a time.
const PART: usize = 256 << 10;

#[derive(Clone, Copy)]
pub struct BloomFilter<'a>(pub(crate) &'a [u8]);

impl BloomFilter<'_> {
    pub fn may_hold(self, folded: &str) -> bool {
        let is_set = |bit: usize| self.0.get(bit / 8).is_none_or(|byte| byte >> (bit % 8) & 1 == 1);
        bits_of(folded.as_bytes(), self.0.len() * 8).all(is_set)
    }
}

pub(crate) fn of(lines: &str) -> Vec<u8> {
    thread_local! {
        static FOLDED: RefCell<Vec<u8>> = RefCell::default();
    }
    let pieces = if lines.len() > LARGE { without_repeats(lines) } else { vec![lines] };
    let len = pieces.iter().map(|piece| piece.len()).sum::<usize>() / TEXT_BYTES_PER_FILTER_BYTE + 32;
    // A byte for each bit while filling: plain stores do not wait for one another, as updates of bits do.
    let mut marks = vec![0u8; len.min(MOST_FILTER_BYTES).next_multiple_of(8) * 8];
    FOLDED.with_borrow_mut(|folded| {
        for part in pieces.into_iter().flat_map(parts) {
            fold_json_lines(part, folded);
            mark(folded, &mut marks);
        }
        folded.clear();
        folded.shrink_to(1 << 20);
    });
    // A gram's bit in half as many is half its bit, so a filter that is mostly empty can be halved.
    let is_sparse = |marks: &[u8]| marks.iter().map(|&mark| usize::from(mark)).sum::<usize>() * 4 < marks.len();
    while lines.len() > LARGE && marks.len().is_multiple_of(16) && is_sparse(&marks) {
        marks = marks.as_chunks::<2>().0.iter().map(|[even, odd]| even | odd).collect();
    }
    let gather = |eight: &[u8; 8]| (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    marks.as_chunks::<8>().0.iter().map(gather).collect()
}

/// Apart, so that the compiler knows that a mark changes neither slice's bounds.
#[inline(never)]
fn mark(folded: &[u8], marks: &mut [u8]) {
    bits_of(folded, marks.len()).for_each(|bit| marks[bit] = 1);
}

/// The text, with the inside of each long string only where it first stands: a message is repeated in every request,
/// and a tool's result in the next one. The ends of a repeat stay, so that no gram is lost.
fn without_repeats(lines: &str) -> Vec<&str> {
    let (mut pieces, mut seen) = (Vec::new(), HashSet::default());
    let (mut start, mut at) = (0, 0);
    while let Some(before) = lines.as_bytes()[at..].iter().position(|&byte| byte == b'"') {
        let opening = at + before;
        let string = &lines[opening..opening + string_len(&lines[opening..])];
        at = opening + string.len();
        if string.len() >= LONG_STRING && !seen.insert(xxh3_128(string.as_bytes())) {
            let Some((first, last)) = plain_places(string, 0).next().zip(plain_places(string, 0).next_back()) else {
                continue;
            };
            pieces.push(&lines[std::mem::replace(&mut start, opening + last + PLAIN - GRAM)..opening + first + PLAIN]);
        }
    }
    pieces.push(&lines[start..]);
    pieces
}

/// Where so many plain letters stand in a row that no escape reaches into the last [`GRAM`] of them.
fn plain_places(text: &str, from: usize) -> impl DoubleEndedIterator<Item = usize> {
    let windows = text.as_bytes().get(from..).unwrap_or_default().windows(PLAIN).enumerate();
    windows.filter(|(_, bytes)| bytes.is_ascii() && !bytes.contains(&b'\\')).map(move |(at, _)| from + at)
}

/// A long text in parts that can be folded alone. They overlap by a few plain letters.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some(at) = plain_places(text, PART).next() else { return Some(text) };
        rest = Some(&text[at + PLAIN - GRAM..]);
        Some(&text[..at + PLAIN])
    })
}

fn bits_of(folded: &[u8], bits: usize) -> impl Iterator<Item = usize> {
    folded.array_windows::<GRAM>().map(move |gram| {
        let hash = u32::from_le_bytes(*gram).wrapping_mul(0x9e37_79b1);
        ((u64::from(hash) * bits as u64) >> 32) as usize
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_every_piece_of_its_text_and_little_else() {
        let bits = of("{\"note\":\"Publica\\u00e7\\u00e3o REFUSED\"}\n");
        let grams = BloomFilter(&bits);
        assert!(["publicacao", "cao refused", "ref", ""].iter().all(|piece| grams.may_hold(piece)));
        assert!(!grams.may_hold("accepted"));
    }

    #[test]
    fn a_large_text_keeps_every_gram_and_pays_for_a_repeat_once() {
        let word =
            |n: u64| format!("{:x}{}", xxh3_128(&n.to_le_bytes()) as u32, ["\\u00c9", "\\n", "é ", ""][n as usize % 4]);
        let message = |n: u64, words: u64| {
            format!("{{\"text\":\"{}\"}}", (0..words).map(|at| word(n * words + at)).collect::<String>())
        };
        let history = |len: u64| format!("[{}]\n", (0..len).map(|n| message(n, 100)).collect::<Vec<_>>().join(","));
        let repeating: String = (1..40).map(history).collect();
        for text in [&repeating, &message(0, 60_000)] {
            let (bits, mut folded) = (of(text), Vec::new());
            fold_json_lines(text, &mut folded);
            assert!(BloomFilter(&bits).may_hold(std::str::from_utf8(&folded).unwrap()));
            assert!(!BloomFilter(&bits).may_hold("nothing like this is there"));
        }
        assert!(of(&repeating).len() < 3 * of(&history(39)).len());

        let result = &message(1, 10_000)["{\"text\":".len()..];
        let told_twice = format!("{{\"output\":{result}\n{{\"input\":[{{\"content\":{result}]}}\n");
        let mut folded = Vec::new();
        fold_json_lines(&told_twice, &mut folded);
        assert!(BloomFilter(&of(&told_twice)).may_hold(std::str::from_utf8(&folded).unwrap()));
        assert!(without_repeats(&told_twice).concat().len() < result.len() + 200);
    }
}
