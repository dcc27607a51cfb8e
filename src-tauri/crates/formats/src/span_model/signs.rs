//! What one span says of a pause or of a resume, in terms that no longer depend on its framework.

use rastro_model::Json;
use rastro_model::object::{Raw, first_of, owned_text};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signs {
    /// The pause cut this span short.
    pub is_suspended: bool,
    pub requests: Vec<Request>,
    /// A resume starts with this span.
    pub is_resume: bool,
    pub resume_value: Option<Raw>,
    pub answers: Vec<Answer>,
    pub tie: Tie,
    /// In its framework, a tool that ends with no output is waiting for a person.
    pub pauses_without_output: bool,
    /// An id that a run keeps when it resumes in another trace.
    pub invocation: Option<String>,
}

/// What a pause and its resume have in common, besides the ids of requests and calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tie {
    #[default]
    Nothing,
    Thread,
    Trace,
}

/// One thing that was put to a person. The links remember all but its payloads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// The id of its interrupt, and its place among that interrupt's requests.
    pub id: Option<String>,
    pub place: usize,
    pub tool: Option<String>,
    pub tool_call_id: Option<String>,
    /// What to call it, if it turns out to name no tool.
    pub action: Option<String>,
    /// The tool itself asked, so it runs again whatever the answer is.
    pub asks_from_inside: bool,
    /// The `call_id` of its approval.
    pub call_id: String,
    /// The tool span that was only this pause.
    pub span_id: Option<String>,
    #[serde(skip)]
    pub args: Option<Raw>,
    #[serde(skip)]
    pub value: Option<Raw>,
}

/// A decision that the log records.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// The id of an interrupt or of a tool call. Without one, it answers whatever waits.
    pub id: Option<String>,
    pub place: Option<usize>,
    pub is_granted: bool,
    pub actor: Option<String>,
    pub role: Option<String>,
    pub reason: Option<String>,
    /// The arguments as the approver edited them.
    pub args: Option<Raw>,
    pub value: Option<Raw>,
}

impl Answer {
    /// A value grants what was asked unless it says no, on its own or as the decision in an object.
    pub fn of_value(value: Json<'_>) -> Self {
        let reason = owned_text(first_of(value, &["reason", "message", "comment", "feedback"]));
        Self { is_granted: !is_refusal(value), reason, value: Some(Raw::of(value)), ..Self::default() }.signed_as(value)
    }

    /// Takes who answered from a value, unless that is known.
    pub fn signed_as(self, value: Json<'_>) -> Self {
        let actor =
            self.actor.or_else(|| owned_text(first_of(value, &["actor", "approver", "approved_by", "reviewer"])));
        Self { actor, role: self.role.or_else(|| owned_text(value.get("role"))), ..self }
    }

    pub fn is_for(&self, request: &Request) -> bool {
        let is_named = self.id.is_none() || self.id == request.id || self.id == request.tool_call_id;
        is_named && self.place.is_none_or(|place| place == request.place)
    }
}

fn is_refusal(value: Json<'_>) -> bool {
    const WORDS: &[&str] = &[
        "false", "no", "n", "reject", "rejected", "deny", "denied", "decline", "declined", "refuse", "refused",
        "cancel", "abort",
    ];
    const KEYS: &[&str] = &[
        "type",
        "action",
        "decision",
        "decisions",
        "approved",
        "approve",
        "confirmed",
        "confirm",
        "accepted",
        "answer",
    ];
    if let Some(text) = value.as_text() {
        // As in "No, not today", but not in "no problem".
        let first = text.split([',', '.', '!', ':', ';']).next().unwrap_or_default();
        return WORDS.contains(&&*first.trim().to_lowercase());
    }
    value.items().any(is_refusal) || value.entries().any(|(key, inner)| KEYS.contains(&&*key) && is_refusal(inner))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_no_refuses() {
        let grants = |text| Answer::of_value(Json::parse(text).unwrap()).is_granted;
        assert!(["true", "\"yes\"", "\"no problem\"", r#"{"note":"no"}"#].into_iter().all(grants));
        assert!(!["false", "\"No, not today\"", "\"n\"", r#"{"confirmed":false}"#].into_iter().any(grants));
    }
}
