//! A secret that looks live, and that the original file still holds.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rastro_model::{CallIx, CallKind, EventIx, Json, Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::tools::{self, ToolCall};
use crate::wording::call_name;
use crate::{paths, workspace};

pub(super) const KIND: FindingKind =
    FindingKind { name: "secret-in-log", about: "The original log file holds what looks like a live secret.", detect };

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let mut by_marker: BTreeMap<Cow<'_, str>, Vec<EventIx>> = BTreeMap::new();
    for (index, event) in (0..).zip(&run.events).filter(|(_, event)| event.held_secret) {
        let markers: Vec<_> =
            event.field("live_secrets").into_iter().flat_map(Json::items).filter_map(Json::as_str).collect();
        // The events of an older library do not say which secrets they held.
        let unnamed = event.field("live_secrets").is_none().then_some(Cow::Borrowed(""));
        markers.into_iter().chain(unnamed).for_each(|marker| by_marker.entry(marker).or_default().push(index));
    }
    let calls = |events: &[EventIx]| events.iter().filter_map(|&event| run.call_of[event as usize]).collect::<Vec<_>>();
    let finding = |(marker, events): (Cow<'_, str>, Vec<EventIx>)| {
        let calls = calls(&events);
        let in_tools: Vec<_> = calls.iter().filter_map(|&call| tools::find(tools, call)).collect();
        if !in_tools.is_empty() && in_tools.iter().all(|tool| is_about_tests(run, tool)) {
            return None;
        }
        let call: Option<CallIx> = calls.iter().copied().min_by_key(|&call| run.call(call).kind != CallKind::Tool);
        let place = call.map_or_else(|| "this run".into(), |call| call_name(run, call));
        let kind = marker.split(':').nth(1).unwrap_or("secret").replace("api_", "API ").replace('_', " ");
        let message = format!(
            "The {kind} in {place} is masked here, but the log file still holds it: rotate it, and mask it at the source."
        );
        let call_id = call.map(|call| run.call(call).call_id.as_str());
        Some(
            FindingBuilder::proven(Severity::Warning, message).shown_on(call).naming("call_id", call_id).citing(events),
        )
    };
    by_marker.into_iter().filter_map(finding).collect()
}

/// What a test file holds is a fixture.
fn is_about_tests(run: &Run, tool: &ToolCall) -> bool {
    let cwd = run.cwd.as_deref().unwrap_or_default();
    let is_test = |path: &str| {
        workspace::is_test_file(path.strip_prefix(cwd).unwrap_or(path)) && !paths::file_name(path).starts_with(".env")
    };
    let operands = tool.script.iter().flat_map(|script| &script.commands).flat_map(|command| command.arguments());
    let mut files = operands.filter(|word| word.contains(['.', '/']) && !word.contains([' ', ':', '=']));
    // A search names the file at the start of each line that it found.
    let output = tool.output_text(run);
    let mut hits = output
        .lines()
        .filter(|line| line.contains("[masked:"))
        .filter_map(|line| line.split([':', ' ']).next())
        .peekable();
    tool.args(run).and_then(tools::path).is_some_and(|path| is_test(&path))
        || run.changes_of(tool.call).iter().any(|change| is_test(&change.file))
        || tool.traits.access == tools::Access::Reads && files.any(|word| is_test(word))
        || hits.peek().is_some() && hits.all(|file| file.contains('/') && is_test(file))
}
