//! Calls that went wrong and may have changed the world all the same.

use rastro_model::{CallStatus, Effect, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::effects::{created_artifact, took_place};
use crate::tools::ToolCall;
use crate::wording::{call_name, how_it_ended};

pub(super) const PARTIAL: FindingKind = FindingKind {
    name: "partial-effect",
    about: "A tool call failed after it had changed something.",
    detect: partial,
};

pub(super) const UNKNOWN: FindingKind = FindingKind {
    name: "unknown-effect",
    about: "The log does not say whether a tool call took effect.",
    detect: unknown,
};

fn partial(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let finding = |tool: &ToolCall| {
        let call = run.call(tool.call);
        let effect = call.effect.filter(|&effect| call.status == CallStatus::Failed && took_place(effect))?;
        let (name, ended) = (call_name(run, tool.call), how_it_ended(run, tool.call));
        let message = match effect {
            _ if created_artifact(run, tool.call).is_some() => {
                format!("{name} created an artifact and then {ended}: look for that artifact before you retry.")
            }
            Effect::Applied => {
                format!("{name} took effect although it {ended}: a retry would do it twice, so undo it first.")
            }
            _ => format!("{name} did part of its work and then {ended}: check what it left before you retry."),
        };
        Some(FindingBuilder::proven(Severity::Error, message).about(run, tool.call))
    };
    tools.iter().filter_map(finding).collect()
}

fn unknown(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let finding = |tool: &ToolCall| {
        let name = call_name(run, tool.call);
        let message = match run.call(tool.call).status {
            CallStatus::Succeeded => {
                format!("{name} could not tell whether it took effect: check before you rely on it.")
            }
            _ => format!("{name} {}, but may have taken effect: check before you retry.", how_it_ended(run, tool.call)),
        };
        FindingBuilder::proven(Severity::Warning, message).about(run, tool.call)
    };
    tools.iter().filter(|tool| run.call(tool.call).effect == Some(Effect::Unknown)).map(finding).collect()
}
