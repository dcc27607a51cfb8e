//! Requests about the library as a whole: opening logs, the list of runs, searching, settings.

use std::path::PathBuf;

use rastro_engine::views::{EventScope, Page, Question, RunListScope, check_filter, filter_term};
use rastro_engine::{Job, Result};
use rastro_model::settings::Settings;
use rastro_model::{CallIx, EventIx};
use serde::Deserialize;
use tauri::AppHandle;
use ts_rs::TS;

use super::{Reply, answer, reply};
use crate::desk::Desk;

#[derive(Deserialize, TS)]
#[serde(tag = "op", rename_all = "snake_case")]
#[ts(export)]
pub enum LibraryRequest {
    Status,
    OpenFiles,
    OpenFolder,
    OpenDropped { paths: Vec<PathBuf> },
    CancelLoading,
    SkippedLines,
    ShowExamples { shown: bool },
    RunCount,
    NewestRun,
    Runs { scope: RunListScope, page: Page },
    RowOfRun { scope: RunListScope, run_id: String },
    RunFilter { filter: String },
    Events { scope: EventScope, page: Page },
    RowOfEvent { scope: EventScope, call: Option<CallIx>, event: Option<EventIx> },
    ExportEvents { scope: EventScope },
    CheckFilter { filter: String },
    Term { field: String, value: String },
    Complete { run_id: Option<String>, field: Option<String>, typed: String },
    Lookup { run_id: Option<String>, typed: String },
    Answer { question: Question },
    Settings,
    SetUtc { utc: bool },
    SaveSearch { name: String, filter: String },
    DeleteSearch { name: String },
}

#[tauri::command]
pub async fn library(app: AppHandle, request: LibraryRequest) -> Reply {
    use LibraryRequest as Ask;
    answer(app, |desk| match request {
        Ask::Status => reply(desk.status()?),
        Ask::OpenFiles => done(|| desk.add(desk.pick_files("Open logs"))),
        Ask::OpenFolder => done(|| desk.add(Vec::from_iter(desk.pick_folder("Open a folder of logs")))),
        Ask::OpenDropped { paths } => done(|| desk.add(paths)),
        Ask::CancelLoading => done(|| desk.cancel_loads()),
        Ask::SkippedLines => reply(desk.skipped_lines()),
        Ask::ShowExamples { shown } => done(|| desk.show_examples(shown)),
        Ask::RunCount => reply(desk.views()?.run_count()?),
        Ask::NewestRun => reply(desk.views()?.newest_run(None)?),
        Ask::Runs { scope, page } => reply(desk.views()?.run_list(&scope, page)?),
        Ask::RowOfRun { scope, run_id } => reply(desk.views()?.row_of_run(&scope, &run_id)?),
        Ask::RunFilter { filter } => reply(desk.views()?.run_filter(&filter)?),
        Ask::Events { scope, page } => reply(desk.views()?.events(&scope, page)?),
        Ask::RowOfEvent { scope, call, event } => reply(desk.views()?.row_of_event(&scope, call, event)?),
        Ask::ExportEvents { scope } => {
            save(desk.pick_save("Export these events", "events.jsonl"), |to| desk.views()?.export_events(&scope, to))
        }
        Ask::CheckFilter { filter } => reply(check_filter(&filter)),
        Ask::Term { field, value } => reply(filter_term(&field, &value)),
        Ask::Complete { run_id, field, typed } => {
            reply(desk.views()?.complete(run_id.as_deref(), field.as_deref(), &typed)?)
        }
        Ask::Lookup { run_id, typed } => reply(desk.views()?.lookup(run_id.as_deref(), &typed)?),
        Ask::Answer { question } => reply(desk.views()?.answer(question)?),
        Ask::Settings => reply(desk.engine()?.settings()),
        Ask::SetUtc { utc } => set(desk, |settings| settings.window.utc = utc),
        Ask::SaveSearch { name, filter } => set(desk, |settings| drop(settings.searches.insert(name, filter))),
        Ask::DeleteSearch { name } => set(desk, |settings| drop(settings.searches.remove(&name))),
    })
    .await
}

fn done(work: impl FnOnce()) -> Reply {
    work();
    reply(())
}

fn set(desk: &Desk, change: impl FnOnce(&mut Settings)) -> Reply {
    desk.engine()?.update_settings(change, &Job::default())?;
    reply(())
}

/// Answers with the path that was written, or with nothing if the dialog was dismissed.
pub(super) fn save<T>(picked: Option<PathBuf>, write: impl FnOnce(&std::path::Path) -> Result<T>) -> Reply {
    picked.as_deref().map(write).transpose()?;
    reply(picked.map(|path| path.display().to_string()))
}
