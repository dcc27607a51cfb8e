//! Claude Code's transcripts: a line for each block of a message, and a file for each session or sub-agent.

mod forks;
mod queue;
mod results;
pub mod stream;
mod thread;

use std::collections::BTreeMap;

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::message::text_of;
use rastro_model::object::{Object, owned_text};

use self::forks::Lineage;
use self::thread::{Line, Thread};
use super::{About, Moment, Seen, is_true};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{required_id, required_time};

pub const FORMAT: Format = Format {
    name: "claude-code",
    title: "Claude Code",
    recognises: |frame| {
        frame.has("sessionId") && frame.has("uuid") && frame.has("type") && !super::qwen_code::is_line(frame)
    },
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(ClaudeCode::default()),
};

/// Kinds of line that only repeat others, or hold the state of the program.
const BOOKKEEPING: &[&str] = &[
    "agent-name",
    "ai-title",
    "bash_progress",
    "bridge-session",
    "custom-title",
    "file-history-delta",
    "file-history-snapshot",
    "hook_progress",
    "last-prompt",
    "mode",
    "permission-mode",
    "task_reminder",
    "turn_duration",
];

/// What every line repeats.
const ENVELOPE: &[&str] = &[
    "uuid",
    "parentUuid",
    "sessionId",
    "session_id",
    "agentId",
    "isSidechain",
    "cwd",
    "version",
    "gitBranch",
    "userType",
    "slug",
];

#[derive(Default)]
struct ClaudeCode {
    sessions: BTreeMap<String, Session>,
    /// The session of the last line that named one, and the lines before the first.
    latest: Option<String>,
    homeless: Vec<(String, u64)>,
    seen: Seen,
}

struct Session {
    id: String,
    main: Thread,
    /// Those in this file: all of a sub-agent's own, or those that some versions write among their parent's lines.
    agents: BTreeMap<String, Thread>,
    /// For sub-agents with no id: the first line of the one that each line belongs to.
    sidechains: HashMap<String, String>,
    lineage: Lineage,
    is_renamed: bool,
}

impl Translator for ClaudeCode {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let kind = frame.text("type").ok_or("the record has no `type`")?;
        if matches!(&*kind, "user" | "assistant") {
            required_id("sessionId", frame.get("sessionId"))?;
            required_time("timestamp", frame.get("timestamp"))?;
            frame.get("message").ok_or("the record has no `message`")?;
        }
        let Some(id) = owned_text(frame.get("sessionId")).or(self.latest.clone()) else {
            self.homeless.push((frame.json.raw().into(), frame.line));
            return Ok(());
        };
        self.latest = Some(id.clone());
        let is_new = self.seen.is_new(&format!("{id} {}", frame.get("uuid").unwrap_or(frame.json).raw()));
        let session = self.sessions.entry(id.clone()).or_insert_with(|| Session::new(id));
        for (text, line) in self.homeless.drain(..) {
            session.record(&Frame::of(Json::trusted(&text), line), out);
        }
        if is_new {
            session.record(frame, out);
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        for session in self.sessions.values_mut() {
            session.main.flush(out);
            session.agents.values_mut().for_each(|thread| thread.flush(out));
            session.lineage.flush(&session.id, out);
        }
    }
}

