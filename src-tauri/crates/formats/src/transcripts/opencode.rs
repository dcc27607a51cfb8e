//! An OpenCode session, as `opencode export` prints it. Its database is read into the same form.

use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message, Part, Picture, PictureSource, SYSTEM, ToolCall, USER};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};

use super::document::{Document, Documents, Layout};
use super::result::change;
use super::{About, Conversation, Ending, Moment, Response, ToolResult, is_true, stated_cost, subagent, time};
use crate::format::{Format, Growth};
use crate::output::Output;
use crate::usage::{Usage, sum};

pub const FORMAT: Format = Format {
    name: "opencode",
    title: "OpenCode",
    recognises: |frame| {
        let first = items_of(frame.json, "messages").next();
        frame.json.path(&["info", "id"]).is_some()
            && first.is_some_and(|first| first.path(&["info", "role"]).is_some() && first.get("parts").is_some())
    },
    lists: &["messages"],
    growth: Growth::Rewritten,
    start: || Documents::of(Layout { lists: &["messages"], is_item: |_| false, is_head: |_| false, tell }),
};

fn tell(document: &Document, out: &mut Output<'_>) {
    let session = document.fields().get("info").unwrap_or(Json::NULL);
    let id = owned_text(session.get("id")).unwrap_or_else(|| document.run_id(out));
    let parent = owned_text(session.get("parentID"));
    let mut conversation = match &parent {
        Some(parent) => subagent::join(&id, &session.text("agent").unwrap_or("sub-agent".into()), parent, out),
        None => Conversation::new(&id, None, FORMAT.title),
    };
    let title = owned_text(session.get("title")).filter(|title| !title.starts_with("New session - "));
    // A fork copies its parent's messages with their times.
    let forked_at = time(session.path(&["time", "created"]))
        .filter(|_| title.as_ref().is_some_and(|title| title.contains("(fork")));
    conversation.about = About {
        title,
        cwd: owned_text(session.get("directory")),
        version: owned_text(session.get("version")),
        ..About::of(FORMAT.title, Some(parent.as_ref().unwrap_or(&id)))
    };
    for (item, line) in document.items() {
        let info = item.get("info").unwrap_or(Json::NULL);
        let Some((id, at)) = owned_text(info.get("id")).zip(time(info.path(&["time", "created"]))) else {
            out.skipped(line, "the message has no `info.id` or no `info.time.created`");
            continue;
        };
        match info.text("role").as_deref() {
            _ if Some(at) < forked_at => {}
            Some(USER) => user(&mut conversation, &id, item, Moment { at, line }, out),
            Some(ASSISTANT) => assistant(&mut conversation, &id, item, Moment { at, line }, out),
            role => conversation.keep(role.unwrap_or("message"), item, line, out),
        }
    }
    conversation.flush(out);
}

fn user(conversation: &mut Conversation, id: &str, item: Json<'_>, moment: Moment, out: &mut Output<'_>) {
    let (mut message, mut typed) = (Message::new(USER, ""), Message::new(USER, ""));
    for part in items_of(item, "parts") {
        match (&*part.text("type").unwrap_or_default(), picture(part)) {
            ("text", _) => {
                let text = part.text("text").unwrap_or_default();
                message.say(&text);
                typed.say(if is_true(part.get("synthetic")) { "" } else { &text });
            }
            ("compaction", _) => conversation.compact(id, None, moment, out),
            (_, Some(picture)) => message.parts.push(Part::Picture(picture)),
            (kind, None) => conversation.keep(kind, part, moment.line, out),
        }
    }
    if typed.is_empty() {
        conversation.tell(Message { role: SYSTEM.into(), ..message }, Some(moment));
    } else {
        conversation.prompt(id, &typed.text(), message, moment, out);
    }
}

fn picture(part: Json<'_>) -> Option<Picture> {
    let (media_type, data) = part
        .text("url")?
        .strip_prefix("data:")?
        .split_once(";base64,")
        .map(|(kind, data)| (kind.to_owned(), data.into()))?;
    media_type
        .starts_with("image/")
        .then_some(Picture { media_type: Some(media_type), source: PictureSource::Inline(data) })
}

