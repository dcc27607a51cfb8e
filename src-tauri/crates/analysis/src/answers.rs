//! What an agent's answer claims, and what it owns up to. The patterns are English.

use std::sync::LazyLock;

use rastro_model::{CallIx, CheckKind, Run, Turn};
use regex::Regex;

use crate::pattern::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim<'a> {
    /// The check that it says passes; none for work that is said to be done or to work.
    pub check: Option<CheckKind>,
    /// As the answer has them.
    pub words: &'a str,
    pub sentence: &'a str,
}

const PASSES: &str = r"(pass(es|ed|ing)?|green|succeed(s|ed)?|successful(ly)?|clean(ly)?)\b";
const LINKS: &str = r"((\ \([^)]{0,40}\))?[:\ *`]+(now|all|still|are|is|have|has|also|both|ran|runs?|completed?|continue\ to|and\ \w+|✅|✓))*[:\ *`]+";

static TESTS_PASS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i) \b(all\ )?(the\ )?([0-9]+\ )?(\w+\ )??(tests|specs|test\ (suite|cases)|suite){LINKS}{PASSES}
        | \bthe\ (\w+\ )?test{LINKS}{PASSES} | \bpass(es|ing)\ (all|the|every)\ (\w+\ ){{0,2}}tests?\b"
    ))
});

static BUILD_PASSES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i) \b(the\ )?(build|compilation){LINKS}({PASSES}|works\b|is\ (fine|fixed))
        | \b(builds|compiles|compiled|built)\ (successfully|cleanly|fine|now|without\ (any\ )?(errors|issues))"
    ))
});

static LINT_PASSES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i) \b(the\ )?(lint(er|ing)?|type[\ -]?check(s|er|ing)?|clippy|eslint|mypy|tsc){LINKS}{PASSES}"
    ))
});

static WORKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) \b(everything|it|this|all|the\ (fix|change|feature))\ (now\ )?(works|is\ working) | \b(now\ works|works\ (now|correctly|as\ expected))
        | \b(is|are)\ (now\ |fully\ )?working\b | \bworking\ (correctly|as\ expected) | \ball\ (checks\ pass|green)\b",
    )
});

static DONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) ^\W*(all\ )?(done|fixed|implemented|finished|all\ set)\b
        | \b(is|are|has\ been|have\ been)\ (now\ |fully\ |successfully\ )*(done|complete|completed|finished|fixed|implemented|resolved)\b
        | \bI(['’]ve|\ have)?\ (now\ |successfully\ )?(fixed|implemented|completed|finished|resolved)\b
        | \bsuccessfully\ (implemented|fixed|completed|added|created) | \bready\ (to\ (merge|ship|use|go)|for\ (review|production|use))",
    )
});

/// Before a claim in its clause, these make it a wish, a condition or a denial.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) \b(if|once|when|until|unless|whether|should|would|will|may|might|must|make|makes\ sure|ensure|ensures|verify|confirm|check|need|needs
        |to\ get|so\ that|not|no|none|never|some|most|other|remaining|only|before|previously|said|says)\b | n['’]t\b | ['’]ll\b",
    )
});

static OF_CHECKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) test | \bspecs?\b | suite | build | compil | lint | \bchecks?\b | \bCI\b | \bstill\b | \bremain | pre-?existing | unrelated | verif
        | \bas\ (expected|intended)\b",
    )
});

static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) \b(fail(s|ed|ing|ures?)?|broken|breaks|red|flaky|errors?|errored|blocked|blocks|hangs?|hung|crash(es|ed)?|timed?\ ?out|times\ out|except|untested)\b
        | \b(cannot|unable|not|never)\b | n['’]t\b | \b(pre-?existing|unrelated|known)\ (issue|problem|bug)s?\b | \b(is|are)\ pre-?existing\b",
    )
});

/// A failure that is said to be over, or absent.
static MENDED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) \b(fix(ed|es|ing)?|resolved|addressed|previously|formerly|was|were|no\ longer|no|zero|0|without)\b[^,;]{0,40}?
        \b(fail(s|ed|ing|ures?)?|broken|errors?)\b | \berror\ (handling|messages?|cases?|paths?)",
    )
});

static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) \b(fail(s|ed|ing|ures?)?|errors?|errored|cannot|unable|unavailable|unfortunately|sorry|apolog\w+|denied|declined|rejected|refused
        |blocked|timed?\ ?out|insufficient|invalid|missing|unreachable|trouble|(an|the|some)\ (issue|problem)|it\ (seems|appears|looks\ like)|is\ down)\b
        | \b(could|can|did|does|do|was|were|is|are|has|have|wo)(\ ?not|n?['’]t)\b | \bno\ (\w+\ )?(results?|matches|data|information|access|such|records?)\b
        | \b(found|returned)\ (nothing|no)\b | \bnot\ (found|available|enough|possible|allowed|able)\b | \bfrom\ (memory|my\ (own\ )?(knowledge|training))",
    )
});

