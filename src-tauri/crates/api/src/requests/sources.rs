//! Where logs keep coming from: followed files, the OTLP port, and the coding agents' folders.

use std::path::PathBuf;

use rastro_engine::{PriceTable, Result};
use serde::Deserialize;
use ts_rs::TS;

use crate::following::SourcesStatus;
use crate::{Api, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Status>("sources.status"),
    Route::to::<SetFollow>("sources.set_follow"),
    Route::to::<SetListen>("sources.set_listen"),
    Route::to::<Offer>("sources.offer"),
    Route::to::<AnswerOffer>("sources.answer_offer"),
    Route::to::<Prices>("sources.prices"),
];

/// It also starts to follow what has been added since it was last asked, unless the examples are shown.
#[derive(Deserialize, TS)]
pub struct Status {}

impl Request for Status {
    type Reply = SourcesStatus;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        if !api.shows_examples() {
            api.sources.follow_as_set(api.library()?, &api.options, api.loads.clone(), api.host.clone())?;
        }
        Ok(api.sources.status(&api.loads))
    }
}

#[derive(Deserialize, TS)]
pub struct SetFollow {
    pub on: bool,
}

impl Request for SetFollow {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.library()?.update_settings(|settings| settings.window.follow = self.on, &api.job)
    }
}

/// Replies with the endpoint. Listening is never remembered: a port opens only when the user asks.
#[derive(Deserialize, TS)]
pub struct SetListen {
    pub on: bool,
}

impl Request for SetListen {
    type Reply = Option<String>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.sources.stop_listening();
        self.on.then(|| api.sources.listen(&api.library()?, &api.options)).transpose()
    }
}

/// The folders to offer, until the user has answered.
#[derive(Deserialize, TS)]
pub struct Offer {}

impl Request for Offer {
    type Reply = Vec<PathBuf>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let library = api.library()?;
        Ok(if library.settings().window.transcripts_offered { Vec::new() } else { library.transcript_folders() })
    }
}

#[derive(Deserialize, TS)]
pub struct AnswerOffer {
    pub accepted: bool,
}

impl Request for AnswerOffer {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let folders = api.ask(Offer {})?;
        api.library()?.update_settings(|settings| settings.window.transcripts_offered = true, &api.job)?;
        api.add(if self.accepted { folders } else { Vec::new() });
        Ok(())
    }
}

/// Where costs come from, if neither the log nor the user states them.
#[derive(Deserialize, TS)]
pub struct Prices {}

impl Request for Prices {
    type Reply = PriceTable;

    fn answer(self, _: &Api) -> Result<Self::Reply> {
        Ok(PriceTable::built_in())
    }
}
