//! The JSON that Jaeger's UI and API give. Its tags are OpenTelemetry's attributes.

use rastro_model::object::{Raw, items_of, owned_text};
use rastro_model::{Json, Timestamp};

use super::conventions::OtelSpan;
use super::{Span, SpanEvent, otlp, says_error};
use crate::format::{Format, Growth};
use crate::frame::Frame;
use crate::output::Output;
use crate::span_model::Attributes;

pub const FORMAT: Format = Format {
    name: "jaeger",
    title: "Jaeger",
    recognises: |frame| {
        traces(frame)
            .next()
            .and_then(|trace| items_of(trace, "spans").next())
            .is_some_and(|span| span.get("spanID").is_some())
    },
    lists: &["data", "spans"],
    growth: Growth::Rewritten,
    start: || Box::new(record),
};

fn traces<'a>(frame: &Frame<'a>) -> impl Iterator<Item = Json<'a>> + use<'a> {
    frame.get("data").into_iter().flat_map(Json::items).chain(frame.has("spans").then_some(frame.json))
}

fn record(frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
    if !frame.has("data") && !frame.has("spans") {
        return Err("the record has no `data`".into());
    }
    for trace in traces(frame) {
        let processes = trace.get("processes").into_iter().flat_map(Json::entries);
        let resources: foldhash::HashMap<_, _> = processes.map(|(id, process)| (id, resource(process))).collect();
        for json in items_of(trace, "spans") {
            let resource = json.text("processID").and_then(|id| resources.get(&id));
            out.span(
                frame.line_of(json),
                span(json).map(|span| span.interpret(resource.unwrap_or(&Attributes::default()))),
            );
        }
    }
    Ok(())
}

fn span(json: Json<'_>) -> Result<OtelSpan, String> {
    let nanos = |key| json.get(key).and_then(Json::as_i64).and_then(|micros| micros.checked_mul(1000));
    let start = nanos("startTime").ok_or("the span has no `startTime`")?;
    let trace_id = otlp::id(json.get("traceID")).ok_or("the span has no `traceID`")?;
    let references =
        || items_of(json, "references").filter(|to| otlp::id(to.get("traceID")).is_none_or(|id| id == trace_id));
    let parent =
        references().find(|to| to.text("refType").as_deref() == Some("CHILD_OF")).or_else(|| references().next());
    let mut attributes: Attributes = tags(json, "tags").collect();
    let is_error = attributes.text(&["error"]).is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
        || says_error(attributes.get(&["otel.status_code"]));
    let span = Span {
        id: otlp::id(json.get("spanID")).ok_or("the span has no `spanID`")?,
        parent_id: otlp::id(parent.and_then(|to| to.get("spanID")).or(json.get("parentSpanID"))),
        is_entry: attributes.text(&["span.kind"]).as_deref() == Some("server"),
        title: json.text("operationName").unwrap_or_default().into(),
        start: Timestamp::from_nanos(start),
        end: nanos("duration").map(|duration| Timestamp::from_nanos(start.saturating_add(duration))),
        trace_id,
        ..Span::default()
    };
    let event = |log: Json<'_>| {
        let mut fields: Attributes = tags(log, "fields").collect();
        let name = fields.take(&["event"]).and_then(|name| owned_text(Some(name.json())));
        let at = log.get("timestamp").and_then(Json::as_i64).and_then(|micros| micros.checked_mul(1000));
        SpanEvent::of(name.unwrap_or_default(), at.map(Timestamp::from_nanos), fields)
    };
    let events = items_of(json, "logs").map(event).collect();
    let error = is_error.then(|| attributes.text(&["otel.status_description"]).unwrap_or_default());
    let scope = attributes.take(&["otel.scope.name"]).and_then(|name| owned_text(Some(name.json())));
    Ok(OtelSpan { span, attributes, events, error, scope })
}

fn resource(process: Json<'_>) -> Attributes {
    let service = process.get("serviceName").map(|name| ("service.name".to_owned(), Raw::of(name)));
    service.into_iter().chain(tags(process, "tags")).collect()
}

fn tags<'a>(owner: Json<'a>, key: &str) -> impl Iterator<Item = (String, Raw)> + use<'a> {
    items_of(owner, key).filter_map(|tag| Some((tag.text("key")?.into(), Raw::of(tag.get("value")?))))
}
