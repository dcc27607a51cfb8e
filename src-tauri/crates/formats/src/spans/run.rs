//! The events that a trace has as a whole: how its run starts, pauses, resumes and ends.

use foldhash::HashSet;
use rastro_model::Json;
use rastro_model::message::{self, USER};
use rastro_model::object::{Object, Raw};

use super::pauses::Pauses;
use super::tree::Tree;
use super::{Kind, Span, SpanEvent, events, labels};
use crate::builder::EventBuilder;
use crate::output::Output;

/// What frameworks call a run whose author named nothing.
const DEFAULT_NAMES: &[&str] = &[
    "LangGraph",
    "RunnableSequence",
    "AgentExecutor",
    "Agent workflow",
    "agent",
    "main",
    "invoke_agent",
    "invocation",
    "invoke_graph",
    "invoke_swarm",
    "invoke_workflow",
    "Crew",
    "crew",
];

/// What is known of a trace apart from its spans.
#[derive(Clone, Copy)]
pub struct About<'a> {
    pub name: Option<&'a str>,
    pub thread: Option<&'a str>,
    pub labels: &'a Object,
}

#[derive(Default)]
pub struct Run {
    pub id: String,
    pub events: Vec<EventBuilder>,
    /// The events that another read may have given, and that must not stand.
    pub withdrawn: Vec<String>,
    pub hidden_spans: HashSet<String>,
}

/// What the links remember of a trace.
pub struct EarlierRead {
    pub run_id: Option<String>,
    /// It had the trace's root, and told how the run starts and ends.
    had_root: bool,
}

impl EarlierRead {
    pub fn of(trace_id: &str, out: &Output<'_>) -> Self {
        let rooted = out.linked_run(&subject(trace_id, true));
        Self { had_root: rooted.is_some(), run_id: rooted.or_else(|| out.linked_run(&subject(trace_id, false))) }
    }
}

fn subject(trace_id: &str, has_root: bool) -> String {
    format!("{} {trace_id}", if has_root { "trace" } else { "spans" })
}

pub fn finished_id(trace_id: &str) -> String {
    format!("{trace_id}:finished")
}

pub fn started_id(trace_id: &str) -> String {
    format!("{trace_id}:started")
}

/// The tree has at least one span.
pub fn of(tree: &Tree<'_>, about: About<'_>, earlier: &EarlierRead, pauses: &mut Pauses, out: &mut Output<'_>) -> Run {
    let (trace_id, has_root) = (&tree.spans[0].trace_id, tree.roots().next().is_some());
    let known = [&pauses.earlier_run, &earlier.run_id].into_iter().flatten().chain(&pauses.later_runs).next();
    let id = known.unwrap_or(trace_id).clone();
    out.link(&subject(trace_id, has_root), "", &id);

    let (mut events, mut withdrawn) = (Vec::new(), std::mem::take(&mut pauses.withdrawn));
    let came_late = earlier.had_root && !has_root;
    if pauses.earlier_run.is_none() && !came_late {
        events.push(started(tree, about, out));
    } else if pauses.resumes_another_trace {
        withdrawn.push(started_id(trace_id));
    }
    events.append(&mut pauses.events);
    let told = told_by_spans(tree, &pauses.hidden_events);
    let tripped = told.iter().map(|(_, event)| *event).find(|event| event.name == TRIPPED);
    events.extend(told.iter().map(|(span, event)| events::point(span, event)));
    withdrawn.extend(pauses.hidden_events.iter().cloned());
    match finished(tree, tripped).filter(|_| !pauses.ends_paused) {
        Some(finished) => events.push(finished),
        None => withdrawn.extend((!came_late && !pauses.goes_on_unheld).then(|| finished_id(trace_id))),
    }
    Run { id, events, withdrawn, hidden_spans: std::mem::take(&mut pauses.hidden_spans) }
}

const TRIPPED: &str = "guardrail.tripped";

/// The approvals that no pause tells of too, and each guardrail once: its error marks the spans around it as well.
fn told_by_spans<'a>(tree: &Tree<'a>, hidden: &HashSet<String>) -> Vec<(&'a Span, &'a SpanEvent)> {
    let mut guardrails = HashSet::default();
    let all = tree.spans.iter().rev().flat_map(|&span| span.events.iter().map(move |event| (span, event)));
    let told = all.filter(|(_, event)| events::is_of_run(event) && !hidden.contains(&event.id));
    told.filter(|(_, event)| event.name != TRIPPED || guardrails.insert(event.attributes.text(&["guardrail"])))
        .collect()
}

