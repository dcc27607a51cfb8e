//! Events in, facts out: calls, time, cost, verdicts, the graph overlay and findings. Pure functions.

pub mod graph;
pub mod review;

use std::collections::BTreeMap;

use rastro_model::graph::Graph;
use rastro_model::settings::{FindingSettings, ModelPrice};
use rastro_model::{ArtifactClaim, CallIx, CallRow, Event, Finding, FoundBytes, Phrase, Run, RunRow};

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

/// The user's prices over the built-in table. It is `Send` and `Sync`, and cheap to make.
pub struct Prices {}

impl Prices {
    pub fn new(_overrides: BTreeMap<String, ModelPrice>) -> Self {
        unimplemented!()
    }
}

/// Derives a run from its events, which come in any order and are at least one.
pub fn analyse(_events: Vec<Event>, _context: &Context<'_>) -> Run {
    unimplemented!()
}

pub fn call_row(_run: &Run, _call: CallIx) -> CallRow {
    unimplemented!()
}

/// The `cost-outlier` findings among all the runs of a library, each with the index of its run.
pub fn cost_outliers(_runs: &[&RunRow]) -> Vec<(usize, Finding)> {
    unimplemented!()
}

pub fn story(_run: &Run) -> Vec<Phrase> {
    unimplemented!()
}
