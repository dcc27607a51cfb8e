//! One shape for a conversation, from those of OpenAI, Anthropic, Gemini, LangChain, Vercel and OpenTelemetry.

use rastro_model::Json;

use crate::draft::owned_text;
use crate::object::{Object, Raw, Value, first_of, items_of, plain_text};

pub const USER: &str = "user";
pub const ASSISTANT: &str = "assistant";
pub const SYSTEM: &str = "system";
pub const TOOL: &str = "tool";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub role: String,
    pub content: String,
    pub reasoning: String,
    pub tool_calls: Vec<ToolCall>,
    pub tool_call_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: Option<String>,
    pub name: String,
    pub args: Option<Raw>,
}

impl Message {
    pub fn new(role: &str, content: impl Into<String>) -> Self {
        Self { role: role.into(), content: content.into(), ..Self::default() }
    }

    pub fn say(&mut self, text: &str) {
        push_paragraph(&mut self.content, text);
    }

    pub fn think(&mut self, text: &str) {
        push_paragraph(&mut self.reasoning, text);
    }

    pub fn is_empty(&self) -> bool {
        self.content.is_empty() && self.reasoning.is_empty() && self.tool_calls.is_empty()
    }

    /// Takes in text, one part or a list of parts. The results of tools among them are messages of their own.
    pub fn add(&mut self, content: Json<'_>, results: &mut Vec<Message>) {
        if content.is_array() {
            return content.items().for_each(|part| self.add(part, results));
        } else if !content.is_object() {
            return self.say(&content.as_text().unwrap_or_default());
        }
        let part = content.get("message_content").unwrap_or(content);
        let text = |keys| first_of(part, keys).map(text_of).unwrap_or_default();
        match &*part.text("type").unwrap_or_default() {
            "thinking" | "reasoning" => self.think(&text(&["thinking", "text", "content", "reasoning", "summary"])),
            "redacted_thinking" => {}
            "text" | "input_text" | "output_text" => self.say(&text(&["text", "content"])),
            "tool_use" | "server_tool_use" | "tool_call" | "tool-call" | "function_call" | "custom_tool_call" => {
                self.ask(part);
            }
            "tool_result"
            | "tool_call_response"
            | "tool-result"
            | "function_call_output"
            | "custom_tool_call_output" => {
                results.push(result(part));
            }
            "image" | "image_url" | "input_image" => self.say("[image]"),
            "file" | "document" | "input_file" | "blob" | "audio" | "input_audio" => self.say("[file]"),
            _ if let Some(call) = first_of(part, &["function_call", "functionCall", "toolUse"]) => self.ask(call),
            _ if let Some(answer) = first_of(part, &["function_response", "functionResponse", "toolResult"]) => {
                results.push(result(answer));
            }
            _ if part.get("thought").and_then(Json::as_bool) == Some(true) => self.think(&text(&["text"])),
            _ if let Some(parts) = part.get("parts") => self.add(parts, results),
            "" if part.get("text").is_none() => self.say(&plain_text(part)),
            _ => self.say(&first_of(part, &["text", "content", "refusal"]).map_or_else(|| plain_text(part), text_of)),
        }
    }

    fn ask(&mut self, call: Json<'_>) {
        let call = call.get("tool_call").unwrap_or(call);
        let function = call.get("function").unwrap_or(call);
        let call = ToolCall {
            id: owned_text(first_of(call, &["call_id", "toolCallId", "toolUseId", "id"])),
            name: owned_text(first_of(function, &["name", "toolName"])).unwrap_or_default(),
            args: first_of(function, &["arguments", "args", "input"]).map(Raw::unpacked),
        };
        // LangChain lists a call among the parts, and again beside them.
        if call.id.is_none() || self.tool_calls.iter().rev().take(256).all(|earlier| earlier.id != call.id) {
            self.tool_calls.push(call);
        }
    }
}

fn push_paragraph(text: &mut String, more: &str) {
    if !text.is_empty() && !more.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(more);
}