fn started(tree: &Tree<'_>, about: About<'_>, out: &Output<'_>) -> EventBuilder {
    let first = tree.spans[0];
    let root = tree.roots().next();
    let own_input = root.into_iter().chain(tree.of_kind(Kind::Agent).next()).find_map(|span| span.input.clone());
    let first_prompt = tree.of_kind(Kind::Model).find_map(|span| prompt(span.input.as_ref()?.json()));
    let input = own_input.or(first_prompt.as_ref().map(Raw::of));

    // The root of a service's trace is a request, whose name says less than its agent's.
    let workflow = root.filter(|root| root.kind != Kind::Model && (root.kind != Kind::Span || root.input.is_some()));
    let stated = about.name.or_else(|| tree.spans.iter().find_map(|span| span.trace_name.as_deref()));
    // The first of several agents that take turns is only a step.
    let outermost = || tree.places_of(Kind::Agent).filter(|&place| tree.scope(place).is_none());
    let is_team =
        outermost().zip(outermost().skip(1)).any(|(one, two)| tree.spans[one].name() != tree.spans[two].name());
    let agents = tree.of_kind(Kind::Agent).filter(|_| !is_team);
    let names = stated.into_iter().chain(workflow.into_iter().chain(agents).map(Span::name));
    let name = names.map(String::from).find(|name| is_telling(name));
    let name = name
        .or_else(|| root.map(|root| root.title.clone()).filter(|title| is_telling(title) && first_prompt.is_none()));
    let name = name.or_else(|| out.headline(&input.as_ref().and_then(|input| prompt(input.json())).or(first_prompt)?));
    let service = first.service.as_ref().filter(|service| !service.starts_with("unknown_service"));
    let own = Object::default().with("service", service).with("thread", about.thread);
    EventBuilder::new(started_id(&first.trace_id), "run.started", first.start, root.unwrap_or(first).line)
        .with("name", name.or(service.cloned()).unwrap_or_else(|| root.unwrap_or(first).title.clone()))
        .with("input", input)
        .with("session_id", about.thread)
        .with(
            "labels",
            labels::merged([&own, about.labels].into_iter().chain(tree.spans.iter().map(|span| &span.labels))),
        )
}

fn is_telling(name: &str) -> bool {
    let is_id = name.len() >= 32
        && name
            .rsplit(' ')
            .next()
            .is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'));
    !name.is_empty() && !DEFAULT_NAMES.contains(&name) && !is_id && !name.starts_with("ai.")
}

/// What the person asked: the last of their messages, or the first text of a graph's state.
fn prompt(input: Json<'_>) -> Option<String> {
    let said = message::read(input, USER).into_iter().rfind(|message| message.role == USER)?.text();
    match Json::parse(&said) {
        Ok(state) if state.is_object() => state.entries().find_map(|(_, value)| value.as_str()).map(Into::into),
        _ => Some(said),
    }
}

/// Nothing while a root is open. A trace with several roots ends as the last of them does.
fn finished(tree: &Tree<'_>, tripped: Option<&SpanEvent>) -> Option<EventBuilder> {
    let last = tree.roots().max_by_key(|root| (root.end.is_none(), root.end)).filter(|root| root.end.is_some())?;
    let at = tree.spans.iter().map(|span| span.end.unwrap_or_default().max(span.start)).max()?;
    let failure = last.real_failure();
    let is_stopped = tripped.is_some_and(|trip| tree.spans.iter().all(|span| Some(span.start) <= trip.at));
    let stop = is_stopped.then_some("A guardrail stopped the run");
    let event = EventBuilder::new(finished_id(&last.trace_id), "run.finished", at, last.line)
        .with("status", if failure.is_some() || is_stopped { "failed" } else { "succeeded" })
        .with("error_class", failure.and_then(|failure| failure.class.as_ref()))
        .with("reason", failure.and_then(|failure| failure.text()?.lines().next()).or(stop))
        .with("output", &last.output);
    Some(event)
}
