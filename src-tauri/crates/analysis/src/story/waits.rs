//! How long the run waited for people, and what they answered.

use rastro_model::{Approval, Call, CallIx, CallKind, CallStatus, Decision, EventType, Phase, Run, Verdict};

use super::sentence::Sentence;
use crate::wording::{approver, brief, spoken};

/// A granted wait shorter than this is not worth a sentence.
const NOTABLE_MS: i64 = 5000;

pub(super) fn has_expired(run: &Run, auth: &Call) -> bool {
    auth.end.is_some_and(|end| run.event(end).event_type == EventType::Call(CallKind::Auth, Phase::Expired))
}

/// Tells of the wait that is still open, else the last that was refused, else the longest.
pub(super) fn tell(run: &Run) -> Option<Sentence> {
    let waits = || (0..).zip(&run.calls).filter(|(_, call)| matches!(call.kind, CallKind::Approval | CallKind::Auth));
    let (index, wait) = waits().max_by_key(|&(index, call): &(CallIx, &Call)| match call.status {
        CallStatus::Unfinished => (2, 0, index),
        CallStatus::Cancelled if run.row.status != rastro_model::RunStatus::Succeeded => (1, 0, index),
        _ => (0, call.duration_ms(), index),
    })?;
    let approval = run.approvals.iter().find(|approval| approval.call == index);
    let whom = match (approval, &wait.name) {
        (Some(approval), _) => approver(approval).unwrap_or_else(|| "an approval".into()),
        (None, Some(provider)) => format!("a sign-in to {}", brief(provider)),
        (None, None) => "a sign-in".into(),
    };
    if wait.end.is_none() {
        let verb = if run.row.status.is_finished() { "The run ended while " } else { "The run is now " };
        let action = approval.and_then(|approval| approval.row.action.as_deref());
        let purpose = action.map(|action| format!(" before it goes on with {}", brief(action)));
        let purpose = purpose.filter(|_| !run.row.status.is_finished()).unwrap_or_default();
        return Some(Sentence::opening(verb).link(format!("waiting for {whom}"), Some(index)).text(purpose));
    }
    let total = run.row.time_ms.map(|time| time.approval + time.auth);
    // In a session at the keyboard, a refused permission is part of the talk.
    let is_routine = wait.status == CallStatus::Succeeded || run.row.status_inferred;
    if run.row.status_inferred && run.turns.len() > 1 || is_routine && total.is_none_or(|total| total < NOTABLE_MS) {
        return None;
    }
    let waited = total.map_or_else(|| "waited".into(), |_| format!("waited {}", spoken(wait.duration_ms())));
    let sentence = Sentence::opening("The run ").link(waited, Some(index)).text(format!(" for {whom}"));
    let aside = match (total, run.row.duration_ms) {
        (Some(total), _) if total - wait.duration_ms() >= NOTABLE_MS => {
            Some(format!(" (all its waits took {})", spoken(total)))
        }
        (_, Some(duration)) if wait.status == CallStatus::Succeeded => {
            share(wait.duration_ms(), duration).map(|share| format!(", {share} of its time"))
        }
        _ => None,
    };
    let sentence = sentence.text(aside.unwrap_or_default());
    Some(match approval {
        Some(approval) => answer(run, sentence, approval),
        None if wait.status == CallStatus::Succeeded => sentence,
        None => sentence.text(if has_expired(run, wait) { ", which expired" } else { ", which was cancelled" }),
    })
}

fn answer(run: &Run, sentence: Sentence, approval: &Approval) -> Sentence {
    let row = &approval.row;
    let action = row.action.as_deref().map_or_else(|| "the request".into(), brief);
    match (row.decision, approval.shown_use()) {
        (Some(Decision::Denied), _) if approver(approval).is_some() => sentence.text(format!(", who denied {action}")),
        (Some(Decision::Denied), _) => sentence.text(format!(", and {action} was denied")),
        (Some(Decision::Expired), _) => sentence.text(", and the request expired"),
        (None, _) => sentence.text(", and the log does not say what was decided"),
        (_, Some(used)) if row.verdict == Verdict::Matched && run.call(used.call).status == CallStatus::Succeeded => {
            sentence.text(", and then ran ").call(run, used.call).text(" as approved")
        }
        _ => sentence,
    }
}

fn share(part: i64, whole: i64) -> Option<&'static str> {
    match part.saturating_mul(100).checked_div(whole)? {
        95.. => Some("nearly all"),
        80.. => Some("most"),
        71.. => Some("three quarters"),
        60.. => Some("two thirds"),
        45.. => Some("half"),
        _ => None,
    }
}
