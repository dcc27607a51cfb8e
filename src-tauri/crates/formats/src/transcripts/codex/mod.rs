//! The rollouts of Codex CLI. A model call shows only as a change in the running count of tokens.

mod tools;

use foldhash::HashMap;
use rastro_model::message::{Message, SYSTEM, USER, text_of};
use rastro_model::object::{Object, Raw, first_of, owned_text};
use rastro_model::{Json, Timestamp};

use super::{Conversation, Moment, Seen, ToolResult, subagent};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{required_id, required_time};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "codex",
    title: "Codex CLI",
    recognises: |frame| {
        frame.has("payload")
            && matches!(frame.text("type").as_deref(), Some("session_meta" | "response_item" | "turn_context"))
    },
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(Codex::default()),
};

/// Lines written within this many milliseconds of each other were written at once.
const BURST_MS: i64 = 50;
/// A fork starts with a copy of its parent's lines, all stamped within this time.
const REPLAY_MS: i64 = 1000;

#[derive(Default)]
struct Codex {
    conversation: Option<Conversation>,
    session_id: String,
    model: Option<String>,
    replies: u64,
    /// The running count, once one was seen.
    total: Option<Usage>,
    /// What the model has been sent since the latest reply, and when.
    sent: Option<(Sent, Timestamp)>,
    /// Exit codes that came before their result.
    exit_codes: HashMap<String, i64>,
    replay: Option<Replay>,
    seen: Seen,
}

#[derive(Clone, Copy, PartialEq)]
enum Sent {
    Prompt,
    Result,
}

struct Replay {
    since: Timestamp,
    /// The copy ends with the fork's own first prompt.
    prompt: Option<(String, Moment)>,
}

impl Translator for Codex {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let kind = frame.text("type").ok_or("the record has no `type`")?;
        if !matches!(&*kind, "session_meta" | "turn_context" | "response_item" | "event_msg" | "compacted") {
            return Ok(());
        }
        let payload = frame.get("payload").ok_or("the record has no `payload`")?;
        let moment = Moment { at: required_time("timestamp", frame.get("timestamp"))?, line: frame.line };
        if !self.seen.is_new(frame.json.raw()) {
            return Ok(());
        }
        let mut conversation = match self.conversation.take() {
            Some(conversation) => conversation,
            None if kind == "session_meta" => self.begin(payload, out)?,
            None => Conversation::new(&out.default_run_id(), None, FORMAT.title),
        };
        if let Some(Replay { prompt: Some((text, moment)), .. }) =
            self.replay.take_if(|replay| moment.at.millis_since(replay.since) > REPLAY_MS)
        {
            conversation.prompt(&self.id("prompt", moment), text, moment, out);
        }
        match (&*kind, &*payload.text("type").unwrap_or_default()) {
            ("session_meta", _) if payload.text("id").is_some_and(|id| id != self.session_id) => {
                self.replay = Some(Replay { since: moment.at, prompt: None });
            }
            ("turn_context", _) => self.model = owned_text(payload.get("model")).or(self.model.take()),
            ("event_msg", "token_count") => self.count(&mut conversation, payload, moment, out),
            (_, word) if let Some(replay) = &mut self.replay => {
                let text = payload.get("content").map(text_of).filter(|text| word == "message" && !is_injected(text));
                if let Some(text) = text.filter(|_| payload.text("role").as_deref() == Some(USER)) {
                    replay.prompt = Some((text, moment));
                }
            }
            ("response_item", word) => self.item(&mut conversation, word, payload, moment, out),
            ("event_msg", "exec_command_end") => {
                let code = owned_text(payload.get("call_id")).zip(payload.get("exit_code").and_then(Json::as_i64));
                self.exit_codes.extend(code.filter(|(call_id, _)| conversation.open_tools.contains_key(call_id)));
            }
            ("event_msg", "turn_aborted") => conversation.interrupt(&self.id("abort", moment), moment, out),
            ("event_msg", "error") => {
                conversation.answer = None;
                conversation.note(
                    &self.id("error", moment),
                    "turn.failed",
                    payload.text("message").as_deref(),
                    moment,
                    out,
                );
            }
            ("compacted", _) => {
                conversation.note(&self.id("compacted", moment), "context.compacted", None, moment, out)
            }
            _ => {}
        }
        self.conversation = Some(conversation);
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        self.conversation.iter_mut().for_each(|conversation| conversation.flush(out));
    }
}

