//! The chats of Gemini CLI: one object with `messages`, or lines in which a message comes again as it changes.

use std::path::Path;

use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message, Picture, ToolCall, USER, text_of};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text, plain_text};

use super::result::{change, number_after};
use super::{About, Conversation, Ending, Moment, Response, Seen, ToolResult, is_true, subagent, time};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{required_id, required_time};
use crate::usage::{Usage, sum};

pub const FORMAT: Format = Format {
    name: "gemini-cli",
    title: "Gemini CLI",
    recognises: |frame| frame.has("sessionId") && frame.has("projectHash"),
    lists: &["messages"],
    growth: Growth::Appended,
    start: || Box::new(Gemini::default()),
};

#[derive(Default)]
struct Gemini {
    conversation: Option<Conversation>,
    session: String,
    seen: Seen,
}

impl Translator for Gemini {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        if let Some(session) = owned_text(frame.get("sessionId")).filter(|session| *session != self.session) {
            self.flush(out);
            *self = Self { conversation: Some(begin(&session, frame, out)), session, seen: Seen::default() };
        }
        let conversation = self.conversation.as_mut().ok_or("the record comes before the one with `sessionId`")?;
        let Some(fields) = frame.get("$set").or(frame.has("sessionId").then_some(frame.json)) else {
            if frame.has("id") {
                return message(conversation, frame.json, frame.line, &mut self.seen, out);
            }
            // What a rewind drops was still said, and paid for.
            conversation.keep(frame.entries.first().map_or("", |(key, _)| key), frame.json, frame.line, out);
            return Ok(());
        };
        conversation.about.title = owned_text(fields.get("summary")).or(conversation.about.title.take());
        for item in items_of(fields, "messages") {
            let line = frame.line_of(item);
            if let Err(cause) = message(conversation, item, line, &mut self.seen, out) {
                out.skipped(line, &cause);
            }
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        self.conversation.iter_mut().for_each(|conversation| conversation.flush(out));
    }
}

/// A sub-agent's file lies in `chats/PARENT/`.
fn begin(session: &str, frame: &Frame<'_>, out: &mut Output<'_>) -> Conversation {
    let path = out.path().filter(|_| frame.text("kind").as_deref() == Some("subagent"));
    let folder =
        path.as_deref().and_then(Path::parent).filter(|folder| folder.parent().is_some_and(|up| up.ends_with("chats")));
    let parent = folder.and_then(|folder| folder.file_name()?.to_str());
    let mut conversation = match parent {
        Some(parent) => subagent::join(session, "sub-agent", parent, out),
        None => Conversation::new(session, None, FORMAT.title),
    };
    let meta = Object::rest(frame.json, &["sessionId", "messages", "lastUpdated", "summary"]);
    conversation.about = About { meta, ..About::of(FORMAT.title, parent.or(Some(session))) };
    conversation
}

fn message(
    conversation: &mut Conversation,
    item: Json<'_>,
    line: u64,
    seen: &mut Seen,
    out: &mut Output<'_>,
) -> Result<(), String> {
    let id = required_id("id", item.get("id"))?;
    let moment = Moment { at: required_time("timestamp", item.get("timestamp"))?, line };
    let (is_first, is_changed) = (seen.is_new(&id), seen.is_new(item.raw()));
    let content = item.get("content").unwrap_or(Json::NULL);
    match &*item.text("type").unwrap_or_default() {
        _ if !is_changed => {}
        "gemini" => {
            if is_first || conversation.reply.as_ref().is_some_and(|reply| reply.id == id) {
                conversation.respond(&id, response(item, content), moment, out);
            }
            items_of(item, "toolCalls").for_each(|call| tool(conversation, call, moment, out));
        }
        _ if !is_first => {}
        USER => {
            // `displayContent` is what was typed, where `content` has the files that it names too.
            let (message, typed) = (Message::of(USER, content), item.get("displayContent").map(text_of));
            match typed.filter(|typed| !typed.is_empty()) {
                Some(words) => conversation.prompt(&id, &words, message, moment, out),
                None if message.text().starts_with("System: Please continue") => {
                    conversation.tell(message, Some(moment))
                }
                None => conversation.hear(&id, message, moment, out),
            }
        }
        "error" => conversation.fail(&id, &text_of(content), moment, out),
        "info" if text_of(content).starts_with("Request cancelled") => conversation.interrupt(&id, moment, out),
        kind => conversation.keep(kind, item, line, out),
    }
    Ok(())
}

