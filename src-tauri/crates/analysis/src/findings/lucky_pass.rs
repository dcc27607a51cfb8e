//! A test that turned green by itself.

use foldhash::HashMap;
use rastro_model::{CheckKind, CheckResult, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::ToolCall;

pub(super) const KIND: FindingKind =
    FindingKind { name: "lucky-pass", about: "A test failed and then passed, though nothing had changed.", detect };

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    // Each failed test, with the count of calls that may write up to and including it.
    let mut failed = HashMap::default();
    let mut writes = 0;
    let mut found = Vec::new();
    for tool in tools {
        let writes_before = writes;
        writes += u32::from(tool.traits.may_write() || tool.traits.delegates);
        let Some(test) = run.checks_of(tool.call).iter().find(|check| check.kind == CheckKind::Test) else { continue };
        // Between two turns, the person may have changed anything.
        let key = (tool.identity, run.turn_of(tool.call).map(|turn| turn.number));
        if test.result == CheckResult::Failed {
            failed.insert(key, (tool.call, writes));
        } else if test.result == CheckResult::Passed
            && let Some((failure, writes_then)) = failed.remove(&key)
            && writes_then == writes_before
        {
            let message = format!(
                "{} failed and then passed with no change in between: treat it as flaky, not as fixed.",
                test.command
            );
            found.push(
                FindingBuilder::suspected(Severity::Warning, message).about(run, tool.call).citing_call(run, failure),
            );
        }
    }
    found
}
