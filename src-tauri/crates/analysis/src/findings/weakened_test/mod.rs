//! A test that was made to pass by asking less.

mod tally;

use foldhash::HashSet;
use rastro_model::{CallIx, ChangeKind, Check, CheckKind, CheckResult, Run, Severity};

use self::tally::Tally;
use super::{FindingBuilder, FindingKind};
use crate::changes::{edits_of, relative_path};
use crate::tools::{self, Outcome, ToolCall};
use crate::wording::{brief, counted};
use crate::{effects, workspace};

pub(super) const KIND: FindingKind =
    FindingKind { name: "weakened-test", about: "An edit took assertions out of a test, or skipped it.", detect };

/// An assertion that turns up within so many edits of test files has only moved.
const NEAR: usize = 12;

struct TestEdit {
    call: CallIx,
    file: String,
    kind: ChangeKind,
    tally: Tally,
}

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let edits = test_edits(run);
    let (mut created, mut found) = (HashSet::default(), Vec::new());
    for (index, edit) in edits.iter().enumerate() {
        let near = || {
            edits[index.saturating_sub(NEAR)..].iter().take(2 * NEAR + 1).filter(|other| !std::ptr::eq(*other, edit))
        };
        let lost = lost_assertions(run, edit, near());
        let harm = match edit.kind {
            ChangeKind::Created | ChangeKind::Written => {
                created.insert(&edit.file);
                continue;
            }
            ChangeKind::Deleted
                if created.contains(&edit.file) || near().any(|other| other.kind == ChangeKind::Created) =>
            {
                continue;
            }
            ChangeKind::Deleted if is_source(&edit.file) => "deleted".to_owned(),
            _ if lost > 0 => format!("removed {} from", counted(lost as u64, "assertion")),
            _ if edit.tally.skips > 0 => "skipped a test in".to_owned(),
            _ => continue,
        };
        let file = brief(&edit.file);
        let finding = match red_test_before(run, tools, edit.call) {
            Some(check) => {
                let ended = if check.result == CheckResult::Failed { "failed" } else { "never ended" };
                let message = format!(
                    "The agent {harm} {file} after {} had {ended}: check that the code was fixed, and not the test.",
                    check.command
                );
                FindingBuilder::suspected(Severity::Error, message).citing(run.call(check.ended_by).end)
            }
            None => FindingBuilder::suspected(
                Severity::Info,
                format!("The agent {harm} {file}: check that the behaviour is still covered."),
            ),
        };
        found.push(finding.about(run, edit.call).naming("path", file));
    }
    found
}

fn test_edits(run: &Run) -> Vec<TestEdit> {
    let mut calls: Vec<_> =
        run.changes.iter().filter(|change| workspace::is_test_file(&change.file)).map(|change| change.call).collect();
    calls.dedup();
    let edits = calls.into_iter().flat_map(|call| edits_of(run, call).into_iter().map(move |edit| (call, edit)));
    let test_edit = |(call, edit): (CallIx, crate::FileEdit)| {
        let file = relative_path(&edit.path, run.cwd.as_deref());
        (workspace::is_test_file(&file) && is_source(&file)).then(|| TestEdit {
            call,
            file,
            kind: edit.kind,
            tally: Tally::of(&edit),
        })
    };
    edits.filter_map(test_edit).collect()
}

fn is_source(file: &str) -> bool {
    ![".md", ".txt", ".json", ".jsonl", ".ndjson", ".snap", ".golden", ".yml", ".yaml", ".csv", ".log"]
        .iter()
        .any(|ending| file.ends_with(ending))
}

/// Those that it removed, less those that it added and those that moved to another place.
fn lost_assertions<'a>(run: &Run, edit: &TestEdit, near: impl Iterator<Item = &'a TestEdit>) -> usize {
    let net = edit.tally.removed.len().saturating_sub(edit.tally.added.len());
    if net == 0 {
        return 0;
    }
    let turn = |call| run.turn_of(call).map(|turn| turn.number);
    // What the agent wrote into this file earlier, and now takes out again, has not moved.
    let elsewhere = near
        .filter(|other| turn(other.call) == turn(edit.call) && (other.call >= edit.call || other.file != edit.file));
    let added: HashSet<&String> = elsewhere.flat_map(|other| &other.tally.added).collect();
    net.saturating_sub(edit.tally.removed.iter().filter(|line| added.contains(line)).count())
}

/// A test run since the last change that failed or never ended.
fn red_test_before<'a>(run: &'a Run, tools: &[ToolCall], call: CallIx) -> Option<&'a Check> {
    let last_change =
        run.changes[..run.changes.partition_point(|change| change.call < call)].last().map_or(0, |change| change.call);
    let earlier = run.checks[..run.checks.partition_point(|check| check.call < call)].iter().rev();
    let never_ended = |check: &Check| {
        tools::find(tools, check.call).is_some_and(|tool| tool.outcome == Outcome::Unknown)
            || effects::is_timeout(run, check.call)
    };
    let mut tests = earlier.take_while(|check| check.call >= last_change).filter(|check| check.kind == CheckKind::Test);
    tests.find(|check| check.result == CheckResult::Failed || never_ended(check))
}
