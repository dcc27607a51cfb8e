//! An event that a translator is putting together.

use rastro_model::Timestamp;
use rastro_model::object::{Object, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct EventBuilder {
    /// Equal every time that the same record is translated.
    pub id: String,
    pub at: Timestamp,
    pub line: u64,
    fields: Object,
}

impl EventBuilder {
    pub fn new(id: impl Into<String>, event_type: &str, at: Timestamp, line: u64) -> Self {
        Self { id: id.into(), at, line, fields: Object::with_room(510).with("type", event_type).with("at", at) }
    }

    /// The event that opens a call.
    pub fn start(call_id: &str, event_type: &str, at: Timestamp, line: u64) -> Self {
        Self::new(start_id(call_id), event_type, at, line).with("call_id", call_id)
    }

    pub fn end(call_id: &str, event_type: &str, at: Timestamp, line: u64) -> Self {
        Self::new(end_id(call_id), event_type, at, line).with("call_id", call_id)
    }

    pub fn with(mut self, key: &str, value: impl Value) -> Self {
        self.fields.set(key, value);
        self
    }

    pub fn with_all(mut self, fields: &Object) -> Self {
        self.fields.append(fields);
        self
    }

    pub fn to_json(&self, run_id: &str) -> Object {
        let room = self.id.len() + run_id.len() + self.fields.json().raw().len() + 32;
        let mut event = Object::with_room(room).with("event_id", &self.id).with("run_id", run_id);
        event.append(&self.fields);
        event
    }
}

pub fn start_id(call_id: &str) -> String {
    format!("{call_id}:start")
}

pub fn end_id(call_id: &str) -> String {
    format!("{call_id}:end")
}
