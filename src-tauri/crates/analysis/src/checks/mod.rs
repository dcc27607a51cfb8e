//! The tests, builds and lints of a run. The exit code decides each, unless a pipe or a later command hid it.

mod verdicts;

use rastro_model::{Check, CheckKind, CheckResult, Run};
use verdicts::{Output, Verdict};

use crate::effects;
use crate::shell::{Script, among, program_name};
use crate::tools::{Access, Outcome, ToolCall, runners};
use crate::wording::brief;

const COMPILING_TESTERS: &str = "go cargo mvn mvnw gradle gradlew dotnet swift mix sbt bazel zig";
const NOT_FOUND: [i32; 2] = [127, 9009];

/// The latest check of each kind, as a run goes on.
#[derive(Default)]
pub(crate) struct LastChecks<'a>([Option<&'a Check>; CheckKind::ALL.len()]);

impl<'a> LastChecks<'a> {
    pub fn note(&mut self, check: &'a Check) {
        // Tests that pass have been built, where one program does both.
        let compiler =
            |check: &'a Check| check.command.split(' ').map(program_name).find(|name| among(COMPILING_TESTERS, name));
        if (check.kind, check.result) == (CheckKind::Test, CheckResult::Passed) && compiler(check).is_some() {
            self.0[CheckKind::Build as usize].take_if(|build| compiler(build) == compiler(check));
        }
        self.0[check.kind as usize] = Some(check);
    }

    pub fn failed(&self) -> impl Iterator<Item = &'a Check> {
        self.0.into_iter().flatten().filter(|check| check.result == CheckResult::Failed)
    }
}

pub(crate) fn shows_test_summary(text: &str) -> bool {
    Output::new(text).verdict(CheckKind::Test).is_some_and(|verdict| verdict != Verdict::ShowsError)
}

/// A check within a call.
struct Candidate {
    kind: CheckKind,
    /// Its position among the script's commands.
    position: usize,
    decides_exit: bool,
    line_limit: Option<usize>,
    verdict: Option<Verdict>,
}

/// Also marks the calls whose check failed as having gone wrong.
pub(crate) fn derive(run: &Run, tools: &mut [ToolCall]) -> Vec<Check> {
    let mut checks = Vec::new();
    for tool in tools {
        let mut candidates = candidates(run, tool);
        if candidates.is_empty() {
            continue;
        }
        let output = Output::new(&tool.output_text(run));
        candidates.iter_mut().for_each(|candidate| candidate.verdict = output.verdict(candidate.kind));
        for (candidate, result) in candidates.iter().zip(results(run, tool, &candidates, &output)) {
            if result == CheckResult::Failed {
                tool.fail_at(candidate.position);
            }
            let command = tool.script.as_ref().and_then(|script| script.commands.get(candidate.position));
            let command = brief(&command.map_or_else(|| tool.tool.to_string(), |command| command.text()));
            let ended_by = tool.polls.last().copied().unwrap_or(tool.call);
            let (kind, exit_was_hidden) = (candidate.kind, !candidate.decides_exit);
            checks.push(Check {
                call: tool.call,
                kind,
                result,
                command,
                ended_by,
                summary: output.summary(kind, result).map(brief),
                exit_was_hidden,
            });
        }
    }
    checks
}

/// One for each kind: the output cannot tell two test runs in one script apart, so the last stands for both.
fn candidates(run: &Run, tool: &ToolCall) -> Vec<Candidate> {
    // Keys typed into a terminal succeed whatever they start.
    let is_typed = || tool.args(run).is_some_and(|args| args.get("keystrokes").is_some());
    let mut candidates: Vec<Candidate> = Vec::new();
    for (position, command) in tool.script.iter().flat_map(|script| &script.commands).enumerate() {
        for kind in runners::of_command(command.invocation()) {
            let (decides_exit, line_limit) = (command.decides_exit && !is_typed(), command.line_limit);
            candidates.retain(|earlier| earlier.kind != kind);
            candidates.push(Candidate { kind, position, decides_exit, line_limit, verdict: None });
        }
    }
    if candidates.is_empty() && tool.traits.access == Access::Neither && !tool.is_poll {
        let kind = tool.traits.check;
        candidates.extend(kind.map(|kind| Candidate {
            kind,
            position: 0,
            decides_exit: true,
            line_limit: None,
            verdict: None,
        }));
    }
    candidates
}

/// Stops at a check that failed, if those after it then did not run.
fn results(run: &Run, tool: &ToolCall, candidates: &[Candidate], output: &Output) -> Vec<CheckResult> {
    let has_failed = match tool.outcome {
        Outcome::Exited(code) => code != 0 || tool.went_wrong(run),
        _ => tool.went_wrong(run),
    };
    let is_missing =
        matches!(tool.outcome, Outcome::Exited(code) if NOT_FOUND.contains(&code)) || output.says_runner_is_missing();
    let has_verdict = candidates.iter().any(|it| !matches!(it.verdict, None | Some(Verdict::ShowsError)));
    let is_vouched_for = tool.outcome == Outcome::Exited(0) && candidates.iter().all(|it| it.decides_exit);
    if matches!(tool.outcome, Outcome::Stopped | Outcome::Unknown | Outcome::Exited(..0))
        || effects::is_timeout(run, tool.call)
        || is_missing && !has_verdict && !is_vouched_for
    {
        return vec![CheckResult::Unknown; candidates.len()];
    }
    let culprit = culprit(tool.script.as_deref(), candidates, has_failed);
    let mut results = Vec::new();
    for (index, candidate) in candidates.iter().enumerate() {
        let is_blamed = culprit == Some(index) || candidate.verdict == Some(Verdict::Failed);
        let result = match (tool.outcome, candidate.verdict) {
            (Outcome::Exited(0), _) if candidate.decides_exit && !has_failed => CheckResult::Passed,
            _ if is_blamed => CheckResult::Failed,
            (_, Some(Verdict::Passed)) => CheckResult::Passed,
            (_, Some(Verdict::PassedSoFar))
                if candidate.line_limit.is_none_or(|limit| output.is_shorter_than(limit)) =>
            {
                CheckResult::Passed
            }
            // In `a && b`, that b ran shows that a passed.
            _ if candidate.decides_exit && culprit.is_some_and(|culprit| index < culprit) => CheckResult::Passed,
            _ if candidate.decides_exit && !has_failed && !output.has_any_error() => CheckResult::Passed,
            _ => CheckResult::Unknown,
        };
        results.push(result);
        if result == CheckResult::Failed && candidate.decides_exit && has_failed {
            break;
        }
    }
    results
}

/// The check that the output's errors, or the exit code, belong to.
fn culprit(script: Option<&Script>, candidates: &[Candidate], has_failed: bool) -> Option<usize> {
    let with = |verdict| candidates.iter().position(|candidate| candidate.verdict == Some(verdict));
    let by_exit_code = || {
        let mut deciding = candidates.iter().enumerate().filter(|(_, candidate)| candidate.decides_exit);
        let (index, last) = deciding.next_back().filter(|_| has_failed)?;
        let is_open = |(_, earlier): (usize, &Candidate)| earlier.verdict.is_none() && last.verdict.is_none();
        let later = script.and_then(|script| script.commands.get(last.position + 1..)).unwrap_or_default();
        let may_be_another = later
            .iter()
            .any(|it| it.decides_exit && !it.is_scaffolding() && !among("echo head tail tee cat", &it.program));
        (!may_be_another && !deciding.any(is_open)).then_some(index)
    };
    with(Verdict::Failed).or_else(|| with(Verdict::ShowsError)).or_else(by_exit_code)
}
