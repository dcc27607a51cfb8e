//! Strands Agents. An agent that pauses lists its interrupts as its answer, and the next message responds to each.

use rastro_model::Json;
use rastro_model::object::{Raw, owned_text};

use crate::spans::Kind;
use crate::spans::conventions::OtelSpan;
use crate::spans::pauses::{Answer, Request};

pub fn adapt(OtelSpan { span, attributes, events, .. }: &mut OtelSpan) {
    let is_strands = attributes.text(&["gen_ai.system", "gen_ai.provider.name"]).as_deref() == Some("strands-agents");
    if !is_strands {
        return;
    }
    span.provider = None;
    if !matches!(&*span.title, "invoke_graph" | "invoke_swarm") && span.kind != Kind::Agent {
        return;
    }
    // An agent's counts run on from its earlier invocations.
    span.counts_repeat = true;
    let mut responses = Vec::new();
    for event in events.iter() {
        let field = |keys| event.attributes.get(keys).map(Raw::unpacked);
        if event.attributes.text(&["finish_reason"]).as_deref() == Some("interrupt") {
            span.signs.requests.extend(field(&["message"]).iter().flat_map(|list| requests(list.json())));
        } else if let Some(messages) = field(&["gen_ai.output.messages"]) {
            let paused = messages.json().items().filter(|it| it.text("finish_reason").as_deref() == Some("interrupt"));
            span.signs.requests.extend(paused.flat_map(contents).flat_map(|list| requests(list.json())));
        } else if let Some(messages) = field(&["gen_ai.input.messages"]) {
            responses = messages.json().items().last().into_iter().flat_map(contents).collect();
        } else if event.name.ends_with(".message") {
            responses = field(&["content"]).into_iter().collect();
        }
    }
    let parts = responses.iter().flat_map(|content| content.json().items().chain([content.json()]));
    span.signs.answers = parts.filter_map(answer).collect();
    span.signs.is_resume = !span.signs.answers.is_empty();
}

/// Under the newer conventions the same values lie in the parts of a message.
fn contents(message: Json<'_>) -> impl Iterator<Item = Raw> {
    let parts = message.get("parts").into_iter().flat_map(Json::items);
    parts.map(|part| Raw::unpacked(part.get("content").unwrap_or(part)))
}

fn requests(interrupts: Json<'_>) -> Vec<Request> {
    let request = |interrupt: Json<'_>| {
        // As in `v1:tool_call:CALL_ID:UUID`.
        let id = owned_text(interrupt.get("id"))?;
        let parts: Vec<_> = id.split(':').collect();
        Some(Request {
            tool_call_id: matches!(parts[..], [_, stage, _, _] if stage.contains("tool")).then(|| parts[2].into()),
            action: owned_text(interrupt.get("name")),
            value: interrupt.get("reason").map(Raw::of),
            asks_from_inside: true,
            id: Some(id.clone()),
            ..Request::default()
        })
    };
    interrupts.items().filter_map(request).collect()
}

fn answer(part: Json<'_>) -> Option<Answer> {
    let response = part.get("interruptResponse").unwrap_or(part);
    let id = owned_text(response.get("interruptId"))?;
    Some(Answer { id: Some(id), ..Answer::of_value(response.get("response")?) })
}
