//! The search box: its results, its suggestions, and the searches that are saved.

use rastro_engine::views::{self, EventPage, EventScope, FilterProblem, Page, Question, Suggestion};
use rastro_engine::{Error, Result};
use rastro_model::filter::Filter;
use rastro_model::{CallId, EventId, Json, RunId};
use serde::Deserialize;
use ts_rs::TS;

use crate::{Api, InRun, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Events>("search.events"),
    Route::to::<RowOfEvent>("search.row_of_event"),
    Route::to::<ExportEvents>("search.export_events"),
    Route::to::<CheckFilter>("search.check_filter"),
    Route::to::<FindsCalls>("search.finds_calls"),
    Route::to::<Term>("search.term"),
    Route::to::<Complete>("search.complete"),
    Route::to::<Lookup>("search.lookup"),
    Route::to::<Answer>("search.answer"),
    Route::to::<SaveSearch>("search.save_search"),
    Route::to::<DeleteSearch>("search.delete_search"),
];

#[derive(Deserialize, TS)]
pub struct Events {
    pub scope: EventScope,
    pub page: Page,
}

impl Request for Events {
    type Reply = EventPage;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.events(&self.scope, self.page)
    }
}

#[derive(Deserialize, TS)]
pub struct RowOfEvent {
    pub scope: EventScope,
    pub call: Option<CallId>,
    pub event: Option<EventId>,
}

impl Request for RowOfEvent {
    type Reply = Option<usize>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let Some(run_id) = &self.scope.run_id else { return Ok(None) };
        let run = api.run(&run_id.into())?;
        let call = self.call.and_then(|call| run.call_index(call).ok());
        let event = self.event.and_then(|event| run.event_index(event).ok());
        run.pinned(|| api.views()?.row_of_event(&self.scope, call, event))
    }
}

#[derive(Deserialize, TS)]
pub struct ExportEvents {
    pub scope: EventScope,
}

impl Request for ExportEvents {
    type Reply = Option<String>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        if !api.views()?.has_events(&self.scope, &api.job)? {
            return Err(Error::invalid("No event matches, so there is nothing to export."));
        }
        api.save("Export these events", "events.jsonl", |to| {
            api.loads.show("Exporting events", &api.job, || {
                api.engine()?.export_events(&self.scope.parsed()?, self.scope.run_id.as_deref(), to, &api.job)
            })
        })
    }
}

#[derive(Deserialize, TS)]
pub struct CheckFilter {
    pub filter: String,
}

impl Request for CheckFilter {
    type Reply = Option<FilterProblem>;

    fn answer(self, _: &Api) -> Result<Self::Reply> {
        Ok(views::check_filter(&self.filter))
    }
}

/// Whether a filter finds calls in a run. One that only rules things out, as `-labels.env:test` does, finds none.
#[derive(Deserialize, TS)]
pub struct FindsCalls {
    pub run_id: RunId,
    pub filter: String,
}

impl Request for FindsCalls {
    type Reply = bool;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let filter = Filter::parse(&self.filter)?;
        let only_rules_out = filter.matches(Json::trusted("{}"));
        Ok(!only_rules_out && api.run(&self.run_id)?.matching_calls(&filter, &api.job)?.contains(&true))
    }
}

#[derive(Deserialize, TS)]
pub struct Term {
    pub field: String,
    pub value: String,
}

impl Request for Term {
    type Reply = String;

    fn answer(self, _: &Api) -> Result<Self::Reply> {
        Ok(views::filter_term(&self.field, &self.value))
    }
}

#[derive(Deserialize, TS)]
pub struct Complete {
    pub run_id: Option<RunId>,
    pub field: Option<String>,
    pub typed: String,
}

impl Request for Complete {
    type Reply = Vec<Suggestion>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.complete(self.run_id.as_deref(), self.field.as_deref(), &self.typed)
    }
}

#[derive(Deserialize, TS)]
pub struct Lookup {
    pub run_id: Option<RunId>,
    pub typed: String,
}

impl Request for Lookup {
    type Reply = InRun<views::Lookup>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let look_up = || api.views()?.lookup(self.run_id.as_deref(), &self.typed);
        match &self.run_id {
            Some(run_id) => api.in_run(run_id, |_| look_up()),
            None => look_up().map(InRun::of_no_run),
        }
    }
}

#[derive(Deserialize, TS)]
pub struct Answer {
    pub question: Question,
}

impl Request for Answer {
    type Reply = views::Answer;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.answer(self.question)
    }
}

#[derive(Deserialize, TS)]
pub struct SaveSearch {
    pub name: String,
    pub filter: String,
}

impl Request for SaveSearch {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.update_settings(|settings| drop(settings.searches.insert(self.name, self.filter)), &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct DeleteSearch {
    pub name: String,
}

impl Request for DeleteSearch {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.update_settings(|settings| drop(settings.searches.remove(&self.name)), &api.job)
    }
}
