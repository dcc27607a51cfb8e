use rastro_engine::Job;
use rastro_engine::review::LastAlignment;
use rastro_model::filter::Filter;
use rastro_model::review::PatternKind;
use serde::Deserialize;
use tauri::AppHandle;
use ts_rs::TS;

use super::{Reply, answer, reply};

#[derive(Deserialize, TS)]
#[serde(tag = "op", rename_all = "snake_case")]
#[ts(export)]
pub enum ReviewRequest {
    Overview { filter: String, split: Option<String> },
    Failures { filter: String },
    Patterns { filter: String },
    PatternRuns { filter: String, kind: PatternKind, pattern: String },
    Queue { filter: String, keep: Vec<String> },
    IsReviewed { run_id: String },
    SetReviewed { run_id: String, reviewed: bool },
    Steps { run_id: String, start: usize, count: usize },
    Notes { on: Option<(String, Option<String>)>, start: usize },
    AddNote { run_id: String, call_id: Option<String>, tag: String, text: String },
    DeleteNote { note_id: i64 },
    Peers { run_id: String, filter: String },
    Compare { a: String, b: String, at: Option<usize>, start: usize, count: usize },
}

#[tauri::command]
pub async fn review(app: AppHandle, request: ReviewRequest) -> Reply {
    use ReviewRequest::*;
    answer(app, move |desk| {
        let (engine, job) = (desk.engine()?, &Job::default());
        match request {
            Overview { filter, split } => reply(engine.overview(&Filter::parse(&filter)?, split.as_deref(), job)?),
            Failures { filter } => reply(engine.tool_failures(&Filter::parse(&filter)?, job)?),
            Patterns { filter } => reply(engine.patterns(&Filter::parse(&filter)?, job)?),
            PatternRuns { filter, kind, pattern } => {
                reply(engine.pattern_runs(&Filter::parse(&filter)?, kind, &pattern, job)?)
            }
            Queue { filter, keep } => reply(engine.review_queue(&Filter::parse(&filter)?, &keep, job)?),
            IsReviewed { run_id } => reply(engine.reviewed_runs()?.contains(&run_id)),
            SetReviewed { run_id, reviewed } => reply(engine.set_reviewed(&run_id, reviewed).map(|()| reviewed)?),
            Steps { run_id, start, count } => reply(engine.review_steps(&run_id, start..start + count)?),
            Notes { on, start } => {
                reply(engine.note_page(on.as_ref().map(|(run, call)| (run.as_str(), call.as_deref())), start)?)
            }
            AddNote { run_id, call_id, tag, text } => {
                reply(engine.add_note(&run_id, call_id.as_deref(), Some(&tag), text.trim())?)
            }
            DeleteNote { note_id } => reply(engine.delete_note(note_id).map(|()| note_id)?),
            Peers { run_id, filter } => {
                reply(engine.peers(&run_id, &Filter::parse(&filter)?, &desk.job("peers", &filter)?)?)
            }
            Compare { a, b, at, start, count } => {
                reply(engine.comparison_page([&a, &b], at, start..start + count, &desk.state::<LastAlignment>())?)
            }
        }
    })
    .await
}
