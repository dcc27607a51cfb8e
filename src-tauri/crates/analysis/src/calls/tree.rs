//! Finds the call that an id means at a given moment, and arranges the calls as a tree.

use foldhash::HashMap;
use rastro_model::CallKind::{self, *};
use rastro_model::{Call, CallIx, Event, EventIx, Groups, Text, Timestamp};

pub(super) const KINDS: usize = CallKind::ALL.len();
const AS_PARENT: [CallKind; KINDS] = [Node, Agent, Tool, Model, Span, Approval, Auth, User];
const AS_OWNER: [CallKind; KINDS] = [Tool, Model, Node, Agent, Span, Approval, Auth, User];

/// How many earlier attempts are searched for one that is still open.
const OVERLAPPING_ATTEMPTS: usize = 8;

/// The attempts that share a `call_id` and a kind.
pub(super) type Series = u32;

pub(super) struct Ids<'a> {
    numbers: HashMap<&'a Text, u32>,
    attempts: Groups,
}

impl<'a> Ids<'a> {
    pub fn series(id_number: u32, kind: CallKind) -> Series {
        id_number * KINDS as u32 + kind as u32
    }

    pub fn new(numbers: HashMap<&'a Text, u32>, series_of: Vec<Option<Series>>) -> Self {
        Self { attempts: Groups::new(numbers.len() * KINDS, series_of.iter().copied()), numbers }
    }

    /// The attempts of the first of these kinds that has the id.
    fn attempts(&self, call_id: &Text, kinds: impl IntoIterator<Item = CallKind>) -> Option<&[CallIx]> {
        let number = *self.numbers.get(call_id)?;
        kinds.into_iter().map(|kind| self.attempts.get(Self::series(number, kind))).find(|calls| !calls.is_empty())
    }

    /// Gives artifacts, validations and other points in time to the calls that they name.
    pub fn attach_points(&self, events: &[Event], calls: &mut [Call], call_of: &mut [Option<CallIx>]) {
        for ((index, event), owner) in (0..).zip(events).zip(call_of).filter(|(_, owner)| owner.is_none()) {
            let Some(attempts) = event.call_id.as_ref().and_then(|id| self.attempts(id, AS_OWNER)) else { continue };
            let stated = event.attempt.and_then(|attempt| {
                let found = attempts.binary_search_by_key(&attempt, |&call| calls[call as usize].attempt);
                found.ok().map(|position| attempts[position])
            });
            let call = stated.unwrap_or_else(|| attempt_at(calls, attempts, (event.at, index), event.at));
            *owner = Some(call);
            let call = &mut calls[call as usize];
            if call.name.is_none() {
                call.name = call.kind.name_key().and_then(|key| event.text(key)).map(Text::from);
            }
        }
    }

    pub fn parent(&self, calls: &[Call], child: CallIx, parent_id: Option<&Text>) -> Option<CallIx> {
        let call = &calls[child as usize];
        let moment = (call.started_at, call.begins());
        if matches!(call.kind, Approval | Auth)
            && let Some(attempts) = self.attempts(&call.call_id, [Tool])
        {
            // A wait between two attempts is for the one to come.
            return Some(attempt_at(calls, attempts, moment, Timestamp::from_nanos(i64::MAX)));
        }
        let parent_id = parent_id?;
        let kinds = AS_PARENT.into_iter().filter(|&kind| kind != call.kind || *parent_id != call.call_id);
        Some(attempt_at(calls, self.attempts(parent_id, kinds)?, moment, call.started_at))
    }
}

/// The attempt that is open at the moment; else the next, if it starts by the deadline; else the last one started.
fn attempt_at(calls: &[Call], attempts: &[CallIx], moment: (Timestamp, EventIx), deadline: Timestamp) -> CallIx {
    if let [only] = attempts {
        return *only;
    }
    let call = |index: &CallIx| &calls[*index as usize];
    let started = attempts.partition_point(|index| (call(index).started_at, call(index).start.unwrap_or(0)) <= moment);
    let is_open = |index: &&CallIx| (call(index).ended_at, call(index).ends()) > moment;
    let open = attempts[..started].iter().rev().take(OVERLAPPING_ATTEMPTS).find(is_open);
    let next = attempts.get(started).filter(|index| call(index).started_at <= deadline);
    *open.or(next).unwrap_or(&attempts[started.saturating_sub(1)])
}

/// Cuts rings of parents, sets each depth, and lists the calls depth first.
pub(super) fn arrange(calls: &mut [Call]) -> Vec<CallIx> {
    cut_rings(calls);
    let top = calls.len() as CallIx;
    let children = Groups::new(calls.len() + 1, calls.iter().map(|call| Some(call.parent.unwrap_or(top))));
    let mut tree = Vec::with_capacity(calls.len());
    let mut stack: Vec<CallIx> = children.get(top).iter().rev().copied().collect();
    while let Some(call) = stack.pop() {
        calls[call as usize].depth = calls[call as usize].parent.map_or(0, |parent| calls[parent as usize].depth + 1);
        tree.push(call);
        stack.extend(children.get(call).iter().rev());
    }
    tree
}

/// Every call of a ring goes to the top; what hangs from the ring stays where it is.
fn cut_rings(calls: &mut [Call]) {
    let mut reached_from = vec![CallIx::MAX; calls.len()];
    for origin in 0..calls.len() as CallIx {
        let mut next = Some(origin);
        while let Some(call) = next.filter(|&call| reached_from[call as usize] == CallIx::MAX) {
            reached_from[call as usize] = origin;
            next = calls[call as usize].parent;
        }
        let mut in_ring = next.filter(|&call| reached_from[call as usize] == origin);
        while let Some(call) = in_ring {
            in_ring = calls[call as usize].parent.take();
        }
    }
}
