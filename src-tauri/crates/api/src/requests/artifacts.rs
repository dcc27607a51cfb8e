//! Approvals, artifacts and their bytes.

use std::path::PathBuf;

use rastro_engine::Result;
use rastro_engine::artifacts::{
    ApprovalLookup, ApprovalPage, ArtifactDifference, ArtifactPage, ShownArtifact, TextPreview, reference_of,
};
use rastro_model::{CallId, RunId, Verdict};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Api, InRun, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Approvals>("artifacts.approvals"),
    Route::to::<Artifacts>("artifacts.artifacts"),
    Route::to::<Artifact>("artifacts.artifact"),
    Route::to::<Text>("artifacts.text"),
    Route::to::<Difference>("artifacts.difference"),
    Route::to::<LookUp>("artifacts.look_up"),
    Route::to::<HashFile>("artifacts.hash_file"),
    Route::to::<LocateFolder>("artifacts.locate_folder"),
];

#[derive(Deserialize, TS)]
pub struct Approvals {
    pub run_id: RunId,
    pub verdict: Option<Verdict>,
    pub wanted: Vec<CallId>,
}

impl Request for Approvals {
    type Reply = InRun<ApprovalPage>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |run| {
            let wanted: Vec<_> = self.wanted.iter().flat_map(|&call| run.call_index(call)).collect();
            api.engine()?.approval_page(&self.run_id, self.verdict, &wanted)
        })
    }
}

#[derive(Deserialize, TS)]
pub struct Artifacts {
    pub run_id: RunId,
    pub shown: Option<String>,
}

impl Request for Artifacts {
    type Reply = InRun<ArtifactPage>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.engine()?.artifact_page(&self.run_id, self.shown.as_deref()))
    }
}

#[derive(Deserialize, TS)]
pub struct Artifact {
    pub run_id: RunId,
    pub artifact_ref: String,
}

impl Request for Artifact {
    type Reply = InRun<Option<ShownArtifact>>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| api.engine()?.artifact(&self.run_id, &self.artifact_ref))
    }
}

#[derive(Deserialize, TS)]
pub struct Text {
    pub hash: String,
}

impl Request for Text {
    type Reply = Option<TextPreview>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.vault().text(&self.hash)
    }
}

#[derive(Deserialize, TS)]
pub struct Difference {
    pub a: String,
    pub b: String,
}

impl Request for Difference {
    type Reply = ArtifactDifference;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.vault().difference(&self.a, &self.b)
    }
}

#[derive(Deserialize, TS)]
pub struct LookUp {
    pub text: String,
}

impl Request for LookUp {
    type Reply = ApprovalLookup;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.look_up_approval(&self.text, &api.job)
    }
}

/// The `artifact_ref` of a file. With no path, the user picks one.
#[derive(Deserialize, TS)]
pub struct HashFile {
    pub path: Option<PathBuf>,
}

#[derive(Serialize, TS)]
#[ts(export)]
pub struct HashedFile {
    pub name: String,
    pub reference: String,
}

impl Request for HashFile {
    type Reply = Option<HashedFile>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let path = self.path.or_else(|| api.pick_file("Was this one approved?"));
        let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        path.map(|path| Ok(HashedFile { reference: reference_of(&path)?, name: name(&path) })).transpose()
    }
}

#[derive(Deserialize, TS)]
pub struct LocateFolder {
    pub run_id: RunId,
}

impl Request for LocateFolder {
    type Reply = Option<usize>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let folder = api.pick_folder("Locate the folder that holds this run's artifacts");
        folder.map(|folder| api.engine()?.locate_artifacts(&self.run_id, &folder)).transpose()
    }
}
