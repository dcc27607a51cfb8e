//! Compressed bytes: an LZ4 block after its size, or a zstd frame, and then a checksum.
//!
//! A search for a common word unpacks the whole library. For small events LZ4 does that three times as fast as zstd, for
//! a third more disk. Large events repeat each other further back than the 64 KiB that LZ4 sees.

use std::cell::RefCell;

use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::Compressor;

use crate::{Result, damaged};

/// As the size of an LZ4 block, these bytes would be more than any block has.
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// A repeat is found up to 8 MiB back, which is as long as a block of several events gets.
const WINDOW_LOG: u32 = 23;

pub(crate) fn compress(plain: &[u8]) -> Vec<u8> {
    with_checksum(lz4_flex::block::compress_prepend_size(plain))
}

/// Stores once what repeats anywhere in the bytes, such as the history in each of a conversation's requests.
pub(crate) fn compress_repeats(plain: &[u8]) -> Result<Vec<u8>> {
    // Making a compressor costs more than a small block does.
    thread_local!(static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) });
    let mut compressor = COMPRESSOR.take().map_or_else(|| Compressor::new(1), Ok)?;
    compressor.window_log(WINDOW_LOG)?;
    compressor.long_distance_matching(plain.len() > 1 << 20)?;
    let mut packed = Vec::with_capacity(zstd::zstd_safe::compress_bound(plain.len()) + 8);
    compressor.compress_to_buffer(plain, &mut packed)?;
    COMPRESSOR.set(Some(compressor));
    Ok(with_checksum(packed))
}

fn with_checksum(mut packed: Vec<u8>) -> Vec<u8> {
    packed.extend(xxh3_64(&packed).to_le_bytes());
    packed.shrink_to_fit();
    packed
}

pub(crate) fn decompress(packed: &[u8]) -> Result<Vec<u8>> {
    match packed.split_last_chunk() {
        Some((block, checksum)) if *checksum == xxh3_64(block).to_le_bytes() => {
            if block.starts_with(&ZSTD_MAGIC) {
                let size = zstd::zstd_safe::get_frame_content_size(block).ok().flatten().unwrap_or_default();
                return zstd::bulk::decompress(block, size as usize).map_err(damaged);
            }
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
        for packed in [compress(plain), compress_repeats(plain).unwrap()] {
            assert_eq!(decompress(&packed).unwrap(), plain);
            for at in 0..packed.len() {
                let mut changed = packed.clone();
                changed[at] ^= 1;
                assert!(decompress(&changed).is_err() && decompress(&packed[..at]).is_err(), "{at}");
            }
        }
    }
}
