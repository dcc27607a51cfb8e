//! A guardrail that stopped the run.

use rastro_model::{EventType, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::ToolCall;
use crate::wording::brief;

pub(super) const KIND: FindingKind =
    FindingKind { name: "guardrail-tripped", about: "A guardrail stopped the run.", detect };

fn detect(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    let tripped = run
        .events_of_type(EventType::Other)
        .filter(|(_, event)| event.text("type").as_deref() == Some("guardrail.tripped"));
    let found = tripped.map(|(index, event)| {
        let name =
            event.text("guardrail").map_or("A guardrail".into(), |name| format!("The guardrail {}", brief(&name)));
        let message = format!("{name} stopped the run: read what it caught, and check that it was right to.");
        let finding = FindingBuilder::proven(Severity::Warning, message).citing([index]);
        match run.call_of[index as usize] {
            Some(call) => finding.about(run, call),
            None => finding.naming("call_id", event.call_id.as_deref()),
        }
    });
    found.collect()
}
