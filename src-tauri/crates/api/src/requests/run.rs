//! One run: its header, its timeline and the detail of what is selected.

use rastro_engine::Result;
use rastro_engine::views::{
    self, Category, EventLine, Excerpt, FoundEvent, Page, RowPlace, TimelinePage, TimelineScope, ValuePlace,
};
use rastro_model::{CallIx, CallKind, EventIx, Phrase, RunId, RunRow};
use serde::Deserialize;
use ts_rs::TS;

use crate::{Api, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Row>("run.row"),
    Route::to::<Story>("run.story"),
    Route::to::<Categories>("run.categories"),
    Route::to::<Minimap>("run.minimap"),
    Route::to::<Timeline>("run.timeline"),
    Route::to::<RowOfCall>("run.row_of_call"),
    Route::to::<RowAtTime>("run.row_at_time"),
    Route::to::<FindCall>("run.find_call"),
    Route::to::<PlacesOf>("run.places_of"),
    Route::to::<FindEvent>("run.find_event"),
    Route::to::<RunDetail>("run.run_detail"),
    Route::to::<CallDetail>("run.call_detail"),
    Route::to::<EventDetail>("run.event_detail"),
    Route::to::<EventLines>("run.event_lines"),
    Route::to::<MoreOf>("run.more_of"),
    Route::to::<WholeValue>("run.whole_value"),
    Route::to::<Export>("run.export"),
    Route::to::<Forget>("run.forget"),
];

#[derive(Deserialize, TS)]
pub struct Row {
    pub run_id: RunId,
}

impl Request for Row {
    type Reply = RunRow;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.engine()?.run(&self.run_id)?.row.clone())
    }
}

#[derive(Deserialize, TS)]
pub struct Story {
    pub run_id: RunId,
}

impl Request for Story {
    type Reply = Vec<Phrase>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.story(&self.run_id)
    }
}

#[derive(Deserialize, TS)]
pub struct Categories {
    pub run_id: RunId,
}

impl Request for Categories {
    type Reply = Vec<(Category, usize)>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.categories(&self.run_id)
    }
}

#[derive(Deserialize, TS)]
pub struct Minimap {
    pub run_id: RunId,
}

impl Request for Minimap {
    type Reply = views::Minimap;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.minimap(&self.run_id)
    }
}

#[derive(Deserialize, TS)]
pub struct Timeline {
    pub scope: TimelineScope,
    pub page: Page,
    pub during: Option<(f64, f64)>,
}

impl Request for Timeline {
    type Reply = TimelinePage;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.timeline(&self.scope, self.page, self.during)
    }
}

#[derive(Deserialize, TS)]
pub struct RowOfCall {
    pub scope: TimelineScope,
    pub call: CallIx,
}

impl Request for RowOfCall {
    type Reply = RowPlace;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.row_of_call(&self.scope, self.call)
    }
}

#[derive(Deserialize, TS)]
pub struct RowAtTime {
    pub scope: TimelineScope,
    pub at_ms: f64,
}

impl Request for RowAtTime {
    type Reply = usize;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.row_at_time(&self.scope, self.at_ms)
    }
}

#[derive(Deserialize, TS)]
pub struct FindCall {
    pub run_id: RunId,
    pub call_id: String,
    pub kind: Option<CallKind>,
}

impl Request for FindCall {
    type Reply = CallIx;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.find_call(&self.run_id, &self.call_id, self.kind)
    }
}

#[derive(Deserialize, TS)]
pub struct PlacesOf {
    pub run_id: RunId,
    pub call: Option<CallIx>,
    pub event: Option<EventIx>,
}

impl Request for PlacesOf {
    type Reply = [Option<u32>; 2];

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.places_of(&self.run_id, self.call, self.event)
    }
}

#[derive(Deserialize, TS)]
pub struct FindEvent {
    pub run_id: RunId,
    pub place: u32,
}

impl Request for FindEvent {
    type Reply = FoundEvent;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.find_event(&self.run_id, self.place)
    }
}

#[derive(Deserialize, TS)]
pub struct RunDetail {
    pub run_id: RunId,
    pub messages: usize,
}

impl Request for RunDetail {
    type Reply = views::RunDetail;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.run_detail(&self.run_id, self.messages)
    }
}

#[derive(Deserialize, TS)]
pub struct CallDetail {
    pub run_id: RunId,
    pub call: CallIx,
    pub messages: usize,
}

impl Request for CallDetail {
    type Reply = views::CallDetail;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.call_detail(&self.run_id, self.call, self.messages)
    }
}

#[derive(Deserialize, TS)]
pub struct EventDetail {
    pub run_id: RunId,
    pub event: EventIx,
}

impl Request for EventDetail {
    type Reply = views::EventDetail;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.event_detail(&self.run_id, self.event)
    }
}

#[derive(Deserialize, TS)]
pub struct EventLines {
    pub run_id: RunId,
    pub events: Vec<EventIx>,
}

impl Request for EventLines {
    type Reply = Vec<EventLine>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.event_lines(&self.run_id, &self.events)
    }
}

#[derive(Deserialize, TS)]
pub struct MoreOf {
    pub place: ValuePlace,
    pub from: usize,
}

impl Request for MoreOf {
    type Reply = Excerpt;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.more_of(&self.place, self.from)
    }
}

#[derive(Deserialize, TS)]
pub struct WholeValue {
    pub place: ValuePlace,
}

impl Request for WholeValue {
    type Reply = String;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.views()?.whole_value(&self.place)
    }
}

#[derive(Deserialize, TS)]
pub struct Export {
    pub run_id: RunId,
}

impl Request for Export {
    type Reply = Option<String>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.save("Export this run", &format!("{}.zip", self.run_id), |to| api.engine()?.export(&self.run_id, to))
    }
}

#[derive(Deserialize, TS)]
pub struct Forget {
    pub run_id: RunId,
}

impl Request for Forget {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.forget(&[&*self.run_id])
    }
}
