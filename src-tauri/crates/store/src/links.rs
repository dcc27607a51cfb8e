//! What ties later records to a run.

use std::collections::BTreeMap;

use crate::{Db, Result};

const CACHE_KIB: i64 = 48 << 10;

impl Db<'_> {
    pub fn links(&self) -> Result<BTreeMap<String, String>> {
        self.all("SELECT key, run_id FROM links", (), |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Stores a link if its run is in the library, or else drops it.
    pub fn set_link(&self, key: &str, run_id: Option<&str>) -> Result<()> {
        // In two steps, since SQLite copies each page that an `INSERT … SELECT` touches, to be able to undo it.
        match self.one("SELECT 1 FROM runs WHERE run_id = ?", [run_id], |_| Ok(()))? {
            Some(()) => self.change("INSERT OR REPLACE INTO links VALUES (?, ?)", (key, run_id)),
            None => self.change("DELETE FROM links WHERE key = ?", [key]),
        }
    }

    /// Like [`Db::set_link`], for many. They land all over the index by run, which is kept in memory meanwhile.
    pub fn set_links(&self, links: &[(String, Option<String>)]) -> Result<()> {
        let usual: i64 = self.sql().pragma_query_value(None, "cache_size", |row| row.get(0))?;
        self.sql().pragma_update(None, "cache_size", -CACHE_KIB)?;
        let stored = links.iter().try_for_each(|(key, run_id)| self.set_link(key, run_id.as_deref()));
        self.sql().pragma_update(None, "cache_size", usual)?;
        stored
    }

    /// Tells a reader that holds the links in memory whether someone else has changed them.
    pub fn links_revision(&self) -> Result<i64> {
        Ok(self.meta("links_revision")?.unwrap_or_default())
    }

    pub fn advance_links_revision(&self) -> Result<()> {
        self.set_meta("links_revision", self.links_revision()? + 1)
    }
}
