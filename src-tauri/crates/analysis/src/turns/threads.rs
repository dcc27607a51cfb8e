//! Tells the main agent's calls from those of its sub-agents.

use foldhash::HashSet;
use rastro_model::{CallIx, CallKind, Run};

/// For each call, whether it lies in an agent or a tool whose caller talks to a model itself.
/// The agents of a pipeline have no such caller, so each of them is the main agent in its turn.
pub(super) fn delegated_calls(run: &Run) -> Vec<bool> {
    let mut callers: Vec<Option<CallIx>> = vec![None; run.calls.len()];
    for &index in &run.tree {
        callers[index as usize] = run.call(index).parent.and_then(|parent| match run.call(parent).kind {
            CallKind::Agent | CallKind::Tool => Some(parent),
            _ => callers[parent as usize],
        });
    }
    let speakers: HashSet<_> = run.calls_of_kind(CallKind::Model).map(|(call, _)| callers[call as usize]).collect();
    let mut delegated = vec![false; run.calls.len()];
    let mut is_under_speaker = vec![false; run.calls.len()];
    for &index in &run.tree {
        let (call, caller) = (run.call(index), callers[index as usize]);
        let has_speaker = speakers.contains(&caller) || caller.is_some_and(|it| is_under_speaker[it as usize]);
        is_under_speaker[index as usize] = has_speaker;
        let is_sub_agent = call.kind == CallKind::Agent && has_speaker;
        let is_a_tool_s = matches!(call.kind, CallKind::Model | CallKind::Tool)
            && caller.is_some_and(|it| run.call(it).kind == CallKind::Tool && is_under_speaker[it as usize]);
        delegated[index as usize] =
            is_sub_agent || is_a_tool_s || call.parent.is_some_and(|parent| delegated[parent as usize]);
    }
    delegated
}

/// The nearest first.
pub(super) fn ancestors(run: &Run, call: CallIx) -> impl Iterator<Item = CallIx> {
    std::iter::successors(run.call(call).parent, |&parent| run.call(parent).parent)
}
