//! Sorting the events that are read into runs and blocks.
//!
//! Blocks are stored as they fill, but no query sees them until their run is committed. A new run keeps the facts of
//! its events in memory, and is committed as soon as it has ended. Any other is committed from its blocks at the end.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use rastro_formats::Record;
use rastro_model::{Event, EventType, Json, Text, Timestamp};
use rastro_store::{Block, Db, EventMeta, MissingArtifacts, RunKey, SourceId, StoredRun};

use super::commit::{Committer, PendingRun};
use super::pipeline::{Pipeline, Write};
use super::repeats::Repeats;
use crate::allocator::EagerPurge;
use crate::derive::{KeptGraph, RunEvents};
use crate::{Result, with_run_id};

/// Open runs are looked over once in so many events, or bytes, whichever comes first.
const SWEEP_EVENTS: usize = 2048;
const SWEEP_BYTES: usize = 4 << 20;

/// What open runs may hold in memory, besides the largest, before they are closed early.
const HELD_BYTES: usize = 64 << 20;

/// With this much waiting for the workers, the reader compresses its blocks itself.
const UNSEALED_BYTES: usize = 32 << 20;

/// From this many events on, or with one of so many bytes, the memory that a run takes matters.
const LONG_RUN: u32 = 100_000;
const HUGE_EVENT: usize = 8 << 20;

/// A run's last block goes along with its events, unless it is so large that it must count among those that wait.
const LAST_BLOCK_BYTES: usize = 1 << 20;

const PREVIEW_AFTER: Duration = Duration::from_millis(50);

pub(super) struct Intake<'a> {
    pub pipeline: Pipeline<'a>,
    committer: &'a Committer<'a>,
    pub db: Db<'a>,
    pub runs: Vec<Arriving>,
    by_id: HashMap<Text, usize>,
    /// The runs that hold something in memory.
    open: Vec<usize>,
    last_key: RunKey,
    since_sweep: (usize, usize),
    preview_at: Option<Instant>,
}

pub(super) struct Arriving {
    pub run: PendingRun,
    /// Events that it had before may be dropped.
    pub may_shrink: bool,
    /// Those that have given it events in this add.
    sources: Vec<SourceId>,
    block: Block,
    /// All its events, while it is new to the library and has not been closed.
    held: Option<Box<Held>>,
    is_open: bool,
    has_finished: bool,
    /// It has had an event since the last sweep.
    is_active: bool,
    needs_commit: bool,
}

/// The events that a source has given so far: for each run, those before a place.
pub(super) struct Reading(SourceId, Vec<(usize, u32)>);

#[derive(Default)]
struct Held {
    events: RunEvents,
    revisable: HashSet<Text>,
    bytes: usize,
}

impl Arriving {
    /// Has it committed at the end, from its blocks.
    pub fn commit_from_blocks(&mut self) {
        (self.held, self.needs_commit) = (None, true);
    }

    fn bytes(&self) -> usize {
        self.block.text.capacity() + self.held.as_ref().map_or(0, |held| held.bytes)
    }
}

impl<'a> Intake<'a> {
    pub fn new(pipeline: Pipeline<'a>, committer: &'a Committer<'a>, preview: bool) -> Result<Self> {
        let db = committer.store.db()?;
        Ok(Self {
            pipeline,
            committer,
            last_key: db.last_run_key()?,
            db,
            runs: Vec::new(),
            by_id: HashMap::default(),
            open: Vec::new(),
            since_sweep: (0, 0),
            preview_at: preview.then(|| Instant::now() + PREVIEW_AFTER),
        })
    }

    /// A run that this add has met.
    pub fn index_of(&self, run_id: &str) -> Option<usize> {
        self.by_id.get(run_id).copied()
    }

    pub fn has_run(&self, run_id: &str) -> Result<bool> {
        Ok(self.index_of(run_id).is_some() || self.db.run(run_id)?.is_some())
    }

    /// A run that this add has met or the library has, which is then analysed again.
    pub fn find(&mut self, run_id: &str) -> Result<Option<usize>> {
        match self.index_of(run_id) {
            None if self.has_run(run_id)? => self.enter(run_id, None).map(Some),
            met => Ok(met),
        }
    }

