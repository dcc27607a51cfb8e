//! Adding logs to a library: once, as they grow, or as they arrive.

mod annotations;
mod batch;
mod commit;
mod containers;
mod deleted;
mod files;
mod follow;
mod graphs;
mod homes;
mod identity;
mod import;
mod inputs;
mod intake;
mod live;
mod pipeline;
mod repeats;
mod rotation;
mod session;
mod stream;
mod upgrade;
mod watch;

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use self::batch::BatchMode;
use self::files::Purpose;
use self::inputs::Inputs;
pub use self::live::Live;
use self::session::Session;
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
    /// How many files in a folder look like logs, yet gave no event. Each has a warning.
    pub unreadable_logs: u64,
    /// Sentences on what was left out or deleted on purpose, and on the settings.
    pub notices: Vec<String>,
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

    /// Adds the report of a later batch.
    pub fn absorb(&mut self, mut later: Self) {
        let listed: HashSet<&String> = self.run_ids.iter().collect();
        let before = later.run_ids.len() as u64;
        later.run_ids.retain(|run_id| !listed.contains(run_id));
        self.changed_runs += later.changed_runs.saturating_sub(before - later.run_ids.len() as u64);
        self.run_ids.extend(later.run_ids);
        self.files += later.files;
        self.events += later.events;
        later.warnings.into_iter().for_each(|warning| self.warn(warning));
        self.unlisted_warnings += later.unlisted_warnings;
        self.unreadable_logs += later.unreadable_logs;
        self.notices.extend(later.notices);
        self.refused.extend(later.refused);
        self.graph_files.extend(later.graph_files);
        self.cancelled |= later.cancelled;
    }
}

impl Engine {
    /// Adds what is new in these files, folders or `-`. It is an error if none of them holds a log or is a graph.
    pub fn add(&self, paths: &[PathBuf], options: &ReadOptions, job: &Job) -> Result<AddReport> {
        let inputs = Inputs::find(paths, self.home())?;
        let overrides = options.read()?;
        self.refresh_settings(job)?;
        let mut session = Session::new(self, options.mask_personal)?;
        let mut report = AddReport::default();
        if !inputs.roots.is_empty() {
            report = self.add_files(&mut session, &inputs, &overrides, options, false, job)?;
        }
        for stream in inputs.streams.iter().take_while(|_| !job.is_cancelled()) {
            report.absorb(self.add_stream(&mut session, stream, &overrides, job)?);
        }
        self.apply_retention(&Job::default())?;
        if report.files > 0 || report.cancelled || !report.graph_files.is_empty() || paths.is_empty() {
            report.notices.extend(self.take_notices());
            return Ok(report);
        }
        if report.refused.is_empty() {
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            report.refused.push(format!("no file in {} is a log that Rastro reads", names.join(", ")));
            report.refused.extend(report.warnings.iter().map(|warning| format!("{}: {}", warning.file, warning.cause)));
        }
        Err(Error::invalid(report.refused.join("\n")))
    }

    fn add_files(
        &self,
        session: &mut Session,
        inputs: &Inputs,
        overrides: &Overrides,
        options: &ReadOptions,
        following: bool,
        job: &Job,
    ) -> Result<AddReport> {
        let mode = BatchMode { preview: options.preview, rereads_graphs: true, answers: false };
        let mut report = self.batch(overrides, mode, job, |batch| {
            session.begin(batch)?;
            batch.load_sources()?;
            let files = batch.identify(inputs);
            session.read_files(batch, files, Purpose { following, revisits: !overrides.is_empty() && !following })?;
            // Following is told of a changed graph file alone, and not of the logs beside it.
            let has_json = || inputs.files.iter().any(|file| file.path.extension().is_some_and(|it| it == "json"));
            batch.revisit_for_graphs(following && (!inputs.is_partial || has_json()))?;
            let roots = inputs.roots.iter().filter(|_| batch.report.files > 0 && !inputs.is_partial);
            let roots = roots.map(|root| root.to_string_lossy().into_owned()).collect();
            Ok(Some(session.finish(batch, roots)))
        })?;
        inputs.unreadable.iter().for_each(|warning| report.warn(warning.clone()));
        Ok(report)
    }

    /// The files and folders that have been added.
    pub fn added_paths(&self) -> Result<Vec<PathBuf>> {
        Ok(self.store.db()?.roots()?.into_iter().map(PathBuf::from).collect())
    }
}
