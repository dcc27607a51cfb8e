//! The tools of a run by use, for a run that has no graph to draw.

use std::cmp::Reverse;
use std::collections::HashMap;

use rastro_engine::OpenRun;
use rastro_model::{CallIx, CallKind};
use serde::Serialize;
use ts_rs::TS;

const MOST_TOOLS: usize = 200;

#[derive(Debug, Serialize, TS)]
pub struct ToolUse {
    pub name: String,
    pub calls: u64,
    pub went_wrong: u64,
    pub duration_ms: Option<i64>,
    /// Of the model calls that asked for it, shared evenly among the tools of each, and of all that it called itself.
    pub cost_usd: Option<f64>,
}

/// The most used first.
pub(crate) fn tools_by_use(run: &OpenRun) -> Vec<ToolUse> {
    let mut tools = HashMap::<&str, ToolUse>::new();
    for (index, call) in run.calls_of_kind(CallKind::Tool) {
        let name = call.name.as_deref().unwrap_or("unnamed");
        let tool = tools.entry(name).or_insert_with(|| ToolUse {
            name: name.into(),
            calls: 0,
            went_wrong: 0,
            duration_ms: None,
            cost_usd: None,
        });
        tool.calls += 1;
        tool.went_wrong += u64::from(call.went_wrong);
        tool.duration_ms = run.row.duration_ms.map(|_| tool.duration_ms.unwrap_or(0) + call.duration_ms());
        add_cost(tool, call.spend.cost_usd.filter(|_| !run.is_delegated(index)));
    }
    let is_main = |&(index, _): &(CallIx, _)| !run.is_delegated(index);
    for (_, call) in run.calls_of_kind(CallKind::Model).filter(is_main) {
        let asked = call.end.and_then(|end| run.event(end).speech()).map_or(&[][..], |speech| &speech.tools);
        for name in asked {
            let share = call.own_cost_usd.map(|cost| cost / asked.len() as f64);
            tools.get_mut(name.as_str()).into_iter().for_each(|tool| add_cost(tool, share));
        }
    }
    let mut tools: Vec<_> = tools.into_values().collect();
    tools.sort_by(|a, b| (Reverse(a.calls), &a.name).cmp(&(Reverse(b.calls), &b.name)));
    tools.truncate(MOST_TOOLS);
    tools
}

fn add_cost(tool: &mut ToolUse, cost: Option<f64>) {
    tool.cost_usd = tool.cost_usd.into_iter().chain(cost).reduce(|sum, cost| sum + cost);
}
