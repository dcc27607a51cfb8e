//! A run's approvals as the window shows them: what was approved, beside what was done.

use std::collections::BTreeMap;

use rastro_model::object::Raw;
use rastro_model::{
    Approval, ApprovalRow, ApprovalUse, CallIx, CallKind, CallStatus, Decision, Difference, EventIx, EventType, Json,
    Phase, Run, Timestamp, Verdict, id,
};
use serde::Serialize;
use ts_rs::TS;

use super::arguments::{Argument, shown, side_by_side};
use super::headline::{deed, headline, verdict_word};
use super::lineage::{Lineage, ShownArtifact};
use crate::views::Edits;
use crate::{OpenRun, Result};

const PAGE: usize = 12;
const MOST_VERSIONS: usize = 8;
const MOST_LOGINS: usize = 12;
const MOST_USES: usize = 20;
const MOST_FILES: usize = 24;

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
    /// Without its arguments, which may be long: `arguments` has them.
    pub row: ApprovalRow,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "id::CallId")]
    pub call: CallIx,
    /// Its verdict as people are told it.
    pub word: &'static str,
    pub headline: String,
    pub decided_at: Option<Timestamp>,
    /// It paused a step and names nothing that a call could be checked against.
    pub is_bare_pause: bool,
    /// What the person was asked, where the log has more than the scope.
    pub question: Option<String>,
    pub arguments: Vec<Argument>,
    /// What they would do to files, if the action is an edit.
    pub edits: Option<Edits>,
    /// The artifact that the scope names. Of several, one that the use left out.
    pub asked: Option<ShownArtifact>,
    /// All of them, if it names several.
    pub asked_files: Vec<ShownArtifact>,
    /// The use that the verdict rests on.
    pub used: Option<ShownUse>,
    pub uses: usize,
    /// The first few, if there are several.
    pub all_uses: Vec<ShownUse>,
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
    /// All of them, if it was given several.
    pub files: Vec<ShownArtifact>,
    pub path: Option<String>,
    pub fits: bool,
    pub took_effect: bool,
    /// Absent where either side states none.
    pub same_destination: Option<bool>,
    pub same_artifact: Option<bool>,
    pub same_path: Option<bool>,
    pub same_args: Option<bool>,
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
    pub requested_at: Option<Timestamp>,
    /// It is pending, and its run has not ended.
    pub is_waiting: bool,
    pub wait_ms: Option<i64>,
}

/// `wanted` are calls, of which the first that is an approval, or uses one, chooses what is shown in full.
pub(super) fn page(run: &OpenRun, verdict: Option<Verdict>, wanted: &[CallIx]) -> Result<ApprovalPage> {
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
    Ok(ApprovalPage {
        verdicts,
        total: order.len(),
        start,
        cards: order[start..].iter().take(PAGE).map(|approval| card(run, &lineage, approval)).collect::<Result<_>>()?,
        shown: place - start,
        before: order[..start].last().map(|approval| approval.call),
        after: order.get(start + PAGE).map(|approval| approval.call),
        logins: logins(run),
    })
}

fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Bypassed => 0,
        Verdict::Mismatch => 1,
        Verdict::Pending => 2,
        Verdict::Matched => 3,
        Verdict::Denied | Verdict::Expired | Verdict::Unused | Verdict::Unrecorded => 4,
    }
}

pub(super) fn without_args(row: &ApprovalRow) -> ApprovalRow {
    ApprovalRow { args: None, used_args: None, ..row.clone() }
}

