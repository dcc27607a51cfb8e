//! A call: one attempt at a request, from its start to its outcome.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::words::words;
use crate::{EventIx, Text, Timestamp};

/// An index into a run's calls, which are in order of their start.
pub type CallIx = u32;

words! {
    CallKind {
        Tool = "tool", Model = "model", Node = "node", Agent = "agent",
        Approval = "approval", Auth = "auth", User = "user", Span = "span",
    }
}

impl CallKind {
    /// The field that names a call of this kind on its events.
    pub fn name_key(self) -> Option<&'static str> {
        match self {
            Self::Tool | Self::Model | Self::Node | Self::Agent | Self::Span => Some(self.as_str()),
            Self::Approval | Self::Auth | Self::User => None,
        }
    }
}

words! {
    CallStatus { Succeeded = "succeeded", Failed = "failed", Cancelled = "cancelled", Unfinished = "unfinished" }
}

words! {
    /// What a call did to the world.
    Effect { None = "none", Applied = "applied", Partial = "partial", Unknown = "unknown" }
}

/// Tokens. `input_tokens` includes those read from and written to cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Usage {
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
}

/// What a call and everything beneath it used, each token and dollar counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Spend {
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
    /// Model calls with neither a reported cost nor a known price.
    pub unpriced_calls: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub call_id: Text,
    pub kind: CallKind,
    /// The tool, model, node, agent or span; an approval's action; an auth's provider.
    pub name: Option<Text>,
    pub attempt: u32,
    /// The call of the same kind and `call_id` that came before it.
    pub previous_attempt: Option<CallIx>,
    pub status: CallStatus,
    pub started_at: Timestamp,
    /// For an unfinished call, the time of the run's last event.
    pub ended_at: Timestamp,
    pub start: Option<EventIx>,
    pub end: Option<EventIx>,
    pub parent: Option<CallIx>,
    pub depth: u32,
    pub effect: Option<Effect>,
    /// It failed, or is a tool call whose output reports an error. A search that merely found nothing did not.
    pub went_wrong: bool,
    pub spend: Spend,
    /// Its share of `spend`, without the calls beneath it.
    pub own_cost_usd: Option<f64>,
}

impl Call {
    pub fn duration_ms(&self) -> i64 {
        self.ended_at.millis_since(self.started_at)
    }

    /// Its name, or its `call_id` if it has none.
    pub fn label(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.call_id)
    }

    /// Where it begins in the order of events. Every call has a start or an end.
    pub fn begins(&self) -> EventIx {
        self.start.into_iter().chain(self.end).min().unwrap_or_default()
    }

    /// Where it ends in the order of events: after all of them if it never does.
    pub fn ends(&self) -> EventIx {
        self.end.unwrap_or(EventIx::MAX)
    }
}

/// A row of `rastro calls`. The library stores it in a binary form, so no field may be skipped or flattened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct CallRow {
    #[ts(type = "string")]
    pub run_id: Text,
    #[ts(type = "string")]
    pub call_id: Text,
    #[ts(type = "string | null")]
    pub parent_id: Option<Text>,
    pub kind: CallKind,
    #[ts(type = "string | null")]
    pub name: Option<Text>,
    pub attempt: u32,
    pub status: CallStatus,
    pub started_at: Option<Timestamp>,
    pub duration_ms: Option<i64>,
    #[ts(type = "string | null")]
    pub error_class: Option<Text>,
    pub effect: Option<Effect>,
    /// The call's own share, so that the rows of a run add up to its cost.
    pub cost_usd: Option<f64>,
    /// With everything beneath it, as are the tokens.
    pub total_cost_usd: Option<f64>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub unpriced_calls: u32,
}
