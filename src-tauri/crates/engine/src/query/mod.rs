//! Listings: rows of JSON, filtered, grouped, sorted and limited.

mod arrange;
mod events;
mod ids;
mod listing;
mod rows;
mod runs;
mod scan;
mod search;
mod zone;

use rastro_model::filter::{FieldPath, Filter};
use rastro_store::{CacheKind, RunKey, StoredRow};

use self::arrange::{Grouping, Sort, SortValue};
pub use self::listing::Listing;
pub(crate) use self::runs::{RunIndex, with_finding};
pub(crate) use self::scan::Scan;
use self::scan::{Order, Row};
pub use self::search::{EventHit, EventSearch, SearchStatus};
use crate::{Engine, Error, Job, Result};

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: Filter,
    pub group_by: Vec<String>,
    /// A key, with `-` in front for the largest first.
    pub sort: Option<String>,
    pub limit: Option<usize>,
}

type Emit<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

impl Engine {
    /// The rows as JSON text, in time order unless they are sorted.
    pub fn list(&self, listing: Listing, query: &Query, job: &Job) -> Result<Vec<String>> {
        let mut rows = Vec::new();
        self.each_row(listing, query, job, &mut |row| {
            rows.push(row.to_owned());
            Ok(())
        })?;
        Ok(rows)
    }

    pub fn count(&self, listing: Listing, filter: &Filter, job: &Job) -> Result<u64> {
        if listing == Listing::Events && filter.is_empty() {
            return Ok(self.run_index.current(self)?.events());
        }
        Ok(self.matching(listing, filter, job, |_| ())?.len() as u64)
    }

    /// Like [`Engine::list`], but events, which may not fit in memory, are given as they are read.
    pub fn each_row(&self, listing: Listing, query: &Query, job: &Job, emit: Emit<'_>) -> Result<()> {
        let sort = query.sort.as_deref().map(Sort::new);
        let value = |row: &Row<'_>| sort.as_ref().and_then(|sort| sort.value(&(row.json)()));
        if !query.group_by.is_empty() {
            let groups = self.groups(listing, query, job)?;
            if let (Some(sort), Some(first)) = (&sort, groups.first()) {
                let keys: Vec<_> =
                    rastro_model::Json::trusted(first).entries().map(|(key, _)| key.to_lowercase()).collect();
                check_key(&sort.field, &keys.iter().map(String::as_str).collect::<Vec<_>>())?;
            }
            let rows =
                groups.iter().zip(0..).map(|(row, index)| (sort.as_ref().and_then(|sort| sort.value(row)), index, row));
            return arranged(rows.collect(), sort.as_ref(), query.limit).try_for_each(|(_, row)| emit(row));
        }
        if let (Some(sort), Some(keys)) = (&sort, listing.keys()) {
            check_key(&sort.field, keys)?;
        }
        if listing != Listing::Events {
            let rows =
                self.matching(listing, &query.filter, job, |row| (value(&row), row.order, (row.json)().into_owned()))?;
            return arranged(rows, sort.as_ref(), query.limit).try_for_each(|(_, row)| emit(&row));
        }
        let scan = self.scan(&query.filter, job)?;
        let events = match sort {
            None => in_time_order(&scan, &query.filter)?.into_iter().take(query.limit.unwrap_or(usize::MAX)).collect(),
            Some(_) => {
                let rows = scan.events(&query.filter, |row| (value(&row), row.order, ()))?;
                arranged(rows, sort.as_ref(), query.limit).map(|(order, ())| order).collect::<Vec<_>>()
            }
        };
        scan.fetch(&events, &mut |_, json| emit(json))
    }

    /// The matching events of one run or of all, in time order.
    pub(crate) fn each_event(&self, filter: &Filter, run_id: Option<&str>, job: &Job, emit: Emit<'_>) -> Result<()> {
        let run = self.key_of(run_id)?;
        let scan = Scan::new(&self.store, run, job)?.with_outliers(self.outliers_for(filter, run)?);
        scan.fetch(&in_time_order(&scan, filter)?, &mut |_, json| emit(json))
    }

