//! What a reader of the whole log would have noticed. A new finding is a [`FindingKind`] and a line in [`FINDINGS`].

mod approvals;
mod artifacts;
mod cost;
mod duplicate_effect;
mod effects;
mod ignored_error;
mod lucky_pass;
mod payloads;
mod repeated_call;
mod weakened_test;

pub use cost::cost_outliers;
use rastro_model::{CallIx, Certainty, EventIx, Finding, FindingCount, Run, Severity};

use crate::tools::ToolCall;
use crate::{Context, graph};

/// A finding that runs to thousands of events shows the first of them.
const MAX_EVIDENCE: usize = 50;

/// Every finding that Rastro can raise.
pub const FINDINGS: &[FindingKind] = &[
    effects::PARTIAL,
    effects::UNKNOWN,
    duplicate_effect::KIND,
    ignored_error::KIND,
    repeated_call::KIND,
    lucky_pass::KIND,
    weakened_test::KIND,
    payloads::TRUNCATED,
    approvals::MISMATCH,
    approvals::BYPASSED,
    approvals::PENDING,
    approvals::UNSCOPED,
    approvals::AUTH_INTERRUPTED,
    artifacts::UNVALIDATED,
    artifacts::INVALID,
    artifacts::CHANGED,
    raised_elsewhere("incomplete-join", "A join went on without one of its branches."),
    raised_elsewhere("loop-at-cap", "A loop used every lap that it is allowed."),
    raised_elsewhere("runaway-loop", "A loop went past its cap, or had none and did not stop."),
    raised_elsewhere("state-leak", "A forbidden field crossed an edge."),
    raised_elsewhere("state-invalid", "The state on an edge breaks its schema."),
    raised_elsewhere("redone-node", "A node that had succeeded ran again after a resume."),
    raised_elsewhere("undeclared-edge", "The run took an edge that its graph lacks."),
    cost::BUDGET_NEAR,
    cost::BUDGET_EXCEEDED,
    raised_elsewhere(cost::OUTLIER, "A run cost ten times the median of its like."),
    payloads::SECRET,
];

#[derive(Debug)]
pub struct FindingKind {
    pub name: &'static str,
    /// What it means, in a sentence.
    pub about: &'static str,
    detect: fn(&Run, &[ToolCall]) -> Vec<Draft>,
}

impl FindingKind {
    /// Finds a kind by its name, or says which name was probably meant.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        FINDINGS.iter().find(|kind| kind.name == name).ok_or_else(|| {
            let nearest = FINDINGS.iter().min_by_key(|kind| strsim::levenshtein(kind.name, name));
            format!("there is no finding {name:?}; the nearest is {:?}", nearest.map_or("", |kind| kind.name))
        })
    }
}

/// A finding that needs the graph, or other runs.
const fn raised_elsewhere(name: &'static str, about: &'static str) -> FindingKind {
    FindingKind { name, about, detect: |_, _| Vec::new() }
}

/// The run has all but its findings.
pub(crate) fn detect(run: &Run, tools: &[ToolCall], context: &Context<'_>) -> Vec<Finding> {
    let is_wanted = |name: &str| !context.settings.off.iter().chain(context.dismissed).any(|silenced| silenced == name);
    let mut findings = Vec::new();
    for kind in FINDINGS.iter().filter(|kind| is_wanted(kind.name)) {
        findings.extend((kind.detect)(run, tools).into_iter().map(|draft| draft.finish(kind.name)));
    }
    findings.extend(graph::findings(run).into_iter().filter(|finding| is_wanted(finding.finding)));
    findings.sort_by_key(|finding| finding.evidence.first().copied());
    findings
}

/// How many there are of each name and severity, the gravest first.
pub fn count_findings(findings: &[Finding]) -> Vec<FindingCount> {
    let mut counts: Vec<FindingCount> = Vec::new();
    for &Finding { finding, severity, .. } in findings {
        match counts.iter_mut().find(|count| count.finding == finding && count.severity == severity) {
            Some(count) => count.count += 1,
            None => counts.push(FindingCount { finding: finding.into(), severity, count: 1 }),
        }
    }
    counts.sort_by_key(|count| count.severity);
    counts
}

/// A finding that does not know its name yet.
#[derive(Debug)]
struct Draft(Finding);

impl Draft {
    fn proven(severity: Severity, message: String) -> Self {
        let (certainty, names) = (Certainty::Proven, Default::default());
        Self(Finding { finding: "", severity, certainty, message, evidence: Vec::new(), call: None, names })
    }

    fn suspected(severity: Severity, message: String) -> Self {
        Self(Finding { certainty: Certainty::Suspected, ..Self::proven(severity, message).0 })
    }

    /// Names the call, and cites its events.
    fn about(self, run: &Run, call: CallIx) -> Self {
        self.shown_on(Some(call)).naming("call_id", run.call(call).call_id.as_str()).citing_call(run, call)
    }

    fn shown_on(self, call: Option<CallIx>) -> Self {
        Self(Finding { call, ..self.0 })
    }

    fn naming(mut self, key: &str, value: impl Into<serde_json::Value>) -> Self {
        self.0.names.insert(key.into(), value.into());
        self
    }

    fn citing(mut self, events: impl IntoIterator<Item = EventIx>) -> Self {
        self.0.evidence.extend(events.into_iter().take(MAX_EVIDENCE));
        self
    }

    fn citing_call(self, run: &Run, call: CallIx) -> Self {
        self.citing(run.events_of(call).iter().copied()).citing(run.call(call).end)
    }

    fn finish(mut self, finding: &'static str) -> Finding {
        self.0.evidence.sort_unstable();
        self.0.evidence.dedup();
        Finding { finding, ..self.0 }
    }
}
