//! Review notes and marks.

use std::collections::HashMap;

use rastro_model::Timestamp;
use rastro_model::review::Note;

use crate::{Db, Result, RunKey};

impl Db<'_> {
    /// Stores a note under a new id, which it returns.
    pub fn insert_note(&self, run: RunKey, note: &Note) -> Result<i64> {
        self.insert_note_on_attempt(run, note, None)
    }

    pub fn insert_note_on_attempt(&self, run: RunKey, note: &Note, attempt: Option<u32>) -> Result<i64> {
        self.change(
            "INSERT INTO notes (run, call_id, tag, text, noted_at, attempt) VALUES (?, ?, ?, ?, ?, ?)",
            (run, &note.call_id, &note.tag, &note.text, note.noted_at.millis(), attempt),
        )?;
        Ok(self.sql().last_insert_rowid())
    }

    /// Stores a note from an export, unless its run is not here or has that note already.
    pub fn import_note(&self, note: &Note) -> Result<()> {
        self.import_note_on_attempt(note, None)
    }

    pub fn import_note_on_attempt(&self, note: &Note, attempt: Option<u32>) -> Result<()> {
        self.change(
            "INSERT INTO notes (run, call_id, tag, text, noted_at, attempt) SELECT id, ?2, ?3, ?4, ?5, ?6 FROM runs WHERE run_id = ?1
             AND NOT EXISTS (SELECT 1 FROM notes WHERE run = runs.id AND (call_id, tag, text, noted_at) IS (?2, ?3, ?4, ?5))",
            (&note.run_id, &note.call_id, &note.tag, &note.text, note.noted_at.millis(), attempt),
        )
    }

    pub fn delete_note(&self, id: i64) -> Result<()> {
        self.change("DELETE FROM notes WHERE id = ?", [id])
    }

    /// The notes of one run or of all, oldest first.
    pub fn notes(&self, run_id: Option<&str>) -> Result<Vec<Note>> {
        self.all(
            "SELECT notes.id, run_id, call_id, tag, text, noted_at FROM notes JOIN runs ON runs.id = run
             WHERE ?1 IS NULL OR run_id = ?1 ORDER BY noted_at, notes.id",
            [run_id],
            |row| {
                Ok(Note {
                    note_id: row.get(0)?,
                    run_id: row.get(1)?,
                    call_id: row.get(2)?,
                    tag: row.get(3)?,
                    text: row.get(4)?,
                    noted_at: Timestamp::from_millis(row.get(5)?),
                })
            },
        )
    }

    /// The attempt that a note is about, by the note's id, for those that name one.
    pub fn note_attempts(&self) -> Result<HashMap<i64, u32>> {
        self.all("SELECT id, attempt FROM notes WHERE attempt NOT NULL", (), |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Moves the notes on one call to another.
    pub fn move_call_notes(&self, from: (RunKey, &str), to: (RunKey, &str)) -> Result<()> {
        self.change("UPDATE notes SET run = ?, call_id = ? WHERE run = ? AND call_id = ?", (to.0, to.1, from.0, from.1))
    }

    /// Hands a run's notes, review mark and graph to the run that takes its place, with the options of the two.
    pub fn move_annotations(&self, from: RunKey, to: RunKey, options: &str) -> Result<()> {
        self.change("UPDATE notes SET run = ?2 WHERE run = ?1", (from, to))?;
        self.change(
            "UPDATE runs SET options = ?3, graph = ifnull(runs.graph, old.graph), reviewed = runs.reviewed OR old.reviewed,
                reviewed_at = ifnull(runs.reviewed_at, old.reviewed_at)
             FROM runs AS old WHERE old.id = ?1 AND runs.id = ?2",
            (from, to, options),
        )?;
        self.change("UPDATE runs SET options = '{}', reviewed = 0, reviewed_at = NULL WHERE id = ?", [from])
    }

    /// Marks a run as reviewed at a time, or with `None` takes the mark off.
    pub fn set_reviewed_at(&self, run: RunKey, at: Option<Timestamp>) -> Result<()> {
        self.change(
            "UPDATE runs SET reviewed = ?1 NOT NULL, reviewed_at = ?1 WHERE id = ?2",
            (at.map(Timestamp::millis), run),
        )
    }

    /// Makes the marks so far count as those of an earlier sample.
    pub fn close_sample(&self, now: Timestamp) -> Result<()> {
        self.set_meta("sample_closed_at", now.millis())
    }

    pub fn sample_closed_at(&self) -> Result<Option<Timestamp>> {
        Ok(self.meta("sample_closed_at")?.map(Timestamp::from_millis))
    }

    /// The runs whose mark is no later than a time, or of unknown age.
    pub fn runs_reviewed_before<C: FromIterator<String>>(&self, time: Timestamp) -> Result<C> {
        self.all("SELECT run_id FROM runs WHERE reviewed AND ifnull(reviewed_at, 0) <= ?", [time.millis()], |row| {
            row.get(0)
        })
    }

    pub fn set_reviewed(&self, run: RunKey, reviewed: bool) -> Result<()> {
        self.change("UPDATE runs SET reviewed = ? WHERE id = ?", (reviewed, run))
    }

    pub fn reviewed_runs<C: FromIterator<String>>(&self) -> Result<C> {
        self.all("SELECT run_id FROM runs WHERE reviewed", (), |row| row.get(0))
    }
}
