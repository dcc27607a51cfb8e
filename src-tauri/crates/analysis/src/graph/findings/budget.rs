//! `budget-near` and `budget-exceeded`, for a node's `max_cost_usd`.

use rastro_model::graph::NodeIx;
use rastro_model::{Finding, Run, Severity};
use serde_json::json;

use super::{Shown, closing, proven};

const NEAR: f64 = 0.8;
/// Sums of prices are not exact.
const ROUNDING_USD: f64 = 1e-9;

pub fn find(run: &Run) -> Vec<Finding> {
    (0..run.overlay.places.len() as NodeIx).filter_map(|node| over_budget(run, node)).collect()
}

fn over_budget(run: &Run, node: NodeIx) -> Option<Finding> {
    let overlay = &run.overlay;
    let cap = overlay.declared_node(node)?.max_cost_usd?;
    let (name, cost) = (overlay.name(node), overlay.row(node)?.cost_usd?);
    let (finding, severity, how) = match cost {
        _ if cost > cap + ROUNDING_USD => ("budget-exceeded", Severity::Error, "over".to_owned()),
        _ if cost > 0.0 && cost + ROUNDING_USD >= NEAR * cap => {
            ("budget-near", Severity::Warning, format!("{:.0}% of", 100.0 * cost / cap))
        }
        _ => return None,
    };
    let visits = overlay.visits_of.get(node);
    let mut shown = Shown::on(run, visits.last().copied());
    shown.cite(visits.iter().filter_map(|&visit| closing(run, visit)));
    let message =
        format!("{name} cost ${cost:.4}, {how} its cap of ${cap}; trim what it sends to the model, or raise the cap.");
    Some(proven(finding, severity, message, json!({"node": name, "cost_usd": cost, "budget_usd": cap}), shown))
}
