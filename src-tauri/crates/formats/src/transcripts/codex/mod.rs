//! The rollouts of Codex CLI. A model call shows only as a change in the running count of tokens.

pub mod exec;
mod lineage;
mod replies;
mod tools;

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::message::{Message, SYSTEM, USER, text_of};
use rastro_model::object::{Object, first_of, owned_text};

use self::lineage::{Lineage, Origin};
use self::replies::{Replies, Sent};
use super::inserted::typed_words;
use super::{About, Conversation, Moment, Seen, subagent};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{required_id, required_time};
use crate::usage::service_tier;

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

/// Kinds of record that only repeat others.
const REPEATS: &[&str] = &[
    "agent_message",
    "agent_reasoning",
    "agent_reasoning_raw_content",
    "collab_agent_spawn_end",
    "collab_close_end",
    "collab_waiting_end",
    "context_compacted",
    "image_generation_end",
    "mcp_tool_call_end",
    "session_meta",
    "token_usage_record",
    "user_message",
    "web_search_end",
];

#[derive(Default)]
struct Codex {
    rollout: Option<Rollout>,
    seen: Seen,
}

#[derive(Default)]
struct Rollout {
    conversation: Conversation,
    thread_id: String,
    lineage: Lineage,
    replies: Replies,
    /// The id of the turn that is running, and whether it has had its prompt.
    turn: Option<(String, bool)>,
    /// What lines of their own have said of a call before its result came.
    noted: HashMap<String, tools::Noted>,
}

impl Translator for Codex {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let kind = frame.text("type").ok_or("the record has no `type`")?;
        if !self.seen.is_new(frame.json.raw()) {
            return Ok(());
        } else if !matches!(&*kind, "session_meta" | "turn_context" | "response_item" | "event_msg" | "compacted") {
            let rollout = self.rollout.as_mut().filter(|_| !REPEATS.contains(&&*kind));
            rollout.into_iter().for_each(|rollout| rollout.conversation.keep(&kind, frame.json, frame.line, out));
            return Ok(());
        }
        let payload = frame.get("payload").ok_or("the record has no `payload`")?;
        let moment = Moment { at: required_time("timestamp", frame.get("timestamp"))?, line: frame.line };
        let rollout = match &mut self.rollout {
            Some(rollout) => rollout,
            None if kind == "session_meta" => {
                self.rollout = Some(Rollout::new(payload, moment, out)?);
                return Ok(());
            }
            None => {
                let conversation = Conversation::new(&out.default_run_id(), None, FORMAT.title);
                self.rollout.insert(Rollout { conversation, ..Rollout::default() })
            }
        };
        rollout.take_settings(&kind, payload);
        match rollout.lineage.origin(frame, payload, moment.at, out) {
            Origin::Copied | Origin::Held => {
                out.count_record();
                rollout.replies.take_total(payload);
            }
            Origin::Own(held) => {
                for (text, line) in held {
                    let held = Frame::of(Json::trusted(&text), line);
                    rollout.record(&held, Moment { at: required_time("timestamp", held.get("timestamp"))?, line }, out);
                }
                rollout.record(frame, moment, out);
            }
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        let Some(rollout) = &mut self.rollout else { return };
        rollout.lineage.describe(&mut rollout.conversation.relatives, out);
        rollout.conversation.flush(out);
        rollout.lineage.flush(out);
    }
}

impl Rollout {
    fn new(meta: Json<'_>, moment: Moment, out: &mut Output<'_>) -> Result<Self, String> {
        let thread_id = required_id("payload.id", meta.get("id"))?;
        let spawned_by = meta.path(&["source", "subagent", "thread_spawn", "parent_thread_id"]);
        let parent_id = owned_text(spawned_by.or(meta.get("parent_thread_id")));
        let mut conversation = match &parent_id {
            Some(parent_id) => {
                let name = owned_text(first_of(meta, &["agent_nickname", "agent_role"])).unwrap_or("sub-agent".into());
                subagent::join(&thread_id, &name, parent_id, out)
            }
            None => Conversation::new(&thread_id, None, FORMAT.title),
        };
        conversation.about = About {
            cwd: owned_text(meta.get("cwd")),
            branch: owned_text(meta.path(&["git", "branch"])),
            version: owned_text(meta.get("cli_version")),
            meta: Object::rest(meta, &["id", "cli_version"]),
            ..About::of(FORMAT.title, Some(parent_id.as_ref().unwrap_or(&thread_id)))
        };
        let lineage = Lineage::new(meta, [&thread_id, &conversation.run_id], parent_id.as_deref(), moment.at, out);
        lineage.describe(&mut conversation.relatives, out);
        let replies = Replies { provider: owned_text(meta.get("model_provider")), ..Replies::default() };
        Ok(Self { conversation, thread_id, lineage, replies, ..Self::default() })
    }

    /// An id for a record that has none. It is apart from those of the other files of its run.
    fn id(&self, word: &str, moment: Moment) -> String {
        format!("{word}-{}-{}", self.short_id(), moment.at.millis())
    }

