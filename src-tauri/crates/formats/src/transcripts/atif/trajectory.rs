//! The steps of one ATIF document.

use std::path::{Path, PathBuf};

use rastro_model::message::{ASSISTANT, Message, SYSTEM, ToolCall, USER};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};
use rastro_model::{Json, Timestamp};
use xxhash_rust::xxh3::xxh3_64;

use super::family::{self, Place, ids};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::optional_time;
use crate::transcripts::{About, Conversation, Ending, Moment, Response, ToolResult, is_true, subagent};
use crate::usage::Usage;

/// With no times, each event takes a tick. A sub-agent is left a few, and fits in by ticking so much finer.
const TICKS_FOR_AGENT: i64 = 10;
const FINER: i64 = 1000;

pub struct Trajectory {
    conversation: Conversation,
    /// The document's text up to its steps, which its parts share.
    pub head: u64,
    /// Keeps its ids apart from those of the other documents of its run.
    prefix: String,
    model: Option<String>,
    clock: Timestamp,
    tick_nanos: i64,
    steps: u64,
    /// The sub-agents that its steps have started.
    agents: foldhash::HashSet<String>,
}

pub fn head(document: Json<'_>) -> u64 {
    let members = document.entries().take_while(|(key, _)| key != "steps");
    members.fold(0, |sum, (_, value)| sum.rotate_left(7) ^ value.fingerprint())
}

impl Trajectory {
    /// `path` is that of the file, if the document is all of it.
    pub fn new(document: Json<'_>, path: Option<PathBuf>, out: &mut Output<'_>) -> Self {
        // A session id need not be unique. The steps up to the agent's first tell documents apart.
        let steps = || items_of(document, "steps");
        let opening = steps().position(|step| step.text("source").as_deref() == Some("agent") && !is_copied(step));
        let print = steps()
            .take(opening.map_or(1, |place| place + 1))
            .fold(0_u64, |sum, step| sum.rotate_left(7) ^ step.fingerprint());
        let print = format!("{:06x}", xxh3_64(&print.to_le_bytes()) >> 40);
        let name = ids(document).next().or(owned_text(document.path(&["agent", "name"]))).unwrap_or("agent".into());
        let names: Vec<_> = path.iter().map(|path| path.display().to_string()).chain(ids(document)).collect();
        let place = family::find(&names, &format!("{name}-{print}"), out);
        let agent = document.get("agent").unwrap_or(Json::NULL);
        let name = agent.text("name").unwrap_or("agent".into());
        let mut conversation =
            Conversation::new(&place.run_id, place.agent_id.as_deref().map(subagent::call_id), &name);
        conversation.is_untimed = items_of(document, "steps").all(|step| step.get("timestamp").is_none());
        conversation.about = About {
            version: owned_text(agent.get("version")),
            meta: Object::rest(document, &["steps", "subagent_trajectories"]),
            ..About::of(&name, document.text("session_id").as_deref())
        };
        conversation.declare_tools(agent.get("tool_definitions"));
        let first_time = items_of(document, "steps").find_map(|step| Timestamp::from_json(step.get("timestamp")?).ok());
        Self {
            conversation,
            head: head(document),
            prefix: if place.agent_id.is_some() { format!("{print}-") } else { String::new() },
            model: owned_text(agent.get("model_name")),
            clock: first_time.unwrap_or(place.clock),
            tick_nanos: place.tick_nanos,
            steps: 0,
            agents: foldhash::HashSet::default(),
        }
    }

    pub fn read(&mut self, document: Json<'_>, frame: &Frame<'_>, out: &mut Output<'_>) {
        for step in items_of(document, "steps") {
            let line = frame.line_of(step);
            if let Err(cause) = self.step(step, line, out) {
                out.skipped(line, &cause);
            }
        }
        for inner in items_of(document, "subagent_trajectories") {
            if let Some(id) = ids(inner).next().filter(|id| !self.agents.contains(id)) {
                let moment = self.tick(frame.line_of(inner));
                self.start_agent(std::slice::from_ref(&id), [&id, &id], None, moment, out);
            }
            let mut trajectory = Self::new(inner, None, out);
            trajectory.read(inner, frame, out);
            trajectory.flush(out);
        }
    }

