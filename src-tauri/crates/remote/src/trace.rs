//! A trace as a store gave it, and the row that sums it up.

use std::collections::{HashMap, HashSet};

use rastro_model::Timestamp;
use rastro_model::object::{Object, Value};
use serde::Serialize;
use ts_rs::TS;

/// The attributes whose value may be an object. A store that nests dotted keys cannot tell it from more keys.
pub(crate) const OBJECT_ATTRIBUTES: &[&str] = &[
    "metadata",
    "input.value",
    "output.value",
    "tool.parameters",
    "llm.prompt_template.variables",
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.call.result",
];

pub(crate) struct Span {
    pub id: String,
    pub parent_id: Option<String>,
    pub name: String,
    pub start: Timestamp,
    pub end: Timestamp,
    pub failed: bool,
    /// All of it, as a line of a format that Rastro reads. It is empty where only the outline was asked for.
    pub record: String,
}

impl Span {
    /// The span as an OTLP request of its own. `rest` has the fields that are not in the outline.
    pub fn into_otlp(self, trace_id: &str, rest: &Object, resource: Object, scope: Object) -> Self {
        let mut span = Object::default()
            .with("traceId", trace_id)
            .with("spanId", &self.id)
            .with("parentSpanId", &self.parent_id)
            .with("name", &self.name)
            .with("startTimeUnixNano", self.start.nanos())
            .with("endTimeUnixNano", self.end.nanos());
        span.append(rest);
        let scope = Object::default().with("scope", scope).with("spans", vec![span]);
        let resource = Object::default().with("attributes", resource);
        let resource = Object::default().with("resource", resource).with("scopeSpans", vec![scope]);
        let mut record = String::new();
        Object::default().with("resourceSpans", vec![resource]).write(&mut record);
        Self { record, ..self }
    }
}

pub(crate) struct Trace {
    pub id: String,
    /// Each once, in the order of their ends, in which an SDK exports them.
    pub spans: Vec<Span>,
}

/// What `pull --list` prints of a trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct TraceRow {
    pub trace_id: String,
    /// That of its root span.
    pub name: String,
    pub started_at: Timestamp,
    pub duration_ms: i64,
    pub spans: u64,
    /// Some span has the status of an error.
    pub failed: bool,
}

impl Trace {
    /// Of the copies of a span, the one that ends last counts.
    pub fn new(id: String, mut spans: Vec<Span>) -> Self {
        spans.sort_by(|one, other| (&one.id, other.end).cmp(&(&other.id, one.end)));
        spans.dedup_by(|copy, kept| copy.id == kept.id);
        spans.sort_by_key(|span| (span.end, std::cmp::Reverse(span.start)));
        Self { id, spans }
    }

    /// The traces with these ids, in their order. An id with no spans gives none.
    pub fn gather<'a>(ids: impl IntoIterator<Item = &'a str>, spans: Vec<(String, Span)>) -> Vec<Self> {
        let mut by_trace: HashMap<String, Vec<Span>> = HashMap::new();
        spans.into_iter().for_each(|(trace_id, span)| by_trace.entry(trace_id).or_default().push(span));
        ids.into_iter().filter_map(|id| by_trace.remove_entry(id)).map(|(id, spans)| Self::new(id, spans)).collect()
    }

    fn orphans(&self) -> impl Iterator<Item = &Span> {
        let ids: HashSet<&String> = self.spans.iter().map(|span| &span.id).collect();
        self.spans.iter().filter(move |span| span.parent_id.as_ref().is_some_and(|parent| !ids.contains(parent)))
    }

    pub fn lacks_a_parent(&self) -> bool {
        self.orphans().next().is_some()
    }

    pub fn row(&self) -> TraceRow {
        let root = self.spans.iter().filter(|span| span.parent_id.is_none()).min_by_key(|span| span.start);
        let root = root.or_else(|| self.orphans().min_by_key(|span| span.start)).or(self.spans.last());
        let started_at = self.spans.iter().map(|span| span.start).min().unwrap_or_default();
        TraceRow {
            trace_id: self.id.clone(),
            name: root.map(|root| root.name.clone()).unwrap_or_default(),
            started_at,
            duration_ms: self.spans.last().map_or(0, |last| last.end.millis_since(started_at).max(0)),
            spans: self.spans.len() as u64,
            failed: self.spans.iter().any(|span| span.failed),
        }
    }
}

/// Roots have no parent, an empty one, or one of zeros.
pub(crate) fn parent_id(text: Option<impl Into<String>>) -> Option<String> {
    text.map(Into::into).filter(|id: &String| id.bytes().any(|byte| byte != b'0'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Span `n` of a chain lasts from `n` to `100 - n` ms, and the fourth fails.
    fn span(n: i64) -> Span {
        let (start, end) = (Timestamp::from_millis(n), Timestamp::from_millis(100 - n));
        let parent_id = (n > 0).then(|| (n - 1).to_string());
        Span { id: n.to_string(), parent_id, name: format!("span {n}"), start, end, failed: n == 3, record: "".into() }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_row_depends_on_neither_the_order_nor_the_copies(arrivals in prop::collection::vec(0..6i64, 1..20)) {
            let trace = Trace::new("t".into(), arrivals.iter().copied().map(span).collect());
            let (present, row) = (arrivals.iter().collect::<HashSet<_>>(), trace.row());
            let first = *arrivals.iter().min().unwrap();
            prop_assert_eq!((row.spans, row.failed), (present.len() as u64, present.contains(&3)));
            prop_assert_eq!((row.name, row.duration_ms), (format!("span {first}"), 100 - 2 * first));
            prop_assert_eq!(trace.lacks_a_parent(), *arrivals.iter().max().unwrap() >= present.len() as i64);
        }
    }
}
