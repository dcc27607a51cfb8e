//! A run: its events, and all that analysis derives from them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::graph::Overlay;
use crate::words::words;
use crate::{
    Approval, Artifact, Call, CallIx, CallKind, CallPosition, Change, Check, Event, EventIx, EventType, Finding,
    FindingCount, Json, Timestamp, Turn,
};

words! {
    RunStatus {
        Succeeded = "succeeded", Failed = "failed", Cancelled = "cancelled", Waiting = "waiting", Unfinished = "unfinished",
    }
}

impl RunStatus {
    /// Whether the run said that it was over.
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Waiting | Self::Unfinished)
    }
}

/// Where a run's milliseconds went. The parts add up to its duration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct TimeSplit {
    pub model: i64,
    pub tool: i64,
    pub approval: i64,
    pub auth: i64,
    pub user: i64,
    pub other: i64,
}

/// A row of `rastro runs`. The times are absent for a format that records none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct RunRow {
    pub run_id: String,
    pub name: Option<String>,
    pub status: RunStatus,
    pub labels: Option<serde_json::Map<String, serde_json::Value>>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub day: Option<String>,
    pub duration_ms: Option<i64>,
    pub time_ms: Option<TimeSplit>,
    pub events: u64,
    pub model_calls: u64,
    pub tool_calls: u64,
    pub failed_tool_calls: u64,
    pub input_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u64,
    pub budget_usd: Option<f64>,
    /// The models that it called, the most called first.
    pub models: Vec<String>,
    /// The gravest first. Dismissed findings are left out.
    pub findings: Vec<FindingCount>,
    /// The conversation, thread or session that the log puts it in.
    #[serde(default)]
    pub session_id: Option<String>,
    #[serde(default)]
    pub turns: u64,
    /// The log states no outcome: the run is `succeeded` only because it ended with an answer.
    #[serde(default)]
    pub status_inferred: bool,
    /// The total that the log itself states, if that is not `cost_usd`.
    #[serde(default)]
    pub stated_cost_usd: Option<f64>,
    /// The columns that no code reads, by their keys.
    #[serde(flatten)]
    #[ts(skip)]
    pub computed: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub row: RunRow,
    /// By time, then by place.
    pub events: Vec<Event>,
    /// For each event, the call that it belongs to.
    pub call_of: Vec<Option<CallIx>>,
    pub calls: Vec<Call>,
    /// Every call once, depth first, siblings by their start: the rows of the timeline.
    pub tree: Vec<CallIx>,
    /// The events of each call.
    pub call_events: Groups,
    /// The folder that the agent worked in.
    pub cwd: Option<String>,
    pub turns: Vec<Turn>,
    /// For each call.
    pub positions: Vec<CallPosition>,
    /// In order of their calls.
    pub changes: Vec<Change>,
    /// In order of their calls.
    pub checks: Vec<Check>,
    pub approvals: Vec<Approval>,
    pub artifacts: Vec<Artifact>,
    pub overlay: Overlay,
    /// In order of their first evidence.
    pub findings: Vec<Finding>,
}

impl Run {
    pub fn event(&self, index: EventIx) -> &Event {
        &self.events[index as usize]
    }

    pub fn call(&self, index: CallIx) -> &Call {
        &self.calls[index as usize]
    }

    /// Absent for a format that records no times.
    pub fn call_start(&self, index: CallIx) -> Option<Timestamp> {
        let call = self.call(index);
        (!self.event(call.begins()).untimed).then_some(call.started_at)
    }

    pub fn events_of(&self, call: CallIx) -> &[EventIx] {
        self.call_events.get(call)
    }

    /// A field of a call, from the first of its events that states it.
    pub fn call_field(&self, call: CallIx, key: &str) -> Option<Json<'_>> {
        self.events_of(call).iter().find_map(|&event| self.event(event).field(key))
    }

    /// A text field of the event that ended a call.
    pub fn ending_text(&self, call: CallIx, key: &str) -> Option<Cow<'_, str>> {
        self.event(self.call(call).end?).text(key)
    }

    pub fn calls_of_kind(&self, kind: CallKind) -> impl DoubleEndedIterator<Item = (CallIx, &Call)> {
        (0..self.calls.len() as CallIx).zip(&self.calls).filter(move |(_, call)| call.kind == kind)
    }

    pub fn events_of_type(&self, event_type: EventType) -> impl DoubleEndedIterator<Item = (EventIx, &Event)> {
        (0..self.events.len() as EventIx).zip(&self.events).filter(move |(_, event)| event.event_type == event_type)
    }
}

/// Many short lists of indices in two allocations.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl Groups {
    /// Puts the position of each item of `owners` into the group that it names.
    pub fn new(groups: usize, owners: impl Iterator<Item = Option<u32>> + Clone) -> Self {
        // Each group's start is kept one place too far, and filling the group turns it into the next one's.
        let mut starts = vec![0; groups + 2];
        owners.clone().flatten().for_each(|owner| starts[owner as usize + 2] += 1);
        (2..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut members = vec![0; starts.pop().unwrap_or_default() as usize];
        for (member, owner) in (0..).zip(owners) {
            if let Some(owner) = owner {
                let next = &mut starts[owner as usize + 1];
                members[*next as usize] = member;
                *next += 1;
            }
        }
        Self { starts, members }
    }

    pub fn get(&self, group: u32) -> &[u32] {
        &self.members[self.starts[group as usize] as usize..self.starts[group as usize + 1] as usize]
    }
}
