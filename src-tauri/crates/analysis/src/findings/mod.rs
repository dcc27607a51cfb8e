//! What a reader of the whole log would have noticed. A new finding is a [`FindingKind`] and a line in [`FINDINGS`].

mod answer_without_evidence;
mod approvals;
mod artifacts;
mod builder;
mod cost;
mod duplicate_effect;
mod effects;
pub(crate) mod failed_step;
mod graph;
mod guardrail;
mod ignored_error;
mod invalid_call;
mod lucky_pass;
mod outside_workspace;
mod repeated_call;
mod risky_action;
mod same_error_again;
mod secret_in_log;
mod truncated_output;
mod unsupported_claim;
mod weakened_test;

pub use cost::cost_outliers;
use rastro_model::{CallIx, CallKind, Finding, FindingCount, Run};

use self::builder::FindingBuilder;
use crate::Context;
use crate::tools::ToolCall;

/// Every finding that Rastro can raise.
pub const FINDINGS: &[FindingKind] = &[
    unsupported_claim::KIND,
    answer_without_evidence::KIND,
    risky_action::KIND,
    outside_workspace::KIND,
    effects::PARTIAL,
    effects::UNKNOWN,
    duplicate_effect::KIND,
    ignored_error::KIND,
    repeated_call::KIND,
    same_error_again::KIND,
    invalid_call::KIND,
    failed_step::KIND,
    guardrail::KIND,
    lucky_pass::KIND,
    weakened_test::KIND,
    truncated_output::KIND,
    approvals::MISMATCH,
    approvals::BYPASSED,
    approvals::PENDING,
    approvals::UNSCOPED,
    approvals::AUTH_INTERRUPTED,
    artifacts::UNVALIDATED,
    artifacts::INVALID,
    artifacts::CHANGED,
    graph::incomplete_join::KIND,
    graph::loops::AT_CAP,
    graph::loops::RUNAWAY,
    graph::state::LEAK,
    graph::state::INVALID,
    graph::redone_node::KIND,
    graph::undeclared_edge::KIND,
    cost::BUDGET_NEAR,
    cost::BUDGET_EXCEEDED,
    cost::OUTLIER,
    secret_in_log::KIND,
];

#[derive(Debug)]
pub struct FindingKind {
    pub name: &'static str,
    /// What it means, in a sentence.
    pub about: &'static str,
    detect: fn(&Run, &[ToolCall]) -> Vec<FindingBuilder>,
}

impl FindingKind {
    /// Finds a kind by its name, or says which name was probably meant.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        FINDINGS.iter().find(|kind| kind.name == name).ok_or_else(|| {
            let nearest = FINDINGS.iter().min_by_key(|kind| strsim::levenshtein(kind.name, name));
            format!("there is no finding {name:?}; the nearest is {:?}", nearest.map_or("", |kind| kind.name))
        })
    }

    fn raise(&self, run: &Run, tools: &[ToolCall]) -> impl Iterator<Item = Finding> {
        (self.detect)(run, tools).into_iter().map(|finding| finding.build(self.name))
    }
}

/// The run has all but its findings.
pub(crate) fn detect(run: &Run, tools: &[ToolCall], context: &Context<'_>) -> Vec<Finding> {
    let is_wanted = |name: &str| !context.settings.off.iter().chain(context.dismissed).any(|silenced| silenced == name);
    let mut findings: Vec<_> =
        FINDINGS.iter().filter(|kind| is_wanted(kind.name)).flat_map(|kind| kind.raise(run, tools)).collect();
    findings.sort_by_key(|finding| finding.evidence.first().copied());
    findings
}

/// The findings on the nodes and edges of a run that has its overlay.
pub fn of_graph(run: &Run) -> Vec<Finding> {
    let is_on_graph = |finding: &Finding| {
        ["node", "edge"].iter().any(|key| finding.names.get(*key).is_some_and(|name| name.is_string()))
    };
    FINDINGS.iter().flat_map(|kind| kind.raise(run, &[])).filter(is_on_graph).collect()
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

/// The sub-agent that made a call. What one agent has seen, another has not.
fn agent_of(run: &Run, call: CallIx) -> Option<CallIx> {
    const FARTHEST: usize = 64;
    let ancestors = std::iter::successors(run.call(call).parent, |&parent| run.call(parent).parent);
    ancestors.take(FARTHEST).find(|&parent| run.call(parent).kind == CallKind::Agent).filter(|_| run.is_delegated(call))
}
