//! Finds where turns start: at the run's input, at a person's reply, and at a new message in a repeated history.

use rastro_model::{CallIx, CallKind, EventIx, EventType, Phase, Run};

use super::threads::ancestors;

pub(super) struct Opening {
    pub start: EventIx,
    pub prompt: Option<EventIx>,
}

pub(super) fn find(run: &Run, delegated: &[bool]) -> Vec<Opening> {
    let has_words = |event: &EventIx| run.event(*event).said().is_some();
    let input = run.events_of_type(EventType::RunStarted).map(|(event, _)| event).find(has_words);
    let mut openings: Vec<_> = input.map(|input| Opening { start: 0, prompt: Some(input) }).into_iter().collect();
    // The model's reply, while nothing has happened since.
    let mut reply: Option<(EventIx, CallIx)> = None;
    let mut has_worked = false;
    for ((index, event), call) in (0..).zip(&run.events).zip(&run.call_of) {
        let (EventType::Call(kind, phase), Some(call)) = (event.event_type, *call) else { continue };
        if delegated[call as usize] {
            continue;
        }
        let said = Some(index).filter(has_words);
        match (kind, phase) {
            (CallKind::User, Phase::Succeeded) if said.is_some() && !answers_a_tool(run, call) => {
                let repeats_input = !has_worked && input.is_some_and(|input| run.event(input).said() == event.said());
                if !repeats_input || openings.len() > 1 {
                    openings.push(Opening { start: index, prompt: said });
                }
                reply = None;
            }
            (CallKind::Model, _) if openings.is_empty() && said.is_some() => {
                openings.push(Opening { start: 0, prompt: said.filter(|_| phase == Phase::Start) });
            }
            (CallKind::Model, Phase::Start) => {
                let start = reply.take().and_then(|reply| start_after(run, reply, index, call));
                openings.extend(start.map(|start| Opening { start, prompt: said }));
            }
            (CallKind::Tool, _) => reply = None,
            _ => {}
        }
        has_worked |= matches!(kind, CallKind::Model | CallKind::Tool);
        if (kind, phase) == (CallKind::Model, Phase::Succeeded) {
            reply = Some((index, call));
        }
    }
    openings
}

/// The reply to a question that a tool put to the person is that tool's result.
fn answers_a_tool(run: &Run, call: CallIx) -> bool {
    run.call(call).parent.is_some_and(|parent| run.call(parent).kind == CallKind::Tool)
}

/// Where a turn starts, if this request repeats the reply before it and adds a person's message.
fn start_after(run: &Run, (reply, replier): (EventIx, CallIx), request: EventIx, call: CallIx) -> Option<EventIx> {
    if !run.event(request).speech()?.follows(run.event(reply).speech()?) {
        return None;
    }
    // Within one invocation of an agent or a graph, a message in the user's role is the program's own feedback.
    let invocation = |call| {
        let outermost = |kind| ancestors(run, call).filter(|&it| run.call(it).kind == kind).last();
        outermost(CallKind::Agent).map(Some).or_else(|| Some(run.call(outermost(CallKind::Node)?).parent))
    };
    if invocation(call).is_some_and(|own| Some(own) == invocation(replier)) {
        return None;
    }
    ancestors(run, call).map(|it| run.call(it).begins()).filter(|&start| start > reply).chain([request]).min()
}
