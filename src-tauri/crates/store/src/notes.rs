//! Review notes and marks.

use rastro_model::Timestamp;
use rastro_model::review::Note;

use crate::{Db, Result, RunKey};

impl Db<'_> {
    /// Stores a note under a new id, which it returns.
    pub fn insert_note(&self, run: RunKey, note: &Note) -> Result<i64> {
        self.change(
            "INSERT INTO notes (run, call_id, tag, text, noted_at) VALUES (?, ?, ?, ?, ?)",
            (run, &note.call_id, &note.tag, &note.text, note.noted_at.millis()),
        )?;
        Ok(self.sql().last_insert_rowid())
    }

    /// Stores a note from an export, unless its run is not here or has that note already.
    pub fn import_note(&self, note: &Note) -> Result<()> {
        self.change(
            "INSERT INTO notes (run, call_id, tag, text, noted_at) SELECT id, ?2, ?3, ?4, ?5 FROM runs WHERE run_id = ?1
             AND NOT EXISTS (SELECT 1 FROM notes WHERE run = runs.id AND (call_id, tag, text, noted_at) IS (?2, ?3, ?4, ?5))",
            (&note.run_id, &note.call_id, &note.tag, &note.text, note.noted_at.millis()),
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

    pub fn set_reviewed(&self, run: RunKey, reviewed: bool) -> Result<()> {
        self.change("UPDATE runs SET reviewed = ? WHERE id = ?", (reviewed, run))
    }

    pub fn reviewed_runs<C: FromIterator<String>>(&self) -> Result<C> {
        self.all("SELECT run_id FROM runs WHERE reviewed", (), |row| row.get(0))
    }
}
