//! How Codex writes the calls of its tools, and their results.

use rastro_model::Json;
use rastro_model::message::{ToolCall, text_of};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};

use crate::transcripts::{Ending, ToolResult};

/// Failures that have no exit code.
const FAILURES: &[&str] = &[
    "apply_patch verification failed",
    "failed to parse function arguments",
    "unsupported call",
    "execution error",
    "exec_command failed",
    "write_stdin failed",
    "failed in sandbox",
    "tool call error",
    "err: ",
];

/// `fields` is `output` with any JSON in it unpacked. `noted_code` is an exit code that came on a line of its own.
pub fn result(output: Json<'_>, fields: Json<'_>, noted_code: Option<i64>) -> ToolResult {
    let (text, exit_code) = match fields.path(&["metadata", "exit_code"]) {
        Some(code) => (fields.text("output").unwrap_or_default().into(), code.as_i64()),
        None => split_header(text_of(output.get("content").unwrap_or(output))),
    };
    let first_line = text.lines().next().unwrap_or_default();
    let flag = |key| fields.get(key).and_then(Json::as_bool);
    let ending = match exit_code {
        Some(_) => Ending::Succeeded,
        None if first_line.len() < 200 && first_line.contains("rejected by user") => Ending::Denied,
        None if first_line.starts_with("aborted") || text.ends_with("\naborted by user") => Ending::Cancelled,
        None if FAILURES.iter().any(|start| first_line.starts_with(start)) => Ending::Failed,
        None if flag("success") == Some(false) || flag("isError") == Some(true) => Ending::Failed,
        None => Ending::Succeeded,
    };
    let meta = Object::default().with("metadata", fields.get("metadata"));
    ToolResult { ending, meta, ..ToolResult::new(text) }.exited(exit_code.or(noted_code))
}

pub fn call(word: &str, item: Json<'_>) -> ToolCall {
    let name = owned_text(item.get("name")).unwrap_or(word.trim_end_matches("_call").into());
    let args = first_of(item, &["arguments", "input", "action"]).map(Raw::unpacked).map(|args| {
        let json = args.json();
        let mut command = items_of(json, "command");
        let in_shell = command.next().filter(|program| program.raw() == "\"apply_patch\"").and_then(|_| command.next());
        match in_shell {
            Some(patch) => Raw::of(Object::rest(json, &[]).with("patch", patch)),
            None if name == "apply_patch" => {
                Raw::of(Object::default().with("patch", first_of(json, &["input", "patch"]).unwrap_or(json)))
            }
            None if json.is_string() => Raw::of(Object::default().with("input", json)),
            None => args.clone(),
        }
    });
    ToolCall { id: owned_text(first_of(item, &["call_id", "id"])), name, args }
}

/// A command's output and its exit code, from the lines that Codex puts before `Output:`.
fn split_header(text: String) -> (String, Option<i64>) {
    let is_header =
        ["Chunk ID:", "Wall time:", "Exit code:", "Command:", "Process "].iter().any(|start| text.starts_with(start));
    let (header, output) = text.split_once("\nOutput:").unwrap_or((&text, ""));
    let code = header.lines().find_map(|line| {
        line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))?.trim().parse().ok()
    });
    match code.filter(|_| is_header) {
        Some(code) => (output.strip_prefix('\n').unwrap_or(output).into(), Some(code)),
        None => (text, None),
    }
}
