//! What the user adds to a run: notes, the reviewed mark, dismissals and the folders of its artifacts.

use std::collections::HashSet;
use std::path::Path;

use rastro_formats::Masker;
use rastro_model::Call;
use rastro_model::review::Note;
use rastro_store::{Db, RunKey};
use serde::{Deserialize, Serialize};

use crate::options::Overrides;
use crate::{Engine, Error, Job, ReadOptions, Result, unknown_id};

/// A row of `rastro notes`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoteRow {
    #[serde(flatten)]
    pub note: Note,
    /// Which attempt at its call it is about. Without one, it is about all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u32>,
}

impl NoteRow {
    pub fn is_on(&self, call: &Call) -> bool {
        self.note.call_id.as_deref() == Some(&call.call_id) && self.attempt.is_none_or(|it| it == call.attempt)
    }

    pub(crate) fn masked(self, masker: &Masker) -> Self {
        let (note, mask) = (self.note, |text: &str| masker.mask_text(text).into_owned());
        let (call_id, tag) = (note.call_id.as_deref().map(mask), note.tag.as_deref().map(mask));
        Self { note: Note { run_id: mask(&note.run_id), call_id, tag, text: mask(&note.text), ..note }, ..self }
    }
}

impl Engine {
    pub fn add_note(&self, run_id: &str, call_id: Option<&str>, tag: Option<&str>, text: &str) -> Result<Note> {
        Ok(self.add_note_on_attempt(run_id, call_id, None, tag, text)?.note)
    }

    pub fn add_note_on_attempt(
        &self,
        run_id: &str,
        call_id: Option<&str>,
        attempt: Option<u32>,
        tag: Option<&str>,
        text: &str,
    ) -> Result<NoteRow> {
        if let Some(call_id) = call_id {
            let run = self.run(run_id)?;
            let attempts: Vec<_> =
                run.calls.iter().filter(|call| call.call_id == call_id).map(|call| call.attempt).collect();
            let Some(last) = attempts.iter().max() else {
                return Err(unknown_id("call", call_id, run.calls.iter().map(|call| call.call_id.as_str())));
            };
            if let Some(attempt) = attempt.filter(|attempt| !attempts.contains(attempt)) {
                return Err(Error::not_found(format!("call `{call_id}` has no attempt {attempt}; its last is {last}")));
            }
        }
        let outgoing = self.outgoing(false)?;
        let note = Note {
            note_id: 0,
            run_id: run_id.to_owned(),
            call_id: call_id.map(str::to_owned),
            tag: tag.map(str::trim).filter(|tag| !tag.is_empty()).map(|tag| outgoing.text(tag).into_owned()),
            text: outgoing.text(text).into_owned(),
            noted_at: crate::now(),
        };
        let attempt = call_id.and(attempt);
        let note_id = self.write_on_run(run_id, |db, run| db.insert_note_on_attempt(run, &note, attempt))?;
        Ok(NoteRow { note: Note { note_id, ..note }, attempt })
    }

    /// The run is looked up within the write, since another program may be merging or deleting it.
    fn write_on_run<T>(
        &self,
        run_id: &str,
        write: impl FnOnce(&Db<'_>, RunKey) -> rastro_store::Result<T>,
    ) -> Result<T> {
        self.stored_run(run_id)?;
        let written = self.store.db()?.write(|db| db.run(run_id)?.map(|run| write(db, run.key)).transpose())?;
        written.ok_or_else(|| Error::not_found(format!("run `{run_id}` is no longer in the library")))
    }

    /// Like [`Engine::notes`], with the attempt that each is about.
    pub fn note_rows(&self, run_id: Option<&str>) -> Result<Vec<NoteRow>> {
        let attempts = self.store.db()?.note_attempts()?;
        let row = |note: Note| NoteRow { attempt: attempts.get(&note.note_id).copied(), note };
        Ok(self.notes(run_id)?.into_iter().map(row).collect())
    }

    pub fn delete_note(&self, note_id: i64) -> Result<()> {
        Ok(self.store.db()?.write(|db| db.delete_note(note_id))?)
    }

    /// The notes of one run or of all, oldest first.
    pub fn notes(&self, run_id: Option<&str>) -> Result<Vec<Note>> {
        Ok(self.store.db()?.notes(run_id)?)
    }

    pub fn set_reviewed(&self, run_id: &str, reviewed: bool) -> Result<()> {
        self.write_on_run(run_id, |db, run| db.set_reviewed_at(run, reviewed.then(crate::now)))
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
