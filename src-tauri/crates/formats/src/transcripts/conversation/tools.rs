//! The tool calls of a conversation, with their approvals, background commands and sub-agents.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::message::{Message, ToolCall};
use rastro_model::object::{Object, Raw, first_of};

use super::Conversation;
use crate::builder::{EventBuilder, end_id, start_id};
use crate::output::Output;
use crate::transcripts::{Ending, Moment, Process, ToolResult, subagent};

/// An agent that calls one of these has given its answer, under one of these keys or in its words.
const FINAL_TOOLS: &[&str] = &[
    "finish",
    "submit",
    "submit_and_exit",
    "final_answer",
    "attempt_completion",
    "mark_task_complete",
    "task_complete",
];
const ANSWER_KEYS: &[&str] = &["answer", "message", "summary", "result"];

pub struct OpenTool {
    /// The log's id, with a number after it if an earlier call had it too.
    pub call_id: String,
    pub call: ToolCall,
    pub start: Moment,
    /// The sub-agent that it started.
    pub agent_id: Option<String>,
    logged_id: String,
}

impl OpenTool {
    pub fn args(&self) -> Json<'_> {
        self.call.args.as_ref().map_or(Json::NULL, Raw::json)
    }
}

/// Tool calls, by the ids that the log gives them.
#[derive(Default)]
pub struct Tools {
    /// In the order of their requests.
    open: BTreeMap<u64, OpenTool>,
    requests: u64,
    /// How often each id was used, and its calls that are open.
    by_id: HashMap<String, (u64, VecDeque<u64>)>,
    /// The call that started each command in the background.
    processes: HashMap<String, String>,
}

impl Tools {
    pub fn get(&self, id: &str) -> Option<&OpenTool> {
        self.open.get(self.by_id.get(id)?.1.front()?)
    }

    pub fn was_requested(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    /// The open calls with their ids in the log, oldest first.
    pub fn open(&self) -> impl DoubleEndedIterator<Item = (&str, &OpenTool)> {
        self.open.values().map(|tool| (&*tool.logged_id, tool))
    }

    pub fn oldest_id(&self) -> Option<String> {
        self.open().next().map(|(id, _)| id.into())
    }

    fn get_mut(&mut self, id: &str) -> Option<&mut OpenTool> {
        self.open.get_mut(self.by_id.get(id)?.1.front()?)
    }

    fn insert(&mut self, id: &str, call: ToolCall, start: Moment) -> &OpenTool {
        let (uses, open) = self.by_id.entry(id.into()).or_default();
        (*uses, self.requests) = (*uses + 1, self.requests + 1);
        open.push_back(self.requests);
        let call_id = if *uses == 1 { id.into() } else { format!("{id}#{uses}") };
        self.open.entry(self.requests).or_insert(OpenTool {
            call_id,
            call,
            start,
            agent_id: None,
            logged_id: id.into(),
        })
    }

    fn remove(&mut self, id: &str) -> Option<OpenTool> {
        self.open.remove(&self.by_id.get_mut(id)?.1.pop_front()?)
    }
}

impl Conversation {
    pub fn request_tool(&mut self, id: &str, call: ToolCall, start: Moment, out: &mut Output<'_>) {
        let stated = || first_of(call.args.as_ref()?.json(), ANSWER_KEYS)?.as_str().filter(|text| !text.is_empty());
        let said = || self.reply.as_ref().map(|reply| reply.response.message.text()).unwrap_or_default();
        self.answer = FINAL_TOOLS.contains(&&*call.name).then(|| stated().map_or_else(said, String::from));
        self.start_tool(id, call, self.agent_call.clone(), start, out);
    }

    fn start_tool(&mut self, id: &str, call: ToolCall, parent_id: Option<String>, start: Moment, out: &mut Output<'_>) {
        // Of events at one instant, the reply comes before the call that it asks for.
        if self.reply.as_ref().is_some_and(|reply| reply.given.is_none()) {
            self.give_reply(out);
        }
        self.pass(start);
        let OpenTool { call_id, call, .. } = self.tools.insert(id, call, start);
        let event = EventBuilder::start(call_id, "tool.requested", start.at, start.line).with("parent_id", parent_id);
        let event = event.with("tool", &call.name).with("args", &call.args);
        self.give(event, out);
    }

    /// A result whose request is not in the file is only a message to the model.
    pub fn end_tool(&mut self, id: &str, result: ToolResult, moment: Moment, out: &mut Output<'_>) {
        let tool = self.close_tool(id, &result, moment, out);
        self.be_ready(moment);
        let Some(text) = result.text else { return };
        let message = |id| Message::tool_result(Some(id), text).with_pictures(result.pictures);
        match tool {
            Some(tool) => self.pass_on(message(tool.call.id.unwrap_or_else(|| id.into())), None),
            None => self.tell(message(id.into()), Some(moment)),
        }
    }

