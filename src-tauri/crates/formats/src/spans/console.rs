//! What the `ConsoleSpanExporter` of OpenTelemetry for Python prints.

use rastro_model::object::{Object, first_of, items_of, owned_text};
use rastro_model::{Json, Timestamp};

use super::conventions::OtelSpan;
use super::{Span, SpanEvent, otlp, says_error};
use crate::format::{Format, Growth};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{optional_time, required_time};
use crate::span_model::Attributes;

pub const FORMAT: Format = Format {
    name: "otel-console",
    title: "OpenTelemetry console output",
    recognises: |frame| frame.get("context").is_some_and(|ids| ids.get("span_id").is_some()) && frame.has("start_time"),
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(record),
};

fn record(frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
    let resource = Attributes::of_object(frame.json.path(&["resource", "attributes"]));
    out.span(frame.line, Ok(span(frame.json)?.interpret(&resource)));
    Ok(())
}

/// Phoenix and the earlier MLflow have this form too, with the status at the top.
pub(super) fn span(json: Json<'_>) -> Result<OtelSpan, String> {
    let fields = Frame::of(json, 0);
    let ids = fields.get("context").unwrap_or(Json::NULL);
    let span = Span {
        trace_id: otlp::id(ids.get("trace_id")).ok_or("the record has no `context.trace_id`")?,
        id: otlp::id(ids.get("span_id")).ok_or("the record has no `context.span_id`")?,
        parent_id: otlp::id(fields.get("parent_id")),
        is_entry: fields.text("kind").as_deref() == Some("SpanKind.SERVER"),
        title: fields.text("name").unwrap_or_default().into(),
        start: required_time("start_time", fields.get("start_time"))?,
        end: optional_time("end_time", fields.get("end_time"))?,
        meta: Object::default().with("links", items_of(json, "links").collect::<Vec<_>>()),
        ..Span::default()
    };
    let status = fields.get("status").unwrap_or(json);
    let message = || owned_text(first_of(status, &["description", "status_message"])).unwrap_or_default();
    let event = |event: Json<'_>| {
        let at = event.get("timestamp").and_then(|at| Timestamp::from_json(at).ok());
        SpanEvent::of(event.text("name").unwrap_or_default(), at, Attributes::of_object(event.get("attributes")))
    };
    Ok(OtelSpan {
        span,
        attributes: Attributes::of_object(fields.get("attributes")),
        events: items_of(json, "events").map(event).collect(),
        error: says_error(status.get("status_code")).then(message),
        scope: None,
    })
}
