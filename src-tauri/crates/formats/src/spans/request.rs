//! The body of an OTLP request, looked over before it is read.

use rastro_model::Json;

pub use super::logs::left_out as spanless_logs;
use super::{otlp, protobuf};

/// The tags that lead from a request to its spans, or to its log records.
const ITEMS: &[usize] = &[0x0a, 0x12, 0x12];

/// How many spans an OTLP request holds, or why it is none. A request may be empty, as a file may not.
pub fn spans_in_json(body: &[u8]) -> Result<usize, String> {
    in_json(body, "resourceSpans", otlp::span_count)
}

/// Like [`spans_in_json`].
pub fn spans_in_protobuf(body: &[u8]) -> Result<usize, String> {
    count(body, ITEMS, &|_| true).ok_or_else(|| "the body is not an ExportTraceServiceRequest".into())
}

/// How many log records an OTLP request holds, and how many of them name a span. The others belong to no run.
pub fn logs_in_json(body: &[u8]) -> Result<(usize, usize), String> {
    in_json(body, "resourceLogs", |request| {
        let Some(records) = otlp::log_records(request) else {
            return otlp::span_count(request).filter(|&it| it == 0).map(|_| (0, 0));
        };
        Some(records.fold((0, 0), |(all, joined), (_, fragment)| (all + 1, joined + usize::from(fragment.is_some()))))
    })
}

/// Like [`logs_in_json`].
pub fn logs_in_protobuf(body: &[u8]) -> Result<(usize, usize), String> {
    let names_span = |bytes: &[u8]| protobuf::log_record(bytes).is_some_and(|it| it.trace_id.and(it.span_id).is_some());
    let counts = count(body, ITEMS, &|_| true).zip(count(body, ITEMS, &names_span));
    counts.ok_or_else(|| "the body is not an ExportLogsServiceRequest".into())
}

/// A request in protobuf, without any unknown fields before its first resource, by which it is recognised.
pub fn from_first_resource(mut body: &[u8]) -> &[u8] {
    let mut rest = body;
    while let Some((_, len)) =
        protobuf::field_header(&mut rest).filter(|(tag, len)| *tag != ITEMS[0] && *len <= rest.len())
    {
        rest = &rest[len..];
        body = rest;
    }
    body
}

fn in_json<T>(body: &[u8], key: &str, read: impl Fn(Json<'_>) -> Option<T>) -> Result<T, String> {
    let text = String::from_utf8_lossy(body);
    let request = Json::parse(&text).map_err(|error| format!("the body is not valid JSON: {error}"))?;
    read(request).ok_or_else(|| format!("the body has no `{key}`"))
}

/// Counts the messages at the end of a path of tags.
fn count(mut message: &[u8], path: &[usize], counts: &dyn Fn(&[u8]) -> bool) -> Option<usize> {
    let Some((wanted, deeper)) = path.split_first() else { return Some(counts(message).into()) };
    let mut total = 0;
    while !message.is_empty() {
        let (tag, len) = protobuf::field_header(&mut message)?;
        let field = message.split_off(..len)?;
        total += if tag == *wanted { count(field, deeper, counts)? } else { 0 };
    }
    Some(total)
}
