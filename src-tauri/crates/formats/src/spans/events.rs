//! The events of a span: its start, its end, and what happened on it.

use rastro_model::object::{Object, Raw};

use super::span_event::SCORED;
use super::tree::Tree;
use super::{Kind, Span, SpanEvent, artifacts};
use crate::builder::EventBuilder;

/// Its start, and its end if it has one.
pub fn bounds(tree: &Tree<'_>, place: usize) -> Bounds {
    let (span, role) = (tree.spans[place], &tree.roles[place]);
    let (word, opening) = match role.kind {
        Kind::Model => ("model", "requested"),
        Kind::Tool => ("tool", "requested"),
        Kind::Agent => ("agent", "started"),
        Kind::Node => ("node", "started"),
        Kind::Span => ("span", "started"),
        Kind::Approval { is_granted } => return wait(span, role.gated_tool, is_granted),
    };
    let other = role.other_report.as_deref();
    let name = if role.kind == span.kind { span.name() } else { &span.title };
    // A model call that only has its span's title, such as `response`, has no known model.
    let name = match role.kind {
        Kind::Model => span.name.as_deref().or(other.and_then(|other| other.name.as_deref())),
        _ => Some(name).filter(|name| !name.is_empty()),
    };
    let step = span.step.as_ref().filter(|_| role.kind == Kind::Node).and_then(|step| step.number);
    let is_request = role.kind == Kind::Model;
    let provider = span.provider.as_ref().or(other.and_then(|other| other.provider.as_ref())).filter(|_| is_request);
    let mut meta = Object::default().with("name", Some(&span.title).filter(|title| Some(title.as_str()) != name));
    meta.append(&span.meta);
    let input = role.args.as_ref().or(tree.input(place)).filter(|_| !role.has_lent);
    let tools = span.tools.as_ref().or(other.and_then(|other| other.tools.as_ref())).filter(|_| is_request);
    let helpers = role.helpers.iter().map(|name| Raw::of(Object::default().with("name", name)));
    let with_helpers = tools.filter(|_| !role.helpers.is_empty());
    let with_helpers =
        with_helpers.map(|it| Raw::of(it.json().items().map(Raw::of).chain(helpers).collect::<Vec<_>>()));
    // An id that only the model's reply has would depend on which spans were read together.
    let needs_call_id = span.tool_call_id.is_some() || span.signs.pauses_without_output;
    let start = EventBuilder::start(&span.id, &format!("{word}.{opening}"), span.start, span.line)
        .with("parent_id", &span.parent_id)
        .with(word, name)
        .with("provider", provider)
        .with("step", step)
        .with("tool_call_id", role.tool_call_id.as_ref().filter(|_| needs_call_id))
        .with(if role.kind == Kind::Tool { "args" } else { "input" }, input)
        .with("tools", with_helpers.as_ref().or(tools))
        .with("meta", meta);

    let end = span.end.map(|end| {
        let work = other.filter(|other| other.is_work_of_parent);
        let failure = span.real_failure().or(work.and_then(Span::real_failure));
        let (verb, status) = match failure {
            _ if role.is_refused => ("failed", "cancelled"),
            Some(_) => ("failed", "failed"),
            None if span.signs.is_suspended => ("failed", "cancelled"),
            None => ("succeeded", "succeeded"),
        };
        let counted = other.filter(|other| !span.usage.has_tokens() && other.usage.has_tokens()).unwrap_or(span);
        let reasoning = counted.usage.reasoning.or(other.and_then(|other| other.usage.reasoning));
        let usage = crate::usage::Usage { reasoning, ..counted.usage };
        let counts = !role.is_repeat && !span.counts_repeat;
        let output = tree.output(place).or(role.result.as_ref()).filter(|_| !role.has_lent);
        let is_truncated = is_request && (span.is_truncated || other.is_some_and(|other| other.is_truncated));
        EventBuilder::end(&span.id, &format!("{word}.{verb}"), end.max(span.start), span.line)
            .with(word, name)
            .with("provider", provider)
            .with("step", step)
            .with("status", status)
            .with("reason", span.signs.is_suspended.then_some("interrupted"))
            .with("error_class", failure.and_then(|failure| failure.class.as_ref()))
            .with("error", failure.and_then(|failure| failure.text()))
            .with("output", output)
            .with("truncated", is_truncated.then_some(true))
            .with("usage", counts.then_some(usage))
            .with("cost_usd", span.cost_usd.or(other.and_then(|other| other.cost_usd)).filter(|_| counts))
            .with("meta", failure.map(|failure| failure.meta()))
    });
    std::iter::once(start).chain(end)
}

