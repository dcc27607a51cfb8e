//! OTLP in JSON: a request, a list of them, a collector's file, or a download from Grafana Tempo.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};
use rastro_model::{Json, Timestamp};
use rayon::prelude::*;

use super::conventions::OtelSpan;
use super::logs::{LogRecord, left_out};
use super::{Span, SpanEvent, says_error};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::span_model::Attributes;
use crate::under_way::{BATCH_BYTES, MOST_BYTES, UnderWay};

const RESOURCES: &[&str] = &["resourceSpans", "resource_spans", "batches"];
const SCOPES: &[&str] = &["scopeSpans", "scope_spans", "instrumentationLibrarySpans"];
const LOG_RESOURCES: &[&str] = &["resourceLogs", "resource_logs"];
const LOG_SCOPES: &[&str] = &["scopeLogs", "scope_logs"];
const LOG_RECORDS: &[&str] = &["logRecords", "log_records"];

/// In a span's flags: its parent is in another process.
pub const HAS_REMOTE_PARENT: u64 = 0x200;

pub const FORMAT: Format = Format {
    name: "otlp",
    title: "OTLP (JSON, protobuf, Tempo)",
    recognises: |frame| {
        resources(frame)
            .or(first_of(frame.json, LOG_RESOURCES))
            .is_some_and(|list| list.items().all(|item| item.is_object()))
    },
    lists: &[
        "resourceSpans",
        "resource_spans",
        "batches",
        "scopeSpans",
        "scope_spans",
        "instrumentationLibrarySpans",
        "spans",
        "resourceLogs",
        "scopeLogs",
        "logRecords",
    ],
    growth: Growth::Appended,
    start: || Box::new(Otlp::default()),
};

fn resources<'a>(frame: &Frame<'a>) -> Option<Json<'a>> {
    RESOURCES.iter().find_map(|key| frame.get(key)).or_else(|| first_of(frame.get("trace")?, RESOURCES))
}

/// Nothing if it is no request.
pub fn span_count(request: Json<'_>) -> Option<usize> {
    let is_empty = request.is_object() && request.entries().next().is_none();
    let resources = first_of(request, RESOURCES).filter(|list| list.is_array()).or(is_empty.then_some(Json::NULL))?;
    let scopes = resources.items().filter_map(|resource| first_of(resource, SCOPES)).flat_map(Json::items);
    Some(scopes.map(|scope| items_of(scope, "spans").count()).sum())
}

/// The log records of a request. Nothing if it is none.
pub fn log_records(request: Json<'_>) -> Option<impl Iterator<Item = (Json<'_>, Option<Span>)>> {
    let resources = first_of(request, LOG_RESOURCES).filter(|list| list.is_array())?;
    let scopes = resources.items().filter_map(|resource| first_of(resource, LOG_SCOPES)).flat_map(Json::items);
    let records = scopes.filter_map(|scope| first_of(scope, LOG_RECORDS)).flat_map(Json::items);
    Some(records.map(|json| (json, log_record(json).into_fragment())))
}

fn log_record(json: Json<'_>) -> LogRecord {
    let fields = Frame::of(json, 0);
    let get = |camel, snake| fields.get(camel).or_else(|| fields.get(snake));
    LogRecord {
        trace_id: id(get("traceId", "trace_id")),
        span_id: id(get("spanId", "span_id")),
        event_name: owned_text(get("eventName", "event_name")),
        at: time(get("timeUnixNano", "time_unix_nano"))
            .or(time(get("observedTimeUnixNano", "observed_time_unix_nano"))),
        severity: owned_text(get("severityText", "severity_text")),
        body: fields.get("body").map(any_value),
        attributes: pairs(fields.get("attributes")),
    }
}

fn time(nanos: Option<Json<'_>>) -> Option<Timestamp> {
    nanos?.as_i64().filter(|&nanos| nanos > 0).map(Timestamp::from_nanos)
}

/// A span or what is wrong with it, and its line.
type ReadSpan = (u64, Result<Span, String>);

/// Requests need nothing of each other, so other cores read them.
#[derive(Default)]
struct Otlp {
    /// Lists of resources with their lines, until they are enough to hand over.
    waiting: Vec<(String, u64)>,
    waiting_bytes: usize,
    under_way: UnderWay<Vec<ReadSpan>>,
}

impl Translator for Otlp {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let has_logs = LOG_RESOURCES.iter().any(|key| frame.has(key));
        if has_logs {
            self.catch_up(out);
            give_log_records(frame, out);
        }
        let Some(resources) = resources(frame) else {
            // A collector may write all its signals to one file.
            let is_other_signal = has_logs || frame.has("resourceMetrics");
            return if is_other_signal { Ok(()) } else { Err("the record has no `resourceSpans`".into()) };
        };
        let line = frame.line_of(resources);
        if resources.raw().len() > MOST_BYTES {
            // It is too large to copy, and keeps the cores busy by itself.
            self.catch_up(out);
            give(spans_in(resources, line), out);
            return Ok(());
        }
        self.waiting.push((resources.raw().into(), line));
        self.waiting_bytes += resources.raw().len();
        if self.waiting_bytes >= BATCH_BYTES {
            let waiting = std::mem::take(&mut self.waiting);
            self.under_way.start(std::mem::take(&mut self.waiting_bytes), move || spans_in_all(&waiting));
            std::iter::from_fn(|| self.under_way.next_due()).for_each(|spans| give(spans, out));
        }
        Ok(())
    }

    fn catch_up(&mut self, out: &mut Output<'_>) {
        let last = spans_in_all(&std::mem::take(&mut self.waiting));
        self.waiting_bytes = 0;
        std::iter::from_fn(|| self.under_way.wait_for_next()).chain([last]).for_each(|spans| give(spans, out));
    }
}

