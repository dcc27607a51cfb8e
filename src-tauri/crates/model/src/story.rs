//! A run told in a few sentences.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{CallIx, CheckKind, CheckResult, Effect, RunStatus, id};

/// A stretch of the story. Joined, the phrases make its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Phrase {
    pub text: String,
    /// The call that shows what the phrase says.
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub call: Option<CallIx>,
}

/// A row of `rastro explain`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Explanation {
    pub run_id: String,
    pub status: RunStatus,
    pub story: String,
    /// The ids of the tool and model calls that failed, each once.
    pub failed_calls: Vec<String>,
    /// The partial and unknown effects.
    pub effects: Vec<LeftEffect>,
    /// For approvals and sign-ins. Absent for a format that records no times.
    pub waited_ms: Option<i64>,
    /// The verified artifacts, not failed in validation, of a run that did not succeed.
    pub resumable: Vec<String>,
    pub stopped_by: Option<String>,
    pub slowest_call: Option<String>,
    /// The earliest call that went wrong, or that an error or a warning is about.
    pub first_wrong_call: Option<String>,
    /// The first turn's prompt.
    pub asked: Option<String>,
    /// The last turn's answer.
    pub answer: Option<String>,
    pub files_changed: u64,
    /// The last test, build and lint, of those that ran.
    pub checks: Vec<LastCheck>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LastCheck {
    pub check: CheckKind,
    pub result: CheckResult,
    pub call_id: String,
    pub command: String,
    /// How many changes came after it.
    pub changes_since: u32,
    /// How many times in a row this command had this result, up to here.
    pub times: u32,
    #[serde(skip)]
    pub call: CallIx,
    /// It passed, but is only a part of this command, which failed when it was last run.
    #[serde(skip)]
    pub wider_failure: Option<(CallIx, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LeftEffect {
    pub call_id: String,
    pub effect: Effect,
}
