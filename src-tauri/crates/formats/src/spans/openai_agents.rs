//! The traces and spans that the OpenAI Agents SDK exports.

use rastro_model::Json;
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};

use super::frameworks::openai_agents::{hand_off, trip};
use super::{Failure, Kind, Span, labels};
use crate::format::{Format, Growth};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{optional_time, required_id, required_time};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "openai-agents",
    title: "OpenAI Agents SDK",
    recognises: |frame| is_export(frame.json) || items_of(frame.json, "data").next().is_some_and(is_export),
    lists: &["data"],
    growth: Growth::Appended,
    start: || Box::new(record),
};

fn is_export(json: Json<'_>) -> bool {
    matches!(json.text("object").as_deref(), Some("trace" | "trace.span"))
}

fn record(frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
    // The SDK's own exporter sends them in a list.
    for json in items_of(frame.json, "data").chain((!frame.has("data")).then_some(frame.json)) {
        let is_trace = json.text("object").as_deref() == Some("trace");
        out.span(frame.line_of(json), if is_trace { trace(json) } else { span(json) });
    }
    Ok(())
}

fn trace(json: Json<'_>) -> Result<Span, String> {
    let (trace_name, thread) = (owned_text(json.get("workflow_name")), owned_text(json.get("group_id")));
    let labels = labels::of(None, None, json.get("metadata"));
    Ok(Span { trace_id: required_id("id", json.get("id"))?, trace_name, thread, labels, ..Span::default() })
}

fn span(json: Json<'_>) -> Result<Span, String> {
    let data = json.get("span_data").unwrap_or(Json::NULL);
    let word = data.text("type").unwrap_or_default();
    let text = |key| data.text(key).unwrap_or_default();
    let response = data.get("response").unwrap_or(Json::NULL);
    let mut span = Span {
        trace_id: required_id("trace_id", json.get("trace_id"))?,
        id: required_id("id", json.get("id"))?,
        parent_id: owned_text(json.get("parent_id")),
        kind: match &*word {
            "generation" | "response" => Kind::Model,
            "function" => Kind::Tool,
            "agent" => Kind::Agent,
            _ => Kind::Span,
        },
        title: match &*word {
            "handoff" => format!("handoff from {} to {}", text("from_agent"), text("to_agent")),
            _ => owned_text(data.get("name")).unwrap_or(word.to_string()),
        },
        name: owned_text(data.get("model").or(response.get("model"))),
        start: required_time("started_at", json.get("started_at"))?,
        end: optional_time("ended_at", json.get("ended_at"))?,
        failure: json.get("error").map(failure),
        meta: Object::rest(data, &["name", "model", "input", "output", "usage"]).with("metadata", json.get("metadata")),
        ..Span::default()
    };
    if span.kind == Kind::Model {
        span.usage = data.get("usage").or(response.get("usage")).map(Usage::read).unwrap_or_default();
    }
    span.signs.pauses_without_output = true;
    match &*word {
        "handoff" => hand_off(&mut span, owned_text(data.get("from_agent")), owned_text(data.get("to_agent"))),
        "guardrail" if data.get("triggered").and_then(Json::as_bool) == Some(true) => {
            trip(&mut span, owned_text(data.get("name")));
        }
        _ => {}
    }
    span.set_payloads(data.get("input").map(Raw::unpacked), first_of(data, &["output", "response"]).map(Raw::unpacked));
    Ok(span)
}

fn failure(error: Json<'_>) -> Failure {
    let summary = error.text("message").unwrap_or_default();
    match error.path(&["data", "error"]).and_then(Json::as_str) {
        Some(detail) => Failure::from_text(&detail),
        None if summary == "Max turns exceeded" => Failure::new(Some("MaxTurnsExceeded"), &summary, None),
        None => Failure::from_text(&summary),
    }
}
