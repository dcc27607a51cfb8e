//! A run as a conversation: its four answers, its rows, its context and the files that it changed.

use rastro_engine::Result;
use rastro_engine::views::Page;
use rastro_model::{EventId, Phrase, RunId};
use serde::Deserialize;
use ts_rs::TS;

use crate::conversation::ConversationScope;
use crate::conversation::digest::{self, RunDigest};
use crate::conversation::files::{self, ChangedFiles, FileHistory, OtherRun};
use crate::conversation::find::{ConversationMatches, ConversationPlace, ConversationTarget};
use crate::conversation::gauge::{self, ContextGauge};
use crate::conversation::rows::{self, ConversationPage, Words};
use crate::conversation::tools::{self, ToolUse};
use crate::{Api, InRun, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Rows>("conversation.rows"),
    Route::to::<MoreWords>("conversation.words"),
    Route::to::<Find>("conversation.find"),
    Route::to::<Reveal>("conversation.reveal"),
    Route::to::<Gauge>("conversation.gauge"),
    Route::to::<Digest>("conversation.digest"),
    Route::to::<Ending>("conversation.ending"),
    Route::to::<Files>("conversation.files"),
    Route::to::<File>("conversation.file"),
    Route::to::<AlsoChangedBy>("conversation.also_changed_by"),
    Route::to::<Tools>("conversation.tools"),
];

#[derive(Deserialize, TS)]
pub struct Rows {
    pub scope: ConversationScope,
    pub page: Page,
}

impl Request for Rows {
    type Reply = ConversationPage;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.session(&self.scope.run_id)?.page(&self.scope, self.page.start, self.page.count)
    }
}

/// The first `bytes` of a message or of its reasoning.
#[derive(Deserialize, TS)]
pub struct MoreWords {
    pub run_id: RunId,
    pub event: EventId,
    pub reasoning: bool,
    pub bytes: usize,
}

impl Request for MoreWords {
    type Reply = Words;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let run = api.run(&self.run_id)?;
        let event = run.event_index(self.event)?;
        let kept =
            run.event(event).said().filter(|kept| !self.reasoning && (kept.len() > self.bytes || !kept.ends_with('…')));
        let text = kept.map_or_else(|| rows::whole_text(&run, event, self.reasoning), |kept| Ok(kept.to_owned()))?;
        Ok(rows::cut(&run, event, &text, self.bytes))
    }
}

#[derive(Deserialize, TS)]
pub struct Find {
    pub run_id: RunId,
    pub text: String,
}

impl Request for Find {
    type Reply = ConversationMatches;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.session(&self.run_id)?.find(&self.text, &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct Reveal {
    pub scope: ConversationScope,
    pub target: ConversationTarget,
    pub unfolds: bool,
}

impl Request for Reveal {
    type Reply = Option<ConversationPlace>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.session(&self.scope.run_id)?.reveal(self.scope, &self.target, self.unfolds))
    }
}

#[derive(Deserialize, TS)]
pub struct Gauge {
    pub run_id: RunId,
}

impl Request for Gauge {
    type Reply = Option<ContextGauge>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(gauge::gauge(&*api.run(&self.run_id)?))
    }
}

#[derive(Deserialize, TS)]
pub struct Digest {
    pub run_id: RunId,
}

impl Request for Digest {
    type Reply = RunDigest;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(digest::digest(&*api.run(&self.run_id)?))
    }
}

/// The part of the story that the digest leaves untold.
#[derive(Deserialize, TS)]
pub struct Ending {
    pub run_id: RunId,
}

impl Request for Ending {
    type Reply = InRun<Vec<Phrase>>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |run| Ok(rastro_analysis::story_ending(run)))
    }
}

#[derive(Deserialize, TS)]
pub struct Files {
    pub run_id: RunId,
    pub turn: Option<u32>,
}

impl Request for Files {
    type Reply = ChangedFiles;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(files::changed_files(&*api.run(&self.run_id)?, self.turn))
    }
}

#[derive(Deserialize, TS)]
pub struct File {
    pub run_id: RunId,
    pub file: String,
    pub turn: Option<u32>,
}

impl Request for File {
    type Reply = Option<FileHistory>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(files::history(&*api.run(&self.run_id)?, &self.file, self.turn))
    }
}

#[derive(Deserialize, TS)]
pub struct AlsoChangedBy {
    pub run_id: RunId,
    pub path: String,
}

impl Request for AlsoChangedBy {
    type Reply = Vec<OtherRun>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        files::also_changed_by(&*api.engine()?, &self.run_id, &self.path, &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct Tools {
    pub run_id: RunId,
}

impl Request for Tools {
    type Reply = Vec<ToolUse>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(tools::tools_by_use(&*api.run(&self.run_id)?))
    }
}
