//! A file that a run made, known by the hash of its bytes.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::words::words;
use crate::{CallIx, EventIx, Timestamp};

words! {
    ArtifactState {
        Verified = "verified", Corrupt = "corrupt", Unverified = "unverified", Changed = "changed", Missing = "missing",
    }
}

words! {
    Validation { Passed = "passed", Failed = "failed", None = "none" }
}

/// How the reference starts of an artifact that has no hash.
pub const BY_PATH: &str = "path:";

/// What a log says of an artifact's bytes: all that is needed to look for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArtifactClaim {
    /// In lower case. For a file that the log names by its path alone, [`BY_PATH`] and what tells this claim apart.
    pub artifact_ref: String,
    pub path: Option<String>,
    pub media_type: Option<String>,
    /// The [`crate::Event::place`] of the event that made the claim, which tells the log that it came from.
    pub place: u32,
}

/// What was found for an [`ArtifactClaim`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct FoundBytes {
    pub state: ArtifactState,
    /// The 64 hex digits of the bytes that can be shown.
    pub hash: Option<String>,
    pub size_bytes: Option<u64>,
    pub media_type: Option<String>,
    /// The real size of an image that decodes.
    pub dimensions: Option<(u32, u32)>,
    /// Why the bytes cannot be shown, in a sentence.
    pub problem: Option<String>,
}

impl FoundBytes {
    pub const MISSING: Self = Self {
        state: ArtifactState::Missing,
        hash: None,
        size_bytes: None,
        media_type: None,
        dimensions: None,
        problem: None,
    };
}

/// A row of `rastro artifacts`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct ArtifactRow {
    pub run_id: String,
    pub call_id: Option<String>,
    pub created_at: Option<Timestamp>,
    pub artifact_ref: String,
    pub path: Option<String>,
    pub state: ArtifactState,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub derived_from: Option<String>,
    pub validation: Validation,
    pub approved: bool,
    /// The log names it by its path alone. Its reference is that of the bytes first seen there.
    pub by_path: bool,
    pub error_class: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Artifact {
    pub row: ArtifactRow,
    /// Its `artifact.created`, or else the first event that names it.
    pub event: EventIx,
    /// The call that created it.
    pub call: Option<CallIx>,
    pub found: FoundBytes,
    pub logged_width: Option<u32>,
    pub logged_height: Option<u32>,
    /// Its `validation.finished` events.
    pub validations: Vec<EventIx>,
    /// The events that approved it, or passed it to a call that uses an approval.
    pub relied_on: Vec<EventIx>,
}
