//! A join went on without some of its branches.

use std::collections::BTreeMap;

use rastro_model::graph::{BranchGap, JoinVisit};
use rastro_model::{Run, Severity};

use super::{call_of, closing, has_nodes};
use crate::findings::{FindingBuilder, FindingKind};
use crate::graphs::listed;
use crate::tools::ToolCall;

pub(crate) const KIND: FindingKind =
    FindingKind { name: "incomplete-join", about: "A join went on without one of its branches.", detect };

fn detect(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    let overlay = &run.overlay;
    // The same branches missing on every lap are one finding.
    let mut alike: BTreeMap<(&str, Vec<&str>), Vec<&JoinVisit>> = BTreeMap::new();
    for join in overlay.joins.iter().filter(|join| has_nodes(run) && !join.is_complete()) {
        let mut missing: Vec<&str> = join.missing.iter().map(|branch| overlay.name(branch.node)).collect();
        missing.sort_unstable();
        missing.dedup();
        alike.entry((overlay.name(overlay.visit(join.visit).node), missing)).or_default().push(join);
    }
    alike.into_iter().map(|((node, missing), joins)| finding(run, node, &missing, &joins)).collect()
}

fn finding(run: &Run, node: &str, missing: &[&str], joins: &[&JoinVisit]) -> FindingBuilder {
    let JoinVisit { visit, expected, received, .. } = *joins[0];
    let visits =
        joins.iter().flat_map(|join| [join.visit].into_iter().chain(join.missing.iter().filter_map(|it| it.visit)));
    let causes =
        joins[0].missing.iter().map(|branch| format!("{} {}", run.overlay.name(branch.node), phrase(branch.gap)));
    let mut causes: Vec<String> = causes.collect();
    causes.sort_unstable();
    causes.dedup();
    let because = if causes.is_empty() { String::new() } else { format!(" because {}", listed(&causes)) };
    let message = format!(
        "{node} went on with {received} of {expected} branches{because}; make it check what arrived before it goes on."
    );
    FindingBuilder::proven(Severity::Error, message)
        .naming("node", node)
        .naming("expected", expected)
        .naming("received", received)
        .naming("missing", missing)
        .shown_on(call_of(run, Some(visit)))
        .citing(visits.filter_map(|visit| closing(run, visit)))
}

fn phrase(gap: BranchGap) -> &'static str {
    match gap {
        BranchGap::Empty => "came back empty",
        BranchGap::Failed => "failed",
        BranchGap::Cancelled => "was cancelled",
        BranchGap::Running => "was still running",
        BranchGap::Absent => "never started",
    }
}
