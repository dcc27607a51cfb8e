//! An interrupt ends one trace and its resume starts another. The links of their thread make one run of the two.

use rastro_model::Timestamp;
use rastro_model::object::{Object, Raw, items_of};

use super::langgraph::is_refusal;
use super::run::{started_id, trace_subject};
use super::tree::Tree;
use super::{Kind, Span};
use crate::builder::EventBuilder;
use crate::output::Output;

const INTERRUPT: &str = "interrupt";
const RESUME: &str = "resume";

/// An interrupt, or a resume whose interrupt is not known yet, as the links remember it.
struct Mark {
    at: Timestamp,
    trace_id: String,
    /// An interrupt's call id, or a resume's decision.
    detail: String,
    /// The step and node of the interrupted visit, which its resume enters again.
    visit: String,
    run_id: String,
}

impl Mark {
    fn link(&self, side: &str, thread: &str, out: &mut Output<'_>) {
        // The time is written with letters, so that notes sort by it and no masking takes it for a number.
        let note = format!("t{:016x}\t{}\t{}\t{}", self.at.nanos(), self.trace_id, self.detail, self.visit);
        out.link(&format!("{side} {thread}"), &note, &self.run_id);
    }

    /// In order of time.
    fn linked<'a>(side: &str, thread: &str, out: &'a Output<'_>) -> impl DoubleEndedIterator<Item = Self> + 'a {
        let notes: Vec<_> = out.linked(&format!("{side} {thread}")).collect();
        notes.into_iter().filter_map(|(note, run_id)| {
            let mut parts = note.strip_prefix('t')?.splitn(4, '\t');
            let at = Timestamp::from_nanos(i64::from_str_radix(parts.next()?, 16).ok()?);
            let [trace_id, detail, visit] = [parts.next()?, parts.next()?, parts.next()?].map(String::from);
            Some(Self { at, trace_id, detail, visit, run_id: run_id.into() })
        })
    }
}

/// How one trace meets the others of its thread.
pub struct Pauses<'a> {
    first: &'a Span,
    thread: Option<&'a str>,
    first_visit: String,
    resume_value: Option<Raw>,
    /// The interrupts that it answers.
    before: Vec<Mark>,
    own: Vec<(&'a Span, Option<Raw>)>,
    /// The resume of its own interrupts, if an earlier read had that alone.
    after: Option<Mark>,
}

impl<'a> Pauses<'a> {
    pub fn find(tree: &Tree<'a>, thread: Option<&'a str>, is_held: &dyn Fn(&str) -> bool, out: &Output<'_>) -> Self {
        let (first, root) = (tree.spans[0], tree.roots().next());
        let first_visit = tree.of_kind(Kind::Node).next().map(visit).unwrap_or_default();
        let (resume_value, own) = (root.and_then(Span::resume_value), interrupts(tree));
        let mut pauses = Self { first, thread, first_visit, resume_value, before: Vec::new(), own, after: None };
        let Some(thread) = thread else { return pauses };

        let is_earlier = |mark: &Mark| mark.at <= first.start && mark.trace_id != first.trace_id;
        let mut earlier = Mark::linked(INTERRUPT, thread, out).rev().filter(is_earlier).peekable();
        let latest = earlier.peek().map(|mark| mark.trace_id.clone());
        let before: Vec<_> = earlier.take_while(|mark| Some(&mark.trace_id) == latest.as_ref()).collect();
        // A thread also goes on when it is invoked with no input. A new question starts a new run.
        let mut input = root.and_then(|root| root.input.as_ref()).into_iter().flat_map(|input| input.json().scalars());
        let goes_on = input.all(|part| matches!(part.raw(), "null" | "\"\"" | "\"None\"" | "\"null\""));
        if pauses.resume_value.is_some() || goes_on && before.iter().any(|mark| mark.visit == pauses.first_visit) {
            pauses.before = before;
        }

        if let Some((span, _)) = pauses.own.first() {
            let next = Mark::linked(RESUME, thread, out).find(|mark| mark.at >= span.start);
            let is_ours = |mark: &Mark| pauses.own.iter().any(|(span, _)| visit(span) == mark.visit);
            pauses.after = next
                .filter(|mark| is_ours(mark) && !is_held(&mark.trace_id))
                .and_then(|mark| Some(Mark { run_id: out.linked_run(&trace_subject(&mark.trace_id))?, ..mark }));
        }
        pauses
    }

