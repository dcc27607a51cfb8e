//! Making a run's stored events count: repeats go, and the rest are analysed.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;
use rastro_store::{Block, BlockId, BlockRef, Db, EventMeta, RunKey, SealedBlock, SourceId, Store, StoredRun};

use super::pipeline::Write;
use super::repeats::Repeats;
use crate::Result;
use crate::allocator::EagerPurge;
use crate::derive::{Deriver, KeptGraph, RunEvents};

/// Following leaves a tiny block for each look at a file. This many events or fewer make a block worth merging.
const FEW_EVENTS: usize = 16;

/// The writer takes up to so many events out of their blocks itself.
const FEW_DROPPED: usize = 64;

/// A run that an add has touched.
#[derive(Clone)]
pub(super) struct PendingRun {
    /// As it was before the add.
    pub stored: StoredRun,
    pub next_place: u32,
    /// The graph that came with it in an export.
    pub graph: Option<Arc<KeptGraph>>,
    /// The events of these sources before these places have been read anew.
    pub superseded: Vec<(SourceId, u32)>,
    /// Its events before this place have moved to another run.
    pub moved_before: u32,
    /// How many of its new events the library had in other runs.
    pub moved_in: u64,
}

impl PendingRun {
    pub fn new(stored: StoredRun, graph: Option<Arc<KeptGraph>>) -> Self {
        Self { next_place: stored.places, stored, graph, superseded: Vec::new(), moved_before: 0, moved_in: 0 }
    }

    pub fn has_lost(&self, event: &EventMeta) -> bool {
        let is_in = |&(source, before): &(SourceId, u32)| event.source == source && event.place < before;
        event.place < self.moved_before || !event.retraction && self.superseded.iter().any(is_in)
    }
}

pub(super) struct Committer<'a> {
    pub store: &'a Store,
    pub deriver: Deriver<'a>,
    /// How many new events each run that has been committed holds. A run that is left with none at all has `None`.
    pub gains: Mutex<HashMap<RunKey, Option<u64>>>,
    /// The text of the blocks that wait to be compressed.
    pub unsealed_bytes: AtomicUsize,
    /// Set once a run has grown long.
    pub eager_purge: OnceLock<EagerPurge>,
}

impl<'a> Committer<'a> {
    pub fn new(store: &'a Store, deriver: Deriver<'a>) -> Self {
        Self {
            store,
            deriver,
            gains: Mutex::default(),
            unsealed_bytes: AtomicUsize::new(0),
            eager_purge: OnceLock::new(),
        }
    }

