//! A block: some events of one run, in the order in which they were read.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::compression::{compress, compress_repeats, decompress};
use crate::{EventMeta, Result, bloom, damaged, metas};

/// Smaller blocks let a search pass over more; larger ones compress better.
const FULL_BYTES: usize = 60 * 1024;

/// Large events mostly repeat their neighbours, so a block takes this many, as long as they fit in this much.
const FULL_EVENTS: usize = 128;
const MOST_BYTES: usize = 8 << 20;

#[derive(Debug, Default)]
pub struct Block {
    pub stamps: Vec<EventMeta>,
    /// One line for each meta, each ending in a line break.
    pub text: String,
}

/// A block as it is stored. Unpacking is apart from reading, so that many threads can share one connection.
pub struct PackedBlock {
    pub(crate) stamps: Vec<u8>,
    pub(crate) body: Vec<u8>,
}

/// A block that is ready to store.
pub struct SealedBlock {
    pub(crate) first_place: u32,
    pub(crate) packed: PackedBlock,
    pub(crate) bloom: Vec<u8>,
}

impl Block {
    pub fn push(&mut self, meta: EventMeta, json: &str) {
        debug_assert!(!json.contains('\n'));
        self.stamps.push(meta);
        // A block that is on its way to being full grows once, and is not copied at each doubling.
        let is_filling = self.text.len() > FULL_BYTES / 8 && self.text.capacity() < FULL_BYTES;
        let room = if is_filling { FULL_BYTES + FULL_BYTES / 16 - self.text.len() } else { 0 };
        self.text.reserve(room.max(json.len() + 1));
        self.text.push_str(json);
        self.text.push('\n');
    }

    pub fn is_empty(&self) -> bool {
        self.stamps.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.text.len() >= FULL_BYTES && self.stamps.len() >= FULL_EVENTS || self.text.len() >= MOST_BYTES
    }

    pub fn lines(&self) -> impl Iterator<Item = (&EventMeta, &str)> {
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', self.text.as_bytes());
        self.stamps.iter().zip(ends.map(move |end| &self.text[std::mem::replace(&mut start, end + 1)..end]))
    }

    /// The block without the events at these places, which are in order.
    pub fn without(self, places: &[u32]) -> Self {
        let is_kept = |meta: &EventMeta| places.binary_search(&meta.place).is_err();
        if self.stamps.iter().all(is_kept) {
            return self;
        }
        let mut rest = Self { stamps: Vec::new(), text: String::with_capacity(self.text.len()) };
        self.lines().filter(|(meta, _)| is_kept(meta)).for_each(|(meta, json)| rest.push(*meta, json));
        rest
    }

    /// Compresses and indexes a block that is not empty.
    pub fn seal(&self) -> Result<SealedBlock> {
        let stamps = metas::pack(&self.stamps)?;
        let (text, has_large_events) = (self.text.as_bytes(), self.text.len() > self.stamps.len() * 1024);
        let body = if has_large_events { compress_repeats(text)? } else { compress(text) };
        let packed = PackedBlock { stamps, body };
        Ok(SealedBlock { first_place: self.stamps[0].place, packed, bloom: bloom::of(&self.text) })
    }
}

impl PackedBlock {
    /// Equal for equal blocks.
    pub fn fingerprint(&self) -> u128 {
        xxh3_128_with_seed(&self.body, xxh3_64(&self.stamps))
    }

    pub fn unpack(&self) -> Result<Block> {
        let bytes = decompress(&self.body)?;
        simdutf8::basic::from_utf8(&bytes).map_err(damaged)?;
        // SAFETY: the line above has checked it, several times as fast as `String::from_utf8` would.
        Ok(Block { stamps: metas::unpack(&self.stamps)?, text: unsafe { String::from_utf8_unchecked(bytes) } })
    }
}
