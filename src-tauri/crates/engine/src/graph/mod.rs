//! Drawings of runs and of graph files, and the audit.

mod source;

use std::ops::Range;
use std::path::Path;

use foldhash::HashSet;
use rastro_analysis::graph::{self, Together};
use rastro_model::CallIx;
use rastro_model::filter::Filter;
use rastro_model::graph::{Audit, Drawing, EdgeDetail, Graph, NodeVisit, Replay, VisitIx};

pub use self::source::GraphSource;
use crate::text::read_graph;
use crate::{Engine, Job, Result};

/// More than this cannot be read on a screen, and takes seconds to lay out.
const MAX_NODES_DRAWN: usize = 400;
const MAX_VISITS_LISTED: usize = 200;

/// Each run that is drawn with others is read again, so only the latest are.
const MAX_RUNS_TOGETHER: usize = 500;
const MAX_EVENTS_TOGETHER: u64 = 1_000_000;

impl Engine {
    pub fn audit(&self, graph_file: &Path) -> Result<Audit> {
        Ok(graph::audit(&self.masked_graph(graph_file)?))
    }

    /// A graph file on its own, with its audit.
    pub fn draw_graph_file(&self, path: &Path) -> Result<Drawing> {
        Ok(graph::draw_graph(&self.masked_graph(path)?, MAX_NODES_DRAWN))
    }

    fn masked_graph(&self, path: &Path) -> Result<Graph> {
        Ok(self.keep_graph(&read_graph(path)?)?.graph.clone())
    }

    /// A run on its graph, as it stood after the visit `until`, or at its end.
    pub fn draw_run(&self, run_id: &str, until: Option<VisitIx>) -> Result<Drawing> {
        Ok(graph::draw_run(&*self.run(run_id)?, until, MAX_NODES_DRAWN))
    }

    /// The matching runs that have the same graph as this one.
    pub fn draw_runs_like(&self, run_id: &str, filter: &Filter, job: &Job) -> Result<Drawing> {
        let (model, kept) = (self.run(run_id)?, self.stored_run(run_id)?.graph);
        let stored = self.store.db()?.runs()?;
        let same_file: HashSet<&str> = stored.iter().filter(|run| run.graph == kept).map(|run| &*run.run_id).collect();
        let mut rows = self.runs(filter, job)?;
        rows.retain(|row| same_file.contains(&*row.run_id) && (kept.is_some() || row.name == model.row.name));
        let mut together = Together::like(&model);
        let (mut runs, mut events) = (0, 0);
        for row in rows.iter().rev().take(MAX_RUNS_TOGETHER) {
            job.check()?;
            if events >= MAX_EVENTS_TOGETHER {
                break;
            }
            together.add(&*self.run(&row.run_id)?);
            (runs, events) = (runs + 1, events + row.events);
        }
        let mut drawing = together.draw(MAX_NODES_DRAWN);
        if runs < rows.len() {
            drawing.left_out.push(format!("The latest {runs} of {} runs are drawn.", rows.len()));
        }
        Ok(drawing)
    }

    pub fn replay(&self, run_id: &str) -> Result<Replay> {
        Ok(graph::replay(&*self.run(run_id)?, MAX_NODES_DRAWN))
    }

    /// The visits of a node whose positions, from 0, are in `page`.
    pub fn node_visits(&self, run_id: &str, node: &str, page: Range<usize>) -> Result<Vec<NodeVisit>> {
        let end = page.end.min(page.start.saturating_add(MAX_VISITS_LISTED));
        Ok(graph::node_visits(&*self.run(run_id)?, node, page.start..end))
    }

    /// What crossed an edge on the passage of that number, from 1, or on the one most worth seeing.
    pub fn edge_detail(&self, run_id: &str, from: &str, to: &str, number: Option<u32>) -> Result<EdgeDetail> {
        Ok(graph::edge_detail(&*self.run(run_id)?, from, to, number))
    }

    /// The node whose visit is this call, or holds it.
    pub fn node_of_call(&self, run_id: &str, call: CallIx) -> Result<Option<String>> {
        Ok(graph::node_of_call(&*self.run(run_id)?, call).map(String::from))
    }

    /// Says why the nodes lack cost, where the run's model calls lie under none of them.
    pub fn calls_outside_nodes(&self, run_id: &str) -> Result<Option<String>> {
        Ok(graph::calls_outside_nodes(&*self.run(run_id)?))
    }

    /// A run on its graph as a Mermaid flowchart, with every node.
    pub fn mermaid(&self, run_id: &str) -> Result<String> {
        Ok(graph::mermaid(&graph::draw_run(&*self.run(run_id)?, None, usize::MAX)))
    }
}
