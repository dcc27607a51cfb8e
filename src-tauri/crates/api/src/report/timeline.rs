//! The timeline as bars, placed in percent of its width, with idle time folded as in the window.

use std::cmp::Reverse;
use std::collections::HashSet;

use rastro_engine::views::Minimap;
use rastro_model::{CallIx, CallKind, CallStatus, Run};
use serde::Serialize;

use crate::{Transcript, cut};

const DEEPEST_INDENT: u32 = 6;

#[derive(Serialize)]
pub(super) struct Timeline {
    calls: usize,
    /// The whole run in one row, to scale.
    strip: Vec<(CallKind, bool, Bar)>,
    /// With how long each lasted.
    gaps: Vec<(Bar, i64)>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Bar {
    left: f64,
    width: f64,
}

#[derive(Serialize)]
struct Row {
    kind: CallKind,
    name: String,
    summary: Option<String>,
    indent: u32,
    status: CallStatus,
    went_wrong: bool,
    start_ms: i64,
    duration_ms: i64,
    cost_usd: Option<f64>,
    unpriced_calls: u32,
    bar: Bar,
}

/// Nothing for a run with no calls or no times.
pub(super) fn draw(transcript: &Transcript, whole: &Minimap, most_rows: usize) -> Option<Timeline> {
    let run = &transcript.run;
    let first_call = run.calls.first().filter(|_| whole.is_timed)?;
    let start = first_call.started_at.min(run.events[0].at);
    let folded = |ms: f64| {
        let saved = whole.gaps.iter().map(|gap| {
            let length = gap.to_ms - gap.from_ms;
            (ms - gap.from_ms).clamp(0.0, length) * (1.0 - whole.folded_ms / length)
        });
        ms - saved.sum::<f64>()
    };
    let bar = |place: &dyn Fn(f64) -> f64, from: f64, to: f64| {
        let percent = |ms: f64| (place(ms) / place(whole.length_ms).max(1.0) * 1e4).round() / 100.0;
        Bar { left: percent(from), width: ((percent(to) - percent(from)) * 100.0).round() / 100.0 }
    };
    let row = |index: CallIx| {
        let call = run.call(index);
        let (start_ms, duration_ms) = (call.started_at.millis_since(start), call.duration_ms());
        Row {
            kind: call.kind,
            name: cut(call.name.as_deref().unwrap_or(call.kind.as_str()), 100),
            summary: transcript.summary(index),
            indent: call.depth.min(DEEPEST_INDENT),
            status: call.status,
            went_wrong: call.went_wrong,
            start_ms,
            duration_ms,
            cost_usd: call.spend.cost_usd,
            unpriced_calls: call.spend.unpriced_calls,
            bar: bar(&folded, start_ms as f64, (start_ms + duration_ms) as f64),
        }
    };
    let chosen = most_telling(run, most_rows);
    let buckets = whole.lanes.iter().flat_map(|lane| lane.buckets.iter().map(move |bucket| (lane, bucket)));
    Some(Timeline {
        calls: run.calls.len(),
        strip: buckets.map(|(lane, &(from, to))| (lane.kind, lane.failed, bar(&|ms| ms, from, to))).collect(),
        gaps: whole
            .gaps
            .iter()
            .map(|gap| (bar(&folded, gap.from_ms, gap.to_ms), (gap.to_ms - gap.from_ms) as i64))
            .collect(),
        rows: run.tree.iter().copied().filter(|call| chosen.contains(call)).map(row).collect(),
    })
}

/// Up to half are calls that went wrong, and the rest are the longest.
fn most_telling(run: &Run, most: usize) -> HashSet<CallIx> {
    let mut calls = run.tree.clone();
    calls.sort_by_cached_key(|&call| (run.call(call).kind == CallKind::User, Reverse(run.call(call).duration_ms())));
    let mut chosen: HashSet<_> =
        calls.iter().copied().filter(|&call| run.call(call).went_wrong).take(most / 2).collect();
    for call in calls {
        if chosen.len() >= most {
            break;
        }
        chosen.insert(call);
    }
    chosen
}
