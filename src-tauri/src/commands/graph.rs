use std::path::PathBuf;

use rastro_engine::Error;
use rastro_model::CallIx;
use rastro_model::filter::Filter;
use rastro_model::graph::VisitIx;
use serde::Deserialize;
use tauri::AppHandle;
use ts_rs::TS;

use super::library::save;
use super::{Reply, answer, reply};

#[derive(Deserialize, TS)]
#[serde(tag = "op", rename_all = "snake_case")]
#[ts(export)]
pub enum GraphRequest {
    Drawing { run_id: String, until: Option<VisitIx> },
    Together { run_id: String, filter: String },
    File { path: PathBuf },
    Replay { run_id: String },
    Visits { run_id: String, node: String, first: usize, end: usize },
    Edge { run_id: String, from: String, to: String, number: Option<u32> },
    NodeOf { run_id: String, call: CallIx },
    SavePicture { name: String, bytes: Vec<u8> },
}

#[tauri::command]
pub async fn graph(app: AppHandle, request: GraphRequest) -> Reply {
    use GraphRequest::*;
    answer(app, move |desk| {
        let engine = desk.engine()?;
        match request {
            Drawing { run_id, until } => reply(engine.draw_run(&run_id, until)?),
            Together { run_id, filter } => {
                let job = desk.job("graph", &format!("{run_id} {filter}"))?;
                reply(engine.draw_runs_like(&run_id, &Filter::parse(&filter).map_err(Error::invalid)?, &job)?)
            }
            File { path } => reply(engine.draw_graph_file(&path)?),
            Replay { run_id } => reply(engine.replay(&run_id)?),
            Visits { run_id, node, first, end } => reply(engine.node_visits(&run_id, &node, first..end)?),
            Edge { run_id, from, to, number } => reply(engine.edge_detail(&run_id, &from, &to, number)?),
            NodeOf { run_id, call } => reply(engine.node_of_call(&run_id, call)?),
            SavePicture { name, bytes } => {
                save(desk.pick_save("Export the graph", &name), |to| std::fs::write(to, bytes).map_err(Error::at(to)))
            }
        }
    })
    .await
}
