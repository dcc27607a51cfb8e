use serde::Deserialize;
use tauri::AppHandle;
use ts_rs::TS;

use super::{Reply, answer};

#[derive(Deserialize, TS)]
#[serde(tag = "op", rename_all = "snake_case")]
#[ts(export)]
pub enum ArtifactsRequest {}

#[tauri::command]
pub async fn artifacts(app: AppHandle, request: ArtifactsRequest) -> Reply {
    answer(app, move |_desk| match request {}).await
}
