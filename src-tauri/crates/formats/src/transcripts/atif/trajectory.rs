//! The steps of one ATIF document.

use rastro_model::message::{ASSISTANT, Message, SYSTEM, ToolCall, USER, text_of};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};
use rastro_model::{Json, Timestamp};
use xxhash_rust::xxh3::xxh3_64;

use crate::frame::Frame;
use crate::output::Output;
use crate::required::optional_time;
use crate::transcripts::{Conversation, Ending, Moment, ToolResult, subagent};
use crate::usage::Usage;

/// With no times, each event takes a tick. A sub-agent is left a few, and fits in by ticking so much finer.
const TICK_NANOS: i64 = 1_000_000;
const TICKS_FOR_AGENT: i64 = 10;
const FINER: i64 = 1000;
/// An agent that calls one of these has given its answer.
const FINAL_TOOLS: &[&str] = &["finish", "submit", "final_answer", "mark_task_complete", "task_complete"];

pub struct Trajectory {
    pub(super) conversation: Conversation,
    /// The document's text up to its steps, which its parts share.
    pub head: u64,
    /// Keeps its ids apart from those of the other documents of its run.
    prefix: String,
    model: Option<String>,
    clock: Timestamp,
    tick_nanos: i64,
    steps: u64,
}

pub fn head(document: Json<'_>) -> u64 {
    let members = document.entries().take_while(|(key, _)| key != "steps");
    members.fold(0, |sum, (_, value)| sum.rotate_left(7) ^ value.fingerprint())
}

/// How a parent names a sub-agent's document.
fn identity(document: Json<'_>) -> Option<String> {
    owned_text(first_of(document, &["trajectory_id", "session_id"]))
}

impl Trajectory {
    pub fn new(document: Json<'_>, out: &mut Output<'_>) -> Self {
        // A session id need not be unique. The steps up to the agent's first tell documents apart.
        let steps = || items_of(document, "steps");
        let opening = steps().position(|step| step.text("source").as_deref() == Some("agent") && !is_copied(step));
        let print = steps()
            .take(opening.map_or(1, |place| place + 1))
            .fold(0_u64, |sum, step| sum.rotate_left(7) ^ step.fingerprint());
        let print = format!("{:06x}", xxh3_64(&print.to_le_bytes()) >> 40);
        let agent = document.get("agent").unwrap_or(Json::NULL);
        let name = agent.text("name").unwrap_or("agent".into());
        let id = identity(document);

        let parent = id.as_ref().and_then(|id| {
            let (note, run_id) = out.linked(&format!("atif {id}")).next_back()?;
            let mut numbers = note.split('t').filter_map(|digits| i64::from_str_radix(digits, 16).ok());
            Some((
                Timestamp::from_nanos(numbers.next()?),
                numbers.next()?,
                run_id.to_owned(),
                Some(subagent::call_id(id)),
            ))
        });
        let alone = || (Timestamp::default(), TICK_NANOS, format!("{}-{print}", id.as_deref().unwrap_or(&name)), None);
        let (clock, tick_nanos, run_id, agent_call) = parent.unwrap_or_else(alone);
        let prefix = if agent_call.is_some() { format!("{print}-") } else { String::new() };
        let mut conversation = Conversation::new(&run_id, agent_call, &name);
        conversation.is_untimed = steps().all(|step| step.get("timestamp").is_none());
        conversation.labels = Object::default().with("agent", &name).with("version", agent.get("version"));
        conversation.meta = Object::rest(document, &["steps", "subagent_trajectories"]);
        let first_time = steps().find_map(|step| Timestamp::from_json(step.get("timestamp")?).ok());
        let model = owned_text(agent.get("model_name"));
        Self {
            conversation,
            head: head(document),
            prefix,
            model,
            clock: first_time.unwrap_or(clock),
            tick_nanos,
            steps: 0,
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
            if let Some(id) = identity(inner).filter(|id| out.linked_run(&format!("atif {id}")).is_none()) {
                let moment = self.tick(frame.line_of(inner));
                self.start_agent(&id, &id, None, moment, out);
            }
            let mut trajectory = Self::new(inner, out);
            trajectory.read(inner, frame, out);
            trajectory.conversation.flush(out);
        }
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
        let text = step.get("message").map(text_of).unwrap_or_default();
        if is_copied(step) {
            self.conversation.tell(Message::new(if source == "agent" { ASSISTANT } else { &source }, text), None);
            return Ok(());
        }
        self.clock = optional_time("timestamp", step.get("timestamp"))?.unwrap_or(self.clock);
        // That the agent went on shows that a call with no result had ended.
        let mut open: Vec<_> = self.conversation.open_tools.keys().cloned().collect();
        open.sort();
        for call_id in open {
            let moment = self.tick(line);
            self.conversation.end_tool(&call_id, ToolResult::default(), moment, out);
        }
        let moment = self.tick(line);
        let calls = match &*source {
            "agent" => self.act(&id, step, text, moment, out),
            USER => {
                self.conversation.prompt(&id, text, moment, out);
                Vec::new()
            }
            _ => {
                self.conversation.tell(Message::new(SYSTEM, text), Some(moment));
                Vec::new()
            }
        };
        self.observe(&id, step, &calls, line, out);
        self.conversation.be_ready(Moment { at: self.clock, line });
        Ok(())
    }