    pub fn end_open_tools(&mut self, ending: Ending, moment: Moment, out: &mut Output<'_>) {
        while let Some(id) = self.tools.oldest_id() {
            self.end_tool(&id, ToolResult { ending, ..ToolResult::default() }, moment, out);
        }
    }

    /// A whole call that another call made, such as a script's command. The model does not see its result.
    pub fn inner_tool(
        &mut self,
        outer_call: Option<String>,
        (call, start): (ToolCall, Moment),
        (result, end): (&ToolResult, Moment),
        out: &mut Output<'_>,
    ) {
        let id = call.id.clone().unwrap_or_else(|| format!("{}-{}", call.name, end.at.millis()));
        self.start_tool(&id, call, outer_call.or(self.agent_call.clone()), start, out);
        self.close_tool(&id, result, end, out);
    }

    fn close_tool(&mut self, id: &str, result: &ToolResult, moment: Moment, out: &mut Output<'_>) -> Option<OpenTool> {
        let tool = self.tools.remove(id)?;
        let end = Moment { at: moment.at.max(tool.start.at), ..moment };
        self.pass(end);
        self.give_approval(&tool, result, end, out);
        let (polled, is_background) = match &result.process {
            Some(Process::Started(process)) => {
                self.tools.processes.insert(process.clone(), tool.call_id.clone());
                (None, true)
            }
            Some(Process::Polled(process)) => (self.tools.processes.get(process), false),
            None => (None, false),
        };
        // The exit code that a poll brings is its command's.
        let is_good_poll = polled.is_some() && result.exit_code.is_some();
        let ending = if is_good_poll { Ending::Succeeded } else { result.ending };
        let event = EventBuilder::end(&tool.call_id, &format!("tool.{}", ending.verb()), end.at, end.line)
            .with("tool", &tool.call.name)
            .with("status", ending.status())
            .with("outcome", (ending == Ending::Unknown).then_some("unknown"))
            .with("error_class", result.error_class().filter(|_| !is_good_poll))
            .with("error", result.error())
            .with("output", result.output())
            .with("pictures", &result.pictures)
            .with("changes", Some(&result.changes).filter(|_| ending == Ending::Succeeded))
            .with("background", is_background.then_some(true))
            .with("polls", polled)
            .with("truncated", result.is_truncated().then_some(true))
            .with("meta", &result.meta);
        self.give(event, out);
        self.answer.take_if(|_| ending.verb() == "failed" && FINAL_TOOLS.contains(&&*tool.call.name));
        Some(tool)
    }

    fn give_approval(&self, tool: &OpenTool, result: &ToolResult, end: Moment, out: &mut Output<'_>) {
        let (decision, reason) = match result.ending {
            Ending::Denied => ("denied", result.reason.as_deref().or(result.error())),
            _ if result.was_approved => ("approved", None),
            _ => return,
        };
        let event = |word, event_type, at| {
            let id = format!("{}:{word}", tool.call_id);
            EventBuilder::new(id, event_type, at, end.line).with("call_id", &tool.call_id)
        };
        let scope = Object::default().with("action", &tool.call.name).with("args", &tool.call.args);
        self.give(event("asked", "approval.requested", tool.start.at).with("scope", scope), out);
        self.give(event(decision, "approval.decided", end.at).with("decision", decision).with("reason", reason), out);
    }

    /// A command in the background has ended, and no poll saw it. One that was killed has no exit code.
    pub fn end_process(&mut self, process: &str, exit_code: Option<i64>, moment: Moment, out: &mut Output<'_>) {
        let Some(call_id) = self.tools.processes.get(process) else { return };
        let event = EventBuilder::new(format!("{call_id}:exited"), "process.exited", moment.at, moment.line);
        self.give(event.with("call_id", call_id).with("exit_code", exit_code), out);
    }

    /// Puts a sub-agent under the open tool call that started it, or else into this conversation.
    pub fn start_agent(&mut self, agent: &subagent::Start<'_>, tool_id: Option<&str>, out: &mut Output<'_>) {
        let tool = tool_id.and_then(|id| self.tools.get_mut(id));
        let parent_id = tool.map(|tool| {
            tool.agent_id = Some(agent.id.into());
            tool.call_id.clone()
        });
        let call_id = subagent::call_id(agent.id);
        let event = subagent::started(&call_id, agent.name, agent.task, agent.moment);
        self.settle(&start_id(&call_id), event.with("parent_id", parent_id.or(self.agent_call.clone())), out);
    }

    pub fn end_agent(
        &self,
        agent_id: &str,
        ending: Ending,
        answer: Option<&str>,
        moment: Moment,
        out: &mut Output<'_>,
    ) {
        let call_id = subagent::call_id(agent_id);
        self.settle(&end_id(&call_id), subagent::ended(&call_id, ending, answer, moment), out);
    }

    fn settle(&self, event_id: &str, event: EventBuilder, out: &mut Output<'_>) {
        self.take_from_others(event_id, out);
        subagent::settle(&self.run_id, event_id, Some(&self.marked(event)), out);
    }
}
