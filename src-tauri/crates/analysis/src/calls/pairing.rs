//! Ties each start to its ending, attempt by attempt.

use std::collections::VecDeque;

use foldhash::HashMap;
use rastro_model::{
    Call, CallIx, CallKind, CallStatus, Decision, Event, EventIx, EventType, Phase, Spend, StatedStatus, Text,
    Timestamp,
};

use super::tree::{Ids, KINDS, Series};
use crate::approval_fields;

/// The calls in order of their start, the call of each start and ending, and an index of the ids.
pub(super) fn pair(events: &[Event]) -> (Vec<Call>, Vec<Option<CallIx>>, Ids<'_>) {
    let is_start = |event: &&Event| matches!(event.event_type, EventType::Call(_, Phase::Start));
    let expected = events.iter().filter(is_start).count();
    let mut pairing = Pairing { events, call_of: vec![None; events.len()], ..Pairing::default() };
    pairing.calls.reserve(expected.max(events.len() / 2));
    pairing.numbers.reserve(expected);
    pairing.latest.reserve(expected * KINDS);
    for (index, event) in (0..).zip(events) {
        if let EventType::Call(kind, phase) = event.event_type {
            let call = match &event.call_id {
                Some(call_id) => pairing.call_by_id(index, call_id, kind, phase),
                None => pairing.call_by_name(index, kind, phase),
            };
            pairing.record(call, index, phase);
        }
    }
    pairing.finish()
}

#[derive(Default)]
struct Pairing<'a> {
    events: &'a [Event],
    calls: Vec<Call>,
    call_of: Vec<Option<CallIx>>,
    /// A number for each `call_id`.
    numbers: HashMap<&'a Text, u32>,
    series_of: Vec<Option<Series>>,
    /// For each series, the attempt that was started last, or `NO_CALL`.
    latest: Vec<CallIx>,
    /// Every attempt that a later one has followed.
    earlier: HashMap<(Series, u32), CallIx>,
    /// A second start of a call that is still open.
    restarts: HashMap<CallIx, EventIx>,
    /// Calls with no `call_id`, oldest first: under their name, and all of a kind under `None`.
    anonymous: HashMap<(CallKind, Option<&'a str>), VecDeque<CallIx>>,
}

const NO_CALL: CallIx = CallIx::MAX;

impl<'a> Pairing<'a> {
    fn call_by_id(&mut self, index: EventIx, call_id: &'a Text, kind: CallKind, phase: Phase) -> CallIx {
        let event = &self.events[index as usize];
        let unused = self.numbers.len() as u32;
        let series = Ids::series(*self.numbers.entry(call_id).or_insert(unused), kind);
        self.latest.resize(self.numbers.len() * KINDS, NO_CALL);
        let latest = self.latest[series as usize];
        let Some(call) = self.calls.get(latest as usize) else {
            return self.open_attempt(index, series, kind, event.attempt.unwrap_or(1));
        };
        if let Some(attempt) = event.attempt.filter(|&attempt| attempt != call.attempt) {
            return match self.earlier.get(&(series, attempt)) {
                Some(&earlier) if !self.starts_anew(earlier, event, phase) => earlier,
                _ => self.open_attempt(index, series, kind, attempt),
            };
        }
        let next = call.attempt.saturating_add(1);
        if self.starts_anew(latest, event, phase) {
            return self.open_attempt(index, series, kind, event.attempt.unwrap_or(next));
        }
        if phase == Phase::Start {
            if event.attempt.is_none() && call.end.is_none() && call.started_at < event.at {
                self.restarts.insert(latest, index);
            }
        } else if let Some(restart) = self.restarts.remove(&latest)
            && self.events[restart as usize].at == event.at
        {
            // The retry began in the instant in which this attempt ended, and was written first.
            let retry = self.open_attempt(restart, series, kind, next);
            self.record(retry, restart, Phase::Start);
        }
        latest
    }

    /// Whether the event is a start after the call's ending, or an ending whose duration implies one.
    fn starts_anew(&self, call: CallIx, event: &Event, phase: Phase) -> bool {
        let call = &self.calls[call as usize];
        call.end.is_some()
            && match phase {
                Phase::Start => call.start.is_some() || call.ended_at < event.at,
                _ => implied_start(event).is_some_and(|start| start >= call.ended_at),
            }
    }

    fn open_attempt(&mut self, index: EventIx, series: Series, kind: CallKind, attempt: u32) -> CallIx {
        let call = self.open(index, Some(series), kind, attempt);
        let previous = std::mem::replace(&mut self.latest[series as usize], call);
        if previous != NO_CALL {
            self.earlier.insert((series, self.calls[previous as usize].attempt), previous);
            self.calls[call as usize].previous_attempt = Some(previous);
        }
        call
    }

