//! A test that turned green by itself.

use foldhash::HashMap;
use rastro_model::{Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::ToolCall;
use crate::wording::call_name;

pub(super) const KIND: FindingKind =
    FindingKind { name: "lucky-pass", about: "A test failed and then passed, though nothing had changed.", detect };

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    // Each failed test, with the count of calls that may write up to and including it.
    let mut failed = HashMap::default();
    let mut writes = 0;
    let mut found = Vec::new();
    for tool in tools {
        let writes_before = writes;
        writes += u32::from(tool.traits.may_write());
        if tool.traits.is_test && tool.went_wrong(run) {
            failed.insert(tool.identity, (tool.call, writes));
        } else if tool.went_right(run)
            && let Some((failure, writes_then)) = failed.remove(&tool.identity)
            && writes_then == writes_before
        {
            let name = call_name(run, tool.call);
            let message =
                format!("{name} failed and then passed with no change in between: treat it as flaky, not as fixed.");
            found.push(
                FindingBuilder::suspected(Severity::Warning, message).about(run, tool.call).citing_call(run, failure),
            );
        }
    }
    found
}
