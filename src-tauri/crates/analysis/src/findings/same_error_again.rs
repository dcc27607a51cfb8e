//! An agent that keeps running into the same wall.

use foldhash::HashMap;
use rastro_model::{CallIx, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::ToolCall;
use crate::wording::{brief, call_name, error_line};

pub(super) const KIND: FindingKind = FindingKind {
    name: "same-error-again",
    about: "One tool went wrong with the same error three times running.",
    detect,
};

const TIMES: usize = 3;
/// Tests that fail while the code is being edited are normal work until then.
const TIMES_WHILE_EDITING: usize = 10;

struct Streak<'a> {
    error: String,
    tries: Vec<&'a ToolCall>,
    /// How many calls of other tools that may write had come before its first try.
    writes_before: usize,
    was_edited: bool,
}

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let (mut open, mut ended): (HashMap<_, Streak<'_>>, Vec<_>) = Default::default();
    let mut writes = 0;
    for tool in tools.iter().filter(|tool| !tool.traits.waits) {
        let (call, key) = (run.call(tool.call), (&tool.tool, super::agent_of(run, tool.call)));
        let error = tool.went_wrong(run).then(|| signature(run, tool)).flatten();
        writes += usize::from(tool.traits.may_write() && (error.is_none() || tool.traits.is_test));
        match open.get_mut(&key).filter(|streak| Some(&streak.error) == error.as_ref()) {
            Some(streak) => {
                // A retry by the framework, or a call made before the last one's error was seen, is no new try.
                let last = streak.tries[streak.tries.len() - 1].call;
                if call.previous_attempt.is_none() && run.call(last).ends() < call.begins() {
                    streak.tries.push(tool);
                    streak.was_edited = writes > streak.writes_before;
                }
            }
            None => {
                ended.extend(open.remove(&key).filter(|streak| streak.tries.len() >= TIMES));
                open.extend(
                    error.map(|error| {
                        (key, Streak { error, tries: vec![tool], writes_before: writes, was_edited: false })
                    }),
                );
            }
        }
    }
    ended.into_iter().chain(open.into_values()).filter_map(|streak| finding(run, &streak)).collect()
}

/// The error without its numbers, and without the ids and paths that it repeats from the arguments.
fn signature(run: &Run, tool: &ToolCall) -> Option<String> {
    let output = tool.output_text(run);
    let text = if run.checks_of(tool.call).is_empty() { error_line(&output).unwrap_or_default() } else { &output };
    let args = tool.args(run).map_or("", |args| &args.raw()[..args.raw().floor_char_boundary(4096)]);
    let is_echo = |word: &&str| {
        let bare = word.trim_matches(|letter: char| !letter.is_alphanumeric());
        let is_name = !bare.chars().all(char::is_alphabetic) || word.starts_with(['\'', '"', '`']);
        tool.script.is_none() && is_name && args.contains(bare)
    };
    let mut signature: String = text.split_whitespace().filter(|word| !is_echo(word)).collect();
    signature.retain(|letter| !letter.is_ascii_digit());
    signature += &run.ending_text(tool.call, "error_class").filter(|class| class != "nonzero_exit").unwrap_or_default();
    Some(signature).filter(|signature| !signature.is_empty())
}

fn finding(run: &Run, streak: &Streak<'_>) -> Option<FindingBuilder> {
    let (first, count) = (streak.tries[0], streak.tries.len());
    let last = streak.tries[count - 1];
    let turn_of = |call: CallIx| run.turn_of(call).map(|turn| turn.number);
    let is_repeat = |tool: &&ToolCall| {
        let output = |tool: &ToolCall| run.event(run.call(tool.call).end?).output;
        tool.identity == last.identity && turn_of(tool.call) == turn_of(last.call) && output(tool) == output(last)
    };
    let (severity, advice) = match (first.traits.is_test, streak.was_edited) {
        (true, true) if count >= TIMES_WHILE_EDITING => {
            (Severity::Info, "the edits in between did not reach the cause")
        }
        (true, true) => return None,
        // That is `repeated-call`'s.
        (_, false) if streak.tries.iter().copied().filter(is_repeat).count() >= TIMES => return None,
        _ if count >= TIMES => (Severity::Warning, "find the cause, or give the agent another way on"),
        _ => return None,
    };
    let output = first.output_text(run);
    let error = error_line(&output)
        .map(brief)
        .or_else(|| run.ending_text(first.call, "error_class").map(|class| brief(&class)))?;
    let message =
        format!("{} went wrong {count} times running with \"{error}\": {advice}.", call_name(run, first.call));
    let later = streak.tries[1..].iter().filter_map(|tool| run.call(tool.call).end);
    Some(FindingBuilder::suspected(severity, message).about(run, first.call).naming("count", count).citing(later))
}
