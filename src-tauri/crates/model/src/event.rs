//! The facts of one event: all that analysis needs, without the bulky payloads.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::declared_tools::{self, DeclaredTools};
use crate::words::words;
use crate::{CallKind, Json, Speech, Text, Timestamp};

/// An index into a run's events, which are in time order.
pub type EventIx = u32;

/// Fields that Rastro knows nothing of are kept for analysis up to this size.
const SMALL_FIELD: usize = 4096;

words! {
    /// The `status` that an event states.
    StatedStatus { Pending = "pending", Succeeded = "succeeded", Failed = "failed", Cancelled = "cancelled" }
}

/// What an event does to its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// `requested` or `started`
    Start,
    /// `succeeded`, `auth.completed` or `user.replied`
    Succeeded,
    Failed,
    /// `auth.cancelled`
    Cancelled,
    /// `auth.expired`
    Expired,
    /// `approval.decided`
    Decided,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventType {
    Call(CallKind, Phase),
    RunStarted,
    RunResumed,
    RunFinished,
    EdgeTaken,
    ArtifactCreated,
    ValidationFinished,
    /// A point on the timeline. Its `type` is among the event's fields.
    Other,
}

impl EventType {
    /// Reads a type in lower case.
    pub fn parse(word: &str) -> Self {
        use {CallKind::*, Phase::*};
        match word {
            "run.started" => Self::RunStarted,
            "run.resumed" => Self::RunResumed,
            "run.finished" => Self::RunFinished,
            "edge.taken" => Self::EdgeTaken,
            "artifact.created" => Self::ArtifactCreated,
            "validation.finished" => Self::ValidationFinished,
            _ => match word.split_once('.').and_then(|(kind, verb)| Some((CallKind::parse(kind)?, verb))) {
                Some((kind @ (Tool | Model | Approval | Auth | User), "requested")) => Self::Call(kind, Start),
                Some((kind @ (Node | Agent | Span), "started")) => Self::Call(kind, Start),
                Some((kind @ (Tool | Model | Node | Agent | Span), "succeeded")) => Self::Call(kind, Succeeded),
                Some((kind @ (Tool | Model | Node | Agent | Span), "failed")) => Self::Call(kind, Failed),
                Some((Approval, "decided")) => Self::Call(Approval, Decided),
                Some((Auth, "completed")) => Self::Call(Auth, Succeeded),
                Some((Auth, "cancelled")) => Self::Call(Auth, Cancelled),
                Some((Auth, "expired")) => Self::Call(Auth, Expired),
                Some((User, "replied")) => Self::Call(User, Succeeded),
                _ => Self::Other,
            },
        }
    }

    pub fn call_kind(self) -> Option<CallKind> {
        if let Self::Call(kind, _) = self { Some(kind) } else { None }
    }
}

/// What analysis needs to know of a logged `output`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputFacts {
    /// As bytes, since a `u64` would pad every event.
    pub fingerprint: [u8; 8],
    pub exit_code: Option<i32>,
    /// `null`, `""`, `[]`, or an object with only such values.
    pub is_empty: bool,
    /// `isError` or `is_error` is true, or `error` is not empty.
    pub flags_error: bool,
}

impl OutputFacts {
    fn of(output: Json<'_>) -> Self {
        let fingerprint = output.fingerprint().to_le_bytes();
        let mut facts = Self { fingerprint, exit_code: None, is_empty: is_empty(output), flags_error: false };
        for (key, value) in output.entries() {
            match &*key {
                "isError" | "is_error" => facts.flags_error |= value.as_bool() == Some(true),
                "error" => facts.flags_error |= !is_empty(value) && !matches!(value.raw(), "false" | "0"),
                "exit_code" => facts.exit_code = value.as_i64().map(|code| code as i32),
                _ => {}
            }
        }
        facts
    }
}

