//! An approval, and whether what was done fits it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::object::Raw;
use crate::words::words;
use crate::{CallIx, Timestamp};

words! {
    Decision { Approved = "approved", Denied = "denied", Expired = "expired" }
}

words! {
    Verdict {
        Bypassed = "bypassed", Pending = "pending", Denied = "denied", Expired = "expired",
        Mismatch = "mismatch", Matched = "matched", Unused = "unused",
        /// The run went on, and its log does not say what was decided.
        Unrecorded = "unrecorded",
    }
}

words! {
    /// A part of a scope that a use did not keep to.
    Difference { Artifact = "artifact", Path = "path", Destination = "destination", Args = "args" }
}

/// A row of `rastro approvals`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct ApprovalRow {
    pub run_id: String,
    pub call_id: String,
    pub attempt: u32,
    pub requested_at: Option<Timestamp>,
    pub decided_at: Option<Timestamp>,
    pub action: Option<String>,
    pub destination: Option<String>,
    /// Several are a list in JSON here, and each stands in `artifact_refs`.
    pub artifact_ref: Option<String>,
    pub artifact_refs: Vec<String>,
    pub path: Option<String>,
    /// As the approver left them.
    #[ts(type = "unknown")]
    pub args: Option<Raw>,
    pub edited: bool,
    pub decision: Option<Decision>,
    pub actor: Option<String>,
    pub role: Option<String>,
    pub reason: Option<String>,
    /// It has no answer, and its run has not ended. `wait_ms` then counts only to the run's last event.
    pub is_waiting: bool,
    pub wait_ms: Option<i64>,
    pub verdict: Verdict,
    pub used_artifact_ref: Option<String>,
    pub used_destination: Option<String>,
    pub used_path: Option<String>,
    #[ts(type = "unknown")]
    pub used_args: Option<Raw>,
    pub used_took_effect: bool,
    /// What all its uses that took effect were given, and what those were given that did not.
    pub released_artifact_refs: Vec<String>,
    pub attempted_artifact_refs: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Approval {
    pub row: ApprovalRow,
    pub call: CallIx,
    pub uses: Vec<ApprovalUse>,
}

impl Approval {
    /// The use that the verdict rests on: one that does not fit, and one that took effect before one that failed.
    pub fn shown_use(&self) -> Option<&ApprovalUse> {
        self.uses.iter().min_by_key(|used| (used.fits, !used.bypassed, !used.took_effect))
    }
}

/// A tool call that acted on an approval.
#[derive(Clone, Debug, PartialEq)]
pub struct ApprovalUse {
    pub call: CallIx,
    pub artifact_ref: Option<String>,
    pub artifact_refs: Vec<String>,
    pub destination: Option<String>,
    pub path: Option<String>,
    pub fits: bool,
    pub differences: Vec<Difference>,
    /// It succeeded without going wrong, or left an applied or partial effect.
    pub took_effect: bool,
    /// It took effect while the approval had not been granted.
    pub bypassed: bool,
}
