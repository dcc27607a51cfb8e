//! Formats made of spans. Each gives [`Span`]s, which [`Traces`] gathers and turns into events.

mod artifacts;
pub mod console;
mod conventions;
mod emitted;
mod events;
mod frameworks;
pub mod jaeger;
mod labels;
pub mod langfuse;
pub mod langsmith;
mod logs;
pub mod mlflow;
pub mod openai_agents;
pub mod otlp;
mod pauses;
pub mod phoenix;
pub mod protobuf;
mod reports;
pub mod request;
mod run;
mod span_event;
mod tool_calls;
mod trace;
mod traces;
mod tree;
pub mod zipkin;

use rastro_model::message::{self, ASSISTANT, USER};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};
use rastro_model::{Json, Timestamp};
pub use traces::Traces;

use crate::declared_tools;
use crate::span_model::{Failure, Kind, Span, SpanEvent, Step, says_error};

impl Span {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.title)
    }

    /// Nothing in its process encloses it, unless a span with its parent's id is there after all.
    fn is_root(&self) -> bool {
        self.parent_id.is_none() || self.is_entry
    }

    fn has_messages(&self) -> bool {
        self.input.is_some() || self.output.is_some()
    }

    /// Sets what went in and came out, without the wrappings that SDKs put around them. The kind must be known.
    fn set_payloads(&mut self, input: Option<Raw>, output: Option<Raw>) {
        let conversation = |value: Option<Raw>, role| message::rewritten(value?.json(), role);
        if self.kind == Kind::Model {
            let declared = || declared_tools::declared(input.as_ref()?.json().get("tools")?);
            self.tools = self.tools.take().or_else(declared);
            self.is_truncated |= output.as_ref().is_some_and(|output| conventions::tells_of_cut(output.json()));
        }
        (self.input, self.output) = match self.kind {
            Kind::Model => (conversation(input, USER), conversation(output, ASSISTANT)),
            Kind::Tool => (input.map(arguments), output.map(|output| self.tool_result(output))),
            _ => (input.map(arguments), output),
        };
    }

    /// The content of a LangChain `ToolMessage`, whose `status` may be the only sign of an error.
    fn tool_result(&mut self, output: Raw) -> Raw {
        let message = first_of(output.json(), &["kwargs", "data"]).unwrap_or(output.json());
        let content = message.get("content").filter(|_| message.get("tool_call_id").is_some());
        self.tool_call_id = self.tool_call_id.take().or(owned_text(message.get("tool_call_id")));
        let is_flagged = first_of(message, &["isError", "is_error"]).and_then(Json::as_bool) == Some(true);
        if is_flagged || content.is_some() && message.text("status").as_deref() == Some("error") {
            let text = message.get("content").map(message::text_of);
            self.failure.get_or_insert_with(|| Failure::from_text(&text.unwrap_or_default()));
        }
        content.map(Raw::unpacked).unwrap_or(output)
    }

    /// About how much memory it takes.
    fn weight(&self) -> usize {
        let payloads =
            [&self.input, &self.output, &self.tools].into_iter().flatten().map(|value| value.json().raw().len());
        let events: usize = self.events.iter().map(|event| event.attributes.weight()).sum();
        let failure = self.failure.as_ref().map_or(0, Failure::weight);
        2 * size_of::<Self>()
            + payloads.sum::<usize>()
            + failure
            + events
            + self.meta.json().raw().len()
            + self.title.len()
    }
}

/// Decorators log a call as `{"args": […], "kwargs": {…}}`.
fn arguments(input: Raw) -> Raw {
    let json = input.json();
    let is_wrapping = || json.entries().all(|(key, _)| matches!(&*key, "args" | "kwargs" | "sanitize_inputs_outputs"));
    let Some(named) = json.get("kwargs").filter(|_| json.get("args").is_some() && is_wrapping()) else {
        return input;
    };
    let positional: Vec<_> = items_of(json, "args").collect();
    match positional[..] {
        [] => Raw::of(named),
        [only] if named.entries().next().is_none() => Raw::of(only),
        _ => Raw::of(Object::rest(named, &[]).with("args", positional)),
    }
}

/// A time for a link's note: with letters, so that notes sort by it and no masking takes it for a number.
fn write_time(at: Timestamp) -> String {
    format!("t{:016x}", at.nanos())
}

fn read_time(text: &str) -> Option<Timestamp> {
    Some(Timestamp::from_nanos(u64::from_str_radix(text.strip_prefix('t')?, 16).ok()? as i64))
}
