//! What the settings dialog shows besides the settings, and what it saves.

use std::collections::{BTreeMap, BTreeSet};

use rastro_analysis::{FINDINGS, FindingKind, Prices};
use rastro_model::Timestamp;
use rastro_model::filter::Filter;
use rastro_model::settings::{FindingSettings, Masking, ModelPrice, Retention, Settings};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Engine, Error, Job, PriceTable, Result};

const MOST_UNPRICED: usize = 30;

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct SettingsGuide {
    pub findings: Vec<FindingAbout>,
    pub prices_checked_on: Timestamp,
    pub prices_age_days: u32,
    /// Models in the library's runs that have no price, and tokens to put one on.
    pub unpriced_models: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct FindingAbout {
    pub name: &'static str,
    pub about: &'static str,
}

#[derive(Debug, Default, Deserialize, TS)]
#[ts(export)]
pub struct SettingsChange {
    pub findings: FindingSettings,
    pub models: BTreeMap<String, ModelPrice>,
    pub masking: Masking,
    pub retention: Retention,
}

impl Engine {
    pub fn settings_guide(&self) -> Result<SettingsGuide> {
        let (runs, prices) =
            (self.runs(&Filter::default(), &Job::default())?, Prices::new(self.settings().models.clone()));
        let suspects: BTreeSet<_> = runs
            .iter()
            .filter(|run| run.unpriced_calls > 0 && run.input_tokens.is_some())
            .flat_map(|run| &run.models)
            .collect();
        let table = PriceTable::built_in();
        Ok(SettingsGuide {
            findings: FINDINGS.iter().map(|kind| FindingAbout { name: kind.name, about: kind.about }).collect(),
            prices_checked_on: table.checked_on,
            prices_age_days: table.age_days,
            unpriced_models: suspects
                .into_iter()
                .filter(|model| !prices.has_price(model))
                .take(MOST_UNPRICED)
                .cloned()
                .collect(),
        })
    }

    /// Nothing is saved unless all of it is valid.
    pub fn change_settings(&self, change: SettingsChange, job: &Job) -> Result<()> {
        self.change_settings_from(&self.settings(), change, job)
    }

    /// Like [`Engine::change_settings`], for a dialog that has been open since the settings were `shown`.
    pub fn change_settings_from(&self, shown: &Settings, change: SettingsChange, job: &Job) -> Result<()> {
        let SettingsChange { findings, models, masking, retention } = change;
        findings.off.iter().try_for_each(|name| FindingKind::named(name).map(drop)).map_err(Error::invalid)?;
        models.iter().try_for_each(|(model, price)| Prices::check(model, price)).map_err(Error::invalid)?;
        if let Some(both) = findings.reading_tools.iter().find(|tool| findings.writing_tools.contains(tool)) {
            return Err(Error::invalid(format!(
                "{both} is listed both as a tool that only reads and as one that writes"
            )));
        }
        self.save_settings(shown, &Settings { findings, models, masking, retention, ..shown.clone() }, job)
    }
}