impl Session {
    fn new(id: String) -> Self {
        let main = Thread::new(&id, None, About::of(FORMAT.title, Some(&id)));
        let (agents, sidechains, lineage) = Default::default();
        Self { id, main, agents, sidechains, lineage, is_renamed: false }
    }

    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) {
        self.describe(frame);
        let inner = |key| frame.get(key).and_then(|inner| inner.text("type"));
        let kind = inner("attachment").or(inner("data")).or(frame.text("subtype")).or(frame.text("type"));
        let kind = kind.unwrap_or_default();
        let agent_id = self.agent_id(frame, out);
        let at = required_time("timestamp", frame.get("timestamp")).ok();
        if let Some(at) = at.filter(|_| agent_id.is_none() && frame.has("uuid")) {
            let is_inherited = self.lineage.is_inherited(&self.id, frame, at, out);
            self.lineage.describe(&mut self.main.conversation.relatives);
            if is_inherited {
                return out.count_record();
            }
        }
        let id = owned_text(frame.get("uuid")).unwrap_or_else(|| format!("line-{:016x}", frame.json.fingerprint()));
        let line = at.map(|at| Line { id: &id, frame, moment: Moment { at, line: frame.line } });
        if let Some(line) = line.filter(|_| kind == "agent_progress") {
            return self.progress(line, out);
        }
        if let Some(agent_id) = agent_id.as_ref().filter(|agent_id| !self.agents.contains_key(*agent_id)) {
            out.link(&format!("own lines {} {agent_id}", self.id), "", &self.id);
        }
        let thread = self.thread(agent_id.as_deref());
        if !line.is_some_and(|line| thread.record(&kind, line, out)) && !BOOKKEEPING.contains(&&*kind) {
            thread.conversation.keep(&kind, frame.rest(ENVELOPE).json(), frame.line, out);
        }
    }

    fn describe(&mut self, frame: &Frame<'_>) {
        let about = &mut self.main.conversation.about;
        if about.cwd.is_none() && frame.has("uuid") {
            let text = |key| owned_text(frame.get(key));
            (about.cwd, about.branch, about.version) = (text("cwd"), text("gitBranch"), text("version"));
            about.meta = Object::default().with("cwd", &about.cwd);
        }
        self.is_renamed |= frame.has("customTitle");
        if let Some(title) = owned_text(frame.get(if self.is_renamed { "customTitle" } else { "aiTitle" })) {
            about.title = Some(title);
        }
    }

    fn thread(&mut self, agent_id: Option<&str>) -> &mut Thread {
        let Some(agent_id) = agent_id else { return &mut self.main };
        self.agents.entry(agent_id.into()).or_insert_with(|| self.main.sub_agent(agent_id))
    }

    /// A copy of a sub-agent's line. It leaves out the agent's words, so the agent's own file is better.
    fn progress(&mut self, line: Line<'_>, out: &mut Output<'_>) {
        let data = line.frame.get("data").unwrap_or(Json::NULL);
        let Some((agent_id, call_id)) = data.text("agentId").zip(line.frame.text("parentToolUseID")) else { return };
        self.main.start_agent(&agent_id, &call_id, out);
        let Some(copy) = data.get("message") else { return };
        if out.linked_run(&format!("own lines {} {agent_id}", self.id)).is_none() {
            let frame = Frame::of(copy, line.moment.line);
            let at = required_time("timestamp", frame.get("timestamp")).unwrap_or(line.moment.at);
            let (id, kind) = (frame.text("uuid").unwrap_or(line.id.into()), frame.text("type").unwrap_or_default());
            let line = Line { id: &id, frame: &frame, moment: Moment { at, ..line.moment } };
            self.thread(Some(&agent_id)).record(&kind, line, out);
        }
    }

    fn agent_id(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Option<String> {
        if !is_true(frame.get("isSidechain")) {
            return None;
        } else if let Some(id) = owned_text(frame.get("agentId")) {
            return Some(id);
        }
        let id = owned_text(frame.get("uuid"))?;
        let known = frame.text("parentUuid").and_then(|parent| self.sidechains.get(&*parent).cloned());
        if known.is_none() {
            // Only its task tells which call started it.
            let task = frame.json.path(&["message", "content"]).map(text_of);
            let mut idle = self.main.conversation.tools.open().filter(|(_, tool)| tool.agent_id.is_none());
            let call =
                idle.find(|(_, tool)| owned_text(tool.args().get("prompt")) == task).map(|(id, _)| id.to_owned());
            drop(idle);
            call.iter().for_each(|call_id| self.main.start_agent(&id, call_id, out));
        }
        let first = known.unwrap_or(id.clone());
        self.sidechains.insert(id, first.clone());
        Some(first)
    }
}
