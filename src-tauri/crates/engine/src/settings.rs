//! Reading and saving `settings.toml`.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use rastro_analysis::{FindingKind, Prices};
use rastro_formats::Masker;
use rastro_model::settings::{Masking, Settings};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Engine, Error, Job, Result, read_text};

const FILE: &str = "settings.toml";

/// Raise it whenever analysis or the form of derived data changes: each library then derives its runs again.
const ANALYSIS_VERSION: u32 = 2;

pub(crate) fn load(home: &Path) -> Result<Settings> {
    let path = home.join(FILE);
    if !path.exists() {
        return Ok(Settings::default());
    }
    let settings = toml::from_str(&read_text(&path)?).map_err(|cause| Error::in_file(&path, None, cause))?;
    check(&settings).map_err(|cause| Error::in_file(&path, None, cause))?;
    Ok(settings)
}

fn check(settings: &Settings) -> Result<(), String> {
    settings.findings.off.iter().try_for_each(|name| FindingKind::named(name).map(drop))?;
    settings.models.iter().try_for_each(|(model, price)| Prices::check(model, price))
}

impl Engine {
    pub fn settings(&self) -> Arc<Settings> {
        self.settings.read().clone()
    }

    /// Saves a change. Runs are derived again if it bears on them, and forgotten if retention now says so.
    pub fn update_settings(&self, change: impl FnOnce(&mut Settings), job: &Job) -> Result<()> {
        let derivation = self.derivation();
        {
            let mut current = self.settings.write();
            let mut settings = load(&self.settings_home)?;
            change(&mut settings);
            check(&settings).map_err(Error::invalid)?;
            self.masker_for(&settings.masking)?;
            self.save(&settings)?;
            *current = Arc::new(settings);
        }
        if !self.is_temporary() || derivation != self.derivation() {
            self.catch_up(job)?;
        }
        Ok(self.store.db()?.write(|_| Ok(()))?)
    }

    fn save(&self, settings: &Settings) -> Result<()> {
        let path = self.settings_home.join(FILE);
        let text = toml::to_string_pretty(settings).map_err(Error::invalid)?;
        std::fs::create_dir_all(&self.settings_home).map_err(Error::at(&path))?;
        let mut file = tempfile::NamedTempFile::new_in(&self.settings_home).map_err(Error::at(&path))?;
        file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_all()).map_err(Error::at(&path))?;
        file.persist(&path).map_err(Error::at(&path))?;
        Ok(())
    }

    /// Masks personal data in rows that were stored with it.
    pub fn personal_mask(&self) -> Result<impl Fn(&str) -> String + use<>> {
        let masker = self.masker_for(&self.masking(true))?;
        Ok(move |row: &str| masker.mask_json(rastro_model::Json::trusted(row)).into_owned())
    }

    /// Names all that derived data depends on besides the events.
    pub(crate) fn derivation(&self) -> String {
        let settings = self.settings();
        let inputs = serde_json::json!([settings.findings, settings.models]).to_string();
        format!("{}.{ANALYSIS_VERSION}.{:x}", env!("CARGO_PKG_VERSION"), xxh3_64(inputs.as_bytes()))
    }

    /// The masking of the settings, with personal data too if that is asked for.
    pub(crate) fn masking(&self, personal: bool) -> Masking {
        let masking = self.settings().masking.clone();
        Masking { personal: personal || masking.personal, ..masking }
    }

    pub(crate) fn masker_for(&self, masking: &Masking) -> Result<Masker> {
        Masker::new(self.salt, masking).map_err(Error::invalid)
    }
}
