//! One run, analysed and in memory: what the views of a single run are drawn from.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use rastro_model::filter::Filter;
use rastro_model::{EventIx, Finding, Run};
use rastro_store::{Block, CallNames, Store, StoredRow, StoredRun};
use serde::Serialize;
use ts_rs::TS;

use crate::derive::{Analysed, Deriver, GraphClues, GraphSearch, RunEvents, meta_at};
use crate::ids::IdTables;
use crate::options::Overrides;
use crate::query::{Scan, with_finding};
use crate::{Engine, Error, Job, Result, unknown_id};

const CACHED_RUNS: usize = 8;

/// Besides the run that was asked for last, the cached runs hold no more events than this.
const CACHED_EVENTS: u32 = 1_500_000;

pub struct OpenRun {
    store: Arc<Store>,
    stored: StoredRun,
    analysed: Analysed,
    names: CallNames,
    /// The index of each event, in the order of their places.
    by_place: Vec<EventIx>,
    outlier: Option<Finding>,
    pub(crate) ids: IdTables,
    /// Views ask for neighbouring events one after another.
    last_block: Mutex<Option<Arc<Block>>>,
}

scoped_tls::scoped_thread_local!(static PINNED: Arc<OpenRun>);

/// Where an event was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct Origin {
    pub file: String,
    pub line: u64,
}

/// A slot is locked while its run loads, so that several views that ask at once share one load.
type Slot = Arc<Mutex<Option<Arc<OpenRun>>>>;

/// The runs opened last, the latest at the end.
#[derive(Default)]
pub(crate) struct RunCache(Mutex<Vec<(StoredRun, Slot)>>);

impl RunCache {
    fn slot(&self, stored: &StoredRun) -> Slot {
        let mut slots = self.0.lock();
        let earlier = slots.extract_if(.., |(other, _)| other.run_id == stored.run_id).next();
        let slot =
            earlier.filter(|(other, _)| other.revision == stored.revision).map(|(_, slot)| slot).unwrap_or_default();
        while slots.len() >= CACHED_RUNS || slots.iter().map(|(other, _)| other.places).sum::<u32>() > CACHED_EVENTS {
            slots.remove(0);
        }
        slots.push((stored.clone(), slot.clone()));
        slot
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Engine {
    /// An unknown id is an error that suggests the nearest.
    pub fn run(&self, run_id: &str) -> Result<Arc<OpenRun>> {
        self.open_run(run_id, &Job::default())
    }

    /// Like [`Engine::run`], but loading it can be cancelled.
    pub fn open_run(&self, run_id: &str, job: &Job) -> Result<Arc<OpenRun>> {
        let pinned = PINNED.is_set().then(|| PINNED.with(Arc::clone));
        if let Some(run) = pinned.filter(|run| run.stored.run_id == run_id && Arc::ptr_eq(&run.store, &self.store)) {
            return Ok(run);
        }
        let stored = self.stored_run(run_id)?;
        let outlier = self.run_index.current(self)?.outlier(stored.key).cloned();
        let slot = self.open_runs.slot(&stored);
        let mut slot = slot.lock();
        match slot.as_ref().filter(|run| run.outlier == outlier) {
            Some(run) => Ok(run.clone()),
            None => Ok(slot.insert(Arc::new(self.load(run_id, outlier, job)?)).clone()),
        }
    }

    pub(crate) fn stored_run(&self, run_id: &str) -> Result<StoredRun> {
        let db = self.store.db()?;
        match db.run(run_id)? {
            Some(stored) => Ok(stored),
            None => Err(unknown_id("run", run_id, db.runs()?.iter().map(|run| run.run_id.as_str()))),
        }
    }

    fn load(&self, run_id: &str, outlier: Option<Finding>, job: &Job) -> Result<OpenRun> {
        let db = self.store.db()?.snapshot()?;
        let stored = db.run(run_id)?.ok_or_else(gone)?;
        let (found, blocks) = (db.found_artifacts(stored.key)?, db.blocks_of(stored.key, stored.places)?);
        let events = RunEvents::load(&Mutex::new(db), &blocks, &self.parsed_blocks, job)?;
        job.check()?;
        if events.events.is_empty() {
            return Err(gone());
        }
        let overrides = Overrides::default();
        let deriver = Deriver::new(self, &overrides, false)?.with_found(found);
        let mut analysed = deriver.analyse(&stored, events, None)?;
        deriver.finish()?;
        if let Some(outlier) = &outlier {
            add_outlier(&mut analysed.run, outlier.clone());
        }
        let mut by_place: Vec<EventIx> = (0..analysed.run.events.len() as EventIx).collect();
        by_place.sort_by_key(|&event| analysed.run.event(event).place);
        Ok(OpenRun {
            store: self.store.clone(),
            stored,
            names: analysed.call_names(),
            analysed,
            by_place,
            outlier,
            ids: IdTables::default(),
            last_block: Mutex::default(),
        })
    }
}

/// The finding compares whole runs; within the run, its evidence is the call that cost most.
fn add_outlier(run: &mut Run, mut finding: Finding) {
    let own_cost = |call| rastro_analysis::call_row(run, call).cost_usd.unwrap_or_default();
    finding.call = (0..run.calls.len() as u32).max_by(|&a, &b| own_cost(a).total_cmp(&own_cost(b)));
    finding.evidence = finding.call.map_or_else(|| vec![0], |call| run.events_of(call).to_vec());
    run.row = with_finding(&run.row, &finding);
    run.findings
        .insert(run.findings.partition_point(|other| other.evidence.first() <= finding.evidence.first()), finding);
}

fn gone() -> Error {
    Error::not_found("this is no longer in the library")
}

impl Deref for OpenRun {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.analysed.run
    }
}

impl OpenRun {
    /// While `read` lasts, the engine gives this thread this very state of the run, so that indices mean one thing.
    pub fn pinned<T>(self: &Arc<Self>, read: impl FnOnce() -> T) -> T {
        PINNED.set(self, read)
    }

