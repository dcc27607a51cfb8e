//! A run on its graph, many runs on one graph, and a graph file alone.

use std::path::PathBuf;

use rastro_engine::{Error, GraphSource, Result};
use rastro_model::filter::Filter;
use rastro_model::graph::{self, EdgeDetail, NodeVisit, VisitIx};
use rastro_model::{CallId, RunId};
use serde::Deserialize;
use ts_rs::TS;

use crate::{Api, InRun, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Drawing>("graph.drawing"),
    Route::to::<Together>("graph.together"),
    Route::to::<File>("graph.file"),
    Route::to::<Source>("graph.source"),
    Route::to::<Choose>("graph.choose"),
    Route::to::<Replay>("graph.replay"),
    Route::to::<Visits>("graph.visits"),
    Route::to::<Edge>("graph.edge"),
    Route::to::<NodeOf>("graph.node_of"),
    Route::to::<SavePicture>("graph.save_picture"),
];

#[derive(Deserialize, TS)]
pub struct Drawing {
    pub run_id: RunId,
    pub until: Option<VisitIx>,
}

impl Request for Drawing {
    type Reply = InRun<graph::Drawing>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.engine()?.draw_run(&self.run_id, self.until))
    }
}

#[derive(Deserialize, TS)]
pub struct Together {
    pub run_id: RunId,
    pub filter: String,
}

impl Request for Together {
    type Reply = InRun<graph::Drawing>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| {
            api.engine()?.draw_runs_like(&self.run_id, &Filter::parse(&self.filter)?, &api.job)
        })
    }
}

#[derive(Deserialize, TS)]
pub struct File {
    pub path: PathBuf,
}

impl Request for File {
    type Reply = graph::Drawing;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.draw_graph_file(&self.path)
    }
}

/// It also takes up a graph file that has appeared or changed.
#[derive(Deserialize, TS)]
pub struct Source {
    pub run_id: RunId,
}

impl Request for Source {
    type Reply = GraphSource;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.refresh_graph(&self.run_id, &api.job)
    }
}

#[derive(Deserialize, TS)]
pub struct Choose {
    pub run_id: RunId,
    /// Asks for a file. Otherwise an earlier choice is undone.
    pub picks: bool,
}

impl Request for Choose {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        match self.picks.then(|| api.pick_file("Choose the graph of this run")) {
            Some(None) => Ok(()),
            picked => api.engine()?.choose_graph(&self.run_id, picked.flatten().as_deref(), &api.job),
        }
    }
}

#[derive(Deserialize, TS)]
pub struct Replay {
    pub run_id: RunId,
}

impl Request for Replay {
    type Reply = InRun<graph::Replay>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.engine()?.replay(&self.run_id))
    }
}

#[derive(Deserialize, TS)]
pub struct Visits {
    pub run_id: RunId,
    pub node: String,
    pub first: usize,
    pub end: usize,
}

impl Request for Visits {
    type Reply = InRun<Vec<NodeVisit>>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.engine()?.node_visits(&self.run_id, &self.node, self.first..self.end))
    }
}

#[derive(Deserialize, TS)]
pub struct Edge {
    pub run_id: RunId,
    pub from: String,
    pub to: String,
    pub number: Option<u32>,
}

impl Request for Edge {
    type Reply = InRun<EdgeDetail>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.engine()?.edge_detail(&self.run_id, &self.from, &self.to, self.number))
    }
}

#[derive(Deserialize, TS)]
pub struct NodeOf {
    pub run_id: RunId,
    pub call: CallId,
}

impl Request for NodeOf {
    type Reply = InRun<Option<String>>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |run| api.engine()?.node_of_call(&self.run_id, run.call_index(self.call)?))
    }
}

#[derive(Deserialize, TS)]
pub struct SavePicture {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Request for SavePicture {
    type Reply = Option<String>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.save("Export the graph", &self.name, |to| std::fs::write(to, self.bytes).map_err(Error::at(to)))
    }
}
