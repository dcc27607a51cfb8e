//! What the timeline needs of a run beyond its calls. It is worked out once, so that a page costs only its rows.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rastro_model::{Call, CallIx, CallKind, CallStatus, EventIx, EventType, Groups, Run, Timestamp};

use crate::OpenRun;

pub(super) struct Outline {
    pub(super) run: Arc<OpenRun>,
    pub(super) start: Timestamp,
    /// Every call, depth first. Unlike in the run's own tree, the attempts of a call follow one another.
    pub(super) order: Vec<CallIx>,
    /// For each call, its place in `order`.
    pub(super) position: Vec<u32>,
    /// For each call, how many lie beneath it.
    pub(super) beneath: Vec<u32>,
    /// For each call: it is a span that went well, with only such spans beneath it, as HTTP and queue spans are.
    pub(super) is_plain: Vec<bool>,
    /// For each call that was tried more than once, all the attempts.
    pub(super) attempts: HashMap<CallIx, Arc<[CallIx]>>,
    /// For each call with findings, the index of the gravest.
    pub(super) gravest: HashMap<CallIx, usize>,
    /// The events that are drawn as marks on each call, and after the last call, on the run.
    marks: Groups,
}

impl Outline {
    pub(super) fn new(run: Arc<OpenRun>) -> Self {
        let attempts = attempts(&run);
        let order = depth_first(&run, &attempts);
        let mut position = vec![0; order.len()];
        let mut beneath = vec![0; order.len()];
        let is_plain = |call: &Call| call.kind == CallKind::Span && call.status == CallStatus::Succeeded;
        let mut is_plain: Vec<bool> = run.calls.iter().map(is_plain).collect();
        for (place, &call) in order.iter().enumerate().rev() {
            position[call as usize] = place as u32;
            if let Some(parent) = run.call(call).parent {
                beneath[parent as usize] += beneath[call as usize] + 1;
                is_plain[parent as usize] &= is_plain[call as usize];
            }
        }
        let mut gravest = HashMap::default();
        for (index, finding) in run.findings.iter().enumerate() {
            let Some(call) = finding.call else { continue };
            let known = gravest.entry(call).or_insert(index);
            if finding.severity < run.findings[*known].severity {
                *known = index;
            }
        }
        let owners = run.events.iter().zip(&run.call_of).map(|(event, call)| {
            let is_mark = matches!(
                event.event_type,
                EventType::ArtifactCreated | EventType::ValidationFinished | EventType::Other
            );
            // A line that a reader does not know is kept for search, and is no moment of the run.
            let is_mark = is_mark && event.text("type").is_none_or(|word| word != "log.line");
            is_mark.then(|| call.unwrap_or(order.len() as u32))
        });
        let marks = Groups::new(order.len() + 1, owners);
        let first_times = [run.events.first().map(|event| event.at), run.calls.first().map(|call| call.started_at)];
        let start = first_times.into_iter().flatten().min().unwrap_or_default();
        Self { run, start, order, position, beneath, is_plain, attempts, gravest, marks }
    }

    pub(super) fn marks_of(&self, call: Option<CallIx>) -> &[EventIx] {
        self.marks.get(call.unwrap_or(self.order.len() as u32))
    }

    /// Milliseconds since the run's start.
    pub(super) fn offset(&self, at: Timestamp) -> f64 {
        (i128::from(at.nanos()) - i128::from(self.start.nanos())) as f64 / 1e6
    }

    pub(super) fn length_ms(&self) -> f64 {
        self.run.events.last().map_or(0.0, |event| self.offset(event.at))
    }

    /// False for a format that records only the order of events.
    pub(super) fn is_timed(&self) -> bool {
        self.run.row.duration_ms.is_some()
    }
}

fn attempts(run: &Run) -> HashMap<CallIx, Arc<[CallIx]>> {
    let retried: HashSet<_> =
        run.calls.iter().filter(|call| call.attempt > 1).map(|call| (call.kind, &call.call_id)).collect();
    let mut by_id: HashMap<_, Vec<CallIx>> = HashMap::default();
    for (index, call) in (0..).zip(&run.calls).filter(|(_, call)| retried.contains(&(call.kind, &call.call_id))) {
        by_id.entry((call.kind, &call.call_id)).or_default().push(index);
    }
    let mut attempts = HashMap::default();
    for all in by_id.into_values().map(Arc::<[CallIx]>::from) {
        attempts.extend(all.iter().map(|&call| (call, all.clone())));
    }
    attempts
}

fn depth_first(run: &Run, attempts: &HashMap<CallIx, Arc<[CallIx]>>) -> Vec<CallIx> {
    if attempts.is_empty() {
        return run.tree.clone();
    }
    let top = run.calls.len() as u32;
    let mut first_under_parent = HashMap::default();
    let mut calls: Vec<(CallIx, CallIx)> = (0..top)
        .map(|call| match attempts.get(&call) {
            Some(all) => (*first_under_parent.entry((all[0], run.call(call).parent)).or_insert(call), call),
            None => (call, call),
        })
        .collect();
    calls.sort();
    let children = Groups::new(top as usize + 1, calls.iter().map(|&(_, call)| run.call(call).parent.or(Some(top))));
    let children_of = |parent| children.get(parent).iter().rev().map(|&place| calls[place as usize].1);
    let mut order = Vec::with_capacity(calls.len());
    let mut pending: Vec<CallIx> = children_of(top).collect();
    while let Some(call) = pending.pop() {
        order.push(call);
        pending.extend(children_of(call));
    }
    order
}
