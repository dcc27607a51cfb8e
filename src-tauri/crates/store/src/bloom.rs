//! A block's search filter: one bit for each hash of four bytes of its folded text.
//!
//! It may claim a text that the block lacks, but never denies one that the block holds.

use std::cell::RefCell;

use rastro_model::fold::fold_json_lines;

const GRAM: usize = 4;

/// With fewer bits the filter fills up on prose; with more, reading the filters takes longer than it saves.
const TEXT_BYTES_PER_FILTER_BYTE: usize = 12;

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
    FOLDED.with_borrow_mut(|folded| {
        fold_json_lines(lines, folded);
        // A byte for each bit while filling: plain stores do not wait for one another, as updates of bits do.
        let mut marks = vec![0u8; (folded.len() / TEXT_BYTES_PER_FILTER_BYTE + 32) * 8];
        bits_of(folded, marks.len()).for_each(|bit| marks[bit] = 1);
        folded.clear();
        folded.shrink_to(1 << 20);
        let gather = |eight: &[u8; 8]| (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        marks.as_chunks::<8>().0.iter().map(gather).collect()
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
}
