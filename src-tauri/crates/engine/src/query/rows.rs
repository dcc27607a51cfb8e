//! Finding calls, and the rows of the smaller listings, in the cache of their runs.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::HashMap;
use rastro_model::filter::{Filter, Term};
use rastro_model::{CallKind, CallStatus, Json};
use rastro_store::{CacheKind, RunKey, StoredCall, StoredRow};
use rayon::prelude::*;

use super::scan::{Answer, Order, Row, Scan};
use crate::{Result, keys_of, to_json};

impl Scan<'_> {
    /// What `keep` makes of each matching call. A field that is no key of its row is one of its events.
    pub fn calls<T: Send>(&self, filter: &Filter, keep: impl Fn(Row<'_>) -> T + Sync) -> Result<Vec<T>> {
        let keys = keys_of::<rastro_model::CallRow>();
        let answers = self.answers(filter, &|term| term.field().is_some_and(|field| keys.contains(&field.head())))?;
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
                    let json = || json.get_or_init(|| to_json(&call.row)).as_str();
                    let order = Order { at: call.row.started_at.unwrap_or_default(), run: *run, index: call.index };
                    let holds = foreseen.unwrap_or_else(|| holds(filter, &answers, *run, Some(&call.places), json));
                    holds.then(|| keep(Row { order, json: &|| Cow::Borrowed(json()) }))
                };
                Ok(entry.unpack::<StoredCall>()?.iter().filter_map(matching).collect::<Vec<_>>())
            },
        );
        Ok(found.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The same for approvals, artifacts, nodes and findings, where every term is about the row itself.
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
    filter.holds(|leaf, _| match (&answers[leaf], events) {
        (Answer::Own(term), _) => term.matches(Json::trusted(json())),
        (Answer::Events(places), Some(events)) => events.iter().any(|&place| places.holds(run, place)),
        (Answer::Events(places), None) => !places.of(run).is_empty(),
        (Answer::Runs(runs), _) => runs.contains(&run),
    })
}
