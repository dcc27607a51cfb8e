//! What the `ConsoleSpanExporter` of OpenTelemetry for Python prints.

use rastro_model::object::{Object, items_of};
use rastro_model::{Json, Timestamp};

use super::attributes::Attributes;
use super::conventions::OtelSpan;
use super::{Span, SpanEvent, otlp, says_error};
use crate::format::{Format, Growth};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{optional_time, required_time};

pub const FORMAT: Format = Format {
    name: "otel-console",
    title: "OpenTelemetry console output",
    recognises: |frame| frame.get("context").is_some_and(|ids| ids.get("span_id").is_some()) && frame.has("start_time"),
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(record),
};

fn record(frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
    let ids = frame.get("context").unwrap_or(Json::NULL);
    let span = Span {
        trace_id: otlp::id(ids.get("trace_id")).ok_or("the record has no `context.trace_id`")?,
        id: otlp::id(ids.get("span_id")).ok_or("the record has no `context.span_id`")?,
        parent_id: otlp::id(frame.get("parent_id")),
        is_entry: frame.text("kind").as_deref() == Some("SpanKind.SERVER"),
        title: frame.text("name").unwrap_or_default().into(),
        start: required_time("start_time", frame.get("start_time"))?,
        end: optional_time("end_time", frame.get("end_time"))?,
        meta: Object::default().with("links", items_of(frame.json, "links").collect::<Vec<_>>()),
        ..Span::default()
    };
    let status = frame.get("status").unwrap_or(Json::NULL);
    let is_error = says_error(status.get("status_code"));
    let event = |event: Json<'_>| {
        let at = event.get("timestamp").and_then(|at| Timestamp::from_json(at).ok());
        SpanEvent::of(event.text("name").unwrap_or_default(), at, Attributes::of_object(event.get("attributes")))
    };
    let span = OtelSpan {
        span,
        attributes: Attributes::of_object(frame.get("attributes")),
        events: items_of(frame.json, "events").map(event).collect(),
        error: is_error.then(|| status.text("description").unwrap_or_default().into()),
        scope: None,
    };
    out.span(frame.line, Ok(span.interpret(&Attributes::of_object(frame.json.path(&["resource", "attributes"])))));
    Ok(())
}
