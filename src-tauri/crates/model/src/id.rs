//! Ids that cannot be taken for one another, and that stay while a run grows.
//!
//! Analysis names calls and events by their index, which shifts when an earlier event arrives. So an index never
//! reaches the window: a field that holds one is written as an id, by [`calls`] or [`events`].

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;

use crate::{CallIx, EventIx};

/// A run's `run_id`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[ts(export, type = "string & { readonly idOf?: \"run\" }")]
pub struct RunId(String);

impl<T: Into<String>> From<T> for RunId {
    fn from(id: T) -> Self {
        Self(id.into())
    }
}

impl Deref for RunId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// One attempt of one call of a run. Unlike the `call_id` of a log, no two share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[ts(export, type = "string & { readonly idOf: \"call\" }")]
pub struct CallId(#[serde(with = "as_text")] pub u64);

/// One event of a run, even if its log gave it no `event_id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[ts(export, type = "string & { readonly idOf: \"event\" }")]
pub struct EventId(#[serde(with = "as_text")] pub u64);

/// JavaScript's numbers cannot hold 64 bits.
mod as_text {
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(id: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(id)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// A run that knows the ids of its calls and events.
pub trait Ids {
    fn call_id(&self, call: CallIx) -> CallId;
    fn event_id(&self, event: EventIx) -> EventId;
}

// Serde passes no context to a field, and the public fields must stay indices.
scoped_tls::scoped_thread_local!(static RUN: Arc<dyn Ids>);

/// Serializes a value with its indices as ids of this run. Outside it, they are written as they are.
pub fn serialize_in<S: Serializer>(run: Arc<dyn Ids>, value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
    RUN.set(&run, || value.serialize(to))
}

/// For `serialize_with`, on a field of call indices.
pub fn calls<S: Serializer>(calls: &impl Indices, to: S) -> Result<S::Ok, S::Error> {
    if RUN.is_set() { RUN.with(|run| calls.map(|call| run.call_id(call)).serialize(to)) } else { calls.serialize(to) }
}

/// For `serialize_with`, on a field of event indices.
pub fn events<S: Serializer>(events: &impl Indices, to: S) -> Result<S::Ok, S::Error> {
    if RUN.is_set() {
        RUN.with(|run| events.map(|event| run.event_id(event)).serialize(to))
    } else {
        events.serialize(to)
    }
}

/// An index, an optional one, or a list.
pub trait Indices: Serialize {
    fn map<Id: Serialize>(&self, id: impl Fn(u32) -> Id) -> impl Serialize;
}

impl Indices for u32 {
    fn map<Id: Serialize>(&self, id: impl Fn(u32) -> Id) -> impl Serialize {
        id(*self)
    }
}

impl Indices for Option<u32> {
    fn map<Id: Serialize>(&self, id: impl Fn(u32) -> Id) -> impl Serialize {
        Option::map(*self, id)
    }
}

impl Indices for Vec<u32> {
    fn map<Id: Serialize>(&self, id: impl Fn(u32) -> Id) -> impl Serialize {
        self.iter().copied().map(id).collect::<Vec<_>>()
    }
}
