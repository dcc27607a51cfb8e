//! The `events.jsonl` of GitHub Copilot CLI. A reply states only its output: the input is in the session's totals.

use std::collections::BTreeMap;

use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message, SYSTEM, ToolCall, USER};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};

use super::result::number_after;
use super::{About, Conversation, Ending, Ledger, Moment, Response, Seen, ToolResult, is_true, subagent};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{required_id, required_time};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "copilot-cli",
    title: "Copilot CLI",
    recognises: |frame| {
        frame.text("type").as_deref() == Some("session.start")
            && frame.json.path(&["data", "sessionId"]).is_some()
            && frame.has("timestamp")
    },
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(Copilot::default()),
};

#[derive(Default)]
struct Copilot {
    session: Option<Session>,
    seen: Seen,
}

#[derive(Default)]
struct Session {
    main: Conversation,
    /// By the call that started each, and that call by the agent's own id.
    agents: BTreeMap<String, Conversation>,
    calls_of_agents: BTreeMap<String, String>,
    model: Option<String>,
    ledger: Ledger,
}

impl Translator for Copilot {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let kind = frame.text("type").ok_or("the record has no `type`")?;
        let moment = Moment { at: required_time("timestamp", frame.get("timestamp"))?, line: frame.line };
        let data = frame.get("data").unwrap_or(Json::NULL);
        if !self.seen.is_new(frame.json.raw()) {
            return Ok(());
        } else if kind == "session.start" {
            self.flush(out);
            self.session = Some(Session::new(&required_id("data.sessionId", data.get("sessionId"))?, data));
            return Ok(());
        }
        self.session.as_mut().ok_or("the record comes before `session.start`")?.record(&kind, frame, data, moment, out);
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        if let Some(Session { main, agents, .. }) = &mut self.session {
            std::iter::once(main).chain(agents.values_mut()).for_each(|conversation| conversation.flush(out));
        }
    }
}

impl Session {
    fn new(id: &str, data: Json<'_>) -> Self {
        let mut main = Conversation::new(id, None, FORMAT.title);
        main.about = About {
            cwd: owned_text(data.path(&["context", "cwd"])),
            branch: owned_text(data.path(&["context", "branch"])),
            version: owned_text(data.get("copilotVersion")),
            meta: Object::rest(data, &["sessionId"]),
            ..About::of(FORMAT.title, Some(id))
        };
        Self { main, model: owned_text(data.get("selectedModel")), ..Self::default() }
    }

    fn record(&mut self, kind: &str, frame: &Frame<'_>, data: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let id = owned_text(frame.get("id")).unwrap_or_else(|| format!("line-{:016x}", frame.json.fingerprint()));
        let (call_id, content) =
            (data.text("toolCallId").unwrap_or_default(), data.get("content").unwrap_or(Json::NULL));
        let by_id = frame.text("agentId").and_then(|agent_id| self.calls_of_agents.get(&*agent_id).cloned());
        let owner = owned_text(data.get("parentToolCallId")).or(by_id).filter(|_| !kind.starts_with("subagent."));
        let conversation = owner.and_then(|call_id| self.agents.get_mut(&call_id)).unwrap_or(&mut self.main);
        match kind {
            "session.model_change" => self.model = owned_text(data.get("newModel")),
            "system.message" | "system.notification" => conversation.tell(Message::of(SYSTEM, content), Some(moment)),
            "user.message" => {
                let (words, sent) =
                    (Message::of(USER, content).text(), data.get("transformedContent").unwrap_or(content));
                if data.text("source").is_some_and(|source| source != USER) {
                    conversation.tell(Message::of(SYSTEM, sent), Some(moment));
                } else if data.text("delivery").as_deref() == Some("steering") {
                    conversation.queue(&id, &words, moment, out);
                    conversation.pass_on(Message::of(USER, sent), Some(moment));
                } else {
                    conversation.prompt(&id, &words, Message::of(USER, sent), moment, out);
                }
            }
            "assistant.message" => {
                let mut message = Message::new(ASSISTANT, "");
                message.think(&data.text("reasoningText").unwrap_or_default());
                message.add(content, &mut Vec::new());
                items_of(data, "toolRequests").for_each(|request| message.call(tool_call(request)));
                let usage = Usage { output: data.get("outputTokens").and_then(Json::as_u64), ..Usage::default() };
                let model = owned_text(data.get("model")).or(self.model.clone());
                conversation.respond(&id, Response { model, message, usage, ..Response::default() }, moment, out);
                conversation.reply.iter().for_each(|reply| self.ledger.count(reply));
            }
            "assistant.turn_start" => conversation.be_ready(moment),
            "assistant.turn_end" => {}
            "tool.execution_start" => conversation.request_tool(&call_id, tool_call(data), moment, out),
            "tool.execution_complete" => conversation.end_tool(&call_id, result(data), moment, out),
            "abort" => conversation.interrupt(&id, moment, out),
            "session.error" => conversation.fail(&id, &data.text("message").unwrap_or_default(), moment, out),
            "session.compaction_complete" => conversation.compact(&id, data.get("preCompactionTokens"), moment, out),
            "subagent.started" => {
                let name = data.text("agentName").unwrap_or("sub-agent".into());
                let task = conversation.tools.get(&call_id).and_then(|tool| owned_text(tool.args().get("prompt")));
                conversation.start_agent(
                    &subagent::Start { id: &call_id, name: &name, task: task.as_deref(), moment },
                    Some(&call_id),
                    out,
                );
                let agent = Conversation::new(&conversation.run_id, Some(subagent::call_id(&call_id)), &name);
                self.agents.insert(call_id.to_string(), agent);
                self.calls_of_agents
                    .extend(owned_text(frame.get("agentId")).map(|agent_id| (agent_id, call_id.into())));
            }
            "subagent.completed" | "subagent.failed" => {
                let answer = self.agents.get(&*call_id).and_then(|agent| agent.answer.as_deref());
                self.main.end_agent(&call_id, Ending::failed_if(kind == "subagent.failed"), answer, moment, out);
            }
            "session.shutdown" => {
                // The program may have stood idle for hours, which is no part of the run.
                let end = Moment { at: conversation.last_time().unwrap_or(moment.at), ..moment };
                for (model, metrics) in data.get("modelMetrics").into_iter().flat_map(Json::entries) {
                    let usage =
                        self.ledger.remainder(&model, metrics.get("usage").map(Usage::read).unwrap_or_default());
                    let remainder = Response { model: Some(model.to_string()), usage, ..Response::default() };
                    conversation.add_remainder(&format!("{id}-{model}"), &remainder, end, out);
                }
            }
            _ => conversation.keep(kind, frame.json, frame.line, out),
        }
    }
}

fn tool_call(request: Json<'_>) -> ToolCall {
    let name = owned_text(first_of(request, &["toolName", "name"])).unwrap_or_default();
    ToolCall { id: owned_text(request.get("toolCallId")), name, args: request.get("arguments").map(Raw::unpacked) }
}

fn result(data: Json<'_>) -> ToolResult {
    let (result, error) = (data.get("result"), data.get("error").unwrap_or(Json::NULL));
    let result = ToolResult::of(error.get("message").or(result.map(|result| result.get("content").unwrap_or(result))));
    let last_line = result.words().trim_end().lines().next_back().filter(|line| line.starts_with('<'));
    let exit_code = last_line.and_then(|line| number_after(line, "with exit code"));
    let ending = match error.text("code").as_deref() {
        Some("denied" | "rejected") => Ending::Denied,
        _ => Ending::failed_if(!is_true(data.get("success"))),
    };
    result.ended(ending).exited(exit_code)
}
