//! A resumed run did finished work again.

use foldhash::HashMap;
use rastro_model::graph::{NodeIx, VisitIx};
use rastro_model::{CallStatus, Run, Severity};

use super::{call_of, closing, nodes, opening};
use crate::findings::{FindingBuilder, FindingKind};
use crate::tools::ToolCall;

pub(crate) const KIND: FindingKind =
    FindingKind { name: "redone-node", about: "A node that had succeeded ran again after a resume.", detect };

fn detect(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    if run.overlay.resumes.is_empty() {
        return Vec::new();
    }
    nodes(run).filter_map(|node| redone(run, node)).collect()
}

fn redone(run: &Run, node: NodeIx) -> Option<FindingBuilder> {
    let overlay = &run.overlay;
    // The first visit that succeeded on each input.
    let mut done: HashMap<u64, VisitIx> = HashMap::default();
    for &visit in overlay.visits_of.get(node) {
        let call = run.call(overlay.visit(visit).call);
        let input = [call.start, call.end].into_iter().flatten().find_map(|event| run.event(event).field("input"));
        let Some(input) = input.map(|input| input.fingerprint()) else { continue };
        let resumed = overlay.resumes.partition_point(|&event| run.event(event).at <= call.started_at);
        if let (Some(&first), Some(&resume)) = (done.get(&input), overlay.resumes[..resumed].last())
            && run.call(overlay.visit(first).call).ended_at <= run.event(resume).at
        {
            let name = overlay.name(node);
            let message = format!(
                "{name} had succeeded before the resume, and ran again on the same input; save its result so that a resume skips it."
            );
            let evidence = [closing(run, first), Some(resume), opening(run, visit)].into_iter().flatten();
            let finding = FindingBuilder::proven(Severity::Warning, message).naming("node", name);
            return Some(finding.shown_on(call_of(run, Some(visit))).citing(evidence));
        }
        if call.status == CallStatus::Succeeded {
            done.entry(input).or_insert(visit);
        }
    }
    None
}
