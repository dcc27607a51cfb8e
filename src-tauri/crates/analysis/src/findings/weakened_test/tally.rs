//! The assertions and skips that an edit takes out of a test file, or puts in.

use std::sync::LazyLock;

use regex::Regex;

use crate::changes::{FileEdit, LineKind};
use crate::pattern::pattern;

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

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^((async\ )?def|func|function|(public\ )?void)\ (\(.*\)\ )?[tT]est | ^class\ Test | ^x?(it|test|describe|specify|scenario)[.\w]*\ ?[("'`]"#,
    )
});

/// In these languages only its name makes a function a test, so any other is a helper.
static HELPER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^((async\ )?def|func|(export\ )?(async\ )?function)\ "));

/// A test that only an attribute above it marks.
static METHOD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((pub|async|public|private|override)\ )*(fn|fun|void|Task)\ \S+\("));

#[derive(Default)]
pub(super) struct Tally {
    /// Assertions inside a test, each as its line.
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// Skips added to tests that were there before, less those taken away.
    pub skips: i64,
}

/// Where a line stands on one side of a diff.
#[derive(Clone, Copy, Default)]
struct Side {
    is_in_helper: bool,
    is_in_new_test: bool,
    /// The indentation of the test that it is in, so that a function within that is no helper.
    test_indent: Option<usize>,
}

impl Side {
    fn enter(&mut self, line: &str, is_new: bool) -> bool {
        let (code, indent) = (line.trim_start(), line.len() - line.trim_start().len());
        let is_test = TEST.is_match(code) || METHOD.is_match(code);
        if is_test {
            *self = Self { is_in_helper: false, is_in_new_test: is_new, test_indent: Some(indent) };
        } else if HELPER.is_match(code) && self.test_indent.is_none_or(|test| indent <= test) {
            *self = Self { is_in_helper: true, ..Self::default() };
        }
        is_test
    }
}

impl Tally {
    pub fn of(edit: &FileEdit) -> Self {
        let (mut tally, mut old, mut new) = (Self::default(), Side::default(), Side::default());
        // Decorators that wait for the test below them, and tests whose heading was taken out to be rewritten.
        let (mut skips_above, mut headings_removed) = (0, 0);
        edit.each_line(|kind, line| {
            let code = line.trim();
            let is_comment =
                ["#", "//", "/*", "* "].iter().any(|mark| code.starts_with(mark)) && !code.starts_with("#[");
            let is_import =
                ["import ", "from ", "use "].iter().any(|word| code.starts_with(word)) || code.contains("= require(");
            let assertions = std::iter::repeat_n(code.to_owned(), ASSERTION.find_iter(code).count());
            match kind {
                _ if is_comment || is_import => {}
                LineKind::Heading => {
                    (old, headings_removed) = (Side::default(), 0);
                    old.enter(line.rsplit("@@").next().unwrap_or_default().trim_start(), false);
                    new = old;
                }
                LineKind::Same => {
                    old.enter(line, false);
                    if new.enter(line, false) {
                        tally.skips += std::mem::take(&mut skips_above);
                    }
                }
                LineKind::Removed => {
                    headings_removed += u32::from(old.enter(line, false));
                    tally.removed.extend(assertions.filter(|_| !old.is_in_helper));
                    tally.skips -= i64::from(SKIP.is_match(code));
                }
                LineKind::Added => {
                    if new.enter(line, headings_removed == 0) {
                        headings_removed = headings_removed.saturating_sub(1);
                        tally.skips += std::mem::take(&mut skips_above) * i64::from(!new.is_in_new_test);
                    }
                    tally.added.extend(assertions);
                    if SKIP.is_match(code) && code.starts_with(['@', '#', '[']) {
                        skips_above += 1;
                    } else if SKIP.is_match(code) {
                        tally.skips += i64::from(!new.is_in_new_test && !new.is_in_helper);
                    }
                }
            }
        });
        tally.skips += skips_above;
        tally
    }
}
