//! Claude Code's transcripts: a line for each block of a message, and a file for each session or sub-agent.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::message::{Message, SYSTEM, USER, text_of};
use rastro_model::object::{Object, Raw, first_of, owned_text};

use super::{Conversation, Ending, Moment, Seen, ToolResult, subagent};
use crate::builder::end_id;
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{required_id, required_time};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "claude-code",
    title: "Claude Code",
    recognises: |frame| frame.has("sessionId") && frame.has("uuid") && frame.has("type"),
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(ClaudeCode::default()),
};

const MAPPED: &[&str] = &[
    "type",
    "uuid",
    "parentUuid",
    "sessionId",
    "agentId",
    "isSidechain",
    "timestamp",
    "message",
    "toolUseResult",
    "cwd",
    "version",
    "gitBranch",
    "userType",
    "slug",
];

/// A refusal has the flag of any error, and differs only in its first words.
const REFUSALS: &[&str] = &[
    "requires approval",
    "require approval",
    "requires explicit approval",
    "requires permission",
    "haven't granted it yet",
    "was blocked",
    "doesn't want to proceed",
    "doesn't want to take this action",
    "tool use was rejected",
    "has been denied",
    "was denied",
    "has been auto-denied",
];

/// What the program writes in the person's name.
const NOT_TYPED: &[&str] = &[
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<bash-input>",
    "<system-reminder>",
    "<task-notification>",
    "<user-memory-input>",
    "Caveat: The messages below",
];

#[derive(Default)]
struct ClaudeCode {
    /// By session and sub-agent: early versions wrote sub-agents into the session's own file.
    threads: BTreeMap<(String, Option<String>), Thread>,
    /// For those: the first line of the sub-agent that each line belongs to.
    sidechains: HashMap<String, String>,
    titles: HashMap<String, String>,
    seen: Seen,
}

struct Thread {
    conversation: Conversation,
    /// A slash command, which is a prompt only if the model answers it.
    command: Option<(String, String, Moment)>,
}

impl Translator for ClaudeCode {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let kind = frame.text("type").ok_or("the record has no `type`")?;
        if let Some(title) = owned_text(frame.get("customTitle").or(frame.get("aiTitle"))) {
            self.titles.insert(frame.text("sessionId").unwrap_or_default().into(), title);
        }
        let subtype = frame.text("subtype").unwrap_or_default();
        let progress = frame.get("data").filter(|data| data.text("type").as_deref() == Some("agent_progress"));
        if !matches!(&*kind, "user" | "assistant") && subtype != "compact_boundary" && progress.is_none() {
            self.agent_id(frame, out);
            return Ok(());
        }
        let session = required_id("sessionId", frame.get("sessionId"))?;
        let id = owned_text(frame.get("uuid")).unwrap_or_else(|| format!("line-{}", frame.line));
        let moment = Moment { at: required_time("timestamp", frame.get("timestamp"))?, line: frame.line };
        if !self.seen.is_new(&format!("{session} {id}")) {
            return Ok(());
        }
        let agent_id = self.agent_id(frame, out);
        let thread = self.threads.entry((session.clone(), agent_id.clone()));
        let thread = thread.or_insert_with(|| Thread::new(&session, agent_id, frame));
        match (&*kind, frame.get("message")) {
            ("user", Some(message)) => thread.user(&id, frame, message, moment, out),
            ("assistant", Some(message)) => thread.assistant(&id, frame, message, moment, out),
            ("user" | "assistant", None) => return Err("the record has no `message`".into()),
            // It copies a sub-agent's messages, which are read from that agent's own file.
            _ if let Some(progress) = progress => {
                let ids = progress.text("agentId").zip(frame.text("parentToolUseID"));
                if let Some((agent_id, call_id)) = ids.filter(|(agent_id, _)| self.seen.is_new(agent_id)) {
                    start_agent(&thread.conversation, &agent_id, &call_id, out);
                }
            }
            _ => thread.conversation.note(&id, "context.compacted", None, moment, out),
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        for ((session, _), thread) in &mut self.threads {
            thread.conversation.title = self.titles.get(session).and_then(|title| out.headline(title));
            thread.conversation.flush(out);
        }
    }
}