    pub fn run_before(&self) -> Option<String> {
        self.before.first().map(|mark| mark.run_id.clone())
    }

    pub fn run_after(&self) -> Option<String> {
        self.after.as_ref().map(|mark| mark.run_id.clone())
    }

    /// The events with which the trace resumes its run, if it does.
    pub fn resume(&self, run_id: &str, out: &mut Output<'_>) -> Vec<EventBuilder> {
        let (Span { start, line, trace_id, .. }, value) = (self.first, &self.resume_value);
        let decision = if value.as_ref().is_some_and(|value| is_refusal(value.json())) { "denied" } else { "approved" };
        if self.before.is_empty() {
            let Some(thread) = self.thread.filter(|_| value.is_some()) else { return Vec::new() };
            let (trace_id, visit) = (trace_id.clone(), self.first_visit.clone());
            Mark { at: *start, trace_id, detail: decision.into(), visit, run_id: run_id.into() }
                .link(RESUME, thread, out);
        }
        let decided =
            self.before.iter().map(|mark| decided(&mark.detail, decision, *start, *line).with("output", value));
        decided
            .chain(
                [EventBuilder::new(format!("{trace_id}:resumed"), "run.resumed", *start, *line).with("input", value)],
            )
            .collect()
    }

    /// The approvals that the trace's interrupts ask for.
    pub fn interrupt(&self, run_id: &str, out: &mut Output<'_>) -> Vec<EventBuilder> {
        let mut events = Vec::new();
        for (span, value) in &self.own {
            let (at, call_id) = (span.end.unwrap_or(span.start), format!("{}-interrupt", span.id));
            let scope = Object::default().with("action", span.step.as_ref().map_or(span.name(), |step| &step.node));
            let request = EventBuilder::start(&call_id, "approval.requested", at, span.line);
            events.push(request.with("interrupt", true).with("scope", scope).with("input", value));
            if let Some(resume) = self.after.as_ref().filter(|resume| resume.run_id == run_id) {
                out.retract(run_id, &started_id(&resume.trace_id));
                events.push(decided(&call_id, &resume.detail, resume.at, span.line));
            }
            if let Some(thread) = self.thread {
                let (trace_id, run_id) = (span.trace_id.clone(), run_id.into());
                Mark { at, trace_id, detail: call_id, visit: visit(span), run_id }.link(INTERRUPT, thread, out);
            }
        }
        events
    }
}

fn decided(call_id: &str, decision: &str, at: Timestamp, line: u64) -> EventBuilder {
    EventBuilder::end(call_id, "approval.decided", at, line).with("decision", decision)
}

fn visit(span: &Span) -> String {
    span.step.as_ref().map(|step| format!("{} {}", step.number.unwrap_or_default(), step.node)).unwrap_or_default()
}

/// Where the graph paused, and what it asked. An interrupt marks every span that it passed through.
fn interrupts<'a>(tree: &Tree<'a>) -> Vec<(&'a Span, Option<Raw>)> {
    let mut is_origin: Vec<_> = tree.spans.iter().map(|span| span.is_interrupted()).collect();
    for (span, parent) in tree.spans.iter().zip(&tree.parents) {
        if let Some(parent) = parent.filter(|_| span.is_interrupted()) {
            is_origin[parent] = false;
        }
    }
    let origins = tree.spans.iter().zip(is_origin).filter(|(_, is_origin)| *is_origin);
    let mut found: Vec<_> =
        origins.map(|(span, _)| (*span, span.failure.as_ref().and_then(|pause| pause.interrupt_value()))).collect();
    if found.is_empty() {
        // Some versions say so only in the graph's result.
        let listed = tree.roots().find_map(|root| items_of(root.output.as_ref()?.json(), "__interrupt__").next());
        let value = listed.map(|interrupt| Some(Raw::of(interrupt.get("value").unwrap_or(interrupt))));
        found.extend(tree.of_kind(Kind::Node).last().zip(value));
    }
    found
}
