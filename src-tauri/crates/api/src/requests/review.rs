//! Many runs at once: the overview, patterns, the review queue, notes and comparisons.

use rastro_engine::Result;
use rastro_engine::review::{ComparisonPage, NotePage, ReviewQueue, StepPage, ToolFailures};
use rastro_model::filter::Filter;
use rastro_model::review::{Note, PatternKind};
use rastro_model::{CallId, RunId, RunRow};
use serde::Deserialize;
use ts_rs::TS;

use crate::{Api, InRun, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Overview>("review.overview"),
    Route::to::<Failures>("review.failures"),
    Route::to::<Patterns>("review.patterns"),
    Route::to::<PatternRuns>("review.pattern_runs"),
    Route::to::<Queue>("review.queue"),
    Route::to::<DrawAnother>("review.draw_another"),
    Route::to::<IsReviewed>("review.is_reviewed"),
    Route::to::<SetReviewed>("review.set_reviewed"),
    Route::to::<Steps>("review.steps"),
    Route::to::<RowOfStep>("review.row_of_step"),
    Route::to::<Notes>("review.notes"),
    Route::to::<SearchNotes>("review.search_notes"),
    Route::to::<AddNote>("review.add_note"),
    Route::to::<DeleteNote>("review.delete_note"),
    Route::to::<Peers>("review.peers"),
    Route::to::<Compare>("review.compare"),
];

#[derive(Deserialize, TS)]
pub struct Overview {
    pub filter: String,
    pub split: Option<String>,
}

impl Request for Overview {
    type Reply = rastro_analysis::review::Overview;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.overview(&Filter::parse(&self.filter)?, self.split.as_deref(), &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct Failures {
    pub filter: String,
}

impl Request for Failures {
    type Reply = Vec<ToolFailures>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.tool_failures(&Filter::parse(&self.filter)?, &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct Patterns {
    pub filter: String,
}

impl Request for Patterns {
    type Reply = Vec<rastro_model::review::Pattern>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.patterns(&Filter::parse(&self.filter)?, &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct PatternRuns {
    pub filter: String,
    pub kind: PatternKind,
    pub pattern: String,
}

impl Request for PatternRuns {
    type Reply = Vec<RunRow>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.pattern_runs(&Filter::parse(&self.filter)?, self.kind, &self.pattern, &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct Queue {
    pub filter: String,
}

impl Request for Queue {
    type Reply = ReviewQueue;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.review_queue(&Filter::parse(&self.filter)?, &[], &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct DrawAnother {}

impl Request for DrawAnother {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.draw_another_sample()
    }
}

#[derive(Deserialize, TS)]
pub struct IsReviewed {
    pub run_id: RunId,
}

impl Request for IsReviewed {
    type Reply = bool;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.engine()?.reviewed_runs()?.contains(&*self.run_id))
    }
}

#[derive(Deserialize, TS)]
pub struct SetReviewed {
    pub run_id: RunId,
    pub reviewed: bool,
}

impl Request for SetReviewed {
    type Reply = bool;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.set_reviewed(&self.run_id, self.reviewed).map(|()| self.reviewed)
    }
}

#[derive(Deserialize, TS)]
pub struct Steps {
    pub run_id: RunId,
    pub start: usize,
    pub count: usize,
}

impl Request for Steps {
    type Reply = InRun<StepPage>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.engine()?.review_steps(&self.run_id, self.start..self.start + self.count))
    }
}

#[derive(Deserialize, TS)]
pub struct RowOfStep {
    pub run_id: RunId,
    pub call: CallId,
}

impl Request for RowOfStep {
    type Reply = Option<u32>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.run(&self.run_id)?.call_index(self.call).ok())
    }
}

#[derive(Deserialize, TS)]
pub struct Notes {
    pub on: Option<(RunId, Option<String>)>,
    pub attempt: Option<u32>,
    pub start: usize,
}

impl Request for Notes {
    type Reply = NotePage;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.note_page_on_attempt(
            self.on.as_ref().map(|(run, call)| (&**run, call.as_deref())),
            self.attempt,
            self.start,
        )
    }
}

#[derive(Deserialize, TS)]
pub struct SearchNotes {
    /// As it stands in the search box.
    pub filter: String,
    pub start: usize,
}

impl Request for SearchNotes {
    type Reply = NotePage;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let runs = Filter::parse(&api.views()?.run_filter(&self.filter)?)?;
        api.engine()?.search_notes(&Filter::parse(&self.filter)?, &runs, self.start, &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct AddNote {
    pub run_id: RunId,
    pub call_id: Option<String>,
    pub attempt: Option<u32>,
    pub tag: String,
    pub text: String,
}

impl Request for AddNote {
    type Reply = Note;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let Self { run_id, call_id, attempt, tag, text } = self;
        Ok(api.engine()?.add_note_on_attempt(&run_id, call_id.as_deref(), attempt, Some(&tag), text.trim())?.note)
    }
}

#[derive(Deserialize, TS)]
pub struct DeleteNote {
    pub note_id: i64,
}

impl Request for DeleteNote {
    type Reply = i64;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.delete_note(self.note_id).map(|()| self.note_id)
    }
}

#[derive(Deserialize, TS)]
pub struct Peers {
    pub run_id: RunId,
    pub filter: String,
}

impl Request for Peers {
    type Reply = Vec<RunRow>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.peers(&self.run_id, &Filter::parse(&self.filter)?, &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct Compare {
    pub a: RunId,
    pub b: RunId,
    pub at: Option<usize>,
    pub start: usize,
    pub count: usize,
}

impl Request for Compare {
    type Reply = ComparisonPage;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let rows = self.start..self.start + self.count;
        // Loaded here, where that can be cancelled.
        let _runs = [api.run(&self.a)?, api.run(&self.b)?];
        api.engine()?.comparison_page([&self.a, &self.b], self.at, rows, &api.last_alignment)
    }
}
