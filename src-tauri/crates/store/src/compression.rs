//! Compressed bytes: their size, an LZ4 block, and a checksum of both.
//!
//! A search for a common word unpacks the whole library. LZ4 does that three times as fast as zstd, for a third more disk.

use xxhash_rust::xxh3::xxh3_64;

use crate::{Result, damaged};

pub(crate) fn compress(plain: &[u8]) -> Vec<u8> {
    let mut packed = lz4_flex::block::compress_prepend_size(plain);
    packed.extend(xxh3_64(&packed).to_le_bytes());
    packed.shrink_to_fit();
    packed
}

pub(crate) fn decompress(packed: &[u8]) -> Result<Vec<u8>> {
    match packed.split_last_chunk() {
        Some((block, checksum)) if *checksum == xxh3_64(block).to_le_bytes() => {
            lz4_flex::block::decompress_size_prepended(block).map_err(damaged)
        }
        _ => Err(damaged("stored bytes do not fit their checksum")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_changed_or_missing_byte_is_noticed() {
        let plain = b"the same words, the same words, the same words";
        let packed = compress(plain);
        assert_eq!(decompress(&packed).unwrap(), plain);
        for at in 0..packed.len() {
            let mut changed = packed.clone();
            changed[at] ^= 1;
            assert!(decompress(&changed).is_err() && decompress(&packed[..at]).is_err(), "{at}");
        }
    }
}
