//! Where events came from, and how far each file has been read.

use rusqlite::Row;

use crate::{Db, Result, RunKey};

pub type SourceId = u32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub id: SourceId,
    /// Absolute for a file; a label for anything else.
    pub path: String,
    /// Its path before any rotation.
    pub first_path: String,
    /// The path now holds other bytes, or never was a file.
    pub superseded: bool,
    pub default_run_id: Option<String>,
    /// The size and time of the file when it was last read to its end.
    pub size: i64,
    pub modified: i64,
    pub read_bytes: i64,
    pub read_lines: i64,
    /// A new reader can go on after `read_bytes`.
    pub resumable: bool,
    /// Some of its events belong to a forgotten run.
    pub holds_forgotten: bool,
    pub fingerprint: i64,
}

fn source(row: &Row<'_>) -> rusqlite::Result<Source> {
    Ok(Source {
        id: row.get("id")?,
        path: row.get("path")?,
        first_path: row.get("first_path")?,
        superseded: row.get("superseded")?,
        default_run_id: row.get("default_run_id")?,
        size: row.get("size")?,
        modified: row.get("modified")?,
        read_bytes: row.get("read_bytes")?,
        read_lines: row.get("read_lines")?,
        resumable: row.get("resumable")?,
        holds_forgotten: row.get("holds_forgotten")?,
        fingerprint: row.get("fingerprint")?,
    })
}

impl Db<'_> {
    pub fn sources(&self) -> Result<Vec<Source>> {
        self.all("SELECT * FROM sources", (), source)
    }

    pub fn source(&self, id: SourceId) -> Result<Option<Source>> {
        self.one("SELECT * FROM sources WHERE id = ?", [id], source)
    }

    /// A source whose events fall to this run when they name none.
    pub fn source_naming(&self, run_id: &str) -> Result<Option<Source>> {
        self.one("SELECT * FROM sources WHERE default_run_id = ?", [run_id], source)
    }

    pub fn sources_of_run(&self, run: RunKey) -> Result<Vec<Source>> {
        self.all("SELECT sources.* FROM run_sources JOIN sources ON id = source WHERE run = ?", [run], source)
    }

    /// Ids are never used again, since a reader in another process may remember one.
    pub fn last_source_id(&self) -> Result<SourceId> {
        Ok(self.meta("last_source")?.unwrap_or_default())
    }

    pub fn save_source(&self, source: &Source) -> Result<()> {
        self.change("UPDATE meta SET value = ?1 WHERE key = 'last_source' AND value < ?1", [source.id])?;
        self.change(
            "INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                source.id,
                &source.path,
                &source.first_path,
                source.superseded,
                &source.default_run_id,
                source.size,
                source.modified,
                source.read_bytes,
                source.read_lines,
                source.resumable,
                source.holds_forgotten,
                source.fingerprint,
            ),
        )
    }

    /// Drops a source that no run has events from, and tells whether it was such.
    pub fn delete_source_if_unused(&self, id: SourceId) -> Result<bool> {
        let sql = "DELETE FROM sources WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM run_sources WHERE source = ?1) RETURNING 1";
        Ok(self.one(sql, [id], |_| Ok(()))?.is_some())
    }

    pub fn roots(&self) -> Result<Vec<String>> {
        self.all("SELECT path FROM roots", (), |row| row.get(0))
    }

    pub fn add_root(&self, path: &str) -> Result<()> {
        self.change("INSERT OR IGNORE INTO roots VALUES (?)", [path])
    }

    pub fn delete_root(&self, path: &str) -> Result<()> {
        self.change("DELETE FROM roots WHERE path = ?", [path])
    }
}