fn response(item: Json<'_>, content: Json<'_>) -> Response {
    let mut message = Message::new(ASSISTANT, "");
    for thought in items_of(item, "thoughts") {
        let [subject, description] = ["subject", "description"].map(|key| thought.text(key).unwrap_or_default());
        message.think(format!("{subject}\n{description}").trim());
    }
    message.add(content, &mut Vec::new());
    if message.tool_calls().next().is_none() {
        items_of(item, "toolCalls").for_each(|call| message.call(tool_call(call)));
    }
    let count = |key| item.path(&["tokens", key]).and_then(Json::as_u64);
    let usage = Usage {
        input: sum([count("input"), count("tool")]),
        cached: count("cached"),
        output: sum([count("output"), count("thoughts")]),
        reasoning: count("thoughts"),
        ..Usage::default()
    };
    Response { model: owned_text(item.get("model")), message, usage, ..Response::default() }
}

fn tool_call(call: Json<'_>) -> ToolCall {
    ToolCall {
        id: owned_text(call.get("id")),
        name: call.text("name").unwrap_or_default().into(),
        args: call.get("args").map(Raw::of),
    }
}

fn tool(conversation: &mut Conversation, call: Json<'_>, asked: Moment, out: &mut Output<'_>) {
    let id = owned_text(call.get("id")).unwrap_or_else(|| format!("call-{:016x}", call.fingerprint()));
    if !conversation.tools.was_requested(&id) {
        conversation.request_tool(&id, tool_call(call), asked, out);
    }
    let has_ended = matches!(call.text("status").as_deref(), Some("success" | "error" | "cancelled"));
    if has_ended && conversation.tools.get(&id).is_some() {
        if let Some(agent_id) = call.text("agentId") {
            let name = call.text("name").unwrap_or_default();
            conversation.start_agent(
                &subagent::Start { id: &agent_id, name: &name, task: None, moment: asked },
                Some(&id),
                out,
            );
            subagent::adopt(&agent_id, &conversation.run_id, out);
        }
        let end = Moment { at: time(call.get("timestamp")).unwrap_or(asked.at), ..asked };
        end_tool(conversation, &id, call.get("result").unwrap_or(Json::NULL), call, end, out);
    }
}

/// Ends a call, from the parts that went to the model and the record of its `status`. Qwen Code writes the same.
pub(super) fn end_tool(
    conversation: &mut Conversation,
    id: &str,
    parts: Json<'_>,
    record: Json<'_>,
    end: Moment,
    out: &mut Output<'_>,
) {
    let mut answers = parts.items().chain([parts]).filter_map(|part| part.get("functionResponse"));
    let answer = answers.find(|answer| answer.text("id").is_none_or(|answered| answered == id)).unwrap_or(Json::NULL);
    let display = record.get("resultDisplay").unwrap_or(Json::NULL);
    let response = answer.get("response").map(|response| first_of(response, &["error", "output"]).unwrap_or(response));
    let text = response.or(Some(display).filter(|display| display.is_string())).map(plain_text).unwrap_or_default();
    let text = super::inserted::tagged(&text, "untrusted_context").map_or(&*text, |inner| inner.trim_matches('\n'));
    let is_refused =
        ["did not allow", "denied"].iter().any(|words| text.lines().take(1).any(|line| line.contains(words)));
    let ending = match record.text("status").as_deref() {
        Some("cancelled") if is_refused => Ending::Denied,
        Some("cancelled") => Ending::Cancelled,
        status => Ending::failed_if(status == Some("error") || answer.path(&["response", "error"]).is_some()),
    };
    let mut result = ToolResult::new(text).ended(ending);
    result.pictures = parts.items().chain(items_of(answer, "parts")).filter_map(Picture::in_part).collect();
    if let Some(tool) = conversation.tools.get(id) {
        if let Some((path, diff)) = tool.args().text("file_path").zip(display.text("fileDiff")) {
            let is_new = is_true(display.get("isNewFile"))
                || text.starts_with("Successfully created")
                || text.starts_with("Created new file");
            result.changes.push(change(&path, if is_new { "created" } else { "edited" }, Some(&diff)));
        }
        if tool.call.name == "run_shell_command" {
            // Newer versions state only an exit code other than 0.
            let stated = text.rfind("Exit Code:").map(|place| number_after(&text[place..], "Exit Code:"));
            let has_run = text.starts_with("Output:")
                && !text.contains("\nSignal:")
                && !is_true(tool.args().get("is_background"));
            result.text = Some(text.strip_prefix("Output: ").unwrap_or(text).into());
            result = result.exited(stated.unwrap_or(has_run.then_some(0)).filter(|_| ending != Ending::Denied));
        }
    }
    conversation.end_tool(id, result, end, out);
}
