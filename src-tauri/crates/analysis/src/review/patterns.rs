//! Once is chance; three runs make a pattern.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rastro_model::RunRow;
use rastro_model::review::{Note, Pattern, PatternKind};

const THRESHOLD: usize = 3;
const EXAMPLES: usize = 5;

/// The most widespread first. Notes on other runs than these are left out.
pub fn patterns(runs: &[&RunRow], notes: &[Note]) -> Vec<Pattern> {
    let mut patterns: Vec<_> = occurrences(runs, notes)
        .into_iter()
        .filter(|(_, runs)| runs.len() >= THRESHOLD)
        .map(|((kind, pattern), runs)| Pattern {
            pattern,
            kind,
            runs: runs.len(),
            examples: runs.iter().take(EXAMPLES).map(|run| run.run_id.clone()).collect(),
        })
        .collect();
    patterns.sort_by_key(|pattern| Reverse(pattern.runs));
    patterns
}

/// The latest first.
pub fn runs_of_pattern<'a>(runs: &[&'a RunRow], notes: &[Note], kind: PatternKind, pattern: &str) -> Vec<&'a RunRow> {
    occurrences(runs, notes).remove(&(kind, pattern.into())).unwrap_or_default()
}

fn occurrences<'a>(runs: &[&'a RunRow], notes: &[Note]) -> BTreeMap<(PatternKind, String), Vec<&'a RunRow>> {
    let mut tags = foldhash::HashMap::<&str, Vec<String>>::default();
    for note in notes {
        tags.entry(&note.run_id).or_default().extend(note.tag.as_ref().map(|tag| tag.to_lowercase()));
    }
    let mut latest_first = runs.to_vec();
    latest_first.sort_by_key(|run| Reverse(run.started_at));

    let mut found = BTreeMap::<_, Vec<&RunRow>>::new();
    for run in latest_first {
        let tags = tags.remove(run.run_id.as_str()).into_iter().flatten().map(|tag| (PatternKind::Tag, tag));
        let findings = run.findings.iter().map(|count| (PatternKind::Finding, count.finding.clone()));
        for key in tags.chain(findings) {
            let runs = found.entry(key).or_default();
            if runs.last().is_none_or(|last| last.run_id != run.run_id) {
                runs.push(run);
            }
        }
    }
    found
}
