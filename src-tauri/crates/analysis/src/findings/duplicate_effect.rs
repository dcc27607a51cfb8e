//! A retry that did again what had been done already.

use foldhash::HashMap;
use rastro_model::{CallIx, CallStatus, Effect, EventIx, EventType, Json, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::effects::took_place;
use crate::shell::among;
use crate::tools::{Access, ToolCall, names};
use crate::wording::call_name;

pub(super) const KIND: FindingKind = FindingKind {
    name: "duplicate-effect",
    about: "A call was repeated although it had, or may have, taken effect.",
    detect,
};

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let mut checks = None;
    let mut left_effect: HashMap<u64, CallIx> = HashMap::default();
    let mut done_once: HashMap<u64, CallIx> = HashMap::default();
    let mut found = Vec::new();
    let has_team = tools.iter().any(|tool| tool.traits.delegates);
    for tool in tools {
        let call = run.call(tool.call);
        if call.status == CallStatus::Succeeded && tool.went_right(run) && call.effect != Some(Effect::None) {
            let unchecked = left_effect.remove(&tool.identity).filter(|&earlier| {
                let earlier = run.call(earlier).end.unwrap_or(run.call(earlier).begins());
                let checks = checks.get_or_insert_with(|| checks_in_order(run, tools));
                checks
                    .get(checks.partition_point(|&check| check <= earlier))
                    .is_none_or(|&check| check >= call.begins())
            });
            let repeated = (tool.traits.is_one_off && !is_to_an_agent(run, tool, has_team))
                .then(|| done_once.insert(tool.identity, tool.call))
                .flatten();
            found.extend(repeated.or(unchecked).map(|earlier| finding(run, earlier, tool.call)));
        }
        let counts = |effect| took_place(effect) || effect == Effect::Unknown && tool.traits.access == Access::Writes;
        if call.effect.is_some_and(counts) {
            left_effect.insert(tool.identity, tool.call);
        }
    }
    found
}

fn is_to_an_agent(run: &Run, tool: &ToolCall, has_team: bool) -> bool {
    let words = names::words(&tool.tool);
    let has = |list| words.iter().any(|word| among(list, word));
    let names_one = |args: Json<'_>| args.entries().any(|(key, _)| key.contains("agent") || key == "target");
    let is_plain_message = words.len() == 2 && has("message input");
    has("agent agents teammate subagent")
        || is_plain_message
            && (has_team || tool.tool == "SendMessage" || has("input") || tool.args(run).is_some_and(names_one))
}

/// The validations and reading calls, by which an agent may have learnt what an earlier call left.
fn checks_in_order(run: &Run, tools: &[ToolCall]) -> Vec<EventIx> {
    let reads =
        tools.iter().filter(|tool| tool.traits.access == Access::Reads).map(|tool| run.call(tool.call).begins());
    let mut checks: Vec<_> =
        run.events_of_type(EventType::ValidationFinished).map(|(event, _)| event).chain(reads).collect();
    checks.sort();
    checks
}

fn finding(run: &Run, earlier: CallIx, later: CallIx) -> FindingBuilder {
    let name = call_name(run, later);
    let message = if run.call(earlier).status == CallStatus::Succeeded {
        format!("{name} succeeded twice with the same arguments: look for a duplicate and undo it.")
    } else {
        format!("{name} was repeated with no check of what the earlier try had left: look for a duplicate and undo it.")
    };
    FindingBuilder::suspected(Severity::Error, message).about(run, later).citing_call(run, earlier)
}
