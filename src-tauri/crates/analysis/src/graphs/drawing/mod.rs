//! What only a picture needs, worked out when one is asked for.

mod detail;
mod mermaid;
mod replay;
mod sheet;
mod together;

use std::iter::repeat;

use foldhash::HashMap;
use rastro_model::graph::{Drawing, DrawnFinding, Graph, JoinCount, Link, VisitIx};
use rastro_model::{CallKind, Finding, Run, Spend};
use serde_json::Value;

use super::alerts::{alert_of, nodes_named};
use super::overlay::{add_visit, blank, sum};
pub use detail::{edge_detail, node_of_call, node_visits};
pub use mermaid::mermaid;
pub use replay::replay;
use sheet::Sheet;
pub use together::Together;

/// A graph on its own, with its audit. At most `max_nodes` are drawn.
pub fn draw_graph(graph: &Graph, max_nodes: usize) -> Drawing {
    Sheet::new(&blank(graph), max_nodes).finish(None)
}

/// A run on its graph, as it stood after the visit `until`, or at its end.
pub fn draw_run(run: &Run, until: Option<VisitIx>, max_nodes: usize) -> Drawing {
    let overlay = &run.overlay;
    let until = until.filter(|&visit| visit as usize + 1 < overlay.visits.len());
    let has_happened = |visit: Option<VisitIx>| until.is_none() || visit.is_some_and(|visit| Some(visit) <= until);
    let mut sheet = Sheet::new(overlay, max_nodes);
    sheet.drawing.runs = 1;
    sheet.drawing.name = sheet.drawing.name.take().or_else(|| run.row.name.clone());

    for place in 0..overlay.places.len() as u32 {
        let (Some(node), Some(row)) = (sheet.node(place), overlay.row(place)) else { continue };
        let visits = overlay.visits_of.get(place);
        let visits = &visits[..visits.partition_point(|&visit| has_happened(Some(visit)))];
        node.call = visits.last().map(|&visit| overlay.visit(visit).call);
        if until.is_none() {
            node.row = row.clone();
        } else {
            node.row.order = row.order.filter(|_| !visits.is_empty());
            visits.iter().for_each(|&visit| add_visit(&mut node.row, run, overlay.visit(visit)));
        }
    }
    for crossing in overlay.crossings.iter().filter(|crossing| has_happened(crossing.receiver)) {
        if let Some(edge) = sheet.edge(overlay.link(crossing.link)) {
            (edge.taken, edge.runs) = (edge.taken + 1, 1);
        }
    }
    for join in overlay.joins.iter().filter(|join| has_happened(Some(join.visit))) {
        let to = overlay.visit(join.visit).node;
        let Some(node) = sheet.node(to) else { continue };
        if !join.is_complete() || node.join.is_none_or(|count| count.received >= count.expected) {
            node.join = Some(JoinCount { received: join.received, expected: join.expected });
        }
        for branch in &join.missing {
            if let Some(edge) = sheet.edge(Link { from: branch.node, to }) {
                edge.gap = Some(branch.gap);
            }
        }
    }
    for (_, finding) in marks(run).into_iter().filter(|(visit, _)| has_happened(*visit)) {
        pin(&mut sheet, finding);
    }
    let mut drawing = sheet.finish(until);
    drawing.left_out.extend(calls_outside_nodes(run));
    for (index, visit, spend) in visits_in_loops(run, &drawing) {
        if has_happened(Some(visit)) {
            let found = &mut drawing.loops[index];
            found.cost_usd = sum(found.cost_usd, spend.cost_usd);
            found.unpriced_calls += spend.unpriced_calls;
        }
    }
    drawing
}

/// Says why the nodes lack cost, where a run's model calls lie under none of them.
pub fn calls_outside_nodes(run: &Run) -> Option<String> {
    let mut is_inside = vec![false; run.calls.len()];
    run.overlay.visits.iter().for_each(|visit| is_inside[visit.call as usize] = true);
    for &call in &run.tree {
        is_inside[call as usize] |= run.call(call).parent.is_some_and(|parent| is_inside[parent as usize]);
    }
    let outside = run.calls_of_kind(CallKind::Model).filter(|&(call, _)| !is_inside[call as usize]).count();
    let (subject, whose) = if outside == 1 { ("model call lies", "its") } else { ("model calls lie", "their") };
    (outside > 0 && !run.overlay.visits.is_empty()).then(|| {
        format!(
            "{outside} {subject} under no node, so no node has {whose} cost. Log a node's call_id as {whose} parent_id."
        )
    })
}

/// Each visit in a loop, after the loop's index and with what it adds to the loop: nothing, if it lies inside another.
fn visits_in_loops(run: &Run, drawing: &Drawing) -> Vec<(usize, VisitIx, Spend)> {
    let overlay = &run.overlay;
    let name = |node: &u32| drawing.nodes[*node as usize].row.node.as_str();
    let members =
        drawing.loops.iter().enumerate().flat_map(|(index, found)| found.nodes.iter().map(name).zip(repeat(index)));
    let by_name: HashMap<&str, usize> = members.collect();
    let loop_of = |visit: VisitIx| by_name.get(overlay.name(overlay.visit(visit).node)).copied();
    let share = |visit: VisitIx| {
        let index = loop_of(visit)?;
        let is_inside = overlay.visit(visit).scope.and_then(loop_of) == Some(index);
        Some((index, visit, if is_inside { Spend::default() } else { run.call(overlay.visit(visit).call).spend }))
    };
    (0..overlay.visits.len() as VisitIx).filter_map(share).collect()
}

/// The findings that name a node or an edge, each with the visit that it shows on.
fn marks(run: &Run) -> Vec<(Option<VisitIx>, &Finding)> {
    let is_placed = |finding: &&Finding| nodes_named(finding).next().is_some() || finding.names.contains_key("edge");
    let placed: Vec<&Finding> = run.findings.iter().filter(is_placed).collect();
    let mut visit_of: HashMap<_, Option<VisitIx>> =
        placed.iter().filter_map(|found| Some((found.call?, None))).collect();
    for (index, visit) in (0..).zip(&run.overlay.visits) {
        visit_of.entry(visit.call).and_modify(|known| *known = Some(index));
    }
    placed.into_iter().map(|finding| (finding.call.and_then(|call| visit_of[&call]), finding)).collect()
}

/// Puts a finding on its nodes and edges.
fn pin(sheet: &mut Sheet, finding: &Finding) {
    let index = sheet.drawing.findings.len() as u32;
    let name = |key| finding.names.get(key).and_then(Value::as_str);
    let texts = |key| finding.names.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    let mut is_drawn = false;
    for node in nodes_named(finding) {
        let Some(node) = sheet.node_named(node) else { continue };
        node.row.alert = node.row.alert.into_iter().chain(alert_of(finding)).min();
        node.findings.push(index);
        is_drawn = true;
    }
    let branches = texts("missing").filter_map(|from| Some(format!("{from}->{}", name("node")?)));
    for edge in branches.chain(name("edge").map(String::from)) {
        let Some(edge) = sheet.edge_named(&edge) else { continue };
        edge.leaked.extend(texts("fields").map(String::from));
        edge.is_invalid |= finding.finding == "state-invalid";
        edge.is_undeclared |= finding.finding == "undeclared-edge";
        edge.findings.push(index);
        is_drawn = true;
    }
    if is_drawn {
        sheet.drawing.findings.push(DrawnFinding {
            finding: finding.finding.into(),
            severity: finding.severity,
            certainty: finding.certainty,
            message: finding.message.clone(),
            evidence: finding.evidence.clone(),
        });
    }
}
