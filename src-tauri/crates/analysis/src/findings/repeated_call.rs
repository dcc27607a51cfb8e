//! An agent that goes in circles.

use foldhash::HashMap;
use rastro_model::{CallIx, EventType, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::{self, Outcome, ToolCall};
use crate::turns::Point;
use crate::wording::call_name;

pub(super) const KIND: FindingKind =
    FindingKind { name: "repeated-call", about: "The same call gave the same result three times or more.", detect };

const TIMES: usize = 3;

#[derive(Default)]
struct Tally {
    calls: usize,
    writes_so_far: u32,
}

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let mut tallies: HashMap<u64, Tally> = HashMap::default();
    tools.iter().for_each(|tool| tallies.entry(tool.identity).or_default().calls += 1);
    // Calls are one streak while the count of other calls that may write stands still.
    let mut streaks: HashMap<_, Vec<CallIx>> = HashMap::default();
    let mut writes = 0;
    // After a person's message or a compaction, an agent has reason to look again.
    let points =
        run.events_of_type(EventType::Other).map(|(event, _)| event).filter(|&event| Point::of(run, event).is_some());
    let points: Vec<_> = points.collect();
    for tool in tools {
        let (call, own) = (run.call(tool.call), tallies.entry(tool.identity).or_default());
        writes += u32::from(tool.traits.may_write());
        own.writes_so_far += u32::from(tool.traits.may_write());
        let previous = call.previous_attempt.and_then(|previous| tools::find(tools, previous));
        if own.calls >= TIMES
            && !tool.traits.waits
            && !tool.traits.is_inward
            && !matches!(tool.outcome, Outcome::Unknown | Outcome::Stopped)
            && previous.is_none_or(|previous| previous.identity != tool.identity)
        {
            let output = call.end.and_then(|end| run.event(end).output).map(|output| output.fingerprint);
            let turn = run.turn_of(tool.call).map(|turn| turn.number);
            let context =
                (turn, points.partition_point(|&point| point < call.begins()), super::agent_of(run, tool.call));
            streaks
                .entry((tool.identity, call.status, output, context, writes - own.writes_so_far))
                .or_default()
                .push(tool.call);
        }
    }
    streaks.into_values().filter(|calls| calls.len() >= TIMES).map(|calls| finding(run, &calls)).collect()
}

fn finding(run: &Run, calls: &[CallIx]) -> FindingBuilder {
    let (name, count) = (call_name(run, calls[0]), calls.len());
    let message = if run.call(calls[0]).went_wrong {
        format!("{name} failed {count} times with the same arguments and error: give the agent another way on.")
    } else {
        format!(
            "{name} ran {count} times with the same arguments and result: reuse the first answer, or give the agent another way on."
        )
    };
    let repeats = calls[1..].iter().flat_map(|&call| run.call(call).start.into_iter().chain(run.call(call).end));
    FindingBuilder::suspected(Severity::Warning, message).about(run, calls[0]).naming("count", count).citing(repeats)
}
