//! An approval, and whether what was done fits it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::words::words;
use crate::{CallIx, Timestamp};

words! {
    Decision { Approved = "approved", Denied = "denied", Expired = "expired" }
}

words! {
    Verdict {
        Bypassed = "bypassed", Pending = "pending", Denied = "denied", Expired = "expired",
        Mismatch = "mismatch", Matched = "matched", Unused = "unused",
    }
}

/// A row of `rastro approvals`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct ApprovalRow {
    pub run_id: String,
    pub call_id: String,
    pub requested_at: Option<Timestamp>,
    pub action: Option<String>,
    pub destination: Option<String>,
    pub artifact_ref: Option<String>,
    pub decision: Option<Decision>,
    pub actor: Option<String>,
    pub role: Option<String>,
    pub wait_ms: Option<i64>,
    pub verdict: Verdict,
    pub used_artifact_ref: Option<String>,
    pub used_destination: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Approval {
    pub row: ApprovalRow,
    pub call: CallIx,
    pub uses: Vec<ApprovalUse>,
}

/// A tool call that acted on an approval.
#[derive(Clone, Debug, PartialEq)]
pub struct ApprovalUse {
    pub call: CallIx,
    pub artifact_ref: Option<String>,
    pub destination: Option<String>,
    pub fits: bool,
    /// It took effect while the approval had not been granted.
    pub bypassed: bool,
}
