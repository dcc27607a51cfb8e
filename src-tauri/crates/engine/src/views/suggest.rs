//! Help with typing: a filter's faults, its completions, and the palette's runs and calls.

use std::cmp::Reverse;

use foldhash::HashMap;
use rastro_model::filter::Filter;
use rastro_model::fold::fold;
use rastro_model::{CallKind, CallStatus, Json, RunRow, RunStatus};
use serde::Serialize;
use ts_rs::TS;

use super::Views;
use super::detail::{CallLink, link};
use super::runs::{RunListRow, row};
use crate::{Listing, OpenRun, Result, to_json};

const MOST_SUGGESTIONS: usize = 10;
const MOST_FOUND: usize = 8;
/// Completions are drawn from the open run's first events and from the newest runs, so that they keep up with typing.
const EVENTS_READ: usize = 400;
const RUNS_READ: usize = 400;
const LONGEST_VALUE: usize = 120;
const MOST_DEPTH: usize = 3;
const MOST_MEMBERS: usize = 40;

/// Offered first, in this order.
const COMMON_FIELDS: [(&str, &str); 13] = [
    ("status:", "of a run or a call"),
    ("tool:", "calls of a tool"),
    ("model:", "calls of a model"),
    ("type:", "events of a type"),
    ("finding:", "what Rastro noticed"),
    ("name:", "of a run or a call"),
    ("error_class:", "why a call failed"),
    ("duration_ms>", "such as 2s or 1m"),
    ("cost_usd>", "in dollars"),
    ("has:", "a field is there"),
    ("kind:", "of a call"),
    ("at>", "such as 2026-03-02T10:00:00Z"),
    ("calls(", "calls(tool:search)>10"),
];

#[derive(Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct FilterProblem {
    pub message: String,
    /// In UTF-16 units, as the page counts.
    pub at: usize,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Suggestion {
    pub term: String,
    pub hint: &'static str,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Lookup {
    pub runs: Vec<RunListRow>,
    pub calls: Vec<CallLink>,
    /// What was typed can be searched for as it is.
    pub is_filter: bool,
}

pub fn check_filter(filter: &str) -> Option<FilterProblem> {
    let error = Filter::parse(filter).err()?;
    Some(FilterProblem { at: filter.chars().take(error.column).map(char::len_utf16).sum(), message: error.cause })
}

/// A term that holds where the field has this value.
pub fn filter_term(field: &str, value: &str) -> String {
    let term = format!("{field}:{}", Filter::quote(value));
    let names_field =
        Filter::parse(&term).is_ok_and(|filter| filter.leaves().len() == 1 && filter.fields() == [fold(field)]);
    // Some keys, such as those with spaces, cannot be spelled. The value alone still finds it.
    if names_field { term } else { Filter::quote(value) }
}

impl Views {
    /// Fields that hold what was typed or, once there is a field, its values: the commonest first.
    pub fn complete(&self, run_id: Option<&str>, field: Option<&str>, typed: &str) -> Result<Vec<Suggestion>> {
        let run = run_id.map(|run_id| self.engine.run(run_id)).transpose()?;
        let (runs, typed, field) = (self.all_runs()?, fold(typed), field.map(fold));
        let mut counts: HashMap<String, usize> = HashMap::default();
        let mut see = |path: &str, value: &str| {
            let text = match field.as_deref() {
                None | Some("has") => path,
                Some(field) if fold(path) == field && !value.is_empty() => value,
                Some(_) => return,
            };
            if text.len() <= LONGEST_VALUE && fold(text).contains(&*typed) {
                *counts.entry(text.into()).or_default() += 1;
            }
        };
        vocabulary(&mut see);
        runs.iter().rev().take(RUNS_READ).for_each(|row| fields_of_run(row, &mut see));
        run.iter().for_each(|run| fields_of_events(run, &mut see));

        let mut found: Vec<_> = counts.into_iter().collect();
        found.sort_by_cached_key(|(text, count)| (!fold(text).starts_with(&*typed), Reverse(*count), text.clone()));
        let found = found.into_iter().map(|(text, _)| text);
        Ok(match field {
            Some(field) => found
                .take(MOST_SUGGESTIONS)
                .map(|value| Suggestion { term: filter_term(&field, &value), hint: "" })
                .collect(),
            None => {
                let common = COMMON_FIELDS.iter().filter(|(term, _)| term.starts_with(&*typed));
                let is_common = |path: &str| COMMON_FIELDS.iter().any(|(term, _)| term[..term.len() - 1] == *path);
                let starts_a_key = |path: &str| format!(".{}", fold(path)).contains(&format!(".{typed}"));
                let others = found.filter(|path| !is_common(path) && starts_a_key(path));
                let common = common.map(|&(term, hint)| Suggestion { term: term.into(), hint });
                common
                    .chain(others.map(|path| Suggestion { term: path + ":", hint: "" }))
                    .take(MOST_SUGGESTIONS)
                    .collect()
            }
        })
    }

