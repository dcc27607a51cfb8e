use serde::Deserialize;
use tauri::AppHandle;
use ts_rs::TS;

use super::{Reply, answer};

#[derive(Deserialize, TS)]
#[serde(tag = "op", rename_all = "snake_case")]
#[ts(export)]
pub enum GraphRequest {}

#[tauri::command]
pub async fn graph(app: AppHandle, request: GraphRequest) -> Reply {
    answer(app, move |_desk| match request {}).await
}
