//! Splits runs into series by their name, their models or a label, each with the filter that finds its runs again.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rastro_model::RunRow;
use rastro_model::filter::Filter;
use rastro_model::fold::fold;
use serde_json::Value;

/// As many as colours can be told apart. But for the newest, the smaller ones become one more series.
const MOST_SERIES: usize = 5;
const MOST_LABELS: usize = 40;

pub(super) struct Group<'a> {
    /// Absent for the runs that have no value, together with those of the smaller series.
    pub value: Option<String>,
    pub filter: String,
    pub runs: Vec<&'a RunRow>,
}

/// The term of the filter language for "this field has this value".
pub fn filter_term(field: &str, value: Option<&str>) -> String {
    value.map_or_else(|| format!("-has:{field}"), |value| format!("{field}:{}", Filter::quote(value)))
}

fn is_plain(letter: char) -> bool {
    letter.is_alphanumeric() || "_-.".contains(letter)
}

/// The keys that these runs can be split by, and the one that is likely to tell most: a label with a few values.
pub(super) fn keys(runs: &[&RunRow]) -> (Vec<String>, String) {
    let mut labels = BTreeMap::<&str, (usize, HashSet<Cow<str>>)>::new();
    for (key, value) in runs.iter().filter_map(|run| run.labels.as_ref()).flatten() {
        if let Some(text) = scalar(value).filter(|_| key.chars().all(is_plain)) {
            let (count, values) = labels.entry(key).or_default();
            *count += 1;
            if values.len() <= MOST_SERIES {
                values.insert(text);
            }
        }
    }
    let mut labels: Vec<_> = labels.into_iter().map(|(key, (count, values))| (key, count, values.len())).collect();
    labels.sort_by_key(|(_, count, _)| Reverse(*count));
    labels.truncate(MOST_LABELS);
    let telling = labels.iter().find(|(_, count, values)| (2..=MOST_SERIES).contains(values) && count * 2 > runs.len());
    let keys =
        ["name".into(), "models".into()].into_iter().chain(labels.iter().map(|(key, ..)| format!("labels.{key}")));
    (keys.collect(), telling.map_or("name".into(), |(key, ..)| format!("labels.{key}")))
}

/// The series in the order in which they first appear.
pub(super) fn groups<'a>(runs: &[&'a RunRow], key: &str) -> Vec<Group<'a>> {
    let mut by_spelling = HashMap::<_, Vec<&RunRow>>::default();
    runs.iter().for_each(|run| by_spelling.entry(values(run, key)).or_default().push(run));
    let mut rest = by_spelling.remove(&Vec::new()).unwrap_or_default();

    // Filters ignore letter case and accents, so series must too.
    let mut spellings: Vec<_> = by_spelling.into_iter().collect();
    spellings.sort_by(|a, b| a.0.cmp(&b.0));
    let mut series = BTreeMap::<BTreeSet<String>, (String, Vec<&RunRow>)>::new();
    for (values, runs) in spellings {
        let folded = values.iter().map(|value| fold(value).into_owned()).collect();
        series.entry(folded).or_insert_with(|| (values.join(" + "), Vec::new())).1.extend(runs);
    }
    let combinations: Vec<_> = series.keys().cloned().collect();
    let mut series: Vec<_> = series.into_iter().collect();
    // What has just changed is what the user came to see, however few runs it has yet.
    let began = |runs: &[&RunRow]| runs.iter().filter_map(|run| run.started_at).min();
    let newest = series.iter().filter_map(|(_, (_, runs))| began(runs)).max();
    series.sort_by_cached_key(|(_, (_, runs))| {
        Reverse((newest.is_some() && began(runs) == newest, runs.len(), began(runs)))
    });
    rest.extend(series.drain(series.len().min(MOST_SERIES)..).flat_map(|(_, (_, runs))| runs));
    series.sort_by_cached_key(|(_, (_, runs))| began(runs));

    let mut groups: Vec<_> = series
        .into_iter()
        .map(|(values, (value, runs))| Group { value: Some(value), filter: exactly(key, &values, &combinations), runs })
        .collect();
    if !rest.is_empty() {
        let negated =
            |filter: &String| if filter.contains(' ') { format!("-({filter})") } else { format!("-{filter}") };
        let filter = groups.iter().map(|group| negated(&group.filter)).collect::<Vec<_>>().join(" ");
        groups.push(Group { value: None, filter, runs: rest });
    }
    groups
}

/// A run may have several models, and belongs to the series of just those.
fn exactly(key: &str, values: &BTreeSet<String>, combinations: &[BTreeSet<String>]) -> String {
    let wider = combinations.iter().filter(|other| other.is_superset(values));
    let extra: BTreeSet<_> = wider.flat_map(|other| other.difference(values)).collect();
    let wanted = values.iter().map(|value| filter_term(key, Some(value)));
    let unwanted = extra.into_iter().map(|value| format!("-{}", filter_term(key, Some(value))));
    wanted.chain(unwanted).collect::<Vec<_>>().join(" ")
}

fn values<'a>(run: &'a RunRow, key: &str) -> Vec<Cow<'a, str>> {
    match key.strip_prefix("labels.") {
        Some(label) => run.labels.as_ref().and_then(|labels| scalar(labels.get(label)?)).into_iter().collect(),
        None if key == "models" => run.models.iter().map(Cow::from).collect(),
        None => run.name.iter().map(Cow::from).collect(),
    }
}

fn scalar(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}
