//! A loop ran as many laps as it may, or more.

use std::cmp::{Ordering, Reverse};

use rastro_model::graph::{NodeIx, Overlay};
use rastro_model::{EventIx, EventType, Run, RunStatus, Severity};

use super::{call_of, nodes, opening};
use crate::findings::{FindingBuilder, FindingKind};
use crate::graphs::laps::{CappedLoop, capped_loops};

pub(crate) const AT_CAP: FindingKind = FindingKind {
    name: "loop-at-cap",
    about: "A loop used every lap that it is allowed.",
    detect: |run, _| capped(run, Ordering::Equal),
};

pub(crate) const RUNAWAY: FindingKind = FindingKind {
    name: "runaway-loop",
    about: "A loop went past its cap, or had none and did not stop.",
    detect: |run, _| runaways(run),
};

/// With no cap, the laps from which a loop is blamed for a run that failed or was cancelled.
const LAPS_IF_STOPPED: u32 = 10;
const LAPS_IF_UNFINISHED: u32 = 25;

fn runaways(run: &Run) -> Vec<FindingBuilder> {
    let past_cap = capped(run, Ordering::Greater);
    if past_cap.is_empty() { uncapped(run).into_iter().collect() } else { past_cap }
}

/// `wanted` is how a loop's laps must compare with its cap.
fn capped(run: &Run, wanted: Ordering) -> Vec<FindingBuilder> {
    let loops = capped_loops(&run.overlay);
    loops.iter().filter(|it| it.most_laps().cmp(&it.max_laps) == wanted).map(|it| against_cap(run, it)).collect()
}

fn against_cap(run: &Run, found: &CappedLoop) -> FindingBuilder {
    let (name, stay) = (run.overlay.name(found.edge.to), found.longest_stay());
    let (laps, max_laps) = (stay.len() as u32, found.max_laps);
    let finding = if laps == max_laps {
        let message = format!(
            "{name} ran lap {laps} of {max_laps}, the last one allowed; read why the earlier laps were sent back."
        );
        FindingBuilder::proven(Severity::Warning, message)
    } else {
        let message = format!(
            "{name} ran {laps} laps, past its cap of {max_laps}; make the code enforce the cap that the graph declares."
        );
        FindingBuilder::proven(Severity::Error, message)
    };
    let finding = finding.naming("node", name).naming("laps", laps).naming("max_laps", max_laps);
    let decisive = stay[laps.min(max_laps.saturating_add(1)) as usize - 1];
    let openings = stay.iter().filter_map(|lap| lap.visit.and_then(|visit| opening(run, visit)).or(lap.event));
    finding.shown_on(call_of(run, decisive.visit)).citing(openings)
}

fn uncapped(run: &Run) -> Option<FindingBuilder> {
    let overlay = &run.overlay;
    let (limit, least, ending) = match run.row.status {
        RunStatus::Failed | RunStatus::Cancelled => match recursion_limit(run) {
            Some(event) => (Some(event), 1, "until the recursion limit ended the run"),
            None => (None, LAPS_IF_STOPPED, "in a run that did not succeed"),
        },
        RunStatus::Unfinished => (None, LAPS_IF_UNFINISHED, "and the run has not ended"),
        RunStatus::Succeeded | RunStatus::Waiting => return None,
    };
    let has_cap = |node| overlay.declared_node(node).is_some_and(|node| node.is_bounded);
    let (laps, _, node) = nodes(run)
        .filter(|&node| !has_cap(node))
        .filter_map(|node| Some((laps_of(overlay, node)?, Reverse(overlay.row(node)?.order?), node)))
        .max()
        .filter(|(laps, ..)| *laps >= least)?;
    let name = overlay.name(node);
    let times = if laps == 1 { "once".to_owned() } else { format!("{laps} times") };
    let message = format!("{name} ran {times} {ending}; cap its loop and give it a way out.");
    let finding = FindingBuilder::proven(Severity::Error, message).naming("node", name).naming("laps", laps);
    Some(on_lap(finding.citing(limit), run, node, laps))
}

/// Its visits, but those that ran side by side count once: a wide map is no loop.
fn laps_of(overlay: &Overlay, node: NodeIx) -> Option<u32> {
    let parallel = overlay.visits_of.get(node).iter().filter(|&&visit| overlay.visit(visit).is_parallel).count();
    Some(overlay.row(node)?.visits - parallel as u32)
}

/// The `run.finished` that blames a recursion limit.
fn recursion_limit(run: &Run) -> Option<EventIx> {
    let index = run.events.iter().rposition(|event| event.event_type == EventType::RunFinished)?;
    let causes = ["error_class", "error", "reason"].into_iter().filter_map(|key| run.events[index].field(key));
    let mut causes = causes.map(|cause| cause.raw().to_lowercase().replace([' ', '_', '-'], ""));
    causes.any(|cause| cause.contains("recursionlimit") || cause.contains("recursionerror")).then_some(index as EventIx)
}

/// On the visit that made it a finding, with the node's visits as evidence.
fn on_lap(finding: FindingBuilder, run: &Run, node: NodeIx, lap: u32) -> FindingBuilder {
    let overlay = &run.overlay;
    let visits = overlay.visits_of.get(node);
    if visits.is_empty() {
        let touches = |link| [overlay.link(link).from, overlay.link(link).to].contains(&node);
        return finding.citing(overlay.crossings.iter().filter(|way| touches(way.link)).filter_map(|way| way.event));
    }
    let call = call_of(run, visits.get(lap as usize - 1).copied());
    finding.shown_on(call).citing(visits.iter().filter_map(|&visit| opening(run, visit)))
}
