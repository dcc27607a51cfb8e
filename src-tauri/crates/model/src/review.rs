//! Reviewing runs: a person's notes, the weekly sample, patterns, and two runs compared.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::words::words;
use crate::{CallIx, CallKind, RunRow, Timestamp};

/// A row of `rastro notes`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Note {
    pub note_id: i64,
    pub run_id: String,
    pub call_id: Option<String>,
    pub tag: Option<String>,
    pub text: String,
    pub noted_at: Timestamp,
}

words! {
    SampleReason { Expensive = "expensive", Failed = "failed", Succeeded = "succeeded" }
}

/// A row of `rastro sample`.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct SampledRun {
    pub reason: SampleReason,
    #[serde(flatten)]
    pub run: RunRow,
}

words! {
    PatternKind { Tag = "tag", Finding = "finding" }
}

/// A row of `rastro patterns`: a tag or finding that keeps coming back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct Pattern {
    pub pattern: String,
    pub kind: PatternKind,
    pub runs: usize,
    /// The latest few of its runs, the latest first.
    pub examples: Vec<String>,
}

words! {
    Change { Same = "same", Changed = "changed", Added = "added", Removed = "removed" }
}

/// One step of two aligned runs. At least one side is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AlignedCalls {
    pub change: Change,
    pub a: Option<CallIx>,
    pub b: Option<CallIx>,
}

/// A row of `rastro diff`. The deltas are from the first run to the second.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct DiffRow {
    pub change: Change,
    pub kind: CallKind,
    pub name: Option<String>,
    pub a: Option<String>,
    pub b: Option<String>,
    pub differences: Vec<ValueChange>,
    pub duration_delta_ms: Option<i64>,
    pub cost_delta_usd: Option<f64>,
}

/// A field, such as `status` or `args.path`, that differs between two calls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct ValueChange {
    pub field: String,
    /// As JSON text. A long value is cut down to where the two part.
    pub a: Option<String>,
    pub b: Option<String>,
}
