//! Which calls use each approval, and its verdict.

use std::borrow::Cow;

use foldhash::HashMap;
use rastro_model::{
    Approval, ApprovalRow, ApprovalUse, Call, CallIx, CallKind, CallStatus, Decision, Event, Json, Run, StatedStatus,
    Verdict,
};

use crate::artifacts::{normal_ref, same_artifact};
use crate::effects::took_place;
use crate::tools::ToolCall;
use crate::wording::{artifact_name, brief, short_ref};

pub(crate) fn scope_field<'a>(event: &'a Event, key: &str) -> Option<Cow<'a, str>> {
    event.field("scope").and_then(|scope| scope.get(key)).or_else(|| event.field(key)).and_then(stated)
}

/// Text as it is, and a list or object as its JSON.
fn stated(value: Json<'_>) -> Option<Cow<'_, str>> {
    Some(value.as_text().unwrap_or_else(|| value.to_value().to_string().into())).filter(|text| !text.is_empty())
}

/// Whatever does not grant an approval denies it.
pub(crate) fn decision(decided: &Event) -> Decision {
    match decided.text("decision").map(|word| word.to_ascii_lowercase()).as_deref() {
        Some("approved" | "approve" | "granted" | "allowed" | "allow" | "accepted" | "yes" | "true") => {
            Decision::Approved
        }
        Some("expired") => Decision::Expired,
        None if decided.status == Some(StatedStatus::Succeeded) => Decision::Approved,
        _ => Decision::Denied,
    }
}

/// The tool call that an approval lies inside.
pub(crate) fn gated_call(run: &Run, approval: CallIx) -> Option<CallIx> {
    run.call(approval).parent.filter(|&parent| run.call(parent).kind == CallKind::Tool)
}

/// The first use that does not fit, with what was approved and what it used instead.
pub(crate) fn misfit<'a>(run: &Run, approval: &'a Approval) -> Option<(&'a ApprovalUse, String, String)> {
    let used = approval.uses.iter().find(|used| !used.fits)?;
    let refs = approval.row.artifact_ref.as_deref().zip(used.artifact_ref.as_deref());
    let Some((approved, instead)) = refs.filter(|(approved, instead)| !same_artifact(approved, instead)) else {
        let approved = format!("the destination {}", brief(approval.row.destination.as_ref()?));
        return Some((used, approved, brief(used.destination.as_ref()?)));
    };
    // Of a run with very many artifacts, only those near the call are looked up for their names.
    let made = run.artifacts.partition_point(|artifact| artifact.event <= run.call(used.call).begins());
    let recent = &run.artifacts[made.saturating_sub(100)..made];
    let name = |named: &str| recent.iter().find(|artifact| artifact.row.artifact_ref == named).map(artifact_name);
    Some(match name(approved).zip(name(instead)) {
        Some((approved, instead)) if approved != instead => (used, approved, instead),
        _ => (used, short_ref(approved), short_ref(instead)),
    })
}

pub(crate) fn derive(run: &Run, tools: &[ToolCall]) -> Vec<Approval> {
    let mut approvals: Vec<_> =
        run.calls_of_kind(CallKind::Approval).map(|(index, call)| unused(run, index, call)).collect();
    if approvals.is_empty() {
        return approvals;
    }
    let index = Index::new(run, &approvals);
    let uses: Vec<_> = tools.iter().flat_map(|tool| index.uses(tool)).collect();
    for (approval, used) in uses {
        approvals[approval].uses.push(used);
    }
    approvals.iter_mut().for_each(judge);
    approvals
}

fn unused(run: &Run, index: CallIx, call: &Call) -> Approval {
    let events = || run.events_of(index).iter().map(|&event| run.event(event));
    let scope = |key| events().find_map(|event| scope_field(event, key));
    let is_timed = !run.event(call.begins()).untimed;
    let row = ApprovalRow {
        run_id: run.row.run_id.clone(),
        call_id: call.call_id.to_string(),
        requested_at: is_timed.then_some(call.started_at),
        action: call.name.as_deref().map(String::from),
        destination: scope("destination").map(String::from),
        artifact_ref: scope("artifact_ref").as_deref().map(normal_ref),
        decision: call.end.map(|end| decision(run.event(end))),
        actor: run.ending_text(index, "actor").map(String::from),
        role: events().rev().find_map(|event| event.text("role")).map(String::from),
        wait_ms: is_timed.then(|| call.duration_ms()),
        verdict: Verdict::Unused,
        used_artifact_ref: None,
        used_destination: None,
    };
    Approval { row, call: index, uses: Vec::new() }
}

fn judge(Approval { row, uses, .. }: &mut Approval) {
    let misfit = uses.iter().find(|used| !used.fits);
    row.verdict = match row.decision {
        _ if uses.iter().any(|used| used.bypassed) => Verdict::Bypassed,
        None => Verdict::Pending,
        Some(Decision::Denied) => Verdict::Denied,
        Some(Decision::Expired) => Verdict::Expired,
        Some(Decision::Approved) if misfit.is_some() => Verdict::Mismatch,
        Some(Decision::Approved) if uses.is_empty() => Verdict::Unused,
        Some(Decision::Approved) => Verdict::Matched,
    };
    if let Some(shown) = misfit.or(uses.first()) {
        (row.used_artifact_ref, row.used_destination) = (shown.artifact_ref.clone(), shown.destination.clone());
    }
}

