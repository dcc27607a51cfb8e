//! A model's input or output, read as messages.

use rastro_model::Json;
use rastro_model::message::{self, Part};
use rastro_model::object::{Raw, plain_text};
use serde::Serialize;
use ts_rs::TS;

use super::brief;
use super::excerpt::{Excerpt, Located};

const MOST_BLOCKS: usize = 100;

/// A step of a value's path that reads the value as messages. The next two choose a message, and one of its parts.
pub(super) const AS_MESSAGES: usize = u32::MAX as usize;

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Conversation {
    /// How many messages come before these.
    pub earlier: usize,
    pub messages: Vec<Message>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export, rename = "ChatMessage")]
pub struct Message {
    pub role: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export, rename = "ChatBlockKind")]
pub enum BlockKind {
    Content,
    Reasoning,
    ToolCall,
    /// Its value is the picture's `artifact_ref`, or else what the log says of it.
    Picture,
}

#[derive(Debug, Serialize, TS)]
#[ts(export, rename = "ChatBlock")]
pub struct Block {
    pub kind: BlockKind,
    /// The tool that is called.
    pub name: Option<String>,
    pub value: Excerpt,
    pub path: Vec<usize>,
}

impl Conversation {
    /// The `last` messages of a value, if all of it reads as messages. A bare text is one message by `speaker`.
    pub(super) fn read(value: &Located<'_>, speaker: Option<&str>, last: usize) -> Option<Self> {
        if value.json.is_string() {
            let block = Block {
                kind: BlockKind::Content,
                name: None,
                value: Excerpt::of(value.json),
                path: value.path.clone(),
            };
            return Some(Self { earlier: 0, messages: vec![Message { role: speaker?.into(), blocks: vec![block] }] });
        }
        let all = message::read_exactly(value.json).filter(|all| all.iter().any(|message| !message.is_empty()))?;
        let earlier = all.len().saturating_sub(last);
        let show = |(place, message): (usize, &message::Message)| {
            let block = |(step, part)| {
                let (kind, name, json) = content(part);
                let path = [&value.path[..], &[AS_MESSAGES, place, step]].concat();
                Block { kind, name, value: Excerpt::of(json.json()), path }
            };
            Message {
                role: brief(&message.role),
                blocks: message.parts.iter().enumerate().take(MOST_BLOCKS).map(block).collect(),
            }
        };
        Some(Self { earlier, messages: all.iter().enumerate().skip(earlier).map(show).collect() })
    }
}

/// The value that the steps after [`AS_MESSAGES`] lead to.
pub(super) fn part_at(value: Json<'_>, message: usize, part: usize) -> Option<Raw> {
    Some(content(message::read_exactly(value)?.get(message)?.parts.get(part)?).2)
}

fn content(part: &Part) -> (BlockKind, Option<String>, Raw) {
    match part {
        Part::Text(text) => (BlockKind::Content, None, Raw::of(text)),
        Part::ToolResult(result) => (BlockKind::Content, None, Raw::of(&result.text)),
        Part::Reasoning(text) => (BlockKind::Reasoning, None, Raw::of(text)),
        Part::ToolCall(call) => (BlockKind::ToolCall, Some(brief(&call.name)), Raw::of(&call.args)),
        Part::Picture(picture) => {
            let address = Raw::of(picture).json().get("url").map(plain_text);
            (BlockKind::Picture, None, Raw::of(address.unwrap_or_default()))
        }
    }
}
