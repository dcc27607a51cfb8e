//! Findings, rules, cases and settings.

use std::sync::Arc;

use parking_lot::Mutex;
use rastro_engine::checks::{Noticed, Rules, SettingsChange, Subject};
use rastro_engine::{Job, Result};
use serde::Deserialize;
use tauri::AppHandle;
use ts_rs::TS;

use super::{Reply, answer, reply};
use crate::desk::Desk;

#[derive(Deserialize, TS)]
#[serde(tag = "op", rename_all = "snake_case")]
#[ts(export)]
pub enum ChecksRequest {
    Findings { run_id: String },
    Step { run_id: String, from: Option<u32>, title: Option<String>, backwards: bool },
    Cards { run_id: String, subject: Subject },
    Dismiss { run_id: String, finding: String, dismissed: bool },
    LoadRules,
    UnloadRules,
    SaveCase { run_id: String },
    SettingsGuide,
    ChangeSettings { change: SettingsChange },
}

#[derive(Default)]
struct LoadedRules(Mutex<Option<Arc<Rules>>>);

#[tauri::command]
pub async fn checks(app: AppHandle, request: ChecksRequest) -> Reply {
    answer(app, move |desk| match request {
        ChecksRequest::Findings { run_id } => reply(noticed(desk, &run_id)?.summary()),
        ChecksRequest::Step { run_id, from, title, backwards } => {
            reply(noticed(desk, &run_id)?.step(from, title.as_deref(), backwards))
        }
        ChecksRequest::Cards { run_id, subject } => reply(noticed(desk, &run_id)?.cards(&subject)),
        ChecksRequest::Dismiss { run_id, finding, dismissed } => {
            reply(desk.engine()?.dismiss(&run_id, &finding, dismissed)?)
        }
        ChecksRequest::LoadRules => reply(load_rules(desk)?),
        ChecksRequest::UnloadRules => reply(desk.state::<LoadedRules>().0.lock().take().is_some()),
        ChecksRequest::SaveCase { run_id } => {
            let parent = desk.pick_folder("Choose the folder to save the test in");
            reply(parent.map(|parent| desk.engine()?.save_case_under(&run_id, &parent)).transpose()?)
        }
        ChecksRequest::SettingsGuide => reply(desk.engine()?.settings_guide()?),
        ChecksRequest::ChangeSettings { change } => reply(desk.engine()?.change_settings(change, &Job::default())?),
    })
    .await
}

fn noticed(desk: &Desk, run_id: &str) -> Result<Noticed> {
    let rules = desk.state::<LoadedRules>().0.lock().clone();
    desk.engine()?.noticed(run_id, rules.as_deref())
}

/// Gives the warnings about the rules. A file that is refused leaves the earlier rules in place.
fn load_rules(desk: &Desk) -> Result<Vec<String>> {
    let Some(path) = desk.pick_file("Choose a rules file") else { return Ok(Vec::new()) };
    let rules = Rules::load(&path)?;
    let doubts = desk.engine()?.doubts(&rules, &Job::default())?;
    *desk.state::<LoadedRules>().0.lock() = Some(Arc::new(rules));
    Ok(doubts)
}