impl ClaudeCode {
    fn agent_id(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Option<String> {
        frame.get("isSidechain")?.as_bool().filter(|&is_sidechain| is_sidechain)?;
        if let Some(id) = owned_text(frame.get("agentId")) {
            return Some(id);
        }
        let id = owned_text(frame.get("uuid"))?;
        let known = frame.text("parentUuid").and_then(|parent| self.sidechains.get(&*parent).cloned());
        if known.is_none() {
            // Only its task tells which call started it.
            let task = frame.json.path(&["message", "content"]).map(text_of);
            let main = &self.threads.get(&(frame.text("sessionId")?.into(), None));
            for conversation in main.iter().map(|thread| &thread.conversation) {
                let asked = |args: &Raw| owned_text(args.json().get("prompt")) == task;
                let calls =
                    conversation.open_tools.iter().filter(|(_, tool)| tool.call.args.as_ref().is_some_and(asked));
                if let Some(call_id) = calls.map(|(call_id, _)| call_id).min() {
                    start_agent(conversation, &id, call_id, out);
                }
            }
        }
        let first = known.unwrap_or(id.clone());
        self.sidechains.insert(id, first.clone());
        Some(first)
    }
}

impl Thread {
    fn new(session: &str, agent_id: Option<String>, frame: &Frame<'_>) -> Self {
        let name = if agent_id.is_some() { "sub-agent" } else { FORMAT.title };
        let mut conversation = Conversation::new(session, agent_id.as_deref().map(subagent::call_id), name);
        let folder = owned_text(frame.get("cwd"));
        conversation.labels = Object::default()
            .with("agent", FORMAT.title)
            .with("project", folder.as_ref().and_then(|folder| folder.rsplit(['/', '\\']).next()))
            .with("branch", owned_text(frame.get("gitBranch")))
            .with("version", frame.get("version"));
        conversation.meta = Object::default().with("cwd", &folder);
        Self { conversation, command: None }
    }

    fn user(&mut self, id: &str, frame: &Frame<'_>, message: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let content = message.get("content").unwrap_or(Json::NULL);
        let is_result = |block: &Json<'_>| block.text("type").as_deref() == Some("tool_result");
        let mut has_results = false;
        for block in content.items().filter(is_result) {
            has_results = true;
            self.result(frame, block, moment, out);
        }
        let text = text_of(content);
        let is_flagged = |key| frame.get(key).and_then(Json::as_bool) == Some(true);
        if text.starts_with("[Request interrupted by user") {
            self.conversation.interrupt(id, moment, out);
        } else if text.starts_with("<command-") {
            let tag =
                |name| text.split_once(&format!("<{name}>")).and_then(|(_, rest)| rest.split("</command-").next());
            let command = [tag("command-name"), tag("command-args")].map(Option::unwrap_or_default).join(" ");
            self.command = Some((id.into(), command.trim().into(), moment));
        } else if has_results
            || is_flagged("isMeta")
            || is_flagged("isCompactSummary")
            || NOT_TYPED.iter().any(|start| text.starts_with(start))
        {
            self.command.take_if(|_| text.starts_with("<local-command-std"));
            if !text.is_empty() {
                self.conversation
                    .tell(Message::new(if is_flagged("isMeta") { SYSTEM } else { USER }, text), Some(moment));
            }
        } else {
            self.command = None;
            self.conversation.prompt(id, text, moment, out);
        }
    }