fn give(spans: Vec<ReadSpan>, out: &mut Output<'_>) {
    spans.into_iter().for_each(|(line, span)| out.span(line, span));
}

fn give_log_records(frame: &Frame<'_>, out: &mut Output<'_>) {
    let mut spanless = 0;
    for (json, fragment) in log_records(frame.json).into_iter().flatten() {
        match fragment {
            Some(fragment) => out.span(frame.line_of(json), Ok(fragment)),
            None => spanless += 1,
        }
    }
    if spanless > 0 {
        out.skipped(frame.line, &left_out(spanless));
    }
}

fn spans_in_all(lists: &[(String, u64)]) -> Vec<ReadSpan> {
    lists.iter().flat_map(|(resources, line)| spans_in(Json::trusted(resources), *line)).collect()
}

/// The spans of a list of resources that starts on this line.
fn spans_in(resources: Json<'_>, line: u64) -> Vec<ReadSpan> {
    let (whole, mut spans) = (Frame::of(resources, line), Vec::new());
    for resource in resources.items().map(Json::fields) {
        let program = resource.get("resource").map(attributes).unwrap_or_default();
        for scope in resource.first_of(SCOPES).into_iter().flat_map(Json::items).map(Json::fields) {
            let scope_name =
                scope.first_of(&["scope", "instrumentationLibrary"]).and_then(|about| owned_text(about.get("name")));
            let list = scope.get("spans").unwrap_or(Json::NULL);
            let interpret = |span| OtelSpan { scope: scope_name.clone(), ..span }.interpret(&program);
            let read = |(line, json)| (line, span(json).map(interpret));
            let items = list.items().map(|json| (whole.line_of(json), json));
            match list.raw().len() {
                ..=MOST_BYTES => spans.extend(items.map(read)),
                _ => spans.par_extend(items.collect::<Vec<_>>().into_par_iter().map(read)),
            }
        }
    }
    spans
}

pub(super) fn span(json: Json<'_>) -> Result<OtelSpan, String> {
    let fields = Frame::of(json, 0);
    let get = |camel, snake| fields.get(camel).or_else(|| fields.get(snake));
    let nanos = |camel, snake| time(get(camel, snake));
    let is_remote = fields.get("flags").and_then(Json::as_u64).is_some_and(|flags| flags & HAS_REMOTE_PARENT != 0);
    let span = Span {
        trace_id: id(get("traceId", "trace_id")).ok_or("the span has no `traceId`")?,
        id: id(get("spanId", "span_id")).ok_or("the span has no `spanId`")?,
        parent_id: id(get("parentSpanId", "parent_span_id")),
        is_entry: is_remote || matches!(fields.text("kind").as_deref(), Some("2" | "SPAN_KIND_SERVER")),
        title: fields.text("name").unwrap_or_default().into(),
        start: nanos("startTimeUnixNano", "start_time_unix_nano").ok_or("the span has no `startTimeUnixNano`")?,
        end: nanos("endTimeUnixNano", "end_time_unix_nano"),
        meta: Object::default().with("links", fields.get("links").filter(|links| links.items().next().is_some())),
        ..Span::default()
    };
    let status = fields.get("status").unwrap_or(Json::NULL);
    let is_error = says_error(status.get("code"));
    let events = fields.get("events").into_iter().flat_map(Json::items);
    let event = |event: Json<'_>| {
        let at = time(first_of(event, &["timeUnixNano", "time_unix_nano"]));
        SpanEvent::of(event.text("name").unwrap_or_default(), at, attributes(event))
    };
    Ok(OtelSpan {
        span,
        attributes: pairs(fields.get("attributes")),
        events: events.map(event).collect(),
        error: is_error.then(|| status.text("message").unwrap_or_default().into()),
        scope: None,
    })
}

/// An id in lower-case hex, also from base64. One of zeros is none.
pub fn id(value: Option<Json<'_>>) -> Option<String> {
    let text = value?.as_text()?;
    let text = text.strip_prefix("0x").unwrap_or(&text);
    let id = match BASE64_STANDARD.decode(text) {
        Ok(bytes) if matches!(bytes.len(), 8 | 16) => hex::encode(bytes),
        _ if text.bytes().all(|byte| byte.is_ascii_hexdigit()) => text.to_ascii_lowercase(),
        _ => text.into(),
    };
    Some(id).filter(|id| id.bytes().any(|byte| byte != b'0'))
}

fn attributes(owner: Json<'_>) -> Attributes {
    pairs(owner.get("attributes"))
}

fn pairs(list: Option<Json<'_>>) -> Attributes {
    match list {
        Some(list) if list.is_array() => {
            let pairs = list.items().map(Json::fields);
            pairs.filter_map(|pair| Some((pair.text("key")?.into(), any_value(pair.get("value")?)))).collect()
        }
        plain => Attributes::of_object(plain),
    }
}

fn any_value(value: Json<'_>) -> Raw {
    let Some((kind, inner)) = value.entries().find(|(_, inner)| !inner.is_null()) else {
        return Raw::of(if value.is_object() { Json::NULL } else { value });
    };
    match &*kind {
        "arrayValue" | "array_value" => Raw::of(items_of(inner, "values").map(any_value).collect::<Vec<_>>()),
        "kvlistValue" | "kvlist_value" => Raw::of(pairs(inner.get("values")).to_object()),
        "intValue" | "int_value" => inner.as_i64().map_or_else(|| Raw::of(inner), Raw::of),
        _ => Raw::of(inner),
    }
}
