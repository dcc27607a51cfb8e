//! Plain lists of chat messages, in any provider's dialect, with what mini-swe-agent and tau-bench add to them.

use rastro_model::Json;
use rastro_model::message::{self, ASSISTANT, Message, SYSTEM, ToolCall, USER, text_of};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};

use super::document::{Document, Documents, Layout};
use super::inserted::tagged;
use super::{About, Conversation, Ending, Moment, Outcome, Response, ToolResult, is_true, stated_cost, time};
use crate::format::{Format, Growth};
use crate::output::Output;
use crate::usage::Usage;

const LISTS: &[&str] = &["messages", "traj"];

pub const FORMAT: Format = Format {
    name: "messages",
    title: "lists of chat messages",
    recognises: |frame| {
        let list = first_of(frame.json, LISTS).unwrap_or(Json::NULL);
        is_message(frame.json) || list.items().next().is_some_and(is_message)
    },
    lists: LISTS,
    growth: Growth::Rewritten,
    start: || Documents::of(Layout { lists: LISTS, is_item: |frame| is_message(frame.json), is_head: |_| false, tell }),
};

/// With these commands mini-swe-agent hands in its work.
const SUBMITS: &[&str] = &["COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT"];

fn is_message(item: Json<'_>) -> bool {
    let is_role =
        |role: &str| matches!(role, "system" | "developer" | "user" | "assistant" | "model" | "tool" | "function");
    let is_content = |content: Json<'_>| content.is_string() || content.is_array();
    item.text("role").is_some_and(|role| is_role(&role))
        && ["content", "parts", "tool_calls"].into_iter().filter_map(|key| item.get(key)).any(is_content)
}

