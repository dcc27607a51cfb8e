//! Cursor's agent transcripts: messages with no ids, times, model or usage, and tool calls with no results.

use std::path::Path;

use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message, Part, USER};
use rastro_model::object::owned_text;

use super::{About, Conversation, Ending, Outcome, Response, subagent};
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;

pub const FORMAT: Format = Format {
    name: "cursor",
    title: "Cursor",
    recognises: |frame| {
        matches!(frame.text("role").as_deref(), Some(USER | ASSISTANT))
            && frame.json.path(&["message", "content"]).is_some_and(|content| content.is_array() || content.is_string())
    },
    lists: &[],
    growth: Growth::Appended,
    start: || Box::new(Cursor::default()),
};

/// Cursor writes this in place of the model's reasoning.
const FILLER: &str = "[REDACTED]";

#[derive(Default)]
struct Cursor {
    conversation: Option<Conversation>,
    records: u64,
}

impl Translator for Cursor {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let conversation = self.conversation.get_or_insert_with(|| begin(out));
        self.records += 1;
        let id = format!("{}-{}", conversation.agent_call.as_deref().unwrap_or("message"), self.records);
        let moment = conversation.moment(None, frame.line);
        let content = frame.json.path(&["message", "content"]).unwrap_or(Json::NULL);
        match (&*frame.text("role").or(frame.text("type")).unwrap_or_default(), frame.text("status").as_deref()) {
            (USER, _) => conversation.hear(&id, Message::of(USER, content), moment, out),
            (ASSISTANT, _) => {
                let mut message = Message::of(ASSISTANT, content);
                for part in &mut message.parts {
                    if let Part::Text(text) = part {
                        *text = text.trim_end().trim_end_matches(FILLER).trim_end().into();
                    }
                }
                conversation.step(&id, Response { message, ..Response::default() }, moment, out);
                let end = conversation.moment(None, frame.line);
                conversation.end_open_tools(Ending::Unknown, end, out);
            }
            ("turn_ended", Some("success")) => conversation.outcome = Some(Outcome::Ended),
            ("turn_ended", Some("aborted")) => conversation.interrupt(&id, moment, out),
            ("turn_ended", Some("error")) => {
                conversation.fail(&id, &owned_text(frame.get("error")).unwrap_or("error".into()), moment, out);
            }
            (kind, _) => conversation.keep(kind, frame.json, frame.line, out),
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        self.conversation.iter_mut().for_each(|conversation| conversation.flush(out));
    }
}

/// A file is named after its session, and a sub-agent's lies in `SESSION/subagents/`.
fn begin(out: &mut Output<'_>) -> Conversation {
    let (id, path) = (out.default_run_id(), out.path());
    let folder = path.as_deref().and_then(Path::parent).filter(|folder| folder.ends_with("subagents"));
    let parent = folder.and_then(|folder| folder.parent()?.file_name()?.to_str());
    let mut conversation = match parent {
        Some(parent) => subagent::join(&id, "sub-agent", parent, out),
        None => Conversation::new(&id, None, FORMAT.title),
    };
    (conversation.about, conversation.is_untimed) = (About::of(FORMAT.title, parent.or(Some(&id))), true);
    conversation
}
