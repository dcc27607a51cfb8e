//! Findings, rules, cases and settings.

use std::path::PathBuf;
use std::sync::Arc;

use rastro_engine::checks::{
    self, FindingCard, FindingList, FindingPlace, Rules, RunFindings, SettingsChange, Subject,
};
use rastro_engine::{Result, RetentionPreview};
use rastro_model::settings::{Retention, Settings};
use rastro_model::{CallId, EventId, RunId};
use serde::Deserialize;
use ts_rs::TS;

use crate::{Api, InRun, Request, Route};

pub(super) const ROUTES: &[Route] = &[
    Route::to::<Findings>("checks.findings"),
    Route::to::<Step>("checks.step"),
    Route::to::<Cards>("checks.cards"),
    Route::to::<Dismiss>("checks.dismiss"),
    Route::to::<LoadRules>("checks.load_rules"),
    Route::to::<UnloadRules>("checks.unload_rules"),
    Route::to::<SaveCase>("checks.save_case"),
    Route::to::<SettingsGuide>("checks.settings_guide"),
    Route::to::<PreviewRetention>("checks.preview_retention"),
    Route::to::<ChangeSettings>("checks.change_settings"),
];

#[derive(Deserialize, TS)]
pub struct Findings {
    pub run_id: RunId,
}

impl Request for Findings {
    type Reply = InRun<RunFindings>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| Ok(finding_list(api, &self.run_id)?.summary()))
    }
}

#[derive(Deserialize, TS)]
pub struct Step {
    pub run_id: RunId,
    pub from: Option<u32>,
    pub title: Option<String>,
    pub backwards: bool,
}

impl Request for Step {
    type Reply = InRun<Option<FindingPlace>>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |_| {
            Ok(finding_list(api, &self.run_id)?.step(self.from, self.title.as_deref(), self.backwards))
        })
    }
}

/// The findings about what is selected.
#[derive(Deserialize, TS)]
pub struct Cards {
    pub run_id: RunId,
    pub finding: Option<u32>,
    pub call: Option<CallId>,
    pub event: Option<EventId>,
    pub artifact: Option<String>,
}

impl Request for Cards {
    type Reply = InRun<Vec<FindingCard>>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.in_run(&self.run_id, |run| {
            let call = self.call.and_then(|call| run.call_index(call).ok());
            let event = self.event.and_then(|event| run.event_index(event).ok());
            Ok(finding_list(api, &self.run_id)?.cards(&Subject {
                finding: self.finding,
                call,
                event,
                artifact: self.artifact,
            }))
        })
    }
}

#[derive(Deserialize, TS)]
pub struct Dismiss {
    pub run_id: RunId,
    pub finding: String,
    pub dismissed: bool,
}

impl Request for Dismiss {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.dismiss(&self.run_id, &self.finding, self.dismissed)
    }
}

/// Replies with the warnings about the rules. A file that is refused leaves the earlier rules in place.
#[derive(Deserialize, TS)]
pub struct LoadRules {}

impl Request for LoadRules {
    type Reply = Vec<String>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let Some(path) = api.pick_file("Choose a rules file") else { return Ok(Vec::new()) };
        let rules = Rules::load(&path)?;
        let doubts = api.engine()?.doubts(&rules, &api.job)?;
        *api.rules.lock() = Some(Arc::new(rules));
        Ok(doubts)
    }
}

#[derive(Deserialize, TS)]
pub struct UnloadRules {}

impl Request for UnloadRules {
    type Reply = bool;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.rules.lock().take().is_some())
    }
}

#[derive(Deserialize, TS)]
pub struct SaveCase {
    pub run_id: RunId,
}

impl Request for SaveCase {
    type Reply = Option<PathBuf>;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let parent = api.pick_folder("Choose the folder to save the test in");
        parent.map(|parent| api.engine()?.save_case_under(&self.run_id, &parent)).transpose()
    }
}

#[derive(Deserialize, TS)]
pub struct SettingsGuide {}

impl Request for SettingsGuide {
    type Reply = checks::SettingsGuide;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.settings_guide()
    }
}

#[derive(Deserialize, TS)]
pub struct PreviewRetention {
    pub retention: Retention,
}

impl Request for PreviewRetention {
    type Reply = RetentionPreview;

    /// The limits hold for the user's library, also when they are set while the examples are shown.
    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.library()?.retention_preview(&self.retention)
    }
}

#[derive(Deserialize, TS)]
pub struct ChangeSettings {
    /// What the dialog showed when it was opened.
    pub shown: Settings,
    pub change: SettingsChange,
}

impl Request for ChangeSettings {
    type Reply = ();

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.loads.show("Updating the runs", &api.job, || {
            api.engine()?.change_settings_from(&self.shown, self.change, &api.job)
        })
    }
}

fn finding_list(api: &Api, run_id: &RunId) -> Result<FindingList> {
    let rules = api.rules.lock().clone();
    api.engine()?.finding_list(run_id, rules.as_deref())
}
