//! The figures of each node.

use std::ops::Add;

use rastro_model::Run;
use rastro_model::graph::{Link, NodeAlert, NodeIx, NodeKind, NodeRow, NodeStatus, Visit};

use super::Builder;

/// What is not known adds nothing, and stays unknown if nothing else is known.
pub fn sum<T: Add<Output = T>>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).reduce(T::add)
}

pub fn add_visit(row: &mut NodeRow, run: &Run, visit: &Visit) {
    let call = run.call(visit.call);
    row.visits += 1;
    row.status = Some(call.status.into());
    row.alert = (row.status == Some(NodeStatus::Failed)).then_some(NodeAlert::Red);
    if visit.is_inner {
        return;
    }
    if run.row.duration_ms.is_some() {
        row.duration_ms = Some(row.duration_ms.unwrap_or(0).saturating_add(call.duration_ms()));
    }
    if let Some(usage) = call.spend.usage {
        row.input_tokens = Some(row.input_tokens.unwrap_or(0).saturating_add(usage.input_tokens));
        row.output_tokens = Some(row.output_tokens.unwrap_or(0).saturating_add(usage.output_tokens));
    }
    // Rounded far below a cent, so that 0.1 and 0.2 print as 0.3.
    row.cost_usd = sum(row.cost_usd, call.spend.cost_usd).map(|cost| (cost * 1e12).round() / 1e12);
    row.unpriced_calls += call.spend.unpriced_calls;
}

impl Builder<'_> {
    pub(super) fn add_rows(&mut self) {
        let run = self.run;
        for index in 0..self.overlay.visits.len() {
            let visit = self.overlay.visits[index];
            add_visit(self.visited_row(visit.node), run, &visit);
        }
        // A log of edges alone still tells where the run went, and how often.
        if self.overlay.visits.is_empty() {
            for index in 0..self.overlay.crossings.len() {
                let Link { from, to } = self.overlay.link(self.overlay.crossings[index].link);
                let source = self.visited_row(from);
                source.visits = source.visits.max(1);
                let departures = source.visits;
                let arrivals = &mut self.visited_row(to).visits;
                // Branches that meet make one visit, and a way back makes another.
                if *arrivals < departures
                    || self.overlay.places[to as usize].row <= self.overlay.places[from as usize].row
                {
                    self.visited_row(to).visits += 1;
                }
            }
        }
        for node in 0..self.overlay.places.len() as NodeIx {
            let place = &self.overlay.places[node as usize];
            if place.row.is_none() && !matches!(place.kind, Some(NodeKind::Terminal | NodeKind::Unknown)) {
                let status = self.overlay.declared_node(node).map(|_| NodeStatus::Skipped);
                self.row(node).status = status;
            }
        }
    }

    fn visited_row(&mut self, node: NodeIx) -> &mut NodeRow {
        let next = self.overlay.nodes.len() as u32 + 1;
        let row = self.row(node);
        row.order.get_or_insert(next);
        row
    }

    fn row(&mut self, node: NodeIx) -> &mut NodeRow {
        let (rows, place) = (&mut self.overlay.nodes, &mut self.overlay.places[node as usize]);
        let index = *place.row.get_or_insert_with(|| {
            rows.push(NodeRow {
                run_id: self.run.row.run_id.clone(),
                node: place.name.to_string(),
                ..NodeRow::default()
            });
            rows.len() as u32 - 1
        });
        &mut rows[index as usize]
    }
}
