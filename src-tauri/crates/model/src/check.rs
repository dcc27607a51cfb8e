//! A test, build or lint that an agent ran, and how it ended.

use crate::words::words;
use crate::{CallIx, Run};

words! {
    /// Type checkers count as lint.
    CheckKind { Test = "test", Build = "build", Lint = "lint" }
}

words! {
    /// The gravest comes first.
    CheckResult { Failed = "failed", Unknown = "unknown", Passed = "passed" }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub call: CallIx,
    pub kind: CheckKind,
    pub result: CheckResult,
    /// The part of the call's command that ran it, or the tool's name.
    pub command: String,
    /// The poll that saw a command in the background end; otherwise the call itself.
    pub ended_by: CallIx,
    /// The runner's own line on the result, such as `1 failed, 11 passed`.
    pub summary: Option<String>,
    /// A pipe or a later command hid its exit code, so the output decided.
    pub exit_was_hidden: bool,
}

impl Run {
    /// One command can run several checks.
    pub fn checks_of(&self, call: CallIx) -> &[Check] {
        let from_call = &self.checks[self.checks.partition_point(|check| check.call < call)..];
        &from_call[..from_call.partition_point(|check| check.call == call)]
    }

    /// The check that stands for a call: one that failed, and otherwise a test before a build or a lint.
    pub fn check_of(&self, call: CallIx) -> Option<&Check> {
        self.checks_of(call).iter().min_by_key(|check| (check.result != CheckResult::Failed, check.kind, check.result))
    }
}