fn is_empty(value: Json<'_>) -> bool {
    match value.raw().as_bytes().first() {
        Some(b'{') => value.entries().all(|(_, inner)| is_empty(inner)),
        Some(b'[') => value.items().next().is_none(),
        _ => matches!(value.raw(), "null" | "\"\""),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub at: Timestamp,
    /// Where the library keeps it among its run's events: the order of reading, which settles ties in time.
    pub place: u32,
    pub event_type: EventType,
    pub event_id: Option<Text>,
    pub call_id: Option<Text>,
    pub parent_id: Option<Text>,
    /// The name of its own kind of call: `tool` on a tool's event, `node` on a node's, and so on.
    pub name: Option<Text>,
    pub attempt: Option<u32>,
    pub status: Option<StatedStatus>,
    /// Absent if no `output` was logged.
    pub output: Option<OutputFacts>,
    /// Of a tool's `output`, the start, the end and the verdicts in between: about 2 KB at most.
    pub excerpt: Text,
    /// Rastro masked a secret here, so the original file still holds it.
    pub held_secret: bool,
    /// Its format records no times: `at` only keeps the order.
    pub untimed: bool,
    /// Its `picture_refs` lists the pictures that it held.
    pub has_pictures: bool,
    /// An object of the other fields that analysis may read, or nothing.
    rest: Box<str>,
    speech: Option<Box<Speech>>,
    declared_tools: Option<DeclaredTools>,
}

impl Event {
    /// Takes the facts from an event as the library stores it: masked, with its type in lower case.
    pub fn new(at: Timestamp, json: Json<'_>) -> Self {
        let mut entries = Vec::with_capacity(16);
        entries.extend(json.entries());
        Self::from_entries(at, &entries)
    }

    /// Like [`Event::new`], for a reader that has split the object already.
    pub fn from_entries(at: Timestamp, entries: &[(Cow<'_, str>, Json<'_>)]) -> Self {
        let type_word = entries.iter().find(|(key, _)| key == "type").and_then(|(_, value)| value.as_str());
        let event_type = type_word.as_deref().map_or(EventType::Other, EventType::parse);
        let kind = event_type.call_kind();
        let name_key = kind.and_then(CallKind::name_key);
        let mut event = Self {
            at,
            place: 0,
            event_type,
            event_id: None,
            call_id: None,
            parent_id: None,
            name: None,
            attempt: None,
            status: None,
            output: None,
            excerpt: Text::new(),
            held_secret: false,
            untimed: false,
            has_pictures: false,
            rest: Box::default(),
            declared_tools: None,
            speech: speech(event_type, type_word.as_deref(), entries).map(Box::new),
        };
        let mut rest = SmallVec::<[_; 16]>::new();
        for (key, value) in entries {
            let text = || value.as_text().filter(|text| !text.is_empty()).map(Text::from);
            match &**key {
                "at" | "run_id" | "reasoning" | "meta" => {}
                "type" if event_type != EventType::Other => {}
                "input" if kind != Some(CallKind::Node) => {}
                "event_id" => event.event_id = text(),
                "call_id" => event.call_id = text(),
                "parent_id" => event.parent_id = text(),
                "attempt" => event.attempt = value.as_u64().and_then(|number| number.try_into().ok()),
                "status" if event_type == EventType::ValidationFinished => event.status = validation_status(*value),
                "status" => event.status = value.as_str().and_then(|word| StatedStatus::parse(&word)),
                "output" if kind == Some(CallKind::Tool) => {
                    (event.output, event.excerpt) = (Some(OutputFacts::of(*value)), crate::excerpt::of(*value))
                }
                "output" => event.output = Some(OutputFacts::of(*value)),
                "tools" if kind == Some(CallKind::Model) => event.declared_tools = declared_tools::share(*value),
                "untimed" => event.untimed = value.as_bool() == Some(true),
                "picture_refs" => {
                    event.has_pictures = true;
                    rest.push((&**key, *value));
                }
                key if Some(key) == name_key => event.name = text(),
                "args" | "input" | "state" | "scope" | "graph" | "labels" | "error" | "reason" | "changes"
                | "scores" => rest.push((&**key, *value)),
                key if value.raw().len() <= SMALL_FIELD && !key.contains(['"', '\\']) => rest.push((key, *value)),
                _ => {}
            }
        }
        event.rest = object_of(&rest);
        event
    }

    /// The fields that have no place of their own above, as an object: `args`, `usage`, `scope`, `error_class` and
    /// the rest. `meta`, `reasoning` and the `input` of anything but a node are not held.
    pub fn fields(&self) -> Json<'_> {
        Json::trusted(if self.rest.is_empty() { "{}" } else { &self.rest })
    }

    /// One of [`Event::fields`], unless it is null.
    pub fn field(&self, key: &str) -> Option<Json<'_>> {
        self.fields().get(key)
    }

    pub fn text(&self, key: &str) -> Option<Cow<'_, str>> {
        self.fields().text(key)
    }

    /// What was said in a prompt, a model's request or reply, or a run's answer.
    pub fn speech(&self) -> Option<&Speech> {
        self.speech.as_deref()
    }

    /// The words of [`Event::speech`], if there are any.
    pub fn said(&self) -> Option<&str> {
        self.speech().map(|speech| &*speech.text).filter(|text| !text.is_empty())
    }

    /// The `tools` of a model's request: a list of `name` and `parameters`.
    pub fn declared_tools(&self) -> Option<Json<'_>> {
        self.declared_tools.as_ref().map(|tools| Json::trusted(tools))
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        size_of::<Self>() + self.rest.len() + self.excerpt.len() + self.said().map_or(0, str::len)
    }
}

