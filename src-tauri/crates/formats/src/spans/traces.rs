//! Holds spans until their trace can be told, and tells again what later spans change.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use rastro_model::Timestamp;

use super::tree::{Role, Tree};
use super::{Span, events, run};
use crate::builder::{EventBuilder, end_id, start_id};
use crate::output::Output;

/// Past this much memory, the traces that have been quiet the longest are given out and forgotten.
const MAX_HELD: usize = 128 << 20;

#[derive(Default)]
pub struct Traces {
    traces: HashMap<String, Trace>,
    /// The traces that have changed since they were given out.
    changed: HashSet<String>,
    weight: usize,
    arrivals: u64,
}

#[derive(Default)]
struct Trace {
    spans: HashMap<String, Span>,
    /// From a record that names the trace, and is no span.
    name: Option<String>,
    thread: Option<String>,
    start: Option<Timestamp>,
    weight: usize,
    last_arrival: u64,
    given: Emitted,
}

/// What the sink has of a trace.
#[derive(Default)]
struct Emitted {
    run_id: Option<String>,
    roles: HashMap<String, Role>,
    run_events: Vec<EventBuilder>,
}

impl Traces {
    #[inline]
    pub fn take_spans(&mut self, out: &mut Output<'_>) {
        if out.spans.is_empty() {
            return;
        }
        std::mem::take(&mut out.spans).into_iter().for_each(|span| self.add(span));
        if self.weight > MAX_HELD {
            self.shed(out);
        }
    }

    /// A span with no id only names its trace.
    fn add(&mut self, span: Span) {
        let trace = self.traces.entry(span.trace_id.clone()).or_default();
        self.arrivals += 1;
        self.changed.insert(span.trace_id.clone());
        trace.last_arrival = self.arrivals;
        // A sub-agent may have a thread of its own.
        if span.thread.is_some() && (trace.thread.is_none() || span.parent_id.is_none()) {
            trace.thread.clone_from(&span.thread);
        }
        let before = trace.weight;
        trace.weight += span.weight();
        if span.id.is_empty() {
            trace.name = span.trace_name;
        } else {
            trace.start = Some(trace.start.map_or(span.start, |start| start.min(span.start)));
            match trace.spans.entry(span.id.clone()) {
                Entry::Vacant(place) => drop(place.insert(span)),
                Entry::Occupied(known) if !is_news(&span, known.get()) => trace.weight = before,
                Entry::Occupied(mut known) => {
                    trace.given.roles.remove(&span.id);
                    trace.weight -= known.insert(span).weight();
                }
            }
        }
        self.weight = self.weight + trace.weight - before;
    }

    pub fn flush(&mut self, out: &mut Output<'_>) {
        let changed = std::mem::take(&mut self.changed);
        self.give(&changed, out);
    }

    /// Gives out traces in order of time, so that an interrupt is linked before its resume looks for it.
    /// The other traces of their threads are told again too: one may turn out to be a resume.
    fn give(&mut self, ids: &HashSet<String>, out: &mut Output<'_>) {
        if ids.is_empty() {
            return;
        }
        let paused = ids
            .iter()
            .filter_map(|id| self.traces.get(id))
            .filter(|trace| trace.spans.values().any(Span::is_interrupted));
        let threads: HashSet<_> = paused.filter_map(|trace| trace.thread.clone()).collect();
        let is_due = |id: &String, trace: &Trace| {
            ids.contains(id) || trace.thread.as_ref().is_some_and(|thread| threads.contains(thread))
        };
        let mut due: Vec<_> = self.traces.iter_mut().filter(|(id, trace)| is_due(id, trace)).collect();
        due.sort_by_key(|(id, trace)| (trace.start, *id));
        let held: HashSet<_> = due.iter().map(|(id, _)| id.as_str()).collect();
        let reading = out.source;
        for (id, trace) in due {
            trace.give(id, &|id| held.contains(id), out);
        }
        out.source = reading;
    }

    fn shed(&mut self, out: &mut Output<'_>) {
        let mut by_age: Vec<_> = self.traces.iter().map(|(id, trace)| (trace.last_arrival, trace.weight, id)).collect();
        by_age.sort_unstable();
        let mut leaving = HashSet::default();
        for (_, weight, id) in by_age {
            if self.weight > MAX_HELD / 2 {
                self.weight -= weight;
                leaving.insert(id.clone());
            }
        }
        let changed = leaving.iter().filter_map(|id| self.changed.take(id)).collect();
        self.give(&changed, out);
        self.traces.retain(|id, _| !leaving.contains(id));
    }
}

/// A span sent twice is no news, and neither is the start of one that has ended.
fn is_news(span: &Span, known: &Span) -> bool {
    let is_same =
        (span.start, span.end, &span.output, &span.meta) == (known.start, known.end, &known.output, &known.meta);
    !is_same && (span.end.is_some() || known.end.is_none())
}

impl Trace {
    fn give(&mut self, id: &str, is_held: &dyn Fn(&str) -> bool, out: &mut Output<'_>) {
        if self.spans.is_empty() {
            return;
        }
        let tree = Tree::new(self.spans.values().collect());
        let source = tree.roots().next().unwrap_or(tree.spans[0]).source;
        out.source = source;
        let run =
            run::of(&tree, run::About { name: self.name.as_deref(), thread: self.thread.as_deref() }, is_held, out);
        // An earlier reader may have taken the trace for a run of its own.
        let earlier_run = self.given.run_id.as_deref().or(run.earlier_id.as_deref()).unwrap_or(id);
        if earlier_run != run.id {
            let of_spans = tree.spans.iter().flat_map(|span| [start_id(&span.id), end_id(&span.id)]);
            let of_run = self.given.run_events.iter().chain(&run.events).map(|event| event.id.clone());
            for event_id in of_spans.chain(of_run).chain([run::started_id(id), run::finished_id(id)]) {
                out.retract(earlier_run, &event_id);
            }
            self.given = Emitted::default();
        }

        let holds: HashSet<_> = run.events.iter().map(|event| event.id.as_str()).collect();
        let unseen_end = (self.given.run_id.is_none() && !run.is_partial).then(|| run::finished_id(id));
        for event_id in self.given.run_events.iter().map(|event| &event.id).chain(&unseen_end) {
            if !holds.contains(event_id.as_str()) {
                out.retract(&run.id, event_id);
            }
        }

        // Events of one instant keep this order: the run opens, spans open from the outside in and close from the
        // inside out, and then the run pauses or ends.
        let known: HashMap<_, _> = self.given.run_events.iter().map(|event| (&event.id, event)).collect();
        let mut due = Vec::new();
        for event in run.events.iter().filter(|event| known.get(&event.id) != Some(event)) {
            let opens = event.at == tree.spans[0].start && event.id != run::finished_id(id);
            due.push((if opens { i64::MIN } else { i64::MAX }, source, event.clone()));
        }
        for (place, (span, role)) in (1..).zip(tree.spans.iter().zip(&tree.roles)) {
            if self.given.roles.get(&span.id) != Some(role) {
                self.given.roles.insert(span.id.clone(), role.clone());
                let end_rank = if span.end > Some(span.start) { -place } else { place };
                due.extend(
                    events::of(span, role).zip([place, end_rank]).map(|(event, rank)| (rank, span.source, event)),
                );
            }
        }
        due.sort_by_key(|(rank, _, event)| (event.at, *rank));
        for (_, source, event) in due {
            out.source = source;
            out.translated(&run.id, &event);
        }
        (self.given.run_id, self.given.run_events) = (Some(run.id), run.events);
    }
}
