//! The Vercel AI SDK. Requests for approval and their responses are parts of an agent's messages.

use rastro_model::Json;
use rastro_model::object::{Raw, first_of, owned_text};

use crate::spans::Kind;
use crate::spans::conventions::OtelSpan;
use crate::spans::pauses::{Answer, Request};

pub const REFUSAL: &str = "Tool execution denied.";
const APPROVAL_ID: &[&str] = &["approval_id", "approvalId"];

pub fn adapt(OtelSpan { span, attributes, .. }: &mut OtelSpan) {
    if span.kind != Kind::Agent {
        return;
    }
    let messages = |keys| attributes.get(keys).filter(|value| value.raw().contains("approval")).map(Raw::unpacked);
    if let Some(output) = messages(&["gen_ai.output.messages"]) {
        let request = |part: Json<'_>| Request {
            id: owned_text(first_of(part, APPROVAL_ID)),
            tool_call_id: owned_text(first_of(part, &["tool_call_id", "toolCallId"])),
            ..Request::default()
        };
        span.signs.requests.extend(output.json().items().flat_map(|it| parts(it, "request")).map(request));
    }
    if let Some(input) = messages(&["gen_ai.input.messages", "ai.prompt"]) {
        let history: Vec<_> = input.json().get("messages").unwrap_or(input.json()).items().collect();
        // The responses of earlier turns are in the history too.
        let latest = history.into_iter().rev().take_while(|message| message.text("role").as_deref() == Some("tool"));
        let answer =
            |part| Answer { id: owned_text(first_of(part, APPROVAL_ID)), value: None, ..Answer::of_value(part) };
        span.signs.answers.extend(latest.flat_map(|message| parts(message, "response")).map(answer));
        span.signs.is_resume |= !span.signs.answers.is_empty();
    }
}

fn parts<'a>(message: Json<'a>, side: &'static str) -> impl Iterator<Item = Json<'a>> {
    let all = first_of(message, &["parts", "content"]).into_iter().flat_map(Json::items);
    all.filter(move |part| {
        part.text("type").is_some_and(|word| word.replace('-', "_").strip_prefix("tool_approval_") == Some(side))
    })
}
