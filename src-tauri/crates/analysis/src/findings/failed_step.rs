//! A step of an agent's loop whose code did not parse or run.

use rastro_model::{CallIx, CallKind, CallStatus, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::shell::among;
use crate::tools::{ToolCall, names};
use crate::wording::{brief, with_error};

pub(super) const KIND: FindingKind = FindingKind {
    name: "failed-step",
    about: "What the model wrote for a step of the agent's loop did not parse or run.",
    detect,
};

/// Frameworks log a pass of the loop as a span named `Step 3` or the like.
pub(crate) fn is_step(run: &Run, call: CallIx) -> bool {
    let call = run.call(call);
    let is_pass = |word: &String| among("step iteration cycle", word);
    matches!(call.kind, CallKind::Span | CallKind::Node) && names::words(call.label()).last().is_some_and(is_pass)
}

fn detect(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    let mut found = Vec::new();
    let models = run.calls_of_kind(CallKind::Model).filter_map(|(model, call)| Some((model, call, call.parent?)));
    let mut failed: Vec<_> = models
        .filter(|&(_, call, step)| call.status == CallStatus::Succeeded && run.call(step).status == CallStatus::Failed)
        .collect();
    failed.dedup_by_key(|&mut (.., step)| step);
    for (model, _, step) in failed.into_iter().filter(|&(.., step)| is_step(run, step)) {
        let mut later = step + 1..run.calls.len() as CallIx;
        let next = later.find(|&call| run.call(call).parent == run.call(step).parent && is_step(run, call));
        let (severity, rest) = match next.map(|next| run.call(next).status) {
            Some(CallStatus::Succeeded) => (Severity::Info, "and the next step went right"),
            _ => (Severity::Warning, "and the next step did not mend it: read what the model asked for"),
        };
        let error = run.ending_text(step, "error").or_else(|| run.ending_text(step, "error_class")).unwrap_or_default();
        let message = format!("{} {} {rest}.", brief(run.call(step).label()), with_error("failed".into(), &error));
        found.push(
            FindingBuilder::proven(severity, message).about(run, step).shown_on(Some(model)).citing_call(run, model),
        );
    }
    found
}
