//! The listings: runs, turns, changes, calls, events, approvals, artifacts, graph and findings.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use rastro_engine::artifacts::reference_of;
use rastro_engine::{Engine, Job, Listing, PriceTable, Query};
use rastro_model::Json;
use rastro_model::filter::Filter;

use super::Outcome;
use crate::logs::{Logs, Where};
use crate::output::{Format, Printer, counted, say, warn};

#[derive(Subcommand)]
pub enum Command {
    /// List runs, with their status, time, cost and findings
    #[command(after_help = "Examples:
  rastro runs logs/ --sort -cost_usd --limit 10
  rastro runs --where 'time_ms.approval>1m OR finding:lucky-pass'
  rastro runs --group-by labels.prompt")]
    Runs(Rows),
    /// List turns: what the person asked, what the agent answered, and what it took
    #[command(after_help = "Examples:
  rastro turns session.jsonl
  rastro turns --where session_id:chat-7 --json
  rastro turns --group-by day --tz local")]
    Turns(Rows),
    /// List the files that calls changed, with the lines added and removed
    #[command(after_help = "Examples:
  rastro changes session.jsonl
  rastro changes --where 'path:*/migrations/*'
  rastro changes --group-by path --sort -count")]
    Changes(Rows),
    /// List calls of tools, models, nodes and agents, and waits
    #[command(after_help = "Examples:
  rastro calls log.jsonl --where run_id:r1
  rastro calls logs/ --where 'kind:tool status:failed' --group-by name,error_class")]
    Calls(Rows),
    /// List events; with --json, the output is a log again
    #[command(after_help = "Examples:
  rastro events logs/ --where '\"not found\" type:tool.*'
  rastro events --where 'args.path:src/*' --json > slice.jsonl")]
    Events(Rows),
    /// List approvals, and whether what was done fits them
    #[command(after_help = "Examples:
  rastro approvals logs/ --where verdict:pending
  rastro approvals --file poster.png")]
    Approvals {
        /// Only the approvals of this very file: was this one approved?
        #[arg(long, value_name = "FILE")]
        file: Option<PathBuf>,
        #[command(flatten)]
        rows: Rows,
    },
    /// List the files that runs made, and whether their bytes were found
    #[command(after_help = "Examples:
  rastro artifacts logs/ --where 'error_class~timeout'
  rastro artifacts run.jsonl --artifacts ~/renders")]
    Artifacts(Rows),
    /// List the nodes of each run's graph, with their latency and cost
    #[command(after_help = "Examples:
  rastro graph run.jsonl --graph graph.json
  rastro graph run.jsonl --mermaid")]
    Graph {
        /// Print the drawing, as Mermaid
        #[arg(long, conflicts_with_all = ["Format", "group_by", "sort"])]
        mermaid: bool,
        #[command(flatten)]
        rows: Rows,
    },
    /// List what Rastro noticed, with the evidence
    #[command(after_help = "Examples:
  rastro findings logs/ --where severity:error
  rastro findings --group-by finding --sort -count")]
    Findings(Rows),
}

#[derive(Args)]
pub struct Rows {
    #[command(flatten)]
    filter: Where,
    #[command(flatten)]
    format: Format,
    /// A row for each group, with its count and sums
    #[arg(long, value_name = "KEY,…", value_delimiter = ',')]
    group_by: Vec<String>,
    /// Sort by a key; with - in front, the largest first
    #[arg(long, value_name = "[-]KEY", allow_hyphen_values = true)]
    sort: Option<String>,
    /// At most so many rows
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    logs: Logs,
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Runs(rows) => rows.print(Listing::Runs),
            Self::Turns(rows) => rows.print(Listing::Turns),
            Self::Changes(rows) => rows.print(Listing::Changes),
            Self::Calls(rows) => rows.print(Listing::Calls),
            Self::Events(rows) => rows.print(Listing::Events),
            Self::Approvals { file: None, rows } => rows.print(Listing::Approvals),
            Self::Approvals { file: Some(file), rows } => rows.print_approvals_of(&reference_of(&file)?),
            Self::Artifacts(rows) => rows.print(Listing::Artifacts),
            Self::Graph { mermaid: false, rows } => rows.print(Listing::Graph),
            Self::Graph { mermaid: true, rows } => rows
                .filter
                .filter()
                .and_then(|filter| super::graph::print_mermaid(&rows.logs.open()?, filter, rows.limit)),
            Self::Findings(rows) => rows.print(Listing::Findings),
        }?;
        Ok(Outcome::Done)
    }
}

