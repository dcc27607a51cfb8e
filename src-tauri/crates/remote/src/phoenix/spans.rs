//! Phoenix's spans, as the OTLP that they were made from.
//!
//! Phoenix does not keep which instrumentation wrote a span. The readers go by that, to know the OpenAI Agents SDK and
//! to see that two spans report one request, so it is told from the attributes here.

use std::collections::HashSet;

use rastro_model::object::{Object, items_of, owned_text};
use rastro_model::{Json, Timestamp};

use super::attributes::Attributes;
use crate::trace::{Span, parent_id};

pub(super) struct StoredSpan {
    trace_id: String,
    span: Span,
    attributes: Attributes,
    /// Its status and its events.
    rest: Object,
}

impl StoredSpan {
    pub fn read(json: Json<'_>) -> Option<Self> {
        let (start, status) = (time(json.get("start_time_unix_nano"))?, json.get("status"));
        let span = Span {
            id: owned_text(json.get("span_id"))?,
            parent_id: parent_id(json.text("parent_span_id")),
            name: json.text("name").unwrap_or_default().into(),
            start,
            end: time(json.get("end_time_unix_nano")).unwrap_or(start),
            failed: status.and_then(|status| status.get("code")?.as_i64()) == Some(2),
            record: String::new(),
        };
        let event = |event: Json<'_>| {
            Object::default()
                .with("name", event.get("name"))
                .with("timeUnixNano", time(event.get("time_unix_nano")).map(Timestamp::nanos))
                .with("attributes", Attributes::of(event).into_object())
        };
        let events: Vec<_> = items_of(json, "events").map(event).collect();
        Some(Self {
            trace_id: owned_text(json.get("trace_id"))?,
            span,
            attributes: Attributes::of(json).without_translations(),
            rest: Object::default().with("status", status).with("events", events),
        })
    }

    /// That SDK's instrumentation gives an agent's span the name of its node.
    fn is_openai_agent(&self) -> bool {
        self.attributes.text("openinference.span.kind").as_deref() == Some("AGENT")
            && self.attributes.text("graph.node.id").as_ref() == Some(&self.span.name)
    }

    fn scope(&self, is_among_openai_agents: bool) -> &'static str {
        match ["openinference.span.kind", "http.request.method"].map(|key| self.attributes.has(key)) {
            [true, _] if is_among_openai_agents => "inferred: openinference openai_agents",
            [true, _] => "inferred: openinference",
            [false, true] => "inferred: an HTTP client",
            [false, false] => "unknown",
        }
    }
}

/// Each with the id of its trace.
pub(super) fn as_otlp(spans: Vec<StoredSpan>) -> Vec<(String, Span)> {
    let of_openai_agents: HashSet<_> =
        spans.iter().filter(|span| span.is_openai_agent()).map(|span| span.trace_id.clone()).collect();
    let convert = |stored: StoredSpan| {
        let scope = Object::default().with("name", stored.scope(of_openai_agents.contains(&stored.trace_id)));
        let rest = stored.rest.with("attributes", stored.attributes.into_object());
        let span = stored.span.into_otlp(&stored.trace_id, &rest, Object::default(), scope);
        (stored.trace_id, span)
    };
    spans.into_iter().map(convert).collect()
}

/// Phoenix keeps microseconds, and blurs them with a float on their way out.
fn time(nanos: Option<Json<'_>>) -> Option<Timestamp> {
    Some(Timestamp::from_nanos(nanos?.as_i64()?.saturating_add(500) / 1000 * 1000))
}
