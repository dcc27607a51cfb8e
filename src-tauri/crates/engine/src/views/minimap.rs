//! A whole run at a glance: its calls merged into buckets, and the idle gaps that are worth folding.

use rastro_model::{Call, CallIx, CallKind, CallStatus};
use serde::Serialize;
use ts_rs::TS;

use super::Views;
use super::outline::Outline;
use super::rows::MOST_MARKS;
use crate::Result;

/// Calls closer together than this share of the run are drawn as one.
const RESOLUTION: f64 = 1.0 / 400.0;
const SHORTEST_GAP_MS: f64 = 5000.0;
const MOST_GAPS: usize = 60;
/// How wide one folded gap is drawn, and all of them together, against the rest of the run.
const GAP_SHARE: f64 = 0.2;
const ALL_GAPS_SHARE: f64 = 0.4;

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export)]
pub struct Minimap {
    pub length_ms: f64,
    pub is_timed: bool,
    pub calls: usize,
    pub plain_spans: usize,
    /// Failures come last, to be drawn on top.
    pub lanes: Vec<Lane>,
    /// In time order.
    pub gaps: Vec<Gap>,
    /// The length at which a folded gap is drawn.
    pub folded_ms: f64,
    /// Some row has more marks than are sent at once, so pages depend on the time in view.
    pub is_crowded: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export, rename = "MinimapLane")]
pub struct Lane {
    pub kind: CallKind,
    pub failed: bool,
    pub buckets: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[ts(export, rename = "IdleGap")]
pub struct Gap {
    pub from_ms: f64,
    pub to_ms: f64,
}

impl Views {
    pub fn minimap(&self, run_id: &str) -> Result<Minimap> {
        let outline = self.outline(run_id)?;
        let (gaps, folded_ms) = worth_folding(idle_gaps(&outline), outline.length_ms());
        let mut rows = outline.order.iter().copied().map(Some).chain([None]);
        Ok(Minimap {
            length_ms: outline.length_ms(),
            is_timed: outline.is_timed(),
            calls: outline.order.len(),
            plain_spans: outline.is_plain.iter().filter(|is_plain| **is_plain).count(),
            lanes: lanes(&outline),
            gaps,
            folded_ms,
            is_crowded: rows.any(|row| outline.marks_of(row).len() > MOST_MARKS),
        })
    }
}

fn is_wait(call: &Call) -> bool {
    matches!(call.kind, CallKind::Approval | CallKind::Auth | CallKind::User)
}

/// The calls that stand for time spent, rather than for a group of other calls.
fn spending(outline: &Outline) -> impl Iterator<Item = (CallIx, &Call)> {
    (0..).zip(&outline.run.calls).filter(|&(index, call)| {
        outline.beneath[index as usize] == 0 || !matches!(call.kind, CallKind::Node | CallKind::Agent | CallKind::Span)
    })
}

fn lanes(outline: &Outline) -> Vec<Lane> {
    let nearest = outline.length_ms() * RESOLUTION;
    let mut lanes: Vec<Lane> = Vec::new();
    for (_, call) in spending(outline) {
        let (kind, failed) = (call.kind, call.status == CallStatus::Failed);
        let (from, to) = (outline.offset(call.started_at), outline.offset(call.ended_at));
        match lanes.iter_mut().find(|lane| (lane.kind, lane.failed) == (kind, failed)) {
            None => lanes.push(Lane { kind, failed, buckets: vec![(from, to)] }),
            Some(lane) => match lane.buckets.last_mut() {
                Some((_, end)) if from - *end <= nearest => *end = end.max(to),
                _ => lane.buckets.push((from, to)),
            },
        }
    }
    lanes.sort_by_key(|lane| lane.failed);
    lanes
}

/// The long stretches between two events in which nothing was at work.
fn idle_gaps(outline: &Outline) -> Vec<Gap> {
    let mut calls = spending(outline).peekable();
    let [mut waiting_until, mut working_until, mut enclosing_until] = [outline.start; 3];
    let mut gaps = Vec::new();
    for pair in outline.run.events.windows(2).filter(|_| outline.is_timed()) {
        let (from, to) = (pair[0].at, pair[1].at);
        while let Some((index, call)) = calls.next_if(|(_, call)| call.started_at < to) {
            let until = match call {
                _ if is_wait(call) => &mut waiting_until,
                // Nobody knows how long it really worked.
                Call { status: CallStatus::Unfinished, .. } => continue,
                _ if outline.beneath[index as usize] == 0 => &mut working_until,
                _ => &mut enclosing_until,
            };
            *until = call.ended_at.max(*until);
        }
        // A tool that holds an approval is idle only while that is open.
        let is_idle = working_until <= from && (enclosing_until <= from || waiting_until > from);
        let gap = Gap { from_ms: outline.offset(from), to_ms: outline.offset(to) };
        if is_idle && gap.length_ms() >= SHORTEST_GAP_MS {
            gaps.push(gap);
        }
    }
    gaps
}

/// The longest gaps, as many as get to half their length or less by folding, and the length that they fold to.
fn worth_folding(mut gaps: Vec<Gap>, length_ms: f64) -> (Vec<Gap>, f64) {
    gaps.sort_by(|a, b| b.length_ms().total_cmp(&a.length_ms()));
    gaps.truncate(MOST_GAPS);
    while let Some(shortest) = gaps.last() {
        let rest_ms = length_ms - gaps.iter().map(Gap::length_ms).sum::<f64>();
        let folded_ms = rest_ms * GAP_SHARE.min(ALL_GAPS_SHARE / gaps.len() as f64);
        if folded_ms > 0.0 && shortest.length_ms() >= 2.0 * folded_ms {
            gaps.sort_by(|a, b| a.from_ms.total_cmp(&b.from_ms));
            return (gaps, folded_ms);
        }
        gaps.pop();
    }
    (gaps, 0.0)
}

impl Gap {
    fn length_ms(&self) -> f64 {
        self.to_ms - self.from_ms
    }
}
