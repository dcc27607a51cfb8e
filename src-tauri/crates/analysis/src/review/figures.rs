//! What a set of runs adds up to.

use rastro_model::{RunRow, RunStatus, TimeSplit};
use serde::Serialize;
use ts_rs::TS;

/// A figure that no run records is absent, never zero.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export, rename = "RunFigures")]
pub struct Figures {
    /// Picks these runs out of all that the overview was given.
    pub filter: String,
    /// The one to look at first: the costliest, else the longest.
    pub leading_run: Option<String>,
    pub runs: usize,
    pub succeeded: usize,
    pub failed: usize,
    /// From 0 to 1.
    pub success_rate: Option<f64>,
    pub cost_usd: Option<f64>,
    /// The cost of all these runs, the failed ones too, over the successes.
    pub cost_per_success_usd: Option<f64>,
    pub unpriced_calls: u64,
    pub median_duration_ms: Option<f64>,
    pub time_ms: TimeSplit,
    /// The share of the time that went to approvals, logins and the user's next message.
    pub waiting_share: Option<f64>,
}

impl Figures {
    pub(super) fn of(runs: &[&RunRow], filter: String) -> Self {
        let count = |status| runs.iter().filter(|run| run.status == status).count();
        let succeeded = count(RunStatus::Succeeded);
        let cost_usd = runs.iter().filter_map(|run| run.cost_usd).reduce(|sum, cost| sum + cost);
        let mut time = TimeSplit::default();
        for part in runs.iter().filter_map(|run| run.time_ms) {
            time.model += part.model;
            time.tool += part.tool;
            time.approval += part.approval;
            time.auth += part.auth;
            time.user += part.user;
            time.other += part.other;
        }
        let cost = |run: &RunRow| run.cost_usd.unwrap_or(0.0);
        let leading = runs.iter().max_by(|a, b| cost(a).total_cmp(&cost(b)).then(a.duration_ms.cmp(&b.duration_ms)));
        let waiting = time.approval + time.auth + time.user;
        Self {
            filter,
            leading_run: leading.map(|run| run.run_id.clone()),
            runs: runs.len(),
            succeeded,
            failed: count(RunStatus::Failed),
            success_rate: ratio(succeeded as f64, runs.len() as f64),
            cost_usd,
            cost_per_success_usd: cost_usd.and_then(|cost| ratio(cost, succeeded as f64)),
            unpriced_calls: runs.iter().map(|run| run.unpriced_calls).sum(),
            median_duration_ms: median(runs.iter().filter_map(|run| Some(run.duration_ms? as f64)).collect()),
            time_ms: time,
            waiting_share: ratio(waiting as f64, (waiting + time.model + time.tool + time.other) as f64),
        }
    }
}

pub(super) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

pub(super) fn median(mut values: Vec<f64>) -> Option<f64> {
    let (below, above) = (values.len().checked_sub(1)? / 2, values.len() / 2);
    let mut nth = |index| *values.select_nth_unstable_by(index, f64::total_cmp).1;
    Some(nth(below).midpoint(nth(above)))
}
