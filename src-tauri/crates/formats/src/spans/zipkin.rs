//! Zipkin's v2 JSON. Its tags are OpenTelemetry's attributes, all as text.

use foldhash::{HashMap, HashSet};
use rastro_model::object::{Raw, items_of, owned_text};
use rastro_model::{Json, Timestamp};

use super::conventions::OtelSpan;
use super::{Kind, Span, SpanEvent, otlp, says_error};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::span_model::Attributes;

pub const FORMAT: Format = Format {
    name: "zipkin",
    title: "Zipkin",
    recognises: |frame| spans(frame).next().is_some_and(is_span),
    lists: &[],
    growth: Growth::Rewritten,
    start: || Box::<Reader>::default(),
};

/// A record is one span, or all those of a trace.
fn spans<'a>(frame: &Frame<'a>) -> impl Iterator<Item = Json<'a>> + use<'a> {
    frame.json.items().chain(frame.json.is_object().then_some(frame.json))
}

fn is_span(json: Json<'_>) -> bool {
    let has = |key| json.get(key).is_some();
    has("traceId") && has("id") && (has("localEndpoint") || has("timestamp") && has("duration") && has("tags"))
}

/// The two ends of a remote call may have one id, and come in either order, so they wait for the end of the file.
#[derive(Default)]
struct Reader {
    clients: Vec<(u64, Span)>,
    servers: Vec<(u64, Span)>,
}

impl Translator for Reader {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        for json in spans(frame) {
            let (line, is_client) = (frame.line_of(json), json.text("kind").as_deref() == Some("CLIENT"));
            match span(json) {
                Ok(span) if json.get("shared").and_then(Json::as_bool) == Some(true) => self.servers.push((line, span)),
                Ok(span) if is_client && span.kind == Kind::Span => self.clients.push((line, span)),
                other => out.span(line, other),
            }
        }
        Ok(())
    }

    /// The server's end keeps the id, since the spans that name it as their parent are the server's work.
    fn flush(&mut self, out: &mut Output<'_>) {
        let key = |span: &Span| (span.trace_id.clone(), span.id.clone());
        let served: HashSet<_> = self.servers.iter().map(|(_, span)| key(span)).collect();
        let mut callers = HashMap::default();
        for (line, mut client) in self.clients.drain(..) {
            if let Some(shared) = served.get(&key(&client)) {
                client.id += "-client";
                callers.insert(shared, client.id.clone());
            }
            out.span(line, Ok(client));
        }
        let mut answers: HashMap<_, u32> = HashMap::default();
        for (line, mut server) in self.servers.drain(..) {
            server.parent_id = callers.get(&key(&server)).cloned().or(server.parent_id);
            // A proxy may try several servers under one id.
            if let nth @ 2.. = *answers.entry(key(&server)).and_modify(|count| *count += 1).or_insert(1) {
                server.id += &format!("-{nth}");
            }
            out.span(line, Ok(server));
        }
    }
}

fn span(json: Json<'_>) -> Result<Span, String> {
    let start = nanos(json.get("timestamp")).ok_or("the span has no `timestamp`")?;
    let span = Span {
        trace_id: otlp::id(json.get("traceId")).ok_or("the span has no `traceId`")?,
        id: otlp::id(json.get("id")).ok_or("the span has no `id`")?,
        parent_id: otlp::id(json.get("parentId")),
        is_entry: json.text("kind").as_deref() == Some("SERVER"),
        title: json.text("name").unwrap_or_default().into(),
        start: Timestamp::from_nanos(start),
        end: nanos(json.get("duration")).map(|duration| Timestamp::from_nanos(start.saturating_add(duration))),
        ..Span::default()
    };
    let mut attributes = Attributes::of_object(json.get("tags"));
    // The tag holds the message, and marks a failure even if that is empty.
    let message = attributes.take(&["error"]).map(|it| owned_text(Some(it.json())).unwrap_or_default());
    let error = message.filter(|text| text != "false");
    let error = error.or_else(|| says_error(attributes.get(&["otel.status_code"])).then(String::new));
    let scope = attributes.take(&["otel.scope.name"]).and_then(|name| owned_text(Some(name.json())));
    let service = json.path(&["localEndpoint", "serviceName"]).map(|name| ("service.name".to_owned(), Raw::of(name)));
    let events = items_of(json, "annotations").map(event).collect();
    Ok(OtelSpan { span, attributes, events, error, scope }.interpret(&service.into_iter().collect()))
}

fn nanos(micros: Option<Json<'_>>) -> Option<i64> {
    micros?.as_i64()?.checked_mul(1000)
}

/// OpenTelemetry's exporters write an event as `{"name": {attributes}}`, some without the outer braces.
fn event(annotation: Json<'_>) -> SpanEvent {
    let at = nanos(annotation.get("timestamp")).map(Timestamp::from_nanos);
    let text = annotation.text("value").unwrap_or_default();
    let object = if text.starts_with('"') { format!("{{{text}}}") } else { text.to_string() };
    match Raw::unpacked(Raw::of(object).json()).json().entries().next().filter(|(_, fields)| fields.is_object()) {
        Some((name, fields)) => SpanEvent::of(name, at, Attributes::of_object(Some(fields))),
        None => SpanEvent::of(text, at, Attributes::default()),
    }
}
