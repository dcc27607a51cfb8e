//! A handle on a search or a pull: how far it is, what it has to tell, and whether it is still wanted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rastro_engine::{Job, Result};
use serde::Serialize;
use ts_rs::TS;

/// How often waiting work looks whether it has been cancelled.
pub(crate) const GLANCE: Duration = Duration::from_millis(50);

/// Its clones are handles on the same work.
#[derive(Clone, Default)]
pub struct Work {
    job: Job,
    progress: Arc<Mutex<PullProgress>>,
    notices: Arc<Mutex<Vec<String>>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
pub struct PullProgress {
    /// How many traces have arrived, of how many. Both are 0 while the store searches.
    pub done: u64,
    pub total: u64,
    /// The store is busy, and is asked again in so many seconds.
    pub retries_in_s: Option<u64>,
}

impl Work {
    pub fn new(job: Job) -> Self {
        Self { job, ..Self::default() }
    }

    pub fn progress(&self) -> PullProgress {
        *self.progress.lock()
    }

    /// Sentences on what is doubtful about the store's answers.
    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock())
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.job.check()
    }

    pub(crate) fn advance(&self, change: impl FnOnce(&mut PullProgress)) {
        change(&mut self.progress.lock());
    }

    pub(crate) fn tell(&self, notice: impl Into<String>) {
        let (notice, mut notices) = (notice.into(), self.notices.lock());
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub(crate) fn wait(&self, pause: Duration) -> Result<()> {
        let end = Instant::now() + pause;
        while let Some(left) = end.checked_duration_since(Instant::now()).filter(|_| !self.job.is_cancelled()) {
            self.advance(|progress| progress.retries_in_s = Some(left.as_secs() + 1));
            std::thread::sleep(left.min(GLANCE));
        }
        self.advance(|progress| progress.retries_in_s = None);
        self.check()
    }
}
