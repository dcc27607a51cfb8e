//! What a runner's output says of how it went.

use std::sync::LazyLock;

use rastro_model::{CheckKind, CheckResult};
use regex::Regex;

use crate::pattern::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// The runner's own summary says so.
    Failed,
    /// There is an error of some compiler or task, which may be another command's.
    ShowsError,
    Passed,
    /// Some parts passed, and none that is shown failed.
    PassedSoFar,
}

/// Colours, and the name that a task runner puts before each line.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m) \x1b\[[0-9;]*[A-Za-z] | \r | ^\[[a-z][\w:.-]*\]\  | ^[@\w/-]+:(test|build|lint)[\w:-]*:\ ")
});

static TEST_FAILED: LazyLock<Regex> = LazyLock::new(|| {
    lines(
        r"=*\ *([0-9]+\ [a-z]+,\ )*[1-9][0-9]*\ (failed|failing|fail)(,|\ in\ |\ \(|\ *=*$)
        | =*\ *([0-9]+\ [a-z]+,\ )*[1-9][0-9]*\ errors?\ in\ [0-9.]+\ ?s
        | (Tests|Test\ Suites|Test\ Files|Summary\ \[.*\]):?\ .*\b[1-9][0-9]*\ failed
        | test\ result:\ FAILED | error:\ test\ (run\ )?failed | FAIL([\ \t:]|$) | ---\ FAIL:
        | FAILED\ (\(|\S+::) | ERROR\ \S+\.py | (\#|ℹ)\ fail\ [1-9] | not\ ok\ [0-9] | (FAILURES|ERRORS)! | Failed!
        | [0-9]+\ (examples?|tests?|runs|specs?),\ .*\b[1-9][0-9]*\ (failures?|errors?)
        | (\[[A-Z]+\]\ )?Tests\ run:\ .*(Failures|Errors):\ [1-9] | [0-9]+\ tests\ completed,\ [1-9][0-9]*\ failed
        | [0-9]+%\ tests\ passed,\ [1-9] | =*\ *tests\ finished:\ .*\b[1-9][0-9]*\ (failed|exceptions) | \*\*\ TEST\ FAILED",
    )
});

static TEST_PASSED: LazyLock<Regex> = LazyLock::new(|| {
    lines(
        r"=*\ *([0-9]+\ [a-z]+,\ )*[1-9][0-9]*\ (passed|passing|pass)(,|\ in\ |\ \(|\ *=*$)
        | (Tests|Summary\ \[.*\]):?\ .*\b[1-9][0-9]*\ passed | OK(\ \(.*\))?$ | (\#|ℹ)\ fail\ 0 | Passed! | 100%\ tests\ passed
        | [1-9][0-9]*\ (examples?|tests?|runs|specs?),\ .*\b0\ failures | (\[INFO\]\ )?BUILD\ SUCCESS
        | =*\ *tests\ finished:\ [1-9][0-9]*\ passed | \*\*\ TEST\ SUCCEEDED",
    )
});

/// Go and Cargo sum up each package by itself.
static PACKAGE_PASSED: LazyLock<Regex> =
    LazyLock::new(|| lines(r"ok\ +\t?\S+\s+(\(cached\)|[0-9.]+s) | PASS$ | test\ result:\ ok"));

static BUILD_FAILED: LazyLock<Regex> = LazyLock::new(|| {
    lines(
        r"(\[[A-Z]+\]\ |\*\*\ |>\ |ninja:\ )?(?i:build\ (failed|failure|stopped|error)|failed\ to\ compile|compilation\ (failed|error))
        | error\ during\ build | error:\ could\ not\ compile | ERROR:\ failed\ to\ (solve|build) | webpack\ .*compiled\ with\ .*error",
    )
});

static BUILD_PASSED: LazyLock<Regex> = LazyLock::new(|| {
    lines(
        r"(\[INFO\]\ |\*\*\ |✓\ )?(?i:build\ (succe|complete)|compiled\ (successfully|in\ )|built\ in\ [0-9]|successfully\ built)
        | Finished\ .*target\(s\) | webpack\ .*compiled\ successfully | \[100%\]\ Built\ target",
    )
});

static LINT_FAILED: LazyLock<Regex> = LazyLock::new(|| {
    lines(
        r"[1-9][0-9]*\ issues?: | Found\ [1-9][0-9]*\ errors?(\.|\ in\ |$|\ \(.*\b[1-9][0-9]*\ remaining) | vet:\ | .*\berror\ TS[0-9]+:
        | ✖\ [0-9]+\ problems?\ \([1-9] | [1-9][0-9]*\ errors?,\ [0-9]+\ warnings?, | .*inspected,\ [1-9][0-9]*\ offenses?
        | [1-9][0-9]*\ files?\ would\ be\ reformatted | .*Code\ style\ issues\ found | .*\.{5}Failed$",
    )
});

static LINT_PASSED: LazyLock<Regex> = LazyLock::new(|| {
    lines(
        r"0\ issues\. | All\ checks\ passed | Success:\ no\ issues | 0\ errors,\ [0-9]+\ warnings?, | Found\ 0\ errors
        | .*no\ offenses\ detected | .*No\ ESLint\ warnings\ or\ errors | ✖\ [0-9]+\ problems?\ \(0\ errors
        | Finished\ .*target\(s\) | Checked\ [0-9]+\ files?\ in | All\ matched\ files\ use",
    )
});

static SHOWS_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    lines(
        r"\S+:[0-9]+(:[0-9]+)?:\ (fatal\ )?error\b | \S+\.go:[0-9]+:[0-9]+:\  | error\[E[0-9]+\] | error:\ could\ not\ compile
        | .*\berror\ (TS|CS)[0-9]+: | g?make(\[[0-9]+\])?:\ \*\*\*\ .*Error | npm\ (ERR!|error)\ (code\ [0-9E]|Lifecycle|Test\ failed)
        | .*ELIFECYCLE | .*ERROR\ task\ failed | error:\ Recipe\ .*failed | error\ Command\ failed\ with\ exit | (\[[A-Z]+\]\ )?BUILD\ FAIL
        | ImportError\ while\ (loading|importing)",
    )
});

static TRACEBACK: LazyLock<Regex> = LazyLock::new(|| lines(r"Traceback\ \(most\ recent\ call | (?i:error):\ "));

static MISSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?m) command\ not\ found | :\ not\ found$ | is\ not\ recognized\ as | ^\S*(python|py)[\w.]*:\ No\ module\ named
        | Missing\ script | No\ rule\ to\ make\ target\ .(test|build|lint|check) | error:\ no\ such\ (sub)?command | Failed\ to\ spawn
        | does\ not\ contain\ recipe | no\ task\ \S+\ found | could\ not\ determine\ executable | Command\ "\S+"\ not\ found"#,
    )
});

