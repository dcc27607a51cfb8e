//! A declared graph, a run laid over it, and the drawing of both.

mod drawing;
mod overlay;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::words::words;
use crate::{Certainty, Text};
pub use drawing::*;
pub use overlay::*;

/// An index into a graph's nodes.
pub type NodeIx = u32;
/// An index into a graph's edges.
pub type EdgeIx = u32;

/// A graph file, read. Many runs share one, so it is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    pub name: Option<String>,
    /// LangGraph exported it, so its conditions and caps are not in the file.
    pub exported: bool,
    pub start: NodeIx,
    pub nodes: Arc<[Node]>,
    pub edges: Arc<[Edge]>,
    /// What was read but is not in force, such as a misspelt key.
    pub warnings: Arc<[String]>,
}

impl Graph {
    pub fn node(&self, index: NodeIx) -> &Node {
        &self.nodes[index as usize]
    }
}

words! {
    NodeKind {
        Model = "model", Tool = "tool", Human = "human", Decision = "decision", Join = "join", Agent = "agent",
        /// LangGraph's `__start__` or `__end__`, which never runs.
        Terminal = "terminal",
        /// Only an edge names it.
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub id: Text,
    pub kind: Option<NodeKind>,
    pub model: Option<String>,
    pub outcomes: Vec<String>,
    pub expects: Option<u32>,
    pub max_cost_usd: Option<f64>,
    pub max_tokens: Option<u32>,
    pub timeout_s: Option<f64>,
    /// By its kind, its outcomes, or a condition on an edge out.
    pub is_decision: bool,
    /// By its kind, its `expects`, or a fork that reaches it twice.
    pub is_join: bool,
    /// The lowest `max_laps` of the edges into it.
    pub max_laps: Option<u32>,
    /// It lies on a loop, and every loop through it has a cap.
    pub is_bounded: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edge {
    pub from: NodeIx,
    pub to: NodeIx,
    pub when: Option<When>,
    pub max_laps: Option<u32>,
    pub schema: Option<Schema>,
    pub forbidden: Vec<String>,
    /// A loop's way back.
    pub is_back: bool,
}

impl Edge {
    pub fn has_contract(&self) -> bool {
        self.schema.is_some() || !self.forbidden.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum When {
    Else,
    /// The way out once a loop's cap is reached.
    MaxLaps,
    /// Free text; empty where an export gives no label.
    Condition(String),
}

/// A JSON Schema, compiled when its graph is read.
#[derive(Clone)]
pub struct Schema {
    pub source: Value,
    pub check: Arc<dyn Fn(&Value) -> Breach + Send + Sync>,
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(out)
    }
}

/// How a state broke its edge's contract. Empty if it did not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Breach {
    pub leaks: Vec<Leak>,
    /// Every other way in which it broke the schema.
    pub problems: Vec<String>,
}

/// A field that should not have crossed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leak {
    pub field: String,
    /// Where it is in the state, as a JSON Pointer.
    pub pointer: String,
}

words! {
    DefectKind {
        UncappedCycle = "uncapped-cycle", MissingCondition = "missing-condition", UncoveredCase = "uncovered-case",
        UncheckedJoin = "unchecked-join", UncappedNode = "uncapped-node", NoExitAtCap = "no-exit-at-cap",
        UnreachableNode = "unreachable-node", UnknownNode = "unknown-node",
    }
}

/// A row of `rastro audit`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct Defect {
    pub defect: DefectKind,
    pub node: Option<String>,
    /// As `a->b`.
    pub edge: Option<String>,
    pub nodes: Option<Vec<String>>,
    /// The outcomes that no edge covers.
    pub cases: Option<Vec<String>>,
    pub certainty: Certainty,
    pub risk: String,
    pub fix: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Audit {
    pub defects: Vec<Defect>,
    /// What could not be checked, and why.
    pub notes: Vec<String>,
}
