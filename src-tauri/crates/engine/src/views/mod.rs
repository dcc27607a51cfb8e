//! What the window draws, a screenful at a time.

mod category;
mod conversation;
mod detail;
mod edits;
mod events;
mod excerpt;
mod minimap;
mod outline;
mod questions;
mod rows;
mod runs;
mod snippet;
mod suggest;
mod timeline;

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use rastro_model::filter::Filter;
use rastro_model::{CallIx, CallKind, EventIx, Phrase, id};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::category::Category;
pub use self::detail::{CallDetail, EventDetail, EventLine, RunDetail};
pub use self::edits::Edits;
pub use self::events::{EventPage, EventScope};
pub use self::excerpt::{Excerpt, ValuePlace};
pub use self::minimap::Minimap;
use self::outline::Outline;
pub use self::questions::{Answer, Question};
pub use self::runs::{RunListPage, RunListScope, RunOrder};
pub use self::suggest::{FilterProblem, Lookup, Suggestion, check_filter, filter_term};
pub use self::timeline::{RowPlace, TimelinePage, TimelineScope};
use crate::memo::{Memo, Same};
use crate::{Engine, Error, Job, OpenRun, Result, unknown_id};

const MOST_ROWS: usize = 400;
const BRIEF_BYTES: usize = 200;

/// One window's view of a library. It remembers the lists that it is paging through.
pub struct Views {
    engine: Arc<Engine>,
    jobs: Mutex<HashMap<&'static str, (String, Job)>>,
    selected_runs: Memo<(u64, String), runs::Selected>,
    run_list: Memo<(Same<runs::Selected>, RunOrder, bool), runs::RunList>,
    outline: Memo<Same<OpenRun>, Outline>,
    matches: Memo<(Same<Outline>, String, Option<Category>), timeline::Matches>,
    shown: Memo<(Same<Outline>, TimelineScope), timeline::Shown>,
    searching: Mutex<Option<events::Searching>>,
}

/// A stretch of rows.
#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[ts(export, rename = "RowPage")]
pub struct Page {
    pub start: usize,
    pub count: usize,
}

impl Page {
    fn within(self, total: usize) -> Range<usize> {
        let start = self.start.min(total);
        start..total.min(start + self.count.min(MOST_ROWS))
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct FoundEvent {
    #[serde(serialize_with = "id::events")]
    #[ts(as = "id::EventId")]
    pub event: EventIx,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub call: Option<CallIx>,
}

impl Views {
    pub fn new(engine: Arc<Engine>) -> Self {
        let (jobs, selected_runs, run_list, outline, matches, shown, searching) = Default::default();
        Self { engine, jobs, selected_runs, run_list, outline, matches, shown, searching }
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    /// The job for a query that follows typing. Asking in the same lane with another key cancels it.
    pub fn job(&self, lane: &'static str, key: &str) -> Job {
        let mut jobs = self.jobs.lock();
        let (known, job) = jobs.entry(lane).or_default();
        if known != key {
            std::mem::take(job).cancel();
            *known = key.into();
        }
        job.clone()
    }

    pub fn story(&self, run_id: &str) -> Result<Vec<Phrase>> {
        Ok(rastro_analysis::story(&*self.engine.run(run_id)?))
    }

    /// The first call with this id, and of this kind if one is given.
    pub fn find_call(&self, run_id: &str, call_id: &str, kind: Option<CallKind>) -> Result<CallIx> {
        let run = self.engine.run(run_id)?;
        let found =
            run.calls.iter().position(|call| call.call_id == call_id && kind.is_none_or(|kind| kind == call.kind));
        let unknown = || unknown_id("call", call_id, run.calls.iter().map(|call| call.call_id.as_str()));
        found.map(|call| call as CallIx).ok_or_else(unknown)
    }

    /// Where the library keeps a call's first event, and an event. Unlike indices, places hold while a run grows.
    pub fn places_of(&self, run_id: &str, call: Option<CallIx>, event: Option<EventIx>) -> Result<[Option<u32>; 2]> {
        let run = self.engine.run(run_id)?;
        let first = call.filter(|&call| (call as usize) < run.calls.len()).and_then(|call| run.events_of(call).first());
        Ok([first.copied(), event].map(|event| Some(run.events.get(event? as usize)?.place)))
    }

    pub fn find_event(&self, run_id: &str, place: u32) -> Result<FoundEvent> {
        let run = self.engine.run(run_id)?;
        let event = run.event_at(place).ok_or_else(no_event)?;
        Ok(FoundEvent { event, call: run.call_of[event as usize] })
    }

    fn outline(&self, run_id: &str) -> Result<Arc<Outline>> {
        self.outline_of(self.engine.run(run_id)?)
    }

    fn outline_of(&self, run: Arc<OpenRun>) -> Result<Arc<Outline>> {
        self.outline.get(Same(run.clone()), || Ok(Outline::new(run)))
    }

    fn run_with_event(&self, run_id: &str, event: EventIx) -> Result<Arc<OpenRun>> {
        Some(self.engine.run(run_id)?).filter(|run| (event as usize) < run.events.len()).ok_or_else(no_event)
    }
}

fn no_event() -> Error {
    Error::not_found("the run has no such event")
}

fn parse(filter: &str) -> Result<Filter> {
    Filter::parse(filter).map_err(Error::invalid)
}

/// A text on one short line.
pub(crate) fn brief(text: &str) -> String {
    let start = excerpt::clip(text, BRIEF_BYTES);
    start.split_whitespace().collect::<Vec<_>>().join(" ") + if start.len() < text.len() { "…" } else { "" }
}