impl Codex {
    /// A sub-agent's events go to its parent's run, whether or not that is read.
    fn begin(&mut self, about: Json<'_>, out: &mut Output<'_>) -> Result<Conversation, String> {
        self.session_id = required_id("payload.id", about.get("id"))?;
        let spawn = about.path(&["source", "subagent", "thread_spawn"]);
        let mut conversation = match spawn.and_then(|spawn| owned_text(spawn.get("parent_thread_id"))) {
            Some(parent) => {
                let run_id = out.linked_run(&format!("codex {parent}")).unwrap_or(parent);
                out.link(&format!("codex {}", self.session_id), "", &run_id);
                let name = owned_text(first_of(about, &["agent_nickname", "agent_role"])).unwrap_or("sub-agent".into());
                Conversation::new(&run_id, Some(subagent::call_id(&self.session_id)), &name)
            }
            None => Conversation::new(&self.session_id, None, FORMAT.title),
        };
        conversation.labels = Object::default()
            .with("agent", FORMAT.title)
            .with("project", about.text("cwd").as_ref().and_then(|folder| folder.rsplit(['/', '\\']).next()))
            .with("branch", about.path(&["git", "branch"]))
            .with("version", about.get("cli_version"));
        conversation.meta = Object::rest(about, &["id", "cli_version"]);
        Ok(conversation)
    }

    /// An id for a record that has none. It is apart from those of the other files of its run.
    fn id(&self, word: &str, moment: Moment) -> String {
        self.numbered(word, moment.at.millis().unsigned_abs())
    }

    fn numbered(&self, word: &str, number: u64) -> String {
        format!(
            "{word}-{}-{number}",
            &self.session_id[self.session_id.ceil_char_boundary(self.session_id.len().saturating_sub(8))..]
        )
    }

    /// The id of the model call that a record belongs to.
    fn reply_id(&mut self, is_new: bool) -> String {
        if is_new {
            self.replies += 1;
            self.sent = None;
        }
        self.numbered("model", self.replies)
    }

    /// Some versions write the count before the items of its call, and some after.
    fn count(&mut self, conversation: &mut Conversation, payload: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let Some(total) = payload.path(&["info", "total_token_usage"]).map(Usage::read) else { return };
        let before = self.total.replace(total).unwrap_or_default();
        let grown = |now: Option<u64>, then: Option<u64>| now.map(|now| now.saturating_sub(then.unwrap_or(0)));
        let usage = payload.path(&["info", "last_token_usage"]).map(Usage::read).unwrap_or(Usage {
            reasoning: grown(total.reasoning, before.reasoning),
            input: grown(total.input, before.input),
            cached: grown(total.cached, before.cached),
            cache_write: grown(total.cache_write, before.cache_write),
            output: grown(total.output, before.output),
        });
        if total == before || !total.has_tokens() || !usage.has_tokens() || self.replay.is_some() {
            return;
        }
        let is_new = conversation.reply.as_ref().is_none_or(|reply| reply.usage.has_tokens());
        let (id, is_running) = (self.reply_id(is_new), self.sent.is_none());
        // A call that says nothing, such as a compaction, leaves the last answer standing.
        let answer = conversation.answer.clone();
        let reply = conversation.reply(&id, self.model.clone(), moment, out);
        reply.usage = usage;
        if is_running && reply.message.tool_calls().next().is_none() {
            reply.end = moment;
        }
        conversation.answer = answer;
    }

