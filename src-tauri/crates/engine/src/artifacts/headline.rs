//! An approval's verdict in plain words.

use rastro_model::{ApprovalRow, Call, CallStatus, Decision, Effect, Verdict};

use super::cards::ShownUse;
use super::hash::is_whole;

const ATTEMPTED: &str = "Attempted";
const DEEDS: [(&str, &str); 5] =
    [("publish", "Published"), ("send", "Sent"), ("deploy", "Deployed"), ("upload", "Uploaded"), ("post", "Posted")];

/// What a call did with the artifact. Only one that took effect is said to have done it.
pub(super) fn deed(call: &Call, bypassed: bool) -> &'static str {
    if !bypassed && call.status != CallStatus::Succeeded && call.effect != Some(Effect::Applied) {
        return ATTEMPTED;
    }
    let name = call.label().to_lowercase();
    DEEDS.iter().find(|(verb, _)| name.starts_with(verb)).map_or("Used", |(_, deed)| deed)
}

pub(super) fn headline(row: &ApprovalRow, used: Option<&ShownUse>) -> String {
    let Some(used) = used.filter(|_| matches!(row.verdict, Verdict::Bypassed | Verdict::Mismatch | Verdict::Matched))
    else {
        return match row.verdict {
            Verdict::Pending => {
                row.role.as_ref().map_or("Waiting for an answer".into(), |role| format!("Waiting for the {role}"))
            }
            Verdict::Denied => "Denied, and the agent did not go ahead".into(),
            Verdict::Expired => "Nobody answered in time, and the agent did not go ahead".into(),
            _ => "Approved, and no call has used it".into(),
        };
    };
    let is_picture = used.artifact.as_ref().is_some_and(|artifact| artifact.row.width.is_some());
    let (thing, deed) = (if is_picture { "image" } else { "file" }, used.deed.to_lowercase());
    let is_proven = [&row.artifact_ref, &row.used_artifact_ref].into_iter().flatten().all(|one| is_whole(one));
    let went_ahead = used.deed != ATTEMPTED;
    match (row.verdict, row.decision, used.same_artifact) {
        (Verdict::Bypassed, Some(Decision::Denied), _) => "It was denied, and the agent went ahead".into(),
        (Verdict::Bypassed, Some(Decision::Expired), _) => "The request expired, and the agent went ahead".into(),
        (Verdict::Bypassed, ..) => "The agent went ahead before it had an answer".into(),
        (Verdict::Mismatch, _, Some(false)) if went_ahead => {
            format!("The {deed} {thing} is not the one that was approved")
        }
        (Verdict::Mismatch, _, Some(false)) => format!("The agent tried to use another {thing} than the approved one"),
        (Verdict::Mismatch, ..) if went_ahead => "It went to another destination than the approved one".into(),
        (Verdict::Mismatch, ..) => "The agent tried another destination than the approved one".into(),
        _ if !went_ahead => "The call kept to what was approved, and did not succeed".into(),
        (.., Some(true)) if !is_proven => "The references agree, but only whole hashes would be proof".into(),
        (.., Some(true)) => format!("The {deed} {thing} is the one that was approved"),
        _ if row.artifact_ref.is_some() => "The call went ahead, and its log names no file to check".into(),
        _ => "The call kept to what was approved".into(),
    }
}
