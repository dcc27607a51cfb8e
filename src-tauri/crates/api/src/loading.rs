//! Adding logs in the background, and the other long work that the window shows with a bar and a Cancel button.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rastro_engine::views::Views;
use rastro_engine::{AddReport, ErrorCode, Job, ReadOptions, Result, Warning};
use serde::Serialize;
use ts_rs::TS;

use crate::host::Host;
use crate::panics::guarded;

const LISTED_SKIPPED: usize = 1000;

#[derive(Default)]
pub(crate) struct Loads(Mutex<State>);

#[derive(Default)]
struct State {
    started: u32,
    running: Vec<Load>,
    last: Option<Loaded>,
    /// What every load, follow and request has skipped since the window opened.
    skipped: BTreeSet<Warning>,
    unlisted_skipped: u64,
    notices: Vec<String>,
}

struct Load {
    serial: u32,
    title: String,
    job: Job,
}

#[derive(Serialize, TS)]
pub struct LibraryStatus {
    pub revision: u64,
    pub shows_examples: bool,
    pub loading: Option<Loading>,
    pub loaded: Option<Loaded>,
    /// How many lines have been skipped since the window opened.
    pub skipped: u64,
    /// What has been deleted or left out unasked since the last status.
    pub notices: Vec<String>,
}

#[derive(Serialize, TS)]
pub struct Loading {
    title: String,
    done_bytes: u64,
    total_bytes: u64,
}

/// How the latest load ended.
#[derive(Clone, Default, Serialize, TS)]
pub struct Loaded {
    serial: u32,
    /// The newest of the runs that it read.
    run_id: Option<String>,
    /// It was no log, but a graph to show alone.
    graph_file: Option<PathBuf>,
    was_cancelled: bool,
    error: Option<String>,
}

impl Loads {
    pub fn start(
        self: &Arc<Self>,
        paths: Vec<PathBuf>,
        options: Arc<ReadOptions>,
        host: Arc<dyn Host>,
        library: impl FnOnce() -> Result<Arc<Views>> + Send + 'static,
    ) {
        let title = match &paths[..] {
            [path] => format!("Reading {}", path.file_name().unwrap_or(path.as_os_str()).display()),
            _ => format!("Reading {} files", paths.len()),
        };
        let (job, loads) = (Job::default(), self.clone());
        let serial = self.begin(title, &job);
        std::thread::spawn(move || {
            host.lower_priority();
            let added = guarded(|| {
                let views = library()?;
                let report = views.engine().add(&paths, &options, &job)?;
                Ok((views.newest_run(Some(&report.run_ids))?, report))
            });
            loads.finish(serial, added);
            host.changed();
        });
    }

    /// Shows a request's work while it lasts.
    pub fn show<T>(&self, title: &str, job: &Job, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let serial = self.begin(title.into(), job);
        let done = guarded(work);
        self.0.lock().running.retain(|load| load.serial != serial);
        done
    }

    fn begin(&self, title: String, job: &Job) -> u32 {
        let mut state = self.0.lock();
        state.started += 1;
        let serial = state.started;
        state.running.push(Load { serial, title, job: job.clone() });
        serial
    }

    fn finish(&self, serial: u32, added: Result<(Option<String>, AddReport)>) {
        let mut loaded = Loaded { serial, ..Loaded::default() };
        match added {
            Ok((newest_run, report)) => {
                self.take_note_of(&report);
                loaded.run_id = newest_run;
                loaded.graph_file = report.graph_files.into_iter().next().filter(|_| report.run_ids.is_empty());
                loaded.error = Some(report.refused.join("\n")).filter(|refused| !refused.is_empty());
                loaded.was_cancelled = report.cancelled;
            }
            Err(error) if error.code == ErrorCode::Cancelled => loaded.was_cancelled = true,
            Err(error) => loaded.error = Some(error.message),
        }
        let mut state = self.0.lock();
        state.running.retain(|load| load.serial != serial);
        state.last = Some(loaded);
    }

    /// A line that is skipped again, because its file is read again, counts once.
    pub fn take_note_of(&self, report: &AddReport) {
        let mut state = self.0.lock();
        for warning in &report.warnings {
            if state.skipped.len() < LISTED_SKIPPED {
                state.skipped.insert(warning.clone());
            } else {
                state.unlisted_skipped += u64::from(!state.skipped.contains(warning));
            }
        }
        state.unlisted_skipped += report.unlisted_warnings;
        state.notices.extend_from_slice(&report.notices);
    }

    pub fn tell(&self, notices: Vec<String>) {
        self.0.lock().notices.extend(notices);
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().notices)
    }

    pub fn skipped_count(&self) -> u64 {
        let state = self.0.lock();
        state.skipped.len() as u64 + state.unlisted_skipped
    }

    pub fn cancel(&self) {
        self.0.lock().running.iter().for_each(|load| load.job.cancel());
    }

    pub fn skipped_lines(&self) -> Vec<Warning> {
        self.0.lock().skipped.iter().cloned().collect()
    }

    /// The oldest load that is running, and the latest that ended.
    pub fn status(&self) -> (Option<Loading>, Option<Loaded>) {
        let state = self.0.lock();
        let loading = state.running.first().map(|load| {
            let progress = load.job.progress();
            Loading { title: load.title.clone(), done_bytes: progress.done_bytes, total_bytes: progress.total_bytes }
        });
        (loading, state.last.clone())
    }
}
