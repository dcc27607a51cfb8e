//! All that the panel at the right says of a call, of a run as a whole, or of an event.

use rastro_model::{CallIx, CallKind, CallStatus, Effect, EventIx, EventType, Json, Spend, Timestamp, id};
use serde::Serialize;
use ts_rs::TS;

use super::conversation::Conversation;
use super::edits::Edits;
use super::excerpt::{Excerpt, Located};
use super::outline::Outline;
use super::rows::name_of;
use super::{Views, brief};
use crate::{Error, OpenRun, Result};

const PAYLOADS: [&str; 8] = ["error", "scope", "args", "input", "reasoning", "output", "state", "reason"];
const STATED: [&str; 7] = ["error_class", "decision", "actor", "role", "provider", "truncated", "approval_id"];
const MOST_EVENTS: usize = 30;
const MOST_ARTIFACTS: usize = 8;

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct CallDetail {
    pub call: CallLink,
    pub call_id: String,
    pub attempts: usize,
    pub started_at: Option<Timestamp>,
    pub spend: Spend,
    pub effect: Option<Effect>,
    /// Short fields of its ending, by key.
    pub stated: Vec<(String, String)>,
    pub parent: Option<CallLink>,
    pub earlier_attempt: Option<CallLink>,
    pub next_attempt: Option<CallLink>,
    pub artifacts: Vec<String>,
    pub payloads: Vec<Payload>,
    /// Its first events and its last.
    #[serde(serialize_with = "id::events")]
    #[ts(as = "Vec<id::EventId>")]
    pub events: Vec<EventIx>,
    pub event_count: usize,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct CallLink {
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "id::CallId")]
    pub call: CallIx,
    pub kind: CallKind,
    pub name: String,
    pub attempt: u32,
    pub status: CallStatus,
    pub duration_ms: Option<i64>,
}

/// A bulky field of an event, such as `args` or `output`.
#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Payload {
    pub field: String,
    #[serde(serialize_with = "id::events")]
    #[ts(as = "id::EventId")]
    pub event: EventIx,
    pub path: Vec<usize>,
    pub value: Excerpt,
    pub conversation: Option<Conversation>,
    pub edits: Option<Edits>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct RunDetail {
    pub payloads: Vec<Payload>,
    /// Its start and its finish, or else its first event.
    #[serde(serialize_with = "id::events")]
    #[ts(as = "Vec<id::EventId>")]
    pub events: Vec<EventIx>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct EventDetail {
    pub line: EventLine,
    pub call: Option<CallLink>,
    pub artifact_ref: Option<String>,
    pub value: Excerpt,
}

/// An event in a list of evidence.
#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct EventLine {
    #[serde(serialize_with = "id::events")]
    #[ts(as = "id::EventId")]
    pub event: EventIx,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub call: Option<CallIx>,
    pub event_type: String,
    pub at: Option<Timestamp>,
    pub file: String,
    pub line: u64,
}

impl Views {
    /// Of each conversation it gives the last `messages`.
    pub fn call_detail(&self, run_id: &str, index: CallIx, messages: usize) -> Result<CallDetail> {
        let outline = self.outline(run_id)?;
        let run = &outline.run;
        let call = run.calls.get(index as usize).ok_or_else(|| Error::not_found("the run has no such call"))?;
        let all_events = run.events_of(index);
        let mut events: Vec<EventIx> = all_events.iter().copied().take(MOST_EVENTS - 1).collect();
        events.extend(all_events.last().filter(|_| all_events.len() >= MOST_EVENTS));
        let attempts = outline.attempts.get(&index).map_or(&[][..], |all| all);
        let among = attempts.partition_point(|&other| other < index);
        let ending = call.end.map(|event| run.event(event));
        let stated = STATED.iter().filter_map(|&key| Some((key.into(), brief(&ending?.text(key)?))));
        let made = run.artifacts.iter().filter(|artifact| artifact.call == Some(index));
        Ok(CallDetail {
            call: link(&outline, index),
            call_id: call.call_id.to_string(),
            attempts: attempts.last().map_or(1, |&last| attempts.len().max(run.call(last).attempt as usize)),
            started_at: outline.is_timed().then_some(call.started_at),
            spend: call.spend,
            effect: call.effect,
            stated: stated.collect(),
            parent: call.parent.map(|parent| link(&outline, parent)),
            earlier_attempt: attempts[..among].last().map(|&other| link(&outline, other)),
            next_attempt: attempts.get(among + 1).map(|&other| link(&outline, other)),
            artifacts: made.take(MOST_ARTIFACTS).map(|artifact| artifact.row.artifact_ref.clone()).collect(),
            payloads: payloads(run, call.start.into_iter().chain(call.end), messages)?,
            event_count: all_events.len(),
            events,
        })
    }

