//! A run laid over its graph.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Edge, EdgeIx, Graph, Node, NodeIx, NodeKind};
use crate::words::words;
use crate::{CallIx, CallStatus, EventIx, Groups, Text};

/// An index into an overlay's visits, which are in order of their start.
pub type VisitIx = u32;

words! {
    /// Where a run's graph comes from.
    #[derive(Default)]
    GraphBasis {
        Declared = "declared",
        /// Its `edge.taken` events.
        Edges = "edges",
        /// The order of its node visits.
        Visits = "visits",
        /// Its agents, models and tools.
        #[default]
        Calls = "calls",
    }
}

words! {
    NodeStatus {
        Succeeded = "succeeded", Failed = "failed", Cancelled = "cancelled", Unfinished = "unfinished",
        Skipped = "skipped",
    }
}

impl From<CallStatus> for NodeStatus {
    fn from(status: CallStatus) -> Self {
        match status {
            CallStatus::Succeeded => Self::Succeeded,
            CallStatus::Failed => Self::Failed,
            CallStatus::Cancelled => Self::Cancelled,
            CallStatus::Unfinished => Self::Unfinished,
        }
    }
}

words! {
    /// The gravest comes first.
    NodeAlert { Red = "red", Amber = "amber" }
}

words! {
    /// Why a branch brought its join nothing.
    BranchGap { Empty = "empty", Failed = "failed", Cancelled = "cancelled", Running = "running", Absent = "absent" }
}

/// A row of `rastro graph`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct NodeRow {
    pub run_id: String,
    pub node: String,
    pub order: Option<u32>,
    pub visits: u32,
    /// Absent if only edges tell of the node.
    pub status: Option<NodeStatus>,
    pub duration_ms: Option<i64>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u32,
    pub alert: Option<NodeAlert>,
}

/// A run laid over its graph, declared or drawn from the run.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// In order of their first visit, then those that did not run.
    pub nodes: Vec<NodeRow>,
    pub basis: GraphBasis,
    pub declared: Option<Graph>,
    /// The declared nodes under their own indices, then those that only the run shows.
    pub places: Vec<Place>,
    /// The declared edges under their own indices, then those that only the run shows.
    pub links: Vec<Link>,
    pub visits: Vec<Visit>,
    /// The visits of each place.
    pub visits_of: Groups,
    /// Those of one link are in time order.
    pub crossings: Vec<Crossing>,
    /// In order of their visits.
    pub joins: Vec<JoinVisit>,
    /// The `run.resumed` events.
    pub resumes: Vec<EventIx>,
}

impl Overlay {
    pub fn name(&self, node: NodeIx) -> &str {
        &self.places[node as usize].name
    }

    pub fn visit(&self, index: VisitIx) -> &Visit {
        &self.visits[index as usize]
    }

    /// A place that only an edge or a graph file names has none.
    pub fn visits_at(&self, node: NodeIx) -> &[VisitIx] {
        if self.visits.is_empty() { &[] } else { self.visits_of.get(node) }
    }

    pub fn link(&self, index: EdgeIx) -> Link {
        self.links[index as usize]
    }

    /// A link as `a->b`.
    pub fn link_name(&self, index: EdgeIx) -> String {
        format!("{}->{}", self.name(self.link(index).from), self.name(self.link(index).to))
    }

    pub fn row(&self, node: NodeIx) -> Option<&NodeRow> {
        Some(&self.nodes[self.places[node as usize].row? as usize])
    }

    pub fn declared_node(&self, node: NodeIx) -> Option<&Node> {
        self.declared.as_ref()?.nodes.get(node as usize)
    }

    pub fn declared_edge(&self, link: EdgeIx) -> Option<&Edge> {
        self.declared.as_ref()?.edges.get(link as usize)
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub name: Text,
    pub kind: Option<NodeKind>,
    /// Its index among the overlay's rows. A terminal has none, nor has an undeclared node that never ran.
    pub row: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub from: NodeIx,
    pub to: NodeIx,
}

#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub node: NodeIx,
    pub call: CallIx,
    /// The nearest visit around it.
    pub scope: Option<VisitIx>,
    /// It ran beside the node's previous visit, as the items of a map do, and so is no new lap.
    pub is_parallel: bool,
    /// It lies inside a visit of the same node, which counts its time and cost already.
    pub is_inner: bool,
}

/// One passage along a link.
#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    pub link: EdgeIx,
    pub source: Option<VisitIx>,
    pub receiver: Option<VisitIx>,
    /// The `edge.taken` event, unless the passage was inferred.
    pub event: Option<EventIx>,
}

/// What a join had when its visit succeeded.
#[derive(Clone, Debug)]
pub struct JoinVisit {
    pub visit: VisitIx,
    pub expected: u32,
    pub received: u32,
    /// Empty if the join was complete.
    pub missing: Vec<MissingBranch>,
}

impl JoinVisit {
    pub fn is_complete(&self) -> bool {
        self.received >= self.expected
    }
}

#[derive(Clone, Copy, Debug)]
pub struct MissingBranch {
    pub node: NodeIx,
    pub visit: Option<VisitIx>,
    pub gap: BranchGap,
}
