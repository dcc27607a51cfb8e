//! A trace downloaded from Langfuse, or fetched from its API.

use rastro_model::Json;
use rastro_model::object::{Object, Raw, first_of, owned_text};

use super::conventions::{stated_kind, total_cost, without_operation};
use super::{Failure, Kind, Span, Step, labels, says_error};
use crate::format::{Format, Growth};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{optional_time, required_id, required_time};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "langfuse",
    title: "Langfuse",
    recognises: |frame| observations(frame).next().is_some_and(is_observation),
    lists: &["observations"],
    growth: Growth::Rewritten,
    start: || Box::new(record),
};

const MAPPED: &[&str] = &[
    "id",
    "traceId",
    "parentObservationId",
    "type",
    "name",
    "startTime",
    "endTime",
    "input",
    "output",
    "metadata",
    "model",
    "latency",
];

fn is_observation(json: Json<'_>) -> bool {
    ["traceId", "type", "startTime"].iter().all(|key| json.get(key).is_some())
}

/// The list inside `trace` repeats the one beside it, without inputs and outputs.
fn observations<'a>(frame: &Frame<'a>) -> impl Iterator<Item = Json<'a>> + use<'a> {
    let list = frame.get("observations").or(frame.get("data")).or_else(|| frame.get("trace")?.get("observations"));
    list.into_iter().flat_map(Json::items).chain(frame.has("startTime").then_some(frame.json))
}

fn record(frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
    if !["observations", "data", "trace", "startTime"].iter().any(|key| frame.has(key)) {
        return Err("the record has no `observations`".into());
    }
    let trace = frame.get("trace").or(frame.has("observations").then_some(frame.json)).unwrap_or(Json::NULL);
    let scores = trace.get("scores").or(frame.get("scores")).into_iter().flat_map(Json::items);
    let mut scores = Some(scores.fold(Object::default(), |all, score| {
        let is_number = score.text("dataType").is_none_or(|kind| kind != "CATEGORICAL");
        let value = score.get("value").filter(|_| is_number).or(score.get("stringValue"));
        all.with(&score.text("name").unwrap_or_default(), value)
    }));
    for json in observations(frame) {
        // The newer API has no trace object, and says the same on each observation.
        let stated = |key| trace.get(key).or(json.get(key));
        let about = Span {
            trace_name: owned_text(trace.get("name").or(json.get("traceName"))),
            thread: owned_text(stated("sessionId")),
            labels: labels::of(stated("userId"), stated("tags"), trace.get("metadata")),
            ..Span::default()
        };
        let mut span = span(&Frame::of(json, 0), about);
        if let Some((span, scores)) = span.as_mut().ok().and_then(|span| Some((span, scores.take()?))) {
            span.score(&scores);
            // Among the rest are the reasons that evaluators gave for the scores.
            span.meta.set("trace", Object::rest(trace, &["observations", "id", "name", "sessionId"]));
        }
        out.span(frame.line_of(json), span);
    }
    Ok(())
}

fn span(fields: &Frame<'_>, trace: Span) -> Result<Span, String> {
    let metadata = fields.get("metadata").map(Raw::unpacked);
    let noted = metadata.as_ref().map_or(Json::NULL, Raw::json);
    let word = fields.text("type").unwrap_or_default();
    let start = required_time("startTime", fields.get("startTime"))?;
    let message = Failure::from_text(&fields.text("statusMessage").unwrap_or_default());
    let mut span = Span {
        trace_id: required_id("traceId", fields.get("traceId"))?,
        id: required_id("id", fields.get("id"))?,
        parent_id: owned_text(fields.get("parentObservationId")),
        // A download is whole: a parent that it lacks will not come.
        is_entry: true,
        kind: stated_kind(&word),
        title: fields.text("name").unwrap_or_default().into(),
        end: optional_time("endTime", fields.get("endTime"))?.or((word == "EVENT").then_some(start)),
        start,
        failure: (says_error(fields.get("level")) || message.is_interrupt()).then_some(message),
        thread: owned_text(noted.get("thread_id")).or(trace.thread.clone()),
        meta: Object::rest(fields.json, MAPPED).with("metadata", &metadata),
        ..trace
    };
    let (input, output) = (fields.get("input").map(Raw::unpacked), fields.get("output").map(Raw::unpacked));
    let attributes = noted.get("attributes").unwrap_or(Json::NULL);
    let tool = owned_text(first_of(attributes, &["gen_ai.tool.name", "tool.name", "ai.toolCall.name"]));
    // Some integrations record a tool as a plain span.
    let gave_tool_message = output
        .as_ref()
        .is_some_and(|output| output.json().get("kwargs").unwrap_or(output.json()).get("tool_call_id").is_some());
    if span.kind == Kind::Span && (tool.is_some() || gave_tool_message) {
        span.kind = Kind::Tool;
    }
    span.name = match span.kind {
        Kind::Model => owned_text(fields.get("model").or(fields.get("providedModelName"))),
        _ => tool.or_else(|| without_operation(&span.title)),
    };
    let usages = ["usageDetails", "usage"].into_iter().filter_map(|key| fields.get(key));
    span.usage = usages.map(Usage::read).find(|usage| usage.has_tokens()).unwrap_or_default();
    // Langfuse writes a cost of zero where it knows no price.
    let total = fields.get("totalCost").or(fields.get("calculatedTotalCost")).and_then(Json::as_f64);
    span.cost_usd = fields.get("costDetails").and_then(total_cost).or(total).filter(|&cost| cost > 0.0);
    span.provider =
        owned_text(first_of(attributes, &["gen_ai.provider.name", "llm.provider"]).or(noted.get("ls_provider")));
    span.enter_graph(Step::read(|key| noted.get(key)));
    span.set_payloads(input, output);
    Ok(span)
}
