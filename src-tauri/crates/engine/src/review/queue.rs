//! The weekly sample, and the queue that the window makes of it.

use std::collections::HashSet;

use rastro_analysis::review::sample;
use rastro_model::Timestamp;
use rastro_model::filter::Filter;
use rastro_model::review::SampledRun;
use serde::Serialize;
use ts_rs::TS;

use super::borrowed;
use crate::{Engine, Job, Result};

/// How many expensive, failed and successful runs a sample has unless the user says.
pub const SAMPLE_EACH: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ReviewQueue {
    /// How many the filter selects, reviewed or not.
    pub runs: usize,
    pub entries: Vec<QueueEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct QueueEntry {
    pub run: SampledRun,
    pub reviewed: bool,
}

impl Engine {
    /// Runs to read that are not yet reviewed. Without a seed, the draw stays the same from Monday to Sunday.
    pub fn sample(&self, filter: &Filter, each: usize, seed: Option<u64>, job: &Job) -> Result<Vec<SampledRun>> {
        let (mut runs, reviewed) = (self.runs(filter, job)?, self.reviewed_runs()?);
        runs.retain(|run| !reviewed.contains(&run.run_id));
        Ok(sample(&borrowed(&runs), each, seed.unwrap_or_else(this_week)))
    }

    /// This week's sample, in which the runs reviewed this week, and those in `keep`, hold their places.
    pub fn review_queue(&self, filter: &Filter, keep: &[String], job: &Job) -> Result<ReviewQueue> {
        let (mut runs, reviewed) = (self.runs(filter, job)?, self.reviewed_runs()?);
        let selected = runs.len();
        let monday = Timestamp::from_millis((this_week() as i64 * 7 - 3) * 86_400_000);
        let db = self.store.db()?;
        let earlier: HashSet<String> = db.runs_reviewed_before(db.sample_closed_at()?.unwrap_or(monday).max(monday))?;
        runs.retain(|run| !earlier.contains(&run.run_id) || keep.contains(&run.run_id));
        let entry = |run: SampledRun| QueueEntry { reviewed: reviewed.contains(&run.run.run_id), run };
        let entries = sample(&borrowed(&runs), SAMPLE_EACH, this_week()).into_iter().map(entry).collect();
        Ok(ReviewQueue { runs: selected, entries })
    }

    /// Lets the runs that have been reviewed give up their places in the queue.
    pub fn draw_another_sample(&self) -> Result<()> {
        Ok(self.store.db()?.write(|db| db.close_sample(crate::now()))?)
    }
}

/// Weeks since Monday, 29 December 1969, in UTC.
fn this_week() -> u64 {
    (crate::now().millis().unsigned_abs() / 86_400_000 + 3) / 7
}
