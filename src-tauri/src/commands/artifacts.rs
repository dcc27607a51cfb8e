use std::path::PathBuf;

use rastro_engine::Job;
use rastro_engine::artifacts::reference_of;
use rastro_model::{CallIx, Verdict};
use serde::Deserialize;
use tauri::AppHandle;
use ts_rs::TS;

use super::{Reply, answer, reply};

#[derive(Deserialize, TS)]
#[serde(tag = "op", rename_all = "snake_case")]
#[ts(export)]
pub enum ArtifactsRequest {
    Approvals { run_id: String, verdict: Option<Verdict>, wanted: Vec<CallIx> },
    Artifacts { run_id: String, shown: Option<String> },
    Artifact { run_id: String, artifact_ref: String },
    Text { hash: String },
    Difference { a: String, b: String },
    LookUp { text: String },
    HashFile { path: Option<PathBuf> },
    LocateFolder { run_id: String },
}

#[tauri::command]
pub async fn artifacts(app: AppHandle, request: ArtifactsRequest) -> Reply {
    use ArtifactsRequest::*;
    answer(app, move |desk| {
        let engine = desk.engine()?;
        match request {
            Approvals { run_id, verdict, wanted } => reply(engine.approval_page(&run_id, verdict, &wanted)?),
            Artifacts { run_id, shown } => reply(engine.artifact_page(&run_id, shown.as_deref())?),
            Artifact { run_id, artifact_ref } => reply(engine.artifact(&run_id, &artifact_ref)?),
            Text { hash } => reply(engine.vault().text(&hash)?),
            Difference { a, b } => reply(engine.vault().difference(&a, &b)?),
            LookUp { text } => reply(engine.look_up_approval(&text, &Job::default())?),
            HashFile { path } => {
                let path = path.or_else(|| desk.pick_file("Was this one approved?"));
                reply(path.map(|path| reference_of(&path)).transpose()?)
            }
            LocateFolder { run_id } => {
                let folder = desk.pick_folder("Locate the folder that holds this run's artifacts");
                reply(folder.map(|folder| engine.locate_artifacts(&run_id, &folder)).transpose()?)
            }
        }
    })
    .await
}
