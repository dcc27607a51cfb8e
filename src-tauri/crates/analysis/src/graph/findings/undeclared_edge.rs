//! `undeclared-edge`: the run took an edge that its graph lacks.

use std::collections::BTreeMap;

use rastro_model::graph::EdgeIx;
use rastro_model::{Finding, Run, Severity};
use serde_json::json;

use super::{Shown, proven};

pub fn find(run: &Run) -> Vec<Finding> {
    let overlay = &run.overlay;
    let Some(graph) = &overlay.declared else { return Vec::new() };
    let mut strays: BTreeMap<EdgeIx, Shown> = BTreeMap::new();
    for crossing in overlay.crossings.iter().filter(|way| way.event.is_some() && way.link as usize >= graph.edges.len())
    {
        let shown = || Shown::on(run, crossing.receiver.or(crossing.source));
        strays.entry(crossing.link).or_insert_with(shown).cite(crossing.event);
    }
    let finding = |(link, shown)| {
        let edge = overlay.link_name(link);
        let message =
            format!("The run took {edge}, which the graph lacks; declare the edge, or find out why it was taken.");
        proven("undeclared-edge", Severity::Warning, message, json!({"edge": edge}), shown)
    };
    strays.into_iter().map(finding).collect()
}