/// The text of a string or of a list of parts.
pub fn text_of(content: Json<'_>) -> String {
    let mut message = Message::default();
    message.add(content, &mut Vec::new());
    message.content
}

fn result(part: Json<'_>) -> Message {
    let value = first_of(part, &["content", "response", "result", "output"]);
    let value = value.map(|value| value.get("value").filter(|_| value.get("type").is_some()).unwrap_or(value));
    let is_parts = |value: Json<'_>| value.items().next().is_some_and(|part| part.get("type").is_some());
    let content = value.map(|value| if is_parts(value) { text_of(value) } else { plain_text(value) });
    let tool_call_id = owned_text(first_of(part, &["tool_use_id", "call_id", "toolCallId", "toolUseId", "id"]));
    Message { tool_call_id, ..Message::new(TOOL, content.unwrap_or_default()) }
}

/// The messages in a request, a response or a list. What has no role of its own gets `role`.
pub fn read(value: Json<'_>, role: &str) -> Vec<Message> {
    let mut messages = Vec::new();
    collect(value, role, &mut messages);
    messages
}

fn collect(value: Json<'_>, role: &str, messages: &mut Vec<Message>) {
    if value.is_array() {
        let pair: Vec<_> = value.items().take(3).collect();
        return match pair[..] {
            [first, content] if let Some(role) = first.as_str().and_then(|word| known_role(&word)) => {
                messages.push(Message::new(role, text_of(content)));
            }
            _ => value.items().for_each(|item| collect(item, role, messages)),
        };
    }
    let word = value.text("type").unwrap_or_default();
    if let Some(fields) = value.get("kwargs").filter(|_| value.get("lc").is_some()) {
        let class = items_of(value, "id").last().and_then(Json::as_str).unwrap_or_default();
        return message(fields, class.split("Message").next().and_then(known_role).unwrap_or(role), messages);
    } else if let Some(role) = known_role(&word) {
        return message(value.get("data").unwrap_or(value), role, messages);
    } else if value.get("role").is_some() {
        return message(value, role, messages);
    }

    let keys: &[&str] = match role {
        ASSISTANT => &["generations", "choices", "candidates", "message", "messages", "output", "content"],
        _ => &["messages", "contents", "message", "input", "prompt", "prompts"],
    };
    let is_part = !matches!(&*word, "" | "LLMResult" | "ChatGeneration" | "ChatGenerationChunk");
    if value.get("content").is_some() && value.get("tool_calls").is_some() {
        message(value, role, messages);
    } else if let Some(inner) = first_of(value, keys).filter(|_| !is_part) {
        let system = first_of(value, &["system", "instructions"]).or(value.path(&["config", "system_instruction"]));
        messages.extend(system.filter(|_| role != ASSISTANT).map(|system| Message::new(SYSTEM, text_of(system))));
        collect(inner, role, messages);
    } else {
        // A loose part, or an item of OpenAI's Responses, joins the message before it.
        let role = if word.ends_with("_call") || word == "reasoning" { ASSISTANT } else { role };
        let is_joined = |last: &mut Message| is_part && last.role == role;
        let (mut last, mut results) =
            (messages.pop_if(is_joined).unwrap_or_else(|| Message::new(role, "")), Vec::new());
        last.add(value, &mut results);
        messages.extend(Some(last).filter(|last| !last.is_empty()).into_iter().chain(results));
    }
}

fn message(fields: Json<'_>, role: &str, messages: &mut Vec<Message>) {
    let stated = fields.text("role");
    let tool_call_id = owned_text(fields.get("tool_call_id"));
    let role = stated.as_deref().map_or(role, |word| known_role(word).unwrap_or(word));
    let mut message = Message::new(if tool_call_id.is_some() { TOOL } else { role }, "");
    let mut results = Vec::new();
    match first_of(fields, &["content", "parts", "contents", "text"]) {
        Some(content) if let Some(parts) = parts_in_string(content) => message.add(parts.json(), &mut results),
        Some(content) => message.add(content, &mut results),
        None => {}
    }
    message.think(&first_of(fields, &["reasoning_content", "reasoning"]).map(text_of).unwrap_or_default());
    let calls = fields.get("tool_calls").or(fields.path(&["additional_kwargs", "tool_calls"]));
    calls.into_iter().flat_map(Json::items).chain(fields.get("function_call")).for_each(|call| message.ask(call));
    let is_needed = !message.is_empty() || results.is_empty();
    messages.extend(results.into_iter().chain(is_needed.then_some(Message { tool_call_id, ..message })));
}

