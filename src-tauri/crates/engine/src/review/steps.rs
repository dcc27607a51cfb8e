//! A run as steps to read one by one, and the notes on them.

use std::collections::BTreeSet;
use std::ops::Range;

use rastro_model::filter::Filter;
use rastro_model::id::Ids;
use rastro_model::review::Note;
use rastro_model::{CallId, CallIx, CallKind, CallStatus, Json};
use serde::Serialize;
use ts_rs::TS;

use crate::{Engine, Job, NoteRow, OpenRun, Result, to_json};

const NOTES_ON_A_PAGE: usize = 100;
const MOST_TAGS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct StepPage {
    pub total: usize,
    pub start: usize,
    pub steps: Vec<ReviewStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ReviewStep {
    #[serde(skip)]
    pub call: CallIx,
    /// A comparison holds the steps of two runs, so each carries its own id.
    pub id: CallId,
    pub call_id: String,
    pub kind: CallKind,
    pub name: String,
    pub status: CallStatus,
    pub went_wrong: bool,
    /// Its error class, and its command, path, query or first words.
    pub summary: String,
    pub duration_ms: Option<i64>,
    pub cost_usd: Option<f64>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct NotePage {
    pub total: usize,
    /// The latest first.
    pub notes: Vec<Note>,
    /// Those in use anywhere, so that one idea gets one spelling.
    pub tags: Vec<String>,
    /// The attempt that a note is about, by its id, if it is about one.
    pub attempts: Vec<(i64, u32)>,
}

impl Engine {
    /// A run's calls in the order of their start.
    pub fn review_steps(&self, run_id: &str, rows: Range<usize>) -> Result<StepPage> {
        let (run, notes) = (self.run(run_id)?, self.note_rows(Some(run_id))?);
        let total = run.calls.len();
        let steps = (rows.start..rows.end.min(total)).map(|call| step(&run, call as CallIx, &notes)).collect();
        Ok(StepPage { total, start: rows.start, steps })
    }

    /// All notes, or those `on` one run's call, or on the run itself.
    pub fn note_page(&self, on: Option<(&str, Option<&str>)>, start: usize) -> Result<NotePage> {
        self.note_page_on_attempt(on, None, start)
    }

    /// Like [`Engine::note_page`], without the notes on the call's other attempts.
    pub fn note_page_on_attempt(
        &self,
        on: Option<(&str, Option<&str>)>,
        attempt: Option<u32>,
        start: usize,
    ) -> Result<NotePage> {
        let is_wanted = |row: &NoteRow| {
            attempt.zip(row.attempt).is_none_or(|(wanted, own)| wanted == own)
                && on.is_none_or(|on| on == (&row.note.run_id, row.note.call_id.as_deref()))
        };
        self.page_of_notes(is_wanted, start)
    }

    /// The notes that a search finds. `runs` is that search as a filter on runs, whose notes are found too, unless
    /// it asks for a `tag` or a `text`.
    pub fn search_notes(&self, search: &Filter, runs: &Filter, start: usize, job: &Job) -> Result<NotePage> {
        let fields = search.fields();
        let names_notes = fields.iter().any(|field| matches!(*field, "tag" | "text"));
        let listed = if names_notes { Vec::new() } else { self.runs(runs, job)? };
        let listed: BTreeSet<&str> = listed.iter().map(|run| &*run.run_id).collect();
        let is_found = |row: &NoteRow| {
            listed.contains(&*row.note.run_id)
                || (names_notes || fields.is_empty()) && search.matches(Json::trusted(&to_json(row)))
        };
        self.page_of_notes(is_found, start)
    }

    fn page_of_notes(&self, is_wanted: impl Fn(&NoteRow) -> bool, start: usize) -> Result<NotePage> {
        let rows = self.note_rows(None)?;
        let tags: BTreeSet<_> = rows.iter().filter_map(|row| row.note.tag.clone()).collect();
        let attempts = rows.iter().filter_map(|row| Some((row.note.note_id, row.attempt?))).collect();
        let notes: Vec<_> = rows.into_iter().filter(is_wanted).map(|row| row.note).collect();
        Ok(NotePage {
            total: notes.len(),
            notes: notes.into_iter().rev().skip(start).take(NOTES_ON_A_PAGE).collect(),
            tags: tags.into_iter().take(MOST_TAGS).collect(),
            attempts,
        })
    }
}

pub(super) fn step(run: &OpenRun, index: CallIx, notes: &[NoteRow]) -> ReviewStep {
    let call = run.call(index);
    let error_class = run.ending_text(index, "error_class").map(String::from);
    ReviewStep {
        call: index,
        id: run.call_id(index),
        call_id: call.call_id.to_string(),
        kind: call.kind,
        name: call.name.as_deref().unwrap_or(call.kind.as_str()).into(),
        status: call.status,
        went_wrong: call.went_wrong,
        summary: error_class
            .into_iter()
            .chain(rastro_analysis::call_summary(run, index))
            .collect::<Vec<_>>()
            .join(" · "),
        duration_ms: run.row.duration_ms.map(|_| call.duration_ms()),
        cost_usd: call.spend.cost_usd,
        notes: notes.iter().filter(|row| row.is_on(call)).map(|row| row.note.clone()).collect(),
    }
}
