//! `incomplete-join`: a join went on without some of its branches.

use std::collections::BTreeMap;

use rastro_model::graph::{BranchGap, JoinVisit};
use rastro_model::{Finding, Run, Severity};
use serde_json::json;

use super::{Shown, closing, proven};
use crate::graph::listed;

pub fn find(run: &Run) -> Vec<Finding> {
    let overlay = &run.overlay;
    // The same branches missing on every lap are one finding.
    let mut alike: BTreeMap<(&str, Vec<&str>), Vec<&JoinVisit>> = BTreeMap::new();
    for join in overlay.joins.iter().filter(|join| !join.is_complete()) {
        let mut missing: Vec<&str> = join.missing.iter().map(|branch| overlay.name(branch.node)).collect();
        missing.sort_unstable();
        missing.dedup();
        alike.entry((overlay.name(overlay.visit(join.visit).node), missing)).or_default().push(join);
    }
    alike.into_iter().map(|((node, missing), joins)| finding(run, node, &missing, &joins)).collect()
}

fn finding(run: &Run, node: &str, missing: &[&str], joins: &[&JoinVisit]) -> Finding {
    let JoinVisit { visit, expected, received, .. } = *joins[0];
    let mut shown = Shown::on(run, Some(visit));
    for join in joins {
        let visits = std::iter::once(join.visit).chain(join.missing.iter().filter_map(|branch| branch.visit));
        shown.cite(visits.filter_map(|visit| closing(run, visit)));
    }
    let causes =
        joins[0].missing.iter().map(|branch| format!("{} {}", run.overlay.name(branch.node), phrase(branch.gap)));
    let mut causes: Vec<String> = causes.collect();
    causes.sort_unstable();
    causes.dedup();
    let because = if causes.is_empty() { String::new() } else { format!(" because {}", listed(&causes)) };
    let message = format!(
        "{node} went on with {received} of {expected} branches{because}; make it check what arrived before it goes on."
    );
    let names = json!({"node": node, "expected": expected, "received": received, "missing": missing});
    proven("incomplete-join", Severity::Error, message, names, shown)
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