/// Attributes hold only text, so a list of parts is written into one.
fn parts_in_string(content: Json<'_>) -> Option<Raw> {
    let parts = content.raw().starts_with("\"[{").then(|| Raw::unpacked(content))?;
    let is_part = |part: Json<'_>| part.text("type").is_some_and(|word| word.contains("text") || word.contains("tool"));
    let has_parts = parts.json().items().any(is_part);
    has_parts.then_some(parts)
}

fn known_role(word: &str) -> Option<&'static str> {
    match &*word.get(..word.len().min(16))?.to_ascii_lowercase() {
        "user" | "human" => Some(USER),
        "assistant" | "ai" | "model" | "aimessagechunk" => Some(ASSISTANT),
        "system" | "developer" => Some(SYSTEM),
        "tool" => Some(TOOL),
        _ => None,
    }
}

impl Value for Message {
    fn write(&self, out: &mut String) {
        Object::default()
            .with("role", &self.role)
            .with("content", &self.content)
            .with("reasoning", Some(&self.reasoning).filter(|text| !text.is_empty()))
            .with("tool_calls", &self.tool_calls)
            .with("tool_call_id", &self.tool_call_id)
            .write(out);
    }
}

impl Value for ToolCall {
    fn write(&self, out: &mut String) {
        Object::default().with("id", &self.id).with("name", &self.name).with("args", &self.args).write(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dialect_gives_one_conversation() {
        let expected = r#"[{"role":"user","content":"Hi"},{"role":"assistant","content":"","tool_calls":[{"id":"c","name":"f","args":{"a":1}}]},{"role":"tool","content":"ok","tool_call_id":"c"}]"#;
        for text in [
            r#"{"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":null,"tool_calls":[{"id":"c","function":{"name":"f","arguments":"{\"a\": 1}"}}]},{"role":"tool","content":"ok","tool_call_id":"c"}]}"#,
            r#"[{"role":"user","content":[{"type":"input_text","text":"Hi"}]},{"type":"function_call","id":"x","call_id":"c","name":"f","arguments":"{\"a\":1}"},{"type":"function_call_output","call_id":"c","output":"ok"}]"#,
            r#"[["human","Hi"],{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"f","input":{"a":1}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":[{"type":"text","text":"ok"}]}]}]"#,
            r#"{"contents":[{"role":"user","parts":[{"text":"Hi"}]},{"role":"model","parts":[{"function_call":{"id":"c","name":"f","args":{"a":1}}}]},{"role":"user","parts":[{"function_response":{"id":"c","response":"ok"}}]}]}"#,
            r#"{"messages":[[{"lc":1,"id":["HumanMessage"],"kwargs":{"content":"Hi"}},{"type":"ai","data":{"content":"","tool_calls":[{"id":"c","name":"f","args":{"a":1}}]}},{"type":"tool","content":"ok","tool_call_id":"c"}]]}"#,
            r#"["Hi",{"role":"assistant","content":[{"type":"tool-call","toolCallId":"c","toolName":"f","input":{"a":1}}]},{"role":"tool","content":[{"type":"tool-result","toolCallId":"c","output":{"type":"text","value":"ok"}}]}]"#,
            r#"[{"role":"user","parts":[{"type":"text","content":"Hi"}]},{"role":"assistant","parts":[{"type":"tool_call","id":"c","name":"f","arguments":{"a":1}}]},{"role":"tool","parts":[{"type":"tool_call_response","id":"c","response":"ok"}]}]"#,
        ] {
            assert_eq!(Raw::of(read(Json::parse(text).unwrap(), USER)).json().raw(), expected, "{text}");
        }
    }
}
