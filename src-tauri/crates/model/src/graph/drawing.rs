//! What the Graph view and Mermaid draw. Indices point into the lists of the same drawing.

use serde::Serialize;
use ts_rs::TS;

use super::{BranchGap, Defect, GraphBasis, NodeAlert, NodeKind, NodeRow, NodeStatus, VisitIx};
use crate::{CallIx, Certainty, EventIx, Severity, id};

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Drawing {
    pub name: Option<String>,
    pub basis: GraphBasis,
    /// How many runs it shows: none for a graph file alone.
    pub runs: u32,
    pub nodes: Vec<DrawnNode>,
    pub edges: Vec<DrawnEdge>,
    pub loops: Vec<DrawnLoop>,
    pub findings: Vec<DrawnFinding>,
    pub defects: Vec<Defect>,
    /// What the audit could not check, and why.
    pub notes: Vec<String>,
    /// What was too much to draw, or has no place in the drawing.
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct DrawnNode {
    pub kind: Option<NodeKind>,
    pub row: NodeRow,
    /// The node that it always ran inside, as a subgraph's nodes do.
    pub parent: Option<u32>,
    /// Its latest visit.
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub call: Option<CallIx>,
    /// Of its latest incomplete visit, else of its latest.
    pub join: Option<JoinCount>,
    /// The keys and values that the graph file gives it.
    pub declared: Vec<(String, String)>,
    /// Only where several runs are drawn together.
    pub spread: Option<NodeSpread>,
    pub findings: Vec<u32>,
    pub defects: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct JoinCount {
    pub received: u32,
    pub expected: u32,
}

/// A node over the runs that visited it.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct NodeSpread {
    pub runs: u32,
    /// Runs in which it was red or amber.
    pub alerted_runs: u32,
    pub duration_ms: Option<Spread>,
    pub cost_usd: Option<Spread>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export, rename = "FigureSpread")]
pub struct Spread {
    pub median: f64,
    pub worst: f64,
    pub worst_run_id: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct DrawnEdge {
    pub from: u32,
    pub to: u32,
    pub when: Option<String>,
    pub max_laps: Option<u32>,
    pub taken: u32,
    /// In how many runs it was taken.
    pub runs: u32,
    pub is_back: bool,
    /// The run took it, and the declared graph lacks it.
    pub is_undeclared: bool,
    pub gap: Option<BranchGap>,
    pub leaked: Vec<String>,
    pub is_invalid: bool,
    pub findings: Vec<u32>,
    pub defects: Vec<u32>,
}

/// Nodes that lead back to one another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct DrawnLoop {
    pub nodes: Vec<u32>,
    /// The node at which each lap starts.
    pub head: u32,
    pub laps: u32,
    pub max_laps: Option<u32>,
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u32,
    pub alert: Option<NodeAlert>,
    pub defects: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct DrawnFinding {
    pub finding: String,
    pub severity: Severity,
    pub certainty: Certainty,
    pub message: String,
    #[serde(serialize_with = "id::events")]
    #[ts(as = "Vec<id::EventId>")]
    pub evidence: Vec<EventIx>,
}

/// The track of the scrubber.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Replay {
    pub visits: u32,
    /// Every visit or, in a long run, an even sample of them that holds the marks and the last.
    pub stops: Vec<ReplayStop>,
    /// Those of the loop with the most laps, if they are few enough to label.
    pub laps: Vec<ReplayLap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ReplayStop {
    pub visit: VisitIx,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "id::CallId")]
    pub call: CallIx,
    pub node: String,
    pub kind: Option<NodeKind>,
    /// From the start of the run. Absent if its format records no times.
    pub span_ms: Option<(i64, i64)>,
    /// Something went wrong here.
    pub alert: Option<NodeAlert>,
    pub finding: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ReplayLap {
    /// From 1 each time that the loop is entered.
    pub number: u32,
    pub first: VisitIx,
    pub last: VisitIx,
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u32,
    pub is_at_cap: bool,
}

/// A page of a node's visits.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct NodeVisit {
    /// From 1.
    pub number: u32,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "id::CallId")]
    pub call: CallIx,
    pub status: NodeStatus,
    pub is_empty: bool,
    pub duration_ms: Option<i64>,
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u32,
}

/// What crossed an edge.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct EdgeDetail {
    pub contract: Vec<ContractTerm>,
    /// The passages around the one shown.
    pub passages: Vec<Passage>,
    pub shown: Option<EdgeState>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct ContractTerm {
    pub field: String,
    /// Else it is forbidden.
    pub is_required: bool,
    /// Whether the state shown holds it, if a state was logged.
    pub is_present: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct Passage {
    /// From 1.
    pub number: u32,
    /// From the start of the run.
    pub at_ms: Option<i64>,
    #[serde(serialize_with = "id::events")]
    #[ts(as = "Option<id::EventId>")]
    pub event: Option<EventIx>,
    /// The visit that received it.
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub call: Option<CallIx>,
    pub leaks: u32,
    pub is_invalid: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct EdgeState {
    pub passage: Passage,
    /// No state was logged on the edge, so this is the receiver's `input`.
    pub is_input: bool,
    /// Empty if neither was logged.
    pub lines: Vec<StateLine>,
    pub problems: Vec<String>,
}

/// A line of a state laid out as a tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct StateLine {
    pub depth: u32,
    pub key: Option<String>,
    /// JSON, cut if long. Absent where the lines beneath hold the value.
    pub value: Option<String>,
    pub is_leak: bool,
}
