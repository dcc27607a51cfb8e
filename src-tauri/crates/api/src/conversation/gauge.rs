//! How full the main agent's context was over a run, with its turns, compactions and checks.

use rastro_analysis::Point;
use rastro_engine::OpenRun;
use rastro_model::id::Ids;
use rastro_model::{CallId, CallIx, CallKind, CheckResult, EventIx, EventType, Run};
use serde::Serialize;
use ts_rs::TS;

/// No list has more items than this, however long the run.
const COLUMNS: usize = 300;

/// Positions go from 0 to 1, and each of the main agent's requests takes an equal share.
#[derive(Debug, Serialize, TS)]
pub struct ContextGauge {
    pub peak_tokens: u64,
    /// The largest input in each of some equal stretches.
    pub tokens: Vec<u64>,
    /// Where turns start, with their numbers.
    pub turns: Vec<(f64, u32)>,
    pub compactions: Vec<f64>,
    pub checks: Vec<(f64, CheckResult, CallId)>,
}

pub(super) fn context_of(run: &Run, call: CallIx) -> Option<u64> {
    let is_main = run.call(call).kind == CallKind::Model && !run.is_delegated(call);
    Some(run.call(call).spend.usage.filter(|_| is_main)?.input_tokens).filter(|&tokens| tokens > 0)
}

/// Nothing for a run with too few requests to show a course.
pub(crate) fn gauge(run: &OpenRun) -> Option<ContextGauge> {
    const FEWEST_REQUESTS: usize = 4;
    let request = |call| Some((run.call(call).end?, context_of(run, call)?));
    let mut requests: Vec<(EventIx, u64)> = (0..run.calls.len() as CallIx).filter_map(request).collect();
    requests.sort_unstable();
    let peak_tokens = requests.iter().map(|&(_, tokens)| tokens).max().filter(|_| requests.len() >= FEWEST_REQUESTS)?;
    let position = |event| requests.partition_point(|&(end, _)| end < event) as f64 / requests.len() as f64;
    let column = |position: f64| (position * COLUMNS as f64) as usize;
    let stretches = requests.len().min(COLUMNS);
    let stretch = |index| &requests[index * requests.len() / stretches..(index + 1) * requests.len() / stretches];

    let mut turns: Vec<_> = run.turns.iter().map(|turn| (position(turn.events.start), turn.number)).collect();
    turns.dedup_by_key(|turn| column(turn.0));
    let points = run.events_of_type(EventType::Other).map(|(event, _)| event);
    let mut compactions: Vec<_> =
        points.filter(|&it| Point::of(run, it) == Some(Point::Compacted)).map(position).collect();
    compactions.dedup_by_key(|position| column(*position));
    let check = |check: &rastro_model::Check| (position(run.call(check.call).begins()), check.result, check.call);
    let mut checks: Vec<_> = run.checks.iter().filter(|it| it.result != CheckResult::Unknown).map(check).collect();
    // Of those that would cover each other, one that failed is shown.
    checks.sort_by_key(|&(position, result, _)| (column(position) / 4, result));
    checks.dedup_by_key(|check| column(check.0) / 4);
    Some(ContextGauge {
        peak_tokens,
        tokens: (0..stretches).filter_map(|index| stretch(index).iter().map(|&(_, tokens)| tokens).max()).collect(),
        turns,
        compactions,
        checks: checks.into_iter().map(|(position, result, call)| (position, result, run.call_id(call))).collect(),
    })
}