    pub fn run_detail(&self, run_id: &str, messages: usize) -> Result<RunDetail> {
        let run = self.engine.run(run_id)?;
        let start = run.events.iter().position(|event| event.event_type == EventType::RunStarted);
        let finish = run.events.iter().rposition(|event| event.event_type == EventType::RunFinished);
        let mut events: Vec<EventIx> = start.into_iter().chain(finish).map(|event| event as EventIx).collect();
        let payloads = payloads(&run, events.iter().copied(), messages)?;
        if events.is_empty() {
            events.push(0);
        }
        Ok(RunDetail { payloads, events })
    }

    pub fn event_detail(&self, run_id: &str, index: EventIx) -> Result<EventDetail> {
        let run = self.run_with_event(run_id, index)?;
        let outline = self.outline_of(run.clone())?;
        let json = run.json(index)?;
        Ok(EventDetail {
            line: line(&run, index)?,
            call: run.call_of[index as usize].map(|call| link(&outline, call)),
            artifact_ref: run.event(index).text("artifact_ref").map(|artifact_ref| artifact_ref.to_lowercase()),
            value: Excerpt::of(Json::trusted(&json)),
        })
    }

    pub fn event_lines(&self, run_id: &str, events: &[EventIx]) -> Result<Vec<EventLine>> {
        let run = self.engine.run(run_id)?;
        events.iter().filter(|&&event| (event as usize) < run.events.len()).map(|&event| line(&run, event)).collect()
    }
}

pub(super) fn link(outline: &Outline, index: CallIx) -> CallLink {
    let call = outline.run.call(index);
    CallLink {
        call: index,
        kind: call.kind,
        name: name_of(call),
        attempt: call.attempt,
        status: call.status,
        duration_ms: outline.is_timed().then(|| call.duration_ms()),
    }
}

fn line(run: &OpenRun, index: EventIx) -> Result<EventLine> {
    let (event, origin, json) = (run.event(index), run.origin(index)?, run.json(index)?);
    Ok(EventLine {
        event: index,
        call: run.call_of[index as usize],
        event_type: brief(&Json::trusted(&json).text("type").unwrap_or_default()),
        at: (!event.untimed).then_some(event.at),
        file: origin.file,
        line: origin.line,
    })
}

/// The payloads of these events. Where two have the same field, the first one's counts.
fn payloads(run: &OpenRun, events: impl Iterator<Item = EventIx>, messages: usize) -> Result<Vec<Payload>> {
    let events = events.map(|event| Ok((event, run.json(event)?))).collect::<Result<Vec<_>>>()?;
    let payload = |field: &str| {
        let (event, value) =
            events.iter().find_map(|(event, json)| Some((*event, Located::root(json).get(&[field])?)))?;
        let speaker = match (run.event(event).event_type.call_kind(), field) {
            (Some(CallKind::Model | CallKind::User), "input") => Some("user"),
            (Some(CallKind::Model), "output") => Some("assistant"),
            _ => None,
        };
        Some(Payload {
            field: field.into(),
            event,
            value: Excerpt::of(value.json),
            conversation: matches!(field, "input" | "output")
                .then(|| Conversation::read(&value, speaker, messages))
                .flatten(),
            edits: run.call_of[event as usize]
                .filter(|_| field == "args")
                .and_then(|call| Edits::of(&rastro_analysis::edits_of(run, call))),
            path: value.path,
        })
    };
    Ok(PAYLOADS.into_iter().filter_map(payload).collect())
}