    pub fn flush(&mut self, out: &mut Output<'_>) {
        self.conversation.flush(out);
    }

    fn tick(&mut self, line: u64) -> Moment {
        self.advance(1);
        Moment { at: self.clock, line }
    }

    fn advance(&mut self, ticks: i64) {
        if self.conversation.is_untimed {
            self.clock = Timestamp::from_nanos(self.clock.nanos().saturating_add(ticks * self.tick_nanos));
        }
    }

    fn step(&mut self, step: Json<'_>, line: u64, out: &mut Output<'_>) -> Result<(), String> {
        self.steps += 1;
        let source = step.text("source").ok_or("the step has no `source`")?;
        let id = format!("{}step-{}", self.prefix, step.get("step_id").and_then(Json::as_u64).unwrap_or(self.steps));
        let role = if source == "agent" { ASSISTANT } else { &source };
        let message = Message::of(role, step.get("message").unwrap_or(Json::NULL));
        if is_copied(step) {
            self.conversation.tell(message, None);
            return Ok(());
        }
        self.clock = optional_time("timestamp", step.get("timestamp"))?.unwrap_or(self.clock);
        // That the agent went on shows that a call with no result had ended.
        self.end_open_tools(line, out);
        let moment = self.tick(line);
        let mut calls = Vec::new();
        match role {
            ASSISTANT => calls = self.act(&id, step, message, moment, out),
            USER => self.conversation.hear(&id, message, moment, out),
            SYSTEM => self.conversation.tell(message, Some(moment)),
            _ => self.conversation.keep(role, step, line, out),
        }
        self.observe(&id, step, &calls, line, out);
        self.conversation.be_ready(Moment { at: self.clock, line });
        Ok(())
    }

    fn end_open_tools(&mut self, line: u64, out: &mut Output<'_>) {
        while let Some(call_id) = self.conversation.tools.oldest_id() {
            let moment = self.tick(line);
            self.conversation.end_tool(&call_id, ToolResult::default(), moment, out);
        }
    }