    /// Whether a later translation may replace the event.
    pub(crate) fn is_revisable(&self, event: EventIx) -> bool {
        meta_at(&self.analysed.metas, self.event(event).place).revisable
    }

    /// The whole event, with its call's name filled in.
    pub fn json(&self, event: EventIx) -> Result<String> {
        let place = self.event(event).place;
        let last = self.last_block.lock().clone();
        let block = match last.filter(|block| block.stamps.iter().any(|meta| meta.place == place)) {
            Some(block) => block,
            None => {
                let db = self.store.db()?.snapshot()?;
                let block = db.block(db.block_at(self.stored.key, place)?.ok_or_else(gone)?.id)?.unpack()?;
                self.last_block.lock().insert(Arc::new(block)).clone()
            }
        };
        let (_, json) = block.lines().find(|(meta, _)| meta.place == place).ok_or_else(gone)?;
        Ok(self.names.fill(place, json).into_owned())
    }

    pub fn origin(&self, event: EventIx) -> Result<Origin> {
        let meta = meta_at(&self.analysed.metas, self.events.get(event as usize).ok_or_else(gone)?.place);
        Ok(Origin { file: self.analysed.files[&meta.source].to_string(), line: meta.line.into() })
    }

    /// The event that the library keeps at a place.
    pub fn event_at(&self, place: u32) -> Option<EventIx> {
        let found = self.analysed.metas.binary_search_by_key(&place, |meta| meta.place).ok()?;
        Some(self.by_place[found])
    }

    /// The library's revision when the run last changed.
    pub fn revision(&self) -> u64 {
        self.stored.revision as u64
    }

    /// The findings that the user has dismissed for this run.
    pub fn dismissed(&self) -> &[String] {
        &self.analysed.options.dismissed
    }

    /// Looks on disk for the graph that the run would get now. Tells too whether that is the one that it has.
    pub(crate) fn find_graph(&self, deriver: &Deriver<'_>) -> Result<(GraphSearch, bool)> {
        let Analysed { options, metas, .. } = &self.analysed;
        let search = deriver.find_graph(GraphClues { stored: &self.stored, options, events: &self.events, metas })?;
        let is_current = search.graph.as_ref().map(|kept| kept.hash) == self.stored.graph;
        Ok((search, is_current))
    }

    pub(crate) fn graph_was_chosen(&self) -> bool {
        self.analysed.options.graph_given
    }

    pub(crate) fn graph_text(&self) -> Option<&str> {
        self.analysed.graph.as_ref().map(|kept| &*kept.text)
    }

    pub(crate) fn outlier_row(&self) -> Option<StoredRow> {
        let name = self.outlier.as_ref()?.finding;
        self.findings.iter().find(|finding| finding.finding == name).map(|finding| self.analysed.finding_row(finding))
    }

    fn scan<'a>(&'a self, job: &'a Job) -> Result<Scan<'a>> {
        let outliers = vec![(self.stored.key, self.outlier_row().into_iter().collect())];
        Ok(Scan::new(&self.store, Some(self.stored.key), job)?.with_outliers(outliers))
    }

    /// For each event, whether it matches.
    pub fn matching_events(&self, filter: &Filter, job: &Job) -> Result<Vec<bool>> {
        let mut matches = vec![filter.is_empty(); self.events.len()];
        if !filter.is_empty() {
            let places = self.scan(job)?.events(filter, |row| row.order.index)?;
            places
                .into_iter()
                .filter_map(|place| self.event_at(place))
                .for_each(|event| matches[event as usize] = true);
        }
        Ok(matches)
    }

    /// For each call, whether it matches.
    pub fn matching_calls(&self, filter: &Filter, job: &Job) -> Result<Vec<bool>> {
        let mut matches = vec![filter.is_empty(); self.calls.len()];
        if !filter.is_empty() {
            for call in self.scan(job)?.calls(filter, |row| row.order.index)? {
                matches.get_mut(call as usize).into_iter().for_each(|is_match| *is_match = true);
            }
        }
        Ok(matches)
    }
}
