//! One sentence for what went wrong.

use rastro_model::{CallIx, CallKind, CallStatus, Certainty, Effect, Finding, Run, Severity};

use super::sentence::{Sentence, call_name};
use crate::approvals::misfit;
use crate::changes::relative_path;
use crate::wording::{approver, artifact_name, brief, dollars, how_it_ended, listed, spoken};

/// Of a longer path, a sentence gives only the file's name.
const LONGEST_PATH: usize = 60;

/// Whether [`failure`] tells it, as part of what became of its call.
pub(super) fn is_about_failure(finding: &Finding) -> bool {
    matches!(finding.finding, "partial-effect" | "unknown-effect" | "ignored-error")
}

/// What a call that went wrong left behind, and what came of it. Also gives the retry that it tells of.
pub(super) fn failure(run: &Run, index: CallIx) -> (Sentence, Option<CallIx>) {
    let call = run.call(index);
    let is_timed = run.row.duration_ms.is_some() && call.end.is_some() && call.duration_ms() >= 1000;
    let ended = how_it_ended(run, index)
        + &if is_timed { format!(" after {}", spoken(call.duration_ms())) } else { String::new() };
    let sentence = Sentence::about(run, index).text(
        match (run.artifacts.iter().find(|made| made.call == Some(index)), call.effect) {
            (_, Some(Effect::Unknown)) if call.status == CallStatus::Succeeded => {
                " could not tell whether it took effect".into()
            }
            (Some(artifact), _) => format!(" created {}, then {ended}", artifact_name(artifact)),
            (_, Some(Effect::Partial)) => format!(" did part of its work, then {ended}"),
            (_, Some(Effect::Applied)) => format!(" took effect, but {ended}"),
            (_, Some(Effect::Unknown)) => format!(" {ended} and may have taken effect"),
            _ => format!(" {ended}"),
        },
    );
    let named = |name| run.findings.iter().filter(move |finding| finding.finding == name);
    if let Some(again) = named("duplicate-effect").find(|finding| finding.evidence.contains(&call.begins())) {
        return (
            sentence
                .text("; ")
                .link("a second attempt", again.call)
                .text(" seems to have done it again without checking"),
            again.call,
        );
    }
    if let Some(ignored) = named("ignored-error").find(|finding| finding.call == Some(index)) {
        let is_slight = ignored.severity == Severity::Info;
        return (
            sentence.text(if is_slight {
                "; the agent went on with other tools"
            } else {
                ", and nothing seems to have made up for it"
            }),
            None,
        );
    }
    let name = call_name(run, index);
    let retry = (0..).zip(&run.calls).skip(index as usize + 1).find(|&(retry, later)| {
        (later.kind, &later.name, later.status) == (call.kind, &call.name, CallStatus::Succeeded)
            && !later.went_wrong
            && call_name(run, retry) == name
    });
    match retry {
        Some((retry, later)) => {
            let words = if later.call_id == call.call_id { "a retry" } else { "a later call of it" };
            (sentence.text("; ").link(words, Some(retry)).text(" succeeded"), Some(retry))
        }
        None => (sentence, None),
    }
}

/// What became of the one branch that a join lacked, as the opening of a sentence.
fn lost_branch(run: &Run, node: &str, join: CallIx) -> Option<Sentence> {
    let (index, visit) =
        run.calls_of_kind(CallKind::Node).rfind(|&(index, visit)| index < join && visit.label() == node)?;
    let fate = match visit.status {
        _ if visit.ends() > run.call(join).begins() => "was still running".into(),
        CallStatus::Succeeded => {
            run.event(visit.end?).output.filter(|output| output.is_empty).map(|_| "came back empty".into())?
        }
        _ => how_it_ended(run, index),
    };
    Some(Sentence::about(run, index).text(format!(" {fate}, and ")))
}