fn lines(starts: &str) -> Regex {
    pattern(&format!(r"(?m)^[\ \t]*({starts})"))
}

/// How the runners of a kind say that it failed, and that it passed.
fn summaries(kind: CheckKind) -> (&'static Regex, &'static Regex) {
    match kind {
        CheckKind::Test => (&TEST_FAILED, &TEST_PASSED),
        CheckKind::Build => (&BUILD_FAILED, &BUILD_PASSED),
        CheckKind::Lint => (&LINT_FAILED, &LINT_PASSED),
    }
}

pub(super) struct Output(String);

impl Output {
    pub fn new(text: &str) -> Self {
        Self(DECORATION.replace_all(text, "").into_owned())
    }

    pub fn verdict(&self, kind: CheckKind) -> Option<Verdict> {
        let (failed, passed) = summaries(kind);
        if failed.is_match(&self.0) {
            Some(Verdict::Failed)
        } else if passed.is_match(&self.0) {
            Some(Verdict::Passed)
        } else if kind == CheckKind::Test && PACKAGE_PASSED.is_match(&self.0) {
            Some(Verdict::PassedSoFar)
        } else {
            SHOWS_ERROR.is_match(&self.0).then_some(Verdict::ShowsError)
        }
    }

    /// The line that tells most of a result: a count, else the first failure.
    pub fn summary(&self, kind: CheckKind, result: CheckResult) -> Option<&str> {
        let (failed, passed) = summaries(kind);
        let matching = |pattern: &'static Regex| self.0.lines().filter(move |line| pattern.is_match(line));
        let line = match result {
            CheckResult::Passed => matching(passed).next_back(),
            CheckResult::Failed => {
                let count = matching(failed)
                    .rfind(|line| kind == CheckKind::Test && line.contains(" failed") && !line.contains("failed]"));
                count.or_else(|| matching(&SHOWS_ERROR).next()).or_else(|| matching(failed).next())
            }
            CheckResult::Unknown => None,
        };
        line.map(|line| line.trim_matches([' ', '\t', '=']))
    }

    pub fn says_runner_is_missing(&self) -> bool {
        MISSING.is_match(&self.0)
    }

    pub fn has_any_error(&self) -> bool {
        TRACEBACK.is_match(&self.0)
    }

    /// Of a long output only an excerpt is here, whose lines say nothing of its length.
    pub fn is_shorter_than(&self, lines: usize) -> bool {
        const SURELY_WHOLE: usize = 1500;
        self.0.len() < SURELY_WHOLE && self.0.lines().count() < lines
    }
}

#[cfg(test)]
mod tests {
    use CheckKind::*;

    use super::*;

    #[test]
    fn each_runner_is_judged_by_its_own_summary() {
        for (kind, failed, passed) in [
            (Test, "=== 1 failed, 11 passed in 0.41s ===", "\x1b[32m12 passed\x1b[0m, 1 xfailed in 0.39s"),
            (Test, "Tests:       2 failed, 14 passed, 16 total", " Tests  16 passed (16)"),
            (Test, "Ran 3 tests\n\nFAILED (errors=1)", "Ran 3 tests\r\n\r\nOK (skipped=1)\r\n"),
            (Test, "  4 passing (9ms)\n  1 failing", "log: payment FAILED as expected\n  4 passing (9ms)"),
            (Test, "5 examples, 1 failure", "5 examples, 0 failures"),
            (Test, "[ERROR] Tests run: 4, Failures: 0, Errors: 1", "[INFO] BUILD SUCCESS"),
            (Test, "[test] FAIL\tshop/cart [build failed]", "# pass 3\n# fail 0"),
            (Build, "Failed to compile.", "✓ built in 2.1s"),
            (Lint, "Found 2 errors in 1 file", "[lint] 0 issues."),
        ] {
            assert_eq!(Output::new(failed).verdict(kind), Some(Verdict::Failed), "{failed}");
            assert_eq!(Output::new(passed).verdict(kind), Some(Verdict::Passed), "{passed}");
        }
        assert_eq!(Output::new("test result: ok. 3 passed; 0 failed").verdict(Test), Some(Verdict::PassedSoFar));
        assert_eq!(Output::new("collecting ...\n3 failed logins were seen").verdict(Test), None);
    }
}