    fn reply_id(&self, number: u64) -> String {
        format!("model-{}-{}{number}", self.short_id(), self.lineage.page)
    }

    fn short_id(&self) -> &str {
        &self.thread_id[self.thread_id.ceil_char_boundary(self.thread_id.len().saturating_sub(8))..]
    }

    fn take_settings(&mut self, kind: &str, payload: Json<'_>) {
        let Some(settings) = payload.get("thread_settings").or((kind == "turn_context").then_some(payload)) else {
            return;
        };
        let replies = &mut self.replies;
        replies.model = owned_text(settings.get("model")).or(replies.model.take());
        replies.provider = owned_text(settings.get("model_provider_id")).or(replies.provider.take());
        if kind != "turn_context" || settings.get("service_tier").is_some() {
            replies.service_tier = settings.text("service_tier").and_then(|tier| service_tier(&tier));
        }
    }

    fn record(&mut self, record: &Frame<'_>, moment: Moment, out: &mut Output<'_>) {
        let (kind, payload) = (record.text("type").unwrap_or_default(), record.get("payload").unwrap_or(Json::NULL));
        let word = payload.text("type").unwrap_or(kind.clone());
        match (&*kind, &*word) {
            ("turn_context", _) | (_, "task_started" | "turn_started") => {
                let id = owned_text(payload.get("turn_id"));
                if id.as_ref() != self.turn.as_ref().map(|(id, _)| id) {
                    self.turn = id.map(|id| (id, false));
                }
            }
            ("compacted", _) => self.conversation.compact(&self.id("compacted", moment), None, moment, out),
            ("response_item", "message") if payload.text("role").as_deref() != Some("assistant") => {
                self.hear(payload, moment, out);
            }
            ("response_item", "agent_message") | (_, "inter_agent_communication") => {
                let message = Message::of(SYSTEM, payload.get("content").unwrap_or(Json::NULL));
                self.replies.sent = Some((Sent::Prompt, moment.at));
                if self.conversation.agent_call.is_some() && !self.conversation.has_begun() {
                    self.conversation.prompt(&self.id("prompt", moment), &message.text(), message, moment, out);
                } else {
                    self.conversation.tell(message, Some(moment));
                }
            }
            ("response_item", _) if word.ends_with("_output") => self.result(payload, moment, out),
            ("response_item", _) if word.ends_with("_call") || matches!(&*word, "message" | "reasoning") => {
                self.model_item(&word, payload, moment, out);
            }
            (_, "token_count") => self.count(payload, moment, out),
            (_, "exec_command_end" | "patch_apply_end") => self.work_ended(payload, moment, out),
            (_, "sub_agent_activity") => self.agent_activity(payload, moment, out),
            (_, "item_completed") => self.item_completed(payload, moment, out),
            (_, "turn_aborted") => {
                self.turn = None;
                self.conversation.interrupt(&self.id("abort", moment), moment, out);
            }
            (_, "error") => self.fail(payload, moment, out),
            (_, "task_complete" | "turn_complete") => {
                self.turn = None;
                payload.get("error").into_iter().for_each(|error| self.fail(error, moment, out));
            }
            _ if REPEATS.contains(&&*word) => {}
            _ => self.conversation.keep(&word, record.json, moment.line, out),
        }
    }

    fn hear(&mut self, item: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let message = Message::of(USER, item.get("content").unwrap_or(Json::NULL));
        let mut typed = message.clone();
        // Tags of their own stand around each picture.
        typed.parts.retain(|part| {
            !matches!(part, rastro_model::message::Part::Text(text) if text.starts_with("<image") || text == "</image>")
        });
        let text = typed.text();
        let words = typed_words(&text);
        if item.text("role").as_deref() != Some(USER) || is_injected(words) {
            return self.conversation.tell(Message { role: SYSTEM.into(), ..message }, Some(moment));
        }
        self.replies.sent = Some((Sent::Prompt, moment.at));
        let is_running = self.turn.as_mut().is_some_and(|(_, was_prompted)| std::mem::replace(was_prompted, true));
        // Codex marks where a turn ends. A message before that steers it, even one that follows a first answer.
        if is_running {
            self.conversation.answer = None;
            self.conversation.queue(&self.id("queued", moment), words, moment, out);
            self.conversation.pass_on(message, Some(moment));
        } else {
            self.conversation.prompt(&self.id("prompt", moment), words, message, moment, out);
        }
    }

    fn fail(&mut self, error: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        self.conversation.fail(&self.id("error", moment), &text_of(error.get("message").unwrap_or(error)), moment, out);
    }
}

/// Context that Codex sends in the person's name.
fn is_injected(text: &str) -> bool {
    let last_tag = text.strip_suffix('>').and_then(|rest| rest.rsplit_once("</")).map(|(_, tag)| tag);
    let is_tagged = text.starts_with('<') && last_tag.is_some_and(|tag| tag.contains('_') || tag == "skill");
    let starts = ["# AGENTS.md instructions", "Warning: apply_patch was requested", "Warning: The maximum number of"];
    text.is_empty() || is_tagged || starts.iter().any(|start| text.starts_with(start))
}
