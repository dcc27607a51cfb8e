//! One run: its header, its timeline and the detail of what is selected.

use rastro_engine::views::{self, Category, EventLine, Excerpt, FoundEvent, Page, RowPlace, TimelinePage};
use rastro_engine::{Error, OpenRun, Result};
use rastro_model::id::Ids;
use rastro_model::{CallId, CallKind, EventId, Phrase, RunId, RunRow};
use serde::Deserialize;
use ts_rs::TS;

use crate::{Api, InRun, ReportFormat, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Row>("run.row"),
    Route::to::<Story>("run.story"),
    Route::to::<Categories>("run.categories"),
    Route::to::<Minimap>("run.minimap"),
    Route::to::<Timeline>("run.timeline"),
    Route::to::<RowOfCall>("run.row_of_call"),
    Route::to::<RowAtTime>("run.row_at_time"),
    Route::to::<FindCall>("run.find_call"),
    Route::to::<FindEvent>("run.find_event"),
    Route::to::<RunDetail>("run.run_detail"),
    Route::to::<CallDetail>("run.call_detail"),
    Route::to::<EventDetail>("run.event_detail"),
    Route::to::<EventLines>("run.event_lines"),
    Route::to::<MoreOf>("run.more_of"),
    Route::to::<WholeValue>("run.whole_value"),
    Route::to::<Export>("run.export"),
    Route::to::<SaveReport>("run.save_report"),
    Route::to::<Forget>("run.forget"),
];

#[derive(Deserialize, TS)]
pub struct Row {
    pub run_id: RunId,
}

impl Request for Row {
    type Reply = RunRow;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.run(&self.run_id)?.row.clone())
    }
}

#[derive(Deserialize, TS)]
pub struct Story {
    pub run_id: RunId,
}

impl Request for Story {
    type Reply = InRun<Vec<Phrase>>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.views()?.story(&self.run_id))
    }
}

#[derive(Deserialize, TS)]
pub struct Categories {
    pub run_id: RunId,
}

impl Request for Categories {
    type Reply = InRun<Vec<(Category, usize)>>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.views()?.categories(&self.run_id))
    }
}

#[derive(Deserialize, TS)]
pub struct Minimap {
    pub run_id: RunId,
}

impl Request for Minimap {
    type Reply = InRun<views::Minimap>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.views()?.minimap(&self.run_id))
    }
}

#[derive(Deserialize, TS)]
pub struct Timeline {
    pub scope: TimelineScope,
    pub page: Page,
    pub during: Option<(f64, f64)>,
}

impl Request for Timeline {
    type Reply = InRun<TimelinePage>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.scope.run_id, |run| api.views()?.timeline(&self.scope.by_index(run), self.page, self.during))
    }
}

#[derive(Deserialize, TS)]
pub struct RowOfCall {
    pub scope: TimelineScope,
    pub call: CallId,
}

impl Request for RowOfCall {
    type Reply = InRun<RowPlace>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.scope.run_id, |run| match run.call_index(self.call) {
            Ok(call) => api.views()?.row_of_call(&self.scope.by_index(run), call),
            Err(_) => Ok(RowPlace::FilteredOut),
        })
    }
}

#[derive(Deserialize, TS)]
pub struct RowAtTime {
    pub scope: TimelineScope,
    pub at_ms: f64,
}

impl Request for RowAtTime {
    type Reply = InRun<usize>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.scope.run_id, |run| api.views()?.row_at_time(&self.scope.by_index(run), self.at_ms))
    }
}

#[derive(Deserialize, TS)]
pub struct FindCall {
    pub run_id: RunId,
    pub call_id: String,
    pub kind: Option<CallKind>,
    /// Without it, the first.
    pub attempt: Option<u32>,
}

impl Request for FindCall {
    type Reply = InRun<CallId>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |run| {
            let first = api.views()?.find_call(&self.run_id, &self.call_id, self.kind)?;
            let mut later = run.calls_of_kind(run.call(first).kind).filter(|(_, call)| call.call_id == *self.call_id);
            Ok(run
                .call_id(later.find(|(_, call)| Some(call.attempt) == self.attempt).map_or(first, |(index, _)| index)))
        })
    }
}

#[derive(Deserialize, TS)]
pub struct FindEvent {
    pub run_id: RunId,
    pub place: u32,
}

