//! Formats made of spans. Each gives [`Span`]s, which [`Traces`] gathers and turns into events.

mod attributes;
pub mod console;
mod conventions;
mod events;
mod failure;
pub mod jaeger;
pub mod langfuse;
mod langgraph;
pub mod langsmith;
pub mod openai_agents;
pub mod otlp;
mod pauses;
pub mod protobuf;
pub mod request;
mod run;
mod traces;
mod tree;

use rastro_model::message::{self, ASSISTANT, USER};
use rastro_model::object::{Object, Raw, first_of, items_of};
use rastro_model::{Json, Timestamp};

use crate::SourceId;
use crate::usage::Usage;
use failure::{Failure, says_error};
use langgraph::Step;
pub use traces::Traces;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Span,
    Model,
    Tool,
    Agent,
    Node,
}

/// One span, in terms that no longer depend on its format.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Span {
    pub trace_id: String,
    pub id: String,
    pub parent_id: Option<String>,
    /// Its parent is in another process, so it may never be seen.
    pub is_entry: bool,
    /// What it says it is. Its place in the tree may show that it only wraps such a call.
    pub kind: Kind,
    /// The span's own name.
    pub title: String,
    /// The name of its model, tool or agent, if that is not the title.
    pub name: Option<String>,
    pub start: Timestamp,
    pub end: Option<Timestamp>,
    pub input: Option<Raw>,
    pub output: Option<Raw>,
    pub usage: Usage,
    pub cost_usd: Option<f64>,
    pub response_id: Option<String>,
    pub failure: Option<Failure>,
    pub step: Option<Step>,
    pub thread: Option<String>,
    /// What it says of its whole trace.
    pub trace_name: Option<String>,
    pub service: Option<String>,
    pub meta: Object,
    pub source: SourceId,
    pub line: u64,
}

impl Span {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.title)
    }

    /// Sets what went in and came out, without the wrappings that SDKs put around them. The kind must be known.
    fn set_payloads(&mut self, input: Option<Raw>, output: Option<Raw>) {
        let conversation = |value: Option<Raw>, role| {
            value.map(|value| message::read(value.json(), role)).filter(|found| !found.is_empty()).map(Raw::of)
        };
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
        let is_flagged = first_of(message, &["isError", "is_error"]).and_then(Json::as_bool) == Some(true);
        if is_flagged || content.is_some() && message.text("status").as_deref() == Some("error") {
            let text = message.get("content").map(message::text_of);
            self.failure.get_or_insert_with(|| Failure::from_text(&text.unwrap_or_default()));
        }
        content.map(Raw::unpacked).unwrap_or(output)
    }

    /// About how much memory it takes.
    fn weight(&self) -> usize {
        let payloads = [&self.input, &self.output].into_iter().flatten().map(|value| value.json().raw().len());
        let failure = self.failure.as_ref().map_or(0, Failure::weight);
        2 * size_of::<Self>() + payloads.sum::<usize>() + failure + self.meta.json().raw().len() + self.title.len()
    }
}

/// Decorators log a call as `{"args": […], "kwargs": {…}}`.
fn arguments(input: Raw) -> Raw {
    let json = input.json();
    let Some(named) = json.get("kwargs").filter(|_| json.get("args").is_some() && json.entries().count() == 2) else {
        return input;
    };
    let positional: Vec<_> = items_of(json, "args").collect();
    match positional[..] {
        [] => Raw::of(named),
        [only] if named.entries().next().is_none() => Raw::of(only),
        _ => Raw::of(Object::rest(named, &[]).with("args", positional)),
    }
}
