//! A run that succeeded over an error that nothing made good.

use std::borrow::Cow;

use foldhash::HashSet;
use rastro_model::{Check, CheckKind, CheckResult, Run, RunStatus, Severity};

use super::{FindingBuilder, FindingKind, unsupported_claim};
use crate::checks::LastChecks;
use crate::tools::{Access, ToolCall};
use crate::wording::{call_name, how_it_ended, with_error};
use crate::{answers, summary, tools};

pub(super) const KIND: FindingKind = FindingKind {
    name: "ignored-error",
    about: "A tool call went wrong, nothing made it good, and the run succeeded.",
    detect,
};

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let first_wrong = tools.iter().position(|tool| tool.went_wrong(run));
    let (RunStatus::Succeeded, Some(first_wrong)) = (run.row.status, first_wrong) else { return Vec::new() };
    let finished = summary::finish(&run.events);
    let found = failed_checks(run).into_iter().chain(failed_calls(run, &tools[first_wrong..]));
    found.map(|finding| finding.citing(finished)).collect()
}

/// Any later check of its kind stands in a check's place, so only the last of each can be left failing.
fn failed_checks(run: &Run) -> Vec<FindingBuilder> {
    let mut last = LastChecks::default();
    run.checks.iter().for_each(|check| last.note(check));
    let claimed = unsupported_claim::contradicted(run);
    let finding = |check: &Check| {
        let later_turns = run.turn_of(check.call).map_or(&[][..], |turn| &run.turns[turn.number as usize - 1..]);
        let answers = later_turns.iter().filter(|turn| turn.answer > Some(run.call(check.call).begins()));
        let (severity, rest) = if answers.filter_map(|turn| run.answer_of(turn)).any(answers::admits_failed_check) {
            (Severity::Info, "did not pass afterwards, as the answer says")
        } else if check.kind == CheckKind::Lint {
            (Severity::Info, "did not pass afterwards: run it before you merge")
        } else {
            (
                Severity::Error,
                "never passed afterwards, yet the run ended as if all were well: run it before you trust the result",
            )
        };
        let why = check.summary.as_ref().map(|line| format!(" ({line})")).unwrap_or_default();
        FindingBuilder::suspected(severity, format!("{} failed{why} and {rest}.", check.command)).about(run, check.call)
    };
    last.failed().filter(|check| claimed.iter().all(|(.., named)| named.call != check.call)).map(finding).collect()
}

/// What has gone right after the call at hand.
#[derive(Default)]
struct Later<'a> {
    tools: HashSet<&'a str>,
    paths: HashSet<Cow<'a, str>>,
    subjects: HashSet<&'a str>,
    checks: HashSet<CheckKind>,
    has_fallback: bool,
}

fn failed_calls(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let (mut later, mut told, mut found) = (Later::default(), HashSet::default(), Vec::new());
    for tool in tools.iter().rev().filter(|tool| !tool.is_poll) {
        let (writes, checks) = (tool.traits.access == Access::Writes, run.checks_of(tool.call));
        let path = writes.then(|| tools::path(tool.args(run)?)).flatten();
        // The order, booking or record that a writing tool is about.
        let subject = writes.then(|| tool.args(run)?.entries().next()).flatten().map(|(_, value)| value.raw());
        if tool.went_right(run) {
            later.tools.insert(&tool.tool);
            later.paths.extend(path);
            later.subjects.extend(subject);
            later.has_fallback |= !writes;
        } else if tool.went_wrong(run) && checks.iter().all(|check| check.result != CheckResult::Failed) {
            let is_made_good = later.tools.contains(&*tool.tool)
                || path.as_ref().is_some_and(|path| later.paths.contains(path))
                || checks.iter().any(|check| later.checks.contains(&check.kind));
            // Of several tries at one thing, the last is told.
            if !is_made_good && told.insert((&tool.tool, path, subject)) {
                let has_fallback = if writes {
                    subject.is_some_and(|it| later.subjects.contains(it))
                } else {
                    later.has_fallback && !tool.traits.is_test
                };
                found.push(finding(run, tool, has_fallback));
            }
        }
        later.checks.extend(checks.iter().map(|check| check.kind));
    }
    found
}

fn finding(run: &Run, tool: &ToolCall, has_fallback: bool) -> FindingBuilder {
    let person_went_on = run.turn_of(tool.call).is_some_and(|turn| turn.interrupted);
    let (severity, rest) = if answers::after(run, tool.call).is_some_and(answers::admits_trouble) {
        (Severity::Info, "was not made good, as the answer seems to say")
    } else if tool.script.is_some() && tool.traits.access == Access::Reads && answers::after(run, tool.call).is_some() {
        (Severity::Info, "the agent answered without it: check that it was only looking around")
    } else if has_fallback || person_went_on {
        (Severity::Info, "the run went on with other tools: check that they made up for it")
    } else if answers::last_call_unanswered(run).is_some() {
        (Severity::Error, "was never made good, and the run ended with no answer: check what was left undone")
    } else {
        (Severity::Error, "was never made good, yet the run ended as if all were well: check what the result lacks")
    };
    let ended = with_error(how_it_ended(run, tool.call), &tool.output_text(run));
    FindingBuilder::suspected(severity, format!("{} {ended} and {rest}.", call_name(run, tool.call)))
        .about(run, tool.call)
}
