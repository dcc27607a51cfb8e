//! A run that succeeded over an error that nothing made good.

use foldhash::HashSet;
use rastro_model::{EventIx, Run, RunStatus, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::{Access, ToolCall};
use crate::wording::{call_name, how_it_ended};
use crate::{summary, tools};

pub(super) const KIND: FindingKind = FindingKind {
    name: "ignored-error",
    about: "A tool call went wrong, nothing made it good, and the run succeeded.",
    detect,
};

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let first_wrong = tools.iter().position(|tool| tool.went_wrong(run));
    let (RunStatus::Succeeded, Some(first_wrong)) = (run.row.status, first_wrong) else { return Vec::new() };
    let finished = summary::finish(&run.events);
    // What has gone right after the call at hand.
    let (mut right_tools, mut written_paths) = (HashSet::default(), HashSet::default());
    let (mut a_test_passed, mut a_fallback_ran) = (false, false);
    let mut found = Vec::new();
    for tool in tools[first_wrong..].iter().rev() {
        let (writes, is_test) = (tool.traits.access == Access::Writes, tool.traits.is_test);
        let path = writes.then(|| tools::path(tool.args(run)?)).flatten();
        if tool.went_right(run) {
            right_tools.insert(&tool.tool);
            written_paths.extend(path);
            a_test_passed |= is_test;
            a_fallback_ran |= !writes;
        } else if tool.went_wrong(run) {
            let rewritten = path.is_some_and(|path| written_paths.contains(&path));
            if !(right_tools.contains(&tool.tool) || rewritten || is_test && a_test_passed) {
                found.push(finding(run, tool, a_fallback_ran && !writes && !is_test, finished));
            }
        }
    }
    found
}

fn finding(run: &Run, tool: &ToolCall, may_have_fallen_back: bool, finished: Option<EventIx>) -> FindingBuilder {
    let (severity, advice) = if may_have_fallen_back {
        (Severity::Info, "the run went on with other tools: check that they made up for it")
    } else if tool.traits.is_test {
        (Severity::Error, "no later test passed, yet the run succeeded: run the tests before you trust it")
    } else {
        (Severity::Error, "was never made good, yet the run succeeded: check what the result lacks")
    };
    let message = format!("{} {} and {advice}.", call_name(run, tool.call), how_it_ended(run, tool.call));
    FindingBuilder::suspected(severity, message).about(run, tool.call).citing(finished)
}