    fn item(
        &mut self,
        conversation: &mut Conversation,
        word: &str,
        item: Json<'_>,
        moment: Moment,
        out: &mut Output<'_>,
    ) {
        let role = item.text("role").unwrap_or_default();
        let text = || item.get("content").map(text_of).unwrap_or_default();
        if word.ends_with("_output") {
            self.sent = Some((Sent::Result, moment.at));
            return self.result(conversation, item, moment, out);
        } else if word == "message" && role != "assistant" {
            let text = text();
            if role != USER || is_injected(&text) {
                return conversation.tell(Message::new(SYSTEM, text), Some(moment));
            }
            self.sent = Some((Sent::Prompt, moment.at));
            return conversation.prompt(&self.id("prompt", moment), text, moment, out);
        }
        let is_call = word.ends_with("_call");
        if !is_call && !matches!(word, "message" | "reasoning") {
            return;
        }

        let is_counted = conversation.reply.as_ref().map(|reply| reply.usage.has_tokens());
        let is_new = match (is_counted, self.sent) {
            (None, _) | (_, Some((Sent::Prompt, _))) => true,
            // Results may come between the calls of one reply.
            (Some(is_counted), Some((Sent::Result, at))) => {
                !is_call || moment.at.millis_since(at) > BURST_MS && (is_counted || self.total.is_none())
            }
            (Some(_), None) => false,
        };
        let id = self.reply_id(is_new);
        let reply = conversation.reply(&id, self.model.clone(), moment, out);
        // Where the count came first, the items were written only after their tools had run.
        if !reply.usage.has_tokens() {
            reply.end = moment;
        }
        if is_call {
            let call = tools::call(word, item);
            let (call_id, start) = (call.id.clone(), Moment { at: reply.end.at, ..moment });
            let call_id = call_id.unwrap_or_else(|| format!("{id}-{}", reply.message.tool_calls().count()));
            reply.message.call(call.clone());

            conversation.request_tool(&call_id, call, start, out);
            if matches!(word, "web_search_call" | "image_generation_call") {
                conversation.end_tool(&call_id, ToolResult::default(), moment, out);
            }
        } else if word == "reasoning" {
            reply.message.think(&item.get("summary").map(text_of).unwrap_or_default());
            reply.message.think(&text());
        } else {
            reply.message.say(&text());
            conversation.answer = Some(text()).filter(|_| item.text("phase").as_deref() != Some("commentary"));
        }
    }

    fn result(&mut self, conversation: &mut Conversation, item: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let call_id = item.text("call_id").unwrap_or_default();
        let output = first_of(item, &["output", "tools"]).unwrap_or(Json::NULL);
        let unpacked = Raw::unpacked(output);
        let fields = unpacked.json();
        let tool = conversation.open_tools.get(&*call_id).filter(|tool| tool.call.name == "spawn_agent");
        if let Some((tool, agent_id)) = tool.zip(fields.text("agent_id")) {
            let agent_call = subagent::call_id(&agent_id);
            let task = tool.call.args.as_ref().and_then(|args| args.json().text("message"));
            let name = fields.text("nickname").unwrap_or("sub-agent".into());
            conversation.start_agent(
                &agent_call,
                subagent::started(&agent_call, &name, task.as_deref(), tool.start),
                Some(&call_id),
                out,
            );
            out.link(&format!("codex {agent_id}"), "", &conversation.run_id);
        }

        let result = tools::result(output, fields, self.exit_codes.remove(&*call_id));
        conversation.end_tool(&call_id, result, moment, out);
    }
}

/// Context that Codex sends in the person's name.
fn is_injected(text: &str) -> bool {
    let text = text.trim();
    let last_tag = text.strip_suffix('>').and_then(|rest| rest.rsplit_once("</")).map(|(_, tag)| tag);
    let is_tagged = text.starts_with('<') && last_tag.is_some_and(|tag| tag.contains('_') || tag == "skill");
    is_tagged || text.starts_with("# AGENTS.md instructions") || text.starts_with("Warning: apply_patch was requested")
}
