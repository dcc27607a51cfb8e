//! The model calls of a conversation.

use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message};
use rastro_model::object::{Object, first_of};

use super::Conversation;
use crate::builder::{EventBuilder, end_id, start_id};
use crate::output::Output;
use crate::transcripts::{Ending, Moment};
use crate::usage::Usage;

/// What a model gave back.
#[derive(Default)]
pub struct Response {
    pub model: Option<String>,
    pub provider: Option<String>,
    pub message: Message,
    pub usage: Usage,
    pub cost_usd: Option<f64>,
    /// Why it stopped, in the provider's word.
    pub stop_reason: Option<String>,
    pub error: Option<String>,
    pub meta: Object,
}

/// The latest model call, which later records may add to.
pub struct Reply {
    pub id: String,
    pub response: Response,
    pub end: Moment,
    pub(super) given: Option<EventBuilder>,
}

impl Response {
    fn is_cut(&self) -> bool {
        let reasons = ["max_tokens", "length", "max_output_tokens", "model_length", "model_context_window_exceeded"];
        self.stop_reason.as_ref().is_some_and(|stated| reasons.iter().any(|reason| stated.eq_ignore_ascii_case(reason)))
    }
}

impl Conversation {
    /// The model call of this id, which is opened if it is not the latest.
    pub fn reply(&mut self, id: &str, model: Option<String>, moment: Moment, out: &mut Output<'_>) -> &mut Reply {
        if self.reply.as_ref().is_none_or(|reply| reply.id != id) {
            self.give_reply(out);
            let ready = self.ready.take().or(self.first.map(|_| self.last));
            let start = Moment { at: ready.map_or(moment.at, |ready| ready.at.min(moment.at)), ..moment };
            let input = self.take_unsent(out);
            self.pass(start);
            let event = self.open(id, "model.requested", start).with("model", &model).with("input", input);
            self.give(event.with("tools", &self.declared_tools), out);
            (self.reply, self.answer, self.outcome) = (None, None, None);
        }
        self.pass(moment);
        self.reply.get_or_insert_with(|| Reply {
            id: id.into(),
            response: Response { model, message: Message::new(ASSISTANT, ""), ..Response::default() },
            end: moment,
            given: None,
        })
    }

    /// A whole model call. Its words are the answer unless it asks for a tool.
    pub fn respond(&mut self, id: &str, response: Response, moment: Moment, out: &mut Output<'_>) {
        let is_answer = response.error.is_none() && response.message.tool_calls().next().is_none();
        let answer = Some(response.message.text()).filter(|text| is_answer && !text.is_empty());
        let reply = self.reply(id, response.model.clone(), moment, out);
        reply.response = Response { message: Message { role: ASSISTANT.into(), ..response.message }, ..response };
        reply.end = moment;
        self.answer = answer;
        self.give_reply(out);
    }

    /// A whole model call, and the start of each tool call that it asks for. That the agent has gone on shows that the
    /// calls before have ended.
    pub fn step(&mut self, id: &str, response: Response, moment: Moment, out: &mut Output<'_>) {
        self.end_open_tools(Ending::Unknown, Moment { at: self.last.at, ..moment }, out);
        let calls: Vec<_> = response.message.tool_calls().cloned().collect();
        self.respond(id, response, moment, out);
        for (index, call) in calls.into_iter().enumerate() {
            self.request_tool(&call.id.clone().unwrap_or_else(|| format!("{id}-{index}")), call, moment, out);
        }
    }

    /// Gives out the end of the latest model call, if it has changed.
    pub fn give_reply(&mut self, out: &mut Output<'_>) {
        let Some(Reply { id, response, end, given }) = &self.reply else { return };
        let (event_type, status) =
            if response.error.is_some() { ("model.failed", "failed") } else { ("model.succeeded", "succeeded") };
        let event = EventBuilder::end(id, event_type, end.at, end.line)
            .with("model", &response.model)
            .with("provider", &response.provider)
            .with("status", status)
            .with("error", &response.error)
            .with("output", (!response.message.is_empty()).then(|| vec![&response.message]))
            .with("truncated", response.is_cut().then_some(true))
            .with("usage", response.usage)
            .with("cost_usd", response.cost_usd)
            .with("meta", &response.meta);
        if given.as_ref() != Some(&event) {
            self.give(event.clone(), out);
            if let Some(reply) = &mut self.reply {
                reply.given = Some(event);
            }
        }
    }

    /// A call that was made beside the conversation, for its helper of this name, and is billed apart.
    pub fn consult(&mut self, id: &str, helper: &str, response: &Response, moment: Moment, out: &mut Output<'_>) {
        let (helper_call, Moment { at, line }) = (format!("{id}:{helper}"), moment);
        self.pass(moment);
        self.give(self.open(&helper_call, "agent.started", moment).with("agent", helper), out);
        let event = EventBuilder::end(id, "model.succeeded", at, line).with("parent_id", &helper_call);
        let event = event.with("model", &response.model).with("provider", &response.provider);
        let event = event.with("output", (!response.message.is_empty()).then(|| vec![&response.message]));
        self.give(event.with("usage", response.usage).with("cost_usd", response.cost_usd), out);
        self.give(EventBuilder::end(&helper_call, "agent.succeeded", at, line), out);
    }

    pub fn withdraw_consultation(&self, id: &str, helper: &str, out: &mut Output<'_>) {
        let helper_call = format!("{id}:{helper}");
        [start_id(&helper_call), end_id(id), end_id(&helper_call)].iter().for_each(|id| out.retract(&self.run_id, id));
    }

    /// What the log's own totals hold beyond its calls. It stands for the usage that the calls before it lack.
    pub fn add_remainder(&mut self, id: &str, remainder: &Response, moment: Moment, out: &mut Output<'_>) {
        if !remainder.usage.has_tokens() {
            return;
        }
        self.give_reply(out);
        self.pass(moment);
        let event = EventBuilder::end(id, "span.succeeded", moment.at, moment.line)
            .with("parent_id", &self.agent_call)
            .with("span", "usage stated only as a total")
            .with("remainder", true)
            .with("model", &remainder.model)
            .with("provider", &remainder.provider);
        self.give(event.with("usage", remainder.usage).with("cost_usd", remainder.cost_usd), out);
    }

    /// Takes a list of tools as OpenAI or Anthropic declare them.
    pub fn declare_tools(&mut self, tools: Option<Json<'_>>) {
        let declared = |tool: Json<'_>| {
            let tool = tool.get("function").unwrap_or(tool);
            let name = first_of(tool, &["name", "type"]);
            Object::default().with("name", name).with("parameters", first_of(tool, &["parameters", "input_schema"]))
        };
        self.declared_tools = tools.into_iter().flat_map(Json::items).map(declared).collect();
    }
}
