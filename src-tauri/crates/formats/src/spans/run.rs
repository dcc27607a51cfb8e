//! The events that a trace has as a whole: how its run starts, pauses, resumes and ends.

use rastro_model::{Json, Timestamp};

use super::langgraph::is_refusal;
use super::tree::Tree;
use super::{Kind, Span};
use crate::draft::Draft;
use crate::messages::{self, USER};
use crate::object::{Object, Raw, items_of};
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

pub struct Run {
    pub id: String,
    pub events: Vec<Draft>,
    /// These spans came late: an earlier read had the trace's root, and told how the run starts and ends.
    pub is_partial: bool,
}

/// An interrupt, as the links remember it for the trace that resumes it.
struct Pause {
    at: Timestamp,
    trace_id: String,
    call_id: String,
    /// The step and node of the interrupted visit, which a resume enters again.
    visit: String,
}

impl Pause {
    fn note(&self) -> String {
        // Written with letters, so that it sorts by time and no masking takes it for a number.
        format!("t{:016x}\t{}\t{}\t{}", self.at.nanos(), self.trace_id, self.call_id, self.visit)
    }

    fn from_note(note: &str) -> Option<Self> {
        let mut parts = note.strip_prefix('t')?.splitn(4, '\t');
        let at = Timestamp::from_nanos(i64::from_str_radix(parts.next()?, 16).ok()?);
        Some(Self { at, trace_id: parts.next()?.into(), call_id: parts.next()?.into(), visit: parts.next()?.into() })
    }
}

pub fn finished_id(trace_id: &str) -> String {
    format!("{trace_id}:finished")
}

pub fn started_id(trace_id: &str) -> String {
    format!("{trace_id}:started")
}

pub fn thread<'a>(mut spans: impl Iterator<Item = &'a Span>) -> Option<&'a str> {
    spans.find_map(|span| span.thread.as_deref())
}

/// The tree has at least one span.
pub fn of(tree: &Tree<'_>, trace_name: Option<&str>, out: &mut Output<'_>) -> Run {
    let (first, root) = (tree.spans[0], tree.roots().next());
    let trace = format!("trace {}", first.trace_id);
    let known_run = out.linked_run(&trace).filter(|_| root.is_none());
    let thread = thread(tree.spans.iter().copied());
    let resumed = thread.and_then(|thread| resumed(tree, thread, out));
    let is_partial = known_run.is_some();
    let id = known_run.or_else(|| resumed.as_ref().map(|(run_id, _)| run_id.clone())).unwrap_or(first.trace_id.clone());

    let mut events = Vec::new();
    match resumed {
        _ if is_partial => {}
        Some((_, pauses)) => {
            let value = root.and_then(Span::resume_value);
            let decision =
                if value.as_ref().is_some_and(|value| is_refusal(value.json())) { "denied" } else { "approved" };
            for pause in pauses {
                let decided = Draft::end(&pause.call_id, "approval.decided", first.start, first.line);
                events.push(decided.with("decision", decision).with("output", &value));
            }
            let resume = Draft::new(format!("{}:resumed", first.trace_id), "run.resumed", first.start, first.line);
            events.push(resume.with("input", value));
        }
        None => events.push(started(tree, trace_name, thread, out)),
    }

    let interrupts = interrupts(tree);
    for &(span, ref value) in &interrupts {
        let at = span.end.unwrap_or(span.start);
        let pause = Pause {
            at,
            trace_id: span.trace_id.clone(),
            call_id: format!("{}-interrupt", span.id),
            visit: visit(span),
        };
        let scope = Object::default().with("action", span.step.as_ref().map_or(span.name(), |step| &step.node));
        let request = Draft::start(&pause.call_id, "approval.requested", at, span.line);
        events.push(request.with("interrupt", true).with("scope", scope).with("input", value));
        if let Some(thread) = thread {
            out.link(&format!("thread {thread}"), &pause.note(), &id);
        }
    }
    if root.is_some() {
        out.link(&trace, "", &id);
        events.extend(finished(tree).filter(|_| interrupts.is_empty()));
    }
    Run { id, events, is_partial }
}

fn visit(span: &Span) -> String {
    span.step.as_ref().map(|step| format!("{} {}", step.number.unwrap_or_default(), step.node)).unwrap_or_default()
}

