//! The arguments that were put up for approval, each beside the one that was used.

use rastro_model::Json;
use rastro_model::object::plain_text;
use serde::Serialize;
use ts_rs::TS;

const MOST_ARGUMENTS: usize = 24;
const MOST_BYTES: usize = 4000;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export, rename = "ApprovalArgument")]
pub struct Argument {
    pub key: String,
    /// What the agent asked for, if the approver changed it.
    pub proposed: Option<String>,
    pub asked: Option<String>,
    pub used: Option<String>,
    pub differs: bool,
}

/// Those that differ come first, so that a long list never hides one.
pub(super) fn side_by_side(proposed: Option<Json<'_>>, asked: Json<'_>, used: Option<Json<'_>>) -> Vec<Argument> {
    let keys_that_differ = |other: Option<Json<'_>>| -> Vec<String> {
        other.into_iter().flat_map(|other| rastro_analysis::differing_args(asked, other)).map(|(key, ..)| key).collect()
    };
    let (edited, differing) = (keys_that_differ(proposed), keys_that_differ(used));
    let own = asked.entries().map(|(key, _)| key.into_owned()).chain((!asked.is_object()).then(|| "args".into()));
    let mut keys: Vec<String> = differing.iter().chain(&edited).cloned().chain(own).take(4 * MOST_ARGUMENTS).collect();
    let mut seen = foldhash::HashSet::default();
    keys.retain(|key| seen.insert(key.clone()));
    let argument = |key: String| {
        let value = |args: Option<Json<'_>>| {
            args.and_then(|args| if args.is_object() { args.get(&key) } else { Some(args) }).map(shown)
        };
        let proposed = edited.contains(&key).then(|| value(proposed).unwrap_or_default());
        Argument { proposed, asked: value(Some(asked)), used: value(used), differs: differing.contains(&key), key }
    };
    keys.into_iter().take(MOST_ARGUMENTS).map(argument).collect()
}

pub(super) fn shown(value: Json<'_>) -> String {
    let text = plain_text(value);
    let end = text.floor_char_boundary(MOST_BYTES);
    if end < text.len() { format!("{}…", &text[..end]) } else { text }
}
