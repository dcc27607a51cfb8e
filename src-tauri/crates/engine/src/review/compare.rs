//! Two runs side by side.

use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rastro_analysis::review::{align_runs, diff_row};
use rastro_model::filter::Filter;
use rastro_model::review::{AlignedCalls, Change, DiffRow, ValueChange};
use rastro_model::{RunRow, RunStatus};
use serde::Serialize;
use ts_rs::TS;

use super::payloads;
use super::steps::{ReviewStep, step};
use crate::{Engine, Job, OpenRun, Result};

const MOST_PEERS: usize = 12;

/// Remembers an alignment, so that paging through it costs nothing.
#[derive(Default)]
pub struct LastAlignment(Mutex<Option<Alignment>>);

#[derive(Clone)]
struct Alignment {
    runs: [Weak<OpenRun>; 2],
    pairs: Arc<[AlignedCalls]>,
    prompts: Vec<ValueChange>,
}

impl LastAlignment {
    fn of(&self, a: &Arc<OpenRun>, b: &Arc<OpenRun>) -> Result<Alignment> {
        let runs = [a, b].map(Arc::downgrade);
        let mut last = self.0.lock();
        last.take_if(|last| !last.runs.iter().zip(&runs).all(|(old, new)| old.ptr_eq(new)));
        if let Some(known) = &*last {
            return Ok(known.clone());
        }
        let pairs: Arc<[_]> = align_runs(a, b).into();
        let prompts = payloads::first_prompts([a, b], &pairs)?;
        Ok(last.insert(Alignment { runs, pairs, prompts }).clone())
    }
}

/// The deltas are from `a` to `b`.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ComparisonPage {
    pub a: RunRow,
    pub b: RunRow,
    pub duration_delta_ms: Option<i64>,
    pub cost_delta_usd: Option<f64>,
    /// The first instructions that differ, and the first of the user's messages that does.
    pub prompts: Vec<ValueChange>,
    pub total: usize,
    pub changes: Vec<(Change, usize)>,
    pub first_difference: Option<usize>,
    /// The chosen row, and the differences on either side of it.
    pub at: usize,
    pub shown: Option<ComparedPair>,
    pub previous_difference: Option<usize>,
    pub next_difference: Option<usize>,
    pub start: usize,
    pub pairs: Vec<ComparedPair>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ComparedPair {
    pub row: DiffRow,
    pub a: Option<ReviewStep>,
    pub b: Option<ReviewStep>,
}

impl Engine {
    /// The tool and model calls of two runs, aligned by name.
    pub fn diff(&self, a: &str, b: &str) -> Result<impl Iterator<Item = DiffRow> + use<>> {
        let (a, b) = (self.run(a)?, self.run(b)?);
        let row = |pair: AlignedCalls| whole_row([&a, &b], pair, pair.change == Change::Changed);
        Ok(align_runs(&a, &b).into_iter().map(row).collect::<Result<Vec<_>>>()?.into_iter())
    }

    /// The first instructions that differ between two runs, and the first of the user's messages that does.
    pub fn prompt_differences(&self, a: &str, b: &str) -> Result<Vec<ValueChange>> {
        Ok(LastAlignment::default().of(&self.run(a)?, &self.run(b)?)?.prompts)
    }

    /// Some rows of that. Unless `at` says otherwise, the chosen row is where the runs first differ.
    pub fn comparison_page(
        &self,
        [a, b]: [&str; 2],
        at: Option<usize>,
        rows: Range<usize>,
        last: &LastAlignment,
    ) -> Result<ComparisonPage> {
        let (a, b) = (self.run(a)?, self.run(b)?);
        let Alignment { pairs, prompts, .. } = last.of(&a, &b)?;
        let differs = |row: &usize| pairs[*row].change != Change::Same;
        let first_difference = (0..pairs.len()).find(differs);
        let at = at.or(first_difference).unwrap_or(0).min(pairs.len().saturating_sub(1));
        let show = |pair: &AlignedCalls| ComparedPair {
            row: diff_row(&a, &b, *pair),
            a: pair.a.map(|call| step(&a, call, &[])),
            b: pair.b.map(|call| step(&b, call, &[])),
        };
        let in_full =
            |pair: &AlignedCalls| whole_row([&a, &b], *pair, true).map(|row| ComparedPair { row, ..show(pair) });
        let count = |change: &Change| (*change, pairs.iter().filter(|pair| pair.change == *change).count());
        Ok(ComparisonPage {
            a: a.row.clone(),
            b: b.row.clone(),
            duration_delta_ms: a.row.duration_ms.zip(b.row.duration_ms).map(|(a, b)| b - a),
            cost_delta_usd: whole_cost(&a.row).zip(whole_cost(&b.row)).map(|(a, b)| b - a),
            prompts,
            total: pairs.len(),
            changes: Change::ALL.iter().map(count).filter(|(_, count)| *count > 0).collect(),
            first_difference,
            at,
            shown: pairs.get(at).map(in_full).transpose()?,
            previous_difference: (0..at).rfind(differs),
            next_difference: (at + 1..pairs.len()).find(differs),
            start: rows.start,
            pairs: pairs.iter().skip(rows.start).take(rows.len()).map(show).collect(),
        })
    }

    /// Runs worth comparing with this one. The likeliest is the last success of its name before it.
    pub fn peers(&self, run_id: &str, filter: &Filter, job: &Job) -> Result<Vec<RunRow>> {
        let run = self.run(run_id)?;
        let mut peers = self.runs(filter, job)?;
        peers.retain(|peer| peer.run_id != run_id);
        peers.sort_by_cached_key(|peer| {
            let gap = peer.started_at.zip(run.row.started_at).map_or(i64::MAX, |(peer, own)| peer.millis_since(own));
            (peer.name != run.row.name, peer.status != RunStatus::Succeeded, gap > 0, gap.abs())
        });
        Ok(peers.iter().take(MOST_PEERS).map(|peer| RunRow::clone(peer)).collect())
    }
}

fn whole_row(runs: [&OpenRun; 2], pair: AlignedCalls, with_outputs: bool) -> Result<DiffRow> {
    let mut row = diff_row(runs[0], runs[1], pair);
    row.differences.extend(payloads::prompts(runs, pair)?);
    if with_outputs {
        row.differences.extend(payloads::outputs(runs, pair)?);
    }
    Ok(row)
}

/// A cost that lacks unpriced calls cannot be set against another.
fn whole_cost(run: &RunRow) -> Option<f64> {
    run.cost_usd.filter(|_| run.unpriced_calls == 0)
}
