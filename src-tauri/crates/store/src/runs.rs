//! Runs: what the user gave for each, and what was derived from its events.

use rusqlite::Row;

use crate::{CacheEntry, Db, Result, SourceId};

pub type RunKey = i64;

#[derive(Clone, Debug, Default)]
pub struct StoredRun {
    pub key: RunKey,
    pub run_id: String,
    /// The place of its next event.
    pub places: u32,
    pub options: String,
    pub graph: Option<i64>,
    /// The library's revision when it was last derived.
    pub revision: i64,
}

/// Which of a run's artifacts were not found, and so might be by looking again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MissingArtifacts {
    Nothing,
    KnownByHash,
    KnownByPath,
}

/// All that is stored of a run once it has been analysed.
pub struct Derived {
    pub places: u32,
    pub options: String,
    /// The hash and the text of its declared graph.
    pub graph: Option<(i64, std::sync::Arc<str>)>,
    pub unfound: MissingArtifacts,
    pub row: String,
    pub shelves: Vec<CacheEntry>,
    pub sources: Vec<SourceId>,
}

macro_rules! select_runs {
    ($rest:literal) => {
        concat!("SELECT id, run_id, places, options, graph, revision FROM runs ", $rest)
    };
}

/// The condition that a row of `runs` holds something that the user wrote or chose.
macro_rules! is_annotated {
    () => {
        "(reviewed OR EXISTS (SELECT 1 FROM notes WHERE run = runs.id)
          OR EXISTS (SELECT 1 FROM json_each(options) WHERE value NOT IN ('{}', '[]', 0)))"
    };
}

fn stored_run(row: &Row<'_>) -> rusqlite::Result<StoredRun> {
    Ok(StoredRun {
        key: row.get(0)?,
        run_id: row.get(1)?,
        places: row.get(2)?,
        options: row.get(3)?,
        graph: row.get(4)?,
        revision: row.get(5)?,
    })
}

impl Db<'_> {
    pub fn run(&self, run_id: &str) -> Result<Option<StoredRun>> {
        self.one(select_runs!("WHERE run_id = ? AND places > 0"), [run_id], stored_run)
    }

    pub fn runs(&self) -> Result<Vec<StoredRun>> {
        self.all(select_runs!("WHERE places > 0"), (), stored_run)
    }

    /// Like [`Db::run`], but also finds one that has lost its events and is kept for its notes.
    pub fn run_or_remains(&self, run_id: &str) -> Result<Option<StoredRun>> {
        self.one(select_runs!("WHERE run_id = ?"), [run_id], stored_run)
    }

    /// The runs that have lost their events, and are kept for what the user wrote.
    pub fn remains(&self) -> Result<Vec<String>> {
        self.all(concat!("SELECT run_id FROM runs WHERE places = 0 AND ", is_annotated!()), (), |row| row.get(0))
    }

    pub fn is_annotated(&self, run: RunKey) -> Result<bool> {
        Ok(self.one(concat!("SELECT 1 FROM runs WHERE id = ? AND ", is_annotated!()), [run], |_| Ok(()))?.is_some())
    }

    /// Deletes a run's events and all that is derived from them. What the user wrote waits for the run to come back.
    pub fn empty_run(&self, run: RunKey) -> Result<()> {
        self.change("DELETE FROM blocks WHERE run = ?", [run])?;
        self.replace_cache(run, &[])?;
        self.set_found_artifacts(run, None)?;
        self.change("UPDATE runs SET places = 0, row = NULL WHERE id = ?", [run])?;
        self.change(concat!("DELETE FROM runs WHERE id = ? AND NOT ", is_annotated!()), [run])
    }

    pub(crate) fn delete_empty_runs(&self) -> Result<()> {
        self.change(concat!("DELETE FROM runs WHERE places = 0 AND NOT ", is_annotated!()), ())
    }

    /// The runs with events from a source, of those that lack at least so much.
    pub fn runs_of_source(&self, source: SourceId, lacking: MissingArtifacts) -> Result<Vec<StoredRun>> {
        self.all(
            select_runs!("WHERE id IN (SELECT run FROM run_sources WHERE source = ?) AND unfound >= ? AND places > 0"),
            (source, lacking as u8),
            stored_run,
        )
    }

    /// Every run's key, with its row if that was derived after a revision.
    pub fn rows_since(&self, revision: i64) -> Result<Vec<(RunKey, Option<String>)>> {
        self.all("SELECT id, iif(revision > ?, row, NULL) FROM runs WHERE row NOT NULL", [revision], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    pub fn last_run_key(&self) -> Result<RunKey> {
        Ok(self.one("SELECT ifnull(max(id), 0) FROM runs", (), |row| row.get(0))?.unwrap_or_default())
    }

    /// No query sees the run before [`Db::commit_run`].
    pub fn insert_run(&self, run: RunKey, run_id: &str) -> Result<()> {
        self.change("INSERT INTO runs (id, run_id) VALUES (?, ?)", (run, run_id))
    }

    pub fn commit_run(&self, run: RunKey, derived: &Derived) -> Result<()> {
        if let Some((hash, body)) = &derived.graph {
            self.change("INSERT OR IGNORE INTO graphs VALUES (?, ?)", (hash, &**body))?;
        }
        let graph = derived.graph.as_ref().map(|(hash, _)| hash);
        self.change(
            "UPDATE runs SET places = ?, options = ?, graph = ?, unfound = ?, row = ?,
                revision = (SELECT value FROM meta WHERE key = 'revision') WHERE id = ?",
            (derived.places, &derived.options, graph, derived.unfound as u8, &derived.row, run),
        )?;
        self.change("DELETE FROM run_sources WHERE run = ?", [run])?;
        for source in &derived.sources {
            self.change("INSERT INTO run_sources VALUES (?, ?)", (run, source))?;
        }
        self.replace_cache(run, &derived.shelves)
    }

    pub fn delete_run(&self, run: RunKey) -> Result<()> {
        self.change("DELETE FROM runs WHERE id = ?", [run])
    }

    pub fn graph(&self, hash: i64) -> Result<Option<String>> {
        self.one("SELECT body FROM graphs WHERE hash = ?", [hash], |row| row.get(0))
    }

    /// About how much of the library's file a run takes.
    pub fn run_bytes(&self, run: RunKey) -> Result<u64> {
        let bytes = self.one(
            "SELECT (SELECT total(length(stamps) + length(body) + length(bits)) FROM blocks JOIN grams ON block = id WHERE run = ?1)
                  + (SELECT total(length(body)) FROM shelves WHERE run = ?1)
                  + (SELECT total(length(row)) FROM runs WHERE id = ?1)",
            [run],
            |row| row.get::<_, f64>(0),
        )?;
        Ok(bytes.unwrap_or_default() as u64)
    }
}
