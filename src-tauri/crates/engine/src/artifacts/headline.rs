//! An approval's verdict in plain words.

use rastro_model::{ApprovalRow, Call, Decision, Verdict};

use super::cards::{ApprovalCard, ShownUse};
use super::hash::is_whole;

const DEEDS: [(&str, &str); 5] =
    [("publish", "Published"), ("send", "Sent"), ("deploy", "Deployed"), ("upload", "Uploaded"), ("post", "Posted")];

/// A pause that names no tool cannot go unused, and one in a run that has ended waits for nobody.
pub(super) fn verdict_word(row: &ApprovalRow, is_bare_pause: bool) -> &'static str {
    match row.verdict {
        Verdict::Unused if is_bare_pause => "approved",
        Verdict::Pending if !row.is_waiting => "unanswered",
        verdict => verdict.as_str(),
    }
}

/// What a call did with the artifact. Only one that took effect is said to have done it.
pub(super) fn deed(call: &Call, took_effect: bool) -> &'static str {
    let name = call.label().to_lowercase();
    let done = || DEEDS.iter().find(|(verb, _)| name.starts_with(verb)).map_or("Used", |(_, deed)| deed);
    if took_effect { done() } else { "Attempted" }
}

pub(super) fn headline(card: &ApprovalCard) -> String {
    let row = &card.row;
    match (row.verdict, &card.used) {
        (Verdict::Bypassed, _) => match row.decision {
            Some(Decision::Denied) => "It was denied, and the agent went ahead",
            Some(Decision::Expired) => "The request expired, and the agent went ahead",
            _ => "The agent went ahead before it had an answer",
        }
        .into(),
        (Verdict::Mismatch, Some(used)) => mismatch(used),
        (Verdict::Matched, Some(used)) => matched(card, used),
        (Verdict::Pending, _) if !row.is_waiting => "The run ended with no answer".into(),
        (Verdict::Pending, _) => {
            row.role.as_ref().map_or("Waiting for an answer".into(), |role| format!("Waiting for the {role}"))
        }
        (Verdict::Unrecorded, _) => "The run went on, and its log does not say what was decided".into(),
        (Verdict::Denied, _) if card.is_bare_pause => "The answer was no".into(),
        (Verdict::Denied, _) => "Denied, and the agent did not go ahead".into(),
        (Verdict::Expired, _) => "Nobody answered in time, and the agent did not go ahead".into(),
        _ if card.is_bare_pause => "It was answered, and the run went on".into(),
        _ => "Approved, and no call has used it".into(),
    }
}

fn thing(used: &ShownUse) -> &'static str {
    if used.artifact.as_ref().is_some_and(|artifact| artifact.row.width.is_some()) { "image" } else { "file" }
}

fn mismatch(used: &ShownUse) -> String {
    let (thing, deed) = (thing(used), used.deed.to_lowercase());
    let is_other_file = used.same_artifact == Some(false) || used.same_path == Some(false);
    match (is_other_file, used.same_destination, used.took_effect) {
        (true, _, true) if !used.files.is_empty() => format!("The {deed} {thing}s are not those that were approved"),
        (true, _, true) => format!("The {deed} {thing} is not the one that was approved"),
        (true, _, false) => format!("The agent tried to use another {thing} than the approved one"),
        (_, Some(false), true) => "It went to another destination than the approved one".into(),
        (_, Some(false), false) => "The agent tried another destination than the approved one".into(),
        (.., true) => "It ran with other arguments than were approved".into(),
        (.., false) => "The agent tried other arguments than were approved".into(),
    }
}

fn matched(card: &ApprovalCard, used: &ShownUse) -> String {
    let (thing, deed) = (thing(used), used.deed.to_lowercase());
    let is_proven = card.row.artifact_refs.iter().chain(&card.row.released_artifact_refs).all(|one| is_whole(one));
    match used.same_artifact {
        _ if !used.took_effect => "The call kept to what was approved, and did not succeed".into(),
        Some(true) if !is_proven => "The references agree, but only whole hashes would be proof".into(),
        Some(true) if !used.files.is_empty() => format!("The {deed} {thing}s are those that were approved"),
        Some(true) => format!("The {deed} {thing} is the one that was approved"),
        _ if used.same_path == Some(true) && card.asked.is_some() => {
            "The paths agree, which is no proof of the bytes".into()
        }
        _ if card.row.artifact_ref.is_some() => "The call went ahead, and its log names no file to check".into(),
        _ if card.row.edited => "The approver changed it, and it ran as changed".into(),
        _ => "The call kept to what was approved".into(),
    }
}
