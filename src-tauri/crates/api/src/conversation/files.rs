//! The files that a run or a turn changed, and the diffs of one of them.

use std::collections::HashMap;

use rastro_analysis::edits_of;
use rastro_engine::views::Edits;
use rastro_engine::{Engine, Job, Listing, OpenRun, Query, Result};
use rastro_model::filter::Filter;
use rastro_model::id::Ids;
use rastro_model::{CallId, Change, ChangeKind, CheckResult, Json, RunId, Timestamp};
use serde::Serialize;
use ts_rs::TS;

const MOST_FILES: usize = 500;
const MOST_DIFFS: usize = 40;
const MOST_OTHER_RUNS: usize = 5;

#[derive(Debug, Serialize, TS)]
pub struct ChangedFiles {
    pub total: usize,
    /// In order of their first change.
    pub files: Vec<ChangedFile>,
}

#[derive(Debug, Serialize, TS)]
pub struct ChangedFile {
    /// Its path from the run's working folder, if it lies inside.
    pub file: String,
    /// What became of it, all in all.
    pub change: ChangeKind,
    pub added: u64,
    pub removed: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct FileHistory {
    /// As logged.
    pub path: String,
    /// The turns in which it changed, and the one whose changes these are. A run may have no turns.
    pub turns: Vec<u32>,
    pub turn: Option<u32>,
    pub diffs: Vec<FileDiff>,
    pub diffs_left_out: usize,
    /// Whether any check passed after the last of these changes. Absent if the run has no check at all.
    pub is_checked: Option<bool>,
}

#[derive(Debug, Serialize, TS)]
pub struct FileDiff {
    pub call: CallId,
    pub change: ChangeKind,
    /// The command that wrote the file, where the log shows no lines.
    pub summary: Option<String>,
    pub edits: Option<Edits>,
}

#[derive(Debug, Serialize, TS)]
pub struct OtherRun {
    pub run_id: RunId,
    pub name: Option<String>,
    pub started_at: Option<Timestamp>,
}

fn turn_of(run: &OpenRun, change: &Change) -> Option<u32> {
    run.turn_of(change.call).map(|turn| turn.number)
}

pub(crate) fn changed_files(run: &OpenRun, turn: Option<u32>) -> ChangedFiles {
    let (mut files, mut positions) = (Vec::<ChangedFile>::new(), HashMap::new());
    for change in run.changes.iter().filter(|change| turn.is_none() || turn_of(run, change) == turn) {
        let position = *positions.entry(&change.file).or_insert_with(|| {
            files.push(ChangedFile { file: change.file.clone(), change: change.kind, added: 0, removed: 0 });
            files.len() - 1
        });
        let file = &mut files[position];
        if change.kind == ChangeKind::Deleted || file.change == ChangeKind::Deleted {
            file.change = change.kind;
        }
        file.added += u64::from(change.added.unwrap_or(0));
        file.removed += u64::from(change.removed.unwrap_or(0));
    }
    let total = files.len();
    files.truncate(MOST_FILES);
    ChangedFiles { total, files }
}

/// The changes of a file in one turn: by default, the last that has any.
pub(crate) fn history(run: &OpenRun, file: &str, turn: Option<u32>) -> Option<FileHistory> {
    let all: Vec<_> = run.changes.iter().filter(|change| change.file == file).collect();
    let mut turns: Vec<_> = all.iter().filter_map(|change| turn_of(run, change)).collect();
    turns.sort_unstable();
    turns.dedup();
    let turn = turn.filter(|turn| turns.contains(turn)).or(turns.last().copied());
    let mut changes: Vec<_> = all.into_iter().filter(|change| turn_of(run, change) == turn).collect();
    changes.dedup_by_key(|change| change.call);
    let last = *changes.last()?;
    let diff = |change: &&Change| {
        let spellings: Vec<_> = run.changes_of(change.call).iter().filter(|it| it.file == file).collect();
        let mut edits = edits_of(run, change.call);
        edits.retain(|edit| spellings.iter().any(|change| change.path == edit.path));
        let edits = Edits::of(&edits);
        let summary = edits.is_none().then(|| rastro_analysis::call_summary(run, change.call)).flatten();
        FileDiff { call: run.call_id(change.call), change: change.kind, summary, edits }
    };
    let diffs_left_out = changes.len().saturating_sub(MOST_DIFFS);
    let passed_since = run.checks.iter().any(|check| check.call >= last.call && check.result == CheckResult::Passed);
    Some(FileHistory {
        path: last.path.clone(),
        turns,
        turn,
        diffs: changes[diffs_left_out..].iter().map(diff).collect(),
        diffs_left_out,
        is_checked: (!run.checks.is_empty()).then_some(passed_since),
    })
}

/// The latest other runs that changed the file at this path.
pub(crate) fn also_changed_by(engine: &Engine, run_id: &str, path: &str, job: &Job) -> Result<Vec<OtherRun>> {
    // A relative path may lie in any project.
    if !path.starts_with(['/', '\\']) && path.get(1..2) != Some(":") {
        return Ok(Vec::new());
    }
    let filter = Filter::parse(&format!("path:{}", Filter::quote(path)))?;
    let groups =
        engine.list(Listing::Changes, &Query { filter, group_by: vec!["run_id".into()], ..Query::default() }, job)?;
    let ids = groups.iter().rev().filter_map(|group| Json::trusted(group).text("run_id"));
    let ids: Vec<_> = ids.filter(|other| other != run_id).take(MOST_OTHER_RUNS).collect();
    let runs = if ids.is_empty() { Vec::new() } else { engine.runs(&Filter::default(), job)? };
    let runs = runs.iter().rev().filter(|run| ids.iter().any(|id| *id == run.run_id));
    Ok(runs
        .map(|run| OtherRun { run_id: run.run_id.as_str().into(), name: run.name.clone(), started_at: run.started_at })
        .collect())
}
