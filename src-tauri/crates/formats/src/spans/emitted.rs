//! What the sink has of a trace, so that only what a late span changes is given again.

use foldhash::{HashMap, HashSet};

use super::events;
use super::run::{Run, finished_id, started_id};
use super::tree::Tree;
use crate::SourceId;
use crate::builder::{EventBuilder, end_id, start_id};
use crate::output::Output;

#[derive(Default)]
pub struct Emitted {
    pub run_id: Option<String>,
    /// An earlier read had other spans of the trace. Known once the trace has first been given.
    pub was_read_before: Option<bool>,
    /// For each span, the fingerprint of its role and the ids of its events.
    spans: HashMap<String, (u64, Vec<String>)>,
    run_events: Vec<EventBuilder>,
    withdrawn: HashSet<(String, String)>,
}

impl Emitted {
    /// Takes back an event that another read may have given.
    pub fn withdraw(&mut self, run_id: &str, event_id: &str, out: &mut Output<'_>) {
        if self.withdrawn.insert((run_id.into(), event_id.into())) {
            out.retract(run_id, event_id);
        }
    }

    /// Takes back all that is known of a trace from a run.
    pub fn clear(&mut self, tree: &Tree<'_>, run_id: &str, out: &mut Output<'_>) {
        let trace_id = &tree.spans[0].trace_id;
        let bounds = tree.spans.iter().flat_map(|span| [start_id(&span.id), end_id(&span.id)]);
        let given = self.spans.drain().flat_map(|(_, (_, ids))| ids).chain(self.run_events.drain(..).map(|it| it.id));
        let all: HashSet<_> = given.chain(bounds).chain([started_id(trace_id), finished_id(trace_id)]).collect();
        all.iter().for_each(|event_id| self.withdraw(run_id, event_id, out));
    }

    /// The ids of the decisions that it gave, and that this telling of its run no longer has.
    pub fn decisions_missing_from(&self, run: &Run) -> Vec<String> {
        let given = self.run_events.iter().map(|event| &event.id).filter(|id| id.contains("-interrupt"));
        given.filter(|id| run.events.iter().all(|event| event.id != **id)).cloned().collect()
    }

    /// Gives an event again, if it has one of this id.
    pub fn repeat(&self, run_id: &str, event_id: &str, out: &mut Output<'_>) {
        let own = self.run_events.iter().find(|event| event.id == event_id);
        own.into_iter().for_each(|event| out.translated(run_id, event));
    }

    /// Gives out what has changed. Without a tree, the run has only events of its own.
    pub fn update(&mut self, tree: Option<&Tree<'_>>, mut run: Run, source: SourceId, out: &mut Output<'_>) {
        let holds: HashSet<_> = run.events.iter().map(|event| event.id.as_str()).collect();
        let stale = self.run_events.iter().map(|event| &event.id).filter(|id| !holds.contains(id.as_str()));
        stale.for_each(|event_id| out.retract(&run.id, event_id));
        for event_id in run.withdrawn.iter().filter(|id| !holds.contains(id.as_str())) {
            if self.withdrawn.insert((run.id.clone(), event_id.clone())) {
                out.retract(&run.id, event_id);
            }
        }

        // Events of one instant keep this order: the run opens or resumes, spans open from the outside in and close
        // from the inside out, and then the run pauses or ends.
        let known: HashMap<_, _> = self.run_events.iter().map(|event| (&event.id, event)).collect();
        let mut due = Vec::new();
        for event in run.events.iter().filter(|event| known.get(&event.id) != Some(event)) {
            let opens = [":started", ":resumed", ":end"].iter().any(|ending| event.id.ends_with(ending));
            due.push((if opens { i64::MIN } else { i64::MAX }, source, event.clone()));
        }
        for (tree, place) in tree.into_iter().flat_map(|tree| (0..tree.spans.len()).map(move |place| (tree, place))) {
            let span = tree.spans[place];
            let is_hidden = run.hidden_spans.contains(&span.id);
            let fingerprint = if is_hidden { 0 } else { tree.roles[place].fingerprint(span) };
            let earlier = self.spans.get(&span.id);
            if earlier.is_some_and(|(known, _)| *known == fingerprint) {
                continue;
            }
            let rank = place as i64 + 1;
            let end_rank = if span.end > Some(span.start) { -rank } else { rank };
            let points = events::points(tree, place).into_iter();
            let points = points.map(|event| (if event.at == span.start { rank } else { end_rank }, event));
            let mut bounds = events::bounds(tree, place);
            let (start, end) = (bounds.next().map(|it| (rank, it)), bounds.next().map(|it| (end_rank, it)));
            let ranked: Vec<_> = start.into_iter().chain(points).chain(end).filter(|_| !is_hidden).collect();
            let ids: Vec<_> = ranked.iter().map(|(_, event)| event.id.clone()).collect();
            let bounds = [start_id(&span.id), end_id(&span.id)];
            let before = earlier.map_or(if is_hidden { &bounds[..] } else { &[] }, |(_, ids)| ids);
            before.iter().filter(|id| !ids.contains(id)).for_each(|id| out.retract(&run.id, id));
            due.extend(ranked.into_iter().map(|(rank, event)| (rank, span.source, event)));
            self.spans.insert(span.id.clone(), (fingerprint, ids));
        }
        due.sort_by_key(|(rank, _, event)| (event.at, *rank));
        for (_, source, event) in due {
            if !self.withdrawn.is_empty() {
                self.withdrawn.remove(&(run.id.clone(), event.id.clone()));
            }
            out.source = source;
            out.translated(&run.id, &event);
        }
        self.run_events = std::mem::take(&mut run.events);
        self.run_id = Some(run.id);
    }
}
