//! Events in, facts out: calls, time, cost, verdicts, the graph overlay and findings. Pure functions.

mod actions;
mod answers;
mod approval_fields;
mod approvals;
mod arguments;
mod artifacts;
mod attention;
mod call_summary;
mod calls;
mod changes;
mod checks;
pub mod columns;
mod cost;
mod effects;
mod file_error;
mod findings;
mod graphs;
mod paths;
mod pattern;
mod requests;
pub mod review;
pub mod rules;
mod shell;
mod story;
mod summary;
mod tools;
mod turns;
mod wording;
mod workspace;

pub use actions::{Action, action_of, describe_work};
pub use approvals::differing_args;
pub use artifacts::artifact_at;
pub use attention::{attention, attention_reason, finding_title};
pub use call_summary::{call_summary, is_about_a_path, one_line};
use calls::Calls;
pub use calls::call_row;
pub use changes::{FileEdit, LineKind, edits_in, edits_of, files_changed};
pub use cost::Prices;
pub use file_error::FileError;
pub use findings::{FINDINGS, FindingKind, cost_outliers, count_findings};
use rastro_model::graph::Graph;
use rastro_model::settings::FindingSettings;
use rastro_model::{ArtifactClaim, Event, FoundBytes, Run};
pub use story::{explain, last_checks, story, story_ending};
pub use turns::Point;

/// Graph files, the overlay of a run on its graph, the audit, and the findings on a graph.
// The findings stand on the rest, so the two meet only here.
pub mod graph {
    pub use crate::findings::of_graph as findings;
    pub use crate::graphs::*;
}

/// All that a run's analysis depends on besides its events.
pub struct Context<'a> {
    pub run_id: &'a str,
    pub prices: &'a Prices,
    pub settings: &'a FindingSettings,
    /// Findings that the user dismissed for this run, by name.
    pub dismissed: &'a [String],
    /// The declared graph, if there is one.
    pub graph: Option<&'a Graph>,
    /// Looks for the bytes of all the run's artifacts, and answers in the same order. Called once at most.
    pub find_bytes: &'a dyn Fn(&[ArtifactClaim]) -> Vec<FoundBytes>,
}

/// Derives a run from its events, which come in any order and are at least one.
pub fn analyse(mut events: Vec<Event>, context: &Context<'_>) -> Run {
    if !events.is_sorted_by_key(|event| (event.at, event.place)) {
        events.sort_by_cached_key(|event| (event.at, event.place));
    }
    let Calls { calls, call_of, call_events, tree } = calls::assemble(&events);
    let finished = summary::finish(&events);
    let mut run = Run {
        row: summary::begin(context.run_id, &events, &calls, finished),
        cwd: summary::stated_text(&events, "cwd"),
        events,
        call_of,
        calls,
        tree,
        call_events,
        turns: Vec::new(),
        positions: Vec::new(),
        changes: Vec::new(),
        checks: Vec::new(),
        approvals: Vec::new(),
        artifacts: Vec::new(),
        overlay: Default::default(),
        findings: Vec::new(),
    };
    turns::divide(&mut run);
    let mut tools = tools::sort(&run, context.settings);
    run.checks = checks::derive(&run, &mut tools);
    effects::derive(&mut run, &tools);
    let spend = cost::derive(&mut run, context.prices, finished);
    summary::complete(&mut run, spend);
    turns::complete(&mut run);
    changes::derive(&mut run, &tools);
    run.approvals = approvals::derive(&run, &tools);
    run.artifacts = artifacts::derive(&run, context);
    run.overlay = graphs::overlay(&run, context.graph);
    run.findings = findings::detect(&run, &tools, context);
    run.row.findings = count_findings(&run.findings);
    graphs::mark_alerts(&mut run.overlay, &run.findings);
    run.row.computed = columns::RUNS.computed(&run, 0);
    run
}