    /// Gives the ids of the tool calls.
    fn act(&mut self, id: &str, step: Json<'_>, said: Message, moment: Moment, out: &mut Output<'_>) -> Vec<String> {
        let call = |json: Json<'_>| ToolCall {
            id: owned_text(json.get("tool_call_id")),
            name: json.text("function_name").unwrap_or_default().into(),
            args: json.get("arguments").map(Raw::unpacked),
        };
        let (calls, words): (Vec<_>, _) = (items_of(step, "tool_calls").map(call).collect(), said.text());
        if step.get("llm_call_count").and_then(Json::as_u64) != Some(0) {
            let mut message = Message::new(ASSISTANT, "");
            message.think(&step.text("reasoning_content").unwrap_or_default());
            message.parts.extend(said.parts);
            calls.iter().for_each(|call| message.call(call.clone()));
            let (metrics, end) = (step.get("metrics").unwrap_or(Json::NULL), self.tick(moment.line));
            let mapped = [
                "step_id",
                "source",
                "timestamp",
                "model_name",
                "message",
                "reasoning_content",
                "tool_calls",
                "observation",
            ];
            let response = Response {
                model: owned_text(step.get("model_name")).or(self.model.clone()),
                message,
                usage: Usage::read(metrics),
                cost_usd: metrics.get("cost_usd").and_then(Json::as_f64),
                meta: Object::rest(step, &mapped),
                ..Response::default()
            };
            self.conversation.respond(id, response, end, out);
        }
        self.conversation.answer = Some(words);
        let mut requested = Vec::new();
        for (index, call) in calls.into_iter().enumerate() {
            // Some agents number their calls anew in every step.
            let call_id = format!("{id}-{}", call.id.clone().unwrap_or(index.to_string()));
            let start = self.tick(moment.line);
            self.conversation.request_tool(&call_id, call, start, out);
            requested.push(call_id);
        }
        requested
    }

    /// A result that names no call belongs to the next call that has none.
    fn observe(&mut self, id: &str, step: Json<'_>, calls: &[String], line: u64, out: &mut Output<'_>) {
        let results: Vec<_> = step.path(&["observation", "results"]).into_iter().flat_map(Json::items).collect();
        // One result for several calls is what the last of them left on the screen.
        let mut unnamed = calls.iter().skip(calls.len().saturating_sub(results.len()));
        for result in &results {
            let is_open = |call_id: &String| self.conversation.tools.get(call_id).is_some();
            let named = result.text("source_call_id").map(|call_id| format!("{id}-{call_id}"));
            let call_id = named.or_else(|| unnamed.find(|call_id| is_open(call_id)).cloned()).filter(is_open);
            for reference in items_of(*result, "subagent_trajectory_ref") {
                self.refer(reference, call_id.as_deref(), line, out);
            }
            let (content, moment) = (result.get("content"), self.tick(line));
            let Some(call_id) = call_id else {
                self.conversation.tell(Message::of(USER, content.unwrap_or(Json::NULL)), Some(moment));
                continue;
            };
            let extra = result.get("extra").unwrap_or(Json::NULL);
            let ending = Ending::failed_if(is_true(first_of(extra, &["is_error", "tool_result_is_error"])));
            let exit_code = first_of(extra, &["exit_code", "returncode"]).and_then(Json::as_i64);
            let meta = Object::rest(*result, &["source_call_id", "content"]);
            let result =
                ToolResult { ending, meta, ..content.map_or_else(ToolResult::default, |_| ToolResult::of(content)) };
            self.conversation.end_tool(&call_id, result.exited(exit_code), moment, out);
        }
        if !results.is_empty() || self.conversation.answer.is_some() {
            self.end_open_tools(line, out);
        }
    }

    fn refer(&mut self, reference: Json<'_>, call_id: Option<&str>, line: u64, out: &mut Output<'_>) {
        // Parent and child may share a session.
        let id = ids(reference).next().filter(|id| Some(id) != self.conversation.about.session_id.as_ref());
        let path = owned_text(reference.get("trajectory_path"));
        let stem = path.as_ref().and_then(|path| Some(Path::new(path).file_stem()?.to_string_lossy().into_owned()));
        let Some(agent_id) = id.clone().or(stem) else { return };
        let resolved = path.and_then(|path| Some(out.resolve(&path)?.display().to_string()));
        let names: Vec<_> = resolved.into_iter().chain(id).collect();
        let name = owned_text(reference.path(&["extra", "summary"])).unwrap_or(agent_id.clone());
        let moment = self.tick(line);
        self.start_agent(&names, [&agent_id, &name], call_id, moment, out);
    }

    /// `names` are those by which the sub-agent's document may know itself.
    fn start_agent(
        &mut self,
        names: &[String],
        [id, name]: [&str; 2],
        call_id: Option<&str>,
        moment: Moment,
        out: &mut Output<'_>,
    ) {
        self.advance(TICKS_FOR_AGENT);
        self.agents.insert(id.into());
        let conversation = &mut self.conversation;
        conversation.start_agent(&subagent::Start { id, name, task: None, moment }, call_id, out);
        let (run_id, tick_nanos) = (conversation.run_id.clone(), self.tick_nanos / FINER);
        family::offer(names, &Place { run_id, agent_id: Some(id.into()), clock: moment.at, tick_nanos }, out);
        // The parent has gone on, so the call has ended, whatever the sub-agent's own document says.
        if conversation.is_untimed {
            conversation.end_agent(id, Ending::Succeeded, None, Moment { at: self.clock, ..moment }, out);
        }
    }
}

fn is_copied(step: Json<'_>) -> bool {
    is_true(step.get("is_copied_context"))
}
