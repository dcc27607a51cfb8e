//! Requests about where logs keep coming from: followed files, the OTLP port, and the coding agents' folders.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rastro_engine::{AddReport, Error, Job, Listener, OTLP_PORT, Result};
use serde::{Deserialize, Serialize};
use tauri::AppHandle;
use ts_rs::TS;

use super::{Reply, answer, guarded, reply};
use crate::desk::Desk;

#[derive(Deserialize, TS)]
#[serde(tag = "op", rename_all = "snake_case")]
#[ts(export)]
pub enum SourcesRequest {
    /// It also starts to follow what has been added since it was last asked.
    Status,
    SetFollow {
        on: bool,
    },
    SetListen {
        on: bool,
    },
    /// The folders to offer, until the user has answered.
    Offer,
    AnswerOffer {
        accepted: bool,
    },
}

#[derive(Serialize, TS)]
#[ts(export)]
pub struct SourcesStatus {
    /// The files and folders being followed, if the switch is on.
    following: Option<Vec<PathBuf>>,
    endpoint: Option<String>,
    /// The latest thing that was skipped or refused since the last status.
    trouble: Option<String>,
}

#[derive(Default)]
struct Sources {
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

#[tauri::command]
pub async fn sources(app: AppHandle, request: SourcesRequest) -> Reply {
    answer(app, move |desk| {
        let sources = desk.state::<Sources>();
        match request {
            SourcesRequest::Status => reply(sources.status(desk)?),
            SourcesRequest::SetFollow { on } => {
                reply(desk.library()?.update_settings(|settings| settings.window.follow = on, &Job::default())?)
            }
            SourcesRequest::SetListen { on } => reply(sources.set_listen(desk, on)?),
            SourcesRequest::Offer => reply(offer(desk)?),
            SourcesRequest::AnswerOffer { accepted } => {
                let folders = offer(desk)?;
                desk.library()?
                    .update_settings(|settings| settings.window.transcripts_offered = true, &Job::default())?;
                desk.add(if accepted { folders } else { Vec::new() });
                reply(())
            }
        }
    })
    .await
}

fn offer(desk: &Desk) -> Result<Vec<PathBuf>> {
    let library = desk.library()?;
    Ok(if library.settings().window.transcripts_offered { Vec::new() } else { library.transcript_folders() })
}

impl Sources {
    fn status(&self, desk: &Desk) -> Result<SourcesStatus> {
        // The examples leave the library alone.
        if !desk.shows_examples() {
            self.follow_as_set(desk)?;
        }
        let following = self.follower.lock().as_ref().map(|follower| follower.paths.clone());
        let listener = self.listener.lock();
        let refusal = listener.iter().flat_map(Listener::reports_so_far).filter_map(trouble).last();
        let trouble = refusal.or_else(|| self.trouble.lock().take());
        Ok(SourcesStatus { following, endpoint: listener.as_ref().map(Listener::endpoint), trouble })
    }

    fn follow_as_set(&self, desk: &Desk) -> Result<()> {
        let (library, mut follower) = (desk.library()?, self.follower.lock());
        let wanted = library.settings().window.follow.then(|| library.added_paths()).transpose()?;
        if follower.as_ref().map(|follower| &follower.paths) == wanted.as_ref() {
            return Ok(());
        }
        *follower = wanted.map(|paths| {
            let follower = Follower { paths: paths.clone(), job: Job::default() };
            let (job, options, latest) = (follower.job.clone(), desk.options.clone(), self.trouble.clone());
            let note = move |report| trouble(report).into_iter().for_each(|text| *latest.lock() = Some(text));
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

    /// Gives the endpoint. Listening is never remembered: a port opens only when the user asks.
    fn set_listen(&self, desk: &Desk, on: bool) -> Result<Option<String>> {
        let mut listener = self.listener.lock();
        *listener = None;
        if on {
            let port = std::env::var("RASTRO_LISTEN_PORT").map_or(Ok(OTLP_PORT), |port| port.parse());
            let port = port.map_err(|_| Error::invalid("RASTRO_LISTEN_PORT is not a port number"))?;
            *listener = Some(desk.library()?.listen(port, &desk.options)?);
        }
        Ok(listener.as_ref().map(Listener::endpoint))
    }
}

fn trouble(report: Result<AddReport>) -> Option<String> {
    match report {
        Err(error) => Some(error.message),
        Ok(mut report) => report.warnings.pop().map(|warning| {
            let line = warning.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("{}{line}: {}", warning.file, warning.cause)
        }),
    }
}
