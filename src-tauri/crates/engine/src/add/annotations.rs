//! Keeping what the user wrote with its run and its call, when their events go to others.
//!
//! A late trace can join two runs, and a new reading can name runs and calls otherwise. The heir of a run or call is
//! the one that most of its events turn up in.

use std::collections::{HashMap, HashSet};

use rastro_model::{Event, EventType, Text, Timestamp};
use rastro_store::{EventMeta, SourceId};

use super::intake::Intake;
use crate::options::RunOptions;
use crate::{Result, to_json};

/// A run by its index in the intake, or one of its calls.
type Subject = (usize, Option<Text>);

/// What an event may be known by after it has moved.
#[derive(PartialEq, Eq, Hash)]
enum Trait {
    Id(Text, Timestamp),
    Origin(SourceId, u32, EventType, Option<Timestamp>),
}

/// An event's traits, each with a weight that no number of weaker ones reaches.
fn traits(event: &Event, meta: &EventMeta) -> impl Iterator<Item = (Trait, u128)> {
    let origin = |at| Trait::Origin(meta.source, meta.line, event.event_type, at);
    let id = event.event_id.clone().map(|id| (Trait::Id(id, meta.at), 1 << 80));
    id.into_iter().chain([(origin(Some(meta.at)), 1 << 40), (origin(None), 1)])
}

impl Intake<'_> {
    /// Moves the annotations of the runs and calls that are about to lose all their events.
    pub fn carry_annotations(&mut self) -> Result<()> {
        let orphans = self.orphans()?;
        if orphans.is_empty() {
            return Ok(());
        }
        let mut votes = HashMap::<&Subject, HashMap<Subject, u128>>::new();
        for index in 0..self.runs.len() {
            let run = &self.runs[index].run;
            let first_new = run.stored.places;
            if run.next_place == first_new {
                continue;
            }
            let (events, dropped) = self.survey(index)?;
            let kept = (0..events.metas.len()).filter(|at| dropped.binary_search(at).is_err());
            for (event, meta) in
                kept.map(|at| (&events.events[at], &events.metas[at])).filter(|(_, it)| it.place >= first_new)
            {
                for (known_by, weight) in traits(event, meta) {
                    for orphan in orphans.get(&known_by).into_iter().flatten() {
                        let heir = (index, orphan.1.as_ref().and(event.call_id.clone()));
                        if heir.1.is_some() == orphan.1.is_some() {
                            *votes.entry(orphan).or_default().entry(heir).or_default() += weight;
                        }
                    }
                }
            }
        }
        let mut moves: Vec<_> =
            votes.into_iter().filter_map(|(orphan, votes)| Some((orphan, winner(votes)?))).collect();
        // The notes on a call go to its heir before the rest go to that of its run.
        moves.sort_by_key(|((_, call_id), _)| call_id.is_none());
        for ((from, from_call), (into, into_call)) in moves {
            let (from_key, into_key) = (self.runs[*from].run.stored.key, self.runs[into].run.stored.key);
            match from_call.clone().zip(into_call) {
                Some((old, new)) => {
                    self.pipeline.write(move |db| db.move_call_notes((from_key, &old), (into_key, &new)))
                }
                None => self.inherit(*from, into),
            }
        }
        Ok(())
    }

    /// The annotated runs and calls that will have no event left, by the traits of those that they had.
    fn orphans(&mut self) -> Result<HashMap<Trait, Vec<Subject>>> {
        let mut orphans = HashMap::<Trait, Vec<Subject>>::new();
        for index in 0..self.runs.len() {
            let (run, may_shrink) = (&self.runs[index].run, self.runs[index].may_shrink);
            let can_move = self.runs.len() > 1 || !run.superseded.is_empty();
            if !may_shrink || !can_move || run.moved_before > 0 || !self.db.is_annotated(run.stored.key)? {
                continue;
            }
            let mut noted: HashSet<String> =
                self.db.notes(Some(&run.stored.run_id))?.into_iter().filter_map(|note| note.call_id).collect();
            let (events, dropped) = self.survey(index)?;
            for at in (0..events.metas.len()).filter(|at| dropped.binary_search(at).is_err()) {
                noted.remove(events.events[at].call_id.as_deref().unwrap_or_default());
            }
            let whole_run = (dropped.len() == events.metas.len()).then_some((index, None));
            for (event, meta) in dropped.iter().map(|&at| (&events.events[at], &events.metas[at])) {
                let call = event.call_id.clone().filter(|id| noted.contains(id.as_str())).map(|id| (index, Some(id)));
                for subject in whole_run.iter().chain(&call).filter(|_| !meta.retraction) {
                    for (known_by, _) in traits(event, meta) {
                        let subjects = orphans.entry(known_by).or_default();
                        subjects.extend(Some(subject.clone()).filter(|it| !subjects.contains(it)));
                    }
                }
            }
        }
        Ok(orphans)
    }

    /// Hands all that the user wrote on one run to another.
    pub fn inherit(&mut self, from: usize, into: usize) {
        let old = self.runs[from].run.stored.clone();
        self.runs[from].run.stored.options.clear();
        let heir = &mut self.runs[into];
        heir.commit_from_blocks();
        let stored = &mut heir.run.stored;
        stored.options = to_json(&RunOptions::of(stored).joined_by(RunOptions::of(&old)));
        stored.graph = stored.graph.or(old.graph);
        let (key, options) = (stored.key, stored.options.clone());
        self.pipeline.write(move |db| db.move_annotations(old.key, key, &options));
    }
}

/// A tie has no winner: a note is better left where it is than put on the wrong call.
fn winner(votes: HashMap<Subject, u128>) -> Option<Subject> {
    let most = votes.values().copied().max()?;
    let mut best = votes.into_iter().filter(|(_, count)| *count == most).map(|(subject, _)| subject);
    best.next().filter(|_| best.next().is_none())
}
