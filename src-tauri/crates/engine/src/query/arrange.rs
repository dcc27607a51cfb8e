//! Sorting and grouping rows of JSON by their keys.

use std::cmp::Ordering;

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::filter::FieldPath;
use rastro_model::fold::fold;

use crate::to_json;

/// `KEY`, or `-KEY` for the largest first.
pub(super) struct Sort {
    pub field: FieldPath,
    descending: bool,
}

#[derive(PartialEq, PartialOrd)]
pub(super) enum SortValue {
    Number(f64),
    Text(Box<str>),
}

impl Sort {
    pub fn new(key: &str) -> Self {
        Self { field: FieldPath::new(key.trim_start_matches(['-', '+'])), descending: key.starts_with('-') }
    }

    pub fn value(&self, row: &str) -> Option<SortValue> {
        let value = self.field.value_in(Json::trusted(row))?;
        Some(match value.as_f64().filter(|_| !value.is_string()) {
            Some(number) => SortValue::Number(number),
            None => SortValue::Text(fold(&value.as_text().unwrap_or(value.raw().into())).into()),
        })
    }

    /// Rows without a value come last either way.
    pub fn compare(&self, a: &Option<SortValue>, b: &Option<SortValue>) -> Ordering {
        let (Some(a), Some(b)) = (a, b) else { return a.is_none().cmp(&b.is_none()) };
        let order = a.partial_cmp(b).unwrap_or(Ordering::Equal);
        if self.descending { order.reverse() } else { order }
    }
}

pub(super) struct Grouping<'a> {
    keys: &'a [String],
    pub fields: Vec<FieldPath>,
    /// Groups of runs also tell how many succeeded, and what each success cost.
    of_runs: bool,
}

/// What one row, or a group of them, adds up to.
pub(super) struct Tally {
    /// The group's keys with their values, as the inside of an object.
    keys: String,
    count: u64,
    succeeded: u64,
    duration_ms: Option<i64>,
    cost_usd: Option<f64>,
}

impl<'a> Grouping<'a> {
    pub fn new(keys: &'a [String], of_runs: bool) -> Self {
        Self { keys, fields: keys.iter().map(|key| FieldPath::new(key)).collect(), of_runs }
    }

    pub fn tally(&self, row: &str) -> Tally {
        let row = Json::trusted(row);
        let mut tally = Tally { keys: String::new(), count: 1, succeeded: 0, duration_ms: None, cost_usd: None };
        for (key, field) in self.keys.iter().zip(&self.fields) {
            let value = field.value_in(row).unwrap_or(Json::NULL);
            // One text may be spelled with different escapes.
            let value = value.as_str().map_or_else(|| value.raw().to_owned(), |text| to_json(&text));
            tally.keys.extend([&to_json(key), ":", &value, ","]);
        }
        for (key, value) in row.entries() {
            match &*key {
                "duration_ms" => tally.duration_ms = value.as_i64(),
                "cost_usd" => tally.cost_usd = value.as_f64(),
                "status" => tally.succeeded = (value.raw() == "\"succeeded\"").into(),
                _ => {}
            }
        }
        tally
    }

    /// A row for each group, in the order of their first members.
    pub fn rows(&self, members: impl Iterator<Item = Tally>) -> Vec<String> {
        let mut groups: Vec<Tally> = Vec::new();
        let mut by_keys = HashMap::<String, usize>::default();
        for member in members {
            let Some(group) = by_keys.get(&member.keys).map(|&index| &mut groups[index]) else {
                by_keys.insert(member.keys.clone(), groups.len());
                groups.push(member);
                continue;
            };
            group.count += 1;
            group.succeeded += member.succeeded;
            group.duration_ms = group.duration_ms.into_iter().chain(member.duration_ms).reduce(i64::saturating_add);
            group.cost_usd = group.cost_usd.into_iter().chain(member.cost_usd).reduce(|sum, cost| sum + cost);
        }
        groups.iter().map(|group| self.row(group)).collect()
    }

    fn row(&self, group: &Tally) -> String {
        let mut sums =
            serde_json::json!({ "count": group.count, "duration_ms": group.duration_ms, "cost_usd": group.cost_usd });
        if self.of_runs {
            let per_success = group.cost_usd.filter(|_| group.succeeded > 0).map(|cost| cost / group.succeeded as f64);
            sums["succeeded"] = group.succeeded.into();
            sums["cost_per_success_usd"] = per_success.into();
        }
        if let Some(sums) = sums.as_object_mut() {
            sums.retain(|key, _| !self.keys.contains(key));
        }
        format!("{{{}{}", group.keys, &sums.to_string()[1..])
    }
}
