//! The facts of the blocks that were read lately. A run that grows is analysed again and again, and only its last
//! block is new each time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use rastro_store::PackedBlock;

use super::RunEvents;
use crate::Result;

const MOST_BYTES: usize = 64 << 20;

/// When there is no room, blocks that were not asked for in this long make some. The others stay: a run that does not
/// fit would otherwise push out each of its blocks just before it is needed.
const IDLE: Duration = Duration::from_secs(30);

/// A block is known by its bytes, so nothing here can be out of date.
#[derive(Default)]
pub(crate) struct ParsedBlocks {
    is_wanted: AtomicBool,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    blocks: HashMap<u128, (Arc<RunEvents>, Instant)>,
    bytes: usize,
}

impl ParsedBlocks {
    /// Nothing is kept before this, since a single add would only pay for it.
    pub fn start_keeping(&self) {
        self.is_wanted.store(true, Ordering::Relaxed);
    }

    pub fn clear(&self) {
        *self.kept.lock() = Kept::default();
    }

    pub fn events_of(&self, block: &PackedBlock) -> Result<RunEvents> {
        if !self.is_wanted.load(Ordering::Relaxed) {
            return RunEvents::of(block);
        }
        let (key, now) = (block.fingerprint(), Instant::now());
        let known = self.kept.lock().blocks.get_mut(&key).map(|(events, used)| {
            *used = now;
            events.clone()
        });
        if let Some(events) = known {
            return Ok(RunEvents::clone(&events));
        }
        let events = RunEvents::of(block)?;
        let (bytes, kept) = (events.weight(), &mut *self.kept.lock());
        if kept.bytes + bytes > MOST_BYTES {
            let idle = kept.blocks.extract_if(|_, (_, used)| now.duration_since(*used) > IDLE);
            kept.bytes -= idle.map(|(_, (events, _))| events.weight()).sum::<usize>();
        }
        if kept.bytes + bytes <= MOST_BYTES && kept.blocks.insert(key, (Arc::new(events.clone()), now)).is_none() {
            kept.bytes += bytes;
        }
        Ok(events)
    }
}
