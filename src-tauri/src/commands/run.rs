//! Requests about one run: its header, its timeline and the detail of what is selected.

use rastro_engine::views::{Page, TimelineScope, ValuePlace};
use rastro_model::{CallIx, CallKind, EventIx};
use serde::Deserialize;
use tauri::AppHandle;
use ts_rs::TS;

use super::library::save;
use super::{Reply, answer, reply};

#[derive(Deserialize, TS)]
#[serde(tag = "op", rename_all = "snake_case")]
#[ts(export)]
pub enum RunRequest {
    Row { run_id: String },
    Story { run_id: String },
    Categories { run_id: String },
    Minimap { run_id: String },
    Timeline { scope: TimelineScope, page: Page, during: Option<(f64, f64)> },
    RowOfCall { scope: TimelineScope, call: CallIx },
    RowAtTime { scope: TimelineScope, at_ms: f64 },
    FindCall { run_id: String, call_id: String, kind: Option<CallKind> },
    PlacesOf { run_id: String, call: Option<CallIx>, event: Option<EventIx> },
    FindEvent { run_id: String, place: u32 },
    RunDetail { run_id: String, messages: usize },
    CallDetail { run_id: String, call: CallIx, messages: usize },
    EventDetail { run_id: String, event: EventIx },
    EventLines { run_id: String, events: Vec<EventIx> },
    MoreOf { place: ValuePlace, from: usize },
    WholeValue { place: ValuePlace },
    Export { run_id: String },
    Forget { run_id: String },
}

#[tauri::command]
pub async fn run(app: AppHandle, request: RunRequest) -> Reply {
    use RunRequest as Ask;
    answer(app, |desk| {
        let views = desk.views()?;
        match request {
            Ask::Row { run_id } => reply(&views.engine().run(&run_id)?.row),
            Ask::Story { run_id } => reply(views.story(&run_id)?),
            Ask::Categories { run_id } => reply(views.categories(&run_id)?),
            Ask::Minimap { run_id } => reply(views.minimap(&run_id)?),
            Ask::Timeline { scope, page, during } => reply(views.timeline(&scope, page, during)?),
            Ask::RowOfCall { scope, call } => reply(views.row_of_call(&scope, call)?),
            Ask::RowAtTime { scope, at_ms } => reply(views.row_at_time(&scope, at_ms)?),
            Ask::FindCall { run_id, call_id, kind } => reply(views.find_call(&run_id, &call_id, kind)?),
            Ask::PlacesOf { run_id, call, event } => reply(views.places_of(&run_id, call, event)?),
            Ask::FindEvent { run_id, place } => reply(views.find_event(&run_id, place)?),
            Ask::RunDetail { run_id, messages } => reply(views.run_detail(&run_id, messages)?),
            Ask::CallDetail { run_id, call, messages } => reply(views.call_detail(&run_id, call, messages)?),
            Ask::EventDetail { run_id, event } => reply(views.event_detail(&run_id, event)?),
            Ask::EventLines { run_id, events } => reply(views.event_lines(&run_id, &events)?),
            Ask::MoreOf { place, from } => reply(views.more_of(&place, from)?),
            Ask::WholeValue { place } => reply(views.whole_value(&place)?),
            Ask::Export { run_id } => save(desk.pick_save("Export this run", &format!("{run_id}.zip")), |to| {
                views.engine().export(&run_id, to)
            }),
            Ask::Forget { run_id } => reply(views.engine().forget(&[run_id])?),
        }
    })
    .await
}
