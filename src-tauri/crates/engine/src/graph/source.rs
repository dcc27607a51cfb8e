//! Where a run's graph comes from, and choosing another.

use std::path::{Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use crate::derive::Deriver;
use crate::options::Overrides;
use crate::{Engine, Job, ReadOptions, Result, Warning};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct GraphSource {
    /// Absent if the run has no graph, its log holds it, or only the library's copy is left.
    pub file: Option<PathBuf>,
    /// The user named it.
    pub is_chosen: bool,
    /// The graphs that were found and are not used, each with the reason.
    pub passed_over: Vec<Warning>,
}

impl Engine {
    /// Looks for the run's graph on disk. If that is not the one that it has, the run is analysed again.
    pub fn refresh_graph(&self, run_id: &str, job: &Job) -> Result<GraphSource> {
        let (run, overrides) = (self.open_run(run_id, job)?, Overrides::default());
        let (search, is_current) = run.find_graph(&Deriver::new(self, &overrides, true)?)?;
        if !is_current {
            self.derive_with_graph_files(run_id, &overrides, job)?;
        }
        Ok(GraphSource { file: search.file, is_chosen: run.graph_was_chosen(), passed_over: search.passed_over })
    }

    /// Gives a run the graph in this file. With no file, its graph is looked for as if none had ever been chosen.
    pub fn choose_graph(&self, run_id: &str, file: Option<&Path>, job: &Job) -> Result<()> {
        let chosen = ReadOptions { graph: file.map(Path::to_owned), ..ReadOptions::default() }.read()?;
        self.stored_run(run_id)?;
        self.derive_with_graph_files(run_id, &Overrides { drops_graph: file.is_none(), ..chosen }, job)
    }
}
