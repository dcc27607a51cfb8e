//! What was asked, what changed, and how the checks ended.

use rastro_model::{Check, CheckKind, CheckResult, Finding, LastCheck, Run, Severity};

use super::sentence::Sentence;
use crate::files_changed;
use crate::wording::{brief, counted, listed};

const QUOTED_LETTERS: usize = 100;
const CLAIM: &str = "unsupported-claim";

/// Of some of the run's checks, the last test, build and lint.
pub fn last_checks(run: &Run, checks: &[Check]) -> Vec<LastCheck> {
    let last_of = |&kind: &CheckKind| {
        let of_kind = || checks.iter().rev().filter(move |check| check.kind == kind);
        let call = of_kind().next()?.call;
        // Of several in one command, one that failed stands for all.
        let last = of_kind().take_while(|check| check.call == call).min_by_key(|check| check.result)?;
        let alike = of_kind().filter(|check| check.command == last.command);
        Some(LastCheck {
            check: kind,
            result: last.result,
            call_id: run.call(call).call_id.to_string(),
            command: last.command.clone(),
            changes_since: (run.changes.len() - run.changes.partition_point(|change| change.call <= call)) as u32,
            times: alike.take_while(|check| check.result == last.result).count() as u32,
            call,
            wider_failure: wider_failure(last, of_kind()).map(|wider| (wider.call, wider.command.clone())),
        })
    };
    CheckKind::ALL.iter().filter_map(last_of).collect()
}

/// `go test ./...` is wider than `go test ./cart`, and `pytest -q` than `pytest tests/a.py`. The latest comes first.
fn wider_failure<'a>(last: &Check, mut earlier: impl Iterator<Item = &'a Check>) -> Option<&'a Check> {
    fn scope(check: &Check) -> Vec<&str> {
        check
            .command
            .split_whitespace()
            .filter(|word| !word.starts_with('-') && !matches!(*word, "." | "./..."))
            .collect()
    }
    let own = scope(last);
    let is_wider = |check: &&Check| scope(check).len() < own.len() && own.starts_with(&scope(check));
    earlier.find(is_wider).filter(|wider| wider.result == CheckResult::Failed && last.result == CheckResult::Passed)
}

pub(super) fn asked(run: &Run) -> Option<Sentence> {
    let prompt = run.event(run.turns.iter().find_map(|turn| turn.prompt)?).speech().filter(|it| !it.is_data)?;
    let follow_ups = Some(run.turns.len() as u64 - 1).filter(|&more| more > 0 && run.changes.is_empty());
    let follow_ups = follow_ups.map(|more| format!(", with {}", counted(more, "follow-up"))).unwrap_or_default();
    Some(Sentence::opening(&format!("Asked: {}{follow_ups}", quoted(&prompt.text))))
}

/// The first words of a text, on one line.
fn quoted(text: &str) -> String {
    let mut line = String::new();
    for word in text.split_whitespace().filter(|word| !word.chars().all(|letter| letter == '#')) {
        let room = QUOTED_LETTERS.saturating_sub(line.chars().count());
        if word.chars().nth(room).is_some() {
            line.extend(word.chars().take(if line.is_empty() { room } else { 0 }));
            return format!("\"{}…\"", line.trim_end());
        }
        line.extend([word, " "]);
    }
    format!("\"{}\"", line.trim_end().trim_end_matches('.'))
}

pub(super) fn changed(run: &Run) -> Option<Sentence> {
    let last = run.changes.last()?;
    let files = match files_changed(run) {
        1 => brief(&last.file),
        files => counted(files as u64, "file"),
    };
    let sum =
        |lines: fn(&rastro_model::Change) -> Option<u32>| run.changes.iter().filter_map(lines).map(u64::from).sum();
    let lines = match (sum(|change| change.added), sum(|change| change.removed)) {
        (0_u64, 0_u64) => String::new(),
        (added, 0) => format!(" (+{added})"),
        (added, removed) => format!(" (+{added} −{removed})"),
    };
    let turns = if run.turns.len() > 1 { format!(" over {} turns", run.turns.len()) } else { String::new() };
    Some(Sentence::opening("Changed ").link(files, Some(last.call)).text(lines + &turns))
}

