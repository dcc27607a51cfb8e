//! The findings of graphs, which read the run's overlay.

pub(super) mod incomplete_join;
pub(super) mod loops;
pub(super) mod redone_node;
pub(super) mod state;
pub(super) mod undeclared_edge;

use rastro_model::graph::{Crossing, GraphBasis, NodeIx, VisitIx};
use rastro_model::{CallIx, EventIx, Run};

/// The models and tools of a run without nodes are drawn like a graph, but their order promises nothing.
fn has_nodes(run: &Run) -> bool {
    run.overlay.basis != GraphBasis::Calls
}

pub(super) fn nodes(run: &Run) -> impl Iterator<Item = NodeIx> {
    0..if has_nodes(run) { run.overlay.places.len() as NodeIx } else { 0 }
}

fn crossings(run: &Run) -> &[Crossing] {
    if has_nodes(run) { &run.overlay.crossings } else { &[] }
}

pub(super) fn call_of(run: &Run, visit: Option<VisitIx>) -> Option<CallIx> {
    visit.map(|visit| run.overlay.visit(visit).call)
}

/// The call on which to show what crossed an edge.
fn call_at(run: &Run, crossing: &Crossing) -> Option<CallIx> {
    call_of(run, crossing.receiver.or(crossing.source))
}

fn opening(run: &Run, visit: VisitIx) -> Option<EventIx> {
    let call = run.call(run.overlay.visit(visit).call);
    call.start.or(call.end)
}

pub(super) fn closing(run: &Run, visit: VisitIx) -> Option<EventIx> {
    let call = run.call(run.overlay.visit(visit).call);
    call.end.or(call.start)
}
