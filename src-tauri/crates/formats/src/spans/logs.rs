//! OTLP log records. One that names a span joins it, whichever comes first.

use rastro_model::object::{Object, Raw};
use rastro_model::{Json, Timestamp};

use super::{Span, SpanEvent};
use crate::span_model::Attributes;

pub const LOG_RECORD: &str = "log.record";

/// A log record in any encoding.
pub struct LogRecord {
    pub trace_id: Option<String>,
    pub span_id: Option<String>,
    pub event_name: Option<String>,
    pub at: Option<Timestamp>,
    pub severity: Option<String>,
    pub body: Option<Raw>,
    pub attributes: Attributes,
}

impl LogRecord {
    /// It travels to its trace as a span that has only this event. Nothing if it names no span.
    pub fn into_fragment(self) -> Option<Span> {
        let Self { trace_id, span_id, event_name, at, severity, body, mut attributes } = self;
        let (trace_id, id) = trace_id.zip(span_id)?;
        let name = event_name.or_else(|| attributes.text(&["event.name"])).unwrap_or_default();
        // A record has no id of its own, and an exporter may send it twice.
        let content = Object::default()
            .with("name", &name)
            .with("at", at)
            .with("body", &body)
            .with("attributes", attributes.to_object());
        let event_id = format!("{id}:log-{:x}", content.json().fingerprint());
        match body.map(|body| Raw::unpacked(body.json())).filter(|body| !body.json().is_null()) {
            Some(body) if body.json().is_object() && !name.is_empty() => attributes.extend(body.json()),
            body => attributes.extend(Object::default().with("message", body).with("severity", severity).json()),
        }
        let event = SpanEvent { id: event_id, ..SpanEvent::of(name, at, attributes) };
        Some(Span { trace_id, id, is_fragment: true, events: vec![event], ..Span::default() })
    }
}

/// A record that says nothing that Rastro knows is a point on its span's call.
pub fn as_point(mut record: SpanEvent) -> SpanEvent {
    let message = record.attributes.take(&["message"]);
    let name = Some(&record.name).filter(|name| !name.is_empty());
    let fields =
        Object::default().with("name", name).with("message", message).with("meta", record.attributes.to_object());
    SpanEvent { name: LOG_RECORD.into(), attributes: Attributes::of_object(Some(fields.json())), ..record }
}

/// What to say of the records of a request that name no span, and so belong to no run.
pub fn left_out(count: usize) -> String {
    match count {
        1 => "a log record names no span, and was left out".into(),
        _ => format!("{count} log records name no span, and were left out"),
    }
}

impl Attributes {
    fn extend(&mut self, object: Json<'_>) {
        self.append(Self::of_object(Some(object)));
    }
}
