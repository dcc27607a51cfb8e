//! An event on a span, or a log record that names one. It may hold the span's messages, or be an event of Rastro's.

use rastro_model::message::{self, ASSISTANT, Message, SYSTEM, USER};
use rastro_model::object::{Object, Raw, Value};
use rastro_model::{EventType, Json, Timestamp};

use super::{Kind, Span, SpanEvent, conventions, labels};
use crate::declared_tools;
use crate::span_model::Attributes;

pub const SCORED: &str = "run.scored";

impl SpanEvent {
    pub fn of(name: impl Into<String>, at: Option<Timestamp>, attributes: Attributes) -> Self {
        Self { id: String::new(), name: name.into(), at, attributes }
    }

    pub fn new<const N: usize>(name: &str, at: Option<Timestamp>, fields: [(&str, Raw); N]) -> Self {
        Self::of(name, at, fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// The results of evaluations, as `{name: value}`.
    pub fn scores(scores: &Object, at: Option<Timestamp>) -> Self {
        Self::new(SCORED, at, [("scores", Raw::of(scores))])
    }

    /// A span's own start and end are not for its events to tell, and neither are the run's.
    fn is_rastros(&self) -> bool {
        use rastro_model::CallKind::{Approval, Auth, User};
        match EventType::parse(&self.name) {
            EventType::Call(kind, _) => matches!(kind, Approval | Auth | User),
            EventType::EdgeTaken | EventType::ArtifactCreated | EventType::ValidationFinished => true,
            _ => matches!(&*self.name, SCORED | "guardrail.tripped" | "context.compacted"),
        }
    }
}

/// The messages that a batch of events adds to a span.
#[derive(Default)]
struct Told {
    input: Vec<Message>,
    output: Vec<Message>,
}

impl Span {
    /// Keeps an event, to be given out as one of this span's call.
    pub fn keep(&mut self, mut event: SpanEvent) {
        if event.id.is_empty() {
            event.id = format!("{}:event-{}", self.id, self.events.len() + 1);
        }
        event.at = event.at.or(self.end).or(Some(self.start));
        self.events.push(event);
    }

    /// Keeps the results of evaluations, if there are any.
    pub fn score(&mut self, scores: &Object) {
        if !scores.is_absent() {
            self.keep(SpanEvent::scores(scores, None));
        }
    }

    /// Takes what the events say of this span, and gives back those that say nothing that Rastro knows.
    pub fn absorb(&mut self, events: Vec<SpanEvent>) -> Vec<SpanEvent> {
        let (mut told, mut unknown) = (Told::default(), Vec::new());
        for mut event in events {
            if event.is_rastros() {
                self.keep(event);
            } else if event.name == "gen_ai.evaluation.result" {
                let name = event.attributes.text(&["gen_ai.evaluation.name"]).unwrap_or("score".into());
                let value = event.attributes.get(&["gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label"]);
                let scored = SpanEvent::scores(&Object::default().with(&name, value), event.at);
                self.keep(SpanEvent { id: event.id.clone(), ..scored });
                unknown.extend(event.id.is_empty().then_some(event));
            } else if !self.read_messages(&mut event, &mut told) {
                unknown.push(event);
            }
        }
        self.add_messages(told);
        unknown
    }

    fn read_messages(&mut self, SpanEvent { name, attributes, .. }: &mut SpanEvent, told: &mut Told) -> bool {
        let read = |value: Option<Raw>, role: &str| value.map(|it| message::read(it.json(), role)).unwrap_or_default();
        let (needs_input, needs_output) =
            (self.input.is_none() || self.told_by_events.0, self.output.is_none() || self.told_by_events.1);
        let Some(name) = name.strip_prefix("gen_ai.") else { return false };
        match (name, name.strip_suffix(".message")) {
            ("client.inference.operation.details", _) => {
                let system = attributes.take(&["gen_ai.system_instructions"]);
                let mut input: Vec<_> = system.map(|it| Message::of(SYSTEM, it.json())).into_iter().collect();
                input.extend(read(attributes.take(&["gen_ai.input.messages"]), USER));
                told.input.extend(input.into_iter().filter(|_| needs_input));
                let output = attributes.take(&["gen_ai.output.messages"]);
                self.is_truncated |= output.as_ref().is_some_and(|output| conventions::tells_of_cut(output.json()));
                told.output.extend(read(output.filter(|_| needs_output), ASSISTANT));
                self.read_details(attributes);
            }
            (_, Some(_)) if self.kind == Kind::Tool && needs_input => {
                self.input = attributes.take(&["content"]);
                self.tool_call_id = self.tool_call_id.take().or(attributes.text(&["id"]));
            }
            (_, Some(role)) if needs_input => told.input.extend(one_message(role, attributes)),
            ("choice", _) if needs_output => {
                self.is_truncated |= attributes.get(&["finish_reason"]).is_some_and(conventions::is_cut);
                told.output.extend(one_message(ASSISTANT, attributes));
            }
            ("content.prompt", _) if needs_input => told.input.extend(read(attributes.take(&["gen_ai.prompt"]), USER)),
            ("content.completion", _) if needs_output => {
                told.output.extend(read(attributes.take(&["gen_ai.completion"]), ASSISTANT));
            }
            _ => return false,
        }
        true
    }

    /// The record of a request may also say what its span does not.
    fn read_details(&mut self, attributes: &mut Attributes) {
        let tools = attributes.take(&["gen_ai.tool.definitions"]).and_then(|it| declared_tools::declared(it.json()));
        self.tools = tools.filter(|_| self.kind == Kind::Model).or(self.tools.take());
        if !self.usage.has_tokens() {
            self.usage = conventions::usage(attributes);
        }
        self.labels.append(&labels::of_span(attributes, None, false));
        self.thread = self.thread.take().or_else(|| attributes.text(&["gen_ai.conversation.id"]));
    }

    fn add_messages(&mut self, Told { input, output }: Told) {
        if self.kind == Kind::Tool {
            let args = input.iter().flat_map(Message::tool_calls).find_map(|call| call.args.clone());
            let result = output.first().map(|message| match message.pictures().next() {
                Some(_) => Raw::of(&output),
                None => Raw::unpacked(Raw::of(message.text()).json()),
            });
            (self.input, self.output) = (self.input.take().or(args), self.output.take().or(result));
            return;
        }
        let append = |known: &mut Option<Raw>, is_told: &mut bool, more: Vec<Message>| {
            if !more.is_absent() {
                let earlier = known.iter().flat_map(|known| known.json().items()).map(Raw::of);
                *known = Some(Raw::of(earlier.chain(more.iter().map(Raw::of)).collect::<Vec<_>>()));
                *is_told = true;
            }
        };
        append(&mut self.input, &mut self.told_by_events.0, input);
        append(&mut self.output, &mut self.told_by_events.1, output);
    }
}

/// The earlier conventions wrote an event for each message. That of a choice may hold it under `message`.
fn one_message(role: &str, attributes: &mut Attributes) -> Vec<Message> {
    let content = attributes.take(&["content", "message"]);
    let is_whole = |value: &Json<'_>| value.get("content").is_some() || value.get("tool_calls").is_some();
    let message = match content.as_ref().map(Raw::json).filter(is_whole) {
        Some(whole) => Object::rest(whole, &["role"]),
        None => Object::default().with("content", &content).with("tool_calls", attributes.take(&["tool_calls"])),
    };
    let call_id = attributes.text(&["id"]).filter(|_| role == message::TOOL);
    message::read(message.with("role", role).with("tool_call_id", call_id).json(), role)
}
