//! Turns what was said and done into calls. A model call is given only the messages that are new to it.

use foldhash::HashMap;

use rastro_model::message::{ASSISTANT, Message, ToolCall, USER};
use rastro_model::object::Object;

use super::{Ending, Moment, ToolResult, subagent};
use crate::builder::{EventBuilder, end_id, start_id};
use crate::output::Output;
use crate::usage::Usage;

#[derive(Default)]
pub struct Conversation {
    pub run_id: String,
    /// For a sub-agent: its call, which encloses all of this.
    pub agent_call: Option<String>,
    /// The program or sub-agent. It names the run until something better does.
    pub agent_name: String,
    pub title: Option<String>,
    pub labels: Object,
    pub meta: Object,
    pub is_untimed: bool,
    /// The agent's last words, if nothing has happened since that it must react to.
    pub answer: Option<String>,
    pub reply: Option<Reply>,
    pub open_tools: HashMap<String, OpenTool>,
    first: Option<Moment>,
    task: Option<String>,
    last: Moment,
    /// When the next request to the model could have been sent.
    ready: Option<Moment>,
    unsent: Vec<Message>,
    /// The run's and the agent's own events, as they were last given out.
    given: HashMap<String, Option<EventBuilder>>,
}

/// The latest model call, which later records may add to.
pub struct Reply {
    pub id: String,
    pub model: Option<String>,
    pub message: Message,
    pub usage: Usage,
    pub cost_usd: Option<f64>,
    pub meta: Object,
    pub end: Moment,
    given: Option<EventBuilder>,
}

pub struct OpenTool {
    pub call: ToolCall,
    pub start: Moment,
}

impl Conversation {
    pub fn new(run_id: &str, agent_call: Option<String>, agent_name: &str) -> Self {
        Self { run_id: run_id.into(), agent_call, agent_name: agent_name.into(), ..Self::default() }
    }

    fn pass(&mut self, moment: Moment) {
        self.first.get_or_insert(moment);
        if moment.at >= self.last.at {
            self.last = moment;
        }
    }

    fn marked(&self, event: EventBuilder) -> EventBuilder {
        event.with("untimed", self.is_untimed.then_some(true))
    }

    fn give(&self, event: EventBuilder, out: &mut Output<'_>) {
        out.count_record();
        out.translated(&self.run_id, &self.marked(event));
    }

    fn open(&self, call_id: &str, event_type: &str, moment: Moment) -> EventBuilder {
        EventBuilder::start(call_id, event_type, moment.at, moment.line).with("parent_id", &self.agent_call)
    }

    /// A message from the person. The time since the agent last did something was theirs.
    pub fn prompt(&mut self, id: &str, text: String, moment: Moment, out: &mut Output<'_>) {
        out.count_record();
        self.give_reply(out);
        if self.first.is_some() && self.agent_call.is_none() {
            let since = Moment { at: self.last.at.min(moment.at), ..moment };
            self.give(self.open(id, "user.requested", since), out);
            self.give(EventBuilder::end(id, "user.replied", moment.at, moment.line).with("input", &text), out);
        }
        self.pass(moment);
        self.answer = None;
        if self.task.is_none() {
            self.task = Some(text.clone());
            self.give_bounds(out);
        }
        self.tell(Message::new(USER, text), Some(moment));
    }

    /// A message to the model that no person typed.
    pub fn tell(&mut self, message: Message, moment: Option<Moment>) {
        self.unsent.push(message);
        self.ready = moment.or(self.ready);
    }

    /// The next request to the model is not sent before this.
    pub fn be_ready(&mut self, moment: Moment) {
        self.ready = Some(moment);
        if self.first.is_some() {
            self.pass(moment);
        }
    }

    /// The model call of this id, which is opened if it is not the latest.
    pub fn reply(&mut self, id: &str, model: Option<String>, moment: Moment, out: &mut Output<'_>) -> &mut Reply {
        if self.reply.as_ref().is_none_or(|reply| reply.id != id) {
            self.give_reply(out);
            let ready = self.ready.take().or(self.first.map(|_| self.last));
            let start = Moment { at: ready.map_or(moment.at, |ready| ready.at.min(moment.at)), ..moment };
            let input = std::mem::take(&mut self.unsent);
            self.pass(start);
            self.give(self.open(id, "model.requested", start).with("model", &model).with("input", input), out);
            (self.reply, self.answer) = (None, None);
        }
        self.pass(moment);
        let (message, usage, meta) = (Message::new(ASSISTANT, ""), Usage::default(), Object::default());
        self.reply.get_or_insert(Reply {
            id: id.into(),
            model,
            message,
            usage,
            cost_usd: None,
            meta,
            end: moment,
            given: None,
        })
    }

    /// Gives out the end of the latest model call, if it has changed.
    pub fn give_reply(&mut self, out: &mut Output<'_>) {
        let Some(reply) = &self.reply else { return };
        let event = EventBuilder::end(&reply.id, "model.succeeded", reply.end.at, reply.end.line)
            .with("model", &reply.model)
            .with("status", "succeeded")
            .with("output", (!reply.message.is_empty()).then(|| vec![&reply.message]))
            .with("usage", reply.usage)
            .with("cost_usd", reply.cost_usd)
            .with("meta", &reply.meta);
        if reply.given.as_ref() != Some(&event) {
            self.give(event.clone(), out);
            self.reply.iter_mut().for_each(|reply| reply.given = Some(event.clone()));
        }
    }

