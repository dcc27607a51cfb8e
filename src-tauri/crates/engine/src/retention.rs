//! Deleting the runs that are past the limits in the settings.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use rastro_model::filter::Filter;
use rastro_model::settings::Retention;
use rastro_model::{RunRow, Timestamp};
use rastro_store::Source;
use serde::Serialize;
use ts_rs::TS;

use crate::forget::Forgotten;
use crate::{Engine, Error, Job, Result, counted, to_json};

const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// While logs keep coming, the pause after applying the limits is this many times as long as that took.
const PAUSE: u32 = 20;

/// What new limits would delete at once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct RetentionPreview {
    pub library: PathBuf,
    pub runs: u64,
    pub notes: u64,
    /// What deleting a run frees is known only afterwards, so a limit on size may take a few more.
    pub is_estimate: bool,
}

fn is_too_old(retention: &Retention, last_event_at: Timestamp) -> bool {
    retention.max_age_days.is_some_and(|days| crate::now().millis_since(last_event_at) >= i64::from(days) * DAY_MS)
}

impl Engine {
    pub fn retention_preview(&self, retention: &Retention) -> Result<RetentionPreview> {
        crate::settings::check_retention(retention).map_err(Error::invalid)?;
        let runs = self.runs_past(retention)?;
        Ok(RetentionPreview {
            library: self.home().to_owned(),
            runs: runs.len() as u64,
            notes: self.count_notes(&runs)?,
            is_estimate: runs.iter().any(|run| run.ended_at.is_none_or(|at| !is_too_old(retention, at))),
        })
    }

    pub(crate) fn is_past_retention(&self, last_event_at: Timestamp) -> bool {
        is_too_old(&self.settings().retention, last_event_at)
    }

    /// For after each of many small adds. Tells whether it was due.
    pub(crate) fn apply_retention_when_due(&self, job: &Job) -> Result<bool> {
        let started = Instant::now();
        let is_due = started >= *self.retention_due.lock();
        if is_due {
            self.apply_retention(job)?;
            *self.retention_due.lock() = Instant::now() + started.elapsed() * PAUSE;
        }
        Ok(is_due)
    }

    /// Deletes the runs that are too old, and then the oldest until the library is small enough.
    pub(crate) fn apply_retention(&self, job: &Job) -> Result<()> {
        if self.is_temporary() {
            return Ok(());
        }
        let retention = self.settings().retention;
        self.release_expired(&retention, job)?;
        let (mut runs, mut notes) = (0, 0);
        while !self.runs_past(&retention)?.is_empty() {
            let lock = self.lock_for_writing(job)?;
            // A run may have gone on while this waited.
            let past = self.runs_past(&retention)?;
            (runs, notes) = (runs + past.len() as u64, notes + self.count_notes(&past)?);
            self.delete_runs(&lock, |db| {
                for row in &past {
                    let Some(run) = db.run(&row.run_id)? else { continue };
                    for source in db.sources_of_run(run.key)? {
                        db.save_source(&Source { holds_forgotten: true, ..source })?;
                    }
                    let last_event_at = row.ended_at.unwrap_or(Timestamp::from_nanos(i64::MAX));
                    db.set_expired(Forgotten::Run(&row.run_id).hash(&self.salt), Some(last_event_at))?;
                    db.delete_run(run.key)?;
                }
                db.set_expiry_limits(&to_json(&retention))
            })?;
        }
        if runs > 0 {
            let age = retention.max_age_days.map(|days| format!("max_age_days = {days}"));
            let limits: Vec<_> =
                age.into_iter().chain(retention.max_size_mb.map(|it| format!("max_size_mb = {it}"))).collect();
            let notes = if notes > 0 { format!(" and {}", counted(notes, "note")) } else { String::new() };
            self.notify(format!(
                "Deleted {}{notes} past the limits in [retention] ({}). To get the runs back, lift the limits and add their logs again.",
                counted(runs, "run"),
                limits.join(", ")
            ));
        }
        Ok(())
    }

    /// Once a limit is raised or lifted, what it deleted may be added again.
    fn release_expired(&self, retention: &Retention, job: &Job) -> Result<()> {
        let earlier = self.store.db()?.expiry_limits()?.and_then(|json| serde_json::from_str::<Retention>(&json).ok());
        let is_raised = |before: Option<u32>, now: Option<u32>| before.is_some_and(|it| now.is_none_or(|now| now > it));
        let is_looser = |before: Retention| {
            is_raised(before.max_age_days, retention.max_age_days)
                || is_raised(before.max_size_mb, retention.max_size_mb)
        };
        if earlier.is_some_and(is_looser) {
            let _lock = self.lock_for_writing(job)?;
            self.store.db()?.write(|db| db.clear_expired().and_then(|()| db.set_expiry_limits(&to_json(retention))))?;
        }
        Ok(())
    }

    /// By size, the newest run is never among them.
    fn runs_past(&self, retention: &Retention) -> Result<Vec<Arc<RunRow>>> {
        if *retention == Retention::default() {
            return Ok(Vec::new());
        }
        let mut runs = self.runs(&Filter::default(), &Job::default())?;
        let mut past: Vec<_> =
            runs.extract_if(.., |run| run.ended_at.is_some_and(|at| is_too_old(retention, at))).collect();
        let Some(limit) = retention.max_size_mb.map(|megabytes| u64::from(megabytes) * 1_000_000) else {
            return Ok(past);
        };
        let (db, mut excess) = (self.store.db()?, self.size_bytes()?.saturating_sub(limit));
        let bytes_of = |run: &RunRow| -> Result<u64> {
            let Some(run) = db.run(&run.run_id)? else { return Ok(0) };
            Ok(db.run_bytes(run.key)? + self.artifact_bytes(&db, Some(run.key))?)
        };
        for run in &past {
            excess = excess.saturating_sub(bytes_of(run)?);
        }
        runs.sort_by_key(|run| run.ended_at);
        runs.pop();
        for run in runs {
            if excess == 0 {
                break;
            }
            excess = excess.saturating_sub(bytes_of(&run)?);
            past.push(run);
        }
        Ok(past)
    }

    fn count_notes(&self, runs: &[Arc<RunRow>]) -> Result<u64> {
        let run_ids: HashSet<_> = runs.iter().map(|run| &run.run_id).collect();
        Ok(self.notes(None)?.iter().filter(|note| run_ids.contains(&note.run_id)).count() as u64)
    }
}
