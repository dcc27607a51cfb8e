//! `loop-at-cap` and `runaway-loop`: a node was visited as often as it may be, or more.

use std::cmp::Reverse;

use rastro_model::graph::{NodeIx, Overlay};
use rastro_model::{EventIx, EventType, Finding, Run, RunStatus, Severity};
use serde_json::json;

use super::{Shown, opening, proven};

/// With no cap, the laps from which a loop is blamed for a run that failed or was cancelled.
const LAPS_IF_STOPPED: u32 = 10;
const LAPS_IF_UNFINISHED: u32 = 25;

pub fn find(run: &Run) -> Vec<Finding> {
    let mut found: Vec<Finding> =
        (0..run.overlay.places.len() as NodeIx).filter_map(|node| capped(run, node)).collect();
    if found.iter().all(|finding| finding.severity != Severity::Error) {
        found.extend(uncapped(run));
    }
    found
}

fn capped(run: &Run, node: NodeIx) -> Option<Finding> {
    let max_laps = run.overlay.declared_node(node)?.max_laps?;
    let (name, laps) = (run.overlay.name(node), run.overlay.row(node)?.visits);
    let (finding, severity, message) = match laps.checked_sub(max_laps)? {
        0 => (
            "loop-at-cap",
            Severity::Warning,
            format!(
                "{name} ran lap {laps} of {max_laps}, the last one allowed; read why the earlier laps were sent back."
            ),
        ),
        _ => (
            "runaway-loop",
            Severity::Error,
            format!(
                "{name} ran {laps} laps, past its cap of {max_laps}; make the code enforce the cap that the graph declares."
            ),
        ),
    };
    let names = json!({"node": name, "laps": laps, "max_laps": max_laps});
    Some(proven(finding, severity, message, names, shown(run, node, laps.min(max_laps.saturating_add(1)), None)))
}

fn uncapped(run: &Run) -> Option<Finding> {
    let overlay = &run.overlay;
    let (limit, least, ending) = match run.row.status {
        RunStatus::Failed | RunStatus::Cancelled => match recursion_limit(run) {
            Some(event) => (Some(event), 1, "until the recursion limit ended the run"),
            None => (None, LAPS_IF_STOPPED, "in a run that did not succeed"),
        },
        RunStatus::Unfinished => (None, LAPS_IF_UNFINISHED, "and the run has not ended"),
        RunStatus::Succeeded | RunStatus::Waiting => return None,
    };
    let has_cap = |node| overlay.declared_node(node).is_some_and(|node| node.max_laps.is_some() || node.is_bounded);
    let (laps, _, node) = (0..overlay.places.len() as NodeIx)
        .filter(|&node| !has_cap(node))
        .filter_map(|node| Some((laps_of(overlay, node)?, Reverse(overlay.row(node)?.order?), node)))
        .max()
        .filter(|(laps, ..)| *laps >= least)?;
    let name = overlay.name(node);
    let times = if laps == 1 { "once".to_owned() } else { format!("{laps} times") };
    let message = format!("{name} ran {times} {ending}; cap its loop and give it a way out.");
    Some(proven(
        "runaway-loop",
        Severity::Error,
        message,
        json!({"node": name, "laps": laps}),
        shown(run, node, laps, limit),
    ))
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
fn shown(run: &Run, node: NodeIx, lap: u32, ending: Option<EventIx>) -> Shown {
    let overlay = &run.overlay;
    let visits = overlay.visits_of.get(node);
    let mut shown = Shown::on(run, visits.get(lap as usize - 1).copied());
    shown.cite(ending);
    shown.cite(visits.iter().filter_map(|&visit| opening(run, visit)));
    if visits.is_empty() {
        let touches = |link| [overlay.link(link).from, overlay.link(link).to].contains(&node);
        shown.cite(overlay.crossings.iter().filter(|way| touches(way.link)).filter_map(|way| way.event));
    }
    shown
}