type Bounds = std::iter::Chain<std::iter::Once<EventBuilder>, std::option::IntoIter<EventBuilder>>;

/// A span that is a wait for a person's decision on the tool around it.
fn wait(span: &Span, tool: Option<&str>, is_granted: bool) -> Bounds {
    let start = EventBuilder::start(&span.id, "approval.requested", span.start, span.line)
        .with("parent_id", &span.parent_id)
        .with("scope", Object::default().with("action", tool))
        .with("meta", &span.meta);
    let decided = |end| EventBuilder::end(&span.id, "approval.decided", end, span.line);
    let end = span.end.map(|end| decided(end).with("decision", if is_granted { "approved" } else { "denied" }));
    std::iter::once(start).chain(end)
}

/// What happened on a span: its own events, and the artifacts that its result names and they do not.
pub fn points(tree: &Tree<'_>, place: usize) -> Vec<EventBuilder> {
    let (span, role) = (tree.spans[place], &tree.roles[place]);
    let mut events: Vec<_> = span.events.iter().filter(|event| !is_of_run(event)).map(|it| point(span, it)).collect();
    let result = span.output.as_ref().or(role.result.as_ref()).filter(|_| role.kind == Kind::Tool);
    let Some((result, end)) = result.zip(span.end) else { return events };
    let is_told = |made: &Object| {
        let told = span.events.iter().filter(|event| event.name == "artifact.created");
        told.into_iter().any(|event| {
            let is_same = |key| {
                made.json().text(key).is_some_and(|value| event.attributes.text(&[key]).as_deref() == Some(&value))
            };
            is_same("artifact_ref") || is_same("path")
        })
    };
    let made = artifacts::made_by(tree.args_of(&span.id).map(Raw::json), result.json());
    for (number, fields) in (1..).zip(made).filter(|(_, fields)| !is_told(fields)) {
        let event = EventBuilder::new(format!("{}:artifact-{number}", span.id), "artifact.created", end, span.line);
        events.push(event.with("call_id", &span.id).with_all(&fields).with("inferred", true));
    }
    events
}

/// The rest of the trace decides whether these are told.
pub fn is_of_run(event: &SpanEvent) -> bool {
    event.name.starts_with("approval.") || event.name == "guardrail.tripped"
}

pub fn point(span: &Span, event: &SpanEvent) -> EventBuilder {
    let is_wait = ["approval.", "auth.", "user."].iter().any(|kind| event.name.starts_with(kind));
    // A wait that ends on another span is paired by its order, unless it has an id of its own.
    let told_here = span.events.iter().filter(|other| other.name.split('.').next() == event.name.split('.').next());
    let is_on_call = event.name != SCORED && (!is_wait || span.kind == Kind::Tool || told_here.count() > 1);
    let call_id = event.attributes.text(&["call_id"]).or_else(|| is_on_call.then(|| span.id.clone()));
    let mut fields = Object::default();
    for (key, value) in event.attributes.to_object().json().entries() {
        match &*key {
            "type" | "at" | "run_id" | "event_id" | "call_id" | "parent_id" => {}
            "scope" | "args" | "state" | "scores" => fields.set(&key, Raw::unpacked(value)),
            "status" | "decision" => fields.set(&key, value.as_text().map(|word| word.to_lowercase())),
            _ => fields.set(&key, value),
        }
    }
    EventBuilder::new(&event.id, &event.name, event.at.unwrap_or(span.start), span.line)
        .with("call_id", call_id)
        .with("parent_id", is_wait.then_some(&span.id))
        .with_all(&fields)
}
