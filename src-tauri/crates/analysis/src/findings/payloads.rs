//! What the log lacks of a call's text, and what it should not hold.

use std::collections::BTreeMap;

use rastro_model::{CallIx, Event, EventIx, Json, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::ToolCall;
use crate::wording::call_name;

pub(super) const TRUNCATED: FindingKind =
    FindingKind { name: "truncated-output", about: "A call's output was cut.", detect: truncated };

pub(super) const SECRET: FindingKind =
    FindingKind { name: "secret-in-log", about: "The original log file holds a secret.", detect: secret };

fn truncated(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    let is_cut = |event: &Event| event.field("truncated").and_then(Json::as_bool) == Some(true);
    let finding = |(call, _): (Option<CallIx>, _)| {
        let name = call_name(run, call?);
        let message =
            format!("The output of {name} was cut: if the rest matters, ask for less at a time or save it to a file.");
        Some(FindingBuilder::proven(Severity::Info, message).about(run, call?))
    };
    events_by_call(run, is_cut).into_iter().filter_map(finding).collect()
}

fn secret(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    let finding = |(call, events): (Option<CallIx>, Vec<EventIx>)| {
        let place = call.map_or_else(|| "this run".into(), |call| call_name(run, call));
        let message = format!(
            "A secret in {place} is masked here, but the log file still holds it: rotate it, and mask it at the source."
        );
        let call_id = call.map(|call| run.call(call).call_id.as_str());
        FindingBuilder::proven(Severity::Warning, message).shown_on(call).naming("call_id", call_id).citing(events)
    };
    events_by_call(run, |event| event.held_secret).into_iter().map(finding).collect()
}

fn events_by_call(run: &Run, holds: impl Fn(&Event) -> bool) -> BTreeMap<Option<CallIx>, Vec<EventIx>> {
    let mut by_call: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, _) in (0..).zip(&run.events).filter(|(_, event)| holds(event)) {
        by_call.entry(run.call_of[index as usize]).or_default().push(index);
    }
    by_call
}
