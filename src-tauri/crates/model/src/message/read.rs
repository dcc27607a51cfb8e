//! The one parser of messages, for the dialects of OpenAI, Anthropic, Gemini, Bedrock, LangChain, Vercel and
//! OpenTelemetry, and for Rastro's own.

use super::{ASSISTANT, Message, PICTURE_MARK, Part, Picture, SYSTEM, TOOL, ToolCall, USER};
use crate::Json;
use crate::json::Fields;
use crate::object::{Raw, first_of, items_of, owned_text, plain_text};

impl Message {
    /// Takes in text, one part or a list of parts. The results of tools among them are messages of their own.
    pub fn add(&mut self, content: Json<'_>, results: &mut Vec<Message>) {
        if content.is_array() {
            return content.items().for_each(|part| self.add(part, results));
        } else if !content.is_object() {
            let text = content.as_text().filter(|text| !text.is_empty());
            return self.parts.extend(text.map(|text| Part::Text(text.into_owned())));
        }
        let part = content.fields().inner_or_self("message_content");
        let text = |keys| part.first_of(keys).map(text_of).unwrap_or_default();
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
            | "custom_tool_call_output"
            | "computer_call_output" => results.push(result(&part)),
            _ if let Some(picture) = Picture::in_part(part.json) => self.parts.push(Part::Picture(picture)),
            "file" | "document" | "input_file" | "blob" | "audio" | "input_audio" => self.say("[file]"),
            _ if let Some(call) = part.first_of(&["function_call", "functionCall", "toolUse"]) => {
                self.ask(call.fields())
            }
            _ if let Some(answer) = part.first_of(&["function_response", "functionResponse", "toolResult"]) => {
                results.push(result(&answer.fields()));
            }
            _ if let Some(thought) = part.path(&["reasoningContent", "reasoningText"]) => self.think(&text_of(thought)),
            _ if part.get("thought").and_then(Json::as_bool) == Some(true) => self.think(&text(&["text"])),
            _ if let Some(parts) = part.get("parts") => self.add(parts, results),
            "" if part.get("text").is_none() => self.say(&plain_text(part.json)),
            _ => {
                self.say(&part.first_of(&["text", "content", "refusal"]).map_or_else(|| plain_text(part.json), text_of))
            }
        }
    }

    /// A message of this content alone, without the results of tools in it.
    pub fn of(role: &str, content: Json<'_>) -> Self {
        let mut message = Self::new(role, "");
        message.add(content, &mut Vec::new());
        message
    }

    fn ask(&mut self, call: Fields<'_>) {
        let call = call.inner_or_self("tool_call");
        let id = owned_text(call.first_of(&["call_id", "toolCallId", "toolUseId", "id"]));
        let function = call.inner_or_self("function");
        let call = ToolCall {
            id,
            name: owned_text(function.first_of(&["name", "toolName"])).unwrap_or_default(),
            args: function.first_of(&["arguments", "args", "input"]).map(Raw::unpacked),
        };
        // LangChain lists a call among the parts, and again beside them.
        if call.id.is_none() || self.tool_calls().rev().take(256).all(|earlier| earlier.id != call.id) {
            self.call(call);
        }
    }

    /// Puts the pictures of Rastro's flat form back where their marks stand.
    fn add_with_pictures(&mut self, text: &str, pictures: Json<'_>) {
        let mut rest = text;
        for picture in pictures.items() {
            let (before, after) = rest.split_once(PICTURE_MARK).unwrap_or((rest, ""));
            self.say(before.strip_suffix("\n\n").unwrap_or(before));
            self.parts.push(Part::Picture(Picture::read(picture)));
            rest = after.strip_prefix("\n\n").unwrap_or(after);
        }
        self.say(rest);
    }

    /// The same content, as the result of a tool.
    fn into_result(self, call_id: Option<String>) -> Self {
        let (pictures, words) = self.parts.into_iter().partition(|part| matches!(part, Part::Picture(_)));
        let mut result = Self::tool_result(call_id, Self { parts: words, ..Self::default() }.into_text());
        result.parts.extend::<Vec<_>>(pictures);
        result
    }
}