    /// Without ids, an ending closes the oldest open call of its name, or of its kind if either has no name.
    fn call_by_name(&mut self, index: EventIx, kind: CallKind, phase: Phase) -> CallIx {
        let name = self.events[index as usize].name.as_deref();
        if phase == Phase::Start {
            let call = self.open(index, None, kind, 1);
            for key in [Some(name.unwrap_or("")), None] {
                self.anonymous.entry((kind, key)).or_default().push_back(call);
            }
            return call;
        }
        let open = [name, Some("")].into_iter().find_map(|key| {
            let queue = self.anonymous.get_mut(&(kind, key))?;
            std::iter::from_fn(|| queue.pop_front()).find(|&call| self.calls[call as usize].end.is_none())
        });
        open.unwrap_or_else(|| self.open(index, None, kind, 1))
    }

    fn open(&mut self, index: EventIx, series: Option<Series>, kind: CallKind, attempt: u32) -> CallIx {
        let event = &self.events[index as usize];
        let stated_id = event.call_id.as_ref().or(event.event_id.as_ref());
        self.series_of.push(series);
        self.calls.push(Call {
            call_id: stated_id.cloned().unwrap_or_else(|| format!("{kind}-{}", self.calls.len() + 1).into()),
            kind,
            name: None,
            attempt,
            previous_attempt: None,
            status: CallStatus::Unfinished,
            started_at: event.at,
            ended_at: self.events[self.events.len() - 1].at,
            start: None,
            end: None,
            parent: None,
            depth: 0,
            effect: None,
            went_wrong: false,
            spend: Spend::default(),
            own_cost_usd: None,
        });
        self.calls.len() as CallIx - 1
    }

    fn record(&mut self, call: CallIx, index: EventIx, phase: Phase) {
        self.call_of[index as usize] = Some(call);
        let (call, event) = (&mut self.calls[call as usize], &self.events[index as usize]);
        if call.name.is_none() {
            call.name = name(event, call.kind);
        }
        if phase == Phase::Start {
            if call.start.is_none() {
                (call.start, call.started_at) = (Some(index), event.at);
            }
            return;
        }
        if call.start.is_none() && call.end.is_none() {
            call.started_at = implied_start(event).unwrap_or(event.at);
        }
        (call.end, call.ended_at, call.status) = (Some(index), event.at, status(event, phase));
        call.went_wrong = call.status == CallStatus::Failed;
    }

    fn finish(mut self) -> (Vec<Call>, Vec<Option<CallIx>>, Ids<'a>) {
        drop(std::mem::take(&mut self.latest));
        for index in 0..self.calls.len() {
            if let (None, Some(previous)) = (&self.calls[index].name, self.calls[index].previous_attempt) {
                self.calls[index].name = self.calls[previous as usize].name.clone();
            }
        }
        if !self.calls.is_sorted_by_key(|call| call.started_at) {
            self.sort_by_start();
        }
        (self.calls, self.call_of, Ids::new(self.numbers, self.series_of))
    }

    fn sort_by_start(&mut self) {
        let mut order: Vec<usize> = (0..self.calls.len()).collect();
        order.sort_by_cached_key(|&call| self.calls[call].started_at);
        let mut moved_to = vec![0; order.len()];
        (0..).zip(&order).for_each(|(new, &old)| moved_to[old] = new);
        self.series_of = order.iter().map(|&old| self.series_of[old]).collect();
        self.calls.sort_by_cached_key(|call| call.started_at);
        let links = self.calls.iter_mut().map(|call| &mut call.previous_attempt);
        links.chain(&mut self.call_of).flatten().for_each(|call| *call = moved_to[*call as usize]);
    }
}

fn implied_start(ending: &Event) -> Option<Timestamp> {
    let millis = ending.field("duration_ms")?.as_i64().filter(|&millis| millis >= 0)?;
    Some(ending.at.plus_millis(-millis))
}

fn name(event: &Event, kind: CallKind) -> Option<Text> {
    match kind {
        CallKind::Approval => approval_fields::scope_field(event, "action").map(Text::from),
        CallKind::Auth => event.text("provider").map(Text::from),
        _ => event.name.clone(),
    }
}

fn status(ending: &Event, phase: Phase) -> CallStatus {
    match phase {
        Phase::Decided if approval_fields::decision(ending) == Some(Decision::Approved) => CallStatus::Succeeded,
        _ if ending.status == Some(StatedStatus::Cancelled) => CallStatus::Cancelled,
        Phase::Succeeded => CallStatus::Succeeded,
        Phase::Failed => CallStatus::Failed,
        _ => CallStatus::Cancelled,
    }
}
