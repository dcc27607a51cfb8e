//! What each call did to the world, and which calls a denial stopped.

use foldhash::HashMap;
use rastro_model::{CallIx, CallKind, CallStatus, Decision, Effect, EventIx, EventType, Run};

use crate::approval_fields;
use crate::tools::{Access, ToolCall};

pub(crate) fn derive(run: &mut Run, tools: &[ToolCall]) {
    let last_approval_inside: HashMap<CallIx, Option<EventIx>> =
        run.calls_of_kind(CallKind::Approval).filter_map(|(_, call)| Some((call.parent?, call.end))).collect();
    for tool in tools {
        let stated = stated_effect(run, tool.call);
        let denial = last_approval_inside.get(&tool.call).copied().flatten();
        let denial = denial.filter(|&end| approval_fields::decision(run.event(end)) == Some(Decision::Denied));
        let was_stopped = |_: &EventIx| !tool.went_right(run) && !stated.is_some_and(took_place);
        if let Some(denied_at) = denial.filter(was_stopped).map(|denial| run.event(denial).at) {
            let call = &mut run.calls[tool.call as usize];
            call.status = CallStatus::Cancelled;
            if call.end.is_none() {
                call.ended_at = denied_at.max(call.started_at);
            }
        }
        run.calls[tool.call as usize].went_wrong = tool.went_wrong(run);
        run.calls[tool.call as usize].effect = stated.or_else(|| implied_effect(run, tool));
    }
}

pub(crate) fn took_place(effect: Effect) -> bool {
    matches!(effect, Effect::Applied | Effect::Partial)
}

pub(crate) fn is_timeout(run: &Run, call: CallIx) -> bool {
    run.ending_text(call, "error_class").is_some_and(|class| class.to_ascii_lowercase().contains("timeout"))
}

pub(crate) fn created_artifact(run: &Run, call: CallIx) -> Option<EventIx> {
    run.events_of(call).iter().copied().find(|&event| run.event(event).event_type == EventType::ArtifactCreated)
}

fn stated_effect(run: &Run, call: CallIx) -> Option<Effect> {
    run.events_of(call).iter().rev().find_map(|&event| Effect::parse(&run.event(event).text("effect")?))
}

fn implied_effect(run: &Run, tool: &ToolCall) -> Option<Effect> {
    let access = tool.traits.access;
    match run.call(tool.call).status {
        CallStatus::Failed if created_artifact(run, tool.call).is_some() => Some(Effect::Partial),
        CallStatus::Failed if access != Access::Reads && is_timeout(run, tool.call) => Some(Effect::Unknown),
        CallStatus::Unfinished if access == Access::Writes && run.row.status.is_finished() => Some(Effect::Unknown),
        _ => None,
    }
}
