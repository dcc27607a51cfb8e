//! The list of runs, a page at a time.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashSet;
use jiff::tz::TimeZone;
use rastro_analysis::{attention, attention_reason};
use rastro_model::{RunRow, RunStatus, Severity, Timestamp};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Page, Views, brief, parse};
use crate::memo::Same;
use crate::{Job, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum RunOrder {
    #[default]
    Newest,
    Oldest,
    Cost,
    Duration,
    /// By how much a run needs attention.
    Findings,
    Name,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[ts(export)]
pub struct RunListScope {
    pub filter: String,
    pub order: RunOrder,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct RunListPage {
    pub start: usize,
    pub total: usize,
    pub rows: Vec<RunListRow>,
    /// When the runs are in time order: the first row of each day, and its start.
    pub days: Vec<(usize, Option<Timestamp>)>,
    /// No run matches the filter itself, so these are the runs that hold a match.
    pub holds_matches: bool,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct RunListRow {
    pub run_id: String,
    pub name: String,
    pub status: RunStatus,
    pub started_at: Option<Timestamp>,
    pub duration_ms: Option<i64>,
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u64,
    pub findings: u32,
    pub gravest: Option<Severity>,
    /// Why it needs attention, in a few words.
    pub attention_reason: Option<String>,
    /// The log states no outcome: the run only ended with an answer.
    pub status_inferred: bool,
}

pub(super) struct Selected {
    run_filter: String,
    runs: Vec<Arc<RunRow>>,
}

pub(super) struct RunList {
    runs: Vec<Arc<RunRow>>,
    days: Vec<(usize, Option<Timestamp>)>,
    holds_matches: bool,
}

impl Views {
    pub fn run_list(&self, scope: &RunListScope, page: Page) -> Result<RunListPage> {
        let RunList { runs, days, holds_matches } = &*self.ordered_runs(scope)?;
        let range = page.within(runs.len());
        let rows = runs[range.clone()].iter().map(|run| row(run)).collect();
        Ok(RunListPage {
            start: range.start,
            total: runs.len(),
            rows,
            days: days.clone(),
            holds_matches: *holds_matches,
        })
    }

    pub fn row_of_run(&self, scope: &RunListScope, run_id: &str) -> Result<Option<usize>> {
        Ok(self.ordered_runs(scope)?.runs.iter().position(|run| run.run_id == run_id))
    }

    /// What was typed in the search box, as the filter on runs that gives the list.
    pub fn run_filter(&self, filter: &str) -> Result<String> {
        Ok(self.selected_runs(filter)?.run_filter.clone())
    }

    /// The newest run of the library, or of those `among`. It leaves the list, and its search, as they are.
    pub fn newest_run(&self, among: Option<&[String]>) -> Result<Option<String>> {
        let among: Option<HashSet<&String>> = among.map(|run_ids| run_ids.iter().collect());
        let is_among = |run_id: &String| among.as_ref().is_none_or(|among| among.contains(run_id));
        Ok(self.all_runs()?.iter().rev().map(|run| &run.run_id).find(|run_id| is_among(run_id)).cloned())
    }

    pub fn run_count(&self) -> Result<usize> {
        Ok(self.all_runs()?.len())
    }

    /// The oldest first.
    pub(super) fn all_runs(&self) -> Result<Vec<Arc<RunRow>>> {
        self.engine.runs(&parse("")?, &Job::default())
    }

    /// One box searches everything, so a filter that fits no run is tried on their calls.
    fn selected_runs(&self, filter: &str) -> Result<Arc<Selected>> {
        let job = self.job("runs", filter);
        self.selected_runs.get((self.engine.revision(), filter.into()), || {
            let runs = self.engine.runs(&parse(filter)?, &job)?;
            let by_calls = format!("calls({filter})>0");
            // An empty filter, or one that counts calls itself, cannot be wrapped so.
            match parse(&by_calls).ok().filter(|_| runs.is_empty() && !filter.is_empty()) {
                Some(wrapped) => Ok(Selected { runs: self.engine.runs(&wrapped, &job)?, run_filter: by_calls }),
                None => Ok(Selected { runs, run_filter: filter.into() }),
            }
        })
    }

    fn ordered_runs(&self, scope: &RunListScope) -> Result<Arc<RunList>> {
        let selected = self.selected_runs(&scope.filter)?;
        let utc = self.engine.settings().window.utc;
        self.run_list.get((Same(selected.clone()), scope.order, utc), || {
            let mut runs: Vec<_> = selected.runs.iter().rev().cloned().collect();
            match scope.order {
                RunOrder::Newest => {}
                RunOrder::Oldest => runs.reverse(),
                RunOrder::Cost => {
                    runs.sort_by(|a, b| b.cost_usd.unwrap_or(-1.0).total_cmp(&a.cost_usd.unwrap_or(-1.0)))
                }
                RunOrder::Duration => runs.sort_by_key(|run| Reverse(run.duration_ms)),
                RunOrder::Findings => runs.sort_by_cached_key(|run| Reverse((attention(run), findings(run)))),
                RunOrder::Name => runs.sort_by_cached_key(|run| name(run).to_lowercase()),
            }
            let zone = if utc { TimeZone::UTC } else { TimeZone::system() };
            let by_time = matches!(scope.order, RunOrder::Newest | RunOrder::Oldest);
            let days = if by_time { days(&runs, &zone) } else { Vec::new() };
            Ok(RunList { runs, days, holds_matches: selected.run_filter != scope.filter })
        })
    }
}

fn days(runs: &[Arc<RunRow>], zone: &TimeZone) -> Vec<(usize, Option<Timestamp>)> {
    let day =
        |at: Option<Timestamp>| Some(zone.to_datetime(jiff::Timestamp::from_millisecond(at?.millis()).ok()?).date());
    let mut days: Vec<_> = runs.iter().map(|run| run.started_at).enumerate().collect();
    days.dedup_by_key(|(_, at)| day(*at));
    days
}

fn name(run: &RunRow) -> &str {
    run.name.as_ref().unwrap_or(&run.run_id)
}

fn gravest(run: &RunRow) -> Option<Severity> {
    run.findings.first().map(|finding| finding.severity)
}

/// Info is counted only where there is nothing graver.
fn findings(run: &RunRow) -> u32 {
    let counts = |severity| severity != Severity::Info || gravest(run) == Some(Severity::Info);
    run.findings.iter().filter(|finding| counts(finding.severity)).map(|finding| finding.count).sum()
}

pub(super) fn row(run: &RunRow) -> RunListRow {
    RunListRow {
        run_id: run.run_id.clone(),
        name: brief(name(run)),
        status: run.status,
        status_inferred: run.status_inferred,
        started_at: run.started_at,
        duration_ms: run.duration_ms,
        cost_usd: run.cost_usd,
        unpriced_calls: run.unpriced_calls,
        findings: findings(run),
        gravest: gravest(run),
        attention_reason: attention_reason(run),
    }
}
