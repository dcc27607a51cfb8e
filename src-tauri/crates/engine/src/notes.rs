//! What the user adds to a run: notes, the reviewed mark, dismissals and the folders of its artifacts.

use std::collections::HashSet;
use std::path::Path;

use rastro_formats::Masker;
use rastro_model::review::Note;

use crate::options::Overrides;
use crate::{Engine, Job, ReadOptions, Result, unknown_id};

pub(crate) fn masked(note: Note, masker: &Masker) -> Note {
    let mask = |text: &str| masker.mask_text(text).into_owned();
    Note { text: mask(&note.text), tag: note.tag.as_deref().map(mask), ..note }
}

impl Engine {
    pub fn add_note(&self, run_id: &str, call_id: Option<&str>, tag: Option<&str>, text: &str) -> Result<Note> {
        let key = self.stored_run(run_id)?.key;
        if let Some(call_id) = call_id {
            let run = self.run(run_id)?;
            if !run.calls.iter().any(|call| call.call_id == call_id) {
                return Err(unknown_id("call", call_id, run.calls.iter().map(|call| call.call_id.as_str())));
            }
        }
        let note = Note {
            note_id: 0,
            run_id: run_id.to_owned(),
            call_id: call_id.map(str::to_owned),
            tag: tag.map(str::trim).filter(|tag| !tag.is_empty()).map(str::to_owned),
            text: text.to_owned(),
            noted_at: crate::now(),
        };
        let note = masked(note, &self.masker_for(&self.masking(false))?);
        Ok(Note { note_id: self.store.db()?.write(|db| db.insert_note(key, &note))?, ..note })
    }

    pub fn delete_note(&self, note_id: i64) -> Result<()> {
        Ok(self.store.db()?.write(|db| db.delete_note(note_id))?)
    }

    /// The notes of one run or of all, oldest first.
    pub fn notes(&self, run_id: Option<&str>) -> Result<Vec<Note>> {
        Ok(self.store.db()?.notes(run_id)?)
    }

    pub fn set_reviewed(&self, run_id: &str, reviewed: bool) -> Result<()> {
        let key = self.stored_run(run_id)?.key;
        Ok(self.store.db()?.write(|db| db.set_reviewed(key, reviewed))?)
    }

    pub fn reviewed_runs(&self) -> Result<HashSet<String>> {
        Ok(self.store.db()?.reviewed_runs()?)
    }

    /// Hides a kind of finding for one run, or shows it again.
    pub fn dismiss(&self, run_id: &str, finding: &str, dismissed: bool) -> Result<()> {
        self.change_run(
            run_id,
            &Overrides { dismissals: vec![(finding.to_owned(), dismissed)], ..Overrides::default() },
        )
    }

    /// Looks for a run's artifacts in one more folder.
    pub fn link_artifacts(&self, run_id: &str, folder: &Path) -> Result<()> {
        self.change_run(run_id, &ReadOptions { artifacts: vec![folder.to_owned()], ..ReadOptions::default() }.read()?)
    }

    fn change_run(&self, run_id: &str, overrides: &Overrides) -> Result<()> {
        self.derive_again(vec![self.stored_run(run_id)?], overrides, &Job::default()).map(drop)
    }
}
