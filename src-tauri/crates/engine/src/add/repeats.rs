//! Which of a run's events repeat, replace or withdraw others.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt, HashSet};
use rastro_model::Event;
use rastro_store::SourceId;

use super::commit::PendingRun;
use crate::derive::RunEvents;

/// Indices into the run's events, in order.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Repeats {
    pub dropped: Vec<usize>,
    /// Kept, although an earlier event has the same id.
    pub clashes: Vec<usize>,
}

impl Repeats {
    /// Reading the same lines again, in whole or in part, never changes which events are kept.
    ///
    /// Of the events that have been committed before, only those that a new one resembles are looked at.
    pub fn among(run: &RunEvents, pending: &PendingRun) -> Self {
        let first_new = run.metas.partition_point(|meta| meta.place < pending.stored.places);
        let is_gone = |index: &usize| pending.has_lost(&run.metas[*index]);
        let likeness = |index: usize| {
            (
                run.events[index].event_id.as_deref(),
                if run.events[index].event_id.is_none() { run.contents[index] } else { 0 },
            )
        };
        let new = first_new..run.events.len();
        let likenesses: HashSet<_> = new.clone().take_while(|_| first_new > 0).map(likeness).collect();
        let suspects: Vec<usize> = (0..first_new)
            .filter(|&index| likenesses.contains(&likeness(index)))
            .chain(new)
            .filter(|it| !is_gone(it))
            .collect();
        let mut repeats = Self { dropped: (0..run.metas.len()).filter(is_gone).collect(), clashes: Vec::new() };
        repeats.by_id(run, &suspects);
        repeats.by_content(run, &suspects);
        repeats.dropped.sort_unstable();
        repeats
    }

    fn by_id(&mut self, run: &RunEvents, suspects: &[usize]) {
        let mut holders = HashMap::<&str, u32>::with_capacity(suspects.len());
        let mut clashed = HashSet::default();
        for &index in suspects {
            let (event, meta) = (&run.events[index], &run.metas[index]);
            let Some(id) = event.event_id.as_deref() else { continue };
            if meta.retraction {
                self.dropped.extend(holders.remove(id).map(|holder| holder as usize));
                self.dropped.push(index);
                continue;
            }
            let mut holder = match holders.entry(id) {
                Entry::Occupied(holder) => holder,
                Entry::Vacant(free) => {
                    free.insert(index as u32);
                    continue;
                }
            };
            let earlier = *holder.get() as usize;
            if meta.revisable {
                let is_same = run.contents[earlier] == run.contents[index] && run.metas[earlier].at == meta.at;
                self.dropped.push(if is_same { index } else { holder.insert(index as u32) as usize });
            } else if identity(&run.events[earlier]) == identity(event) || !clashed.insert((id, identity(event))) {
                self.dropped.push(index);
            } else {
                self.clashes.push(index);
            }
        }
    }

    /// An event with no id counts as many times as any one reading of a file holds it.
    fn by_content(&mut self, run: &RunEvents, suspects: &[usize]) {
        let mut lines = HashSet::<(u64, SourceId, u32)>::default();
        let mut in_source = HashMap::<(u64, SourceId), u32>::new();
        let mut kept = HashMap::<u64, u32>::new();
        for &index in suspects.iter().filter(|&&index| run.events[index].event_id.is_none()) {
            let (content, meta) = (run.contents[index], &run.metas[index]);
            let count = in_source.entry((content, meta.source)).or_default();
            *count += u32::from(lines.insert((content, meta.source, meta.line)));
            let kept = kept.entry(content).or_default();
            if *count > *kept {
                *kept = *count;
            } else {
                self.dropped.push(index);
            }
        }
    }
}

/// Its type and time. Exports print milliseconds, so finer differences do not count.
fn identity(event: &Event) -> (rastro_model::EventType, Option<std::borrow::Cow<'_, str>>, i64) {
    (event.event_type, event.text("type"), event.at.millis())
}
