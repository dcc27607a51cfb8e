//! Events become calls, and calls a tree.

mod pairing;
mod tree;

use rastro_model::{Call, CallIx, CallRow, Event, Groups, Run, Text};

pub(crate) struct Calls {
    pub calls: Vec<Call>,
    pub call_of: Vec<Option<CallIx>>,
    pub call_events: Groups,
    pub tree: Vec<CallIx>,
}

/// The events are in order.
pub(crate) fn assemble(events: &[Event]) -> Calls {
    let (mut calls, mut call_of, ids) = pairing::pair(events);
    ids.attach_points(events, &mut calls, &mut call_of);
    let call_events = Groups::new(calls.len(), call_of.iter().copied());
    for index in 0..calls.len() as CallIx {
        let parent_id = call_events.get(index).iter().find_map(|&event| events[event as usize].parent_id.as_ref());
        calls[index as usize].parent = ids.parent(&calls, index, parent_id);
    }
    let tree = tree::arrange(&mut calls);
    Calls { calls, call_of, call_events, tree }
}

pub fn call_row(run: &Run, index: CallIx) -> CallRow {
    let call = run.call(index);
    let is_timed = !run.event(call.begins()).untimed;
    CallRow {
        run_id: Text::from(&run.row.run_id),
        call_id: call.call_id.clone(),
        parent_id: call.parent.map(|parent| run.call(parent).call_id.clone()),
        kind: call.kind,
        name: call.name.clone(),
        attempt: call.attempt,
        status: call.status,
        started_at: is_timed.then_some(call.started_at),
        duration_ms: is_timed.then(|| call.duration_ms()),
        error_class: run.ending_text(index, "error_class").map(Text::from),
        effect: call.effect,
        cost_usd: call.own_cost_usd,
        total_cost_usd: call.spend.cost_usd,
        input_tokens: call.spend.usage.map(|usage| usage.input_tokens),
        output_tokens: call.spend.usage.map(|usage| usage.output_tokens),
        unpriced_calls: call.spend.unpriced_calls,
    }
}
