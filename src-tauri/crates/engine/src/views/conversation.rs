//! A model's input or output read as messages, in the shapes that translators and the common APIs give it.

use serde::Serialize;
use ts_rs::TS;

use super::brief;
use super::excerpt::{Excerpt, Located};

const MOST_BLOCKS: usize = 100;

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
        let alone = |message| Some(Self { earlier: 0, messages: vec![message] });
        if value.json.is_string() {
            return alone(Message { role: speaker?.into(), blocks: vec![block(BlockKind::Content, None, value)] });
        }
        if value.json.is_object() {
            let only_messages = value.get(&["messages"]).filter(|_| value.json.entries().count() == 1);
            return match only_messages {
                Some(messages) => Self::read(&messages, speaker, last),
                None => alone(message(value).filter(|message| !message.blocks.is_empty())?),
            };
        }
        let count = value.json.items().try_fold(0_usize, |count, item| item.text("role").map(|_| count + 1))?;
        let earlier = count.saturating_sub(last);
        let messages = value.items().skip(earlier).filter_map(|item| message(&item)).collect();
        (count > 0).then_some(Self { earlier, messages })
    }
}

fn message(value: &Located<'_>) -> Option<Message> {
    let role = brief(&value.json.text("role")?);
    let mut blocks = Vec::new();
    blocks.extend(value.get(&["reasoning", "reasoning_content"]).map(|text| block(BlockKind::Reasoning, None, &text)));
    match value.get(&["content", "parts", "text"]) {
        Some(parts) if is_list_of_parts(&parts) => blocks.extend(parts.items().map(|item| part(&item))),
        Some(content) if content.json.raw() != "\"\"" => blocks.push(block(BlockKind::Content, None, &content)),
        _ => {}
    }
    match value.get(&["tool_calls"]) {
        Some(calls) if is_short_list(&calls) => blocks.extend(calls.items().map(|call| tool_call(&call))),
        Some(calls) => blocks.push(block(BlockKind::Content, None, &calls)),
        None => {}
    }
    Some(Message { role, blocks })
}

fn is_short_list(value: &Located<'_>) -> bool {
    value.json.is_array() && value.json.items().nth(MOST_BLOCKS).is_none()
}

fn is_list_of_parts(value: &Located<'_>) -> bool {
    is_short_list(value) && value.json.items().all(|item| item.get("type").or(item.get("text")).is_some())
}

fn part(value: &Located<'_>) -> Block {
    let (kind, keys): (_, &[&str]) = match value.json.text("type").as_deref() {
        Some("tool_use" | "tool_call" | "tool-call" | "function_call") => return tool_call(value),
        Some("thinking" | "reasoning") => (BlockKind::Reasoning, &["thinking", "text", "content"]),
        Some("text" | "input_text" | "output_text" | "tool_result") | None => {
            (BlockKind::Content, &["text", "content"])
        }
        Some(_) => (BlockKind::Content, &[]),
    };
    block(kind, None, value.get(keys).as_ref().unwrap_or(value))
}

fn tool_call(value: &Located<'_>) -> Block {
    let call = value.get(&["function"]).unwrap_or_else(|| value.clone());
    let name = call.get(&["name", "toolName"]).and_then(|name| name.json.as_str()).map(|name| brief(&name));
    block(BlockKind::ToolCall, name, call.get(&["args", "arguments", "input"]).as_ref().unwrap_or(&call))
}

fn block(kind: BlockKind, name: Option<String>, value: &Located<'_>) -> Block {
    Block { kind, name, value: Excerpt::of(value.json), path: value.path.clone() }
}
