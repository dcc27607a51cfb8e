//! Divides a run into turns, and gives each its answer and its totals.

mod openings;
mod threads;

use rastro_model::{CallIx, CallKind, CallPosition, CallStatus, EventIx, EventType, Run, Turn};

use crate::cost::tidy;
use crate::summary;

/// Sets the run's turns and the position of each call. The totals follow once the calls are priced.
pub(crate) fn divide(run: &mut Run) {
    let delegated = threads::delegated_calls(run);
    let openings = openings::find(run, &delegated);
    let ends = openings.iter().skip(1).map(|next| next.start).chain([run.events.len() as EventIx]);
    run.turns = (1..)
        .zip(openings.iter().zip(ends))
        .map(|(number, (opening, end))| Turn {
            number,
            events: opening.start..end,
            prompt: opening.prompt,
            ..Turn::default()
        })
        .collect();
    run.row.turns = run.turns.len() as u64;
    run.positions = vec![CallPosition::default(); run.calls.len()];
    for &index in &run.tree {
        let (call, is_delegated) = (run.call(index), delegated[index as usize]);
        let turn = match call.parent.filter(|_| is_delegated) {
            Some(parent) if delegated[parent as usize] || run.call(parent).kind == CallKind::Tool => {
                run.turn_of(parent)
            }
            // The wait for a message goes with the turn that the message starts.
            _ if call.kind == CallKind::User => run.turn_at(call.end.unwrap_or(call.begins())),
            _ => run.turn_at(call.begins()),
        };
        run.positions[index as usize] = CallPosition { turn: turn.map_or(0, |turn| turn.number), is_delegated };
    }
}

pub(crate) fn complete(run: &mut Run) {
    if run.turns.is_empty() {
        return;
    }
    let mut turns = run.turns.clone();
    for turn in &mut turns {
        turn.started_at = run.row.started_at.map(|run_start| match turn.events.start {
            0 => run_start,
            start => run.event(start).at,
        });
        turn.duration_ms = turn.started_at.map(|_| 0);
    }
    for (call, position) in (0..).zip(&run.positions).filter(|(_, position)| position.turn > 0) {
        add_call(&mut turns[position.turn as usize - 1], run, call);
    }
    for (event, _) in run.events_of_type(EventType::Other) {
        if let Some(turn) = run.turn_at(event) {
            add_point(&mut turns[turn.number as usize - 1], run, event);
        }
    }
    if let Some(last) = turns.last_mut() {
        add_ending(last, run);
    }
    if let [only] = &mut turns[..] {
        // A run may state its cost only at its end.
        only.cost_usd = only.cost_usd.or(run.row.cost_usd);
    }
    for turn in &mut turns {
        turn.cost_usd = turn.cost_usd.map(tidy);
    }
    run.turns = turns;
}

fn add_call(turn: &mut Turn, run: &Run, index: CallIx) {
    let (call, is_main) = (run.call(index), !run.is_delegated(index));
    match call.kind {
        CallKind::User => return,
        CallKind::Tool => {
            turn.tool_calls += 1;
            turn.failed_tool_calls += u32::from(call.status == CallStatus::Failed);
            turn.concluded &= !is_main;
        }
        CallKind::Model => {
            turn.model_calls += 1;
            if is_main {
                turn.context_tokens = turn.context_tokens.max(call.spend.usage.map(|usage| usage.input_tokens));
                hear(turn, run, index);
            }
        }
        _ => {}
    }
    if let Some(cost) = call.own_cost_usd {
        *turn.cost_usd.get_or_insert(0.0) += cost;
    }
    if call.kind == CallKind::Model && call.parent.is_none_or(|parent| run.call(parent).kind != CallKind::Model) {
        turn.unpriced_calls += call.spend.unpriced_calls;
    }
    // A call that encloses later turns, or that never ended, says nothing of how long this turn took.
    let last_seen = [call.end, Some(call.begins())].into_iter().flatten().find(|event| turn.events.contains(event));
    last_seen.into_iter().for_each(|event| last_until(turn, run, event));
}

/// Takes a model's reply for the turn's answer, until a later one says something.
fn hear(turn: &mut Turn, run: &Run, call: CallIx) {
    let reply = run.call(call).end.filter(|&end| run.event(end).said().is_some());
    if let Some(reply) = reply {
        (turn.answer, turn.answer_call) = (Some(reply), Some(call));
        turn.concluded = run.event(reply).speech().is_some_and(|speech| speech.tools.is_empty());
    }
}

fn add_point(turn: &mut Turn, run: &Run, index: EventIx) {
    let Some(point) = Point::of(run, index) else { return };
    match point {
        Point::Compacted => turn.compactions += 1,
        Point::Interrupted | Point::Failed => {
            turn.interrupted |= point == Point::Interrupted;
            turn.concluded &= point == Point::Failed && turn.answer > Some(index);
            last_until(turn, run, index);
        }
        Point::Queued => {}
    }
}

/// What the run says at its end is the last turn's answer.
fn add_ending(turn: &mut Turn, run: &Run) {
    let Some(finished) = summary::finish(&run.events) else { return };
    if !run.row.status_inferred {
        last_until(turn, run, finished);
    }
    if let Some(stated) = run.event(finished).said() {
        if run.answer_of(turn) != Some(stated) {
            turn.answer = Some(finished);
        }
        turn.concluded = true;
    } else if !turn.concluded && run.row.status == rastro_model::RunStatus::Succeeded {
        // The agent that spoke last took over from the main one, as after a handoff.
        let is_in_a_tool = |call| threads::ancestors(run, call).any(|it| run.call(it).kind == CallKind::Tool);
        let last = run.calls_of_kind(CallKind::Model).next_back().map(|(call, _)| call);
        if let Some(last) = last.filter(|&call| run.is_delegated(call) && !is_in_a_tool(call)) {
            hear(turn, run, last);
        }
    }
}

fn last_until(turn: &mut Turn, run: &Run, event: EventIx) {
    turn.duration_ms = turn.duration_ms.max(turn.started_at.map(|start| run.event(event).at.millis_since(start)));
}

/// An event of the main agent's conversation that belongs to no call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// The person typed a message while the agent worked.
    Queued,
    Interrupted,
    Failed,
    /// The whole context was replaced by a summary.
    Compacted,
}

impl Point {
    pub fn of(run: &Run, index: EventIx) -> Option<Self> {
        let event = run.event(index);
        // Readers give a point a parent only inside a sub-agent.
        if event.event_type != EventType::Other || event.parent_id.is_some() {
            return None;
        }
        match &*event.text("type")? {
            "message.queued" => Some(Self::Queued),
            "turn.interrupted" => Some(Self::Interrupted),
            "turn.failed" => Some(Self::Failed),
            "context.compacted" if !summary::is_flagged(event, "partial") => Some(Self::Compacted),
            _ => None,
        }
    }
}
