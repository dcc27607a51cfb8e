//! Graph files, the overlay of a run on its graph, the graph findings and the audit.

use rastro_model::graph::{Graph, Overlay};
use rastro_model::{Event, Finding, Run};

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct GraphError {
    pub line: Option<usize>,
    pub cause: String,
}

/// Reads a graph file, in English or Portuguese, or LangGraph's export.
pub fn parse(_text: &str) -> Result<Graph, GraphError> {
    Ok(Graph::default())
}

/// Whether a graph found beside a log holds every node that these events visit, and they visit some.
pub fn covers(_graph: &Graph, _events: &[Event]) -> bool {
    false
}

/// Lays a run over its graph. The run has its row, calls, tree and spend, but no findings yet.
pub fn overlay(_run: &Run, _declared: Option<&Graph>) -> Overlay {
    Overlay::default()
}

/// The findings of the table "Graphs", and those of a node's budget. The run has its overlay.
pub fn findings(_run: &Run) -> Vec<Finding> {
    Vec::new()
}

/// Sets each node's alert, once the run's findings are final.
pub fn mark_alerts(_overlay: &mut Overlay, _findings: &[Finding]) {}
