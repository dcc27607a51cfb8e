//! What a library remembers of the earlier versions of Rastro that filled it.

use std::collections::HashMap;

use crate::{Db, Result, SourceId};

/// The optional masking that a source's stored events show signs of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EarlierMasking {
    pub personal: bool,
    pub patterns: bool,
    pub drop_prompts: bool,
}

impl Db<'_> {
    /// The version of the readers that the library has last been brought up to.
    pub fn reader_version(&self) -> Result<u32> {
        Ok(self.meta("reader_version")?.unwrap_or(1))
    }

    pub fn set_reader_version(&self, version: u32) -> Result<()> {
        self.set_meta("reader_version", version)
    }

    /// The version of the readers for which the stale sources were last listed.
    pub fn surveyed_version(&self) -> Result<u32> {
        Ok(self.meta("surveyed_version")?.unwrap_or(1))
    }

    pub fn set_surveyed_version(&self, version: u32) -> Result<()> {
        self.set_meta("surveyed_version", version)
    }

    /// The sources that earlier readers read, and today's have not.
    pub fn stale_sources(&self) -> Result<HashMap<SourceId, EarlierMasking>> {
        self.all("SELECT source, personal, patterns, drop_prompts FROM stale_sources", (), |row| {
            Ok((
                row.get(0)?,
                EarlierMasking { personal: row.get(1)?, patterns: row.get(2)?, drop_prompts: row.get(3)? },
            ))
        })
    }

    pub fn set_stale(&self, source: SourceId, masking: EarlierMasking) -> Result<()> {
        self.change(
            "INSERT OR REPLACE INTO stale_sources VALUES (?, ?, ?, ?)",
            (source, masking.personal, masking.patterns, masking.drop_prompts),
        )
    }

    pub fn clear_stale(&self, source: SourceId) -> Result<()> {
        self.change("DELETE FROM stale_sources WHERE source = ?", [source])
    }

    /// Each short marker, with the digits of the value that it stands for once that is known.
    pub fn short_markers(&self) -> Result<Vec<(String, Option<String>)>> {
        self.all("SELECT marker, digits FROM short_markers", (), |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// A marker keeps the first digits that it is given.
    pub fn save_short_marker(&self, marker: &str, digits: Option<&str>) -> Result<()> {
        self.change(
            "INSERT INTO short_markers VALUES (?1, ?2) ON CONFLICT DO UPDATE SET digits = ifnull(digits, ?2)",
            (marker, digits),
        )
    }
}