/// What passed, in one sentence, and what did not, in another.
pub(super) fn checked(run: &Run, checks: &[LastCheck]) -> Vec<Sentence> {
    let (passed, mut others): (Vec<_>, Vec<_>) = checks.iter().partition(|check| check.result == CheckResult::Passed);
    // Beside a test, a build or a lint that told nothing is not worth a word.
    let has_test = checks.iter().any(|check| check.check == CheckKind::Test);
    others.retain(|check| check.result == CheckResult::Failed || check.check == CheckKind::Test || !has_test);
    let mut sentences = Vec::new();
    if let Some(stalest) = passed.iter().max_by_key(|check| check.changes_since) {
        let kinds: Vec<_> = passed.iter().map(|check| check.check.as_str()).collect();
        let fewest = passed.iter().map(|check| check.changes_since).min().unwrap_or_default();
        let since = match stalest.changes_since {
            0 => String::new(),
            changes if changes == fewest => format!(", with {} since", counted(changes, "change")),
            changes => format!(", with {} since the {}", counted(changes, "change"), stalest.check),
        };
        let last = Sentence::opening("The last ").link(listed(&kinds), Some(passed[0].call));
        sentences.push(last.text(" passed").text(since));
    }
    for (call, command) in passed.iter().filter_map(|check| check.wider_failure.as_ref()) {
        let wider = Sentence::opening("The wider ").link(brief(command), Some(*call));
        sentences.push(wider.text(" had failed, and was not run again"));
    }
    let claim = run.findings.iter().rfind(|finding| finding.finding == CLAIM && is_in_last_turn(run, finding));
    let mut told = others.iter().map(|check| outcome(check)).reduce(|all, one| all.text(", and ").then(one));
    if let Some(claim) = claim {
        told = match told {
            Some(failures) if claim.severity == Severity::Error => Some(claimed("The answer", claim).then(failures)),
            told => {
                sentences.extend(told);
                unsupported(run, "The answer", claim)
            }
        };
    }
    sentences.extend(told);
    sentences
}

fn outcome(check: &LastCheck) -> Sentence {
    let command = Sentence::default().link(brief(&check.command), Some(check.call));
    let since = Some(check.changes_since).filter(|&changes| changes > 0);
    let since = since.map(|changes| format!(", with {} since", counted(changes, "change"))).unwrap_or_default();
    match (check.result, check.times) {
        (CheckResult::Failed, ..=1) => command.text(" failed").text(since),
        (CheckResult::Failed, tries) => command.text(format!(" failed on its last {tries} tries")).text(since),
        _ => command.text(" gave no clear result"),
    }
}

fn turn_of(finding: &Finding) -> Option<u64> {
    finding.names.get("turn")?.as_u64()
}

fn is_in_last_turn(run: &Run, finding: &Finding) -> bool {
    turn_of(finding).is_none_or(|turn| turn == run.turns.len() as u64)
}

/// A claim in the last turn is told beside the checks.
pub(super) fn earlier_claim(run: &Run, finding: &Finding) -> Option<Sentence> {
    let turn = turn_of(finding).filter(|_| !is_in_last_turn(run, finding))?;
    unsupported(run, &format!("The answer of turn {turn}"), finding)
}

fn claimed(subject: &str, finding: &Finding) -> Sentence {
    Sentence::opening(&match finding.names.get("claim").and_then(|claim| claim.as_str()) {
        Some(claim) => format!("{subject} says {}, but ", quoted(claim)),
        None => format!("{subject} seems to claim success, but "),
    })
}

fn unsupported(run: &Run, subject: &str, finding: &Finding) -> Option<Sentence> {
    let claim = claimed(subject, finding);
    if finding.severity != Severity::Error {
        return Some(claim.text("the log shows no test"));
    }
    let check = run.check_of(finding.call?)?;
    Some(claim.link(brief(&check.command), Some(check.call)).text(" had failed"))
}
