//! A run's approvals as the window shows them: what was approved, beside what was done.

use std::collections::BTreeMap;

use rastro_model::{
    Approval, ApprovalRow, ApprovalUse, CallIx, CallKind, CallStatus, Decision, EventIx, EventType, Phase, Run,
    Timestamp, Verdict, id,
};
use serde::Serialize;
use ts_rs::TS;

use super::headline::{deed, headline};
use super::lineage::{Lineage, ShownArtifact, may_be_same};

const PAGE: usize = 12;
const MOST_VERSIONS: usize = 8;
const MOST_LOGINS: usize = 12;

/// One approval in full, and the page of approvals that holds it. The gravest come first.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ApprovalPage {
    /// Among all the run's approvals.
    pub verdicts: Vec<(Verdict, usize)>,
    /// How many have the verdict that was asked for.
    pub total: usize,
    pub start: usize,
    pub cards: Vec<ApprovalCard>,
    /// The place of the one shown in full, in this page.
    pub shown: usize,
    /// The approvals just before and after this page.
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub before: Option<CallIx>,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub after: Option<CallIx>,
    /// The latest few.
    pub logins: Vec<Login>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ApprovalCard {
    pub row: ApprovalRow,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "id::CallId")]
    pub call: CallIx,
    pub headline: String,
    pub decided_at: Option<Timestamp>,
    /// The artifact that the scope names.
    pub asked: Option<ShownArtifact>,
    /// The use that the verdict rests on.
    pub used: Option<ShownUse>,
    pub uses: usize,
    /// The latest few versions of its artifacts, those asked for and used among them.
    pub versions: Vec<ShownArtifact>,
    #[serde(serialize_with = "id::events")]
    #[ts(as = "Vec<id::EventId>")]
    pub evidence: Vec<EventIx>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ShownUse {
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "id::CallId")]
    pub call: CallIx,
    pub tool: String,
    pub status: CallStatus,
    pub duration_ms: Option<i64>,
    /// `Published`, `Sent` or the like; `Attempted` if it did not get so far.
    pub deed: String,
    pub destination: Option<String>,
    pub artifact: Option<ShownArtifact>,
    /// Absent where either side states none.
    pub same_destination: Option<bool>,
    pub same_artifact: Option<bool>,
    pub same_size: Option<bool>,
    pub bypassed: bool,
    /// How long after the approval was granted this artifact was made.
    pub made_after_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum LoginOutcome {
    Completed,
    Cancelled,
    Expired,
    Pending,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Login {
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "id::CallId")]
    pub call: CallIx,
    pub provider: Option<String>,
    pub outcome: LoginOutcome,
    pub wait_ms: Option<i64>,
}

/// `wanted` are calls, of which the first that is an approval, or uses one, chooses what is shown in full.
pub(super) fn page(run: &Run, verdict: Option<Verdict>, wanted: &[CallIx]) -> ApprovalPage {
    let mut verdicts = BTreeMap::new();
    run.approvals.iter().for_each(|approval| *verdicts.entry(approval.row.verdict).or_default() += 1);
    let mut verdicts: Vec<_> = verdicts.into_iter().collect();
    verdicts.sort_by_key(|(verdict, _)| gravity(*verdict));

    let mut order: Vec<_> = run.approvals.iter().filter(|one| verdict.is_none_or(|v| v == one.row.verdict)).collect();
    order.sort_by_key(|approval| gravity(approval.row.verdict));
    let concerns = |one: &Approval, call| one.call == call || one.uses.iter().any(|used| used.call == call);
    let place = wanted.iter().find_map(|call| order.iter().position(|one| concerns(one, *call))).unwrap_or(0);
    let start = place / PAGE * PAGE;
    let lineage = Lineage::of(run);
    ApprovalPage {
        verdicts,
        total: order.len(),
        start,
        cards: order[start..].iter().take(PAGE).map(|approval| card(run, &lineage, approval)).collect(),
        shown: place - start,
        before: order[..start].last().map(|approval| approval.call),
        after: order.get(start + PAGE).map(|approval| approval.call),
        logins: logins(run),
    }
}

fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Bypassed => 0,
        Verdict::Mismatch => 1,
        Verdict::Pending => 2,
        Verdict::Matched => 3,
        Verdict::Denied | Verdict::Expired | Verdict::Unused => 4,
    }
}

fn card(run: &Run, lineage: &Lineage<'_>, approval: &Approval) -> ApprovalCard {
    let (row, call, uses) = (&approval.row, run.call(approval.call), &approval.uses);
    let telling = uses.iter().find(|used| used.bypassed).or(uses.iter().find(|used| !used.fits)).or(uses.first());
    let asked_at = row.artifact_ref.as_ref().and_then(|reference| lineage.position(reference));
    let used_at = telling.and_then(|used| lineage.position(used.artifact_ref.as_ref()?));
    let asked = asked_at.map(|at| lineage.show(at));
    let used = telling.map(|used| show_use(run, approval, used, asked.as_ref(), used_at.map(|at| lineage.show(at))));

    let ends = || asked_at.into_iter().chain(used_at);
    let relatives = ends().flat_map(|at| lineage.family(at).iter().rev().take(MOST_VERSIONS - 2).copied());
    let made = used_at.filter(|at| Some(*at) != asked_at).map(|at| run.artifacts[at].event);
    let acts = telling.map(|used| run.call(used.call)).into_iter().chain([call]).flat_map(|one| [one.start, one.end]);
    ApprovalCard {
        row: row.clone(),
        call: approval.call,
        headline: headline(row, used.as_ref()),
        decided_at: row.requested_at.and(call.end).map(|end| run.event(end).at),
        asked,
        used,
        uses: uses.len(),
        versions: in_order(ends().chain(relatives)).into_iter().map(|at| lineage.show(at)).collect(),
        evidence: in_order(acts.chain([made]).flatten()),
    }
}

fn show_use(
    run: &Run,
    Approval { row, call: approval, .. }: &Approval,
    used: &ApprovalUse,
    asked: Option<&ShownArtifact>,
    artifact: Option<ShownArtifact>,
) -> ShownUse {
    let call = run.call(used.call);
    let granted_at = (row.decision == Some(Decision::Approved)).then_some(run.call(*approval).ended_at);
    let made_at = artifact.as_ref().and_then(|artifact| artifact.row.created_at);
    let same_destination = row.destination.as_ref().zip(used.destination.as_ref()).map(|(a, b)| a == b);
    // The verdict has the last word: a misfit that is not in the destination is in the artifact.
    let may_fit = used.fits || same_destination == Some(false);
    let size = |artifact: Option<&ShownArtifact>| artifact?.found.dimensions;
    ShownUse {
        call: used.call,
        tool: call.label().into(),
        status: call.status,
        duration_ms: row.wait_ms.map(|_| call.duration_ms()),
        deed: deed(call, used.bypassed).into(),
        destination: used.destination.clone(),
        same_destination,
        same_artifact: row
            .artifact_ref
            .as_ref()
            .zip(used.artifact_ref.as_ref())
            .map(|(a, b)| may_fit && may_be_same(a, b)),
        same_size: size(asked).zip(size(artifact.as_ref())).map(|(a, b)| a == b),
        bypassed: used.bypassed,
        made_after_ms: made_at.zip(granted_at).map(|(made, granted)| made.millis_since(granted)).filter(|ms| *ms > 0),
        artifact,
    }
}

fn logins(run: &Run) -> Vec<Login> {
    let latest = run.calls_of_kind(CallKind::Auth).rev().take(MOST_LOGINS);
    let mut logins: Vec<_> = latest
        .map(|(index, call)| Login {
            call: index,
            provider: call.name.as_deref().map(String::from),
            outcome: match call.end.map(|end| run.event(end).event_type) {
                None => LoginOutcome::Pending,
                Some(EventType::Call(_, Phase::Expired)) => LoginOutcome::Expired,
                Some(_) if call.status == CallStatus::Succeeded => LoginOutcome::Completed,
                Some(_) => LoginOutcome::Cancelled,
            },
            wait_ms: run.row.duration_ms.map(|_| call.duration_ms()),
        })
        .collect();
    logins.reverse();
    logins
}

fn in_order<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
