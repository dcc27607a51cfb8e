//! Each approval with its uses, and its verdict.

mod scope;
mod uses;

use rastro_model::object::{Raw, plain_text};
use rastro_model::{
    Approval, ApprovalRow, ApprovalUse, Call, CallIx, CallKind, CallStatus, Decision, Difference, Json, Run, Verdict,
};

use self::scope::Scope;
pub use self::scope::differing_args;
use self::uses::Index;
use crate::approval_fields::{decision, scope_value};
use crate::effects::took_place;
use crate::tools::ToolCall;
use crate::wording::{artifact_name, brief, short_ref};

/// The tool call that an approval lies inside.
pub(crate) fn gated_call(run: &Run, approval: CallIx) -> Option<CallIx> {
    run.call(approval).parent.filter(|&parent| run.call(parent).kind == CallKind::Tool)
}

/// The use that does not fit, with what was approved and what it used instead.
pub(crate) fn misfit<'a>(run: &Run, approval: &'a Approval) -> Option<(&'a ApprovalUse, String, String)> {
    let (row, used) = (&approval.row, approval.shown_use().filter(|used| !used.fits)?);
    let (approved, instead) = match used.differences.first()? {
        Difference::Artifact => artifact_names(run, row, used),
        Difference::Path => (brief(row.path.as_ref()?), brief(used.path.as_ref()?)),
        Difference::Destination => {
            (format!("the destination {}", brief(row.destination.as_ref()?)), brief(used.destination.as_ref()?))
        }
        Difference::Args => {
            let (key, asked, done) =
                differing_args(row.args.as_ref()?.json(), row.used_args.as_ref()?.json()).into_iter().next()?;
            let said = |value: Option<Json<'_>>| value.map_or("none".into(), |value| brief(&plain_text(value)));
            (format!("{} {}", brief(&key), said(asked)), said(done))
        }
    };
    Some((used, approved, instead))
}

/// Of a list, only those that the other side lacks.
fn artifact_names(run: &Run, row: &ApprovalRow, used: &ApprovalUse) -> (String, String) {
    let only_in = |own: &'_ [String], other: &[String]| own.iter().find(|it| !other.contains(it)).cloned();
    let (asked, passed) = (&row.artifact_refs, &used.artifact_refs);
    let (Some(approved), Some(instead)) = (only_in(asked, passed), only_in(passed, asked)) else {
        return (format!("{} files", asked.len()), passed.len().to_string());
    };
    // Of a run with very many artifacts, only those near the call are looked up for their names.
    let made = run.artifacts.partition_point(|artifact| artifact.event <= run.call(used.call).begins());
    let recent = &run.artifacts[made.saturating_sub(100)..made];
    let name = |named: &str| recent.iter().find(|artifact| artifact.row.artifact_ref == named).map(artifact_name);
    match name(&approved).zip(name(&instead)) {
        Some((approved, instead)) if approved != instead => (approved, instead),
        _ => (short_ref(&approved), short_ref(&instead)),
    }
}

pub(crate) fn derive(run: &Run, tools: &[ToolCall]) -> Vec<Approval> {
    let (mut approvals, scopes): (Vec<_>, Vec<_>) =
        run.calls_of_kind(CallKind::Approval).map(|(index, call)| unused(run, index, call)).unzip();
    if approvals.is_empty() {
        return approvals;
    }
    let (index, mut uses) = (Index::new(run, &approvals, &scopes), Vec::new());
    for (tool, (positions, done)) in tools.iter().filter_map(|tool| Some((tool, index.used_by(tool)?))) {
        uses.extend(positions.into_iter().map(|at| (at, describe(run, tool, &done, &approvals[at], &scopes[at]))));
    }
    for (approval, used) in uses {
        approvals[approval].uses.push(used);
    }
    approvals.iter_mut().for_each(|approval| judge(run, approval));
    approvals
}

