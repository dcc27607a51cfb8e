//! `audit`, and `graph --mermaid`.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Subcommand;
use rastro_engine::{Engine, Job, Listing, Query};
use rastro_model::filter::Filter;
use rastro_model::graph::Defect;
use rastro_model::{Certainty, Json};

use super::Outcome;
use crate::output::{Format, counted, say, warn};

const KEYS: [&str; 8] = ["defect", "node", "edge", "nodes", "cases", "certainty", "risk", "fix"];

/// Each must be analysed again to tell why its nodes have no cost.
const RUNS_EXPLAINED: usize = 5;

#[derive(Subcommand)]
pub enum Command {
    /// Find the defects of a graph file, each with its risk and the smallest fix
    #[command(after_help = "Examples:\n  rastro audit graph.json\n  rastro audit grafo.json --json")]
    Audit {
        /// A graph file in English or Portuguese, or LangGraph's export
        graph: PathBuf,
        #[command(flatten)]
        format: Format,
    },
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        let Self::Audit { graph, format } = self;
        let audit = Engine::scratch()?.audit(&graph)?;
        if format.is_table() {
            audit.defects.iter().try_for_each(|defect| say(&paragraph(defect)))?;
            match audit.defects.len() {
                0 => say("No defects.")?,
                count => say(&format!("{}.", counted(count as u64, "defect")))?,
            }
        } else {
            format.print(&KEYS, &audit.defects)?;
        }
        audit.notes.iter().for_each(|note| warn(&format!("{}: {note}", graph.display())));
        Ok(if audit.defects.is_empty() { Outcome::Done } else { Outcome::Found })
    }
}

/// Two sentences are too wide for a row of a table.
fn paragraph(defect: &Defect) -> String {
    let place: Vec<&str> =
        defect.node.iter().chain(&defect.edge).chain(defect.nodes.iter().flatten()).map(String::as_str).collect();
    let doubt = if defect.certainty == Certainty::Suspected { " (suspected)" } else { "" };
    let lines = [
        format!("{} at {}{doubt}", defect.defect, place.join(", ")),
        format!("  risk  {}", defect.risk),
        format!("  fix   {}", defect.fix),
    ];
    lines.map(|line| line.replace('\n', " ") + "\n").concat()
}

/// Prints a flowchart for each of the first `limit` runs that have a matching node.
pub fn print_mermaid(engine: &Engine, filter: Filter, limit: Option<usize>) -> Result<()> {
    let rows = engine.list(Listing::Graph, &Query { filter, ..Query::default() }, &Job::default())?;
    if rows.is_empty() {
        bail!("there is no graph to draw");
    }
    for run_id in runs_of(&rows).take(limit.unwrap_or(usize::MAX)) {
        say(&engine.mermaid(&run_id)?)?;
    }
    Ok(())
}

/// Warns of model calls that lie under no node, in the first few runs that list a node without tokens.
pub fn explain_missing_cost(engine: &Engine, filter: Filter) -> Result<()> {
    let filter = filter.and(Filter::parse("-has:input_tokens -has:cost_usd visits>0")?);
    let rows = engine.list(Listing::Graph, &Query { filter, ..Query::default() }, &Job::default())?;
    for run_id in runs_of(&rows).take(RUNS_EXPLAINED) {
        engine.calls_outside_nodes(&run_id)?.inspect(|note| warn(&format!("{run_id}: {note}")));
    }
    Ok(())
}

fn runs_of(rows: &[String]) -> impl Iterator<Item = Cow<'_, str>> {
    let mut seen = HashSet::new();
    rows.iter().filter_map(|row| Json::trusted(row).text("run_id")).filter(move |run_id| seen.insert(run_id.clone()))
}
