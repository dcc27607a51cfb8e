//! A span as plain data, whatever its format. `spans` reads them, and turns them into events.

mod attributes;
mod failure;
mod signs;

use rastro_model::Timestamp;
use rastro_model::object::{Object, Raw};

pub use self::attributes::Attributes;
pub use self::failure::{Failure, says_error};
pub use self::signs::{Answer, Request, Signs, Tie};
use crate::SourceId;
use crate::usage::Usage;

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

/// The visit to a node that a span belongs to. Everything beneath a node inherits it.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub node: String,
    pub number: Option<i64>,
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpanEvent {
    /// Its `event_id`, once a span keeps it.
    pub id: String,
    pub name: String,
    pub at: Option<Timestamp>,
    pub attributes: Attributes,
}
