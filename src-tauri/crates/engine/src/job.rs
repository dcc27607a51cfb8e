//! A handle on long work: how far it is, and whether it is still wanted.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use serde::Serialize;
use ts_rs::TS;

use crate::{Error, ErrorCode, Result};

/// Its clones are handles on the same work.
#[derive(Clone, Debug, Default)]
pub struct Job(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    done_bytes: AtomicU64,
    total_bytes: AtomicU64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct Progress {
    pub done_bytes: u64,
    pub total_bytes: u64,
}

impl Job {
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Relaxed)
    }

    /// An error once the job is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::new(ErrorCode::Cancelled, "cancelled")) } else { Ok(()) }
    }

    pub fn progress(&self) -> Progress {
        Progress { done_bytes: self.0.done_bytes.load(Relaxed), total_bytes: self.0.total_bytes.load(Relaxed) }
    }

    pub(crate) fn expect(&self, bytes: u64) {
        self.0.total_bytes.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn advance(&self, bytes: u64) {
        self.0.done_bytes.fetch_add(bytes, Relaxed);
    }
}
