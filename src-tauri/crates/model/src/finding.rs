//! Something that a reader of the whole log would have noticed.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::words::words;
use crate::{CallIx, EventIx};

words! {
    /// The gravest comes first.
    Severity { Error = "error", Warning = "warning", Info = "info" }
}

words! {
    Certainty { Proven = "proven", Suspected = "suspected" }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// Its name, such as `partial-effect`.
    pub finding: &'static str,
    pub severity: Severity,
    pub certainty: Certainty,
    /// One sentence that says what to do next.
    pub message: String,
    pub evidence: Vec<EventIx>,
    /// The call to show it on. Unless `names` has a `call_id`, the row does not print one.
    pub call: Option<CallIx>,
    /// The keys that this kind of finding adds to its row: `call_id`, `node`, `missing` and the like.
    pub names: serde_json::Map<String, serde_json::Value>,
}

/// A row of `rastro findings`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindingRow {
    pub run_id: String,
    pub finding: String,
    pub severity: Severity,
    pub certainty: Certainty,
    pub message: String,
    /// Event ids. An event without one is named by its file and line.
    pub evidence: Vec<String>,
    #[serde(flatten)]
    pub names: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct FindingCount {
    pub finding: String,
    pub severity: Severity,
    pub count: u32,
}

words! {
    RuleResult { Failed = "failed", Skipped = "skipped", Passed = "passed" }
}

/// A row of `rastro check`: what one rule makes of one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CheckRow {
    pub rule: String,
    pub run_id: String,
    pub result: RuleResult,
    /// The calls that break the rule, each id once.
    pub call_ids: Vec<String>,
    /// Why it failed or was skipped.
    pub reason: Option<String>,
    #[serde(skip)]
    pub calls: Vec<CallIx>,
}
