//! The one way to build a finding.

use rastro_model::{CallIx, Certainty, EventIx, Finding, Run, Severity};

/// A finding that runs to thousands of events shows the first of them.
const MAX_EVIDENCE: usize = 50;

/// All of a finding but its name, which its [`FindingKind`](super::FindingKind) gives it.
#[derive(Debug)]
pub(super) struct FindingBuilder(Finding);

impl FindingBuilder {
    /// The log shows it.
    pub fn proven(severity: Severity, message: String) -> Self {
        let (certainty, names) = (Certainty::Proven, Default::default());
        Self(Finding { finding: "", severity, certainty, message, evidence: Vec::new(), call: None, names })
    }

    /// It rests on a heuristic.
    pub fn suspected(severity: Severity, message: String) -> Self {
        Self(Finding { certainty: Certainty::Suspected, ..Self::proven(severity, message).0 })
    }

    /// Shows it on the call, names that in its row, and cites its events.
    pub fn about(self, run: &Run, call: CallIx) -> Self {
        self.shown_on(Some(call)).naming("call_id", run.call(call).call_id.as_str()).citing_call(run, call)
    }

    pub fn shown_on(self, call: Option<CallIx>) -> Self {
        Self(Finding { call, ..self.0 })
    }

    /// Adds a key to its row.
    pub fn naming(mut self, key: &str, value: impl Into<serde_json::Value>) -> Self {
        self.0.names.insert(key.into(), value.into());
        self
    }

    pub fn citing(mut self, events: impl IntoIterator<Item = EventIx>) -> Self {
        self.0.evidence.extend(events.into_iter().take(MAX_EVIDENCE));
        self
    }

    pub fn citing_call(self, run: &Run, call: CallIx) -> Self {
        self.citing(run.events_of(call).iter().copied()).citing(run.call(call).end)
    }

    pub fn build(mut self, finding: &'static str) -> Finding {
        self.0.evidence.sort_unstable();
        self.0.evidence.dedup();
        Finding { finding, ..self.0 }
    }
}
