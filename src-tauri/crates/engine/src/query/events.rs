//! Finding events. A block's filter rules most blocks out, its folded text most lines, and the JSON settles the rest.

use std::borrow::Cow;
use std::cell::RefCell;

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::filter::{Filter, Needle};
use rastro_model::fold::fold_json_lines;
use rastro_store::{BlockRef, CacheKind, CallNames, EventMeta, RunKey};
use rayon::prelude::*;

use super::scan::{Answer, Order, Row, Scan, names_finding};
use crate::Result;

/// Events are fetched in time order so many at a time, each block being unpacked once for all of them.
const FETCHED_AT_ONCE: usize = 32 * 1024;

pub(super) struct EventFilter<'f> {
    filter: &'f Filter,
    answers: Vec<Answer<'f>>,
    names: RunNames,
    has_needles: bool,
}

#[derive(Default)]
pub(super) struct RunNames {
    by_run: HashMap<RunKey, CallNames>,
    none: CallNames,
}

impl RunNames {
    fn of(&self, run: RunKey) -> &CallNames {
        self.by_run.get(&run).unwrap_or(&self.none)
    }
}

impl EventFilter<'_> {
    /// False only if no event of the block can match. `may_hold` tells whether the block may hold a text.
    fn may_match(&self, run: RunKey, may_hold: impl Fn(&Needle) -> bool) -> bool {
        let verdict = self.filter.decide(|leaf, _| match &self.answers[leaf] {
            Answer::Runs(runs) => Some(runs.contains(&run)),
            Answer::Events(places) => places.of(run).is_empty().then_some(false),
            Answer::Own(term) => {
                let in_a_name = || self.names.of(run).names.iter().any(|name| term.matches(Json::trusted(name)));
                (!term.needles().iter().all(&may_hold) && !in_a_name()).then_some(false)
            }
        });
        verdict != Some(false)
    }

    fn matches(&self, run: RunKey, place: u32, name: Option<&str>, json: &str, folded: &[u8]) -> bool {
        let decide = |reads_json: bool| {
            self.filter.decide(|leaf, _| match &self.answers[leaf] {
                Answer::Runs(runs) => Some(runs.contains(&run)),
                Answer::Events(places) => Some(places.holds(run, place)),
                Answer::Own(term) if name.is_some_and(|name| term.matches(Json::trusted(name))) => Some(true),
                Answer::Own(term) if reads_json => Some(term.matches(Json::trusted(json))),
                Answer::Own(term) => (!term.needles().iter().all(|needle| needle.is_in(folded))).then_some(false),
            })
        };
        decide(false).or_else(|| decide(true)) == Some(true)
    }
}