    /// Meets a run for the first time in this add.
    pub fn enter(&mut self, run_id: &str, graph: Option<Arc<KeptGraph>>) -> Result<usize> {
        let stored = self.db.run_or_remains(run_id)?.unwrap_or_else(|| {
            self.last_key += 1;
            let (key, name) = (self.last_key, run_id.to_owned());
            self.pipeline.write(move |db| db.insert_run(key, &name));
            StoredRun { key, run_id: run_id.to_owned(), ..StoredRun::default() }
        });
        self.by_id.insert(run_id.into(), self.runs.len());
        self.runs.push(Arriving {
            held: (stored.places == 0).then(Box::default),
            needs_commit: stored.places > 0,
            run: PendingRun::new(stored, graph),
            may_shrink: false,
            sources: Vec::new(),
            block: Block::default(),
            is_open: false,
            has_finished: false,
            is_active: false,
        });
        Ok(self.runs.len() - 1)
    }

    pub fn push(&mut self, index: usize, record: Record<'_>) {
        let meta = EventMeta {
            at: record.event.at,
            place: 0,
            source: record.source,
            line: record.line.try_into().unwrap_or(u32::MAX),
            held_secret: record.event.held_secret,
            revisable: record.revisable,
            retraction: false,
        };
        self.append(index, meta, record.event, record.json);
    }

    pub fn retract(&mut self, index: usize, source: SourceId, event_id: &str) {
        if self.runs[index].held.as_ref().is_some_and(|held| !held.revisable.contains(event_id)) {
            return;
        }
        self.runs[index].may_shrink = true;
        let (at, json) = (Timestamp::default(), serde_json::json!({ "event_id": event_id }).to_string());
        let meta = EventMeta { at, place: 0, source, line: 0, held_secret: false, revisable: false, retraction: true };
        self.append(index, meta, Event::new(at, Json::trusted(&json)), &json);
    }

    pub fn earlier_reading(&mut self, source: SourceId) -> Result<Reading> {
        let mut indices: Vec<_> =
            (0..self.runs.len()).filter(|&index| self.runs[index].sources.contains(&source)).collect();
        for run in self.db.runs_of_source(source, MissingArtifacts::Nothing)? {
            indices.extend(self.find(&run.run_id)?);
        }
        indices.sort_unstable();
        indices.dedup();
        Ok(Reading(source, indices.into_iter().map(|index| (index, self.runs[index].run.next_place)).collect()))
    }

    /// Drops a reading's events, since a later one has given them anew.
    pub fn supersede(&mut self, Reading(source, runs): Reading) {
        for (index, before) in runs {
            let arriving = &mut self.runs[index];
            arriving.run.superseded.push((source, before));
            arriving.may_shrink = true;
            arriving.commit_from_blocks();
        }
    }

    /// Moves all events of a run that is there to another, which need not be.
    pub fn merge(&mut self, from_run_id: &str, into_run_id: &str) -> Result<()> {
        let Some(from) = self.find(from_run_id)? else { return Ok(()) };
        let into = self.index_of(into_run_id).map_or_else(|| self.enter(into_run_id, None), Ok)?;
        let (events, dropped) = self.survey(from)?;
        let is_kept = |(index, _): &(usize, &EventMeta)| dropped.binary_search(index).is_err();
        let kept: HashSet<u32> = events.metas.iter().enumerate().filter(is_kept).map(|(_, meta)| meta.place).collect();
        let stored_before = self.runs[from].run.stored.places;
        self.runs[into].run.moved_in += kept.iter().filter(|&&place| place < stored_before).count() as u64;
        self.each_event(from, |intake, meta, json| {
            if kept.contains(&meta.place) {
                let json = with_run_id(json, into_run_id);
                intake.append(into, *meta, Event::new(meta.at, Json::trusted(&json)), &json);
            }
        })?;
        let emptied = &mut self.runs[from];
        emptied.run.moved_before = emptied.run.next_place;
        emptied.commit_from_blocks();
        self.inherit(from, into);
        Ok(())
    }

    /// Visits all that a run holds so far, repeats included.
    pub fn each_event(&mut self, index: usize, mut visit: impl FnMut(&mut Self, &EventMeta, &str)) -> Result<()> {
        self.store_block(index);
        self.pipeline.commit()?;
        for block in self.db.blocks_of(self.runs[index].run.stored.key, u32::MAX)? {
            self.db.block(block.id)?.unpack()?.lines().for_each(|(meta, json)| visit(self, meta, json));
        }
        Ok(())
    }

    /// All that a run holds so far, and the indices of what committing it would drop.
    pub fn survey(&mut self, index: usize) -> Result<(RunEvents, Vec<usize>)> {
        self.store_block(index);
        self.pipeline.commit()?;
        let run = &self.runs[index].run;
        let blocks = self.db.blocks_of(run.stored.key, u32::MAX)?;
        let events = self.committer.deriver.load(&Mutex::new(self.committer.store.db()?), &blocks)?;
        let dropped = Repeats::among(&events, run).dropped;
        Ok((events, dropped))
    }

