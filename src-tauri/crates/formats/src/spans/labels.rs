//! The user, tags and metadata that a trace states, as its run's labels.

use rastro_model::Json;
use rastro_model::object::{Object, Raw};

use crate::span_model::Attributes;

const USER: &[&str] = &["user.id", "enduser.id", "langfuse.user.id", "traceloop.association.properties.user_id"];
const TAGS: &[&str] = &["tag.tags", "langfuse.trace.tags", "mastra.tags"];
const METADATA: &[&str] = &[
    "ai.telemetry.metadata.",
    "langfuse.trace.metadata.",
    "langsmith.metadata.",
    "mastra.metadata.",
    "traceloop.association.properties.",
];
/// How the keys start that frameworks put among the user's metadata.
const NOT_THE_USERS: &[&str] =
    &["langgraph_", "ls_", "lc_", "checkpoint_", "thread_id", "session_id", "user_id", "runId", "resumed", "__"];
/// A longer value is a payload.
const LONGEST: usize = 200;

/// Only the outer spans of a trace speak for all of it. Any span may know the user.
pub fn of_span(attributes: &Attributes, metadata: Option<Json<'_>>, is_outer: bool) -> Object {
    let user = attributes.get(USER);
    if !is_outer {
        return Object::default().with("user", user);
    }
    let mut labels = of(user, attributes.get(TAGS), metadata);
    for (key, value) in METADATA.iter().flat_map(|prefix| attributes.under(prefix)) {
        add(&mut labels, key, value);
    }
    labels
}

pub fn of(user: Option<Json<'_>>, tags: Option<Json<'_>>, metadata: Option<Json<'_>>) -> Object {
    let tags = tags.map(Raw::unpacked).filter(|tags| tags.json().raw() != "[]");
    let mut labels = Object::default().with("user", user).with("tags", tags);
    for (key, value) in metadata.map(Raw::unpacked).iter().flat_map(|metadata| metadata.json().entries()) {
        add(&mut labels, &key, value);
    }
    labels
}

fn add(labels: &mut Object, key: &str, value: Json<'_>) {
    let is_label = value.as_text().is_some_and(|text| text.len() <= LONGEST);
    if is_label && !NOT_THE_USERS.iter().any(|start| key.starts_with(start)) && labels.json().get(key).is_none() {
        labels.set(key, value);
    }
}

/// Of two with one name, the first counts.
pub fn merged<'a>(all: impl Iterator<Item = &'a Object>) -> Object {
    let mut labels = Object::default();
    for (key, value) in all.flat_map(|more| more.json().entries()) {
        if labels.json().get(&key).is_none() {
            labels.set(&key, value);
        }
    }
    labels
}
