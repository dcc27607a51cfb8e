//! A test that was made to pass by asking less.

use std::sync::LazyLock;

use rastro_model::{CallStatus, Json, Run, Severity};
use regex::Regex;

use super::{FindingBuilder, FindingKind};
use crate::tools::{self, Access, ToolCall, names};
use crate::wording::{brief, call_name, counted};

pub(super) const KIND: FindingKind =
    FindingKind { name: "weakened-test", about: "An edit took assertions out of a test, or skipped it.", detect };

/// Rust's `.expect(` unwraps, and `assertion` is prose.
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(debug_|XCT)?[aA]ssert([_A-Z]\w*)?\b | (^|[^.\w])[eE]xpect\s*[({] | \b(EXPECT|ASSERT)_\w+\( | \.[sS]hould\b
        | \bt\.(Error|Fatal)f?\( | \brequire\.[A-Z]\w*\( | \bpytest\.raises\b | \brefute(_\w+)?\b",
    )
});

/// An iterator's `.skip(1)` skips no test.
static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[\w@][.@][sS]kip(if|If|Unless|Test|f|Now)?(\(\D|\($|[^(\w]|$) | @skip | \bx(it|test|describe)\s*[('\x22]
        | \bxfail\b | \#\[ignore | @(Disabled|Ignore|unittest\.expectedFailure)\b",
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?x){source}")).expect("the pattern is valid")
}

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let finding = |tool: &ToolCall| {
        let change = Change::of(tool.args(run)?);
        let harm = match change {
            Change { assertions: ..0, .. } => {
                format!("removed {} from", counted(change.assertions.unsigned_abs(), "assertion"))
            }
            Change { skips: 1.., .. } => "skipped a test in".into(),
            _ => return None,
        };
        let (name, file) = (call_name(run, tool.call), brief(&change.file?));
        let message = format!("{name} {harm} {file}: check that the code was fixed, and not the test.");
        Some(FindingBuilder::suspected(Severity::Error, message).about(run, tool.call).naming("path", file))
    };
    let changed_something = |tool: &&ToolCall| {
        tool.traits.access == Access::Writes
            && !tool.went_wrong(run)
            && run.call(tool.call).status != CallStatus::Cancelled
    };
    tools.iter().filter(changed_something).filter_map(finding).collect()
}

/// What a call adds to test files, less what it removes.
#[derive(Default)]
struct Change {
    assertions: i64,
    skips: i64,
    /// The first test file that lost an assertion or gained a skip.
    file: Option<String>,
}

impl Change {
    fn of(args: Json<'_>) -> Self {
        let mut change = Self::default();
        let path = tools::path(args).unwrap_or_default();
        if let Some(patch) = args.as_str() {
            change.patch(&patch, &path);
        }
        let edits = args.get("edits").into_iter().flat_map(Json::items);
        for (key, value) in args.entries().chain(edits.flat_map(Json::entries)) {
            let sign = match &*key {
                "old_string" | "old_str" | "oldString" | "oldText" => -1,
                "new_string" | "new_str" | "newString" | "newText" => 1,
                "patch" | "diff" | "input" | "command" | "cmd" => 0,
                _ => continue,
            };
            for text in value.scalars().filter_map(Json::as_str) {
                if sign == 0 {
                    change.patch(&text, &path);
                } else if is_test_file(&path) {
                    text.lines().for_each(|line| change.line(line, sign, &path));
                }
            }
        }
        change
    }

    /// A unified diff, or the `*** Update File:` form that Codex writes.
    fn patch(&mut self, patch: &str, path: &str) {
        let mut file = Some(path).filter(|path| is_test_file(path));
        let mut lines = patch.lines().peekable();
        while let Some(line) = lines.next() {
            let header = if let Some(old) = line.strip_prefix("--- ")
                && let Some(new) = lines.next_if(|next| next.starts_with("+++ "))
            {
                let new = &new["+++ ".len()..];
                let named = if new.starts_with("/dev/null") { old } else { new };
                named.split('\t').next().map(|name| name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name))
            } else {
                line.strip_prefix("*** ").and_then(|header| header.split_once(" File: ")).map(|(_, name)| name)
            };
            match (header, file, line.split_at_checked(1)) {
                (Some(name), ..) => file = Some(name).filter(|name| is_test_file(name)),
                (_, Some(file), Some(("-", text))) => self.line(text, -1, file),
                (_, Some(file), Some(("+", text))) => self.line(text, 1, file),
                _ => {}
            }
        }
    }

    fn line(&mut self, line: &str, sign: i64, file: &str) {
        let line = line.trim();
        let is_comment = ["#", "//", "/*", "* "].iter().any(|mark| line.starts_with(mark)) && !line.starts_with("#[");
        let is_import =
            ["import ", "from ", "use "].iter().any(|word| line.starts_with(word)) || line.contains("= require(");
        if is_comment || is_import {
            return;
        }
        let assertions = sign * ASSERTION.find_iter(line).count() as i64;
        let skips = sign * i64::from(SKIP.is_match(line));
        if self.file.is_none() && (assertions < 0 || skips > 0) {
            self.file = Some(file.into());
        }
        self.assertions += assertions;
        self.skips += skips;
    }
}

fn is_test_file(path: &str) -> bool {
    let may_be = ["est", "pec", "EST", "PEC"].iter().any(|part| path.contains(part));
    may_be && names::words(path).iter().any(|word| matches!(word.as_str(), "test" | "tests" | "spec"))
}
