//! OTLP in protobuf. The envelopes are walked here and only spans are decoded, so a large request streams.

use std::io;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue, any_value};
use opentelemetry_proto::tonic::logs::v1 as logs;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1 as otel;
use prost::Message;
use rastro_model::object::{Object, Raw};
use rastro_model::{Json, Timestamp};

use super::conventions::OtelSpan;
use super::logs::{LogRecord, left_out};
use super::otlp::HAS_REMOTE_PARENT;
use super::{Span, SpanEvent, Traces};
use crate::frame::{Input, MAX_RECORD, TOO_LARGE};
use crate::output::Output;
use crate::span_model::Attributes;
use crate::{Outcome, ReadError, Resume};

/// The tags of fields 1 and 2, when they hold a message.
const FIRST: u8 = 0x0a;
const SECOND: u8 = 0x12;

const DAMAGED: &str = "the protobuf data is damaged or cut short";

/// A request starts with what is a line break in text, but text never holds the other tag.
/// A collector's file has the length of each request in four bytes before it.
pub fn recognises(start: &[u8]) -> bool {
    matches!(start, [FIRST, ..] | [0, _, _, _, FIRST, ..]) && start[..start.len().min(1024)].contains(&SECOND)
}

/// The place of a span in the file stands for its line.
pub fn read(input: Input<'_>, traces: &mut Traces, out: &mut Output<'_>) -> Result<Outcome, ReadError> {
    let mut walk =
        Walk { input, ends: Vec::new(), resource: Attributes::default(), scope: None, spans: 0, spanless: 0 };
    while !out.should_stop() {
        match walk.step(out)? {
            Step::More => traces.take_spans(out),
            Step::End => break,
            Step::Damaged => {
                out.skipped(walk.spans + 1, DAMAGED);
                break;
            }
        }
    }
    if walk.spanless > 0 {
        out.skipped(walk.spans, &left_out(walk.spanless));
    }
    match &out.held {
        Some(warnings) if warnings.is_empty() => Err(ReadError::NotALog("has no events (OTLP protobuf)".into())),
        Some(warnings) => Err(ReadError::NotALog(format!("has no readable span: {}", warnings[0].cause))),
        None => Ok(Outcome { format: "otlp-protobuf", records: out.records, resume: Resume::FromStart }),
    }
}

enum Step {
    More,
    End,
    Damaged,
}

struct Walk<'a> {
    input: Input<'a>,
    /// Where the open `ResourceSpans` and `ScopeSpans` end.
    ends: Vec<u64>,
    resource: Attributes,
    scope: Option<String>,
    spans: u64,
    /// The log records that name no span.
    spanless: usize,
}

impl Walk<'_> {
    /// Reads one field.
    fn step(&mut self, out: &mut Output<'_>) -> io::Result<Step> {
        let at = self.input.position.bytes;
        self.ends.retain(|&end| end > at);
        self.input.has(20)?;
        let mut rest = self.input.window();
        match rest {
            [] if self.ends.is_empty() && self.input.damage.is_none() => return Ok(Step::End),
            [0, _, _, _, FIRST, ..] if self.ends.is_empty() => rest = &rest[4..],
            _ => {}
        }
        let Some((tag, len)) = field_header(&mut rest) else { return Ok(Step::Damaged) };
        self.input.advance(self.input.window().len() - rest.len(), 0);
        let end = self.input.position.bytes.saturating_add(len as u64);
        if self.ends.last().is_some_and(|&outer| end > outer) {
            return Ok(Step::Damaged);
        }

        let field = (self.ends.len(), u8::try_from(tag).unwrap_or_default());
        if let (0, FIRST) | (1, SECOND) = field {
            self.ends.push(end);
            self.scope = None;
            return Ok(Step::More);
        }
        self.spans += u64::from(field == (2, SECOND));
        if len > MAX_RECORD {
            out.skipped(self.spans, TOO_LARGE);
            while self.input.position.bytes < end && self.input.has(1)? {
                self.input.advance(self.input.window().len().min((end - self.input.position.bytes) as usize), 0);
            }
            return Ok(Step::More);
        } else if !self.input.has(len)? {
            return Ok(Step::Damaged);
        }
        let bytes = &self.input.window()[..len];
        match field {
            (1, FIRST) => {
                self.resource = Resource::decode(bytes).map(|about| pairs(about.attributes)).unwrap_or_default();
            }
            (2, FIRST) => self.scope = InstrumentationScope::decode(bytes).ok().map(|scope| scope.name),
            (2, SECOND) => match log_record(bytes).map(LogRecord::into_fragment) {
                Some(Some(fragment)) => out.span(self.spans, Ok(fragment)),
                Some(None) => self.spanless += 1,
                None => {
                    let decoded = otel::Span::decode(bytes).map_err(|_| DAMAGED.to_owned());
                    out.span(self.spans, decoded.and_then(|span| self.span(span)));
                }
            },
            _ => {}
        }
        self.input.advance(len, 0);
        Ok(Step::More)
    }

    fn span(&self, otel: otel::Span) -> Result<Span, String> {
        let span = Span {
            trace_id: id(&otel.trace_id).ok_or("the span has no `trace_id`")?,
            id: id(&otel.span_id).ok_or("the span has no `span_id`")?,
            parent_id: id(&otel.parent_span_id),
            is_entry: u64::from(otel.flags) & HAS_REMOTE_PARENT != 0 || otel.kind() == otel::span::SpanKind::Server,
            start: time(otel.start_time_unix_nano).ok_or("the span has no `start_time_unix_nano`")?,
            end: time(otel.end_time_unix_nano),
            title: otel.name,
            meta: Object::default().with("links", otel.links.iter().map(link).collect::<Vec<_>>()),
            ..Span::default()
        };
        let error =
            otel.status.filter(|status| status.code() == otel::status::StatusCode::Error).map(|status| status.message);
        let events = otel.events.into_iter();
        let events = events.map(|it| SpanEvent::of(it.name, time(it.time_unix_nano), pairs(it.attributes))).collect();
        let scope = self.scope.clone().filter(|name| !name.is_empty());
        Ok(OtelSpan { span, attributes: pairs(otel.attributes), events, error, scope }.interpret(&self.resource))
    }
}

