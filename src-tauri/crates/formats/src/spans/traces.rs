//! Holds spans until their trace can be told, and tells again what later spans change.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rastro_model::Timestamp;

use super::emitted::Emitted;
use super::pauses::Pauses;
use super::reports::Reports;
use super::run::{self, About, EarlierRead, Run};
use super::trace::Trace;
use super::tree::Tree;
use super::{Span, tool_calls};
use crate::output::Output;

/// Past this much memory, the traces that have been quiet the longest are given out and forgotten.
const MAX_HELD: usize = 96 << 20;
/// So much stays. Giving out a little at a time keeps the other cores at work, and uses the same memory again.
const KEPT: usize = MAX_HELD / 8 * 7;

#[derive(Default)]
pub struct Traces {
    traces: HashMap<String, Trace>,
    emitted: HashMap<String, Emitted>,
    /// The traces that have changed since they were given out.
    changed: HashSet<String>,
    weight: usize,
    arrivals: u64,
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

    fn add(&mut self, span: Span) {
        let trace = self.traces.entry(span.trace_id.clone()).or_default();
        self.arrivals += 1;
        self.changed.insert(span.trace_id.clone());
        let before = trace.weight;
        trace.add(span, self.arrivals);
        self.weight = self.weight + trace.weight - before;
    }

    pub fn flush(&mut self, out: &mut Output<'_>) {
        let changed = std::mem::take(&mut self.changed);
        self.give(changed, out);
    }

    /// Gives out traces in order of time, so that a pause is mostly linked before its resume looks for it.
    /// One that changes what another held trace is, such as a resume, has that one told again.
    fn give(&mut self, ids: HashSet<String>, out: &mut Output<'_>) {
        let reading = out.source;
        let start = |traces: &HashMap<String, Trace>, id: &String| traces.get(id).and_then(|trace| trace.start);
        let mut due: BTreeSet<(Option<Timestamp>, String)> =
            ids.into_iter().map(|id| (start(&self.traces, &id), id)).collect();
        while let Some((_, id)) = due.pop_first() {
            let Some(trace) = self.traces.get_mut(&id) else { continue };
            trace.join_records();
            let partners = self.give_one(&id, out);
            due.extend(partners.into_iter().filter(|other| *other != id).map(|id| (start(&self.traces, &id), id)));
        }
        out.source = reading;
    }

    /// Returns the held traces that it has changed.
    fn give_one(&mut self, id: &str, out: &mut Output<'_>) -> Vec<String> {
        let (traces, trace) = (&self.traces, &self.traces[id]);
        let emitted = self.emitted.entry(id.into()).or_default();
        let earlier = EarlierRead::of(id, out);
        let was_read_before = *emitted.was_read_before.get_or_insert(earlier.run_id.is_some());
        if trace.spans.values().all(|span| span.only_builds) {
            if let Some((source, events)) = trace.loose_records() {
                let run = Run { id: earlier.run_id.unwrap_or(id.into()), events, ..Run::default() };
                out.source = source;
                emitted.update(None, run, source, out);
            }
            return Vec::new();
        }

        let mut tree = Tree::new(trace.spans.values().collect());
        let source = tree.roots().next().unwrap_or(tree.spans[0]).source;
        out.source = source;
        let held_span = |trace_id: &str, span_id: &str| traces.get(trace_id)?.spans.get(span_id);
        let reports = Reports::find(&mut tree, was_read_before, &held_span, out);
        let earlier_run = emitted.run_id.clone().or(earlier.run_id.clone()).unwrap_or(id.into());
        if reports.is_echo {
            emitted.clear(&tree, &earlier_run, out);
            return reports.link(&earlier_run, out);
        }
        tool_calls::recover(&mut tree);
        let about = About { name: trace.name.as_deref(), thread: trace.thread.as_deref(), labels: &trace.labels };
        let mut pauses = Pauses::find(&tree, about.thread, &|id| traces.contains_key(id), out);
        let mut run = run::of(&tree, about, &earlier, &mut pauses, out);
        run.events.extend(trace.loose_records().into_iter().flat_map(|(_, events)| events));

        // It was taken for a run of its own, or has turned out to lie between two.
        for other in pauses.later_runs.iter().chain([&earlier_run]).filter(|&other| *other != run.id) {
            out.merge_runs(other, &run.id);
        }
        if earlier_run != run.id {
            emitted.clear(&tree, &earlier_run, out);
        }
        reports.withdrawn.iter().for_each(|(run_id, event_id)| emitted.withdraw(run_id, event_id, out));
        let partners = [pauses.link(&run.id, out), reports.link(&run.id, out)].concat();
        let (run_id, dropped) = (run.id.clone(), emitted.decisions_missing_from(&run));
        emitted.update(Some(&tree), run, source, out);
        // It had answered a pause that a resume which arrived later really did, and both gave that decision one id.
        for event_id in dropped {
            self.emitted.values().for_each(|other| other.repeat(&run_id, &event_id, out));
        }
        partners
    }

    fn shed(&mut self, out: &mut Output<'_>) {
        let mut by_age: Vec<_> = self.traces.iter().map(|(id, trace)| (trace.last_arrival, trace.weight, id)).collect();
        by_age.sort_unstable();
        let mut leaving = HashSet::default();
        for (_, weight, id) in by_age {
            if self.weight > KEPT {
                self.weight -= weight;
                leaving.insert(id.clone());
            }
        }
        let changed = leaving.iter().filter_map(|id| self.changed.take(id)).collect();
        self.give(changed, out);
        self.traces.retain(|id, _| !leaving.contains(id));
        self.emitted.retain(|id, _| !leaving.contains(id));
    }
}
