//! LangChain's human-in-the-loop middleware and its agent inbox: an interrupt lists tools, and its resume a decision
//! for each, in order.

use rastro_model::Json;
use rastro_model::object::{Raw, first_of, owned_text};

use crate::spans::pauses::{Answer, Request};

pub const REFUSAL: &str = "User rejected the tool call";

/// Nothing if the interrupt's value names no tool.
pub fn requests(value: Json<'_>) -> Option<Vec<Request>> {
    let actions: Vec<_> = match first_of(value, &["action_requests", "actionRequests"]) {
        Some(list) => list.items().collect(),
        None => value.items().chain([value]).filter_map(|item| item.get("action_request")).collect(),
    };
    let request = |(place, action)| Request {
        place,
        tool: owned_text(first_of(action, &["name", "action"])),
        args: first_of(action, &["args", "arguments"]).map(Raw::of),
        ..Request::default()
    };
    (!actions.is_empty()).then(|| actions.into_iter().enumerate().map(request).collect())
}

/// Nothing if the resume's value is no list of decisions.
pub fn answers(value: Json<'_>) -> Option<Vec<Answer>> {
    let list = value.get("decisions").unwrap_or(value);
    let answer = |(place, decision): (usize, Json<'_>)| {
        let word = decision.text("type")?;
        let edit = first_of(decision, &["edited_action", "editedAction", "args"]).filter(|_| word == "edit");
        let mut answer = Answer::of_value(decision).signed_as(value);
        // A person who responds in the tool's place has not let it run.
        answer.is_granted &= !matches!(&*word, "respond" | "response" | "ignore");
        answer.place = Some(place);
        answer.args = edit.map(|edit| Raw::of(edit.get("args").unwrap_or(edit)));
        Some(answer)
    };
    list.items().enumerate().map(answer).collect::<Option<Vec<_>>>().filter(|answers| !answers.is_empty())
}