    fn append(&mut self, index: usize, mut meta: EventMeta, event: Event, json: &str) {
        let arriving = &mut self.runs[index];
        meta.place = arriving.run.next_place;
        arriving.run.next_place += 1;
        if meta.place == LONG_RUN || json.len() > HUGE_EVENT {
            self.committer.eager_purge.get_or_init(EagerPurge::begin);
        }
        arriving.is_active = true;
        if arriving.sources.last() != Some(&meta.source) {
            arriving.sources.push(meta.source);
        }
        if matches!(event.event_type, EventType::RunFinished | EventType::RunResumed) {
            arriving.has_finished = event.event_type == EventType::RunFinished;
        }
        arriving.block.push(meta, json);
        match &mut arriving.held {
            Some(held) => {
                held.bytes += event.weight() + size_of::<EventMeta>();
                held.revisable.extend(event.event_id.as_ref().filter(|_| meta.revisable).cloned());
                held.events.push(meta, event, json);
            }
            None => arriving.needs_commit = true,
        }
        if !std::mem::replace(&mut arriving.is_open, true) {
            self.open.push(index);
        }
        if arriving.block.is_full() {
            self.store_block(index);
        }
        self.since_sweep = (self.since_sweep.0 + 1, self.since_sweep.1 + json.len());
        if self.since_sweep.0 >= SWEEP_EVENTS.max(self.open.len()) || self.since_sweep.1 >= SWEEP_BYTES {
            self.sweep();
        }
    }

    fn store_block(&mut self, index: usize) {
        let (key, block) = (self.runs[index].run.stored.key, std::mem::take(&mut self.runs[index].block));
        if !block.is_empty() {
            let (waiting, bytes) = (&self.committer.unsealed_bytes, block.text.len());
            let is_crowded = waiting.fetch_add(bytes, Ordering::Relaxed) > UNSEALED_BYTES;
            let seal = move || {
                let sealed = block.seal();
                drop(block);
                waiting.fetch_sub(bytes, Ordering::Relaxed);
                let sealed = sealed?;
                Ok(Box::new(move |db: &Db<'_>| db.insert_block(key, &sealed)) as Write<'_>)
            };
            if is_crowded {
                let sealed = seal();
                self.pipeline.work(move || sealed);
            } else {
                self.pipeline.work(seal);
            }
        }
    }

    fn sweep(&mut self) {
        self.since_sweep = (0, 0);
        let is_preview =
            self.preview_at.take_if(|at| Instant::now() >= *at).is_some() && self.committer.gains.lock().is_empty();
        let largest = self.open.iter().copied().max_by_key(|&index| self.runs[index].bytes());
        let others = self.open.iter().filter(|&&index| Some(index) != largest);
        let is_crowded = others.map(|&index| self.runs[index].bytes()).sum::<usize>() > HELD_BYTES;
        for index in std::mem::take(&mut self.open) {
            let arriving = &mut self.runs[index];
            let has_ended = !std::mem::take(&mut arriving.is_active) && arriving.has_finished;
            if has_ended || is_preview || (is_crowded && Some(index) != largest) {
                self.close(index);
            } else {
                self.open.push(index);
            }
        }
    }

    fn close(&mut self, index: usize) {
        let arriving = &mut self.runs[index];
        arriving.is_open = false;
        let Some(held) = arriving.held.take() else { return self.store_block(index) };
        if arriving.block.text.len() > LAST_BLOCK_BYTES {
            self.store_block(index);
        }
        let arriving = &mut self.runs[index];
        let (committer, run, last) = (self.committer, arriving.run.clone(), std::mem::take(&mut arriving.block));
        self.pipeline.work(move || committer.commit_held(&run, held.events, last));
    }

    /// Commits every run that was met, and gives them in the order of meeting.
    pub fn commit(&mut self) -> Result<Vec<StoredRun>> {
        for index in std::mem::take(&mut self.open) {
            self.close(index);
        }
        self.carry_annotations()?;
        self.pipeline.commit()?;
        let (committer, mut runs) = (self.committer, std::mem::take(&mut self.runs));
        let met = runs.iter().map(|arriving| arriving.run.stored.clone()).collect();
        // If the add is killed, no event must have left its run before it is in another.
        runs.sort_by_key(|arriving| (arriving.run.moved_before > 0, arriving.may_shrink));
        for Arriving { run, needs_commit, .. } in runs {
            if needs_commit || !committer.gains.lock().contains_key(&run.stored.key) {
                self.pipeline.work(move || committer.commit_stored(&run));
            }
        }
        Ok(met)
    }
}
