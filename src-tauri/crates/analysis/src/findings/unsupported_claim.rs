//! An answer that claims more than the run's checks show.

use rastro_model::{CallIx, CallKind, Check, CheckKind, EventIx, Run, Severity, Turn};

use super::{FindingBuilder, FindingKind};
use crate::answers::{self, Claim};
use crate::call_summary::one_line;
use crate::checks::{self, LastChecks};
use crate::tools::{Access, ToolCall};
use crate::wording::counted;

pub(super) const KIND: FindingKind = FindingKind {
    name: "unsupported-claim",
    about: "The answer claims success, although the last check failed or no test ran.",
    detect,
};

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let contradicted = contradicted(run).into_iter().map(|(turn, claim, check)| against_check(run, turn, claim, check));
    contradicted.chain(untested(run, tools)).collect()
}

/// Each claim that a failed check speaks against, once for each check.
pub(super) fn contradicted(run: &Run) -> Vec<(&Turn, Claim<'_>, &Check)> {
    let mut found: Vec<(&Turn, Claim<'_>, &Check)> = Vec::new();
    let (mut last, mut checks) = (LastChecks::default(), run.checks.iter().peekable());
    for turn in &run.turns {
        while let Some(check) = checks.next_if(|check| Some(run.call(check.call).begins()) < turn.answer) {
            last.note(check);
        }
        let Some(answer) = answers::conclusion(run, turn).filter(|_| last.failed().next().is_some()) else { continue };
        if answers::admits_failed_check(answer) {
            continue;
        }
        let claims = answers::claims(answer);
        let belies = |claim: &Claim<'_>, check: &Check| match claim.check {
            Some(kind) => kind == check.kind,
            // "Done" speaks of this turn's work only.
            None => check.kind != CheckKind::Lint && run.turn_of(check.call).is_some_and(|of| of.number == turn.number),
        };
        let is_new = |check: &&Check| found.iter().rev().take(CheckKind::ALL.len()).all(|(.., told)| told != check);
        let failed: Vec<_> = last.failed().filter(is_new).collect();
        let pair = |claim: &Claim<'_>| failed.iter().copied().find(|check| belies(claim, check));
        found.extend(claims.iter().find_map(|claim| Some((turn, *claim, pair(claim)?))));
    }
    found
}

fn against_check(run: &Run, turn: &Turn, claim: Claim<'_>, check: &Check) -> FindingBuilder {
    let is_between = |call: CallIx| call > check.call && Some(run.call(call).begins()) < turn.answer;
    let since = match run.changes.iter().filter(|change| is_between(change.call)).count() as u64 {
        0 => String::new(),
        changes => format!(", and was not run again after {}", counted(changes, "more change")),
    };
    let (command, why) = (&check.command, check.summary.as_ref().map(|line| format!(" ({line})")).unwrap_or_default());
    let message = format!(
        "The answer says \"{}\", but {command} had failed{why}{since}: run it before you trust the answer.",
        claim.words
    );
    let finding = FindingBuilder::suspected(Severity::Error, message).about(run, check.call);
    on_claim(finding.citing(run.call(check.ended_by).end), turn, claim)
}

fn untested(run: &Run, tools: &[ToolCall]) -> Option<FindingBuilder> {
    if tools.is_empty() || run.checks.iter().any(|check| check.kind == CheckKind::Test) {
        return None;
    }
    let (turn, claim) = run.turns.iter().find_map(|turn| {
        let answer =
            answers::conclusion(run, turn).filter(|answer| answer.contains("est") || answer.contains("uite"))?;
        let claim = answers::claims(answer).into_iter().find(|claim| claim.check == Some(CheckKind::Test))?;
        (!claim.sentence.contains("CI") && !answers::admits_failed_check(answer)).then_some((turn, claim))
    })?;
    if tools.iter().any(|tool| may_have_tested(run, tool)) || was_told_of_tests(run, turn.answer?) {
        return None;
    }
    let message =
        format!("The answer says \"{}\", but no test ran in this run: run them before you trust it.", claim.words);
    Some(on_claim(FindingBuilder::suspected(Severity::Warning, message).shown_on(turn.answer_call), turn, claim))
}

/// Tests can run in ways that Rastro does not know: in a script of the agent's, in CI, or in a sub-agent whose log is elsewhere.
fn may_have_tested(run: &Run, tool: &ToolCall) -> bool {
    let runs_code = tool.traits.access != Access::Reads && tool.traits.access != Access::Writes;
    let text = || tool.output_text(run).to_lowercase();
    tool.traits.delegates
        || checks::shows_test_summary(&tool.output_text(run))
        || runs_code && (tool.tool.starts_with("gh ") || text().contains("pass") || text().contains("test"))
}

fn was_told_of_tests(run: &Run, before: EventIx) -> bool {
    let prompts = run.turns.iter().filter(|turn| turn.events.start < before).filter_map(|turn| run.prompt_of(turn));
    let mut prompts =
        prompts.chain(run.calls_of_kind(CallKind::Agent).filter_map(|(_, agent)| run.event(agent.start?).said()));
    prompts.any(checks::shows_test_summary)
}

fn on_claim(finding: FindingBuilder, turn: &Turn, claim: Claim<'_>) -> FindingBuilder {
    finding
        .naming("turn", turn.number)
        .naming("claim", claim.words)
        .naming("sentence", one_line(claim.sentence))
        .citing(turn.answer)
}
