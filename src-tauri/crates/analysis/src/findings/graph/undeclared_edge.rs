//! The run took an edge that its graph lacks.

use std::collections::BTreeMap;

use rastro_model::graph::{Crossing, EdgeIx};
use rastro_model::{Run, Severity};

use super::{call_at, crossings};
use crate::findings::{FindingBuilder, FindingKind};
use crate::tools::ToolCall;

pub(crate) const KIND: FindingKind =
    FindingKind { name: "undeclared-edge", about: "The run took an edge that its graph lacks.", detect };

fn detect(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    let Some(graph) = &run.overlay.declared else { return Vec::new() };
    let mut strays: BTreeMap<EdgeIx, Vec<&Crossing>> = BTreeMap::new();
    for crossing in crossings(run).iter().filter(|way| way.event.is_some() && way.link as usize >= graph.edges.len()) {
        strays.entry(crossing.link).or_default().push(crossing);
    }
    let finding = |(link, ways): (EdgeIx, Vec<&Crossing>)| {
        let edge = run.overlay.link_name(link);
        let message =
            format!("The run took {edge}, which the graph lacks; declare the edge, or find out why it was taken.");
        let finding = FindingBuilder::proven(Severity::Warning, message).naming("edge", edge);
        finding.shown_on(call_at(run, ways[0])).citing(ways.iter().filter_map(|way| way.event))
    };
    strays.into_iter().map(finding).collect()
}
