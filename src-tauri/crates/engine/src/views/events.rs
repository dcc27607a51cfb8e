//! Events as rows, of one run or of all. The first are shown while the search goes on.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rastro_model::filter::Filter;
use rastro_model::{CallIx, CallKind, EventIx, Json, Timestamp};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::snippet::{fields, marked};
use super::{Category, Page, Views, brief, parse};
use crate::{EventHit, EventSearch, Job, Listing, Result};

/// A search that ends within this is answered whole, so that small ones do not flicker.
const FIRST_WAIT: Duration = Duration::from_millis(40);

/// The keys of a call that come straight from its events.
const STATED_BY_EVENTS: [&str; 5] = ["run_id", "call_id", "parent_id", "error_class", "finding"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[ts(export)]
pub struct EventScope {
    /// Absent for all runs.
    pub run_id: Option<String>,
    pub filter: String,
    pub category: Option<Category>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct EventPage {
    pub start: usize,
    pub total: usize,
    pub is_counting: bool,
    pub rows: Vec<EventRow>,
}

/// Its texts come in pieces, of which the odd ones are matches.
#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct EventRow {
    pub run_id: String,
    pub place: u32,
    pub at: Option<Timestamp>,
    pub is_failure: bool,
    pub event_type: Vec<String>,
    pub name: Vec<String>,
    pub fields: Vec<String>,
}

pub(super) struct Searching {
    scope: EventScope,
    revision: u64,
    job: Job,
    latest: Arc<EventSearch>,
    /// The same search on an older revision. It is shown until the latest ends, so that the list never shrinks.
    earlier: Option<Arc<EventSearch>>,
}

impl EventScope {
    /// The filter and the category as one filter. One box searches everything, so `kind:tool` finds a call's events.
    pub fn parsed(&self) -> Result<Filter> {
        let is_of_calls = |key: &str| Listing::Calls.has_key(key) && !STATED_BY_EVENTS.contains(&key);
        let filter = parse(&self.filter)?.or_of_call(|term| term.field().is_some_and(|it| is_of_calls(it.head())));
        Ok(filter.and(parse(self.category.map_or("", Category::term))?))
    }
}

impl Views {
    pub fn events(&self, scope: &EventScope, page: Page) -> Result<EventPage> {
        let (search, is_counting) = self.search(scope)?;
        let status = search.status();
        status.error.map_or(Ok(()), Err)?;
        let total = status.count as usize;
        let (range, texts) = (page.within(total), parse(&scope.filter)?.texts());
        let rows = search.page(range.clone())?.into_iter().map(|hit| row(hit, &texts)).collect();
        Ok(EventPage { start: range.start, total, is_counting, rows })
    }

    /// Whether any event matches. It waits for the first, or for the search to end.
    pub fn has_events(&self, scope: &EventScope, job: &Job) -> Result<bool> {
        loop {
            let page = self.events(scope, Page { start: 0, count: 0 })?;
            if page.total > 0 || !page.is_counting {
                return Ok(page.total > 0);
            }
            job.check()?;
            std::thread::sleep(FIRST_WAIT);
        }
    }

    /// In a search of one run: the row of an event, or else of a call's first event.
    pub fn row_of_event(
        &self,
        scope: &EventScope,
        call: Option<CallIx>,
        event: Option<EventIx>,
    ) -> Result<Option<usize>> {
        let Some(run_id) = &scope.run_id else { return Ok(None) };
        let ([of_call, of_event], (search, _)) = (self.places_of(run_id, call, event)?, self.search(scope)?);
        Ok(of_event.or(of_call).and_then(|place| search.row_of(place)))
    }

    /// Writes the slice as JSON Lines, and tells how many events it holds.
    pub fn export_events(&self, scope: &EventScope, to: &Path) -> Result<u64> {
        self.engine.export_events(&scope.parsed()?, scope.run_id.as_deref(), to, &Job::default())
    }

    /// The search to show, and whether more is to come. Another scope cancels the search before it.
    fn search(&self, scope: &EventScope) -> Result<(Arc<EventSearch>, bool)> {
        let revision = self.engine.revision();
        let mut searching = self.searching.lock();
        let is_current =
            |known: &Searching| known.scope == *scope && (known.revision == revision || !known.latest.status().done);
        let known = match searching.take() {
            Some(known) if is_current(&known) => known,
            before => {
                before.iter().for_each(|before| before.job.cancel());
                let job = Job::default();
                let latest = self.engine.search_events(scope.parsed()?, scope.run_id.as_deref(), job.clone());
                let began = Instant::now();
                while !latest.status().done && began.elapsed() < FIRST_WAIT {
                    std::thread::sleep(Duration::from_millis(1));
                }
                let earlier = before.filter(|before| before.scope == *scope).map(|before| before.latest);
                Searching { scope: scope.clone(), revision, job, latest, earlier }
            }
        };
        let known = searching.insert(known);
        let is_done = known.latest.status().done;
        known.earlier.take_if(|_| is_done);
        Ok((known.earlier.as_ref().unwrap_or(&known.latest).clone(), !is_done || known.revision != revision))
    }
}

fn row(hit: EventHit, texts: &[String]) -> EventRow {
    let entries: Vec<_> = Json::trusted(&hit.json).entries().collect();
    let field = |wanted: &str| entries.iter().find(|(key, _)| key == wanted).map(|(_, value)| *value);
    let text = |key| field(key).and_then(Json::as_text).unwrap_or_default();
    let event_type = text("type");
    let kind = event_type.split('.').next().unwrap_or_default();
    let name_key = CallKind::parse(kind).and_then(CallKind::name_key).unwrap_or("name");
    let is_timed = field("untimed").and_then(Json::as_bool) != Some(true);
    EventRow {
        place: hit.place,
        at: field("at").filter(|_| is_timed).and_then(|at| Timestamp::from_json(at).ok()),
        is_failure: event_type.ends_with(".failed") || text("status") == "failed",
        event_type: marked(&brief(&event_type), texts),
        name: marked(&brief(&text(name_key)), texts),
        fields: marked(&fields(&entries, &["type", "at", name_key], texts), texts),
        run_id: hit.run_id,
    }
}