    pub fn request_tool(&mut self, call_id: &str, call: ToolCall, start: Moment, out: &mut Output<'_>) {
        // Of events at one instant, the reply comes before the call that it asks for.
        if self.reply.as_ref().is_some_and(|reply| reply.given.is_none()) {
            self.give_reply(out);
        }
        self.pass(start);
        self.answer = None;
        self.give(self.open(call_id, "tool.requested", start).with("tool", &call.name).with("args", &call.args), out);
        self.open_tools.insert(call_id.into(), OpenTool { call, start });
    }

    /// A result whose request is not in the file is only a message to the model.
    pub fn end_tool(&mut self, call_id: &str, result: ToolResult, moment: Moment, out: &mut Output<'_>) {
        let open = self.open_tools.remove(call_id);
        if let Some(OpenTool { call, start }) = &open {
            let at = moment.at.max(start.at);
            self.pass(Moment { at, ..moment });
            if result.ending == Ending::Denied {
                let event = |id, event_type, at| {
                    EventBuilder::new(format!("{call_id}:{id}"), event_type, at, moment.line).with("call_id", call_id)
                };
                self.give(
                    event("asked", "approval.requested", start.at)
                        .with("scope", Object::default().with("action", &call.name)),
                    out,
                );
                self.give(
                    event("denied", "approval.decided", at).with("decision", "denied").with("reason", result.error()),
                    out,
                );
            }
            let (event_type, status) = match result.ending {
                Ending::Succeeded => ("tool.succeeded", "succeeded"),
                Ending::Failed => ("tool.failed", "failed"),
                Ending::Denied | Ending::Cancelled => ("tool.failed", "cancelled"),
            };
            let event = EventBuilder::end(call_id, event_type, at, moment.line)
                .with("tool", &call.name)
                .with("status", status)
                .with("error_class", result.error_class())
                .with("error", result.error())
                .with("output", result.output())
                .with("truncated", result.is_truncated().then_some(true))
                .with("meta", &result.meta);
            self.give(event, out);
        }
        let tool_call_id = open.and_then(|open| open.call.id).or(Some(call_id.into()));
        self.be_ready(moment);
        if let Some(text) = result.text {
            self.tell(Message::tool_result(tool_call_id, text), None);
        }
    }

    /// The person stopped the agent, and with it the tools that it was running.
    pub fn interrupt(&mut self, id: &str, moment: Moment, out: &mut Output<'_>) {
        let mut open: Vec<_> = self.open_tools.keys().cloned().collect();
        open.sort();
        for call_id in open {
            self.end_tool(&call_id, ToolResult { ending: Ending::Cancelled, ..ToolResult::default() }, moment, out);
        }
        self.answer = None;
        self.note(id, "turn.interrupted", None, moment, out);
    }

    /// A point on the timeline.
    pub fn note(&mut self, id: &str, event_type: &str, text: Option<&str>, moment: Moment, out: &mut Output<'_>) {
        self.give_reply(out);
        self.pass(moment);
        self.give(
            EventBuilder::new(id, event_type, moment.at, moment.line)
                .with("parent_id", &self.agent_call)
                .with("message", text),
            out,
        );
    }

    /// Puts a sub-agent under the call that started it.
    pub fn start_agent(&self, call_id: &str, started: EventBuilder, parent_id: Option<&str>, out: &mut Output<'_>) {
        let event = self.marked(started.with("parent_id", parent_id.or(self.agent_call.as_deref())));
        subagent::settle(&self.run_id, &start_id(call_id), Some(&event), out);
    }

    pub fn flush(&mut self, out: &mut Output<'_>) {
        self.give_reply(out);
        self.give_bounds(out);
    }

    /// Gives out how the run, and a sub-agent's call, start and end. Later lines may take an end back.
    fn give_bounds(&mut self, out: &mut Output<'_>) {
        let Some(first) = self.first else { return };
        let name = self.title.clone().or_else(|| out.headline(self.task.as_ref()?)).unwrap_or(self.agent_name.clone());
        let started = EventBuilder::new(start_id("run"), "run.started", first.at, first.line)
            .with("name", name)
            .with("input", &self.task)
            .with("labels", &self.labels)
            .with("meta", &self.meta);
        let answer = self.answer.as_deref().filter(|_| self.open_tools.is_empty());
        let finished = answer.map(|answer| {
            EventBuilder::new(end_id("run"), "run.finished", self.last.at, self.last.line)
                .with("status", "succeeded")
                .with("output", answer)
        });
        let mut bounds = vec![(start_id("run"), Some(started))];
        if let Some(call_id) = &self.agent_call {
            bounds.push((
                start_id(call_id),
                Some(subagent::started(call_id, &self.agent_name, self.task.as_deref(), first)),
            ));
            bounds.push((end_id(call_id), answer.map(|answer| subagent::succeeded(call_id, Some(answer), self.last))));
        }
        bounds.push((end_id("run"), finished));

        let give = if self.agent_call.is_some() { subagent::suggest } else { subagent::settle };
        for (id, event) in bounds {
            let event = event.map(|event| self.marked(event));
            if self.given.get(&id) != Some(&event) {
                give(&self.run_id, &id, event.as_ref(), out);
                self.given.insert(id, event);
            }
        }
    }
}