    /// Gives the ids of the tool calls, and whether each is the agent's last.
    fn act(
        &mut self,
        id: &str,
        step: Json<'_>,
        text: String,
        moment: Moment,
        out: &mut Output<'_>,
    ) -> Vec<(String, bool)> {
        let call = |json: Json<'_>| ToolCall {
            id: owned_text(json.get("tool_call_id")),
            name: json.text("function_name").unwrap_or_default().into(),
            args: json.get("arguments").map(Raw::unpacked),
        };
        let calls: Vec<_> = items_of(step, "tool_calls").map(call).collect();
        if step.get("llm_call_count").and_then(Json::as_u64) != Some(0) {
            let model = owned_text(step.get("model_name")).or(self.model.clone());
            let (metrics, end) = (step.get("metrics").unwrap_or(Json::NULL), self.tick(moment.line));
            let reply = self.conversation.reply(id, model, end, out);
            reply.message.say(&text);
            reply.message.think(&step.text("reasoning_content").unwrap_or_default());
            calls.iter().for_each(|call| reply.message.call(call.clone()));
            (reply.usage, reply.cost_usd) = (Usage::read(metrics), metrics.get("cost_usd").and_then(Json::as_f64));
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
            reply.meta = Object::rest(step, &mapped);
            self.conversation.give_reply(out);
        }
        let mut requested = Vec::new();
        for (index, call) in calls.into_iter().enumerate() {
            // Some agents number their calls anew in every step.
            let call_id = format!("{id}-{}", call.id.clone().unwrap_or(index.to_string()));
            requested.push((call_id.clone(), FINAL_TOOLS.contains(&&*call.name)));
            let start = self.tick(moment.line);
            self.conversation.request_tool(&call_id, call, start, out);
        }
        self.conversation.answer = requested.last().is_none_or(|(_, is_final)| *is_final).then_some(text);
        requested
    }

    /// A result that names no call belongs to the next call that has none.
    fn observe(&mut self, id: &str, step: Json<'_>, calls: &[(String, bool)], line: u64, out: &mut Output<'_>) {
        let results: Vec<_> = step.path(&["observation", "results"]).into_iter().flat_map(Json::items).collect();
        // One result for several calls is what the last of them left on the screen.
        let mut unnamed = calls.iter().skip(calls.len().saturating_sub(results.len())).map(|(call_id, _)| call_id);
        for result in &results {
            let is_open = |call_id: &String| self.conversation.open_tools.contains_key(call_id);
            let named = result.text("source_call_id").map(|call_id| format!("{id}-{call_id}"));
            let call_id = named.or_else(|| unnamed.find(|call_id| is_open(call_id)).cloned()).filter(is_open);
            for reference in items_of(*result, "subagent_trajectory_ref") {
                let Some(agent_id) = identity(reference) else { continue };
                let name = owned_text(reference.path(&["extra", "summary"])).unwrap_or(agent_id.clone());
                let moment = self.tick(line);
                self.start_agent(&agent_id, &name, call_id.as_deref(), moment, out);
            }
            let (text, moment) = (result.get("content").map(text_of), self.tick(line));
            let extra = result.get("extra").unwrap_or(Json::NULL);
            let is_error = first_of(extra, &["is_error", "tool_result_is_error"]).and_then(Json::as_bool) == Some(true);
            let ending = if is_error { Ending::Failed } else { Ending::Succeeded };
            let exit_code = first_of(extra, &["exit_code", "returncode"]).and_then(Json::as_i64);
            match (call_id, text) {
                (Some(call_id), text) => {
                    let meta = Object::rest(*result, &["source_call_id", "content"]);
                    self.conversation.end_tool(
                        &call_id,
                        ToolResult { text, ending, exit_code, meta }.exited(exit_code),
                        moment,
                        out,
                    );
                }
                (None, Some(text)) => self.conversation.tell(Message::new(USER, text), Some(moment)),
                (None, None) => {}
            }
        }
        for (call_id, _) in calls.iter().filter(|(_, is_final)| *is_final || !results.is_empty()) {
            let moment = self.tick(line);
            self.conversation.end_tool(call_id, ToolResult::default(), moment, out);
        }
    }

    fn start_agent(&mut self, agent_id: &str, name: &str, call_id: Option<&str>, moment: Moment, out: &mut Output<'_>) {
        let agent_call = subagent::call_id(agent_id);
        self.advance(TICKS_FOR_AGENT);
        let conversation = &self.conversation;
        conversation.start_agent(&agent_call, subagent::started(&agent_call, name, None, moment), call_id, out);
        out.link(
            &format!("atif {agent_id}"),
            &format!("t{:016x}t{:x}", moment.at.nanos(), self.tick_nanos / FINER),
            &conversation.run_id,
        );

        // The parent has gone on, so the call has ended, whatever the sub-agent's own document says.
        let ended = subagent::succeeded(&agent_call, None, Moment { at: self.clock, ..moment });
        if conversation.is_untimed {
            subagent::settle(&conversation.run_id, &ended.id.clone(), Some(&ended.with("untimed", true)), out);
        }
    }
}

fn is_copied(step: Json<'_>) -> bool {
    step.get("is_copied_context").and_then(Json::as_bool) == Some(true)
}
