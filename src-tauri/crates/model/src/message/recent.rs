//! The messages that were read lately. Each request to a model repeats all those before it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::Message;
use crate::Json;

/// Past so much of the logs' text, all are forgotten.
const MOST_BYTES: usize = 16 << 20;
/// About what an entry takes besides its text.
const ENTRY_BYTES: usize = 256;

#[derive(Default)]
struct Recent {
    messages: HashMap<u128, Arc<[Message]>>,
    bytes: usize,
}

fn recent() -> MutexGuard<'static, Recent> {
    static RECENT: LazyLock<Mutex<Recent>> = LazyLock::new(Mutex::default);
    RECENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Appends the messages of an item, which `read` gives if they depend on nothing but the item and the role.
/// Tells whether they do.
pub(super) fn extend(
    messages: &mut Vec<Message>,
    item: Json<'_>,
    role: &str,
    read: impl FnOnce() -> Option<Vec<Message>>,
) -> bool {
    let key = xxh3_128_with_seed(item.raw().as_bytes(), xxh3_64(role.as_bytes()));
    let known = recent().messages.get(&key).cloned();
    if let Some(known) = known {
        messages.extend_from_slice(&known);
        return true;
    }
    let Some(new) = read() else { return false };
    let bytes = item.raw().len() + ENTRY_BYTES;
    if bytes < MOST_BYTES / 4 {
        let (copy, mut recent) = (Arc::from(&new[..]), recent());
        if recent.bytes + bytes > MOST_BYTES {
            *recent = Recent::default();
        }
        recent.bytes += bytes;
        recent.messages.insert(key, copy);
    }
    messages.extend(new);
    true
}