impl Rows {
    fn print(&self, listing: Listing) -> Result<()> {
        let nothing = match &self.filter.text {
            Some(_) => "Nothing matches the filter.",
            None if self.logs.paths.is_empty() => {
                "There is nothing to list. `rastro add PATH` adds logs to the library."
            }
            None => "There is nothing to list.",
        };
        self.print_matching(listing, self.filter.filter()?, nothing)
    }

    fn print_approvals_of(&self, reference: &str) -> Result<()> {
        let filter = self.filter.filter()?.and(Filter::parse(&format!("artifact_refs:{}", Filter::quote(reference)))?);
        self.print_matching(Listing::Approvals, filter, &format!("No approval names this file, {reference}."))
    }

    fn print_matching(&self, listing: Listing, filter: Filter, nothing: &str) -> Result<()> {
        let group_by = self.group_by.iter().map(|key| key.trim().to_owned()).collect();
        let query = Query { filter, group_by, sort: self.sort.clone(), limit: self.limit };
        let engine = self.logs.open()?;
        if self.format.count && self.group_by.is_empty() {
            let count = engine.count(listing, &query.filter, &Job::default())?;
            return Ok(say(&count.min(self.limit.map_or(u64::MAX, |limit| limit as u64)).to_string())?);
        }
        if print(&engine, listing, &query, self.format)? == 0 && self.format.is_table() {
            warn(nothing);
        }
        if matches!(listing, Listing::Graph) && self.format.is_table() {
            super::graph::explain_missing_cost(&engine, query.filter)?;
        }
        Ok(())
    }
}

/// Returns the number of rows.
pub fn print(engine: &Engine, listing: Listing, query: &Query, format: Format) -> Result<u64> {
    let mut columns = if query.group_by.is_empty() { columns(listing) } else { Vec::new() };
    let sorted_by = query.sort.as_deref().map(|key| key.trim_start_matches('-'));
    columns.extend(sorted_by.filter(|key| !columns.is_empty() && !columns.contains(key)));
    let mut printer = Printer::new(format, &columns);
    let mut costs = (format.is_table() && matches!(listing, Listing::Runs | Listing::Turns)).then(CostNote::default);
    engine.each_row(listing, query, &Job::default(), &mut |row| {
        costs.iter_mut().for_each(|costs| costs.count(Json::trusted(row)));
        Ok(printer.row(row)?)
    })?;
    let rows = printer.finish()?;
    costs.and_then(CostNote::text).inspect(|text| warn(text));
    Ok(rows)
}

/// What stands under a table of costs.
#[derive(Default)]
struct CostNote {
    has_costs: bool,
    unpriced_calls: u64,
}

impl CostNote {
    fn count(&mut self, row: Json<'_>) {
        self.has_costs |= row.get("cost_usd").is_some();
        self.unpriced_calls += row.get("unpriced_calls").and_then(Json::as_u64).unwrap_or(0);
    }

    fn text(self) -> Option<String> {
        let PriceTable { checked_on, age_days } = PriceTable::built_in();
        let age =
            format!("The built-in prices are from {}, {} ago.", checked_on.day(), counted(age_days.into(), "day"));
        let unpriced = format!("Not priced, or only in part: {}. ", counted(self.unpriced_calls, "model call"));
        self.has_costs.then(|| if self.unpriced_calls > 0 { unpriced + &age } else { age })
    }
}

fn columns(listing: Listing) -> Vec<&'static str> {
    let keys: &[&str] = match listing {
        Listing::Runs | Listing::Calls | Listing::Turns | Listing::Changes => &[],
        Listing::Events => &["at", "run_id", "type", "call_id", "details"],
        Listing::Approvals => &[
            "run_id",
            "call_id",
            "verdict",
            "action",
            "destination",
            "role",
            "wait_ms",
            "artifact_ref",
            "used_artifact_ref",
        ],
        Listing::Artifacts => &[
            "run_id",
            "call_id",
            "artifact_ref",
            "state",
            "path",
            "width",
            "height",
            "validation",
            "approved",
            "error_class",
        ],
        Listing::Graph => &[
            "run_id",
            "order",
            "node",
            "visits",
            "status",
            "duration_ms",
            "input_tokens",
            "output_tokens",
            "cost_usd",
            "alert",
        ],
        Listing::Findings => &["run_id", "severity", "finding", "call_id", "node", "message"],
    };
    listing.table_keys().unwrap_or_else(|| keys.to_vec())
}
