//! Cline's `*.messages.json`: Anthropic's blocks, with a time on each message and usage on each reply.

use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message, SYSTEM, USER};
use rastro_model::object::{Object, Raw, items_of, owned_text, plain_text};

use super::document::{Document, Documents, Layout};
use super::result::number_after;
use super::{About, Conversation, Ending, Response, ToolResult, is_true, stated_cost, time};
use crate::format::{Format, Growth};
use crate::output::Output;
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "cline",
    title: "Cline",
    recognises: |frame| {
        let has_messages = items_of(frame.json, "messages").next().is_some_and(|first| first.get("role").is_some());
        frame.has("sessionId") && frame.has("version") && frame.has("agent") && has_messages
    },
    lists: &["messages"],
    growth: Growth::Rewritten,
    start: || Documents::of(Layout { lists: &["messages"], is_item: |_| false, is_head: |_| false, tell }),
};

fn tell(document: &Document, out: &mut Output<'_>) {
    let fields = document.fields();
    let session = owned_text(fields.get("sessionId")).unwrap_or_else(|| document.run_id(out));
    // A sub-agent's file has its parent's session, and may have no id of its own.
    let is_lead = fields.text("agent").is_none_or(|agent| agent == "lead");
    let first_id = document.items().next().and_then(|(first, _)| owned_text(first.get("id")));
    let mut conversation = match first_id.filter(|_| !is_lead) {
        Some(agent_id) => {
            let parent = session.split("__").next().unwrap_or(&session);
            super::subagent::join(&agent_id, &fields.text("agent").unwrap_or_default(), parent, out)
        }
        None => Conversation::new(&session, None, FORMAT.title),
    };
    conversation.about = About {
        version: owned_text(fields.path(&["origin", "version"])),
        meta: Object::rest(fields, &["sessionId", "system_prompt", "updated_at"]),
        ..About::of(FORMAT.title, Some(&session))
    };
    let first_time = document.items().find_map(|(item, _)| time(item.get("ts")));
    conversation.start_clock(first_time);
    conversation.tell(Message::of(SYSTEM, fields.get("system_prompt").unwrap_or(Json::NULL)), None);

    for (index, (item, line)) in (1..).zip(document.items()) {
        let id = owned_text(item.get("id")).unwrap_or_else(|| format!("message-{index}"));
        let (moment, content) =
            (conversation.moment(time(item.get("ts")), line), item.get("content").unwrap_or(Json::NULL));
        match item.text("role").as_deref() {
            Some(ASSISTANT) => conversation.step(&id, response(item, content), moment, out),
            Some(USER) => {
                for block in content.items().filter(|block| block.text("type").as_deref() == Some("tool_result")) {
                    conversation.end_tool(&block.text("tool_use_id").unwrap_or_default(), result(block), moment, out);
                }
                let message = Message::of(USER, content);
                if message.text().starts_with("[SYSTEM]") {
                    conversation.tell(Message { role: SYSTEM.into(), ..message }, Some(moment));
                } else {
                    conversation.hear(&id, message, moment, out);
                }
                for file in content.items().filter(|block| block.text("type").as_deref() == Some("file")) {
                    let [path, text] = ["path", "content"].map(|key| file.text(key).unwrap_or_default());
                    conversation.tell(Message::new(SYSTEM, format!("{path}\n\n{text}")), None);
                }
            }
            role => conversation.keep(role.unwrap_or("message"), item, line, out),
        }
    }
    conversation.close(out);
}

fn response(item: Json<'_>, content: Json<'_>) -> Response {
    Response {
        model: owned_text(item.path(&["modelInfo", "id"])),
        provider: owned_text(item.path(&["modelInfo", "provider"])),
        message: Message::of(ASSISTANT, content),
        usage: item.get("metrics").map(Usage::read).unwrap_or_default(),
        cost_usd: stated_cost(item.path(&["metrics", "cost"])),
        meta: Object::rest(item, &["id", "role", "content", "ts"]),
        ..Response::default()
    }
}

/// A tool answers with `{query, result, error, success}` for each thing that it was asked.
fn result(block: Json<'_>) -> ToolResult {
    let content = Raw::unpacked(block.get("content").unwrap_or(Json::NULL));
    let parts = content.json().items().chain(Some(content.json()));
    let answers: Vec<_> = parts.filter(|part| part.get("success").is_some()).collect();
    if answers.is_empty() {
        return ToolResult::of(block.get("content")).ended(Ending::failed_if(is_true(block.get("is_error"))));
    }
    let words = |answer: &Json<'_>| {
        let result = answer.get("result").map(|result| {
            if result.is_array() { Message::of("", result) } else { Message::new("", plain_text(result)) }
        });
        result
            .filter(|result| !result.is_empty())
            .unwrap_or_else(|| Message::of("", answer.get("error").unwrap_or(Json::NULL)))
            .parts
    };
    let failure = answers.iter().find(|answer| !is_true(answer.get("success")));
    let exit_code = match failure {
        Some(failure) => failure.text("error").and_then(|error| number_after(&error, "exited with code")),
        None => (block.text("name").as_deref() == Some("run_commands")).then_some(0),
    };
    let message = Message { parts: answers.iter().flat_map(words).collect(), ..Message::default() };
    ToolResult::from(message).ended(Ending::failed_if(failure.is_some())).exited(exit_code)
}
