//! The track of the scrubber.

use foldhash::HashMap;
use rastro_model::graph::{Drawing, NodeAlert, Replay, ReplayLap, ReplayStop, VisitIx};
use rastro_model::{CallStatus, Run};

use super::{draw_run, marks, visits_in_loops};
use crate::graphs::alerts::alert_of;
use crate::graphs::laps::{CappedLoop, capped_loops};
use crate::graphs::overlay::sum;

/// About as many as the track has room for.
const MAX_STOPS: usize = 300;
const MAX_LAPS: u32 = 12;

pub fn replay(run: &Run, max_nodes: usize) -> Replay {
    let overlay = &run.overlay;
    let mut marked: HashMap<VisitIx, (NodeAlert, &str)> = HashMap::default();
    for (visit, finding) in marks(run).into_iter().take(MAX_STOPS) {
        if let (Some(visit), Some(alert)) = (visit, alert_of(finding)) {
            let mark = (alert, finding.finding);
            marked.entry(visit).and_modify(|gravest| *gravest = mark.min(*gravest)).or_insert(mark);
        }
    }
    let count = overlay.visits.len();
    let stride = count.div_ceil(MAX_STOPS).max(1);
    let is_stop = |&visit: &VisitIx| {
        (visit as usize).is_multiple_of(stride) || visit as usize + 1 == count || marked.contains_key(&visit)
    };
    let stop = |index: VisitIx| {
        let visit = overlay.visit(index);
        let (call, mark) = (run.call(visit.call), marked.get(&index));
        ReplayStop {
            visit: index,
            call: visit.call,
            node: overlay.name(visit.node).into(),
            kind: overlay.places[visit.node as usize].kind,
            span_ms: run
                .row
                .started_at
                .map(|zero| (call.started_at.millis_since(zero), call.ended_at.millis_since(zero))),
            alert: (call.status == CallStatus::Failed).then_some(NodeAlert::Red).or(mark.map(|mark| mark.0)),
            finding: mark.map(|mark| mark.1.into()),
        }
    };
    Replay {
        visits: count as u32,
        stops: (0..count as VisitIx).filter(is_stop).map(stop).collect(),
        laps: laps(run, &draw_run(run, None, max_nodes)),
    }
}

/// Each lap lasts from the visit that opens it to the last visit in the loop before the next.
fn laps(run: &Run, drawing: &Drawing) -> Vec<ReplayLap> {
    let overlay = &run.overlay;
    let labelled = drawing.loops.iter().enumerate().filter(|(_, found)| (2..=MAX_LAPS).contains(&found.laps));
    let Some((longest, found)) = labelled.max_by_key(|(_, found)| found.laps) else { return Vec::new() };
    let is_head = |node| overlay.name(node) == drawing.nodes[found.head as usize].row.node;
    let capped = capped_loops(overlay).into_iter();
    let capped = capped.filter(|it| is_head(it.edge.to) && Some(it.max_laps) == found.max_laps);
    let capped = capped.min_by_key(CappedLoop::prominence);
    let mut laps: Vec<ReplayLap> = Vec::new();
    for (_, visit, spend) in visits_in_loops(run, drawing).into_iter().filter(|(index, ..)| *index == longest) {
        let node = overlay.visit(visit).node;
        let opened = match &capped {
            Some(capped) if !capped.nodes.contains(&node) => continue,
            Some(capped) => capped.laps.get(laps.len()).filter(|lap| lap.visit <= Some(visit)).map(|lap| lap.number),
            None => is_head(node).then_some(laps.len() as u32 + 1),
        };
        if let Some(number) = opened {
            let is_at_cap = found.max_laps.is_some_and(|cap| number >= cap);
            laps.push(ReplayLap { number, first: visit, last: visit, cost_usd: None, unpriced_calls: 0, is_at_cap });
        }
        if let Some(lap) = laps.last_mut() {
            (lap.last, lap.cost_usd) = (visit, sum(lap.cost_usd, spend.cost_usd));
            lap.unpriced_calls += spend.unpriced_calls;
        }
    }
    if laps.len() > MAX_STOPS { Vec::new() } else { laps }
}
