//! The answers that a person wants of a run without reading it.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rastro_model::{
    Artifact, ArtifactState, Call, CallIx, CallKind, CallStatus, Decision, Effect, Explanation, LeftEffect, Run,
    RunStatus, Severity, Validation,
};

use crate::findings::failed_step;
use crate::wording::brief;
use crate::{approval_fields, summary};

pub fn explain(run: &Run) -> Explanation {
    let id = |call: CallIx| run.call(call).call_id.to_string();
    let mut seen = HashSet::default();
    let is_step =
        |call| matches!(run.call(call).kind, CallKind::Tool | CallKind::Model) || failed_step::is_step(run, call);
    let failed =
        (0..run.calls.len() as CallIx).filter(|&call| run.call(call).status == CallStatus::Failed && is_step(call));
    let left = |call: &Call| {
        let effect = call.effect.filter(|effect| matches!(effect, Effect::Partial | Effect::Unknown))?;
        Some(LeftEffect { call_id: call.call_id.to_string(), effect })
    };
    // A secret is a fault of the log, not of the call that held it.
    let faults = run.findings.iter().filter(|it| it.severity != Severity::Info && it.finding != "secret-in-log");
    let faulted = faults.filter_map(|finding| finding.call);
    Explanation {
        run_id: run.row.run_id.clone(),
        status: run.row.status,
        story: super::story(run).into_iter().map(|phrase| phrase.text).collect(),
        failed_calls: failed.filter(|&call| seen.insert(&run.call(call).call_id)).map(id).collect(),
        effects: run.calls.iter().filter_map(left).collect(),
        waited_ms: run.row.time_ms.map(|time| time.approval + time.auth),
        resumable: resumable(run).map(|artifact| artifact.row.artifact_ref.clone()).collect(),
        stopped_by: stopped_by(run).map(|stopper| stopper.name),
        slowest_call: slowest_call(run).map(|(call, _)| id(call)),
        first_wrong_call: wrong_calls(run).chain(faulted).min().map(id),
        asked: run.turns.iter().find_map(|turn| run.prompt_of(turn)).map(String::from),
        answer: run.turns.iter().rev().find_map(|turn| run.answer_of(turn)).map(String::from),
        files_changed: crate::files_changed(run) as u64,
        checks: super::last_checks(run, &run.checks),
    }
}

fn steps(run: &Run) -> impl DoubleEndedIterator<Item = (CallIx, &Call)> {
    (0..run.calls.len() as CallIx)
        .zip(&run.calls)
        .filter(|(_, call)| matches!(call.kind, CallKind::Tool | CallKind::Model))
}

pub(super) fn wrong_calls(run: &Run) -> impl DoubleEndedIterator<Item = CallIx> {
    steps(run).filter(|(_, call)| call.went_wrong).map(|(index, _)| index)
}

/// The tool or model call that worked longest, and for how long. A person's pause inside it is not its latency.
pub(super) fn slowest_call(run: &Run) -> Option<(CallIx, i64)> {
    run.row.duration_ms?;
    let mut paused: HashMap<CallIx, i64> = HashMap::default();
    for wait in run.calls.iter().filter(|call| matches!(call.kind, CallKind::Approval | CallKind::Auth)) {
        if let Some(parent) = wait.parent {
            let call = run.call(parent);
            let overlap = wait.ended_at.min(call.ended_at).millis_since(wait.started_at.max(call.started_at));
            *paused.entry(parent).or_default() += overlap.max(0);
        }
    }
    let worked =
        |(index, call): (CallIx, &Call)| (index, (call.duration_ms() - paused.get(&index).unwrap_or(&0)).max(0));
    steps(run).map(worked).min_by_key(|&(_, millis)| Reverse(millis))
}

pub(super) fn resumable(run: &Run) -> impl DoubleEndedIterator<Item = &Artifact> {
    run.artifacts.iter().filter(|Artifact { row, .. }| {
        run.row.status != RunStatus::Succeeded
            && row.state == ArtifactState::Verified
            && row.validation != Validation::Failed
    })
}

pub(super) struct Stopper {
    pub name: String,
    is_role: bool,
    /// The approval that they denied or the sign-in that they cancelled, unless they ended the run itself.
    pub call: Option<CallIx>,
}

impl Stopper {
    pub fn spoken(&self) -> String {
        format!("{}{}", if self.is_role { "the " } else { "" }, brief(&self.name))
    }
}

pub(super) fn stopped_by(run: &Run) -> Option<Stopper> {
    if run.row.status == RunStatus::Succeeded {
        return None;
    }
    let who = |call: Option<CallIx>, event| {
        let stated = |key| {
            run.event(event).text(key).or_else(|| run.call_field(call.filter(|_| key == "role")?, key)?.as_text())
        };
        let actor = stated("actor");
        let is_role = actor.is_none();
        Some(Stopper { name: actor.or_else(|| stated("role"))?.into_owned(), is_role, call })
    };
    let is_refusal = |call: &Call, end| match call.kind {
        CallKind::Approval => approval_fields::decision(run.event(end)) == Some(Decision::Denied),
        CallKind::Auth => call.status == CallStatus::Cancelled && !super::waits::has_expired(run, call),
        _ => false,
    };
    summary::finish(&run.events).and_then(|finished| who(None, finished)).or_else(|| {
        let refusals = (0..)
            .zip(&run.calls)
            .filter_map(|(index, call)| Some((call.end.filter(|&end| is_refusal(call, end))?, index)));
        refusals.max().and_then(|(end, call)| who(Some(call), end))
    })
}
