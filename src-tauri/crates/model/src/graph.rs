//! A declared graph, and a run laid over it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A graph file, read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    pub name: Option<String>,
}

/// A run laid over its graph, declared or drawn from the run.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    pub nodes: Vec<NodeRow>,
}

/// A row of `rastro graph`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct NodeRow {
    pub run_id: String,
    pub node: String,
}
