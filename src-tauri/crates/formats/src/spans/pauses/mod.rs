//! A pause for a person is an approval, and its resume goes on with the same run: in this trace or in another, read
//! before or after it. Each trace finds its own marks, and the links hold those of the others.

mod find;
mod mark;
mod pairing;

use foldhash::HashSet;
use rastro_model::object::Object;

use self::find::{Finder, SCOPE};
use self::mark::{Mark, Side};
use self::pairing::Wait;
use super::run::{finished_id, started_id};
use super::tree::Tree;
use crate::builder::{EventBuilder, end_id, start_id};
use crate::output::Output;
pub use crate::span_model::{Answer, Request, Tie};

/// How one trace meets the others of its run.
#[derive(Default)]
pub struct Pauses {
    /// The run whose pause it resumes.
    pub earlier_run: Option<String>,
    pub resumes_another_trace: bool,
    /// The runs of its resumes, where an earlier read had those alone.
    pub later_runs: Vec<String>,
    /// It ends at a pause, so it does not finish its run.
    pub ends_paused: bool,
    /// An earlier read had a later part of this same trace, and told how it ends.
    pub goes_on_unheld: bool,
    pub events: Vec<EventBuilder>,
    /// Its tool spans that were no calls.
    pub hidden_spans: HashSet<String>,
    /// Its span events that tell of an approval again.
    pub hidden_events: HashSet<String>,
    /// Events that earlier reads gave, and that have turned out wrong.
    pub withdrawn: Vec<String>,
    /// The held traces that share a run with it.
    partners: Vec<String>,
    own: Vec<Mark>,
}

