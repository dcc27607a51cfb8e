//! An agent that goes in circles.

use foldhash::HashMap;
use rastro_model::{CallIx, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::{self, ToolCall};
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
    for tool in tools {
        let (call, own) = (run.call(tool.call), tallies.entry(tool.identity).or_default());
        writes += u32::from(tool.traits.may_write());
        own.writes_so_far += u32::from(tool.traits.may_write());
        let previous = call.previous_attempt.and_then(|previous| tools::find(tools, previous));
        if own.calls >= TIMES
            && !tool.traits.waits
            && previous.is_none_or(|previous| previous.identity != tool.identity)
        {
            let output = call.end.and_then(|end| run.event(end).output).map(|output| output.fingerprint);
            streaks
                .entry((tool.identity, call.status, output, writes - own.writes_so_far))
                .or_default()
                .push(tool.call);
        }
    }
    streaks.into_values().filter(|calls| calls.len() >= TIMES).map(|calls| finding(run, &calls)).collect()
}

fn finding(run: &Run, calls: &[CallIx]) -> FindingBuilder {
    let (name, count) = (call_name(run, calls[0]), calls.len());
    let message = format!(
        "{name} ran {count} times with the same arguments and result: reuse the first answer, or give the agent another way on."
    );
    let repeats = calls[1..].iter().flat_map(|&call| run.call(call).start.into_iter().chain(run.call(call).end));
    FindingBuilder::suspected(Severity::Warning, message).about(run, calls[0]).naming("count", count).citing(repeats)
}
