//! ClickHouse, on the tables of the OpenTelemetry Collector's exporter and of ClickStack.
//!
//! Some queries find the ids of traces, and others fetch their spans. None has a subquery, so all are right on a
//! `Distributed` table. They are bounded in time, so that the server reads only some days' partitions.

mod client;
mod find;
mod layout;
mod rows;

use std::cell::OnceCell;
use std::collections::HashSet;

use rastro_engine::{ErrorCode, Result};
use rastro_model::{Json, Timestamp};

use self::client::{Client, Query};
use self::layout::Layout;
use crate::Wanted;
use crate::http::{Http, failed};
use crate::search::Conditions;
use crate::store::{Detail, Found, Store, Take, ids};
use crate::trace::Trace;

const DEFAULT_TABLE: &str = "otel_traces";

/// The ids go in the URL, of which proxies often take no more than 8 kB.
const BATCH: usize = 150;

/// A trace is first looked for from so long before the span by which it was found.
const LEAD_MS: i64 = 3_600_000;

pub(crate) struct ClickHouse {
    http: Http,
    table: String,
    opened: OnceCell<(Client, Layout)>,
}

impl ClickHouse {
    pub fn new(http: Http, table: Option<&str>) -> Self {
        Self { http, table: table.unwrap_or(DEFAULT_TABLE).to_owned(), opened: OnceCell::new() }
    }

    fn open(&self) -> Result<&(Client, Layout)> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened);
        }
        let mut client = Client::new(self.http.clone());
        let layout = Layout::read(&client, &self.table)?;
        client.insist_on_whole_answers(layout.is_distributed)?;
        Ok(self.opened.get_or_init(|| (client, layout)))
    }

    /// When the spans of these traces start, of those from `from` on, if the table of trace ids knows them all.
    fn period_of(&self, ids: &[&str], from: Option<Timestamp>) -> Result<Option<(Timestamp, Timestamp)>> {
        let (client, layout) = self.open()?;
        let mut query = Query::default();
        let Some(table) = layout.table_of_ids(&mut query) else { return Ok(None) };
        let sql = format!(
            "SELECT uniqExact(TraceId) AS traces, toUnixTimestamp(min(Start)) AS first, \
             toUnixTimestamp(max(End)) AS last FROM {table} WHERE TraceId IN {} AND Start >= toDateTime({})",
            query.texts(ids),
            query.number(from.map_or(0, |from| from.millis() / 1000)),
        );
        let mut period = None;
        let asked = client.rows(&sql, query, |row| {
            let number = |key| row.get(key).and_then(Json::as_i64).unwrap_or_default();
            // `End` is the start of the last span, cut to the second.
            let [first, after] = [number("first"), number("last") + 1].map(|s| Timestamp::from_millis(s * 1000));
            period = (number("traces") == ids.len() as i64).then_some((first, after));
            Ok(())
        });
        match asked {
            // That table only saves time, and the user may have no right to read it.
            Err(error) if error.code == ErrorCode::Invalid => Ok(None),
            asked => asked.map(|()| period),
        }
    }

    /// Hands over the traces, as far as their spans start from `from` on.
    fn fetch_from(&self, ids: &[&str], from: Option<Timestamp>, detail: Detail, take: Take<'_>) -> Result<()> {
        let (client, layout) = self.open()?;
        let (from, to) = self.period_of(ids, from)?.map_or((from, None), |(first, after)| (Some(first), Some(after)));
        let mut query = Query::default();
        let sql = format!(
            "SELECT {columns}, count() OVER (PARTITION BY TraceId) AS siblings FROM {table} \
             WHERE TraceId IN {ids} AND {period} ORDER BY indexOf({ids}, TraceId), TraceId",
            columns = rows::columns(layout, detail),
            table = layout.table(&mut query),
            ids = query.texts(ids),
            period = query.period(from, to),
        );
        // Each row says how many its trace has, so one that is cut short is known however the answer ends.
        let mut spans = Vec::new();
        client.rows(&sql, query, |row| {
            let (trace_id, span) = rows::span(row, detail)?;
            spans.push(span);
            if row.get("siblings").and_then(Json::as_u64) == Some(spans.len() as u64) {
                take(Trace::new(trace_id, std::mem::take(&mut spans)))?;
            }
            Ok(())
        })?;
        if spans.is_empty() { Ok(()) } else { Err(failed("the answer broke off in the middle of a trace")) }
    }
}

impl Store for ClickHouse {
    fn find(&self, conditions: &Conditions<'_>) -> Result<Found> {
        let (client, layout) = self.open()?;
        find::traces(client, layout, conditions).map(Found::Ids)
    }

    /// A trace that lacks a parent began earlier than was thought, and only for those is all of the past searched.
    fn fetch(&self, wanted: &[Wanted], detail: Detail, take: Take<'_>) -> Result<()> {
        for batch in wanted.chunks(BATCH) {
            let (mut ids, mut whole) = (ids(batch), HashSet::new());
            if let Some(near) = batch.iter().map(|wanted| wanted.near).min().flatten() {
                let from = near.plus_millis(-LEAD_MS).max(Timestamp::default());
                self.fetch_from(&ids, Some(from), detail, &mut |trace| {
                    if trace.lacks_a_parent() {
                        return Ok(());
                    }
                    whole.insert(trace.id.clone());
                    take(trace)
                })?;
                ids.retain(|id| !whole.contains(*id));
            }
            if !ids.is_empty() {
                self.fetch_from(&ids, None, detail, take)?;
            }
        }
        Ok(())
    }
}
