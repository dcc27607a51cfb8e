//! A tool's output or a model's answer that was cut.

use rastro_model::{CallIx, CallKind, Json, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::ToolCall;
use crate::wording::call_name;

pub(super) const KIND: FindingKind =
    FindingKind { name: "truncated-output", about: "A call's output was cut.", detect };

fn detect(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    let is_cut = |&call: &CallIx| {
        run.events_of(call)
            .iter()
            .any(|&event| run.event(event).field("truncated").and_then(Json::as_bool) == Some(true))
    };
    let finding = |call| {
        let name = call_name(run, call);
        let message = if run.call(call).kind == CallKind::Model {
            format!("The token limit cut the reply of {name}: raise the limit, or ask for less.")
        } else {
            format!("The output of {name} was cut: if the rest matters, ask for less at a time or save it to a file.")
        };
        FindingBuilder::proven(Severity::Info, message).about(run, call)
    };
    (0..run.calls.len() as CallIx).filter(is_cut).map(finding).collect()
}
