//! Pydantic AI. A run that pauses has the waiting tools as its result, and the next one records each decision.

use rastro_model::Json;
use rastro_model::object::{Raw, items_of, owned_text};

use crate::spans::conventions::OtelSpan;
use crate::spans::pauses::{Answer, Request};

pub const REFUSAL: &str = "The tool call was denied.";

pub fn adapt(OtelSpan { span, attributes, events, .. }: &mut OtelSpan) {
    if let Some(result) = attributes.get(&["final_result"]).filter(|result| result.raw().contains("approvals")) {
        let request = |call: Json<'_>| {
            Some(Request {
                tool: Some(owned_text(call.get("tool_name"))?),
                tool_call_id: Some(owned_text(call.get("tool_call_id"))?),
                args: call.get("args").map(Raw::unpacked),
                ..Request::default()
            })
        };
        span.signs.requests = items_of(Raw::unpacked(result).json(), "approvals").filter_map(request).collect();
    }
    for event in events.iter().filter(|event| event.name == "pydantic_ai.approval.decision") {
        let Some(approved) = event.attributes.get(&["pydantic_ai.approval.approved"]) else { continue };
        span.signs.answers.push(Answer {
            id: event.attributes.text(&["gen_ai.tool.call.id"]),
            actor: attributes.text(&["pydantic_ai.approval.answered_by"]),
            value: None,
            ..Answer::of_value(approved)
        });
    }
}