fn speech(event_type: EventType, type_word: Option<&str>, entries: &[(Cow<'_, str>, Json<'_>)]) -> Option<Speech> {
    use {CallKind::*, EventType::*, Phase::*};
    let field = |wanted| entries.iter().find(|(key, value)| key == wanted && !value.is_null()).map(|(_, value)| *value);
    match event_type {
        RunStarted | Call(Agent, Start) | Call(User, Succeeded) => Speech::of_prompt(field("input")?),
        Other if type_word == Some("message.queued") => Speech::of_prompt(field("input")?),
        Call(Model, Start) => Speech::of_request(field("input")?),
        Call(Model, Succeeded) => Speech::of_reply(field("output"), field("reasoning")),
        RunFinished | Call(Agent, Succeeded) => Speech::of_answer(field("output")?),
        _ => None,
    }
}

/// Validators have words of their own.
fn validation_status(word: Json<'_>) -> Option<StatedStatus> {
    match &*word.as_str()?.to_ascii_lowercase() {
        "fail" | "failure" | "error" => Some(StatedStatus::Failed),
        "pass" | "passed" | "success" | "ok" => Some(StatedStatus::Succeeded),
        word => StatedStatus::parse(word),
    }
}

/// An event's JSON, given up to its closing brace, without the `live_secrets` that masking ends it with. That is the
/// same for one line of a log, whichever release stored it.
pub fn without_live_secrets(open: &str) -> &str {
    let listed = (open.ends_with("\"]") || open.ends_with("[]")).then(|| open.rsplit_once(",\"live_secrets\":["));
    let listed = listed.flatten();
    listed.filter(|(_, list)| !list.contains(['{', '}']) && !list.contains("\":")).map_or(open, |(rest, _)| rest)
}

/// These members as an object, in one allocation. Nothing if there are none.
fn object_of(members: &[(&str, Json<'_>)]) -> Box<str> {
    if members.is_empty() {
        return Box::default();
    }
    let len = members.iter().map(|(key, value)| key.len() + value.raw().len() + 4).sum::<usize>();
    let mut object = String::with_capacity(len + 1);
    for (index, (key, value)) in members.iter().enumerate() {
        object.extend([if index == 0 { "{\"" } else { ",\"" }, key, "\":", value.raw()]);
    }
    (object + "}").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(text: &str) -> Event {
        Event::new(Timestamp::default(), Json::parse(text).unwrap())
    }

    #[test]
    fn facts_are_kept_and_payloads_are_not() {
        let event = event(
            r#"{"type":"tool.failed","call_id":7,"tool":"sh","node":"n","args":{"a":1},"input":"x","output":{"exit_code":2}}"#,
        );
        assert_eq!(event.event_type, EventType::Call(CallKind::Tool, Phase::Failed));
        assert_eq!((event.call_id.as_deref(), event.name.as_deref()), (Some("7"), Some("sh")));
        assert_eq!(event.fields().raw(), r#"{"node":"n","args":{"a":1}}"#);
        assert_eq!(event.output.unwrap().exit_code, Some(2));
    }

    #[test]
    fn empty_outputs_differ_from_zero_and_from_unlogged() {
        let is_empty =
            |output| event(&format!(r#"{{"type":"node.succeeded","output":{output}}}"#)).output.unwrap().is_empty;
        assert!(["null", "\"\"", "[ ]", r#"{"a":[],"b":{"c":null}}"#].into_iter().all(is_empty));
        assert!(!["0", "false", "[null]", r#"{"a":[],"b":0}"#].into_iter().any(is_empty));
        assert_eq!(event(r#"{"type":"node.succeeded"}"#).output, None);
    }
}
