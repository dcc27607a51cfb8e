//! The Remote dialog. Only `remote.search` and `remote.pull` make a connection.

use rastro_engine::Result;
use rastro_remote::{Connection, PullProgress, Remote, Remotes, TraceRow, TraceSearch, Wanted, Work};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Api, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<List>("remote.list"),
    Route::to::<Add>("remote.add"),
    Route::to::<Remove>("remote.remove"),
    Route::to::<Search>("remote.search"),
    Route::to::<Pull>("remote.pull"),
    Route::to::<Progress>("remote.progress"),
];

impl Api {
    fn remotes(&self) -> Result<Remotes> {
        Ok(Remotes::in_folder(self.library()?.home()))
    }

    /// Asks a store as the work that `remote.progress` tells of.
    fn ask_store<T>(&self, name: &str, ask: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let work = Work::new(self.job.clone());
        *self.remote_work.lock() = work.clone();
        let answer = ask(&self.remotes()?.get(name)?.open(&work)?);
        self.loads.tell(work.take_notices());
        answer
    }
}

#[derive(Deserialize, TS)]
pub struct List {}

impl Request for List {
    type Reply = Vec<Remote>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.remotes()?.list()
    }
}

/// Replies whether the secret would cross a network unencrypted.
#[derive(Deserialize, TS)]
pub struct Add {
    pub remote: Remote,
}

impl Request for Add {
    type Reply = bool;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.remotes()?.add(self.remote.clone()).map(|()| self.remote.exposes_secret())
    }
}

#[derive(Deserialize, TS)]
pub struct Remove {
    pub name: String,
}

impl Request for Remove {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.remotes()?.remove(&self.name)
    }
}

#[derive(Deserialize, TS)]
pub struct Search {
    pub remote: String,
    pub search: TraceSearch,
}

impl Request for Search {
    type Reply = Vec<TraceRow>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let mask = api.library()?.outgoing(api.options.mask_personal)?;
        api.ask_store(&self.remote, |store| store.list(&self.search, &mask))
    }
}

#[derive(Deserialize, TS)]
pub struct Pull {
    pub remote: String,
    pub traces: Vec<Wanted>,
}

/// What came, which is whole traces only, however the pull ended.
#[derive(Serialize, TS)]
pub struct PullOutcome {
    pub traces: u64,
    /// How many of their events are new.
    pub events: u64,
    /// The newest of their runs.
    pub run_id: Option<String>,
    pub was_cancelled: bool,
    pub error: Option<String>,
}

impl Request for Pull {
    type Reply = PullOutcome;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.show_examples(false);
        let library = api.library()?;
        let pulled = api.ask_store(&self.remote, |store| store.pull_chosen(self.traces, &library, &api.options))?;
        api.loads.take_note_of(&pulled.report);
        Ok(PullOutcome {
            traces: pulled.traces,
            events: pulled.report.events,
            run_id: api.views()?.newest_run(Some(&pulled.report.run_ids))?,
            was_cancelled: pulled.report.cancelled,
            error: pulled.error.map(|error| error.message),
        })
    }
}

/// How far the latest search or pull is.
#[derive(Deserialize, TS)]
pub struct Progress {}

impl Request for Progress {
    type Reply = PullProgress;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.remote_work.lock().progress())
    }
}
