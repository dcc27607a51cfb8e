//! What ties later records to a run.

use std::collections::BTreeMap;

use crate::{Db, Result};

impl Db<'_> {
    pub fn links(&self) -> Result<BTreeMap<String, String>> {
        self.all("SELECT key, run_id FROM links", (), |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Stores a link if its run is in the library, or else drops it.
    pub fn set_link(&self, key: &str, run_id: Option<&str>) -> Result<()> {
        self.change("DELETE FROM links WHERE key = ?", [key])?;
        self.change("INSERT INTO links SELECT ?, run_id FROM runs WHERE run_id = ?", (key, run_id))
    }

    /// Tells a reader that holds the links in memory whether someone else has changed them.
    pub fn links_revision(&self) -> Result<i64> {
        Ok(self.meta("links_revision")?.unwrap_or_default())
    }

    pub fn advance_links_revision(&self) -> Result<()> {
        self.set_meta("links_revision", self.links_revision()? + 1)
    }
}
