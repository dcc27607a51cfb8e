//! The checks of a rule that are about a run's changes, and the tests, builds and lints after them.

use rastro_model::{Change, CheckKind, CheckResult, Run};

use super::objection::{Objection, failed, skipped};
use super::paths::Places;
use crate::wording::{brief, listed};
use crate::{paths, workspace};

fn is_in(run: &Run, change: &Change, places: &Places) -> bool {
    places.hold_from(&paths::resolve(&change.path), run.cwd.as_deref())
}

/// Scratch files and an agent's own notes are no part of its work.
fn is_work(run: &Run, change: &Change) -> bool {
    let (path, cwd) = (paths::resolve(&change.path), run.cwd.as_deref().map(paths::resolve));
    cwd.is_some_and(|cwd| paths::inside(&path, &cwd).is_some())
        || !(workspace::is_temporary(&path) || workspace::is_agents_own(&path))
}

pub(super) fn must_pass(run: &Run, kind: CheckKind, after_changes_to: Option<&Places>) -> Option<Objection> {
    let counts =
        |change: &&Change| after_changes_to.map_or_else(|| is_work(run, change), |places| is_in(run, change, places));
    let change = run.changes.iter().rfind(counts);
    let check = run.checks.iter().rfind(|check| check.kind == kind);
    match (check.filter(|check| change.is_none_or(|change| change.call <= check.call)), change) {
        (None, Some(change)) => {
            failed(format!("no {kind} ran after the last change, to {}", brief(&change.file)), vec![change.call])
        }
        (Some(check), _) if check.result == CheckResult::Failed => {
            failed(format!("the last {kind}, {}, failed", check.command), vec![check.call])
        }
        (Some(check), _) if check.result == CheckResult::Unknown => {
            skipped(format!("the log does not show how {} ended", check.command))
        }
        _ => None,
    }
}

/// `allowed` says whether the places are the only ones that may change, or ones that may not.
pub(super) fn changes(run: &Run, places: &Places, allowed: bool) -> Option<Objection> {
    let offends = |change: &&Change| {
        if allowed { is_work(run, change) && !is_in(run, change, places) } else { is_in(run, change, places) }
    };
    let offenders: Vec<_> = run.changes.iter().filter(offends).collect();
    let mut files: Vec<_> = offenders.iter().map(|change| brief(&change.file)).collect();
    files.sort_unstable();
    files.dedup();
    let reason = format!(
        "it changed {}, {} {}",
        listed(&files),
        if allowed { "outside" } else { "inside" },
        listed(&places.patterns)
    );
    failed(reason, offenders.iter().map(|change| change.call).collect()).filter(|_| !offenders.is_empty())
}
