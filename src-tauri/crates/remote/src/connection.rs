//! Listing and pulling, which are the same for every kind of store.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use rastro_engine::{AddReport, Engine, Error, ErrorCode, Live, Outgoing, ReadOptions, Result};
use rastro_model::Timestamp;

use crate::clickhouse::ClickHouse;
use crate::http::Http;
use crate::langfuse::Langfuse;
use crate::phoenix::Phoenix;
use crate::store::{Detail, Found, Store, Take};
use crate::trace::Trace;
use crate::{Remote, RemoteKind, TraceRow, TraceSearch, Wanted, Work};

/// Whole traces are committed once so many bytes of them have arrived.
const PIECE: usize = 4 << 20;

/// A reader remembers the traces that it has read, so a new one takes over after so many bytes.
const READER_LIFE: usize = 16 << 20;

/// So many ids are named in a message.
const NAMED_IDS: usize = 5;

pub struct Connection {
    name: String,
    http: Http,
    store: Box<dyn Store>,
    work: Work,
}

/// What a pull has added. It holds whole traces only, however the pull ended.
#[derive(Debug, Default)]
pub struct Pulled {
    pub traces: u64,
    pub report: AddReport,
    /// Why some traces have not come, unless the report says that it was cancelled.
    pub error: Option<Error>,
}

impl Remote {
    /// It reads the secret. Nothing is sent until a search or a pull.
    pub fn open(&self, work: &Work) -> Result<Connection> {
        let http = Http::new(self, work.clone()).map_err(|error| about(&self.name, error.code, &error.message))?;
        let store: Box<dyn Store> = match self.kind {
            RemoteKind::ClickHouse => Box::new(ClickHouse::new(http.clone(), self.table.as_deref())),
            RemoteKind::Langfuse => Box::new(Langfuse::new(http.clone())),
            RemoteKind::Phoenix => Box::new(Phoenix::new(http.clone(), self.project.as_deref())),
        };
        Ok(Connection { name: self.name.clone(), http, store, work: work.clone() })
    }
}

fn about(remote: &str, code: ErrorCode, message: &str) -> Error {
    Error::new(code, format!("{remote}: {message}"))
}

impl Connection {
    /// The matching traces, newest first and masked. Nothing is stored.
    pub fn list(&self, search: &TraceSearch, mask: &Outgoing) -> Result<Vec<TraceRow>> {
        let mut rows = Vec::new();
        match self.search(search)? {
            Found::Rows(found) => rows = found,
            Found::Ids(wanted) => self.fetch(wanted, Detail::Outline, &mut |trace| {
                rows.push(trace.row());
                Ok(())
            })?,
        }
        rows.sort_by_key(|row| Reverse(row.started_at));
        Ok(rows.into_iter().map(|row| TraceRow { name: mask.text(&row.name).into_owned(), ..row }).collect())
    }

    /// Adds the matching traces to the library.
    pub fn pull(&self, search: &TraceSearch, engine: &Arc<Engine>, options: &ReadOptions) -> Result<Pulled> {
        let wanted = match self.search(search)? {
            Found::Ids(wanted) => wanted,
            Found::Rows(rows) => {
                rows.into_iter().map(|row| Wanted { trace_id: row.trace_id, near: Some(row.started_at) }).collect()
            }
        };
        self.bring(wanted, !search.traces.is_empty(), engine, options)
    }

    /// Adds traces that the user has picked, even if they were forgotten before.
    pub fn pull_chosen(&self, chosen: Vec<Wanted>, engine: &Arc<Engine>, options: &ReadOptions) -> Result<Pulled> {
        self.bring(chosen, true, engine, options)
    }

    fn search(&self, search: &TraceSearch) -> Result<Found> {
        let conditions = search.conditions(Timestamp::from_millis(jiff::Timestamp::now().as_millisecond()))?;
        match search.named(&conditions)? {
            named if named.is_empty() => self.store.find(&conditions).map_err(|error| self.told(error)),
            named => Ok(Found::Ids(named)),
        }
    }

    fn bring(&self, wanted: Vec<Wanted>, by_name: bool, engine: &Arc<Engine>, options: &ReadOptions) -> Result<Pulled> {
        let label = format!("remote {}", self.name);
        let new_reader = || Ok(engine.live(&label).with_options(options)?.by_name(by_name));
        let (piece, pulled) = Default::default();
        let mut feeder = Feeder { live: new_reader()?, new_reader: &new_reader, read: 0, piece, waiting: 0, pulled };
        let fetched = self.fetch(wanted, Detail::Whole, &mut |trace| feeder.take(&trace));
        match feeder.commit().and(fetched) {
            Err(error) if error.code == ErrorCode::Cancelled => feeder.pulled.report.cancelled = true,
            ended => feeder.pulled.error = ended.err(),
        }
        Ok(feeder.pulled)
    }

    /// Oldest first, as they happened, so that a pause comes before its resume.
    fn fetch(&self, mut wanted: Vec<Wanted>, detail: Detail, take: Take<'_>) -> Result<()> {
        let mut missing = HashSet::new();
        wanted.retain(|wanted| missing.insert(wanted.trace_id.clone()));
        wanted.sort_by_key(|wanted| wanted.near);
        self.work.advance(|progress| progress.total = wanted.len() as u64);
        let fetched = self.store.fetch(&wanted, detail, &mut |trace| {
            missing.remove(&trace.id);
            self.work.advance(|progress| progress.done += 1);
            take(trace)
        });
        fetched.map_err(|error| self.told(error))?;
        let mut ids = crate::store::ids(&wanted);
        ids.retain(|id| missing.contains(*id));
        if ids.is_empty() {
            return Ok(());
        }
        let more = if ids.len() > NAMED_IDS { format!(" and {} more", ids.len() - NAMED_IDS) } else { String::new() };
        ids.truncate(NAMED_IDS);
        Err(self.told(Error::not_found(format!("the store gave no trace for {}{more}", ids.join(", ")))))
    }

    fn told(&self, error: Error) -> Error {
        // Cancelling may have cut the reading of another error short.
        let error = self.work.check().err().unwrap_or(error);
        about(&self.name, error.code, &self.http.without_secret(&error.message))
    }
}

/// Passes whole traces to the engine, a piece at a time.
struct Feeder<'a> {
    live: Live,
    new_reader: &'a dyn Fn() -> Result<Live>,
    /// How many bytes `live` has read.
    read: usize,
    piece: String,
    /// How many traces the piece holds.
    waiting: u64,
    pulled: Pulled,
}

impl Feeder<'_> {
    fn take(&mut self, trace: &Trace) -> Result<()> {
        self.piece.extend(trace.spans.iter().flat_map(|span| [&span.record, "\n"]));
        self.waiting += 1;
        if self.piece.len() < PIECE { Ok(()) } else { self.commit() }
    }

    fn commit(&mut self) -> Result<()> {
        let (piece, traces) = (std::mem::take(&mut self.piece), std::mem::take(&mut self.waiting));
        if traces == 0 {
            return Ok(());
        }
        if self.read > READER_LIFE {
            (self.live, self.read) = ((self.new_reader)()?, 0);
        }
        self.read += piece.len();
        self.pulled.report.absorb(self.live.feed(piece.as_bytes())?);
        self.pulled.traces += traces;
        Ok(())
    }
}
