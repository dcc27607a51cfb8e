//! What one check of a rule has against a run.

use rastro_model::{CallIx, RuleResult};

pub(super) struct Objection {
    pub result: RuleResult,
    pub reason: String,
    pub calls: Vec<CallIx>,
}

pub(super) fn failed(reason: String, calls: Vec<CallIx>) -> Option<Objection> {
    Some(Objection { result: RuleResult::Failed, reason, calls })
}

pub(super) fn skipped(reason: String) -> Option<Objection> {
    Some(Objection { result: RuleResult::Skipped, reason, calls: Vec::new() })
}
