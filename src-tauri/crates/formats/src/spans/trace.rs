//! The spans and log records of one trace, as they arrive: in any order, and some of them twice.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};
use rastro_model::Timestamp;
use rastro_model::object::Object;

use super::frameworks::langgraph;
use super::logs::{LOG_RECORD, as_point};
use super::{Kind, Span, events};
use crate::SourceId;
use crate::builder::EventBuilder;

#[derive(Default)]
pub struct Trace {
    pub spans: HashMap<String, Span>,
    /// From a record that names the trace, and is no span.
    pub name: Option<String>,
    pub labels: Object,
    pub thread: Option<String>,
    pub start: Option<Timestamp>,
    pub weight: usize,
    pub last_arrival: u64,
    /// The log records that wait for their span, by its id.
    records: BTreeMap<String, Span>,
    /// The fingerprints of all that has arrived.
    seen: HashSet<u64>,
}

impl Trace {
    /// A span with no id only names its trace.
    pub fn add(&mut self, mut span: Span, arrival: u64) {
        self.last_arrival = arrival;
        let record = span.events.first().filter(|_| span.is_fragment).map(|record| &record.id);
        let content = (&span.id, span.start, span.end, &span.output, span.meta.json().raw(), &span.trace_name, record);
        // The start of a span that has ended is no news.
        let has_ended = !span.is_fragment && self.spans.get(&span.id).is_some_and(|known| known.end.is_some());
        if !self.seen.insert(foldhash::quality::FixedState::default().hash_one(content))
            || has_ended && span.end.is_none()
        {
            return;
        }
        // A sub-agent may have a thread of its own.
        if span.thread.is_some() && (self.thread.is_none() || span.parent_id.is_none()) {
            self.thread.clone_from(&span.thread);
        }
        self.weight += span.weight();
        if span.id.is_empty() {
            (self.name, self.labels) = (span.trace_name, span.labels);
        } else if !span.is_fragment {
            langgraph::read_signs(&mut span);
            self.start = Some(self.start.map_or(span.start, |start| start.min(span.start)));
            self.weight -=
                self.spans.insert(span.id.clone(), Span { revision: arrival, ..span }).map_or(0, |it| it.weight());
        } else if let Some(waiting) = self.records.get_mut(&span.id) {
            waiting.events.append(&mut span.events);
        } else {
            self.records.insert(span.id.clone(), span);
        }
    }

    /// Gives each span the log records that name it.
    pub fn join_records(&mut self) {
        let joining: Vec<_> = self.records.extract_if(.., |id, _| self.spans.contains_key(id)).collect();
        for (id, records) in joining {
            let Some(span) = self.spans.get_mut(&id) else { continue };
            take_records(span, records);
            span.revision = self.last_arrival;
            self.thread = self.thread.take().or(span.thread.clone());
        }
    }

    /// The records whose span is not here, as events of its call. It may come later, or another `add` may have it.
    pub fn loose_records(&self) -> Option<(SourceId, Vec<EventBuilder>)> {
        let mut loose = Vec::new();
        for records in self.records.values() {
            let at = records.events.iter().find_map(|record| record.at).or(self.start);
            let mut span =
                Span { kind: Kind::Model, start: at.unwrap_or_default(), events: Vec::new(), ..records.clone() };
            take_records(&mut span, records.clone());
            let mut told: Vec<_> = span.events.iter().map(|event| events::point(&span, event)).collect();
            if span.has_messages() {
                let messages = EventBuilder::new(format!("{}:messages", span.id), LOG_RECORD, span.start, span.line);
                told.push(messages.with("call_id", &span.id).with("input", &span.input).with("output", &span.output));
            }
            loose.extend(told.into_iter().map(|event| event.with("untimed", at.is_none().then_some(true))));
        }
        Some((self.records.values().next()?.source, loose))
    }
}

fn take_records(span: &mut Span, mut records: Span) {
    records.events.sort_by_key(|record| record.at);
    span.absorb(records.events).into_iter().map(as_point).for_each(|point| span.keep(point));
}
