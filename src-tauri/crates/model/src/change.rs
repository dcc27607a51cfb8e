//! A file that a call changed.

use crate::words::words;
use crate::{CallIx, Run};

words! {
    /// `Written` is for a log that does not say whether the file was there before.
    ChangeKind { Created = "created", Edited = "edited", Deleted = "deleted", Written = "written" }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub call: CallIx,
    /// As logged.
    pub path: String,
    /// The same for every spelling of one file: its path from the run's working folder, if it lies inside.
    pub file: String,
    pub kind: ChangeKind,
    /// Lines, where the log shows them.
    pub added: Option<u32>,
    pub removed: Option<u32>,
}

impl Run {
    pub fn changes_of(&self, call: CallIx) -> &[Change] {
        let from_call = &self.changes[self.changes.partition_point(|change| change.call < call)..];
        &from_call[..from_call.partition_point(|change| change.call == call)]
    }
}
