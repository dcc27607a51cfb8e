//! The lines of one agent: the main one, or a sub-agent.

use foldhash::{HashMap, HashSet};
use rastro_model::Json;
use rastro_model::message::{Message, SYSTEM, USER, text_of};
use rastro_model::object::{Object, items_of, owned_text};

use super::queue::Queue;
use super::results::EarlyResult;
use super::{ENVELOPE, FORMAT};
use crate::frame::Frame;
use crate::output::Output;
use crate::transcripts::inserted::{tagged, typed_words};
use crate::transcripts::{About, Conversation, Moment, Response, is_true, subagent};
use crate::usage::Usage;

/// The provider's ids of messages are longer. A gateway's may be the same in two agents of a session.
const UNIQUE_ID_LEN: usize = 20;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub id: &'a str,
    pub frame: &'a Frame<'a>,
    pub moment: Moment,
}

impl Line<'_> {
    /// What it holds besides its message.
    pub fn meta(self) -> Object {
        self.frame.rest(&[ENVELOPE, &["type", "timestamp", "message", "toolUseResult", "tool_use_result"]].concat())
    }
}

#[derive(Default)]
pub struct Thread {
    pub conversation: Conversation,
    pub(super) queue: Queue,
    pub(super) early_results: HashMap<String, EarlyResult>,
    pub(super) background_agents: HashSet<String>,
    /// A slash command, which is a prompt only if the model answers it.
    command: Option<(String, String, Moment)>,
    /// Each id of a message, with the request that last had it and the number of requests that did.
    requests: HashMap<String, (Option<String>, u64)>,
    /// The id of the latest message, and what has come since its last line.
    latest: (String, Since),
    is_interrupted: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Since {
    #[default]
    Nothing,
    Result,
    Prompt,
}

impl Thread {
    pub fn new(session: &str, agent_id: Option<&str>, about: About) -> Self {
        let name = if agent_id.is_some() { "sub-agent" } else { FORMAT.title };
        let mut conversation = Conversation::new(session, agent_id.map(subagent::call_id), name);
        conversation.about = about;
        Self { conversation, ..Self::default() }
    }

    pub fn sub_agent(&self, agent_id: &str) -> Self {
        let Conversation { run_id, about, relatives, is_untimed, .. } = &self.conversation;
        let mut thread = Self::new(run_id, Some(agent_id), about.clone());
        thread.conversation.relatives.copies.clone_from(&relatives.copies);
        thread.conversation.is_untimed = *is_untimed;
        thread
    }

    /// Tells whether the line is of a kind that it knows.
    pub fn record(&mut self, kind: &str, line: Line<'_>, out: &mut Output<'_>) -> bool {
        let Line { id, frame, moment } = line;
        match (kind, frame.get("message")) {
            ("user", Some(message)) => self.user(line, message, out),
            ("assistant", Some(message)) => self.assistant(line, message, out),
            ("queue-operation", _) => self.queue_operation(line, out),
            ("queued_command", _) => self.queued_command(line, out),
            ("compact_boundary", _) => {
                let before = frame.json.path(&["compactMetadata", "preTokens"]);
                self.conversation.compact(
                    id,
                    before.or(frame.json.path(&["compact_metadata", "pre_tokens"])),
                    moment,
                    out,
                );
            }
            ("microcompact_boundary", _) => {
                self.conversation.note(id, "context.compacted", Object::default().with("partial", true), moment, out);
            }
            _ => return false,
        }
        true
    }

    pub fn flush(&mut self, out: &mut Output<'_>) {
        self.conversation.flush(out);
    }

    /// A turn has begun, and has not ended with an answer, an error or an interruption.
    pub(super) fn is_working(&self) -> bool {
        let Conversation { answer, outcome, .. } = &self.conversation;
        self.conversation.has_begun()
            && !self.is_interrupted
            && outcome.is_none()
            && (answer.is_none() || !self.has_stopped())
    }

    /// The model has said that its answer is whole, or was never asked.
    pub(super) fn has_stopped(&self) -> bool {
        let Conversation { answer, reply, outcome, .. } = &self.conversation;
        let has_reason = reply.as_ref().is_some_and(|reply| reply.response.stop_reason.is_some());
        !self.conversation.has_begun() || self.is_interrupted || outcome.is_some() || answer.is_some() && has_reason
    }

    fn user(&mut self, line: Line<'_>, message: Json<'_>, out: &mut Output<'_>) {
        let Line { id, frame, moment } = line;
        let content = message.get("content").unwrap_or(Json::NULL);
        let (results, others): (Vec<_>, Vec<_>) =
            content.items().partition(|block| block.text("type").as_deref() == Some("tool_result"));
        let has_results = !results.is_empty();
        for block in results {
            self.latest.1 = Since::Result;
            self.result(line, block, out);
        }
        let mut message = Message::new(USER, "");
        for part in if has_results { others } else { vec![content] } {
            message.add(part, &mut Vec::new());
        }
        let text = message.text();
        let words = typed_words(&text);
        let origin = frame.path(&["origin", "kind"]).and_then(Json::as_str);
        let is_inserted = match origin.as_deref() {
            Some(origin) => !matches!(origin, "human" | "channel"),
            None => ["isMeta", "isCompactSummary", "isSynthetic"].into_iter().any(|key| is_true(frame.get(key))),
        };
        if words.starts_with("[Request interrupted by user") {
            self.is_interrupted = true;
            self.conversation.interrupt(id, moment, out);
        } else if let Some(name) = tagged(words, "command-name").filter(|_| words.starts_with("<command-")) {
            let args = tagged(words, "command-args").unwrap_or_default();
            let command = format!("/{} {}", name.trim().trim_start_matches('/'), args.trim());
            self.end_local_command();
            self.command = Some((id.into(), command.trim_end().into(), moment));
        } else if is_inserted || words.is_empty() || words.starts_with("Caveat: The messages below") {
            if text.starts_with("<local-command-std") {
                self.end_local_command();
            }
            self.notice(&text, moment, out);
            self.conversation.tell(Message { role: SYSTEM.into(), ..message }, Some(moment));
        } else if has_results {
            self.steer(id, message, moment, out);
        } else {
            self.end_local_command();
            (self.is_interrupted, self.latest.1) = (false, Since::Prompt);
            self.leave_queue(&text, out);
            self.conversation.prompt(id, words, message, moment, out);
        }
    }

