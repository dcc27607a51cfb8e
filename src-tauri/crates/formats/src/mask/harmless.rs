//! The long strings in which a masker has found nothing. A conversation repeats them in each of its requests.

use std::sync::{Mutex, PoisonError};

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::Masked;

/// A shorter string is as quickly searched as looked up.
const SHORTEST: usize = 256;
const MOST: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Harmless(Mutex<HashSet<u128>>);

impl Harmless {
    /// What `mask` makes of a string, unless that is known to be nothing. Equal seeds promise equal treatment.
    pub fn or_else(&self, string: &str, seed: u64, mask: impl FnOnce() -> Option<Masked>) -> Option<Masked> {
        if string.len() < SHORTEST {
            return mask();
        }
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let hash = xxh3_128_with_seed(string.as_bytes(), seed);
        if known().contains(&hash) {
            return None;
        }
        let masked = mask();
        if masked.is_none() {
            let mut known = known();
            if known.len() == MOST {
                known.clear();
            }
            known.insert(hash);
        }
        masked
    }
}
