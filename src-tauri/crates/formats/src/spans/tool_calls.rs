//! Ties a tool's span to the reply that asked for it and to the message that brought back its result. These may hold
//! the id, the arguments or the result that the span lacks.

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::message::{self, ASSISTANT, Message, TOOL, ToolCall, ToolResult};
use rastro_model::object::Raw;

use super::tree::Tree;
use super::{Kind, Span};

/// How many calls back a tool's own is looked for.
const RECENT: usize = 256;

/// A call in a model's reply.
pub struct Asked {
    pub call: ToolCall,
    pub model: usize,
    is_taken: bool,
}

pub fn recover(tree: &mut Tree<'_>) {
    let mut asked: Vec<Asked> = Vec::new();
    let mut by_id: HashMap<String, usize> = HashMap::default();
    let has_tools = tree.spans.iter().any(|span| span.kind == Kind::Tool || !span.signs.requests.is_empty());
    for place in (0..tree.spans.len()).filter(|_| has_tools) {
        match tree.roles[place].kind {
            Kind::Model => {
                let replies =
                    tree.output(place).map(|output| message::read(output.json(), ASSISTANT)).unwrap_or_default();
                for call in replies.iter().flat_map(Message::tool_calls) {
                    by_id.extend(call.id.clone().map(|id| (id, asked.len())));
                    asked.push(Asked { call: call.clone(), model: place, is_taken: false });
                }
            }
            Kind::Tool => {
                let call = asking_call(tree, place, &mut asked, &by_id);
                complete(tree, place, call);
            }
            _ => {}
        }
    }
    tree.asked = asked;
}

fn asking_call(tree: &Tree<'_>, place: usize, asked: &mut [Asked], by_id: &HashMap<String, usize>) -> Option<ToolCall> {
    let span = tree.spans[place];
    let recent = || (asked.len().saturating_sub(RECENT)..asked.len()).filter(|&index| fits(span, &asked[index].call));
    let is_free = |&index: &usize| !asked[index].is_taken && tree.scope(asked[index].model) == tree.scope(place);
    let named = span.tool_call_id.as_ref().and_then(|id| by_id.get(id)).copied();
    // Of the calls of one reply, the first that is free.
    let latest_reply = recent().rfind(is_free).map(|index| asked[index].model);
    let found = named.or_else(|| recent().filter(is_free).find(|&index| Some(asked[index].model) == latest_reply));
    if let Some(index) = found {
        asked[index].is_taken = true;
        return Some(asked[index].call.clone());
    }
    if tree.last_model_before(place).is_some() {
        return None;
    }
    // After a resume, the reply is in the history of the next request, or was made before the pause.
    let history = tree
        .next_model_after(place)
        .and_then(|model| tree.input(model))
        .map(|input| last_exchange(input.json()))
        .unwrap_or_default();
    let remembered = history.iter().flat_map(Message::tool_calls).find(|call| fits(span, call)).cloned();
    remembered.or_else(|| Some(asked[recent().next_back().filter(|_| span.input.is_some())?].call.clone()))
}

/// OpenInference logs `{"order": "A-1"}` as `A-1`.
fn fits(span: &Span, call: &ToolCall) -> bool {
    let is_same = |logged: Json<'_>, asked: Json<'_>| match sole_value(asked) {
        Some(value) if !logged.is_object() => logged.as_text() == value.as_text(),
        _ => logged.fingerprint() == asked.fingerprint(),
    };
    let both = span.input.as_ref().zip(call.args.as_ref());
    span.name() == call.name && both.is_none_or(|(logged, asked)| is_same(logged.json(), asked.json()))
}

fn sole_value(object: Json<'_>) -> Option<Json<'_>> {
    let mut entries = object.entries();
    entries.next().filter(|_| entries.next().is_none()).map(|(_, value)| value)
}

fn complete(tree: &mut Tree<'_>, place: usize, call: Option<ToolCall>) {
    let span = tree.spans[place];
    let asked_id = call.as_ref().and_then(|call| call.id.as_ref()).or(span.tool_call_id.as_ref());
    let result = asked_id.filter(|_| span.output.is_none()).and_then(|id| {
        let results = trailing_results(tree.input(tree.next_model_after(place)?)?.json());
        results.into_iter().find(|result| result.call_id.as_ref() == Some(id))
    });
    let role = &mut tree.roles[place];
    role.result = result.map(|result| Raw::unpacked(Raw::of(result.text).json()));
    role.tool_call_id = span.tool_call_id.as_ref().or(asked_id).cloned();
    let lacks_keys =
        |call: &ToolCall| span.input.as_ref().is_none_or(|args| !args.json().is_object() && fits(span, call));
    role.args = call.filter(lacks_keys).and_then(|call| call.args);
}

/// The results that end a request's messages, and the reply before them.
fn last_exchange(input: Json<'_>) -> Vec<Message> {
    let messages: Vec<_> = input.items().collect();
    let is_result = |message: &&Json<'_>| message.text("role").as_deref() == Some(TOOL);
    let results = messages.iter().rev().take_while(is_result).count();
    let from = if results == 0 { messages.len() } else { messages.len().saturating_sub(results + 1) };
    messages[from..].iter().flat_map(|item| message::read(*item, TOOL)).collect()
}

pub fn trailing_results(input: Json<'_>) -> Vec<ToolResult> {
    last_exchange(input).iter().filter_map(Message::result).cloned().collect()
}
