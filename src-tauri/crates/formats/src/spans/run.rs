//! The events that a trace has as a whole: how its run starts, pauses, resumes and ends.

use rastro_model::Json;
use rastro_model::message::{self, USER};
use rastro_model::object::{Object, Raw};

use super::pauses::Pauses;
use super::tree::Tree;
use super::{Kind, Span};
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
];

/// What is known of a trace apart from its spans.
#[derive(Clone, Copy)]
pub struct About<'a> {
    pub name: Option<&'a str>,
    pub thread: Option<&'a str>,
}

pub struct Run {
    pub id: String,
    /// The run that the links had the trace in.
    pub earlier_id: Option<String>,
    pub events: Vec<EventBuilder>,
    /// These spans came late: an earlier read had the trace's root, and told how the run starts and ends.
    pub is_partial: bool,
}

pub fn finished_id(trace_id: &str) -> String {
    format!("{trace_id}:finished")
}

pub fn started_id(trace_id: &str) -> String {
    format!("{trace_id}:started")
}

/// The tree has at least one span. `is_held` tells the traces that can still be given out again.
pub fn of(tree: &Tree<'_>, about: About<'_>, is_held: &dyn Fn(&str) -> bool, out: &mut Output<'_>) -> Run {
    let (first, root) = (tree.spans[0], tree.roots().next());
    let earlier_id = out.linked_run(&trace_subject(&first.trace_id));
    let is_partial = earlier_id.is_some() && root.is_none();
    let pauses = Pauses::find(tree, about.thread, is_held, out);
    let id = if is_partial { earlier_id.clone() } else { pauses.run_before().or(earlier_id.clone()) };
    let id = id.or_else(|| pauses.run_after()).unwrap_or(first.trace_id.clone());

    let mut events = Vec::new();
    if !is_partial {
        events.extend(pauses.run_before().is_none().then(|| started(tree, about, out)));
        events.extend(pauses.resume(&id, out));
    }
    let requests = pauses.interrupt(&id, out);
    if root.is_some() {
        out.link(&trace_subject(&first.trace_id), "", &id);
        events.extend(finished(tree).filter(|_| requests.is_empty()));
    }
    events.extend(requests);
    Run { id, earlier_id, events, is_partial }
}

pub fn trace_subject(trace_id: &str) -> String {
    format!("trace {trace_id}")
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
    let names = stated.into_iter().chain(workflow.into_iter().chain(tree.of_kind(Kind::Agent)).map(Span::name));
    let name = names.map(String::from).find(|name| is_telling(name));
    let name = name
        .or_else(|| root.map(|root| root.title.clone()).filter(|title| is_telling(title) && first_prompt.is_none()));
    let name = name.or_else(|| out.headline(&input.as_ref().and_then(|input| prompt(input.json())).or(first_prompt)?));
    let service = first.service.as_ref().filter(|service| !service.starts_with("unknown_service"));
    EventBuilder::new(started_id(&first.trace_id), "run.started", first.start, root.unwrap_or(first).line)
        .with("name", name.or(service.cloned()).unwrap_or_else(|| root.unwrap_or(first).title.clone()))
        .with("input", input)
        .with("labels", Object::default().with("service", service).with("thread", about.thread))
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
fn finished(tree: &Tree<'_>) -> Option<EventBuilder> {
    let last = tree.roots().max_by_key(|root| (root.end.is_none(), root.end)).filter(|root| root.end.is_some())?;
    let at = tree.spans.iter().map(|span| span.end.unwrap_or_default().max(span.start)).max()?;
    let failure = last.real_failure();
    let event = EventBuilder::new(finished_id(&last.trace_id), "run.finished", at, last.line)
        .with("status", if failure.is_some() { "failed" } else { "succeeded" })
        .with("error_class", failure.and_then(|failure| failure.class.as_ref()))
        .with("reason", failure.and_then(|failure| failure.text()?.lines().next()))
        .with("output", &last.output);
    Some(event)
}