fn card(run: &OpenRun, lineage: &Lineage<'_>, approval: &Approval) -> Result<ApprovalCard> {
    let (row, call, telling) = (&approval.row, run.call(approval.call), approval.shown_use());
    let (asked, passed) = (lineage.asked(approval), telling.map(|used| lineage.passed(used)).unwrap_or_default());
    let (asked_at, used_at) = (odd_one(&asked, &passed), odd_one(&passed, &asked));
    let used = telling.map(|used| show_use(run, lineage, approval, used));

    let ends = || asked_at.into_iter().chain(used_at);
    let relatives = ends().flat_map(|at| lineage.family(at).iter().rev().take(MOST_VERSIONS - 2).copied());
    let made = used_at.filter(|at| Some(*at) != asked_at).map(|at| run.artifacts[at].event);
    let acts = telling.map(|used| run.call(used.call)).into_iter().chain([call]).flat_map(|one| [one.start, one.end]);
    let request = run.json(call.begins())?;
    let request = Json::trusted(&request);
    let proposed = request.path(&["scope", "args"]).filter(|_| row.edited);
    let (args, used_args) = (row.args.as_ref().map(Raw::json), row.used_args.as_ref().map(Raw::json));
    let names_something =
        args.is_some() || row.destination.is_some() || !asked.is_empty() || request.get("tool").is_some();
    let is_bare_pause = request.get("interrupt").is_some() && !names_something && telling.is_none();
    let all_uses = approval.uses.iter().filter(|_| approval.uses.len() > 1).take(MOST_USES);
    let mut card = ApprovalCard {
        row: without_args(row),
        call: approval.call,
        word: verdict_word(row, is_bare_pause),
        headline: String::new(),
        decided_at: row.decided_at,
        is_bare_pause,
        question: request.get("input").and_then(question),
        arguments: args.map(|args| side_by_side(proposed, args, used_args)).unwrap_or_default(),
        edits: row
            .action
            .as_deref()
            .zip(args)
            .and_then(|(tool, args)| Edits::of(&rastro_analysis::edits_in(tool, args))),
        asked: asked_at.map(|at| lineage.show(at)),
        asked_files: files(lineage, &asked),
        used,
        uses: approval.uses.len(),
        all_uses: all_uses.map(|used| show_use(run, lineage, approval, used)).collect(),
        versions: in_order(ends().chain(relatives)).into_iter().map(|at| lineage.show(at)).collect(),
        evidence: in_order(acts.chain([made]).flatten()),
    };
    card.headline = headline(&card);
    Ok(card)
}

/// The first of these that the others lack, else the first.
fn odd_one(these: &[usize], others: &[usize]) -> Option<usize> {
    these.iter().find(|at| !others.contains(at)).or(these.first()).copied()
}

fn files(lineage: &Lineage<'_>, all: &[usize]) -> Vec<ShownArtifact> {
    all.iter().filter(|_| all.len() > 1).take(MOST_FILES).map(|&at| lineage.show(at)).collect()
}

/// An interrupt's value, less what its scope shows already.
fn question(value: Json<'_>) -> Option<String> {
    let is_scope = |key: &str| matches!(key, "action" | "destination" | "artifact_ref" | "path");
    let lines: Vec<_> = value.entries().filter(|(key, _)| !is_scope(key)).collect();
    match &lines[..] {
        [] => (!value.is_object()).then(|| shown(value)),
        [(key, only)] if key == "question" => Some(shown(*only)),
        _ => Some(
            lines
                .iter()
                .take(12)
                .map(|(key, value)| format!("{key}: {}", shown(*value)))
                .collect::<Vec<_>>()
                .join("\n"),
        ),
    }
}

fn show_use(run: &Run, lineage: &Lineage<'_>, approval: &Approval, used: &ApprovalUse) -> ShownUse {
    let (row, call) = (&approval.row, run.call(used.call));
    let (asked, passed) = (lineage.asked(approval), lineage.passed(used));
    let artifact = odd_one(&passed, &asked).map(|at| lineage.show(at));
    let granted_at = (row.decision == Some(Decision::Approved)).then_some(run.call(approval.call).ended_at);
    let made_at = artifact.as_ref().and_then(|artifact| artifact.row.created_at);
    let same = |is_stated: bool, part| is_stated.then(|| !used.differences.contains(&part));
    let asked_size = odd_one(&asked, &passed).and_then(|at| run.artifacts[at].found.dimensions);
    ShownUse {
        call: used.call,
        tool: call.label().into(),
        status: call.status,
        duration_ms: row.wait_ms.map(|_| call.duration_ms()),
        deed: deed(call, used.took_effect).into(),
        destination: used.destination.clone(),
        files: files(lineage, &passed),
        path: used.path.clone(),
        fits: used.fits,
        took_effect: used.took_effect,
        same_destination: same(row.destination.is_some() && used.destination.is_some(), Difference::Destination),
        same_artifact: same(row.artifact_ref.is_some() && used.artifact_ref.is_some(), Difference::Artifact),
        same_path: same(row.path.is_some() && used.path.is_some(), Difference::Path),
        same_args: same(row.args.is_some() && run.call_field(used.call, "args").is_some(), Difference::Args),
        same_size: asked_size.zip(artifact.as_ref().and_then(|it| it.found.dimensions)).map(|(a, b)| a == b),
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
            requested_at: run.call_start(index),
            is_waiting: call.end.is_none() && !run.row.status.is_finished(),
            wait_ms: run.row.duration_ms.map(|_| call.duration_ms()),
        })
        .collect();
    logins.reverse();
    logins
}

fn in_order<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