/// A message has a model call for each of its steps.
fn assistant(conversation: &mut Conversation, id: &str, item: Json<'_>, created: Moment, out: &mut Output<'_>) {
    let info = item.get("info").unwrap_or(Json::NULL);
    let completed = Moment { at: time(info.path(&["time", "completed"])).unwrap_or(created.at), ..created };
    let is = |part: &Json<'_>, kind: &str| part.text("type").as_deref() == Some(kind);
    let parts: Vec<_> = items_of(item, "parts").collect();
    let is_step = |step: &&[Json<'_>]| {
        step.iter().any(|part| ["step-finish", "text", "reasoning", "tool"].iter().any(|kind| is(part, kind)))
    };
    conversation.be_ready(created);
    for (index, step) in parts.split_inclusive(|part| is(part, "step-finish")).filter(is_step).enumerate() {
        let finish = step.last().copied().filter(|part| is(part, "step-finish")).unwrap_or(Json::NULL);
        let tools = || step.iter().filter(|part| is(part, "tool"));
        let mut message = Message::new(ASSISTANT, "");
        step.iter()
            .filter(|part| is(part, "text") || is(part, "reasoning"))
            .for_each(|part| message.add(*part, &mut Vec::new()));
        tools().for_each(|part| message.call(tool_call(*part)));
        let response = Response {
            model: owned_text(info.get("modelID")),
            provider: owned_text(info.get("providerID")),
            message,
            usage: usage(finish.get("tokens").unwrap_or(Json::NULL)),
            cost_usd: stated_cost(finish.get("cost")),
            stop_reason: owned_text(finish.get("reason")),
            ..Response::default()
        };
        let (id, first_tool) =
            (format!("{id}-{index}"), tools().filter_map(|part| time(part.path(&["state", "time", "start"]))).min());
        let end = Moment { at: first_tool.unwrap_or(completed.at), ..created };
        if is_true(info.get("summary")) {
            conversation.consult(&id, "compaction", &response, end, out);
        } else {
            conversation.respond(&id, response, end, out);
        }
        tools().for_each(|part| tool(conversation, *part, end, out));
    }
    let known = ["step-start", "step-finish", "text", "reasoning", "tool", "snapshot"];
    for part in parts.iter().filter(|part| !known.iter().any(|kind| is(part, kind))) {
        conversation.keep(&part.text("type").unwrap_or_default(), *part, created.line, out);
    }
    match info.get("error").map(|error| (error, error.text("name").unwrap_or_default())) {
        Some((_, name)) if name == "MessageAbortedError" => conversation.interrupt(id, completed, out),
        Some((error, name)) => {
            conversation.fail(id, &owned_text(error.path(&["data", "message"])).unwrap_or(name.into()), completed, out)
        }
        None => {}
    }
}

/// The cache is outside `input`. So is the reasoning outside `output`, unless the total says otherwise.
fn usage(tokens: Json<'_>) -> Usage {
    let count = |keys: &[&str]| tokens.path(keys).and_then(Json::as_u64);
    let (cached, cache_write, reasoning) =
        (count(&["cache", "read"]), count(&["cache", "write"]), count(&["reasoning"]));
    let (input, output) = (sum([count(&["input"]), cached, cache_write]), count(&["output"]));
    let output = if sum([input, output]) == count(&["total"]) { output } else { sum([output, reasoning]) };
    Usage { input, cached, cache_write, output, reasoning, ..Usage::default() }
}

fn tool_call(part: Json<'_>) -> ToolCall {
    let name = part.text("tool").unwrap_or_default().into();
    ToolCall {
        id: owned_text(first_of(part, &["callID", "id"])),
        name,
        args: part.path(&["state", "input"]).map(Raw::of),
    }
}

fn tool(conversation: &mut Conversation, part: Json<'_>, asked: Moment, out: &mut Output<'_>) {
    let (call, state) = (tool_call(part), part.get("state").unwrap_or(Json::NULL));
    let (id, name, details) =
        (call.id.clone().unwrap_or_default(), call.name.clone(), state.get("metadata").unwrap_or(Json::NULL));
    let [start, end] =
        ["start", "end"].map(|key| Moment { at: time(state.path(&["time", key])).unwrap_or(asked.at), ..asked });
    conversation.request_tool(&id, call, start, out);
    let input = |key| owned_text(state.path(&["input", key]));
    if let Some(agent_id) = details.text("sessionId").filter(|_| name == "task") {
        let (name, task) = (input("subagent_type").unwrap_or("sub-agent".into()), input("prompt"));
        conversation.start_agent(
            &subagent::Start { id: &agent_id, name: &name, task: task.as_deref(), moment: start },
            Some(&id),
            out,
        );
        subagent::adopt(&agent_id, &conversation.run_id, out);
    }
    let mut result = ToolResult::of(first_of(state, &["error", "output"]));
    result.ending = match state.text("status").as_deref() {
        Some("completed") => Ending::failed_if(name == "invalid"),
        Some("error")
            if result.words().contains("rejected permission") || result.words().contains("rule which prevents") =>
        {
            Ending::Denied
        }
        Some("error") if result.words().starts_with("Tool execution aborted") => Ending::Cancelled,
        Some("error") => Ending::Failed,
        _ => return,
    };
    result.reason = result.words().split_once("the following feedback: ").map(|(_, reason)| reason.into());
    result.pictures = items_of(state, "attachments").filter_map(picture).collect();
    let is_new = details.get("exists").and_then(Json::as_bool) == Some(false);
    if let Some((path, diff)) = input("filePath").zip(details.text("diff")) {
        result.changes.push(change(&path, "edited", Some(&diff)));
    } else if let Some(path) = input("filePath").filter(|_| is_new) {
        result.changes.push(change(
            &path,
            "created",
            input("content").map(|text| super::result::diff_of_new_file(&text)).as_deref(),
        ));
    }
    result.meta = Object::rest(details, &["output", "preview", "display", "diff", "filediff"]);
    let exit_code = details.get("exit").and_then(Json::as_i64);
    conversation.end_tool(&id, result.exited(exit_code), end, out);
}
