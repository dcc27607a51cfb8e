//! What the events of an approval state: its scope and its decision.

use std::borrow::Cow;

use rastro_model::{Decision, Event, Json, StatedStatus};

/// Whatever does not grant an approval denies it. Nothing if the run went on and its log does not say how.
pub(crate) fn decision(decided: &Event) -> Option<Decision> {
    Some(match decided.text("decision").map(|word| word.to_ascii_lowercase()).as_deref() {
        Some("approved" | "approve" | "granted" | "allowed" | "allow" | "accepted" | "yes" | "true") => {
            Decision::Approved
        }
        Some("expired") => Decision::Expired,
        Some("unrecorded") => return None,
        None if decided.status == Some(StatedStatus::Succeeded) => Decision::Approved,
        _ => Decision::Denied,
    })
}

pub(crate) fn scope_field<'a>(event: &'a Event, key: &str) -> Option<Cow<'a, str>> {
    scope_value(event, key).and_then(stated)
}

pub(crate) fn scope_value<'a>(event: &'a Event, key: &str) -> Option<Json<'a>> {
    event.field("scope").and_then(|scope| scope.get(key)).or_else(|| event.field(key))
}

/// Text as it is, and a list or object as its JSON.
pub(crate) fn stated(value: Json<'_>) -> Option<Cow<'_, str>> {
    Some(value.as_text().unwrap_or_else(|| value.to_value().to_string().into())).filter(|text| !text.is_empty())
}
