//! Following files and listening for OTLP, in the background.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rastro_engine::{AddReport, Engine, Error, Job, Listener, OTLP_PORT, ReadOptions, Result};
use serde::Serialize;
use ts_rs::TS;

use crate::host::Host;
use crate::loading::Loads;
use crate::panics::guarded;

#[derive(Serialize, TS)]
pub struct SourcesStatus {
    /// The files and folders being followed, if the switch is on.
    following: Option<Vec<PathBuf>>,
    endpoint: Option<String>,
    /// The latest thing that was skipped or refused since the last status.
    trouble: Option<String>,
}

#[derive(Default)]
pub(crate) struct Sources {
    follower: Mutex<Option<Follower>>,
    listener: Mutex<Option<Listener>>,
    trouble: Arc<Mutex<Option<String>>>,
}

/// It stops when it is dropped.
struct Follower {
    paths: Vec<PathBuf>,
    job: Job,
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.job.cancel();
    }
}

impl Sources {
    pub fn status(&self, loads: &Loads) -> SourcesStatus {
        let following = self.follower.lock().as_ref().map(|follower| follower.paths.clone());
        let listener = self.listener.lock();
        let reports = listener.iter().flat_map(Listener::reports_so_far);
        let refusal = reports.filter_map(|report| trouble(report, loads)).last();
        let trouble = refusal.or_else(|| self.trouble.lock().take());
        SourcesStatus { following, endpoint: listener.as_ref().map(Listener::endpoint), trouble }
    }

    pub fn follow_as_set(
        &self,
        library: Arc<Engine>,
        options: &ReadOptions,
        loads: Arc<Loads>,
        host: Arc<dyn Host>,
    ) -> Result<()> {
        let mut follower = self.follower.lock();
        let wanted = library.settings().window.follow.then(|| library.added_paths()).transpose()?;
        if follower.as_ref().map(|follower| &follower.paths) == wanted.as_ref() {
            return Ok(());
        }
        *follower = wanted.map(|paths| {
            let follower = Follower { paths: paths.clone(), job: Job::default() };
            let (job, options, latest) = (follower.job.clone(), options.clone(), self.trouble.clone());
            let note = move |report| {
                trouble(report, &loads).into_iter().for_each(|text| *latest.lock() = Some(text));
                host.changed();
            };
            std::thread::spawn(move || {
                if let Err(error) = guarded(|| library.follow(&paths, &options, &job, |report| note(Ok(report)))) {
                    note(Err(Error::invalid(format!(
                        "Following has stopped: {error}. Switch it off and on to go on."
                    ))));
                }
            });
            follower
        });
        Ok(())
    }

    /// Gives the endpoint.
    pub fn listen(&self, library: &Arc<Engine>, options: &ReadOptions) -> Result<String> {
        let port = std::env::var("RASTRO_LISTEN_PORT").map_or(Ok(OTLP_PORT), |port| port.parse());
        let port = port.map_err(|_| Error::invalid("RASTRO_LISTEN_PORT is not a port number"))?;
        Ok(self.listener.lock().insert(library.listen(port, options)?).endpoint())
    }

    pub fn stop_listening(&self) {
        self.listener.lock().take();
    }
}

fn trouble(report: Result<AddReport>, loads: &Loads) -> Option<String> {
    match report.inspect(|report| loads.take_note_of(report)) {
        Err(error) => Some(error.message),
        Ok(mut report) => report.warnings.pop().map(|warning| {
            let line = warning.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("{}{line}: {}", warning.file, warning.cause)
        }),
    }
}
