//! From a history in any dialect to the list of messages that an event holds. A message that the last request had too
//! is not read again.

use std::borrow::Cow;

use super::{USER, read, remembered};
use crate::Json;
use crate::object::{Raw, Value};

/// A shorter list may be a role and its words, and is no history worth remembering.
const SHORTEST_HISTORY: usize = 3;

/// With one of these beside its `messages`, a request says more than they do.
const TELLING_KEYS: &[&str] = &["type", "role", "lc", "content", "system", "instructions", "config"];

/// The messages of [`read`], written as a list. Nothing if there are none.
pub fn rewritten(value: Json<'_>, role: &str) -> Option<Raw> {
    let is_plain = |(key, _): (Cow<'_, str>, _)| !TELLING_KEYS.contains(&&*key);
    let list = value.get("messages").filter(|_| role == USER && value.entries().all(is_plain)).unwrap_or(value);
    let items: Vec<_> = list.items().collect();
    let pieces = items.iter().map(|&item| remembered(item, role, || alone(item, role)));
    if let Some(pieces) = (items.len() >= SHORTEST_HISTORY).then(|| pieces.collect::<Option<Vec<_>>>()).flatten() {
        return Some(Raw::list(&pieces));
    }
    Some(read(value, role)).filter(|messages| !messages.is_empty()).map(Raw::of)
}

/// The messages of an item, with commas between them. What has no role may be a loose part, which joins the message
/// before it, and so is not read alone.
fn alone(item: Json<'_>, role: &str) -> Option<String> {
    item.get("role").or_else(|| item.get("lc").and(item.get("kwargs")))?;
    let mut written = String::with_capacity(item.raw().len());
    for message in read(item, role) {
        message.write(&mut written);
        written.push(',');
    }
    written.pop().map(|_| written)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::message::ASSISTANT;

    const ITEMS: &[&str] = &[
        r#"{"role":"user","content":"Hi"}"#,
        r#"{"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {"a": 1}}]}"#,
        r#"{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"ok"},"and on"]}"#,
        r#"{"lc":1,"id":["AIMessage"],"kwargs":{"content":"Yes"}}"#,
        r#"{"role":"user"}"#,
        r#"{"type":"text","text":"loose"}"#,
        r#""user""#,
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_remembered_history_is_written_as_a_fresh_one(
            items in prop::collection::vec(prop::sample::select(ITEMS), 0..6),
            wrapping in prop::sample::select(&["[*]", r#"{"model":"m","messages":[*]}"#, r#"{"system":"Be brief","messages":[*]}"#][..]),
            role in prop::sample::select(&[USER, ASSISTANT][..]),
        ) {
            let text = wrapping.replace('*', &items.join(", "));
            let value = Json::parse(&text).unwrap();
            let fresh = Some(read(value, role)).filter(|messages| !messages.is_empty()).map(Raw::of);
            prop_assert_eq!(rewritten(value, role), fresh);
        }
    }
}