    fn result(&mut self, frame: &Frame<'_>, block: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let call_id = block.text("tool_use_id").unwrap_or_default();
        let text = block.get("content").map(text_of).unwrap_or_default();
        let details = frame.get("toolUseResult").unwrap_or(Json::NULL);
        if let Some(agent_id) = details.text("agentId").filter(|_| self.conversation.open_tools.contains_key(&*call_id))
        {
            start_agent(&self.conversation, &agent_id, &call_id, out);
            if details.text("status").is_none_or(|status| status == "completed") {
                let (run_id, agent_call) = (&self.conversation.run_id, subagent::call_id(&agent_id));
                subagent::settle(
                    run_id,
                    &end_id(&agent_call),
                    Some(&subagent::succeeded(&agent_call, Some(&text), moment)),
                    out,
                );
            }
        }

        let is_error = block.get("is_error").and_then(Json::as_bool) == Some(true);
        let first_line = text.lines().next().unwrap_or_default();
        let exit_code = first_line
            .trim_start_matches("Error: ")
            .strip_prefix("Exit code ")
            .and_then(|code| code.trim().parse().ok());
        let is_refusal =
            REFUSALS.iter().any(|words| first_line.contains(words)) && !first_line.starts_with("<tool_use_error>");
        let ending = match is_error {
            false => Ending::Succeeded,
            true if first_line.starts_with("[Request interrupted") || text.contains("<error>Command was aborted") => {
                Ending::Cancelled
            }
            true if exit_code.is_none() && is_refusal => Ending::Denied,
            true => Ending::Failed,
        };
        let exit_code = exit_code.filter(|_| is_error);
        let text =
            if exit_code.is_some() { text[first_line.len()..].trim_start_matches(['\r', '\n']).into() } else { text };
        // These details only repeat the result.
        let meta = Object::rest(frame.json, MAPPED)
            .with("toolUseResult", Object::rest(details, &["stdout", "content", "file", "prompt"]));
        self.conversation.end_tool(
            &call_id,
            ToolResult { ending, meta, ..ToolResult::new(text) }.exited(exit_code),
            moment,
            out,
        );
    }

    fn assistant(&mut self, id: &str, frame: &Frame<'_>, message: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let conversation = &mut self.conversation;
        let (model, content) = (owned_text(message.get("model")), message.get("content").unwrap_or(Json::NULL));
        if model.as_deref() == Some("<synthetic>") {
            if frame.get("isApiErrorMessage").and_then(Json::as_bool) == Some(true) {
                conversation.answer = None;
                conversation.note(id, "turn.failed", Some(&text_of(content)), moment, out);
            }
            return;
        }
        if let Some((id, command, moment)) = self.command.take() {
            conversation.prompt(&id, command, moment, out);
        }
        let reply_id = owned_text(message.get("id").or(frame.get("requestId"))).unwrap_or(id.into());
        let reply = conversation.reply(&reply_id, model, moment, out);
        let known_calls = reply.message.tool_calls().count();
        reply.message.add(content, &mut Vec::new());
        // Each line repeats the usage so far, and the last has it all.
        reply.usage = message.get("usage").map_or(reply.usage, Usage::read);
        reply.cost_usd = frame.get("costUSD").and_then(Json::as_f64).or(reply.cost_usd);
        reply.meta = Object::rest(frame.json, MAPPED)
            .with("message", Object::rest(message, &["id", "type", "role", "model", "content"]));
        reply.end = moment;

        // The provider runs its own tools within the model call.
        let is_local = |call_id: &String| !call_id.starts_with("srvtoolu_");
        let asked = reply.message.tool_calls().filter_map(|call| call.id.as_ref());
        let is_answer = !asked.into_iter().any(is_local) && message.text("stop_reason").as_deref() != Some("tool_use");
        let calls: Vec<_> = reply.message.tool_calls().skip(known_calls).cloned().collect();
        conversation.answer = Some(reply.message.text()).filter(|text| is_answer && !text.is_empty());
        for call in calls {
            if let Some(call_id) = call.id.clone().filter(is_local) {
                conversation.request_tool(&call_id, call, moment, out);
            }
        }
    }
}

fn start_agent(conversation: &Conversation, agent_id: &str, call_id: &str, out: &mut Output<'_>) {
    let Some(tool) = conversation.open_tools.get(call_id) else { return };
    let args = tool.call.args.as_ref().map_or(Json::NULL, Raw::json);
    let name = owned_text(first_of(args, &["subagent_type", "description"])).unwrap_or("sub-agent".into());
    let agent_call = subagent::call_id(agent_id);
    let started = subagent::started(&agent_call, &name, args.text("prompt").as_deref(), tool.start);
    conversation.start_agent(&agent_call, started, Some(call_id), out);
}