/// What a search asks of one part of a scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part<'a> {
    Any,
    Is(Option<&'a str>),
}

/// Positions among the approvals, each list in order of request.
struct Index<'a> {
    run: &'a Run,
    approvals: &'a [Approval],
    by_id: HashMap<&'a str, Vec<usize>>,
    inside: HashMap<CallIx, Vec<usize>>,
    /// By action, artifact and destination, so that the latest one that fits is found without a scan.
    free: HashMap<(&'a str, Part<'a>, Part<'a>), Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(run: &'a Run, approvals: &'a [Approval]) -> Self {
        let mut index = Self { run, approvals, by_id: <_>::default(), inside: <_>::default(), free: <_>::default() };
        for (position, Approval { row, call, .. }) in approvals.iter().enumerate() {
            index.by_id.entry(&row.call_id).or_default().push(position);
            if let Some(tool) = gated_call(run, *call) {
                index.inside.entry(tool).or_default().push(position);
            } else if let Some(action) = &row.action {
                for artifact in [Part::Any, Part::Is(row.artifact_ref.as_deref())] {
                    for destination in [Part::Any, Part::Is(row.destination.as_deref())] {
                        index.free.entry((action, artifact, destination)).or_default().push(position);
                    }
                }
            }
        }
        index
    }

    fn uses(&self, tool: &ToolCall) -> Vec<(usize, ApprovalUse)> {
        let (run, call) = (self.run, self.run.call(tool.call));
        let request = run.event(call.begins());
        let field = |key| request.field(key).or_else(|| tool.args(run)?.get(key)).and_then(stated);
        let approval_id = run.call_field(tool.call, "approval_id").and_then(stated).or_else(|| field("approval_id"));
        let named = approval_id.and_then(|id| self.by_id.get(&*id));
        let (inside, action) = (self.inside.get(&tool.call), call.name.as_deref().unwrap_or(""));
        let of_action = self.free.get(&(action, Part::Any, Part::Any));
        if named.or(inside).or(of_action).is_none() {
            return Vec::new();
        }
        let artifact_ref = field("artifact_ref").as_deref().map(normal_ref);
        let destination = field("destination").map(String::from);
        let used: Vec<usize> = if let Some(named) = named {
            vec![self.latest(named, call).unwrap_or(named[0])]
        } else if let Some(inside) = inside {
            // A refusal that was asked again and granted no longer governs the call.
            let is_granted = |position: usize| self.approvals[position].row.decision == Some(Decision::Approved);
            let ends_granted = inside.last().copied().is_some_and(is_granted);
            inside.iter().copied().filter(|&position| !ends_granted || is_granted(position)).collect()
        } else {
            let fitting = self.latest_fitting(action, artifact_ref.as_deref(), destination.as_deref(), call);
            fitting.or_else(|| self.latest(of_action?, call)).into_iter().collect()
        };
        let acted =
            call.status == CallStatus::Succeeded && !tool.went_wrong(run) || call.effect.is_some_and(took_place);
        let describe = |position: usize| {
            let Approval { row, call: approval, .. } = &self.approvals[position];
            let granted = row.decision == Some(Decision::Approved) && run.call(*approval).ends() < call.ends();
            let fits = row.artifact_ref.as_ref().zip(artifact_ref.as_ref()).is_none_or(|(a, b)| same_artifact(a, b))
                && row.destination.as_ref().zip(destination.as_ref()).is_none_or(|(a, b)| a == b);
            let (artifact_ref, destination) = (artifact_ref.clone(), destination.clone());
            (position, ApprovalUse { call: tool.call, artifact_ref, destination, fits, bypassed: acted && !granted })
        };
        used.into_iter().map(describe).collect()
    }

    fn latest_fitting(
        &self,
        action: &str,
        artifact: Option<&str>,
        destination: Option<&str>,
        call: &Call,
    ) -> Option<usize> {
        let fitting =
            |value| if let Some(value) = value { [Part::Is(Some(value)), Part::Is(None)] } else { [Part::Any; 2] };
        let keys =
            fitting(artifact).into_iter().flat_map(|artifact| fitting(destination).map(|to| (action, artifact, to)));
        keys.filter_map(|key| self.latest(self.free.get(&key)?, call)).max()
    }

    /// The last of these that was requested before the call ended.
    fn latest(&self, positions: &[usize], call: &Call) -> Option<usize> {
        let requested = positions.partition_point(|&position| {
            let approval = self.run.call(self.approvals[position].call);
            (approval.started_at, approval.begins()) < (call.ended_at, call.ends())
        });
        positions[..requested].last().copied()
    }
}
