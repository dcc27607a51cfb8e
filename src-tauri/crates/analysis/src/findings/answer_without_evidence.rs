//! An answer that no tool informed, from an agent that meant to look it up.

use std::sync::LazyLock;

use rastro_model::{CallIx, CallKind, CallStatus, Run, Severity, Turn};
use regex::Regex;

use super::{FindingBuilder, FindingKind};
use crate::answers;
use crate::pattern::pattern;
use crate::tools::{Access, ToolCall};
use crate::wording::{brief, listed};

pub(super) const KIND: FindingKind = FindingKind {
    name: "answer-without-evidence",
    about: "The agent meant to use its tools, and answered although none had told it anything.",
    detect: |run, tools| detect(run, tools).into_iter().collect(),
};

static PLAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?im) \b(I\ will|I['’]ll|let\ me|I\ (need|am\ going)\ to)\ (now\ |first\ )?(search|look\ (it\ |that\ )?up|query|fetch|browse|retrieve|(use|call)\ (the\ )?\S+\ tool)
        | ^\W*[0-9]+\W+(first,?\ )?(search|look\ up|query|retrieve|browse|visit|locate|(perform|conduct)\ an?\ (\w+\ )?search
            | (use|call|ask)\ (the\ )?(\S+\ tool|\S*(search|agent)\S*))\b",
    )
});

static NOTHING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\W*(no\ (results?|matches|documents|records|data)(\ (were\ |was\ )?found)?(\ for\b.*)?|not\ found|none|null)?\W*$",
    )
});

fn detect(run: &Run, tools: &[ToolCall]) -> Option<FindingBuilder> {
    let [turn] = &run.turns[..] else { return None };
    let answer = answers::conclusion(run, turn)?;
    let tried: Vec<_> = tools.iter().filter(|tool| !tool.traits.is_inward).collect();
    if !tried.iter().all(|tool| told_nothing(run, tool))
        || has_retrieved(run)
        || answers::admits_trouble(answer)
        || answer.ends_with('?')
    {
        return None;
    }
    let (cause, evidence) = if tried.is_empty() {
        ("The agent planned to use its tools, called none".to_owned(), vec![plan(run, turn, tools)?])
    } else {
        // A write that failed is `ignored-error`'s.
        tried.iter().find(|tool| tool.traits.access != Access::Writes)?;
        let mut names: Vec<_> = tried.iter().map(|tool| brief(&tool.tool)).collect();
        names.sort_unstable();
        names.dedup();
        (format!("The agent got nothing from {}", listed(&names)), tried.iter().map(|tool| tool.call).collect())
    };
    let message = format!("{cause}, and answered \"{}\" all the same: check whether that is made up.", brief(answer));
    let finding = FindingBuilder::suspected(Severity::Warning, message).citing(turn.answer);
    let finding = finding.citing(evidence.into_iter().filter_map(|call| run.call(call).end));
    Some(match turn.answer_call {
        Some(call) => finding.about(run, call),
        None => finding,
    })
}

fn told_nothing(run: &Run, tool: &ToolCall) -> bool {
    let Some(ending) = run.call(tool.call).end.map(|end| run.event(end)) else { return false };
    let is_empty = ending
        .output
        .is_some_and(|output| output.is_empty || !ending.excerpt.is_empty() && NOTHING.is_match(&ending.excerpt));
    match tool.script {
        // What a command prints tells something, even if it fails.
        Some(_) => {
            tool.went_wrong(run)
                && ending.excerpt.is_empty()
                && run.checks_of(tool.call).is_empty()
                && ending.output.is_none()
        }
        None => tool.went_wrong(run) || is_empty && tool.traits.access == Access::Reads,
    }
}

fn has_retrieved(run: &Run) -> bool {
    run.calls_of_kind(CallKind::Span)
        .any(|(_, span)| span.status == CallStatus::Succeeded && span.label().to_lowercase().contains("retriev"))
}

/// The model call that announced a use of tools, in a run that had some and asked for none.
fn plan(run: &Run, turn: &Turn, tools: &[ToolCall]) -> Option<CallIx> {
    let replies =
        || run.calls_of_kind(CallKind::Model).filter_map(|(call, model)| Some((call, run.event(model.end?).speech()?)));
    let had_tools = !tools.is_empty() || run.events.iter().any(|event| event.declared_tools().is_some());
    // Where only the model is traced, its requests for tools are all that shows of them.
    let is_logged = |name: &str| tools.iter().any(|tool| tool.tool == name);
    if !had_tools || replies().any(|(_, reply)| !reply.tools.iter().all(|name| is_logged(name))) {
        return None;
    }
    let is_last_word = |call: CallIx, text: &str| Some(call) == turn.answer_call && text.lines().count() > 2;
    replies()
        .find(|(call, reply)| !is_last_word(*call, &reply.text) && PLAN.is_match(&reply.text))
        .map(|(call, _)| call)
}
