//! One row of the timeline: its bar, its marks, and the few words beside it.

use rastro_model::{Call, CallIx, CallKind, CallStatus, Event, EventIx, EventType, Json, Severity, StatedStatus, id};
use serde::Serialize;
use ts_rs::TS;

use super::brief;
use super::outline::Outline;

pub(super) const MOST_MARKS: usize = 90;
/// An event with more than this in its fields is not searched for a summary or a caption, so that no row is slow.
const MOST_FIELD_BYTES: usize = 200_000;

#[derive(Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct TimelineRow {
    /// Absent on the run's own row, as are `kind` and `status`.
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub call: Option<CallIx>,
    pub kind: Option<CallKind>,
    pub status: Option<CallStatus>,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub parent: Option<CallIx>,
    pub name: String,
    /// Its command, path, query or first words.
    pub summary: Option<String>,
    pub is_path: bool,
    /// The number of the turn whose first row it is, in a run of several turns.
    pub opens_turn: Option<u32>,
    /// It failed, or its output says that it did.
    pub went_wrong: bool,
    /// Present if the call was tried more than once.
    pub attempt: Option<u32>,
    pub depth: u32,
    pub beneath: u32,
    pub is_folded: bool,
    /// It is shown only because a match lies beneath it.
    pub is_context: bool,
    pub from_ms: f64,
    pub to_ms: f64,
    pub duration_ms: Option<i64>,
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u64,
    pub caption: Option<String>,
    pub finding: Option<(String, Severity)>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum MarkKind {
    Artifact,
    Passed,
    Failed,
    Point,
}

#[derive(Debug, Serialize, TS)]
#[ts(export, rename = "TimelineMark")]
pub struct Mark {
    #[serde(serialize_with = "id::events")]
    #[ts(as = "id::EventId")]
    pub event: EventIx,
    pub kind: MarkKind,
    pub at_ms: f64,
    /// An artifact's path, a validation's rule or a point's type.
    pub label: String,
    pub artifact_ref: Option<String>,
    /// How many events it stands for.
    pub count: usize,
}

pub(super) fn run_row(outline: &Outline, during: (f64, f64)) -> TimelineRow {
    let row = &outline.run.row;
    TimelineRow {
        name: brief(row.name.as_ref().unwrap_or(&row.run_id)),
        beneath: outline.order.len() as u32,
        to_ms: outline.length_ms(),
        duration_ms: row.duration_ms,
        cost_usd: row.cost_usd,
        unpriced_calls: row.unpriced_calls,
        marks: marks(outline, None, during),
        ..TimelineRow::default()
    }
}

pub(super) fn call_row(outline: &Outline, index: CallIx, during: (f64, f64)) -> TimelineRow {
    let call = outline.run.call(index);
    let is_light = outline.run.event(call.begins()).weight() < MOST_FIELD_BYTES;
    let finding = outline.gravest.get(&index).map(|&finding| &outline.run.findings[finding]);
    TimelineRow {
        call: Some(index),
        kind: Some(call.kind),
        status: Some(call.status),
        parent: call.parent,
        name: name_of(call),
        summary: is_light.then(|| rastro_analysis::call_summary(&outline.run, index)).flatten(),
        is_path: is_light && rastro_analysis::is_about_a_path(&outline.run, index),
        went_wrong: call.went_wrong,
        attempt: outline.attempts.contains_key(&index).then_some(call.attempt),
        depth: call.depth + 1,
        beneath: outline.beneath[index as usize],
        from_ms: outline.offset(call.started_at),
        to_ms: outline.offset(call.ended_at),
        duration_ms: outline.is_timed().then(|| call.duration_ms()),
        cost_usd: call.spend.cost_usd,
        unpriced_calls: call.spend.unpriced_calls.into(),
        caption: caption(outline, index).map(|caption| brief(&caption)),
        finding: finding.map(|finding| (finding.finding.into(), finding.severity)),
        marks: marks(outline, Some(index), during),
        ..TimelineRow::default()
    }
}

pub(super) fn name_of(call: &Call) -> String {
    brief(call.name.as_deref().unwrap_or(call.kind.as_str()))
}

fn caption(outline: &Outline, index: CallIx) -> Option<String> {
    let (run, call) = (&outline.run, outline.run.call(index));
    let field = |event: Option<EventIx>, key| {
        Some(run.event(event?).fields()).filter(|fields| fields.raw().len() < MOST_FIELD_BYTES)?.get(key)
    };
    let ending = |key| field(call.end, key).and_then(Json::as_text);
    if let Some(check) = run.check_of(index) {
        let result = format!("{} {}", check.kind, check.result);
        return Some(check.summary.as_ref().map_or(result.clone(), |summary| format!("{result} · {summary}")));
    }
    match (call.kind, call.status) {
        (CallKind::Approval, CallStatus::Unfinished) => Some("pending".into()),
        (CallKind::Approval, _) => {
            Some(match (ending("decision")?.to_lowercase(), ending("role").or(ending("actor"))) {
                (decision, Some(who)) if decision != "expired" => format!("{decision} by {who}"),
                (decision, _) => decision,
            })
        }
        (_, CallStatus::Succeeded) => rules_passed(outline, index),
        (_, status) => Some(ending("error_class").map_or(status.to_string(), Into::into)),
    }
}

fn rules_passed(outline: &Outline, call: CallIx) -> Option<String> {
    let marks = Some(outline.marks_of(Some(call))).filter(|marks| marks.len() <= MOST_MARKS)?;
    let count = |kind| marks.iter().filter(|&&event| kind_of(outline.run.event(event)) == kind).count();
    let (passed, failed) = (count(MarkKind::Passed), count(MarkKind::Failed));
    (passed + failed > 1).then(|| format!("{passed} of {} rules passed", passed + failed))
}

fn kind_of(event: &Event) -> MarkKind {
    match (event.event_type, event.status) {
        (EventType::ArtifactCreated, _) => MarkKind::Artifact,
        (EventType::ValidationFinished, Some(StatedStatus::Failed)) => MarkKind::Failed,
        (EventType::ValidationFinished, _) => MarkKind::Passed,
        _ => MarkKind::Point,
    }
}

/// All of a row's marks if they are few, or else one for each bucket of the time in view.
fn marks(outline: &Outline, call: Option<CallIx>, (from_ms, to_ms): (f64, f64)) -> Vec<Mark> {
    let events = outline.marks_of(call);
    if events.len() <= MOST_MARKS {
        return events.iter().map(|&event| mark(outline, event, 1)).collect();
    }
    let edge = |bucket: usize| {
        let at_ms = from_ms + (to_ms - from_ms) * bucket as f64 / (MOST_MARKS - 1) as f64;
        events.partition_point(|&event| {
            let offset = outline.offset(outline.run.event(event).at);
            if bucket == MOST_MARKS { offset <= at_ms } else { offset < at_ms }
        })
    };
    let edges: Vec<usize> = (0..=MOST_MARKS).map(edge).collect();
    let filled = edges.windows(2).filter(|pair| pair[0] < pair[1]);
    filled.map(|pair| mark(outline, events[pair[0]], pair[1] - pair[0])).collect()
}

fn mark(outline: &Outline, index: EventIx, count: usize) -> Mark {
    let event = outline.run.event(index);
    let label = ["type", "rule", "path"].iter().find_map(|key| event.text(key));
    Mark {
        event: index,
        kind: kind_of(event),
        at_ms: outline.offset(event.at),
        label: brief(&label.unwrap_or_default()),
        artifact_ref: event.text("artifact_ref").map(|artifact_ref| artifact_ref.to_lowercase()),
        count,
    }
}
