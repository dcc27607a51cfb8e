//! Finding calls, and the rows of the smaller listings, in the cache of their runs.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::HashMap;
use rastro_analysis::columns;
use rastro_model::filter::{Filter, Leaf, Term};
use rastro_model::{CallKind, CallStatus, Json};
use rastro_store::{CacheKind, RunKey, StoredCall, StoredRow};
use rayon::prelude::*;

use super::scan::{Answer, EventSet, Order, Row, Scan};
use super::zone::move_day;
use crate::{Listing, Result, to_json};

impl Scan<'_> {
    /// What `keep` makes of each matching call. A field that is no key of its row is one of its events.
    pub fn calls<T: Send>(&self, filter: &Filter, keep: impl Fn(Row<'_>) -> T + Sync) -> Result<Vec<T>> {
        self.stored_calls(filter, |row, _| keep(row))
    }

    /// The events of the calls that a term holds for.
    pub(super) fn events_of_calls(&self, term: &Term) -> Result<EventSet> {
        let calls = self.stored_calls(&Filter::of(term.clone()), |row, call| (row.order.run, call.places.clone()))?;
        Ok(EventSet::new(calls.into_iter().flat_map(|(run, places)| places.into_iter().map(move |place| (run, place)))))
    }

    fn stored_calls<T: Send>(
        &self,
        filter: &Filter,
        keep: impl Fn(Row<'_>, &StoredCall) -> T + Sync,
    ) -> Result<Vec<T>> {
        let answers = self.answers(filter, &|term| names_key_of(Listing::Calls, term))?;
        let run_ids: HashMap<RunKey, String> = match filter.fields().contains(&"run_id") {
            true => self.db.lock().runs()?.into_iter().map(|run| (run.key, run.run_id)).collect(),
            false => HashMap::default(),
        };
        let foresee = |kind: CallKind, status: CallStatus, run: Option<RunKey>| {
            let of_term = |term: &Term| match term.field()?.as_str() {
                "kind" => Some(term.accepts_text(kind.as_str())),
                "status" => Some(term.accepts_text(status.as_str())),
                "run_id" => Some(term.accepts_text(run_ids.get(&run?)?)),
                _ => None,
            };
            filter.decide(|leaf, _| match &answers[leaf] {
                Answer::Own(term) => of_term(term),
                Answer::Events(places) => places.of(run?).is_empty().then_some(false),
                Answer::Runs(runs) => Some(runs.contains(&run?)),
            })
        };

        let mut entries = Vec::new();
        for (&kind, &status) in
            CallKind::ALL.iter().flat_map(|kind| CallStatus::ALL.iter().map(move |status| (kind, status)))
        {
            let for_all = foresee(kind, status, None);
            if for_all != Some(false) {
                let of_runs = self.db.lock().cached(CacheKind::Calls(kind, status), self.run)?.into_iter();
                entries.extend(
                    of_runs.map(|(run, entry)| (run, entry, for_all.or_else(|| foresee(kind, status, Some(run))))),
                );
            }
        }
        let found = entries.par_iter().with_min_len(4).filter(|(.., foreseen)| *foreseen != Some(false)).map(
            |(run, entry, foreseen)| {
                self.job.check()?;
                let matching = |call: &StoredCall| {
                    let json = OnceCell::new();
                    let json = || json.get_or_init(|| self.call_json(call)).as_str();
                    let order = Order { at: call.row.started_at.unwrap_or_default(), run: *run, index: call.index };
                    let holds = foreseen.unwrap_or_else(|| holds(filter, &answers, *run, Some(&call.places), json));
                    holds.then(|| keep(Row { order, json: &|| Cow::Borrowed(json()) }, call))
                };
                Ok(entry.unpack::<StoredCall>()?.iter().filter_map(matching).collect::<Vec<_>>())
            },
        );
        Ok(found.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn call_json(&self, call: &StoredCall) -> String {
        let mut json = to_json(&call.row);
        json.pop();
        for (key, value) in columns::CALLS.computed_keys().zip(Json::trusted(&call.computed).items()) {
            json.extend([",\"", key, "\":", value.raw()]);
        }
        json.push('}');
        move_day(&mut json, self.zone);
        json
    }

    /// The same for turns. A bare text may stand in the row too, since a prompt may come inside a repeated history.
    pub(super) fn turns<T: Send>(&self, filter: &Filter, keep: impl Fn(Row<'_>) -> T + Sync) -> Result<Vec<T>> {
        let answers = self.answers(filter, &|term| names_key_of(Listing::Turns, term))?;
        let of_run = |(run, rows): (RunKey, Vec<StoredRow>)| {
            let matching = |(mut row, index): (StoredRow, u32)| {
                move_day(&mut row.json, self.zone);
                let json = Json::trusted(&row.json);
                let holds = filter.holds(|index, leaf| {
                    matches!(leaf, Leaf::Term(term) if term.field().is_none() && term.matches(json))
                        || answers[index].holds(run, Some(&row.places), || &row.json)
                });
                holds.then(|| keep(Row { order: Order { at: row.at, run, index }, json: &|| Cow::Borrowed(&row.json) }))
            };
            rows.into_iter().zip(0..).filter_map(matching).collect::<Vec<_>>()
        };
        Ok(self.cached(CacheKind::Turns)?.into_par_iter().with_min_len(16).flat_map_iter(of_run).collect())
    }

    /// The same for approvals, artifacts, changes, nodes and findings, where every term is about the row itself.
    pub(super) fn rows<T: Send>(
        &self,
        rows: Vec<(RunKey, Vec<StoredRow>)>,
        filter: &Filter,
        keep: impl Fn(Row<'_>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let answers = self.answers(filter, &|_| true)?;
        let of_run = |(run, rows): (RunKey, Vec<StoredRow>)| {
            let matching = rows.iter().zip(0..).filter(|(row, _)| holds(filter, &answers, run, None, || &row.json));
            let kept = matching.map(|(row, index)| {
                keep(Row { order: Order { at: row.at, run, index }, json: &|| Cow::Borrowed(&row.json) })
            });
            kept.collect::<Vec<_>>()
        };
        Ok(rows.into_par_iter().with_min_len(16).flat_map_iter(of_run).collect())
    }
}

/// Whether a filter holds for a row that has these events, or with `None` all of its run's.
pub(super) fn holds<'j>(
    filter: &Filter,
    answers: &[Answer<'_>],
    run: RunKey,
    events: Option<&[u32]>,
    json: impl Fn() -> &'j str,
) -> bool {
    filter.holds(|leaf, _| answers[leaf].holds(run, events, &json))
}

impl Answer<'_> {
    fn holds<'j>(&self, run: RunKey, events: Option<&[u32]>, json: impl Fn() -> &'j str) -> bool {
        match (self, events) {
            (Self::Own(term), _) => term.matches(Json::trusted(json())),
            (Self::Events(places), Some(events)) => events.iter().any(|&place| places.holds(run, place)),
            (Self::Events(places), None) => !places.of(run).is_empty(),
            (Self::Runs(runs), _) => runs.contains(&run),
        }
    }
}

pub(super) fn names_key_of(listing: Listing, term: &Term) -> bool {
    term.field().is_some_and(|field| listing.has_key(field.head()))
}
