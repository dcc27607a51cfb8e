//! Reading and saving `settings.toml`.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rastro_analysis::{FINDINGS, FindingKind, Prices};
use rastro_formats::Masker;
use rastro_model::settings::{Masking, Retention, Settings};
use toml_edit::{DocumentMut, Item, TableLike};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Engine, Error, Job, Listing, Result, read_text};

const FILE: &str = "settings.toml";

/// An editor may empty the file before it fills it, and must not switch masking off for that moment.
const SAVING: Duration = Duration::from_millis(50);

/// Raise it whenever analysis or the form of derived data changes: each library then derives its runs again.
const ANALYSIS_VERSION: u32 = 3;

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
    check_retention(&settings.retention)?;
    settings.models.iter().try_for_each(|(model, price)| Prices::check(model, price))
}

pub(crate) fn check_retention(retention: &Retention) -> Result<(), String> {
    let limits = [("max_age_days", retention.max_age_days), ("max_size_mb", retention.max_size_mb)];
    match limits.into_iter().find(|(_, limit)| *limit == Some(0)) {
        Some((name, _)) => Err(format!("`{name} = 0` would delete every run; to keep them all, leave `{name}` out")),
        None => Ok(()),
    }
}

impl Engine {
    pub fn settings(&self) -> Arc<Settings> {
        self.settings.read().clone()
    }

    /// Takes up what another program, or the user in an editor, has changed in the file.
    pub fn refresh_settings(&self, job: &Job) -> Result<()> {
        if self.settings_have_changed()? {
            std::thread::sleep(SAVING);
            self.adopt_settings(|| load(&self.settings_home), job)?;
        }
        Ok(())
    }

    /// It is an error if the file is not valid now.
    pub fn settings_have_changed(&self) -> Result<bool> {
        let settings = load(&self.settings_home)?;
        Ok(settings != *self.settings() && self.masker_for(&settings.masking).map(|_| true)?)
    }

    /// Saves a change. Runs are derived again if it bears on them, and forgotten if retention now says so.
    pub fn update_settings(&self, change: impl FnOnce(&mut Settings), job: &Job) -> Result<()> {
        let edited = || {
            let before = load(&self.settings_home)?;
            let mut after = before.clone();
            change(&mut after);
            self.edit_file(&before, &after)
        };
        self.adopt_settings(edited, job)
    }

    /// Saves what the user changed in a form that showed `before`. What others have changed since then stays.
    pub fn save_settings(&self, before: &Settings, after: &Settings, job: &Job) -> Result<()> {
        self.adopt_settings(|| self.edit_file(before, after), job)
    }

    fn adopt_settings(&self, read: impl FnOnce() -> Result<Settings>, job: &Job) -> Result<()> {
        let derivation = self.derivation();
        {
            let mut current = self.settings.write();
            let settings = read()?;
            self.masker_for(&settings.masking)?;
            *current = Arc::new(settings);
        }
        if !self.is_temporary() || derivation != self.derivation() {
            self.catch_up(job)?;
        }
        Ok(self.store.db()?.write(|_| Ok(()))?)
    }

    /// Changes only the entries that differ, so that the others keep their order and their comments.
    fn edit_file(&self, before: &Settings, after: &Settings) -> Result<Settings> {
        let path = self.settings_home.join(FILE);
        let text = if path.exists() { read_text(&path)? } else { String::new() };
        let mut file: DocumentMut = text.parse().map_err(|cause| Error::in_file(&path, None, cause))?;
        let [before, after] = [before, after].map(|settings| {
            toml::to_string(settings).map_err(Error::invalid)?.parse::<DocumentMut>().map_err(Error::invalid)
        });
        apply_changes(file.as_table_mut(), Some(before?.as_table()), after?.as_table());
        let edited = file.to_string();
        let settings = toml::from_str(&edited).map_err(|cause| Error::in_file(&path, None, cause))?;
        check(&settings).map_err(Error::invalid)?;
        self.masker_for(&settings.masking)?;
        if edited != text {
            self.save(&edited)?;
        }
        Ok(settings)
    }

    fn save(&self, text: &str) -> Result<()> {
        let path = self.settings_home.join(FILE);
        std::fs::create_dir_all(&self.settings_home).map_err(Error::at(&path))?;
        let mut file = tempfile::NamedTempFile::new_in(&self.settings_home).map_err(Error::at(&path))?;
        file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_all()).map_err(Error::at(&path))?;
        file.persist(&path).map_err(Error::at(&path))?;
        Ok(())
    }

    /// Names all that derived data depends on besides the events.
    pub(crate) fn derivation(&self) -> String {
        let settings = self.settings();
        let findings: Vec<_> = FINDINGS.iter().map(|kind| kind.name).collect();
        let columns = [Listing::Runs, Listing::Calls, Listing::Turns, Listing::Changes].map(Listing::keys);
        let inputs = serde_json::json!([settings.findings, settings.models, findings, columns]).to_string();
        format!("{}.{ANALYSIS_VERSION}.{:x}", env!("CARGO_PKG_VERSION"), xxh3_64(inputs.as_bytes()))
    }

    /// The masking of the settings, with personal data too if that is asked for.
    pub(crate) fn masking(&self, personal: bool) -> Masking {
        let masking = self.settings().masking.clone();
        Masking { personal: personal || masking.personal, ..masking }
    }

    pub(crate) fn masker_for(&self, masking: &Masking) -> Result<Masker> {
        Ok(Masker::new(self.salt, masking).map_err(Error::invalid)?.keeping(self.short_markers.clone()))
    }
}

/// Does to `file` what turns `before` into `after`.
fn apply_changes(file: &mut dyn TableLike, before: Option<&dyn TableLike>, after: &dyn TableLike) {
    for (key, _) in before.into_iter().flat_map(|before| before.iter()).filter(|(key, _)| !after.contains_key(key)) {
        file.remove(key);
    }
    for (key, new) in after.iter() {
        let old = before.and_then(|before| before.get(key));
        if let Some(new) = new.as_table_like() {
            let mut added = toml_edit::Table::new();
            added.set_implicit(true);
            let table = file.get_mut(key).and_then(Item::as_table_like_mut).unwrap_or(&mut added);
            apply_changes(table, old.and_then(Item::as_table_like), new);
            if !added.is_empty() {
                file.entry(key).or_insert(Item::Table(added));
            }
        } else if let Some(new) = new.as_value().filter(|_| old.is_none_or(|old| old.to_string() != new.to_string())) {
            match file.get_mut(key).and_then(Item::as_value_mut) {
                Some(value) => {
                    let comments = value.decor().clone();
                    *value = new.clone();
                    *value.decor_mut() = comments;
                }
                None => drop(file.insert(key, Item::Value(new.clone()))),
            }
        }
    }
}