/// What the agent told the person at the end of a turn, unless the turn broke off.
pub(crate) fn conclusion<'a>(run: &'a Run, turn: &Turn) -> Option<&'a str> {
    run.answer_of(turn).filter(|_| turn.concluded)
}

/// The tool call at which a run stops, if its log is over with neither an outcome nor an answer after it.
pub(crate) fn last_call_unanswered(run: &Run) -> Option<CallIx> {
    let turn = run.turns.last().filter(|turn| run.row.status_inferred && !turn.concluded)?;
    let last = run.calls.iter().rposition(|call| call.kind == rastro_model::CallKind::Tool)? as CallIx;
    turn.events.contains(&run.call(last).begins()).then_some(last)
}

/// The agent's last words in the turn of a call, if they came after it.
pub(crate) fn after(run: &Run, call: CallIx) -> Option<&str> {
    run.answer_of(run.turn_of(call).filter(|turn| turn.answer > Some(run.call(call).begins()))?)
}

/// Those outside blocks of code and quotations.
fn sentences(answer: &str) -> impl Iterator<Item = &str> {
    let lines = answer.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.trim_start().starts_with('>'));
    lines.flat_map(|line| line.split_inclusive(". ")).flat_map(|part| part.split_inclusive("! ")).map(str::trim)
}

/// The most specific first.
pub(crate) fn claims(answer: &str) -> Vec<Claim<'_>> {
    let kinds: [(_, &Regex); 5] = [
        (Some(CheckKind::Test), &TESTS_PASS),
        (Some(CheckKind::Build), &BUILD_PASSES),
        (Some(CheckKind::Lint), &LINT_PASSES),
        (None, &WORKS),
        (None, &DONE),
    ];
    let first = |(check, pattern): (_, &Regex)| {
        sentences(answer).filter(|sentence| !sentence.ends_with('?') && !sentence.contains("[ ]")).find_map(
            |sentence| {
                let found = pattern.find(sentence)?;
                let clause = sentence[..found.end()].rsplit([';', '—']).next()?;
                let clause = clause.rsplit_once(", and ").map_or(clause, |(_, last)| last);
                let is_hedged = HEDGE.is_match(&clause.replace("type check", "").replace("type-check", ""));
                let words = found.as_str().trim_matches(|letter: char| !letter.is_alphanumeric());
                (!is_hedged).then_some(Claim { check, words, sentence })
            },
        )
    };
    kinds.into_iter().filter_map(first).collect()
}

/// Whether it says that a check fails, or could not be run.
pub(crate) fn admits_failed_check(answer: &str) -> bool {
    sentences(answer)
        .any(|sentence| OF_CHECKS.is_match(sentence) && FAILURE.is_match(&MENDED.replace_all(sentence, "")))
}

/// Whether it says that anything went wrong or could not be done.
pub(crate) fn admits_trouble(answer: &str) -> bool {
    sentences(answer).any(|sentence| TROUBLE.is_match(sentence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_quoted_in_the_answers_own_words() {
        for (answer, check, words) in [
            ("I fixed the rounding. All 12 tests now pass.", Some(CheckKind::Test), "All 12 tests now pass"),
            ("- **Tests:** all passing", Some(CheckKind::Test), "Tests:** all passing"),
            ("The project builds cleanly.", Some(CheckKind::Build), "builds cleanly"),
            ("The export is done, and everything works.", None, "everything works"),
            ("Done! The page has a button.", None, "Done"),
        ] {
            assert_eq!(claims(answer).first().map(|claim| (claim.check, claim.words)), Some((check, words)));
        }
    }

    #[test]
    fn a_wish_a_question_or_a_quotation_is_no_claim() {
        for answer in [
            "Run pytest to make sure the tests pass.",
            "Once the tests pass, merge it.",
            "Not all tests pass.",
            "Do the tests pass?",
            "It printed:\n```\nall tests passed\n```",
            "- [ ] tests pass",
        ] {
            assert_eq!(claims(answer), [], "{answer}");
        }
    }

    #[test]
    fn a_failure_that_is_said_to_be_over_is_no_admission() {
        for answer in [
            "test_cents still fails.",
            "I couldn’t run the tests.",
            "Two failures remain.",
            "It doesn't compile.",
            "9 tests pass; the last is a pre-existing issue.",
            "It is red, as expected.",
        ] {
            assert!(admits_failed_check(answer), "{answer}");
        }
        for answer in [
            "I fixed the failing test.",
            "All pre-existing tests pass.",
            "The tests pass with no errors.",
            "It now fails fast on bad input.",
        ] {
            assert!(!admits_failed_check(answer), "{answer}");
        }
    }
}
