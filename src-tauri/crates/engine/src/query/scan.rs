//! One consistent look at a library, or at one run of it, shared by every core.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use rastro_model::Timestamp;
use rastro_model::filter::{Filter, Leaf, Term};
use rastro_store::{CacheKind, Db, RunKey, Store, StoredRow};
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::{Job, Result};

pub(crate) struct Scan<'a> {
    pub(super) db: Mutex<Db<'a>>,
    pub(super) run: Option<RunKey>,
    pub(super) job: &'a Job,
    /// The zone of `day`, unless it is UTC.
    pub(super) zone: Option<&'a jiff::tz::TimeZone>,
    /// The findings that compare runs, and so are stored with none.
    pub(super) outliers: Vec<(RunKey, Vec<StoredRow>)>,
}

/// Time order, and enough to find the row again: for an event, `index` is its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Order {
    pub at: Timestamp,
    pub run: RunKey,
    pub index: u32,
}

/// A row that matched. Its JSON is made only if it is asked for.
pub(crate) struct Row<'a> {
    pub order: Order,
    pub json: &'a dyn Fn() -> Cow<'a, str>,
}

/// For each run, the places of some of its events, in order.
#[derive(Default)]
pub(super) struct EventSet(HashMap<RunKey, Vec<u32>>);

impl EventSet {
    pub fn new(events: impl IntoIterator<Item = (RunKey, u32)>) -> Self {
        let mut places = Self::default();
        events.into_iter().for_each(|(run, place)| places.0.entry(run).or_default().push(place));
        places.0.values_mut().for_each(|of_run| of_run.sort_unstable());
        places
    }

    pub fn of(&self, run: RunKey) -> &[u32] {
        self.0.get(&run).map_or(&[], Vec::as_slice)
    }

    pub fn holds(&self, run: RunKey, place: u32) -> bool {
        self.of(run).binary_search(&place).is_ok()
    }
}

/// How one leaf of a filter is settled for a row.
pub(super) enum Answer<'f> {
    /// By the row's own JSON.
    Own(&'f Term),
    /// By whether one of the row's events is among these.
    Events(EventSet),
    /// By whether the row's run is among these.
    Runs(HashSet<RunKey>),
}

impl<'a> Scan<'a> {
    pub fn new(store: &'a Store, run: Option<RunKey>, job: &'a Job) -> Result<Self> {
        Ok(Self { db: Mutex::new(store.db()?.snapshot()?), run, job, zone: None, outliers: Vec::new() })
    }

    pub fn with_outliers(self, outliers: Vec<(RunKey, Vec<StoredRow>)>) -> Self {
        Self { outliers, ..self }
    }

    /// An answer for each leaf. A term that is not the row's own is asked of its events.
    pub(super) fn answers<'f>(&self, filter: &'f Filter, is_own: &dyn Fn(&Term) -> bool) -> Result<Vec<Answer<'f>>> {
        let answer = |leaf: &'f Leaf| match leaf {
            Leaf::Calls { filter, comparison, count } => {
                let mut counts = HashMap::<RunKey, u64>::default();
                self.calls(filter, |row| row.order.run)?
                    .into_iter()
                    .for_each(|run| *counts.entry(run).or_default() += 1);
                let runs = self.db.lock().runs()?.into_iter().map(|run| run.key);
                Ok(Answer::Runs(
                    runs.filter(|run| comparison.holds(counts.get(run).unwrap_or(&0).cmp(count))).collect(),
                ))
            }
            Leaf::Term(term) if is_own(term) => Ok(Answer::Own(term)),
            Leaf::Term(term) if names_finding(term) => self.evidence(term).map(Answer::Events),
            Leaf::Term(term) => {
                let events = self.events(&Filter::of(term.clone()), |row| (row.order.run, row.order.index))?;
                Ok(Answer::Events(EventSet::new(events)))
            }
        };
        filter.leaves().iter().map(answer).collect()
    }

    /// The events that show the findings which a `finding:` term names.
    fn evidence(&self, term: &Term) -> Result<EventSet> {
        let findings = self.cached::<StoredRow>(CacheKind::Findings)?;
        let named = findings.iter().chain(&self.outliers).flat_map(|(run, rows)| {
            let rows = rows.iter().filter(|row| term.matches(rastro_model::Json::trusted(&row.json)));
            rows.flat_map(|row| &row.places).map(|place| (*run, *place))
        });
        Ok(EventSet::new(named))
    }

    pub(super) fn cached<T: DeserializeOwned + Send>(&self, kind: CacheKind) -> Result<Vec<(RunKey, Vec<T>)>> {
        let packed = self.db.lock().cached(kind, self.run)?;
        packed.par_iter().with_min_len(16).map(|(run, packed)| Ok((*run, packed.unpack()?))).collect()
    }
}

pub(super) fn names_finding(term: &Term) -> bool {
    term.field().is_some_and(|field| field.as_str() == "finding")
}