impl Scan<'_> {
    /// What `keep` makes of each matching event, in no useful order.
    pub fn events<T: Send>(&self, filter: &Filter, keep: impl Fn(Row<'_>) -> T + Sync) -> Result<Vec<T>> {
        self.events_in(&self.blocks()?, &self.event_filter(filter)?, &keep)
    }

    pub(super) fn event_filter<'f>(&self, filter: &'f Filter) -> Result<EventFilter<'f>> {
        let mut answers = self.answers(filter, &|term| !names_finding(term))?;
        for answer in &mut answers {
            if let Answer::Own(term) = answer
                && term.is_of_call()
            {
                *answer = Answer::Events(self.events_of_calls(term)?);
            }
        }
        let has_needles =
            answers.iter().any(|answer| matches!(answer, Answer::Own(term) if !term.needles().is_empty()));
        Ok(EventFilter { filter, answers, names: self.names()?, has_needles })
    }

    fn names(&self) -> Result<RunNames> {
        let entries = self.cached::<CallNames>(CacheKind::Names)?;
        let by_run = entries.into_iter().filter_map(|(run, mut names)| Some((run, names.pop()?))).collect();
        Ok(RunNames { by_run, ..RunNames::default() })
    }

    pub(super) fn blocks(&self) -> Result<Vec<BlockRef>> {
        Ok(self.db.lock().committed_blocks(self.run)?)
    }

    pub(super) fn events_in<T: Send>(
        &self,
        blocks: &[BlockRef],
        filter: &EventFilter<'_>,
        keep: &(impl Fn(Row<'_>) -> T + Sync),
    ) -> Result<Vec<T>> {
        // There is one connection, so cores that took turns at the filters would only wait for each other.
        let candidates = self.candidates(blocks, filter)?;
        let found = candidates.into_par_iter().map(|block| self.search_block(block, filter, keep));
        Ok(found.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn candidates<'b>(&self, blocks: &'b [BlockRef], filter: &EventFilter<'_>) -> Result<Vec<&'b BlockRef>> {
        let (db, mut candidates) = (self.db.lock(), Vec::new());
        for block in blocks {
            self.job.check()?;
            let ask = |bloom: rastro_store::BloomFilter<'_>| {
                filter.may_match(block.run, |needle| bloom.may_hold(needle.as_str()))
            };
            let indexed = if filter.has_needles { db.with_bloom_filter(block.id, ask)? } else { None };
            if indexed.unwrap_or_else(|| filter.may_match(block.run, |_| true)) {
                candidates.push(block);
            }
        }
        Ok(candidates)
    }

    fn search_block<T>(
        &self,
        block: &BlockRef,
        filter: &EventFilter<'_>,
        keep: impl Fn(Row<'_>) -> T,
    ) -> Result<Vec<T>> {
        thread_local! {
            static FOLDED: RefCell<Vec<u8>> = RefCell::default();
        }
        self.job.check()?;
        let packed = self.db.lock().block(block.id)?;
        let (run, events, names) = (block.run, packed.unpack()?, filter.names.of(block.run));
        let mut folded = FOLDED.take();
        fold_json_lines(if filter.has_needles { &events.text } else { "" }, &mut folded);
        let mut start = 0;
        let mut folded_lines =
            memchr::memchr_iter(b'\n', &folded).map(|end| &folded[std::mem::replace(&mut start, end + 1)..end]);
        let mut found = Vec::new();
        for (meta, json) in events.lines() {
            if filter.matches(run, meta.place, names.of(meta.place), json, folded_lines.next().unwrap_or_default()) {
                found.push(keep(Row { order: order(run, meta), json: &|| names.fill(meta.place, json) }));
            }
        }
        FOLDED.set(folded);
        Ok(found)
    }

    /// The matching events of some blocks. Without a filter, it reads only their metas.
    pub(super) fn orders_in(&self, blocks: &[BlockRef], filter: &EventFilter<'_>) -> Result<Vec<Order>> {
        if !filter.filter.is_empty() {
            return self.events_in(blocks, filter, &|row: Row<'_>| row.order);
        }
        let (db, mut orders) = (self.db.lock(), Vec::new());
        for block in blocks {
            self.job.check()?;
            orders.extend(db.event_metas(block.id)?.iter().map(|meta| order(block.run, meta)));
        }
        Ok(orders)
    }

    /// Gives the JSON of these events, in this order. One that is no longer there is left out.
    pub(super) fn fetch(&self, events: &[Order], emit: &mut dyn FnMut(Order, &str) -> Result<()>) -> Result<()> {
        let mut names = RunNames::default();
        for some in events.chunks(FETCHED_AT_ONCE) {
            self.job.check()?;
            let mut by_place: Vec<(RunKey, u32, usize)> =
                some.iter().zip(0..).map(|(it, slot)| (it.run, it.index, slot)).collect();
            by_place.sort_unstable();
            let mut by_block = Vec::new();
            let (db, mut rest) = (self.db.lock(), &by_place[..]);
            while let Some(&(run, place, _)) = rest.last() {
                let block = db.block_at(run, place)?;
                let start = block
                    .map_or(rest.len() - 1, |block| rest.partition_point(|it| (it.0, it.1) < (run, block.first_place)));
                by_block.extend(block.map(|block| (block, &rest[start..])));
                rest = &rest[..start];
                if let std::collections::hash_map::Entry::Vacant(free) = names.by_run.entry(run) {
                    let entry =
                        db.cached(CacheKind::Names, Some(run))?.pop().map(|(_, entry)| entry.unpack()).transpose()?;
                    free.insert(entry.and_then(|mut one: Vec<CallNames>| one.pop()).unwrap_or_default());
                }
            }
            drop(db);
            let texts = by_block.par_iter().map(|(block, wanted)| {
                let packed = self.db.lock().block(block.id)?;
                let events = packed.unpack()?;
                let found = events.lines().filter_map(|(meta, json)| {
                    let slot = wanted[wanted.binary_search_by_key(&meta.place, |it| it.1).ok()?].2;
                    Some((slot, Cow::into_owned(names.of(block.run).fill(meta.place, json))))
                });
                Ok(found.collect::<Vec<_>>())
            });
            let mut texts: Vec<_> = texts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            texts.sort_unstable_by_key(|(slot, _)| *slot);
            texts.iter().try_for_each(|(slot, json)| emit(some[*slot], json))?;
        }
        Ok(())
    }
}

fn order(run: RunKey, meta: &EventMeta) -> Order {
    Order { at: meta.at, run, index: meta.place }
}