    /// The last slash command, such as `/model`, asked nothing of the model, so it starts no turn.
    fn end_local_command(&mut self) {
        if let Some((_, command, _)) = self.command.take() {
            self.conversation.tell(Message::new(SYSTEM, command), None);
        }
    }

    fn assistant(&mut self, line: Line<'_>, message: Json<'_>, out: &mut Output<'_>) {
        let (Line { id, frame, moment }, message) = (line, &Frame::of(message, line.moment.line));
        let (model, content) = (owned_text(message.get("model")), message.get("content").unwrap_or(Json::NULL));
        let is_error = is_true(frame.get("isApiErrorMessage"));
        if model.as_deref() == Some("<synthetic>") && !is_error {
            return;
        }
        if let Some((id, command, moment)) = self.command.take() {
            self.latest.1 = Since::Prompt;
            self.conversation.prompt(&id, &command, Message::new(USER, &command), moment, out);
        }
        if is_error {
            return self.conversation.fail(id, &text_of(content), moment, out);
        }
        let (usage, stop_reason) = (message.get("usage").map(Usage::read), owned_text(message.get("stop_reason")));
        let reply_id = self.reply_id(line, message, usage, stop_reason.as_deref());
        self.is_interrupted = false;
        self.deliver_removed(moment, out);
        self.deliver_orphans(moment);

        let reply = self.conversation.reply(&reply_id, model.clone(), moment, out);
        reply.end = moment;
        let response = &mut reply.response;
        let known_calls = response.message.tool_calls().count();
        response.message.add(content, &mut Vec::new());
        // Each line repeats the usage so far, so the one with the most output has it all.
        response.usage = usage.filter(|usage| usage.output >= response.usage.output).unwrap_or(response.usage);
        response.cost_usd = frame.get("costUSD").and_then(Json::as_f64).or(response.cost_usd);
        response.stop_reason = stop_reason.or(response.stop_reason.take());
        response.meta = line.meta().with("message", message.rest(&["id", "type", "role", "model", "content"]));

        // The provider runs its own tools within the model call.
        let is_local = |call_id: &String| !call_id.starts_with("srvtoolu_");
        let asks = response.message.tool_calls().any(|call| call.id.as_ref().is_some_and(is_local));
        let is_answer = !asks && response.stop_reason.as_deref() != Some("tool_use");
        let calls: Vec<_> = response.message.tool_calls().skip(known_calls).cloned().collect();
        self.conversation.answer = Some(response.message.text()).filter(|text| is_answer && !text.is_empty());
        self.side_calls(&reply_id, model, message, moment, out);
        for call in calls {
            if let Some(call_id) = call.id.clone().filter(is_local) {
                self.conversation.request_tool(&call_id, call, moment, out);
                self.take_early_result(&call_id, out);
            }
        }
    }

    /// The id of the model call that a line belongs to. A gateway may give several calls one id.
    fn reply_id(&mut self, line: Line<'_>, message: &Frame<'_>, usage: Option<Usage>, stop: Option<&str>) -> String {
        let request = owned_text(line.frame.get("requestId").or(line.frame.get("request_id")));
        let id = owned_text(message.get("id")).or(request.clone()).unwrap_or(line.id.into());
        let (latest, since) = std::mem::replace(&mut self.latest, (id.clone(), Since::Nothing));
        let differs = |response: &Response| {
            let has_other_reason = response.stop_reason.as_deref().zip(stop).is_some_and(|(was, is)| was != is);
            has_other_reason || usage.is_some_and(|usage| usage.input != response.usage.input)
        };
        let is_further = latest != id
            || since == Since::Prompt
            || since == Since::Result && self.conversation.reply.as_ref().is_some_and(|reply| differs(&reply.response));
        let (last_request, uses) = self.requests.entry(id.clone()).or_default();
        if *uses == 0 || if request.is_some() { *last_request != request } else { is_further } {
            (*last_request, *uses) = (request, *uses + 1);
        }
        let scope = self.conversation.agent_call.as_ref().filter(|_| id.len() < UNIQUE_ID_LEN);
        let id = scope.map_or(id.clone(), |agent_call| format!("{agent_call}-{id}"));
        if *uses == 1 { id } else { format!("{id}#{uses}") }
    }

    /// An advisor's work, and a compaction on the server, are billed outside the message's totals.
    fn side_calls(
        &mut self,
        id: &str,
        model: Option<String>,
        message: &Frame<'_>,
        moment: Moment,
        out: &mut Output<'_>,
    ) {
        for (index, iteration) in items_of(message.get("usage").unwrap_or(Json::NULL), "iterations").enumerate() {
            let helper = match iteration.text("type").as_deref() {
                Some("advisor_message") => "advisor",
                Some("compaction") => "compaction",
                _ => continue,
            };
            let model = owned_text(iteration.get("model")).or(model.clone());
            let response = Response { model, usage: Usage::read(iteration), ..Response::default() };
            self.conversation.consult(&format!("{id}-{index}"), helper, &response, moment, out);
        }
    }
}