/// The run and the interrupts that this trace answers: those of its thread's latest interrupted trace.
fn resumed(tree: &Tree<'_>, thread: &str, out: &Output<'_>) -> Option<(String, Vec<Pause>)> {
    let first = tree.spans[0];
    let pauses =
        out.linked(&format!("thread {thread}")).rev().filter_map(|(note, run)| Some((Pause::from_note(note)?, run)));
    let mut earlier =
        pauses.filter(|(pause, _)| pause.at <= first.start && pause.trace_id != first.trace_id).peekable();
    let (trace_id, run_id) = earlier.peek().map(|(pause, run_id)| (pause.trace_id.clone(), run_id.to_string()))?;
    let pauses: Vec<_> = earlier.map(|(pause, _)| pause).take_while(|pause| pause.trace_id == trace_id).collect();
    // A new question on the same thread starts at another node, or at a later step.
    let first_visit = tree.of_kind(Kind::Node).next().map(visit);
    let root = tree.roots().next();
    let has_question = root
        .and_then(|root| root.input.as_ref())
        .is_some_and(|input| input.json().scalars().any(|part| !matches!(part.raw(), "null" | "\"\"" | "\"None\"")));
    let enters_again = !has_question && pauses.iter().any(|pause| Some(&pause.visit) == first_visit.as_ref());
    (enters_again || root.and_then(Span::resume_value).is_some()).then_some((run_id, pauses))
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

fn started(tree: &Tree<'_>, trace_name: Option<&str>, thread: Option<&str>, out: &Output<'_>) -> Draft {
    let first = tree.spans[0];
    let root = tree.roots().next();
    let own_input = root.into_iter().chain(tree.of_kind(Kind::Agent).next()).find_map(|span| span.input.clone());
    let first_prompt = tree.of_kind(Kind::Model).find_map(|span| prompt(span.input.as_ref()?.json()));
    let input = own_input.or(first_prompt.as_ref().map(Raw::of));

    // The root of a service's trace is a request, whose name says less than its agent's.
    let workflow = root.filter(|root| root.kind != Kind::Model && (root.kind != Kind::Span || root.input.is_some()));
    let stated = trace_name.or_else(|| tree.spans.iter().find_map(|span| span.trace_name.as_deref()));
    let names = stated.into_iter().chain(workflow.into_iter().chain(tree.of_kind(Kind::Agent)).map(Span::name));
    let name = names.map(String::from).find(|name| is_telling(name));
    let name = name
        .or_else(|| root.map(|root| root.title.clone()).filter(|title| is_telling(title) && first_prompt.is_none()));
    let name = name.or_else(|| out.headline(&input.as_ref().and_then(|input| prompt(input.json())).or(first_prompt)?));
    let service = first.service.as_ref().filter(|service| !service.starts_with("unknown_service"));
    Draft::new(started_id(&first.trace_id), "run.started", first.start, root.unwrap_or(first).line)
        .with("name", name.unwrap_or_else(|| root.unwrap_or(first).title.clone()))
        .with("input", input)
        .with("labels", Object::default().with("service", service).with("thread", thread))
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
    let said = messages::read(input, USER).into_iter().rfind(|message| message.role == USER)?.content;
    match Json::parse(&said) {
        Ok(state) if state.is_object() => state.entries().find_map(|(_, value)| value.as_str()).map(Into::into),
        _ => Some(said),
    }
}

/// Nothing while a root is open. A trace with several roots ends as the last of them does.
fn finished(tree: &Tree<'_>) -> Option<Draft> {
    let last = tree.roots().max_by_key(|root| (root.end.is_none(), root.end)).filter(|root| root.end.is_some())?;
    let at = tree.spans.iter().map(|span| span.end.unwrap_or_default().max(span.start)).max()?;
    let failure = last.real_failure();
    let event = Draft::new(finished_id(&last.trace_id), "run.finished", at, last.line)
        .with("status", if failure.is_some() { "failed" } else { "succeeded" })
        .with("error_class", failure.and_then(|failure| failure.class.as_ref()))
        .with("reason", failure.and_then(|failure| failure.text()?.lines().next()))
        .with("output", &last.output);
    Some(event)
}
