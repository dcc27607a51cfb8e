//! The chats of Qwen Code: lines that look like Claude Code's, and hold Gemini's parts.

use std::collections::BTreeMap;

use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message, SYSTEM, USER};
use rastro_model::object::{Object, owned_text};

use super::{About, Conversation, Moment, Response, Seen, gemini_cli};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{required_id, required_time};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "qwen-code",
    title: "Qwen Code",
    recognises: |frame| frame.has("sessionId") && frame.has("uuid") && is_line(frame),
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(Qwen::default()),
};

/// Whether a line has what no line of Claude Code has.
pub(super) fn is_line(frame: &Frame<'_>) -> bool {
    frame.has("systemPayload") || frame.get("message").is_some_and(|message| message.get("parts").is_some())
}

#[derive(Default)]
struct Qwen {
    sessions: BTreeMap<String, Session>,
    seen: Seen,
}

struct Session {
    conversation: Conversation,
    /// Telemetry tells of each response just before its line. Those of sub-agents and helpers get no line.
    unclaimed: Vec<Unclaimed>,
}

struct Unclaimed {
    id: String,
    helper: String,
    response: Response,
    moment: Moment,
    is_given: bool,
}

impl Translator for Qwen {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let (session, id) =
            (required_id("sessionId", frame.get("sessionId"))?, required_id("uuid", frame.get("uuid"))?);
        let moment = Moment { at: required_time("timestamp", frame.get("timestamp"))?, line: frame.line };
        if self.seen.is_new(&format!("{session} {id}")) {
            let session = self.sessions.entry(session).or_insert_with_key(|session| Session::new(session, frame));
            session.record(&id, frame, moment, out);
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        for session in self.sessions.values_mut() {
            session.give_unclaimed(out);
            session.conversation.flush(out);
        }
    }
}

impl Session {
    fn new(id: &str, frame: &Frame<'_>) -> Self {
        let (mut conversation, text) = (Conversation::new(id, None, FORMAT.title), |key| owned_text(frame.get(key)));
        conversation.about = About {
            cwd: text("cwd"),
            branch: text("gitBranch"),
            version: text("version"),
            ..About::of(FORMAT.title, Some(id))
        };
        Self { conversation, unclaimed: Vec::new() }
    }

    fn record(&mut self, id: &str, frame: &Frame<'_>, moment: Moment, out: &mut Output<'_>) {
        let conversation = &mut self.conversation;
        let parts = frame.json.path(&["message", "parts"]).unwrap_or(Json::NULL);
        let payload = frame.get("systemPayload").unwrap_or(Json::NULL);
        let event = payload.get("uiEvent").unwrap_or(Json::NULL);
        let subtype = event.text("event.name").or(frame.text("subtype")).unwrap_or_default();
        match (&*frame.text("type").unwrap_or_default(), subtype.trim_start_matches("qwen-code.")) {
            (USER, "mid_turn_user_message") => {
                let message = Message::of(USER, parts);
                conversation.queue(id, &message.text(), moment, out);
                conversation.pass_on(message, Some(moment));
            }
            (USER, "") if frame.text("provenance").is_none_or(|origin| origin == "real_user") => {
                conversation.hear(id, Message::of(USER, parts), moment, out);
            }
            (USER, _) => conversation.tell(Message::of(SYSTEM, parts), Some(moment)),
            (ASSISTANT, _) => {
                let usage = frame.get("usageMetadata").map(Usage::read).unwrap_or_default();
                self.claim(usage, out);
                let (model, message) = (owned_text(frame.get("model")), Message::of(ASSISTANT, parts));
                self.conversation.step(id, Response { model, message, usage, ..Response::default() }, moment, out);
            }
            ("tool_result", _) => {
                for answer in parts.items().filter_map(|part| part.get("functionResponse")) {
                    let call_id = owned_text(answer.get("id")).or(conversation.tools.oldest_id()).unwrap_or_default();
                    gemini_cli::end_tool(
                        conversation,
                        &call_id,
                        parts,
                        frame.get("toolCallResult").unwrap_or(Json::NULL),
                        moment,
                        out,
                    );
                }
            }
            (_, "api_response") => {
                let helper = owned_text(event.get("subagent_name")).unwrap_or("helper".into());
                let response = Response {
                    model: owned_text(event.get("model")),
                    usage: Usage::read(event),
                    ..Response::default()
                };
                self.unclaimed.push(Unclaimed { id: id.into(), helper, response, moment, is_given: false });
            }
            (_, "tool_call")
                if event.text("call_id").is_none_or(|call_id| conversation.tools.was_requested(&call_id)) => {}
            (_, "attribution_snapshot" | "file_history_snapshot") => {}
            (_, "chat_compression") => {
                conversation.compact(id, payload.path(&["info", "originalTokenCount"]), moment, out)
            }
            (_, "custom_title") => conversation.about.title = owned_text(payload.get("customTitle")),
            (kind, subtype) => {
                let record = Object::rest(frame.json, &["uuid", "parentUuid", "sessionId", "cwd", "version"]);
                conversation.keep(if subtype.is_empty() { kind } else { subtype }, record.json(), frame.line, out);
            }
        }
    }

    /// A reply's line has come, so the telemetry with its counts is no call of its own.
    fn claim(&mut self, usage: Usage, out: &mut Output<'_>) {
        let is_same = |other: &Unclaimed| {
            (other.response.usage.input, other.response.usage.output) == (usage.input, usage.output)
        };
        if let Some(place) = self.unclaimed.iter().rposition(is_same) {
            let claimed = self.unclaimed.remove(place);
            self.conversation.withdraw_consultation(&claimed.id, &claimed.helper, out);
        }
        self.give_unclaimed(out);
        self.unclaimed.clear();
    }

    fn give_unclaimed(&mut self, out: &mut Output<'_>) {
        for call in self.unclaimed.iter_mut().filter(|call| !call.is_given) {
            self.conversation.consult(&call.id, &call.helper, &call.response, call.moment, out);
            call.is_given = true;
        }
    }
}