/// The text of a string or of a list of parts.
pub fn text_of(content: Json<'_>) -> String {
    Message::of("", content).into_text()
}

fn result(part: &Fields<'_>) -> Message {
    let value = part.first_of(&["content", "response", "result", "output"]);
    let value = value.map(|value| value.get("value").filter(|_| value.get("type").is_some()).unwrap_or(value));
    let is_part = |part: Json<'_>| {
        part.get("type").is_some() || part.entries().count() == 1 && first_of(part, &["text", "image"]).is_some()
    };
    let content = match value {
        Some(value) if value.items().next().is_some_and(is_part) || Picture::in_part(value).is_some() => {
            Message::of(TOOL, value)
        }
        value => Message::new(TOOL, value.map(plain_text).unwrap_or_default()),
    };
    content.into_result(owned_text(part.first_of(&["tool_use_id", "call_id", "toolCallId", "toolUseId", "id"])))
}

/// The messages in a value that is nothing else: a message, a list of them, or an object with only `messages`.
pub fn read_exactly(value: Json<'_>) -> Option<Vec<Message>> {
    let value = value.get("messages").filter(|_| value.entries().count() == 1).unwrap_or(value);
    let is_message = |item: Json<'_>| {
        item.text("role").is_some() && first_of(item, &["content", "parts", "text", "tool_calls"]).is_some()
    };
    let is_list = value.items().any(is_message) && value.items().all(|item| item.text("role").is_some());
    (is_list || is_message(value)).then(|| read(value, USER))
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
                messages.push(Message::of(role, content));
            }
            [_, _, _] => value.items().for_each(|item| collect(item, role, messages)),
            _ => pair.into_iter().for_each(|item| collect(item, role, messages)),
        };
    }
    let value = value.fields();
    let word = value.text("type").unwrap_or_default();
    if let Some(fields) = value.get("kwargs").filter(|_| value.get("lc").is_some()) {
        let class = items_of(value.json, "id").last().and_then(Json::as_str).unwrap_or_default();
        return message(&fields.fields(), class.split("Message").next().and_then(known_role).unwrap_or(role), messages);
    } else if let Some(role) = known_role(&word) {
        return message(&value.inner_or_self("data"), role, messages);
    } else if value.get("role").is_some() {
        return message(&value, role, messages);
    }

    let keys: &[&str] = match role {
        ASSISTANT => &["generations", "choices", "candidates", "message", "messages", "output", "content"],
        _ => &["messages", "contents", "message", "input", "prompt", "prompts"],
    };
    let is_part = !matches!(&*word, "" | "LLMResult" | "ChatGeneration" | "ChatGenerationChunk");
    if value.get("content").is_some() && value.get("tool_calls").is_some() {
        message(&value, role, messages);
    } else if let Some(inner) = value.first_of(keys).filter(|_| !is_part) {
        let system = value.first_of(&["system", "instructions"]).or(value.path(&["config", "system_instruction"]));
        messages.extend(system.filter(|_| role != ASSISTANT).map(|system| Message::new(SYSTEM, text_of(system))));
        collect(inner, role, messages);
    } else {
        // A loose part, or an item of OpenAI's Responses, joins the message before it.
        let role = if word.ends_with("_call") || word == "reasoning" { ASSISTANT } else { role };
        let is_joined = |last: &mut Message| is_part && last.role == role;
        let (mut last, mut results) =
            (messages.pop_if(is_joined).unwrap_or_else(|| Message::new(role, "")), Vec::new());
        last.add(value.json, &mut results);
        messages.extend(Some(last).filter(|last| !last.is_empty()).into_iter().chain(results));
    }
}