impl Request for FindEvent {
    type Reply = InRun<FoundEvent>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.views()?.find_event(&self.run_id, self.place))
    }
}

#[derive(Deserialize, TS)]
pub struct RunDetail {
    pub run_id: RunId,
    pub messages: usize,
}

impl Request for RunDetail {
    type Reply = InRun<views::RunDetail>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.views()?.run_detail(&self.run_id, self.messages))
    }
}

#[derive(Deserialize, TS)]
pub struct CallDetail {
    pub run_id: RunId,
    pub call: CallId,
    pub messages: usize,
}

impl Request for CallDetail {
    type Reply = InRun<views::CallDetail>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |run| {
            api.views()?.call_detail(&self.run_id, run.call_index(self.call)?, self.messages)
        })
    }
}

#[derive(Deserialize, TS)]
pub struct EventDetail {
    pub run_id: RunId,
    pub event: EventId,
}

impl Request for EventDetail {
    type Reply = InRun<views::EventDetail>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |run| api.views()?.event_detail(&self.run_id, run.event_index(self.event)?))
    }
}

#[derive(Deserialize, TS)]
pub struct EventLines {
    pub run_id: RunId,
    pub events: Vec<EventId>,
}

impl Request for EventLines {
    type Reply = InRun<Vec<EventLine>>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |run| {
            let events: Vec<_> = self.events.iter().flat_map(|&event| run.event_index(event)).collect();
            api.views()?.event_lines(&self.run_id, &events)
        })
    }
}

#[derive(Deserialize, TS)]
pub struct MoreOf {
    pub place: ValuePath,
    pub from: usize,
}

impl Request for MoreOf {
    type Reply = InRun<Excerpt>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.place.run_id, |run| api.views()?.more_of(&self.place.by_index(run)?, self.from))
    }
}

#[derive(Deserialize, TS)]
pub struct WholeValue {
    pub place: ValuePath,
}

impl Request for WholeValue {
    type Reply = InRun<String>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.place.run_id, |run| api.views()?.whole_value(&self.place.by_index(run)?))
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

/// Replies with the path and the number of pictures, which are not masked.
#[derive(Deserialize, TS)]
pub struct SaveReport {
    pub run_id: RunId,
    pub format: ReportFormat,
}

impl Request for SaveReport {
    type Reply = Option<(String, usize)>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let (name, mut pictures) = (format!("{}.{}", self.run_id, self.format.extension()), 0);
        let path = api.save("Save a report of this run", &name, |to| {
            let format = ReportFormat::of_path(to).unwrap_or(self.format);
            let report = api.loads.show("Writing the report", &api.job, || api.report(&self.run_id, format))?;
            pictures = report.pictures;
            std::fs::write(to, report.text).map_err(Error::at(to))
        });
        Ok(path?.map(|path| (path, pictures)))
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

/// Which rows of a run the timeline shows.
#[derive(Clone, Default, Deserialize, TS)]
pub struct TimelineScope {
    pub run_id: RunId,
    pub filter: String,
    pub category: Option<Category>,
    /// Whether calls are folded, except those in `toggled`.
    pub folded: bool,
    pub toggled: Vec<CallId>,
    /// It gives way to a filter, which shows whatever it matches.
    #[serde(default)]
    pub hides_plain_spans: bool,
}

impl TimelineScope {
    fn by_index(&self, run: &OpenRun) -> views::TimelineScope {
        views::TimelineScope {
            run_id: self.run_id.to_string(),
            filter: self.filter.clone(),
            category: self.category,
            folded: self.folded,
            toggled: self.toggled.iter().flat_map(|&call| run.call_index(call)).collect(),
            hides_plain_spans: self.hides_plain_spans,
        }
    }
}

/// A value in an event. Each step of `path` counts the members of an object or a list, so keys may repeat.
#[derive(Clone, Deserialize, TS)]
pub struct ValuePath {
    pub run_id: RunId,
    pub event: EventId,
    pub path: Vec<usize>,
}

impl ValuePath {
    fn by_index(&self, run: &OpenRun) -> Result<views::ValuePlace> {
        let event = run.event_index(self.event)?;
        Ok(views::ValuePlace { run_id: self.run_id.to_string(), event, path: self.path.clone() })
    }
}