    /// Commits a new run from the events in memory, with the block that is not stored yet. One with more than a few
    /// revised events is left for [`Committer::commit_stored`].
    pub fn commit_held(&self, run: &PendingRun, events: RunEvents, last: Block) -> Result<Write<'static>> {
        let (key, repeats) = (run.stored.key, Repeats::among(&events, run));
        let mut dropped: Vec<u32> = repeats.dropped.iter().map(|&index| events.metas[index].place).collect();
        let stored = dropped.partition_point(|&place| last.stamps.first().is_none_or(|first| place < first.place));
        // Events with no id are told apart by counting, which must see them all: the run may go on in this add.
        let have_ids = repeats.dropped.iter().all(|&index| events.events[index].event_id.is_some());
        let commits = have_ids && stored <= FEW_DROPPED && dropped.len() < events.metas.len();
        let mut rewrite = Rewrite::default();
        rewrite.seal(&mut if commits { last.without(&dropped) } else { last })?;
        if !commits {
            return Ok(Box::new(move |db| rewrite.apply(db, key)));
        }
        dropped.truncate(stored);
        self.derive(run, events, &repeats, Rewrite { dropped, ..rewrite })
    }

    pub fn commit_stored(&self, run: &PendingRun) -> Result<Write<'static>> {
        let db = Mutex::new(self.store.db()?.snapshot()?);
        let blocks = db.lock().blocks_of(run.stored.key, u32::MAX)?;
        let events = self.deriver.load(&db, &blocks)?;
        let repeats = Repeats::among(&events, run);
        let rewrite = Rewrite::of(&db.into_inner(), &blocks, &events.metas, &repeats.dropped)?;
        self.derive(run, events, &repeats, rewrite)
    }

    fn derive(
        &self,
        run: &PendingRun,
        mut events: RunEvents,
        repeats: &Repeats,
        rewrite: Rewrite,
    ) -> Result<Write<'static>> {
        let key = run.stored.key;
        let is_new = |meta: &EventMeta| meta.place >= run.stored.places;
        for &index in repeats.clashes.iter().filter(|&&index| is_new(&events.metas[index])) {
            let (id, meta) = (events.events[index].event_id.as_deref().unwrap_or_default(), &events.metas[index]);
            let cause = format!("the event_id {id:?} is also that of an event of another type or time; both are kept");
            self.deriver.warn(meta.source, meta.line.into(), cause);
        }
        let read_anew = events.metas.iter().filter(|meta| !is_new(meta) && run.has_lost(meta)).count() as u64;
        events.remove(&repeats.dropped);
        let gained = events.metas.iter().filter(|meta| is_new(meta)).count() as u64;
        let gained = gained.saturating_sub(read_anew + run.moved_in);
        self.gains.lock().insert(key, Some(gained).filter(|_| !events.metas.is_empty()));
        if events.metas.is_empty() {
            return Ok(Box::new(move |db| db.empty_run(key)));
        }
        let analysed = self.deriver.analyse(&run.stored, events, run.graph.clone())?;
        let (found, derived) = (analysed.found_artifacts()?, analysed.pack(run.next_place)?);
        Ok(Box::new(move |db| {
            rewrite.apply(db, key)?;
            db.set_found_artifacts(key, found.as_ref())?;
            db.commit_run(key, &derived)
        }))
    }
}

/// Blocks to replace, so that dropped events go and tiny neighbours merge.
#[derive(Default)]
struct Rewrite {
    old: Vec<BlockId>,
    new: Vec<SealedBlock>,
    /// The places of events to take out of blocks that may only be on their way to the library as yet.
    dropped: Vec<u32>,
}

impl Rewrite {
    fn apply(&self, db: &Db<'_>, run: RunKey) -> rastro_store::Result<()> {
        db.delete_events(run, &self.dropped)?;
        self.old.iter().try_for_each(|&block| db.delete_block(block))?;
        self.new.iter().try_for_each(|block| db.insert_block(run, block))
    }

    fn of(db: &Db<'_>, blocks: &[BlockRef], metas: &[EventMeta], dropped: &[usize]) -> Result<Self> {
        let start = |block: usize| {
            blocks.get(block).map_or(metas.len(), |it| metas.partition_point(|meta| meta.place < it.first_place))
        };
        let drops = |block: usize| {
            dropped.partition_point(|&it| it < start(block + 1)) - dropped.partition_point(|&it| it < start(block))
        };
        let size = |block: usize| start(block + 1) - start(block);
        let is_tiny = |block: usize| block < blocks.len() && size(block) <= FEW_EVENTS;
        // Only the end of the run merges: further back, a block of few events is one of large events.
        let merging_from = blocks.len().saturating_sub(2);
        let merges = |block: usize| block >= merging_from && is_tiny(merging_from) && is_tiny(merging_from + 1);

        let mut rewrite = Self::default();
        let mut open = Block::default();
        for (index, block) in blocks.iter().enumerate() {
            if drops(index) == 0 && !merges(index) {
                rewrite.seal(&mut open)?;
                continue;
            }
            rewrite.old.push(block.id);
            if drops(index) == size(index) {
                continue;
            }
            for (event, (meta, json)) in (start(index)..).zip(db.block(block.id)?.unpack()?.lines()) {
                if dropped.binary_search(&event).is_err() {
                    open.push(*meta, json);
                }
                if open.is_full() {
                    rewrite.seal(&mut open)?;
                }
            }
        }
        rewrite.seal(&mut open)?;
        Ok(rewrite)
    }

    fn seal(&mut self, open: &mut Block) -> Result<()> {
        if !open.is_empty() {
            self.new.push(std::mem::take(open).seal()?);
        }
        Ok(())
    }
}