/// Takes a field's tag, and the length of its value. The protocol asks that unknown fields be passed over.
pub fn field_header(bytes: &mut &[u8]) -> Option<(usize, usize)> {
    let tag = prost::decode_length_delimiter(&mut *bytes).ok().filter(|tag| tag >> 3 > 0)?;
    let len = match tag & 7 {
        0 => bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1,
        1 => 8,
        2 => prost::decode_length_delimiter(&mut *bytes).ok()?,
        5 => 4,
        _ => return None,
    };
    Some((tag, len))
}

/// Requests of spans and of log records have the same envelopes. A span starts with its trace's id, and a record
/// has a time in that field, so the bytes of one never decode as the other.
pub fn log_record(bytes: &[u8]) -> Option<LogRecord> {
    let record = logs::LogRecord::decode(bytes).ok().filter(|_| bytes.first().is_some_and(|&tag| tag != FIRST))?;
    Some(LogRecord {
        trace_id: id(&record.trace_id),
        span_id: id(&record.span_id),
        event_name: Some(record.event_name).filter(|name| !name.is_empty()),
        at: time(record.time_unix_nano).or(time(record.observed_time_unix_nano)),
        severity: Some(record.severity_text).filter(|word| !word.is_empty()),
        body: record.body.map(value),
        attributes: pairs(record.attributes),
    })
}

fn id(bytes: &[u8]) -> Option<String> {
    bytes.iter().any(|&byte| byte != 0).then(|| hex::encode(bytes))
}

fn time(nanos: u64) -> Option<Timestamp> {
    i64::try_from(nanos).ok().filter(|&nanos| nanos > 0).map(Timestamp::from_nanos)
}

fn link(to: &otel::span::Link) -> Object {
    Object::default().with("traceId", hex::encode(&to.trace_id)).with("spanId", hex::encode(&to.span_id))
}

fn pairs(list: Vec<KeyValue>) -> Attributes {
    list.into_iter().filter_map(|pair| Some((pair.key, value(pair.value?)))).collect()
}

fn value(any: AnyValue) -> Raw {
    use any_value::Value::*;
    match any.value {
        Some(StringValue(text)) => Raw::of(text),
        Some(BoolValue(flag)) => Raw::of(flag),
        Some(IntValue(number)) => Raw::of(number),
        Some(DoubleValue(number)) => Raw::of(number),
        Some(ArrayValue(list)) => Raw::of(list.values.into_iter().map(value).collect::<Vec<_>>()),
        Some(KvlistValue(list)) => Raw::of(pairs(list.values).to_object()),
        Some(BytesValue(bytes)) => Raw::of(BASE64_STANDARD.encode(bytes)),
        _ => Raw::of(Json::NULL),
    }
}