fn unused<'a>(run: &'a Run, index: CallIx, call: &Call) -> (Approval, Scope<'a>) {
    let events = || run.events_of(index).iter().map(|&event| run.event(event));
    // An approver may edit the arguments.
    let mut all_args = events().filter_map(|event| scope_value(event, "args"));
    let (asked, edited) = (all_args.next(), all_args.next_back());
    let scope = Scope::read(|key| events().find_map(|event| scope_value(event, key)), edited.or(asked));
    let is_edited = asked.zip(edited).is_some_and(|(asked, edited)| !differing_args(asked, edited).is_empty());
    let is_timed = !run.event(call.begins()).untimed;
    let row = ApprovalRow {
        run_id: run.row.run_id.clone(),
        call_id: call.call_id.to_string(),
        attempt: call.attempt,
        requested_at: is_timed.then_some(call.started_at),
        decided_at: call.end.filter(|_| is_timed).map(|_| call.ended_at),
        action: call.name.as_deref().map(String::from),
        destination: scope.destination.clone(),
        artifact_ref: scope.artifact_ref(),
        artifact_refs: scope.artifact_refs.clone(),
        path: scope.path.clone(),
        args: scope.args.map(Raw::of),
        edited: is_edited || run.ending_text(index, "edited").as_deref() == Some("true"),
        decision: call.end.and_then(|end| decision(run.event(end))),
        actor: run.ending_text(index, "actor").map(String::from),
        role: events().rev().find_map(|event| event.text("role")).map(String::from),
        reason: run.ending_text(index, "reason").map(String::from),
        is_waiting: call.end.is_none() && !run.row.status.is_finished(),
        wait_ms: is_timed.then(|| call.duration_ms()),
        verdict: Verdict::Unused,
        used_artifact_ref: None,
        used_destination: None,
        used_path: None,
        used_args: None,
        used_took_effect: false,
        released_artifact_refs: Vec::new(),
        attempted_artifact_refs: Vec::new(),
    };
    (Approval { row, call: index, uses: Vec::new() }, scope)
}

fn describe(run: &Run, tool: &ToolCall, done: &Scope<'_>, approval: &Approval, scope: &Scope<'_>) -> ApprovalUse {
    let (call, wait) = (run.call(tool.call), run.call(approval.call));
    let took_effect =
        call.status == CallStatus::Succeeded && !tool.went_wrong(run) || call.effect.is_some_and(took_place);
    // A decision that was not recorded may have been a yes.
    let may_go = wait.ends() < call.ends() && matches!(approval.row.decision, None | Some(Decision::Approved));
    let differences = scope.differences(done);
    ApprovalUse {
        call: tool.call,
        artifact_ref: done.artifact_ref(),
        artifact_refs: done.artifact_refs.clone(),
        destination: done.destination.clone(),
        path: done.path.clone(),
        fits: differences.is_empty(),
        differences,
        took_effect,
        bypassed: took_effect && !may_go,
    }
}

fn judge(run: &Run, approval: &mut Approval) {
    let shown = approval.shown_use().cloned();
    let Approval { row, uses, call } = approval;
    row.verdict = match row.decision {
        _ if uses.iter().any(|used| used.bypassed) => Verdict::Bypassed,
        None if run.call(*call).end.is_some() => Verdict::Unrecorded,
        None => Verdict::Pending,
        Some(Decision::Denied) => Verdict::Denied,
        Some(Decision::Expired) => Verdict::Expired,
        Some(Decision::Approved) if uses.iter().any(|used| !used.fits) => Verdict::Mismatch,
        Some(Decision::Approved) if uses.is_empty() => Verdict::Unused,
        Some(Decision::Approved) => Verdict::Matched,
    };
    let refs_of = |took_effect: bool| {
        let refs = uses.iter().filter(|used| used.took_effect == took_effect).flat_map(|used| &used.artifact_refs);
        refs.cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    };
    (row.released_artifact_refs, row.attempted_artifact_refs) = (refs_of(true), refs_of(false));
    if let Some(shown) = shown {
        row.used_took_effect = shown.took_effect;
        row.used_args = run.call_field(shown.call, "args").map(Raw::of);
        (row.used_artifact_ref, row.used_destination, row.used_path) =
            (shown.artifact_ref, shown.destination, shown.path);
    }
}
