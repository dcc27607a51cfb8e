//! Analysing runs again because a graph file has appeared or changed since they were read.

use foldhash::HashSet;
use rastro_store::CacheKind;

use super::batch::{Batch, BatchMode};
use crate::derive::{GraphFiles, SeenFile};
use crate::options::Overrides;
use crate::{Engine, Job, Result};

impl Batch<'_> {
    /// Of the runs that the report lists, or of the whole library.
    pub fn revisit_for_graphs(&mut self, whole_library: bool) -> Result<()> {
        if !whole_library && self.report.run_ids.is_empty() {
            return Ok(());
        }
        let (files, mut stale) = (GraphFiles::default(), HashSet::default());
        for (run, seen) in self.db.cached(CacheKind::GraphFiles, None)? {
            stale.extend(seen.unpack::<SeenFile>()?.iter().any(|seen| files.has_changed(seen)).then_some(run));
        }
        if stale.is_empty() {
            return Ok(());
        }
        let listed: HashSet<&String> = self.report.run_ids.iter().collect();
        let mut runs = self.db.runs()?;
        runs.retain(|run| stale.contains(&run.key) && (whole_library || listed.contains(&run.run_id)));
        runs.iter().try_for_each(|run| self.revisit(&run.run_id))
    }
}

impl Engine {
    pub(crate) fn derive_with_graph_files(&self, run_id: &str, overrides: &Overrides, job: &Job) -> Result<()> {
        let mode = BatchMode { rereads_graphs: true, ..BatchMode::default() };
        self.batch(overrides, mode, job, |batch| batch.revisit(run_id).map(|()| None)).map(drop)
    }
}
