//! The track of the scrubber.

use foldhash::HashMap;
use rastro_model::graph::{DrawnLoop, NodeAlert, NodeIx, Replay, ReplayLap, ReplayStop, VisitIx};
use rastro_model::{CallStatus, Run};

use super::{draw_run, marks};
use crate::graph::findings::alert_of;
use crate::graph::overlay::sum;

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
    let drawing = draw_run(run, None, max_nodes);
    let longest =
        drawing.loops.iter().filter(|found| (2..=MAX_LAPS).contains(&found.laps)).max_by_key(|found| found.laps);
    let place_of: HashMap<&str, NodeIx> = overlay.places.iter().map(|place| &*place.name).zip(0..).collect();
    Replay {
        visits: count as u32,
        stops: (0..count as VisitIx).filter(is_stop).map(stop).collect(),
        laps: longest
            .map_or(Vec::new(), |found| laps(run, found, |node| place_of[&*drawing.nodes[node as usize].row.node])),
    }
}

/// Each lap lasts from a visit of the loop's head to the last visit in the loop before the next.
fn laps(run: &Run, found: &DrawnLoop, place_of: impl Fn(u32) -> NodeIx) -> Vec<ReplayLap> {
    let overlay = &run.overlay;
    let mut visits: Vec<VisitIx> =
        found.nodes.iter().flat_map(|&node| overlay.visits_of.get(place_of(node))).copied().collect();
    visits.sort_unstable();
    let mut laps: Vec<ReplayLap> = Vec::new();
    for index in visits {
        let visit = overlay.visit(index);
        if visit.node == place_of(found.head) {
            let is_at_cap = found.max_laps.is_some_and(|cap| laps.len() as u32 + 1 >= cap);
            laps.push(ReplayLap { first: index, last: index, cost_usd: None, is_at_cap });
        }
        if let Some(lap) = laps.last_mut() {
            (lap.last, lap.cost_usd) = (index, sum(lap.cost_usd, run.call(visit.call).spend.cost_usd));
        }
    }
    laps
}
