//! SWE-agent's `.traj`: steps of one reply and one action, with no times, and tokens only as totals.

use rastro_model::Json;
use rastro_model::message::{self, ASSISTANT, Message, SYSTEM, ToolCall, USER};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};

use super::document::{Document, Documents, Layout};
use super::{About, Conversation, Outcome, Response, ToolResult, is_true, stated_cost};
use crate::format::{Format, Growth};
use crate::output::Output;
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "swe-agent",
    title: "SWE-agent",
    recognises: |frame| {
        let has_text = |step: Json<'_>, key| step.get(key).is_some_and(Json::is_string);
        items_of(frame.json, "trajectory")
            .next()
            .is_some_and(|step| has_text(step, "action") && has_text(step, "response"))
    },
    lists: &["trajectory"],
    growth: Growth::Rewritten,
    start: || Documents::of(Layout { lists: &["trajectory"], is_item: |_| false, is_head: |_| false, tell }),
};

/// The agent's own commands. Any other action goes to the shell.
const COMMANDS: &[&str] = &[
    "create",
    "edit",
    "find_file",
    "goto",
    "insert",
    "open",
    "scroll_down",
    "scroll_up",
    "search_dir",
    "search_file",
    "str_replace_editor",
    "submit",
];

fn tell(document: &Document, out: &mut Output<'_>) {
    let fields = document.fields();
    let (info, config) =
        (fields.get("info").unwrap_or(Json::NULL), Raw::unpacked(fields.get("replay_config").unwrap_or(Json::NULL)));
    let model = owned_text(config.json().path(&["agent", "model", "name"]));
    let state = document.items().next().and_then(|(step, _)| step.get("state")).map(Raw::unpacked);
    let mut conversation = Conversation::new(&document.run_id(out), None, FORMAT.title);
    conversation.is_untimed = true;
    conversation.about = About {
        cwd: state.and_then(|state| owned_text(state.json().get("working_dir"))),
        version: owned_text(info.get("swe_agent_version")),
        meta: Object::rest(info, &[]),
        ..About::of(FORMAT.title, None)
    };

    // `history` repeats the steps. Only it has the prompt, and the calls as the model wrote them.
    let history: Vec<_> = items_of(fields, "history").filter(|item| !is_true(item.get("is_demo"))).collect();
    let is_reply = |item: &&Json<'_>| item.text("role").as_deref() == Some(ASSISTANT);
    let first_line = document.items().next().map_or(1, |(_, line)| line);
    for (index, item) in history.iter().take_while(|item| !is_reply(item)).enumerate() {
        let (moment, content) = (conversation.moment(None, first_line), item.get("content").unwrap_or(Json::NULL));
        if item.text("role").as_deref() == Some(USER) && !conversation.has_begun() {
            conversation.about.title = issue_title(&message::text_of(content));
            conversation.hear(&format!("prompt-{index}"), Message::of(USER, content), moment, out);
        } else {
            conversation.tell(Message::of(SYSTEM, content), Some(moment));
        }
    }
    let mut replies = history.iter().filter(is_reply);
    for (index, (step, line)) in (1..).zip(document.items()) {
        let (id, action) = (format!("step-{index}"), step.text("action").unwrap_or_default());
        let logged = replies.next().filter(|reply| reply.text("action").as_ref() == Some(&action));
        let logged = logged.and_then(|reply| message::read(*reply, ASSISTANT).pop()?.tool_calls().next().cloned());
        let mut message = Message::of(ASSISTANT, first_of(step, &["thought", "response"]).unwrap_or(Json::NULL));
        if let Some(call) = logged.or_else(|| call_in_words(action.trim())) {
            message.call(ToolCall { id: None, ..call });
        }
        let moment = conversation.moment(None, line);
        conversation.step(&id, Response { model: model.clone(), message, ..Response::default() }, moment, out);
        let meta = Object::default().with("execution_time", step.get("execution_time"));
        let moment = conversation.moment(None, line);
        conversation.end_tool(
            &format!("{id}-0"),
            ToolResult { meta, ..ToolResult::of(step.get("observation")) },
            moment,
            out,
        );
    }

    let count = |key| info.path(&["model_stats", key]).and_then(Json::as_u64);
    let usage = Usage { input: count("tokens_sent"), output: count("tokens_received"), ..Usage::default() };
    let totals = Response {
        model,
        usage,
        cost_usd: stated_cost(info.path(&["model_stats", "instance_cost"])),
        ..Response::default()
    };
    let moment = conversation.moment(None, first_line);
    conversation.add_remainder("totals", &totals, moment, out);
    conversation.outcome = owned_text(info.get("exit_status"))
        .map(|status| if status == "submitted" { Outcome::Ended } else { Outcome::Failed(status) });
    conversation.close(out);
}

/// The prompt starts with the same words in every run.
fn issue_title(prompt: &str) -> Option<String> {
    ["\nISSUE:\n", "<pr_description>\n"].into_iter().find_map(|heading| Some(prompt.split_once(heading)?.1.into()))
}

fn call_in_words(action: &str) -> Option<ToolCall> {
    let name = Some(action.split_whitespace().next()?).filter(|word| COMMANDS.contains(word));
    let args = Object::default().with(if name.is_some() { "action" } else { "command" }, action);
    Some(ToolCall { id: None, name: name.unwrap_or("bash").into(), args: Some(Raw::of(args)) })
}
