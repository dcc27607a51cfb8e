//! A row of the table, as the OTLP span that it was made from.

use rastro_engine::Result;
use rastro_model::object::Object;
use rastro_model::{Json, Timestamp};

use super::layout::Layout;
use crate::http::failed;
use crate::store::Detail;
use crate::trace::{OBJECT_ATTRIBUTES, Span, parent_id};

/// As the exporter spells it today, and as it did once.
pub(super) const ERROR_STATUSES: [&str; 2] = ["Error", "STATUS_CODE_ERROR"];

const OUTLINE: &str = "TraceId, SpanId, ParentSpanId, SpanName, StatusCode, Duration, \
                       toUnixTimestamp64Nano(Timestamp) AS start";

/// Those of these that the table has make the rest of a span.
const REST: [&str; 11] = [
    "SpanKind",
    "ServiceName",
    "StatusMessage",
    "ScopeName",
    "ResourceAttributes",
    "SpanAttributes",
    "Events.Name",
    "Events.Attributes",
    "Links.TraceId",
    "Links.SpanId",
    "Links.Attributes",
];

pub(super) fn columns(layout: &Layout, detail: Detail) -> String {
    let mut columns = vec![OUTLINE];
    if detail == Detail::Whole {
        columns.extend(REST.iter().filter(|column| layout.has(column)));
        let times = "arrayMap(time -> toUnixTimestamp64Nano(time), Events.Timestamp) AS event_times";
        columns.extend(layout.has("Events.Timestamp").then_some(times));
    }
    columns.join(", ")
}

/// The span, and the id of its trace.
pub(super) fn span(row: Json<'_>, detail: Detail) -> Result<(String, Span)> {
    let fields: Vec<_> = row.entries().collect();
    let get = |key: &str| fields.iter().find(|(name, _)| name == key).map(|(_, value)| *value);
    let text = |key| get(key).and_then(Json::as_str).unwrap_or_default().into_owned();
    let start = get("start").and_then(Json::as_i64).ok_or_else(|| failed("a row of the answer is no span"))?;
    // A span that ends before it starts has a length that has wrapped around.
    let length = get("Duration").and_then(Json::as_text).and_then(|it| it.parse::<i128>().ok()).unwrap_or(0) as i64;
    let span = Span {
        id: text("SpanId"),
        parent_id: parent_id(Some(text("ParentSpanId"))),
        name: text("SpanName"),
        start: Timestamp::from_nanos(start),
        end: Timestamp::from_nanos(start.saturating_add(length)),
        failed: ERROR_STATUSES.contains(&&*text("StatusCode")),
        record: String::new(),
    };
    let trace_id = text("TraceId");
    if detail == Detail::Outline {
        return Ok((trace_id, span));
    }

    // Events and links are parallel arrays.
    let zipped = |[(first_key, first), (second_key, second)]: [(&str, &str); 2], of_attributes| -> Vec<Object> {
        let column = |key| get(key).into_iter().flat_map(Json::items);
        let (mut seconds, mut all_attributes) = (column(second), column(of_attributes));
        let item = |value| {
            let item = Object::default().with(first_key, value).with(second_key, seconds.next());
            item.with("attributes", attributes(all_attributes.next()))
        };
        column(first).map(item).collect()
    };
    let kind = text("SpanKind").to_uppercase();
    let status = Object::default().with("code", span.failed.then_some(2i64)).with("message", text("StatusMessage"));
    let rest = Object::default()
        .with("kind", format!("SPAN_KIND_{}", kind.trim_start_matches("SPAN_KIND_")))
        .with("status", status)
        .with("attributes", attributes(get("SpanAttributes")))
        .with("events", zipped([("name", "Events.Name"), ("timeUnixNano", "event_times")], "Events.Attributes"))
        .with("links", zipped([("traceId", "Links.TraceId"), ("spanId", "Links.SpanId")], "Links.Attributes"));
    let mut resource = attributes(get("ResourceAttributes"));
    if resource.json().get("service.name").is_none() {
        resource.set("service.name", Some(text("ServiceName")).filter(|name| !name.is_empty()));
    }
    let scope = Object::default().with("name", Some(text("ScopeName")).filter(|name| !name.is_empty()));
    let span = span.into_otlp(&trace_id, &rest, resource, scope);
    Ok((trace_id, span))
}

/// A JSON column gives `a.b` back as `b` inside `a`.
fn attributes(stored: Option<Json<'_>>) -> Object {
    fn flatten(prefix: &str, object: Json<'_>, into: &mut Object) {
        for (key, value) in object.entries() {
            let key = format!("{prefix}{key}");
            match value.as_str() {
                Some(text) => into.set(&key, text),
                None if value.is_object() && !OBJECT_ATTRIBUTES.contains(&&*key) => flatten(&(key + "."), value, into),
                None => into.set(&key, value),
            }
        }
    }
    let mut flat = Object::default();
    flatten("", stored.unwrap_or(Json::NULL), &mut flat);
    flat
}
