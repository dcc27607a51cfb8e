//! What can be told from the free text of conditions.

use foldhash::{HashMap, HashSet};

use crate::graph::file::plain;

/// Each comparison as the one that it affirms or denies, the longer spellings first.
const COMPARISONS: &[(&str, &str, bool)] = &[
    (">=", "<", false),
    ("≥", "<", false),
    ("<=", ">", false),
    ("≤", ">", false),
    ("!==", "=", false),
    ("!=", "=", false),
    ("≠", "=", false),
    ("===", "=", true),
    ("==", "=", true),
    ("=", "=", true),
    ("<", "<", true),
    (">", ">", true),
];

/// Whether the condition holds the outcome as a whole word.
pub fn covers(condition: &str, outcome: &str) -> bool {
    let (condition, outcome) = (plain(condition), plain(outcome));
    let is_edge = |letter: Option<char>| letter.is_none_or(|letter| !letter.is_alphanumeric() && letter != '_');
    condition.match_indices(&outcome).any(|(at, _)| {
        is_edge(condition[..at].chars().next_back()) && is_edge(condition[at + outcome.len()..].chars().next())
    })
}

/// A decision's conditions by the words in them, so that each outcome is tried only on the few that may hold it.
pub struct WordIndex<'a> {
    all: Vec<&'a str>,
    by_word: HashMap<String, Vec<&'a str>>,
}

fn words(text: &str) -> Vec<String> {
    let is_edge = |letter: char| !letter.is_alphanumeric() && letter != '_';
    plain(text).split(is_edge).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

impl<'a> WordIndex<'a> {
    pub fn of(conditions: impl Iterator<Item = &'a str>) -> Self {
        let (all, mut by_word) = (conditions.collect::<Vec<_>>(), HashMap::<_, Vec<_>>::default());
        for &condition in &all {
            words(condition).into_iter().for_each(|word| by_word.entry(word).or_default().push(condition));
        }
        Self { all, by_word }
    }

    pub fn covers(&self, outcome: &str) -> bool {
        let holders = words(outcome).into_iter().map(|word| self.by_word.get(&word).map_or(&[][..], Vec::as_slice));
        holders.min_by_key(|it| it.len()).unwrap_or(&self.all).iter().any(|condition| covers(condition, outcome))
    }
}

/// Whether one of the conditions holds exactly when another does not.
pub fn has_complements<'a>(conditions: impl Iterator<Item = &'a str>) -> bool {
    let claims: HashSet<(String, bool)> = conditions.map(claim).collect();
    claims.iter().any(|(subject, holds)| claims.contains(&(subject.clone(), !holds)))
}

/// A condition as a subject, and whether it affirms it: `a >= 8` denies `a<8`.
fn claim(condition: &str) -> (String, bool) {
    let text = plain(condition).replace(['(', ')'], " ");
    let mut words: Vec<&str> = text.split_whitespace().collect();
    let is_compound = text.contains(['&', '|']) || words.iter().any(|word| matches!(*word, "and" | "or" | "ou"));
    let mut holds = true;
    if is_compound {
        // Only a denial of the whole is understood: `not (a and b)`.
        let whole = plain(condition).replace(' ', "");
        let inside = ["not(", "nao(", "!("].iter().find_map(|denial| whole.strip_prefix(denial)?.strip_suffix(')'));
        return inside
            .filter(|inside| !inside.contains(')'))
            .map_or((whole.clone(), true), |inside| (inside.into(), false));
    }
    if let Some(at) = words.iter().position(|word| matches!(*word, "not" | "nao")) {
        words.remove(at);
        holds = false;
    }
    let mut subject = words.concat();
    if subject.starts_with('!') && !subject.starts_with("!=") {
        subject.remove(0);
        holds = !holds;
    }
    if let Some((sign, affirmed, affirms)) = COMPARISONS.iter().find(|(sign, ..)| subject.contains(sign)) {
        subject = subject.replacen(sign, affirmed, 1);
        holds = holds == *affirms;
    }
    match subject.strip_suffix("=false") {
        Some(flag) => (flag.to_owned(), !holds),
        None => (subject.strip_suffix("=true").unwrap_or(&subject).to_owned(), holds),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complements_are_told_from_near_misses() {
        let pairs = [
            ("busy", "not busy", true),
            ("pronto", "Não pronto", true),
            ("ok", "!ok", true),
            ("score >= 8", "score<8", true),
            ("n <= 3", "n > 3", true),
            ("a == 1", "a != 1", true),
            ("ok == true", "ok == false", true),
            ("a and b", "not (a and b)", true),
            ("score > 8", "score < 8", false),
            ("score >= 8", "score < 7", false),
            ("a >= 8", "b < 8", false),
            ("a and b", "not a and b", false),
            ("a >= 1 and b", "a < 1 and b", false),
            ("approved", "rejected", false),
        ];
        for (one, other, expected) in pairs {
            assert_eq!(has_complements([one, other].into_iter()), expected, "{one} / {other}");
        }
    }

    #[test]
    fn an_outcome_is_covered_as_a_whole_word() {
        assert!(covers("verdict == 'Approved'", "approved"));
        assert!(covers("revisão pendente", "revisao"));
        assert!(!covers("disapproved", "approved"));
        assert!(!covers("not_approved", "approved"));
    }
}
