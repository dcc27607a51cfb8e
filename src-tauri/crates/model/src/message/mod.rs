//! A message to or from a model: a role, and parts. Every reader gives these, and every view shows them.

mod picture;
mod read;
mod recent;
mod rewrite;

use std::borrow::Cow;

pub use picture::{Picture, PictureSource};
pub use read::{read, read_exactly, text_of};
pub use recent::remembered;
pub use rewrite::rewritten;

use crate::object::{Object, Raw, Value};

pub const USER: &str = "user";
pub const ASSISTANT: &str = "assistant";
pub const SYSTEM: &str = "system";
pub const TOOL: &str = "tool";

/// Stands in a message's text where a picture stood.
pub const PICTURE_MARK: &str = "[image]";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub role: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Reasoning(String),
    ToolCall(ToolCall),
    /// The first part of a message of its own, in the role `tool`. Its pictures follow it.
    ToolResult(ToolResult),
    Picture(Picture),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: Option<String>,
    pub name: String,
    pub args: Option<Raw>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolResult {
    pub call_id: Option<String>,
    pub text: String,
}

impl Message {
    pub fn new(role: &str, text: impl Into<String>) -> Self {
        let text = Some(text.into()).filter(|text| !text.is_empty());
        Self { role: role.into(), parts: text.map(Part::Text).into_iter().collect() }
    }

    pub fn tool_result(call_id: Option<String>, text: impl Into<String>) -> Self {
        Self { role: TOOL.into(), parts: vec![Part::ToolResult(ToolResult { call_id, text: text.into() })] }
    }

    pub fn with_pictures(mut self, pictures: impl IntoIterator<Item = Picture>) -> Self {
        self.parts.extend(pictures.into_iter().map(Part::Picture));
        self
    }

    pub fn say(&mut self, text: &str) {
        self.parts.extend((!text.is_empty()).then(|| Part::Text(text.into())));
    }

    pub fn think(&mut self, text: &str) {
        self.parts.extend((!text.is_empty()).then(|| Part::Reasoning(text.into())));
    }

    pub fn call(&mut self, call: ToolCall) {
        self.parts.push(Part::ToolCall(call));
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Its words or its result, with a [`PICTURE_MARK`] for each picture.
    pub fn text(&self) -> String {
        paragraphs(self.parts.iter().filter_map(|part| match part {
            Part::Text(text) | Part::ToolResult(ToolResult { text, .. }) => Some(text.as_str()),
            Part::Picture(_) => Some(PICTURE_MARK),
            Part::Reasoning(_) | Part::ToolCall(_) => None,
        }))
    }

    /// Like [`Message::text`]. Most messages have one part, which is then not copied.
    pub fn into_text(mut self) -> String {
        match &mut self.parts[..] {
            [Part::Text(text) | Part::ToolResult(ToolResult { text, .. })] => std::mem::take(text),
            _ => self.text(),
        }
    }

    pub fn reasoning(&self) -> String {
        paragraphs(
            self.parts.iter().filter_map(|part| if let Part::Reasoning(text) = part { Some(&**text) } else { None }),
        )
    }

    pub fn tool_calls(&self) -> impl DoubleEndedIterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| if let Part::ToolCall(call) = part { Some(call) } else { None })
    }

    pub fn result(&self) -> Option<&ToolResult> {
        if let Part::ToolResult(result) = self.parts.first()? { Some(result) } else { None }
    }

    pub fn pictures(&self) -> impl Iterator<Item = &Picture> {
        self.parts.iter().filter_map(|part| if let Part::Picture(picture) = part { Some(picture) } else { None })
    }
}

fn paragraphs<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// In an event a message is flat, so that filters such as `output.content~refund` are short. [`read`] reads it back.
impl Value for Message {
    fn write(&self, out: &mut String) {
        let words = match &self.parts[..] {
            [Part::Text(text) | Part::ToolResult(ToolResult { text, .. })] => Cow::Borrowed(&**text),
            _ => self.text().into(),
        };
        Object::written_into(out)
            .with("role", &self.role)
            .with("content", words)
            .with("reasoning", Some(self.reasoning()).filter(|text| !text.is_empty()))
            .with("tool_calls", self.tool_calls().collect::<Vec<_>>())
            .with("tool_call_id", self.result().map(|result| &result.call_id))
            .with("pictures", self.pictures().collect::<Vec<_>>())
            .end();
    }
}

impl Value for ToolCall {
    fn write(&self, out: &mut String) {
        Object::written_into(out).with("id", &self.id).with("name", &self.name).with("args", &self.args).end();
    }
}
