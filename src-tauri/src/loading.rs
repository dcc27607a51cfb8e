//! Adding logs in the background, and what the window is told of it.

use std::path::PathBuf;

use rastro_engine::{AddReport, ErrorCode, Job, Result, Warning};
use serde::Serialize;
use tauri::Manager;
use ts_rs::TS;

use crate::desk::Desk;

#[derive(Default)]
pub struct Loads {
    started: u32,
    running: Vec<Load>,
    last: Option<Loaded>,
    skipped: Vec<Warning>,
}

struct Load {
    serial: u32,
    name: String,
    job: Job,
}

#[derive(Serialize, TS)]
#[ts(export)]
pub struct DeskStatus {
    revision: u64,
    shows_examples: bool,
    loading: Option<Loading>,
    loaded: Option<Loaded>,
}

#[derive(Serialize, TS)]
struct Loading {
    name: String,
    done_bytes: u64,
    total_bytes: u64,
}

/// How the latest load ended.
#[derive(Clone, Default, Serialize, TS)]
struct Loaded {
    serial: u32,
    /// The newest of the runs that it read.
    run_id: Option<String>,
    /// It was no log, but a graph to show alone.
    graph_file: Option<PathBuf>,
    skipped: u64,
    was_cancelled: bool,
    error: Option<String>,
}

impl Desk {
    /// Adds logs to the library and shows it. It returns at once; the window follows the progress.
    pub fn add(&self, paths: Vec<PathBuf>) {
        let name = match &paths[..] {
            [] => return,
            [path] => path.file_name().unwrap_or(path.as_os_str()).display().to_string(),
            _ => format!("{} files", paths.len()),
        };
        self.show_examples(false);
        let mut loads = self.loads.lock();
        loads.started += 1;
        let (serial, job, app) = (loads.started, Job::default(), self.app.clone());
        loads.running.push(Load { serial, name, job: job.clone() });
        std::thread::spawn(move || {
            give_way_to_the_window();
            let desk = app.state::<Self>();
            let report = crate::commands::guarded(|| desk.library()?.add(&paths, &desk.options, &job));
            desk.finish(serial, report);
        });
    }

    fn finish(&self, serial: u32, report: Result<AddReport>) {
        let mut loaded = Loaded { serial, ..Loaded::default() };
        let mut skipped = Vec::new();
        match report {
            Ok(report) => {
                loaded.run_id = self.views().and_then(|views| views.newest_run(Some(&report.run_ids))).ok().flatten();
                loaded.graph_file = report.graph_files.into_iter().next().filter(|_| report.run_ids.is_empty());
                loaded.skipped = report.warnings.len() as u64 + report.unlisted_warnings;
                loaded.error = Some(report.refused.join("\n")).filter(|refused| !refused.is_empty());
                loaded.was_cancelled = report.cancelled;
                skipped = report.warnings;
            }
            Err(error) if error.code == ErrorCode::Cancelled => loaded.was_cancelled = true,
            Err(error) => loaded.error = Some(error.message),
        }
        let mut loads = self.loads.lock();
        loads.running.retain(|load| load.serial != serial);
        (loads.last, loads.skipped) = (Some(loaded), skipped);
    }

    pub fn cancel_loads(&self) {
        self.loads.lock().running.iter().for_each(|load| load.job.cancel());
    }

    pub fn skipped_lines(&self) -> Vec<Warning> {
        self.loads.lock().skipped.clone()
    }

    pub fn status(&self) -> Result<DeskStatus> {
        let (loading, loaded) = {
            let loads = self.loads.lock();
            let loading = loads.running.first().map(|load| {
                let progress = load.job.progress();
                Loading { name: load.name.clone(), done_bytes: progress.done_bytes, total_bytes: progress.total_bytes }
            });
            (loading, loads.last.clone())
        };
        // Read last, so that a load is never seen to end before the revision that holds its runs.
        Ok(DeskStatus { shows_examples: self.shows_examples(), revision: self.engine()?.revision(), loading, loaded })
    }
}

/// An add keeps every core busy. Linux lowers the priority of just this thread and those that it starts.
fn give_way_to_the_window() {
    // SAFETY: it takes no pointer. If it fails, the window is merely slower during the add.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::nice(10);
    }
}
