//! The rows of all runs, kept in memory and brought up to date by what changed.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use rastro_model::filter::{Filter, Leaf};
use rastro_model::{Finding, FindingCount, RunRow};
use rastro_store::{RunKey, StoreError};

use super::rows::{holds, names_key_of};
use super::scan::{Answer, Order, Row, names_finding};
use super::zone::day_in;
use crate::options::RunOptions;
use crate::{Engine, Job, Listing, Result, to_json};

#[derive(Clone)]
pub(super) struct IndexedRun {
    key: RunKey,
    row: Arc<RunRow>,
    json: Arc<str>,
}

#[derive(Default)]
pub(crate) struct RunIndex(Mutex<Option<Arc<Runs>>>);

/// The library's runs at one revision.
#[derive(Default)]
pub(crate) struct Runs {
    revision: i64,
    /// As stored.
    by_key: HashMap<RunKey, IndexedRun>,
    /// In time order, with the finding that only all runs together can show.
    in_order: Vec<IndexedRun>,
    outliers: HashMap<RunKey, Finding>,
}

impl RunIndex {
    pub fn current(&self, engine: &Engine) -> Result<Arc<Runs>> {
        let mut known = self.0.lock();
        let db = engine.store.db()?.snapshot()?;
        let revision = db.revision()?;
        if let Some(runs) = known.as_ref().filter(|runs| runs.revision == revision) {
            return Ok(runs.clone());
        }
        let earlier = known.take().unwrap_or_default();
        let mut runs = Runs { revision, ..Runs::default() };
        for (key, changed) in db.rows_since(earlier.revision)? {
            let run = match changed {
                None => earlier.by_key.get(&key).cloned(),
                Some(mut json) => {
                    let mut row: RunRow =
                        serde_json::from_str(&json).map_err(|cause| StoreError::Damaged(cause.to_string()))?;
                    if let Some(zone) = &engine.zone {
                        row.day = row.started_at.map(|start| day_in(zone, start));
                        json = to_json(&row);
                    }
                    Some(IndexedRun { key, row: row.into(), json: json.into() })
                }
            };
            runs.in_order.extend(run);
        }
        runs.by_key = runs.in_order.iter().map(|run| (run.key, run.clone())).collect();
        runs.in_order.sort_by_key(IndexedRun::order);

        let turned_off = &engine.settings().findings.off;
        for (index, finding) in
            rastro_analysis::cost_outliers(&runs.in_order.iter().map(|run| &*run.row).collect::<Vec<_>>())
        {
            let run = &mut runs.in_order[index];
            let dismissed =
                db.run(&run.row.run_id)?.map(|stored| RunOptions::of(&stored).dismissed).unwrap_or_default();
            if !turned_off.iter().chain(&dismissed).any(|name| name == finding.finding) {
                run.row = Arc::new(with_finding(&run.row, &finding));
                run.json = to_json(&run.row).into();
                runs.outliers.insert(run.key, finding);
            }
        }
        Ok(known.insert(Arc::new(runs)).clone())
    }
}

impl Runs {
    pub fn outlier(&self, run: RunKey) -> Option<&Finding> {
        self.outliers.get(&run)
    }

    pub(super) fn outliers(&self) -> impl Iterator<Item = (RunKey, &str)> {
        self.outliers.keys().map(|key| (*key, self.by_key[key].row.run_id.as_str()))
    }

    pub(super) fn events(&self) -> u64 {
        self.in_order.iter().map(|run| run.row.events).sum()
    }
}

impl IndexedRun {
    fn order(&self) -> Order {
        Order { at: self.row.started_at.unwrap_or_default(), run: self.key, index: 0 }
    }

    pub fn keep<T>(&self, keep: impl Fn(Row<'_>) -> T) -> T {
        keep(Row { order: self.order(), json: &|| Cow::Borrowed(&self.json) })
    }
}

pub(crate) fn with_finding(row: &RunRow, finding: &Finding) -> RunRow {
    let mut row = row.clone();
    let count = FindingCount { finding: finding.finding.to_owned(), severity: finding.severity, count: 1 };
    row.findings.insert(row.findings.partition_point(|other| other.severity <= count.severity), count);
    row
}

impl Engine {
    /// The matching runs, in time order. A field that is no key of a run's row is one of its events.
    pub fn runs(&self, filter: &Filter, job: &Job) -> Result<Vec<Arc<RunRow>>> {
        self.each_run(filter, job, |run| run.row.clone())
    }

    pub(super) fn each_run<T>(&self, filter: &Filter, job: &Job, keep: impl Fn(&IndexedRun) -> T) -> Result<Vec<T>> {
        let runs = self.run_index.current(self)?;
        let is_own = |term: &_| names_finding(term) || names_key_of(Listing::Runs, term);
        let mut answers = self.scan(filter, job)?.answers(filter, &is_own)?;
        for (answer, leaf) in answers.iter_mut().zip(filter.leaves()) {
            if let Leaf::Term(term) = leaf
                && names_finding(term)
            {
                let has_it = |run: &&IndexedRun| run.row.findings.iter().any(|count| term.accepts_text(&count.finding));
                *answer = Answer::Runs(runs.in_order.iter().filter(has_it).map(|run| run.key).collect());
            }
        }
        Ok(runs.in_order.iter().filter(|run| holds(filter, &answers, run.key, None, || &run.json)).map(keep).collect())
    }
}
