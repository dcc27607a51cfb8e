//! What a person or an agent said in one event, taken from its payload so that analysis need not hold the payload.

use xxhash_rust::xxh3::xxh3_64;

use crate::message::{self, ASSISTANT, Message, Part, TOOL, USER};
use crate::{Json, Text};

/// Longer words are cut here. The event keeps them whole.
const MOST_BYTES: usize = 64 << 10;

/// Where a run's structured input and output keep the words that matter.
const PROMPT_KEYS: &[&str] = &["input", "prompt", "question", "task", "query", "request", "message", "text"];
const ANSWER_KEYS: &[&str] = &["answer", "final_answer", "final_output", "output", "response", "result", "text"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Speech {
    pub text: Box<str>,
    /// Of a model's reply: the tools that it asks for.
    pub tools: Box<[Text]>,
    /// Of a model's reply: the log has its reasoning too.
    pub has_reasoning: bool,
    /// The value holds no words, and `text` is its JSON.
    pub is_data: bool,
    /// Of a request to a model: a hash of the reply that the repeated history has just before these words.
    after: Option<u64>,
}

impl Speech {
    fn of(text: &str) -> Self {
        let text = text.trim();
        let end = text.floor_char_boundary(MOST_BYTES);
        Self {
            text: if end < text.len() { format!("{}…", &text[..end]).into() } else { text.into() },
            ..Self::default()
        }
    }

    fn unless_silent(self) -> Option<Self> {
        (!self.text.is_empty() || !self.tools.is_empty() || self.has_reasoning).then_some(self)
    }

    /// The `input` of a run, of an agent or of a person's reply.
    pub(crate) fn of_prompt(input: Json<'_>) -> Option<Self> {
        if matches!(input.raw(), "null" | "{}" | "[]") {
            return None;
        }
        let only_value = || input.entries().nth(1).is_none().then(|| input.entries().next()?.1.as_str()).flatten();
        match words(input, USER, PROMPT_KEYS).or_else(|| only_value().map(String::from)) {
            Some(text) => Self::of(&text).unless_silent(),
            None => Some(Self { is_data: true, ..Self::of(input.raw()) }),
        }
    }

    /// The `output` of a run or of an agent.
    pub(crate) fn of_answer(output: Json<'_>) -> Option<Self> {
        Self::of(&words(output, ASSISTANT, ANSWER_KEYS)?).unless_silent()
    }

    /// The user's message that ends a model's input. The history before it may be long, and is not read.
    pub(crate) fn of_request(input: Json<'_>) -> Option<Self> {
        if let Some(text) = input.as_str() {
            return Self::of(&text).unless_silent();
        }
        let list = input.get("messages").unwrap_or(input);
        let ending = list.items().fold([None, None], |[_, last], item| [last, Some(item)]);
        let messages = match ending {
            [_, Some(last)] if last.text("role").as_deref() == Some(TOOL) => return None,
            [_, Some(_)] => ending.into_iter().flatten().flat_map(|item| message::read(item, USER)).collect(),
            _ => message::read(input, USER),
        };
        let (last, earlier) = messages.split_last().filter(|(last, _)| last.role == USER)?;
        let reply = earlier.last().filter(|reply| reply.role == ASSISTANT && reply.tool_calls().next().is_none());
        Self { after: reply.map(|reply| Self::of(&reply.text()).hash()), ..Self::of(&last.text()) }.unless_silent()
    }

    pub(crate) fn of_reply(output: Option<Json<'_>>, reasoning: Option<Json<'_>>) -> Option<Self> {
        let states_reasoning = reasoning.is_some_and(|reasoning| reasoning.raw() != "\"\"");
        if let Some(text) = output.and_then(Json::as_str) {
            return Self { has_reasoning: states_reasoning, ..Self::of(&text) }.unless_silent();
        }
        let mut messages = output.map(|output| message::read(output, ASSISTANT)).unwrap_or_default();
        messages.retain(|message| message.role == ASSISTANT);
        let texts: Vec<_> = messages.iter().map(Message::text).filter(|text| !text.is_empty()).collect();
        let tools = messages.iter().flat_map(Message::tool_calls).map(|call| Text::from(&call.name)).collect();
        let has_reasoning = states_reasoning
            || messages.iter().flat_map(|message| &message.parts).any(|part| matches!(part, Part::Reasoning(_)));
        Self { tools, has_reasoning, ..Self::of(&texts.join("\n\n")) }.unless_silent()
    }

    /// Whether these words come right after that reply, in a request that repeats the history.
    pub fn follows(&self, reply: &Self) -> bool {
        self.after == Some(reply.hash())
    }

    fn hash(&self) -> u64 {
        xxh3_64(self.text.as_bytes())
    }
}

/// A text, the last message in `role`, or either of those inside an object.
fn words(value: Json<'_>, role: &str, keys: &[&str]) -> Option<String> {
    if let Some(text) = value.as_text() {
        return Some(text.into());
    }
    let is_message = |value: Json<'_>| ["role", "lc"].iter().any(|key| value.get(key).is_some());
    let is_part = |value: Json<'_>| value.get("type").is_some() || value.is_array();
    if is_message(value) || value.items().next().is_some_and(|first| is_message(first) || is_part(first)) {
        let spoken = message::read(value, role).into_iter().rev().filter(|message| message.role == role);
        if let Some(text) = spoken.map(|message| message.text()).find(|text| !text.is_empty()) {
            return Some(text);
        }
    }
    let named = ["messages"].iter().chain(keys).filter_map(|key| value.get(key));
    let messages = value.entries().map(|(_, inner)| inner).filter(|&inner| is_message(inner));
    // Each level is tried under one key only, so that a nested value is read once.
    words(named.chain(messages).find(|inner| !matches!(inner.raw(), "[]" | "\"\""))?, role, keys)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Json<'_> {
        Json::parse(text).unwrap()
    }

    #[test]
    fn a_prompt_is_found_in_every_wrapping() {
        for input in [
            r#"" Hi ""#,
            r#"[{"role":"user","content":"Old"},{"role":"assistant","content":"Yes"},{"role":"user","content":"Hi"}]"#,
            r#"{"messages":[["user","Hi"]],"laps":0}"#,
            r#"{"messages":[{"type":"human","data":{"content":"Hi"}}]}"#,
            r#"{"task":"Hi","stream":false}"#,
            r#"{"user_id":"u","new_message":{"role":"user","parts":[{"text":"Hi"}]}}"#,
            r#"{"topic":"Hi"}"#,
        ] {
            assert_eq!(Speech::of_prompt(json(input)), Some(Speech::of("Hi")), "{input}");
        }
        assert!(Speech::of_prompt(json(r#"{"width":1,"height":2}"#)).unwrap().is_data);
        assert_eq!(Speech::of_prompt(json("{}")), None);
    }

    #[test]
    fn a_state_is_no_answer() {
        assert_eq!(Speech::of_answer(json(r#"{"laps":3,"draft":"x"}"#)), None);
        assert_eq!(Speech::of_answer(json(r#"{"laps":3,"answer":42}"#)), Some(Speech::of("42")));
    }

    #[test]
    fn long_words_are_cut_between_letters() {
        let said = Speech::of(&"é".repeat(MOST_BYTES));
        assert!(said.text.ends_with("é…") && said.text.len() <= MOST_BYTES + "…".len());
    }
}
