//! What was made lately of the parts of requests. Each request to a model repeats the tools and the messages of the last.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::Json;

/// Past so much text, all is forgotten.
const MOST_BYTES: usize = 16 << 20;
/// About what an entry takes besides its text.
const ENTRY_BYTES: usize = 96;

#[derive(Default)]
struct Recent {
    texts: HashMap<u128, Arc<str>>,
    bytes: usize,
}

fn recent() -> MutexGuard<'static, Recent> {
    static RECENT: LazyLock<Mutex<Recent>> = LazyLock::new(Mutex::default);
    RECENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What `make` gives for a value, which must depend on nothing but the value and the purpose.
pub fn remembered(value: Json<'_>, purpose: &str, make: impl FnOnce() -> Option<String>) -> Option<Arc<str>> {
    let key = xxh3_128_with_seed(value.raw().as_bytes(), xxh3_64(purpose.as_bytes()));
    if let Some(known) = recent().texts.get(&key) {
        return Some(known.clone());
    }
    let text: Arc<str> = make()?.into();
    let bytes = text.len() + ENTRY_BYTES;
    if bytes < MOST_BYTES / 4 {
        let mut recent = recent();
        if recent.bytes + bytes > MOST_BYTES {
            *recent = Recent::default();
        }
        recent.bytes += bytes;
        recent.texts.insert(key, text.clone());
    }
    Some(text)
}
