//! What can be told from the free text of conditions.

use foldhash::{HashMap, HashSet};

use crate::graphs::file::plain;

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

/// Words that deny what follows them.
const DENIALS: &[&str] = &["not", "no", "non", "never", "neither", "nor", "unless", "except", "nao", "nem", "exceto"];

/// Where a denial stops, unless brackets carry it on.
const CONNECTIVES: &[&str] = &["and", "or", "but", "e", "ou", "mas", "&", "|", ",", ";"];

/// Whether the condition holds the outcome as a whole word that it does not deny.
pub fn covers(condition: &str, outcome: &str) -> bool {
    let (condition, outcome) = (plain(condition), plain(outcome));
    let is_edge = |letter: Option<char>| letter.is_none_or(|letter| !is_in_word(letter));
    condition.match_indices(&outcome).any(|(at, _)| {
        let (before, after) = (&condition[..at], &condition[at + outcome.len()..]);
        is_edge(before.chars().next_back()) && is_edge(after.chars().next()) && ends_denied(before) == is_false(after)
    })
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Whether what follows this text is denied, as after `not`, `!`, `x !=` or `x not in ('a',`.
fn ends_denied(text: &str) -> bool {
    let text = text.replace("n't", " not").replace("n’t", " not").replace("<>", "!");
    // For each open bracket, whether its present clause is denied.
    let mut clauses = vec![false];
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len());
        let (token, later) = rest.split_at(word.max(first.len_utf8()));
        let last = clauses.len() - 1;
        match token {
            "(" | "[" | "{" => clauses.push(false),
            ")" | "]" | "}" if last > 0 => drop(clauses.pop()),
            "nor" | "nem" => clauses[last] = true,
            "!" | "≠" | "¬" => clauses[last] ^= true,
            _ if DENIALS.contains(&token) => clauses[last] ^= true,
            _ if CONNECTIVES.contains(&token) => clauses[last] = false,
            _ => {}
        }
        rest = later;
    }
    clauses.into_iter().fold(false, |outer, inner| outer != inner)
}

/// Whether the text goes on as in `== false` or `is not true`.
fn is_false(text: &str) -> bool {
    let text = text.replace([' ', '\'', '"', ']'], "");
    ["=false", "==false", "===false", "isfalse", "!=true", "!==true", "isnottrue"].iter().any(|it| text.starts_with(it))
}

/// A decision's conditions by the words in them, so that each outcome is tried only on the few that may hold it.
pub struct WordIndex<'a> {
    all: Vec<&'a str>,
    by_word: HashMap<String, Vec<&'a str>>,
}

fn words(text: &str) -> Vec<String> {
    plain(text).split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty()).map(str::to_owned).collect()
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

    #[test]
    fn a_denied_outcome_is_not_covered() {
        let denied = [
            "not approved",
            "Não approved",
            "!approved",
            "verdict != 'approved'",
            "is not yet approved",
            "isn't approved",
            "not (late or approved)",
            "x not in ['late', 'approved']",
            "neither late nor approved",
            "approved == false",
            "state['approved'] is False",
            "late and not approved",
            "non-approved",
        ];
        denied.iter().for_each(|condition| assert!(!covers(condition, "approved"), "{condition}"));
        let affirmed = [
            "not late and approved",
            "approved and not late",
            "not (late) or approved",
            "not not approved",
            "n != 3 && approved",
            "not late, approved",
            "approved != false",
            "notably approved",
        ];
        affirmed.iter().for_each(|condition| assert!(covers(condition, "approved"), "{condition}"));
        assert!(covers("not found", "not found") && covers("no", "no") && covers("yes or no", "no"));
    }
}
