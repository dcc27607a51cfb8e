//! The library as a whole: opening logs, the list of runs, and settings.

use std::path::PathBuf;
use std::sync::Arc;

use rastro_engine::views::{Page, RunListPage, RunListScope};
use rastro_engine::{Result, Warning};
use rastro_model::{RunId, settings};
use serde::Deserialize;
use ts_rs::TS;

use crate::loading::LibraryStatus;
use crate::{Api, Dialog, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Status>("library.status"),
    Route::to::<OpenFiles>("library.open_files"),
    Route::to::<OpenFolder>("library.open_folder"),
    Route::to::<OpenDropped>("library.open_dropped"),
    Route::to::<CancelLoading>("library.cancel_loading"),
    Route::to::<Cancel>("library.cancel"),
    Route::to::<SkippedLines>("library.skipped_lines"),
    Route::to::<ShowExamples>("library.show_examples"),
    Route::to::<RunCount>("library.run_count"),
    Route::to::<NewestRun>("library.newest_run"),
    Route::to::<Runs>("library.runs"),
    Route::to::<RowOfRun>("library.row_of_run"),
    Route::to::<RunFilter>("library.run_filter"),
    Route::to::<Settings>("library.settings"),
    Route::to::<SetUtc>("library.set_utc"),
];

#[derive(Deserialize, TS)]
pub struct Status {}

impl Request for Status {
    type Reply = LibraryStatus;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.status()
    }
}

#[derive(Deserialize, TS)]
pub struct OpenFiles {}

impl Request for OpenFiles {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.add(api.host.pick(Dialog::Files, "Open logs"));
        Ok(())
    }
}

#[derive(Deserialize, TS)]
pub struct OpenFolder {}

impl Request for OpenFolder {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.add(api.host.pick(Dialog::Folder, "Open a folder of logs"));
        Ok(())
    }
}

#[derive(Deserialize, TS)]
pub struct OpenDropped {
    pub paths: Vec<PathBuf>,
}

impl Request for OpenDropped {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.add(self.paths);
        Ok(())
    }
}

#[derive(Deserialize, TS)]
pub struct CancelLoading {}

impl Request for CancelLoading {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.loads.cancel();
        Ok(())
    }
}

/// Stops the request that was asked with this ticket.
#[derive(Deserialize, TS)]
pub struct Cancel {
    pub ticket: u64,
}

impl Request for Cancel {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.pending.cancel(self.ticket);
        Ok(())
    }
}

#[derive(Deserialize, TS)]
pub struct SkippedLines {}

impl Request for SkippedLines {
    type Reply = Vec<Warning>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.loads.skipped_lines())
    }
}

#[derive(Deserialize, TS)]
pub struct ShowExamples {
    pub shown: bool,
}

impl Request for ShowExamples {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.show_examples(self.shown);
        Ok(())
    }
}

#[derive(Deserialize, TS)]
pub struct RunCount {}

impl Request for RunCount {
    type Reply = usize;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.run_count()
    }
}

#[derive(Deserialize, TS)]
pub struct NewestRun {}

impl Request for NewestRun {
    type Reply = Option<RunId>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.views()?.newest_run(None)?.map(RunId::from))
    }
}

#[derive(Deserialize, TS)]
pub struct Runs {
    pub scope: RunListScope,
    pub page: Page,
}

impl Request for Runs {
    type Reply = RunListPage;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.run_list(&self.scope, self.page)
    }
}

#[derive(Deserialize, TS)]
pub struct RowOfRun {
    pub scope: RunListScope,
    pub run_id: RunId,
}

impl Request for RowOfRun {
    type Reply = Option<usize>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.row_of_run(&self.scope, &self.run_id)
    }
}

#[derive(Deserialize, TS)]
pub struct RunFilter {
    pub filter: String,
}

impl Request for RunFilter {
    type Reply = String;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.run_filter(&self.filter)
    }
}

#[derive(Deserialize, TS)]
pub struct Settings {}

impl Request for Settings {
    type Reply = Arc<settings::Settings>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.engine()?.settings())
    }
}

#[derive(Deserialize, TS)]
pub struct SetUtc {
    pub utc: bool,
}

impl Request for SetUtc {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.update_settings(|settings| settings.window.utc = self.utc, &api.job)
    }
}