/// Nothing for a finding that the waits tell, or that is not about what the run did.
pub(super) fn tell(run: &Run, finding: &Finding) -> Option<Sentence> {
    let said = |key: &str| match finding.names.get(key) {
        Some(serde_json::Value::Array(items)) => {
            listed(&items.iter().filter_map(|item| item.as_str().map(brief)).collect::<Vec<_>>())
        }
        Some(serde_json::Value::String(text)) => brief(text),
        Some(serde_json::Value::Number(number)) => number.to_string(),
        _ => String::new(),
    };
    let call = || Some(Sentence::about(run, finding.call?));
    let by_tool = || Some(Sentence::default().link(brief(run.call(finding.call?).name.as_ref()?), finding.call));
    let file = || {
        let named = finding.names.get("path").and_then(|path| path.as_str());
        let changed = || Some(&*run.changes_of(finding.call?).first()?.path);
        named.or_else(changed).map_or("a file".into(), |path| {
            let path = relative_path(path, run.cwd.as_deref());
            brief(if path.len() > LONGEST_PATH { crate::paths::file_name(&path) } else { &path })
        })
    };
    let node = |opening: &str| Sentence::default().text(opening).link(said("node"), finding.call);
    let approval = || run.approvals.iter().find(|approval| Some(approval.call) == finding.call);
    let artifact = || {
        let artifact_ref = finding.names.get("artifact_ref")?.as_str()?;
        let artifact = run.artifacts.iter().find(|artifact| artifact.row.artifact_ref == artifact_ref)?;
        Some(Sentence::default().link(artifact_name(artifact), finding.call))
    };
    let sentence = match finding.finding {
        "duplicate-effect" => call()?.text(" was done twice with the same arguments"),
        "repeated-call" => call()?.text(format!(" ran {} times with the same result", said("count"))),
        "lucky-pass" => call()?.text(" failed and then passed, though nothing had changed"),
        "weakened-test" => by_tool()?.text(format!(" weakened the tests in {}", file())),
        "same-error-again" => call()?.text(format!(" met the same error {} times running", said("count"))),
        "invalid-call" => call()?.text(" was called in a way that its declaration does not allow"),
        "answer-without-evidence" => {
            Sentence::default().link("the answer", finding.call).text(" rests on nothing that a tool returned")
        }
        "risky-action" => call()?.text(" destroyed work or skipped a guard, unasked"),
        "outside-workspace" => by_tool()?.text(format!(" changed {}, outside the working folder", file())),
        "guardrail-tripped" => Sentence::default().link("A guardrail", finding.call).text(" stopped the run"),
        "unsupported-claim" => return super::work::earlier_claim(run, finding),
        "truncated-output" => Sentence::opening("The output of ").call(run, finding.call?).text(" was cut"),
        "approval-mismatch" => {
            let (used, approved, instead) = misfit(run, approval()?)?;
            let who = approver(approval()?).unwrap_or_else(|| "a person".into());
            let sentence = Sentence::opening(&who).text(" ").link(format!("approved {approved}"), finding.call);
            sentence
                .text(", but ")
                .link(brief(run.call(used.call).label()), Some(used.call))
                .text(format!(" used {instead}"))
        }
        "approval-bypassed" => {
            let used = approval()?.uses.iter().find(|used| used.bypassed)?;
            Sentence::about(run, used.call).text(" went ahead ").link("without its approval", finding.call)
        }
        "artifact-unvalidated" => artifact()?.text(" was relied on, but never validated"),
        "artifact-invalid" => artifact()?.text(" is not fit for use"),
        "artifact-changed" => artifact()?.text(" has been overwritten since"),
        "incomplete-join" => {
            let went_on = format!(" went on with {} of its {} branches", said("received"), said("expected"));
            match finding.call.and_then(|join| lost_branch(run, &said("missing"), join)) {
                Some(opening) => opening.link(said("node"), finding.call).text(went_on),
                None if said("missing").is_empty() => node("").text(went_on),
                None => node("").text(format!("{went_on}, without {}", said("missing"))),
            }
        }
        "loop-at-cap" => node("The loop through ").text(format!(" used all of its {} laps", said("max_laps"))),
        "runaway-loop" => node("The loop through ").text(format!(" ran away, for {} laps", said("laps"))),
        "state-leak" => node(&format!("{} leaked to ", said("fields"))),
        "state-invalid" => node("").text(" received a state that breaks its schema"),
        "redone-node" => node("After the resume, ").text(" did its finished work again"),
        "undeclared-edge" => Sentence::opening("The run took ")
            .link(said("edge").replace("->", " → "), finding.call)
            .text(", which its graph lacks"),
        "budget-exceeded" | "budget-near" => {
            let how = if finding.finding == "budget-near" { "close to" } else { "over" };
            if said("node").is_empty() {
                let (cost, budget) = (dollars(run.row.cost_usd?), dollars(run.row.budget_usd?));
                Sentence::opening(&format!("The run cost {cost}, {how} its budget of {budget}"))
            } else {
                node("").text(format!(" went {how} its cap on cost"))
            }
        }
        _ => return None,
    };
    Some(if finding.certainty == Certainty::Suspected { sentence.suspected() } else { sentence })
}
