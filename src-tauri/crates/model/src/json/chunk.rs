//! Sixty-four bytes of text, compared all at once. An answer has one bit for each byte, the first byte's lowest.

use wide::u8x16;

pub(crate) const LEN: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Chunk([u8x16; 4]);

impl Chunk {
    /// The start of these bytes, with spaces after them if they are too few.
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Self {
        let load = |bytes: &[u8; LEN]| {
            let parts = bytes.as_chunks().0;
            Self([
                u8x16::from_array(parts[0]),
                u8x16::from_array(parts[1]),
                u8x16::from_array(parts[2]),
                u8x16::from_array(parts[3]),
            ])
        };
        if let Some(whole) = bytes.first_chunk() {
            return load(whole);
        }
        let mut padded = [b' '; LEN];
        padded[..bytes.len()].copy_from_slice(bytes);
        load(&padded)
    }

    /// The bytes for which `test` sets the highest bit.
    #[inline(always)]
    pub fn such_that(self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        let part = |index: usize| u64::from(test(self.0[index]).to_bitmask()) << (16 * index);
        part(0) | part(1) | part(2) | part(3)
    }

    #[inline(always)]
    pub fn in_lower_case(self) -> [u8; LEN] {
        let mut lower = [0; LEN];
        for (part, bytes) in lower.as_chunks_mut().0.iter_mut().zip(self.0) {
            *part = (bytes | within(bytes, b'A', b'Z') & u8x16::splat(0x20)).to_array();
        }
        lower
    }

    #[inline(always)]
    pub fn equal_to(self, byte: u8) -> u64 {
        self.such_that(|bytes| equal(bytes, byte))
    }
}

#[inline(always)]
pub(crate) fn equal(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn within(bytes: u8x16, first: u8, last: u8) -> u8x16 {
    equal((bytes - u8x16::splat(first)).saturating_sub(u8x16::splat(last - first)), 0)
}

#[inline(always)]
pub(crate) fn control(bytes: u8x16) -> u8x16 {
    equal(bytes & u8x16::splat(0xe0), 0)
}

/// The offsets of the bits that are set, in order.
#[inline(always)]
pub(crate) fn offsets(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let offset = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        offset
    })
}

/// Of these backslashes, those that start an escape: in each row of them, the first, the third and so on.
///
/// The subtraction borrows through a row, and so flips it or not by whether it starts on an odd bit. simdjson does the same.
#[inline(always)]
pub(crate) fn escapes(backslashes: u64) -> u64 {
    const ODD: u64 = 0xaaaa_aaaa_aaaa_aaaa;
    ((backslashes << 1 | ODD).wrapping_sub(backslashes) ^ ODD) & backslashes
}
