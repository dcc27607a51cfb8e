//! Formats made of spans. Each gives [`Span`]s, which [`Traces`] gathers and turns into events.

mod artifacts;
mod attributes;
pub mod console;
mod conventions;
mod emitted;
mod events;
mod failure;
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

use failure::{Failure, says_error};
use frameworks::langgraph::Step;
use pauses::Signs;
use rastro_model::message::{self, ASSISTANT, USER};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};
use rastro_model::{Json, Timestamp};
use span_event::SpanEvent;
pub use traces::Traces;

use crate::usage::Usage;
use crate::{SourceId, declared_tools};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Span,
    Model,
    Tool,
    Agent,
    Node,
    /// A wait for a person's decision on the tool around it.
    Approval {
        is_granted: bool,
    },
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
    /// Its counts include those of earlier calls.
    pub counts_repeat: bool,
    pub provider: Option<String>,
    pub response_id: Option<String>,
    /// The tools that a request declares, and whether the token limit cut its answer.
    pub tools: Option<Raw>,
    pub is_truncated: bool,
    /// The agents that this one may call like tools, and that its requests do not list.
    pub helpers: Vec<String>,
    /// The id under which a model asked for this tool.
    pub tool_call_id: Option<String>,
    /// It is the work of the tool around it, whose span does not say how that went.
    pub is_work_of_parent: bool,
    /// It only puts a workflow together. A trace of nothing else is no run.
    pub only_builds: bool,
    pub signs: Signs,
    /// What happened on it, as events of Rastro's.
    pub events: Vec<SpanEvent>,
    /// Its input, and its output, came from events, so a later event may add to them.
    pub told_by_events: (bool, bool),
    /// It is only a log record on its way to the span of this id.
    pub is_fragment: bool,
    /// Changes whenever it does.
    pub revision: u64,
    /// The instrumentation that wrote it.
    pub scope: Option<String>,
    pub failure: Option<Failure>,
    pub step: Option<Step>,
    pub thread: Option<String>,
    /// What it says of its whole trace.
    pub trace_name: Option<String>,
    pub service: Option<String>,
    pub labels: Object,
    pub meta: Object,
    pub source: SourceId,
    pub line: u64,
}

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
        let conversation = |value: Option<Raw>, role| {
            value.map(|value| message::read(value.json(), role)).filter(|found| !found.is_empty()).map(Raw::of)
        };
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
