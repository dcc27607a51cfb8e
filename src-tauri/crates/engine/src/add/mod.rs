//! Adding logs to a library: once, as they grow, or as they arrive.

mod batch;
mod commit;
mod follow;
mod identity;
mod import;
mod inputs;
mod intake;
mod live;
mod pipeline;
mod repeats;
mod session;

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use self::batch::BatchMode;
use self::inputs::Inputs;
pub use self::live::Live;
use self::session::{Purpose, Session};
use crate::options::Overrides;
use crate::{Engine, Error, Job, ReadOptions, Result};

/// A file with nothing but bad lines should not fill the memory with its warnings.
const LISTED_WARNINGS: usize = 1000;

/// Something that was skipped or is doubtful, while the rest was read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[ts(export)]
pub struct Warning {
    pub file: String,
    pub line: Option<u64>,
    pub cause: String,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct AddReport {
    /// The runs that the logs hold, new or not.
    pub run_ids: Vec<String>,
    /// How many files were logs.
    pub files: u64,
    /// How many events are new, and in how many runs.
    pub events: u64,
    pub changed_runs: u64,
    pub warnings: Vec<Warning>,
    /// How many more warnings there were.
    pub unlisted_warnings: u64,
    /// A sentence for each named file that is no log.
    pub refused: Vec<String>,
    /// The named files that are graphs.
    pub graph_files: Vec<PathBuf>,
    /// What had been read by then is in the library.
    pub cancelled: bool,
}

impl AddReport {
    fn warn(&mut self, warning: Warning) {
        if self.warnings.len() < LISTED_WARNINGS {
            self.warnings.push(warning);
        } else {
            self.unlisted_warnings += 1;
        }
    }
}

impl Engine {
    /// Adds what is new in these files, folders or `-`. It is an error if none of them holds a log or is a graph.
    pub fn add(&self, paths: &[PathBuf], options: &ReadOptions, job: &Job) -> Result<AddReport> {
        let inputs = Inputs::find(paths, self.home())?;
        let overrides = options.read()?;
        let mut session = Session::new(self, options.mask_personal)?;
        let report = self.add_inputs(&mut session, &inputs, &overrides, options, false, job)?;
        if report.files > 0 || report.cancelled || !report.graph_files.is_empty() || paths.is_empty() {
            return Ok(report);
        }
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let no_log = || format!("no file in {} is a log that Rastro reads", names.join(", "));
        Err(Error::invalid(if report.refused.is_empty() { no_log() } else { report.refused.join("\n") }))
    }

    fn add_inputs(
        &self,
        session: &mut Session,
        inputs: &Inputs,
        overrides: &Overrides,
        options: &ReadOptions,
        following: bool,
        job: &Job,
    ) -> Result<AddReport> {
        let mode = BatchMode { preview: options.preview, rereads_graphs: true };
        let mut report = self.batch(overrides, mode, job, |batch| {
            session.read_all(batch, inputs, Purpose { following, revisits: !overrides.is_empty() && !following })?;
            let roots = inputs.roots.iter().filter(|_| batch.report.files > 0);
            let roots = roots.map(|root| root.to_string_lossy().into_owned()).collect();
            Ok(Some(session.finish(batch, roots)))
        })?;
        let mut listed = std::collections::HashSet::new();
        report.run_ids.retain(|run_id| listed.insert(run_id.clone()));
        inputs.unreadable.iter().for_each(|warning| report.warn(warning.clone()));
        self.apply_retention(&Job::default())?;
        Ok(report)
    }

    /// The files and folders that have been added.
    pub fn added_paths(&self) -> Result<Vec<PathBuf>> {
        Ok(self.store.db()?.roots()?.into_iter().map(PathBuf::from).collect())
    }

    /// The folders where Claude Code and Codex keep their transcripts, of those that exist. Nothing in them is read.
    pub fn transcript_folders(&self) -> Vec<PathBuf> {
        let folder = |variable: &str, usual: &str, inside: &str| {
            let home =
                std::env::var_os(variable).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(usual)))?;
            Some(home.join(inside)).filter(|folder| folder.is_dir())
        };
        [folder("CLAUDE_CONFIG_DIR", ".claude", "projects"), folder("CODEX_HOME", ".codex", "sessions")]
            .into_iter()
            .flatten()
            .collect()
    }
}
