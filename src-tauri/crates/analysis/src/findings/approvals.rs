//! Approvals that were not kept to, and waits for people that are not over.

use rastro_model::{Approval, CallKind, CallStatus, Decision, EventType, Json, Phase, Run, Severity, Verdict};

use super::{FindingBuilder, FindingKind};
use crate::approvals::{gated_call, misfit};
use crate::tools::ToolCall;
use crate::wording::{approver, brief, call_name};

pub(super) const MISMATCH: FindingKind = FindingKind {
    name: "approval-mismatch",
    about: "A call used another artifact, destination or arguments than were approved.",
    detect: |run, _| each(run, Verdict::Mismatch, mismatch),
};

pub(super) const BYPASSED: FindingKind = FindingKind {
    name: "approval-bypassed",
    about: "A call took effect while its approval had not been granted.",
    detect: |run, _| each(run, Verdict::Bypassed, bypassed),
};

pub(super) const PENDING: FindingKind = FindingKind {
    name: "approval-pending",
    about: "An approval has no decision yet.",
    detect: |run, _| each(run, Verdict::Pending, pending),
};

pub(super) const UNSCOPED: FindingKind = FindingKind {
    name: "approval-unscoped",
    about: "An approval does not say exactly what it allows.",
    detect: |run, _| run.approvals.iter().filter_map(|approval| unscoped(run, approval)).collect(),
};

pub(super) const AUTH_INTERRUPTED: FindingKind =
    FindingKind { name: "auth-interrupted", about: "A sign-in was never completed.", detect: interrupted_auths };

fn each(run: &Run, verdict: Verdict, finding: fn(&Run, &Approval) -> Option<FindingBuilder>) -> Vec<FindingBuilder> {
    run.approvals
        .iter()
        .filter(|approval| approval.row.verdict == verdict)
        .filter_map(|approval| finding(run, approval))
        .collect()
}

fn mismatch(run: &Run, approval: &Approval) -> Option<FindingBuilder> {
    let (used, approved, instead) = misfit(run, approval)?;
    let name = call_name(run, used.call);
    let message =
        format!("The approval was for {approved}, but {name} used {instead}: withdraw that, or have it approved.");
    Some(FindingBuilder::proven(Severity::Error, message).about(run, approval.call).citing_call(run, used.call))
}

fn bypassed(run: &Run, approval: &Approval) -> Option<FindingBuilder> {
    let used = approval.uses.iter().find(|used| used.bypassed)?;
    let when = match approval.row.decision {
        Some(Decision::Denied) => "although its approval was denied",
        Some(Decision::Expired) => "although its approval expired",
        Some(Decision::Approved) => "before its approval was granted",
        None => "while its approval was still open",
    };
    let name = call_name(run, used.call);
    let message = format!("{name} took effect {when}: check what it did, and make the tool wait for a yes.");
    Some(FindingBuilder::proven(Severity::Error, message).about(run, approval.call).citing_call(run, used.call))
}

fn pending(run: &Run, approval: &Approval) -> Option<FindingBuilder> {
    let subject = approval
        .row
        .action
        .as_deref()
        .map_or_else(|| "An approval".into(), |action| format!("The approval of {}", brief(action)));
    let who = approver(approval).unwrap_or_else(|| "whoever decides".into());
    let message = match run.row.status.is_finished() {
        true => format!("{subject} was never answered, and the run has ended: ask {who} if it is still wanted."),
        false => format!("{subject} has no answer yet: ask {who}, or withdraw the request."),
    };
    Some(FindingBuilder::proven(Severity::Warning, message).about(run, approval.call))
}

fn unscoped(run: &Run, Approval { row, call, .. }: &Approval) -> Option<FindingBuilder> {
    let lacking = match (&row.action, &row.artifact_ref, &row.destination) {
        (None, ..) => "no action",
        (_, None, None) if row.path.is_none() && row.args.is_none() => "neither an artifact nor a destination",
        _ => return None,
    };
    let is_interrupt = run.call_field(*call, "interrupt").and_then(Json::as_bool) == Some(true);
    let message =
        format!("This approval names {lacking}: log a full scope, so that what was done can be checked against it.");
    (!is_interrupt && gated_call(run, *call).is_none())
        .then(|| FindingBuilder::proven(Severity::Info, message).about(run, *call))
}

fn interrupted_auths(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    let auths: Vec<_> = run.calls_of_kind(CallKind::Auth).collect();
    let last_completed =
        auths.iter().filter(|(_, auth)| auth.status == CallStatus::Succeeded).filter_map(|(_, auth)| auth.end).max();
    let mut found = Vec::new();
    for (index, auth) in auths {
        if auth.status == CallStatus::Succeeded || last_completed > Some(auth.begins()) {
            continue;
        }
        let how = match auth.end.map(|end| run.event(end).event_type) {
            None => "is still open",
            Some(EventType::Call(_, Phase::Expired)) => "expired",
            Some(_) => "was cancelled",
        };
        let provider = auth.name.as_deref().map(|provider| format!(" to {}", brief(provider))).unwrap_or_default();
        let message = format!("The sign-in{provider} {how}: sign in, then resume the run.");
        found.push(FindingBuilder::proven(Severity::Warning, message).about(run, index));
    }
    found
}