    /// The newest runs, and the first calls of the open run, whose name or id holds what was typed.
    pub fn lookup(&self, run_id: Option<&str>, typed: &str) -> Result<Lookup> {
        let wanted = fold(typed);
        let is_named =
            |id: &str, name: Option<&str>| name.into_iter().chain([id]).any(|text| fold(text).contains(&*wanted));
        let all = self.all_runs()?;
        let runs = all.iter().rev().filter(|run| is_named(&run.run_id, run.name.as_deref()));
        let outline = run_id.map(|run_id| self.outline(run_id)).transpose()?;
        let calls = outline.iter().flat_map(|outline| {
            let named = (0..).zip(&outline.run.calls).filter(|(_, call)| is_named(&call.call_id, call.name.as_deref()));
            named.map(|(index, _)| link(outline, index))
        });
        Ok(Lookup {
            runs: runs.take(MOST_FOUND).map(|run| row(run)).collect(),
            calls: calls.take(MOST_FOUND).collect(),
            is_filter: check_filter(typed).is_none(),
        })
    }
}

/// Is shown a field's dotted path, and one of its values.
type See<'a> = &'a mut dyn FnMut(&str, &str);

fn vocabulary(see: See<'_>) {
    RunStatus::ALL.iter().for_each(|status| see("status", status.as_str()));
    CallStatus::ALL.iter().for_each(|status| see("status", status.as_str()));
    CallKind::ALL.iter().for_each(|kind| see("kind", kind.as_str()));
    Listing::Calls.keys().into_iter().flatten().for_each(|key| see(key, ""));
    ["input", "output", "reasoning"].into_iter().for_each(|key| see(key, ""));
}

fn fields_of_run(row: &RunRow, see: See<'_>) {
    row.findings.iter().for_each(|count| see("finding", &count.finding));
    row.models.iter().for_each(|model| see("model", model));
    walk(Json::trusted(&to_json(row)), "", 0, see);
}

fn fields_of_events(run: &OpenRun, see: See<'_>) {
    for call in run.calls.iter().take(100 * EVENTS_READ) {
        let Some(name) = &call.name else { continue };
        ["name"].into_iter().chain(call.kind.name_key()).for_each(|key| see(key, name));
    }
    let mut types = Vec::new();
    for (index, event) in (0..).zip(&run.events) {
        // Only the first event of a type is read whole, for its word and for the keys that analysis does not keep.
        if !types.contains(&event.event_type) {
            types.push(event.event_type);
            run.json(index).iter().for_each(|json| walk(Json::trusted(json), "", 0, see));
        } else if (index as usize) < EVENTS_READ {
            walk(event.fields(), "", 0, see);
        }
    }
}

fn walk(value: Json<'_>, path: &str, depth: usize, see: See<'_>) {
    if value.is_array() {
        value.items().take(MOST_MEMBERS).filter(|item| !item.is_array()).for_each(|item| walk(item, path, depth, see));
    } else if value.is_object() {
        for (key, member) in value.entries().take(if depth < MOST_DEPTH { MOST_MEMBERS } else { 0 }) {
            walk(member, &if depth == 0 { key.into_owned() } else { format!("{path}.{key}") }, depth + 1, see);
        }
    } else if !value.is_null() {
        see(
            path,
            &Some(value).filter(|value| value.raw().len() <= LONGEST_VALUE).and_then(Json::as_text).unwrap_or_default(),
        );
    }
}