impl Pauses {
    /// `is_held` tells the traces that can still be given out again, and so speak for themselves.
    pub fn find<'a>(
        tree: &Tree<'a>,
        thread: Option<&'a str>,
        is_held: &dyn Fn(&str) -> bool,
        out: &Output<'_>,
    ) -> Self {
        let (own, hidden_events) = Finder::marks(tree, thread);
        let mut pauses = Self { own, hidden_events, ..Self::default() };
        let invocation = tree.spans.iter().find_map(|span| span.signs.invocation.as_deref());
        for mark in &mut pauses.own {
            mark.subjects.sort_unstable();
            mark.subjects.dedup();
            mark.ties = mark.subjects.iter().map(|subject| out.digest(subject)).collect();
            (mark.session, mark.invocation) = (thread.map(|id| out.digest(id)), invocation.map(|id| out.digest(id)));
        }
        if !pauses.own.is_empty() {
            let marks = pauses.with_linked(tree, out);
            pauses.settle(&marks, tree, is_held);
        }
        pauses
    }

    /// Its own marks and those that they may meet, in order of time.
    fn with_linked(&self, tree: &Tree<'_>, out: &Output<'_>) -> Vec<Mark> {
        let trace_id = &tree.spans[0].trace_id;
        let mut subjects = HashSet::default();
        let mut marks = self.own.clone();
        for mark in &self.own {
            let unseen = mark.subjects.iter().filter(|subject| subjects.insert(subject.as_str()));
            let linked = unseen.flat_map(|subject| Mark::linked(subject, mark.at, out));
            marks.extend(linked.filter(|linked| linked.trace_id != *trace_id || !tree.has_span(&linked.anchor)));
        }
        marks.sort_by(|one, other| one.identity().cmp(&other.identity()));
        marks.dedup_by(|next, kept| next.identity() == kept.identity());
        marks
    }

    fn settle(&mut self, marks: &[Mark], tree: &Tree<'_>, is_held: &dyn Fn(&str) -> bool) {
        let first = tree.spans[0];
        let is_unheld =
            |mark: &Mark| !mark.is_in_hand() && (mark.trace_id == first.trace_id || !is_held(&mark.trace_id));
        let (waits, mut joins) = pairing::pair(marks);
        joins.retain(|(pause, resume)| pause.is_in_hand() || resume.is_in_hand());
        for &(pause, resume) in &joins {
            let other = if pause.is_in_hand() { resume } else { pause };
            let is_same_trace = pause.trace_id == resume.trace_id;
            self.partners.extend((!other.is_in_hand() && !is_unheld(other)).then(|| other.trace_id.clone()));
            if !pause.is_in_hand() {
                self.earlier_run.get_or_insert_with(|| pause.run_id.clone());
                self.resumes_another_trace |= !is_same_trace;
                self.withdrawn.extend((is_unheld(pause) && !is_same_trace).then(|| finished_id(&pause.trace_id)));
            } else if is_unheld(resume) {
                self.later_runs.push(resume.run_id.clone());
                self.goes_on_unheld |= is_same_trace;
                self.withdrawn.extend((!is_same_trace).then(|| started_id(&resume.trace_id)));
            }
            self.ends_paused |= pause.is_in_hand() && !resume.is_in_hand();
        }

        let is_joined = |mark: &Mark| joins.iter().any(|(_, resume)| std::ptr::eq(*resume, mark));
        for resume in marks.iter().filter(|mark| mark.side == Side::Resume) {
            if resume.is_in_hand() && !resume.is_presumed
                || is_joined(resume) && (resume.is_in_hand() || is_unheld(resume))
            {
                let (id, line) = (format!("{}:resumed", resume.anchor), resume.line.unwrap_or(first.line));
                self.events.push(EventBuilder::new(id, "run.resumed", resume.at, line).with("input", &resume.value));
            }
        }

        let resumes_after = |pause: &Mark| joins.iter().any(|(_, resume)| resume.is_in_hand() && resume.at >= pause.at);
        let concerns_us = |wait: &&Wait<'_>| {
            let is_partner = joins.iter().any(|(_, resume)| resume.trace_id == wait.pause.trace_id);
            wait.pause.is_in_hand() || wait.resume.is_some_and(Mark::is_in_hand) || wait.is_repeat && is_partner
        };
        for wait in waits.iter().filter(concerns_us) {
            self.ends_paused |= wait.pause.is_in_hand() && wait.resume.is_none() && !resumes_after(wait.pause);
            if wait.pause.is_in_hand() || is_unheld(wait.pause) {
                self.tell_request(wait, tree);
            }
            if let Some(resume) = wait.resume.filter(|resume| resume.is_in_hand() || is_unheld(resume)) {
                self.tell_decision(wait, resume, resume.line.unwrap_or(first.line));
            }
        }
        // A request that a held resume left unanswered is that trace's to decide.
        self.partners.extend(waits.iter().filter(|wait| wait.pause.is_in_hand()).filter_map(|wait| {
            wait.resume.filter(|resume| !resume.is_in_hand() && !is_unheld(resume)).map(|it| it.trace_id.clone())
        }));
    }

    fn tell_request(&mut self, wait: &Wait<'_>, tree: &Tree<'_>) {
        let Wait { pause, request, .. } = wait;
        self.hide_span(pause, request.span_id.as_deref());
        if wait.is_repeat {
            self.withdrawn.extend([start_id(&request.call_id), end_id(&request.call_id)]);
            return;
        }
        if !pause.is_in_hand() && !pause.is_presumed {
            return;
        }
        // The read that had this pause took it for a call. Its arguments are those that it ran with again.
        let args = request.args.as_ref().or_else(|| tree.args_of(&wait.rerun()?.span_id));
        let value = request.value.as_ref().map(|value| value.json());
        let mut scope = Object::default().with("action", &request.action).with("args", args);
        for key in &SCOPE[1..] {
            scope.set(key, value.and_then(|value| value.get(key)));
        }
        let line = pause.line.unwrap_or(tree.spans[0].line);
        let event = EventBuilder::start(&request.call_id, "approval.requested", pause.at, line)
            .with("interrupt", true)
            .with("tool", &request.tool)
            .with("tool_call_id", request.tool.as_ref().and(request.tool_call_id.as_ref()))
            .with("scope", scope)
            .with("input", value);
        self.events.push(event);
    }

    fn tell_decision(&mut self, wait: &Wait<'_>, resume: &Mark, line: u64) {
        self.hide_span(resume, wait.refused_span());
        let retold = wait.retold().map(|retold| retold.event_id.clone());
        if resume.is_in_hand() {
            self.hidden_events.extend(retold)
        } else {
            self.withdrawn.extend(retold)
        }
        let answer = wait.answer().cloned().unwrap_or_default();
        let decision =
            wait.is_granted().map_or("unrecorded", |is_granted| if is_granted { "approved" } else { "denied" });
        let event = EventBuilder::end(&wait.request.call_id, "approval.decided", resume.at, line)
            .with("decision", decision)
            .with("actor", &answer.actor)
            .with("role", &answer.role)
            .with("reason", &answer.reason)
            .with("edited", answer.args.is_some().then_some(true))
            // A tool that asks from inside is called with its old arguments, and applies the edit itself.
            .with(
                "scope",
                Object::default().with("args", answer.args.as_ref().filter(|_| !wait.request.asks_from_inside)),
            )
            .with("output", &answer.value);
        self.events.push(event);
    }

    fn hide_span(&mut self, mark: &Mark, span_id: Option<&str>) {
        match span_id {
            Some(id) if mark.is_in_hand() => _ = self.hidden_spans.insert(id.into()),
            Some(id) => self.withdrawn.extend([start_id(id), end_id(id)]),
            None => {}
        }
    }

    /// Remembers its marks, and gives the held traces that must be told again because they changed.
    pub fn link(&self, run_id: &str, out: &mut Output<'_>) -> Vec<String> {
        let changed = self.own.iter().filter(|mark| mark.link(run_id, out)).count();
        if changed > 0 { self.partners.clone() } else { Vec::new() }
    }
}
