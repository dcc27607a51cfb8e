//! The older trajectories of OpenHands: events with an `action` or an `observation`.

use rastro_model::Json;
use rastro_model::message::{self, ASSISTANT, Message, SYSTEM, ToolCall, USER};
use rastro_model::object::{Object, Raw, items_of, owned_text};

use super::exit_code;
use crate::output::Output;
use crate::transcripts::{Conversation, Ending, Moment, Response, ToolResult};
use crate::usage::Usage;

/// The actions that are tool calls, also where the model asked for them in words.
const TOOLS: &[&str] = &[
    "run",
    "run_ipython",
    "read",
    "write",
    "edit",
    "browse",
    "browse_interactive",
    "call_tool_mcp",
    "delegate",
    "finish",
];

pub fn event(conversation: &mut Conversation, event: Json<'_>, moment: Moment, out: &mut Output<'_>) {
    let id = format!("event-{}", event.text("id").map_or(format!("{:016x}", event.fingerprint()), String::from));
    let (args, asked) = (event.get("args").unwrap_or(Json::NULL), event.get("tool_call_metadata"));
    let (content, is_agent) =
        (args.get("content").unwrap_or(Json::NULL), event.text("source").as_deref() == Some("agent"));
    match event.text("action").as_deref() {
        None => observation(conversation, &id, event, moment, out),
        Some(_) if let Some(asked) = asked => call_tool(conversation, &id, asked, moment, out),
        Some("message") if is_agent => {
            conversation.respond(
                &id,
                Response { message: Message::of(ASSISTANT, content), ..Response::default() },
                moment,
                out,
            );
        }
        Some("message") => conversation.hear(&id, Message::of(USER, content), moment, out),
        Some("system") => conversation.tell(Message::of(SYSTEM, content), None),
        Some("condensation") => conversation.compact(&id, None, moment, out),
        Some(action) if is_agent && TOOLS.contains(&action) => {
            let mut message = Message::of(ASSISTANT, args.get("thought").unwrap_or(Json::NULL));
            let args = Some(Raw::of(Object::rest(args, &["thought"])));
            message.call(ToolCall { id: Some(id.clone()), name: action.into(), args });
            conversation.step(&format!("{id}-reply"), Response { message, ..Response::default() }, moment, out);
        }
        Some("change_agent_state" | "null") => {}
        Some(action) => conversation.keep(action, event, moment.line, out),
    }
}

/// Each action of one reply holds that whole reply.
fn call_tool(conversation: &mut Conversation, id: &str, asked: Json<'_>, moment: Moment, out: &mut Output<'_>) {
    let raw = asked.get("model_response").unwrap_or(Json::NULL);
    let choice = items_of(raw, "choices").next().unwrap_or(Json::NULL);
    let message = message::read(choice, ASSISTANT).pop().unwrap_or_default();
    let call_id = owned_text(asked.get("tool_call_id"));
    let call = message.tool_calls().find(|call| call.id == call_id).cloned();
    let name = asked.text("function_name").unwrap_or_default().into();
    let reply_id = owned_text(raw.get("id")).unwrap_or_else(|| format!("{id}-reply"));
    if conversation.reply.as_ref().is_none_or(|reply| reply.id != reply_id) {
        conversation.end_open_tools(Ending::Unknown, moment, out);
        let response = Response {
            model: owned_text(raw.get("model")),
            message,
            usage: raw.get("usage").map(Usage::read).unwrap_or_default(),
            stop_reason: owned_text(choice.get("finish_reason")),
            ..Response::default()
        };
        conversation.respond(&reply_id, response, moment, out);
    }
    conversation.request_tool(id, call.unwrap_or(ToolCall { id: call_id, name, args: None }), moment, out);
}

fn observation(conversation: &mut Conversation, id: &str, event: Json<'_>, moment: Moment, out: &mut Output<'_>) {
    let (kind, extras) = (event.text("observation").unwrap_or_default(), event.get("extras").unwrap_or(Json::NULL));
    let cause = format!("event-{}", event.text("cause").unwrap_or_default());
    match (&*kind, extras.text("agent_state").as_deref()) {
        (_, Some("error")) => conversation.fail(id, &extras.text("reason").unwrap_or("error".into()), moment, out),
        ("agent_state_changed" | "null", _) => {}
        _ if conversation.tools.get(&cause).is_some() => {
            let mut result = ToolResult::of(event.get("content"));
            result
                .meta
                .set("message", event.text("message").filter(|said| !said.is_empty() && result.words() != *said));
            let has_failed = kind == "error" || result.words().starts_with("ERROR:");
            let ending = if kind == "user_rejected" { Ending::Denied } else { Ending::failed_if(has_failed) };
            conversation.end_tool(&cause, result.ended(ending).exited(exit_code(extras)), moment, out);
        }
        _ => conversation.keep(&kind, event, moment.line, out),
    }
}
