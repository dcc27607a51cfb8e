//! A run's cost against its budget, and against other runs of its name.

use foldhash::HashMap;
use rastro_model::{EventIx, EventType, Finding, Run, RunRow, Severity};

use super::{Draft, FindingKind};
use crate::cost::tidy;
use crate::wording::{brief, dollars};

pub(super) const BUDGET_NEAR: FindingKind = FindingKind {
    name: "budget-near",
    about: "A run or node spent from 80% to 100% of its budget.",
    detect: |run, _| budget(run, Severity::Warning).into_iter().collect(),
};

pub(super) const BUDGET_EXCEEDED: FindingKind = FindingKind {
    name: "budget-exceeded",
    about: "A run or node spent more than its budget.",
    detect: |run, _| budget(run, Severity::Error).into_iter().collect(),
};

pub(super) const OUTLIER: &str = "cost-outlier";
const NEAR: f64 = 0.8;
const OUTLIER_RATIO: f64 = 10.0;
const FEWEST_OTHERS: usize = 4;

fn budget(run: &Run, wanted: Severity) -> Option<Draft> {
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
    let draft = Draft::proven(wanted, message).naming("node", None::<String>).citing(stated.map(|(index, _)| index));
    Some(draft.citing(priced.iter().take(5).map(|&(_, event)| event)))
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
    for (name, mut costs) in by_name.into_iter().filter(|(_, costs)| costs.len() > FEWEST_OTHERS) {
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let others = costs.len() - 1;
        for (rank, &(cost, index)) in costs.iter().enumerate() {
            let other = |position: usize| costs[position + usize::from(position >= rank)].0;
            let median = (other((others - 1) / 2) + other(others / 2)) / 2.0;
            let ratio = tidy(cost / median);
            if median > 0.0 && ratio >= OUTLIER_RATIO {
                let (cost, median, name) = (dollars(cost), dollars(median), brief(name));
                let message = format!(
                    "This run cost {cost}, {ratio:.0} times the usual {median} of {name}: compare it with a usual run to see where they part."
                );
                let ends = [0, runs[index].events.saturating_sub(1) as EventIx];
                let draft = Draft::suspected(Severity::Warning, message).naming("ratio", ratio).citing(ends);
                outliers.push((index, draft.finish(OUTLIER)));
            }
        }
    }
    outliers.sort_by_key(|&(index, _)| index);
    outliers
}