fn tell(document: &Document, out: &mut Output<'_>) {
    let fields = document.fields();
    let has_return_code =
        |(item, _): (Json<'_>, u64)| item.text("content").is_some_and(|text| text.starts_with("<returncode>"));
    let is_mini_swe = fields.path(&["info", "mini_version"]).is_some() || document.items().any(has_return_code);
    let mut conversation = Conversation::new(&document.run_id(out), None, "conversation");
    conversation.about = about(fields, is_mini_swe);
    conversation.declare_tools(fields.get("tools"));
    // The messages before the first with a time were sent when the first request was.
    let stated_time = |item: Json<'_>| time(first_of(item.get("extra").unwrap_or(item), &["timestamp", "ts"]));
    let first_time = document.items().find_map(|(item, _)| {
        let at = stated_time(item)?;
        Some(time(item.path(&["extra", "response", "created"])).map_or(at, |created| created.min(at)))
    });
    conversation.start_clock(first_time);
    conversation.tell(Message::of(SYSTEM, first_of(fields, &["system", "instructions"]).unwrap_or(Json::NULL)), None);

    let model = owned_text(fields.get("model").or(fields.path(&["info", "config", "model", "model_name"])));
    let mut chat = Chat { conversation, model, is_mini_swe, asking: None };
    for (index, (item, line)) in (1..).zip(document.items()) {
        let moment = chat.conversation.moment(stated_time(item), line);
        chat.item(&format!("message-{index}"), item, moment, out);
    }
    chat.end_reply(out);
    let Chat { mut conversation, .. } = chat;
    match owned_text(fields.path(&["info", "exit_status"])) {
        Some(status) if status != "Submitted" => conversation.outcome = Some(Outcome::Failed(status)),
        status if status.is_some() || conversation.about.scores != Object::default() => {
            conversation.outcome = Some(Outcome::Ended)
        }
        _ => {}
    }
    conversation.close(out);
}

fn about(fields: Json<'_>, is_mini_swe: bool) -> About {
    let pick = |keys: &[&str]| {
        let plain = |key: &&str| fields.get(key).filter(|value| !value.is_object() && !value.is_array());
        keys.iter().fold(Object::default(), |picked, key| picked.with(key, plain(key)))
    };
    let mut scores = pick(&["reward", "score", "resolved"]);
    scores.append(&Object::rest(fields.get("scores").unwrap_or(Json::NULL), &[]));
    About {
        agent: is_mini_swe.then(|| "mini-swe-agent".into()),
        version: owned_text(fields.path(&["info", "mini_version"])),
        session_id: owned_text(first_of(fields, &["session_id", "conversation_id", "thread_id"])),
        cwd: owned_text(fields.path(&["info", "config", "environment", "cwd"])),
        labels: pick(&["id", "task_id", "instance_id", "trial"]),
        scores,
        meta: Object::rest(fields, &["system", "instructions", "tools"]),
        ..About::default()
    }
}

struct Chat {
    conversation: Conversation,
    model: Option<String>,
    is_mini_swe: bool,
    /// The latest reply, which loose items of OpenAI's Responses may still add to.
    asking: Option<(String, Response, Moment)>,
}

impl Chat {
    fn item(&mut self, id: &str, item: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let (role, word) = (item.text("role"), item.text("type").unwrap_or_default());
        let is_loose = role.is_none() && (word == "reasoning" || word.ends_with("_call") || word.ends_with("_output"));
        if role.as_deref() == Some("function") {
            self.end_reply(out);
            let call_id = self.conversation.tools.oldest_id().unwrap_or(id.into());
            return self.conversation.end_tool(&call_id, ToolResult::of(item.get("content")), moment, out);
        } else if !is_loose && !matches!(role.as_deref(), Some("assistant" | "tool")) && !is_message(item) {
            self.end_reply(out);
            return self.conversation.keep(role.as_deref().unwrap_or(&word), item, moment.line, out);
        }
        for message in message::read(item, USER) {
            if message.role == ASSISTANT {
                self.reply(id, item, message, moment, out);
                continue;
            }
            self.end_reply(out);
            let is_later = self.conversation.reply.is_some();
            if message.result().is_some()
                || self.is_mini_swe && message.role == USER && self.conversation.tools.oldest_id().is_some()
            {
                self.result(item, message, moment, out);
            } else if message.role == USER && !(is_later && (self.is_mini_swe || is_result_in_words(&message.text()))) {
                self.conversation.end_open_tools(Ending::Unknown, moment, out);
                self.conversation.hear(id, message, moment, out);
            } else {
                self.conversation.tell(message, Some(moment));
            }
        }
    }

    fn reply(&mut self, id: &str, item: Json<'_>, mut message: Message, moment: Moment, out: &mut Output<'_>) {
        if let Some((_, response, _)) = self.asking.as_mut().filter(|_| item.text("type").is_some()) {
            return response.message.parts.append(&mut message.parts);
        }
        self.end_reply(out);
        if self.is_mini_swe
            && message.tool_calls().next().is_none()
            && let Some(command) = fenced_command(&message.text())
        {
            let args = Some(Raw::of(Object::default().with("command", command)));
            message.call(ToolCall { id: None, name: "bash".into(), args });
        }
        let raw = item.path(&["extra", "response"]).unwrap_or(item);
        let choice = items_of(raw, "choices").next().unwrap_or(raw);
        let response = Response {
            model: owned_text(raw.get("model")).or(self.model.clone()),
            message,
            usage: raw.get("usage").map(Usage::read).unwrap_or_default(),
            cost_usd: stated_cost(item.path(&["extra", "cost"])),
            stop_reason: owned_text(first_of(choice, &["finish_reason", "stop_reason"])),
            ..Response::default()
        };
        self.asking = Some((id.into(), response, moment));
    }

    fn end_reply(&mut self, out: &mut Output<'_>) {
        if let Some((id, response, moment)) = self.asking.take() {
            self.conversation.step(&id, response, moment, out);
        }
    }

    fn result(&mut self, item: Json<'_>, message: Message, moment: Moment, out: &mut Output<'_>) {
        let conversation = &mut self.conversation;
        let stated_id = message.result().and_then(|result| result.call_id.clone());
        let id = stated_id.or(conversation.tools.oldest_id()).unwrap_or_default();
        let block = items_of(item, "content").find(|block| block.text("tool_use_id").as_deref() == Some(&id));
        let has_failed =
            is_true(block.unwrap_or(item).get("is_error")) || item.text("status").as_deref() == Some("error");
        let mut result = ToolResult::from(message).ended(Ending::failed_if(has_failed));
        if self.is_mini_swe {
            let command = conversation.tools.get(&id).and_then(|tool| tool.args().text("command")).unwrap_or_default();
            let extra = item.get("extra").unwrap_or(Json::NULL);
            let stated = extra.get("returncode").and_then(Json::as_i64);
            let exit_code = stated.or_else(|| tagged(result.words(), "returncode")?.parse().ok());
            let output = tagged(result.words(), "output").map(|output| output.trim_start_matches(['\r', '\n']).into());
            result.text = extra.get("raw_output").map(text_of).or(output).or(result.text);
            if SUBMITS.iter().any(|words| command.contains(words)) && exit_code.is_none_or(|code| code <= 0) {
                conversation.answer = conversation.reply.as_ref().map(|reply| reply.response.message.text());
            } else {
                result = result.exited(exit_code);
            }
        }
        let moment = conversation.moment(Some(moment.at), moment.line);
        conversation.end_tool(&id, result, moment, out);
    }
}

/// Agents that call tools in words, such as older Cline, answer with `[read_file for 'a.py'] Result:`.
fn is_result_in_words(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    first_line.starts_with('[') && first_line.contains("] Result:")
        || first_line.starts_with("[ERROR] You did not use a tool")
}

/// The command in a reply's one block of shell code.
fn fenced_command(text: &str) -> Option<&str> {
    let blocks = ["```mswea_bash_command\n", "```bash\n"].into_iter().flat_map(|fence| text.split(fence).skip(1));
    let [block] = blocks.take(2).collect::<Vec<_>>()[..] else { return None };
    Some(block.split_once("\n```")?.0.trim())
}
