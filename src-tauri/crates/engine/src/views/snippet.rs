//! An event on one line, with what a search matched brought to the front and marked.

use std::borrow::Cow;

use rastro_model::Json;
use rastro_model::fold::fold;

use super::brief;

const LINE_BYTES: usize = 300;
/// How many letters are kept before a match deep inside a value.
const LEAD: usize = 16;
/// They say little at a glance, so they are shown only when they match.
const DULL_KEYS: [&str; 7] = ["event_id", "run_id", "call_id", "parent_id", "meta", "untimed", "graph"];

/// The fields but those `shown_elsewhere`. `texts` are folded.
pub(crate) fn fields(entries: &[(Cow<'_, str>, Json<'_>)], shown_elsewhere: &[&str], texts: &[String]) -> String {
    let (mut matching, mut others) = (Vec::new(), Vec::new());
    for (key, value) in entries.iter().filter(|(key, value)| !shown_elsewhere.contains(&&**key) && !value.is_null()) {
        let mut scalars = value.scalars().take_while(|_| !texts.is_empty());
        match scalars.find_map(|scalar| around_match(&scalar.as_text()?, texts)) {
            Some(text) => matching.push(format!("{}: {text}", brief(key))),
            None if DULL_KEYS.contains(&&**key) => {}
            None => others.push((key, value)),
        }
    }
    let others = others.into_iter().map(|(key, value)| {
        let is_short_text = value.is_string() && value.raw().len() <= 16 * LINE_BYTES;
        let text = if is_short_text { value.as_str().unwrap_or_default() } else { value.raw().into() };
        format!("{}: {}", brief(key), brief(&text))
    });
    let mut line = String::new();
    for field in matching.into_iter().chain(others) {
        if line.len() > LINE_BYTES {
            break;
        }
        line += if line.is_empty() { "" } else { " · " };
        line += &field;
    }
    line
}

fn around_match(value: &str, texts: &[String]) -> Option<String> {
    let folded = fold(value);
    let found = texts.iter().filter_map(|text| folded.find(text)).min()?;
    let at = if value.is_ascii() { found } else { offsets(value).find(|&(_, folded)| folded >= found)?.0 };
    let start = value[..at].char_indices().nth_back(LEAD).map_or(0, |(start, _)| start);
    Some(format!("{}{}", if start > 0 { "…" } else { "" }, brief(&value[start..])))
}

/// Where each letter starts, in the text and in its folded form.
fn offsets(text: &str) -> impl Iterator<Item = (usize, usize)> {
    text.char_indices().scan(0, |folded, (at, letter)| {
        let start = *folded;
        *folded += fold(letter.encode_utf8(&mut [0; 4])).len();
        Some((at, start))
    })
}

/// A short line in pieces that are by turns plain and matched.
pub(super) fn marked(line: &str, texts: &[String]) -> Vec<String> {
    let mut pieces = vec![String::new()];
    if texts.is_empty() {
        return vec![line.to_owned()];
    }
    let folded = fold(line);
    let mut is_matched = vec![false; folded.len()];
    for (at, text) in texts.iter().flat_map(|text| folded.match_indices(text)) {
        is_matched[at..at + text.len()].fill(true);
    }
    for ((_, at), letter) in offsets(line).zip(line.chars()) {
        let in_match = pieces.len() % 2 == 0;
        // A loose accent folds to nothing, and stays with its letter.
        let is_accent = !letter.is_ascii() && fold(letter.encode_utf8(&mut [0; 4])).is_empty();
        if !is_accent && is_matched[at] != in_match {
            pieces.push(String::new());
        }
        pieces.last_mut().into_iter().for_each(|piece| piece.push(letter));
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_are_marked_whatever_their_case_and_accents() {
        assert_eq!(marked("A PublicaÇÃO saiu", &["cacao".into()]), ["A Publi", "caÇÃO", " saiu"]);
        assert_eq!(marked("cafe\u{301} İx", &["cafe".into(), "x".into()]), ["", "cafe\u{301}", " İ", "x"]);
    }

    #[test]
    fn a_match_deep_in_a_value_comes_first() {
        let event = format!(r#"{{"type":"x","a":1,"output":{{"text":"{} NEEDLE end"}}}}"#, "é".repeat(5000));
        let entries: Vec<_> = Json::trusted(&event).entries().collect();
        assert_eq!(
            fields(&entries, &["type"], &["needle".into()]),
            format!("output: …{} NEEDLE end · a: 1", "é".repeat(16))
        );
    }
}
