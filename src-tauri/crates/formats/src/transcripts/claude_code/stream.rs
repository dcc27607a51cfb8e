//! What `claude -p --output-format stream-json` prints: a transcript's messages, with no prompt and almost no times.

use std::collections::BTreeMap;

use rastro_model::Json;
use rastro_model::message::text_of;
use rastro_model::object::{Object, items_of, owned_text};

use super::thread::{Line, Thread};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::transcripts::{About, Ledger, Outcome, Response, Seen, is_true};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "claude-stream",
    title: "claude -p",
    recognises: |frame| {
        let is_line = match frame.text("type").as_deref() {
            Some("system") => frame.text("subtype").as_deref() == Some("init"),
            Some("assistant" | "user") => frame.get("message").is_some_and(|message| message.get("role").is_some()),
            Some("result") => frame.has("subtype") && frame.has("num_turns"),
            _ => false,
        };
        is_line && frame.has("session_id") && !frame.has("sessionId")
    },
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(Stream::default()),
};

/// Kinds of line that only show progress, or repeat others.
const BOOKKEEPING: &[&str] =
    &["stream_event", "thinking_tokens", "tool_progress", "task_started", "task_progress", "task_updated"];

#[derive(Default)]
struct Stream {
    sessions: BTreeMap<String, Session>,
    latest: Option<String>,
    seen: Seen,
}

struct Session {
    main: Thread,
    /// By the call that started each.
    agents: BTreeMap<String, Thread>,
    ledger: Ledger,
    /// What the processes before this one cost, and this one so far.
    cost_usd: (f64, f64),
}

impl Translator for Stream {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let kind = frame.text("type").ok_or("the record has no `type`")?;
        let id = owned_text(frame.get("session_id")).or(self.latest.clone()).ok_or("the record has no `session_id`")?;
        self.latest = Some(id.clone());
        if self.seen.is_new(frame.json.raw()) {
            let kind = frame.text("subtype").filter(|_| kind == "system").unwrap_or(kind);
            self.sessions.entry(id).or_insert_with_key(|id| Session::new(id, out)).record(&kind, frame, out);
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        for session in self.sessions.values_mut() {
            session.main.flush(out);
            session.agents.values_mut().for_each(|thread| thread.flush(out));
        }
    }
}

impl Session {
    /// The session's transcript may be in the library too, and has the session's id for its run.
    fn new(id: &str, out: &mut Output<'_>) -> Self {
        out.count_record();
        let mut main = Thread::new(&format!("{id}-stream"), None, About::of(super::FORMAT.title, Some(id)));
        main.conversation.is_untimed = true;
        Self { main, agents: BTreeMap::new(), ledger: Ledger::default(), cost_usd: (0.0, 0.0) }
    }

    fn record(&mut self, kind: &str, frame: &Frame<'_>, out: &mut Output<'_>) {
        let id = owned_text(frame.get("uuid")).unwrap_or_else(|| format!("line-{:016x}", frame.json.fingerprint()));
        let line = Line { id: &id, frame, moment: self.main.conversation.moment(None, frame.line) };
        if kind == "init" {
            let about = &mut self.main.conversation.about;
            (about.cwd, about.version) = (owned_text(frame.get("cwd")), owned_text(frame.get("claude_code_version")));
            about.meta = Object::rest(frame.json, &["type", "subtype", "uuid", "session_id"]);
            return;
        } else if kind == "result" {
            return self.conclude(line, out);
        }
        let thread = match owned_text(frame.get("parent_tool_use_id")) {
            Some(call_id) => {
                self.main.start_agent(&call_id, &call_id, out);
                self.agents.entry(call_id).or_insert_with_key(|call_id| self.main.sub_agent(call_id))
            }
            None => &mut self.main,
        };
        if !thread.record(kind, line, out) && !BOOKKEEPING.contains(&kind) {
            thread.conversation.keep(kind, Object::rest(frame.json, &["uuid", "session_id"]).json(), frame.line, out);
        }
        thread.conversation.reply.iter().for_each(|reply| self.ledger.count(reply));
    }

    /// The lines leave out some requests and most output. Only `modelUsage` has it all.
    fn conclude(&mut self, Line { id, frame, moment }: Line<'_>, out: &mut Output<'_>) {
        let conversation = &mut self.main.conversation;
        for (model, total) in frame.get("modelUsage").into_iter().flat_map(Json::entries) {
            let usage = self.ledger.remainder(&model, Usage::read(total));
            let remainder = Response { model: Some(model.to_string()), usage, ..Response::default() };
            conversation.add_remainder(&format!("{id}-{model}"), &remainder, moment, out);
        }
        if let Some(cost) = frame.get("total_cost_usd").and_then(Json::as_f64) {
            let (earlier, latest) = self.cost_usd;
            self.cost_usd = (if cost < latest { earlier + latest } else { earlier }, cost);
            conversation.about.cost_usd = Some(self.cost_usd.0 + cost);
        }
        let (subtype, words) = (frame.text("subtype").unwrap_or_default(), owned_text(frame.get("result")));
        if is_true(frame.get("is_error")) || subtype != "success" {
            let error = words.or(items_of(frame.json, "errors").next().map(text_of)).unwrap_or(subtype.into());
            conversation.fail(id, &error, moment, out);
        } else {
            let meta = Object::rest(frame.json, &["uuid", "session_id", "result"]);
            conversation.note(id, "log.line", Object::default().with("kind", "result").with("meta", meta), moment, out);
            conversation.answer = words.or(conversation.answer.take());
            conversation.outcome = Some(Outcome::Ended);
        }
    }
}