    /// A look at the whole library, in the time zone that was set.
    fn scan<'a>(&'a self, filter: &Filter, job: &'a Job) -> Result<Scan<'a>> {
        let outliers = self.outliers_for(filter, None)?;
        Ok(Scan { zone: self.zone.as_ref(), outliers, ..Scan::new(&self.store, None, job)? })
    }

    /// The `cost-outlier` rows of one run or of all.
    fn outliers(&self, only: Option<RunKey>) -> Result<Vec<(RunKey, Vec<StoredRow>)>> {
        let runs = self.run_index.current(self)?;
        let wanted = runs.outliers().filter(|&(key, _)| only.is_none_or(|only| only == key));
        wanted.map(|(key, run_id)| Ok((key, self.run(run_id)?.outlier_row().into_iter().collect()))).collect()
    }

    /// Their runs must be loaded, so that is done only for a filter that asks for findings.
    fn outliers_for(&self, filter: &Filter, only: Option<RunKey>) -> Result<Vec<(RunKey, Vec<StoredRow>)>> {
        if filter.fields().contains(&"finding") { self.outliers(only) } else { Ok(Vec::new()) }
    }

    fn key_of(&self, run_id: Option<&str>) -> Result<Option<RunKey>> {
        run_id.map(|run_id| Ok(self.stored_run(run_id)?.key)).transpose()
    }

    fn groups(&self, listing: Listing, query: &Query, job: &Job) -> Result<Vec<String>> {
        let grouping = Grouping::new(&query.group_by, listing == Listing::Runs);
        if let Some(keys) = listing.keys() {
            grouping.fields.iter().try_for_each(|field| check_key(field, keys))?;
        }
        let mut members =
            self.matching(listing, &query.filter, job, |row| (row.order, grouping.tally(&(row.json)())))?;
        members.sort_unstable_by_key(|(order, _)| *order);
        Ok(grouping.rows(members.into_iter().map(|(_, tally)| tally)))
    }

    fn matching<T: Send>(
        &self,
        listing: Listing,
        filter: &Filter,
        job: &Job,
        keep: impl Fn(Row<'_>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let scan = || self.scan(filter, job);
        let kind = match listing {
            Listing::Runs => return self.each_run(filter, job, |run| run.keep(&keep)),
            Listing::Calls => return scan()?.calls(filter, keep),
            Listing::Events => return scan()?.events(filter, keep),
            Listing::Turns => return scan()?.turns(filter, keep),
            Listing::Changes => CacheKind::Changes,
            Listing::Approvals => CacheKind::Approvals,
            Listing::Artifacts => CacheKind::Artifacts,
            Listing::Graph => CacheKind::Nodes,
            Listing::Findings => CacheKind::Findings,
        };
        let scan = scan()?;
        let mut rows = scan.cached(kind)?;
        if listing == Listing::Findings {
            rows.extend(self.outliers(None)?);
        }
        scan.rows(rows, filter, keep)
    }
}

fn in_time_order(scan: &Scan<'_>, filter: &Filter) -> Result<Vec<Order>> {
    let mut events = scan.orders_in(&scan.blocks()?, &scan.event_filter(filter)?)?;
    events.sort_unstable();
    Ok(events)
}

fn arranged<O: Ord, T>(
    mut rows: Vec<(Option<SortValue>, O, T)>,
    sort: Option<&Sort>,
    limit: Option<usize>,
) -> impl Iterator<Item = (O, T)> {
    rows.sort_by(|a, b| {
        sort.map_or(std::cmp::Ordering::Equal, |sort| sort.compare(&a.0, &b.0)).then_with(|| a.1.cmp(&b.1))
    });
    rows.into_iter().take(limit.unwrap_or(usize::MAX)).map(|(_, order, row)| (order, row))
}

/// A misspelt key would otherwise sort nothing, or put every row in one group, without a word.
fn check_key(field: &FieldPath, keys: &[&str]) -> Result<()> {
    if keys.contains(&field.head()) || keys.contains(&field.as_str()) {
        return Ok(());
    }
    Err(Error::invalid(format!("these rows have no key `{}`; they have {}", field.as_str(), keys.join(", "))))
}
