//! What `codex exec --json` prints: items, with no prompt, model or times, and a running total of tokens.

use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message, ToolCall};
use rastro_model::object::{Object, Raw, owned_text};

use super::tools::finished_work;
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::required_id;
use crate::transcripts::{About, Conversation, Ending, Ledger, Outcome, Response, ToolResult};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "codex-exec",
    title: "codex exec",
    recognises: |frame| frame.text("type").as_deref() == Some("thread.started") && frame.has("thread_id"),
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(Exec::default()),
};

#[derive(Default)]
struct Exec {
    /// The latest is last. `codex exec resume` starts a thread again, and numbers its items anew.
    threads: Vec<Thread>,
}

struct Thread {
    conversation: Conversation,
    ledger: Ledger,
    /// What the model has said since its last tool call.
    said: Message,
    steps: u64,
}

impl Translator for Exec {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let kind = frame.text("type").ok_or("the record has no `type`")?;
        if kind == "thread.started" {
            let id = required_id("thread_id", frame.get("thread_id"))?;
            let known =
                self.threads.iter().rposition(|thread| thread.conversation.about.session_id.as_ref() == Some(&id));
            let thread = known.map_or_else(|| Thread::new(&id), |place| self.threads.remove(place));
            self.threads.push(thread);
            return Ok(());
        }
        self.threads.last_mut().ok_or("the record comes before `thread.started`")?.record(&kind, frame, out);
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        self.threads.iter_mut().for_each(|thread| thread.conversation.flush(out));
    }
}

impl Thread {
    /// The thread's rollout may be in the library too, and has the thread's id for its run.
    fn new(id: &str) -> Self {
        let mut conversation = Conversation::new(&format!("{id}-exec"), None, super::FORMAT.title);
        (conversation.about, conversation.is_untimed) = (About::of(super::FORMAT.title, Some(id)), true);
        Self { conversation, ledger: Ledger::default(), said: Message::default(), steps: 0 }
    }

    fn record(&mut self, kind: &str, frame: &Frame<'_>, out: &mut Output<'_>) {
        let conversation = &mut self.conversation;
        let (moment, item) = (conversation.moment(None, frame.line), frame.get("item").unwrap_or(Json::NULL));
        let (item_id, text) = (item.text("id").unwrap_or_default(), item.text("text").unwrap_or_default());
        match (kind, &*item.text("type").or(item.text("item_type")).unwrap_or_default()) {
            ("turn.started", _) => (conversation.answer, conversation.outcome) = (None, None),
            ("turn.completed", _) => {
                (self.steps, self.said) = (self.steps + 1, Message::default());
                let usage = self.ledger.remainder("", frame.get("usage").map(Usage::read).unwrap_or_default());
                let remainder = Response { usage, ..Response::default() };
                conversation.add_remainder(&format!("usage-{}", self.steps), &remainder, moment, out);
                conversation.outcome = Some(Outcome::Ended);
            }
            ("turn.failed", _) => {
                let error = owned_text(frame.json.path(&["error", "message"])).unwrap_or_default();
                (self.steps, self.said) = (self.steps + 1, Message::default());
                conversation.fail(&format!("error-{}", self.steps), &error, moment, out);
            }
            ("item.completed", word @ ("reasoning" | "agent_message" | "assistant_message")) => {
                self.steps += u64::from(self.said.is_empty());
                (if word == "reasoning" { Message::think } else { Message::say })(&mut self.said, &text);
                let response = Response {
                    message: Message { role: ASSISTANT.into(), ..self.said.clone() },
                    ..Response::default()
                };
                conversation.respond(&format!("model-{}", self.steps), response, moment, out);
            }
            (_, word @ ("command_execution" | "file_change" | "mcp_tool_call" | "collab_tool_call" | "web_search")) => {
                let (call, result) = if word == "web_search" { search(item) } else { finished_work(item) };
                self.said = Message::default();
                if conversation.tools.get(&item_id).is_none() {
                    conversation.request_tool(&item_id, call, moment, out);
                }
                if kind == "item.completed" {
                    let end = conversation.moment(None, frame.line);
                    conversation.end_tool(&item_id, result, end, out);
                }
            }
            ("item.started" | "item.updated", _) => {}
            (_, "") => conversation.keep(kind, frame.json, frame.line, out),
            (_, word) => conversation.keep(word, item, frame.line, out),
        }
    }
}

fn search(item: Json<'_>) -> (ToolCall, ToolResult) {
    let args = Some(Raw::of(Object::rest(item, &["id", "type"])));
    (ToolCall { id: None, name: "web_search".into(), args }, ToolResult::default().ended(Ending::Succeeded))
}
