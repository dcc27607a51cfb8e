//! A run's or a node's cost against its budget, and a run's against other runs of its name.

use foldhash::HashMap;
use rastro_model::graph::NodeIx;
use rastro_model::{EventIx, EventType, Finding, Run, RunRow, Severity};

use super::{FindingBuilder, FindingKind, graph};
use crate::cost::tidy;
use crate::wording::{brief, dollars};

pub(super) const BUDGET_NEAR: FindingKind = FindingKind {
    name: "budget-near",
    about: "A run or node spent from 80% to 100% of its budget.",
    detect: |run, _| budgets(run, Severity::Warning),
};

pub(super) const BUDGET_EXCEEDED: FindingKind = FindingKind {
    name: "budget-exceeded",
    about: "A run or node spent more than its budget.",
    detect: |run, _| budgets(run, Severity::Error),
};

/// It takes all the runs of a library, so [`cost_outliers`] raises it.
pub(super) const OUTLIER: FindingKind = FindingKind {
    name: "cost-outlier",
    about: "A run cost ten times the median of its like.",
    detect: |_, _| Vec::new(),
};

/// Sums of prices are not exact.
const ROUNDING_USD: f64 = 1e-9;
const NEAR: f64 = 0.8;
const OUTLIER_RATIO: f64 = 10.0;
const FEWEST_OTHERS: usize = 4;

fn budgets(run: &Run, wanted: Severity) -> Vec<FindingBuilder> {
    budget(run, wanted).into_iter().chain(graph::nodes(run).filter_map(|node| node_budget(run, node, wanted))).collect()
}

fn node_budget(run: &Run, node: NodeIx, wanted: Severity) -> Option<FindingBuilder> {
    let overlay = &run.overlay;
    let cap = overlay.declared_node(node)?.max_cost_usd?;
    let (name, cost) = (overlay.name(node), overlay.row(node)?.cost_usd?);
    let how = match (wanted, cost > cap + ROUNDING_USD) {
        (Severity::Error, true) => "over".to_owned(),
        (Severity::Warning, false) if cost > 0.0 && cost + ROUNDING_USD >= NEAR * cap => {
            format!("{}% of", tidy(100.0 * cost / cap).floor())
        }
        _ => return None,
    };
    let visits = overlay.visits_of.get(node);
    let message =
        format!("{name} cost ${cost:.4}, {how} its cap of ${cap}; trim what it sends to the model, or raise the cap.");
    let finding =
        FindingBuilder::proven(wanted, message).naming("node", name).naming("cost_usd", cost).naming("budget_usd", cap);
    let endings = visits.iter().filter_map(|&visit| graph::closing(run, visit));
    Some(finding.shown_on(graph::call_of(run, visits.last().copied())).citing(endings))
}

fn budget(run: &Run, wanted: Severity) -> Option<FindingBuilder> {
    let (cost, budget) = (run.row.cost_usd.filter(|&cost| cost > 0.0)?, run.row.budget_usd?);
    let (spent, allowed) = (dollars(cost), dollars(budget));
    let message = match wanted {
        Severity::Error if cost > budget => {
            format!(
                "The run cost {spent}, over its budget of {allowed}: start with its dearest calls, and stop it at the cap."
            )
        }
        Severity::Warning if cost <= budget && cost >= tidy(NEAR * budget) => {
            format!("The run cost {spent} of its {allowed} budget: trim its dearest calls, or raise the budget.")
        }
        _ => return None,
    };
    let mut priced: Vec<_> =
        run.calls.iter().filter_map(|call| Some((call.own_cost_usd?, call.end.or(call.start)?))).collect();
    priced.sort_by(|a, b| b.0.total_cmp(&a.0));
    let stated = (0..)
        .zip(&run.events)
        .filter(|(_, event)| !matches!(event.event_type, EventType::Call(..)) && event.field("budget_usd").is_some());
    let finding =
        FindingBuilder::proven(wanted, message).naming("node", None::<String>).citing(stated.map(|(index, _)| index));
    Some(finding.citing(priced.iter().take(5).map(|&(_, event)| event)))
}

/// The `cost-outlier` findings among all the runs of a library, each with the index of its run.
pub fn cost_outliers(runs: &[&RunRow]) -> Vec<(usize, Finding)> {
    let mut by_name: HashMap<&str, Vec<(f64, usize)>> = HashMap::default();
    for (index, run) in runs.iter().enumerate() {
        if let (Some(name), Some(cost)) = (&run.name, run.cost_usd) {
            by_name.entry(name).or_default().push((cost, index));
        }
    }
    let mut outliers = Vec::new();
    for (name, mut costs) in by_name {
        // A cost that lacks unpriced calls is a lower bound: it may be far above the usual, but does not set it.
        let is_whole = |&(_, index): &(f64, usize)| runs[index].unpriced_calls == 0;
        costs.sort_by(|a, b| is_whole(b).cmp(&is_whole(a)).then(a.0.total_cmp(&b.0)));
        let whole = costs.partition_point(is_whole);
        for (rank, &(cost, index)) in costs.iter().enumerate() {
            let others = whole - usize::from(rank < whole);
            if others < FEWEST_OTHERS {
                continue;
            }
            let other = |position: usize| costs[position + usize::from(position >= rank)].0;
            let median = (other((others - 1) / 2) + other(others / 2)) / 2.0;
            let ratio = tidy(cost / median);
            if median > 0.0 && ratio >= OUTLIER_RATIO {
                let (cost, median, name) = (dollars(cost), dollars(median), brief(name));
                let at_least = if rank < whole { "" } else { "at least " };
                let message = format!(
                    "This run cost {at_least}{cost}, {ratio:.0} times the usual {median} of {name}: compare it with a usual run to see where they part."
                );
                let ends = [0, runs[index].events.saturating_sub(1) as EventIx];
                let finding = FindingBuilder::suspected(Severity::Warning, message).naming("ratio", ratio).citing(ends);
                outliers.push((index, finding.build(OUTLIER.name)));
            }
        }
    }
    outliers.sort_by_key(|&(index, _)| index);
    outliers
}
