//! A search of events that runs in the background, so that its first matches show while the count goes on.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use rastro_model::Json;
use rastro_model::filter::Filter;
use rastro_store::Store;
use serde::Serialize;
use ts_rs::TS;

use super::scan::{Order, Scan};
use crate::{Engine, Error, Job, Result};

/// The first matches are published after this many blocks, and each later round is twice as long, up to the last.
const FIRST_ROUND: usize = 32;
const LONGEST_ROUND: usize = 2048;

pub struct EventSearch {
    store: Arc<Store>,
    found: RwLock<Found>,
}

#[derive(Default)]
struct Found {
    /// In time order.
    events: Arc<Vec<Order>>,
    done: bool,
    error: Option<Error>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export)]
pub struct SearchStatus {
    pub count: u64,
    pub done: bool,
    /// Why it stopped short, such as having been cancelled.
    pub error: Option<Error>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventHit {
    pub run_id: String,
    /// See [`crate::OpenRun::event_at`].
    pub place: u32,
    pub json: String,
}

impl Engine {
    /// Starts a search of one run or of all. Cancelling the job stops it.
    pub fn search_events(&self, filter: Filter, run_id: Option<&str>, job: Job) -> Arc<EventSearch> {
        let search = Arc::new(EventSearch { store: self.store.clone(), found: RwLock::default() });
        let running = search.clone();
        let scope = self.key_of(run_id).and_then(|run| Ok((run, self.outliers_for(&filter, run)?)));
        std::thread::spawn(move || {
            let error = scope
                .and_then(|(run, outliers)| {
                    running.run(&filter, Scan::new(&running.store, run, &job)?.with_outliers(outliers))
                })
                .err();
            let mut found = running.found.write();
            (found.done, found.error) = (true, error);
        });
        search
    }
}

impl EventSearch {
    fn run(&self, filter: &Filter, scan: Scan<'_>) -> Result<()> {
        let (blocks, filter) = (scan.blocks()?, scan.event_filter(filter)?);
        let (mut rest, mut round) = (&blocks[..], FIRST_ROUND);
        while let Some(some) = rest.split_off(..round.min(rest.len())).filter(|some| !some.is_empty()) {
            let more = scan.orders_in(some, &filter)?;
            if !more.is_empty() {
                let earlier = self.found.read().events.clone();
                let mut events = [&earlier[..], &more].concat();
                events.sort();
                self.found.write().events = Arc::new(events);
            }
            round = (round * 2).min(LONGEST_ROUND);
        }
        Ok(())
    }

    pub fn status(&self) -> SearchStatus {
        let found = self.found.read();
        SearchStatus { count: found.events.len() as u64, done: found.done, error: found.error.clone() }
    }

    /// Some of the matches found so far, in time order.
    pub fn page(&self, rows: Range<usize>) -> Result<Vec<EventHit>> {
        let events = self.found.read().events.clone();
        let mut hits = Vec::new();
        let wanted = events.get(rows.start..rows.end.min(events.len())).unwrap_or_default();
        Scan::new(&self.store, None, &Job::default())?.fetch(wanted, &mut |order, json| {
            let run_id = Json::trusted(json).text("run_id").unwrap_or_default().into_owned();
            hits.push(EventHit { run_id, place: order.index, json: json.to_owned() });
            Ok(())
        })?;
        Ok(hits)
    }

    /// The row of the event at a place, in a search of one run.
    pub fn row_of(&self, place: u32) -> Option<usize> {
        self.found.read().events.iter().position(|event| event.index == place)
    }
}