fn message(fields: &Fields<'_>, role: &str, messages: &mut Vec<Message>) {
    let stated = fields.text("role");
    let role = stated.as_deref().map_or(role, |word| known_role(word).unwrap_or(word));
    let (mut message, mut results) = (Message::new(role, ""), Vec::new());
    message.think(&fields.first_of(&["reasoning_content", "reasoning"]).map(text_of).unwrap_or_default());
    match fields.first_of(&["content", "parts", "contents", "text"]) {
        Some(content)
            if let Some(pictures) = fields.get("pictures")
                && let Some(text) = content.as_str() =>
        {
            message.add_with_pictures(&text, pictures);
        }
        Some(content) if let Some(parts) = parts_in_string(content) => message.add(parts.json(), &mut results),
        Some(content) => message.add(content, &mut results),
        None => {}
    }
    // OpenInference writes the parts that are no text beside the text.
    fields.get("content").and(fields.get("contents")).into_iter().flat_map(Json::items).for_each(|part| {
        message.parts.extend(Picture::in_part(part.get("message_content").unwrap_or(part)).map(Part::Picture));
    });
    let calls = fields.get("tool_calls").or(fields.path(&["additional_kwargs", "tool_calls"]));
    calls
        .into_iter()
        .flat_map(Json::items)
        .chain(fields.get("function_call"))
        .for_each(|call| message.ask(call.fields()));
    let is_needed = !message.is_empty() || results.is_empty();
    let call_id = owned_text(fields.get("tool_call_id"));
    let message = if call_id.is_some() || role == TOOL { message.into_result(call_id) } else { message };
    messages.extend(results.into_iter().chain(is_needed.then_some(message)));
}

/// Attributes hold only text, so a list of parts is written into one.
fn parts_in_string(content: Json<'_>) -> Option<Raw> {
    let parts = content.raw().starts_with("\"[{").then(|| Raw::unpacked(content))?;
    let is_part = |part: Json<'_>| {
        part.text("type").is_some_and(|word| ["text", "tool", "image"].iter().any(|kind| word.contains(kind)))
    };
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

    #[test]
    fn a_picture_keeps_its_place_in_every_dialect_and_when_read_back() {
        let expected = r#"[{"role":"user","content":"Before\n\n[image]\n\nAfter","pictures":[{"media_type":"image/png","url":"data:image/png;base64,AAAA"}]}]"#;
        for picture in [
            r#"{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}"#,
            r#"{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}"#,
            r#"{"type":"input_image","image_url":"data:image/png;base64,AAAA"}"#,
            r#"{"inlineData":{"mimeType":"image/png","data":"AAAA"}}"#,
            r#"{"image":{"format":"png","source":{"bytes":"AAAA"}}}"#,
            r#"{"type":"file","mediaType":"image/png","data":"AAAA"}"#,
            r#"{"type":"blob","modality":"image","mime_type":"image/png","content":"AAAA"}"#,
            r#"{"message_content":{"type":"image","image":{"image":{"url":"data:image/png;base64,AAAA"}}}}"#,
        ] {
            let text = format!(r#"{{"role":"user","content":["Before",{picture},"After"]}}"#);
            let messages = read(Json::parse(&text).unwrap(), USER);
            let written = Raw::of(&messages);
            assert_eq!(written.json().raw(), expected, "{picture}");
            assert_eq!(read(written.json(), USER), messages);
        }
    }

    #[test]
    fn a_result_keeps_its_screenshot() {
        let text = r#"{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":[{"type":"text","text":"Taken"},{"type":"image","data":"sha256:ab","mimeType":"image/png"}]}]}"#;
        let messages = read(Json::parse(text).unwrap(), USER);
        assert_eq!(messages[0].result().unwrap().text, "Taken");
        assert_eq!(messages[0].pictures().next().unwrap().artifact_ref(), Some("sha256:ab"));
        assert_eq!(read(Raw::of(&messages).json(), USER), messages);
    }

    #[test]
    fn a_state_that_merely_has_a_role_is_no_conversation() {
        let count = |text| read_exactly(Json::parse(text).unwrap()).map(|messages| messages.len());
        assert_eq!(count(r#"{"messages":[{"role":"user","content":"Hi"}]}"#), Some(1));
        assert_eq!([r#"{"role":"editor","approved":true}"#, r#"{"messages":[],"n":1}"#, "[]"].map(count), [None; 3]);
    }
}
