//! How Codex writes the calls of its tools, and their results.

use rastro_model::Json;
use rastro_model::message::ToolCall;
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};

use super::Rollout;
use super::replies::Sent;
use crate::output::Output;
use crate::transcripts::result::{change, diff_of_new_file};
use crate::transcripts::{Ending, Moment, Process, ToolResult, subagent};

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
    "Script failed",
];

/// Kinds of finished item that only repeat a `response_item`.
const REPEATED_ITEMS: &[&str] = &[
    "AgentMessage",
    "CollabAgentToolCall",
    "ContextCompaction",
    "ImageGeneration",
    "ImageView",
    "Reasoning",
    "UserMessage",
    "WebSearch",
];

#[derive(Default)]
pub struct Noted {
    exit_code: Option<i64>,
    ending: Option<Ending>,
    changes: Vec<Object>,
}

impl Rollout {
    pub(super) fn result(&mut self, item: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        self.replies.sent = Some((Sent::Result, moment.at));
        let item = item.fields();
        let id = item.text("call_id").unwrap_or_default();
        let output = item.first_of(&["output", "tools"]).unwrap_or(Json::NULL);
        let unpacked = Raw::unpacked(output);
        let mut result = read_result(output, unpacked.json(), self.noted.remove(&*id).unwrap_or_default());
        if let Some(tool) = self.conversation.tools.get(&id) {
            let polled = owned_text(first_of(tool.args(), &["session_id", "cell_id"]));
            let polled = polled.filter(|_| matches!(&*tool.call.name, "write_stdin" | "wait"));
            result.process = polled.map(Process::Polled).or(result.process);
            if let Some(agent_id) = unpacked.json().text("agent_id").filter(|_| tool.call.name == "spawn_agent") {
                self.start_agent(&agent_id, unpacked.json().text("nickname").as_deref(), &id, moment, out);
            }
        }
        self.conversation.end_tool(&id, result, moment, out);
    }

    fn start_agent(&mut self, id: &str, name: Option<&str>, tool_id: &str, moment: Moment, out: &mut Output<'_>) {
        let tool = self.conversation.tools.get(tool_id);
        let task = tool.and_then(|tool| owned_text(tool.args().get("message")));
        let moment = tool.map_or(moment, |tool| tool.start);
        let start = subagent::Start { id, name: name.unwrap_or("sub-agent"), task: task.as_deref(), moment };
        self.conversation.start_agent(&start, Some(tool_id), out);
        subagent::adopt(id, &self.conversation.run_id, out);
    }

    pub(super) fn agent_activity(&mut self, activity: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let is_start = activity.text("kind").is_some_and(|kind| kind.eq_ignore_ascii_case("started"));
        if let Some(id) = activity.text("agent_thread_id").filter(|_| is_start) {
            let path = activity.text("agent_path");
            let tool_id = owned_text(first_of(activity, &["event_id", "id"])).unwrap_or_default();
            self.start_agent(&id, path.as_ref().and_then(|path| path.rsplit('/').next()), &tool_id, moment, out);
        }
    }

    pub(super) fn item_completed(&mut self, event: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let item = event.get("item").unwrap_or(Json::NULL);
        match &*item.text("type").unwrap_or_default() {
            "CommandExecution" | "FileChange" | "McpToolCall" => self.work_ended(item, moment, out),
            "SubAgentActivity" => self.agent_activity(item, moment, out),
            kind if REPEATED_ITEMS.contains(&kind) => {}
            kind => self.conversation.keep(kind, item, moment.line, out),
        }
    }

    /// A command, a patch or a server's tool has ended: that of a call, or one that a script ran.
    pub(super) fn work_ended(&mut self, work: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let id = owned_text(first_of(work, &["call_id", "id"])).unwrap_or_default();
        let ((call, result), tools) = (finished_work(work), &self.conversation.tools);
        if tools.get(&id).is_some() {
            let ending = Some(result.ending).filter(|&ending| ending != Ending::Succeeded);
            self.noted.insert(id, Noted { exit_code: result.exit_code, ending, changes: result.changes });
        } else if tools.was_requested(&id) {
            let process = work.text("process_id").unwrap_or_default();
            self.conversation.end_process(&process, result.exit_code, moment, out);
        } else if work.text("source").as_deref() == Some("user_shell") {
            self.conversation.keep("user_shell", work, moment.line, out);
        } else {
            let script = tools.open().next_back().map(|(_, tool)| (tool.call_id.clone(), tool.start.at));
            let part = |key| work.path(&["duration", key]).and_then(Json::as_i64).unwrap_or(0).max(0);
            let start =
                moment.at.plus_millis(-part("secs").saturating_mul(1000).saturating_add(part("nanos") / 1_000_000));
            let start = Moment { at: script.as_ref().map_or(moment.at, |(_, since)| start.max(*since)), ..moment };
            self.conversation.inner_tool(script.map(|(id, _)| id), (call, start), (&result, moment), out);
        }
    }
}

/// The call and the result that one record of finished work holds, in a rollout or in the output of `codex exec`.
pub fn finished_work(work: Json<'_>) -> (ToolCall, ToolResult) {
    let work = work.fields();
    let stated = |changed: (Option<String>, Json<'_>)| {
        let (path, about) = changed;
        let path = owned_text(about.get("move_path").or(about.get("path"))).or(path)?;
        Some(match first_of(about, &["type", "kind"]).and_then(Json::as_str).as_deref() {
            Some("add") => {
                change(&path, "created", about.text("content").map(|text| diff_of_new_file(&text)).as_deref())
            }
            Some("delete") => change(&path, "deleted", None),
            _ => change(&path, "edited", about.text("unified_diff").as_deref()),
        })
    };
    let changed = work.get("changes").unwrap_or(Json::NULL);
    let by_path = changed.entries().map(|(path, about)| (Some(path.into()), about));
    let changes: Vec<_> = by_path.chain(changed.items().map(|about| (None, about))).filter_map(stated).collect();
    let (name, args) = if let Some(command) = work.get("command") {
        (
            "exec_command".into(),
            Some(Raw::of(Object::default().with("command", command).with("workdir", work.get("cwd")))),
        )
    } else if let Some(tool) = work.text("tool") {
        let name = work.text("server").map_or(tool.to_string(), |server| format!("mcp__{server}__{tool}"));
        (name, work.get("arguments").or(work.get("prompt")).map(Raw::unpacked))
    } else {
        let paths: Vec<_> = changes.iter().filter_map(|change| change.json().get("path")).collect();
        ("apply_patch".into(), Some(Raw::of(Object::default().with("paths", paths))))
    };
    let text = work.first_of(&["aggregated_output", "stdout"]);
    let text = work.path(&["error", "message"]).or(work.path(&["result", "content"])).or(text);
    let ending = match work.text("status").as_deref() {
        Some("failed") => Ending::Failed,
        Some("declined") => Ending::Denied,
        _ => Ending::failed_if(work.get("success").and_then(Json::as_bool) == Some(false)),
    };
    let exit_code = work.get("exit_code").and_then(Json::as_i64).filter(|_| ending != Ending::Denied);
    let result =
        ToolResult { ending, changes, ..text.map_or_else(ToolResult::default, |text| ToolResult::of(Some(text))) };
    (ToolCall { id: owned_text(work.first_of(&["call_id", "id"])), name, args }, result.exited(exit_code))
}

/// `fields` is `output` with any JSON in it unpacked.
fn read_result(output: Json<'_>, fields: Json<'_>, noted: Noted) -> ToolResult {
    let result = match fields.path(&["metadata", "exit_code"]) {
        Some(code) => ToolResult { exit_code: code.as_i64(), ..ToolResult::of(fields.get("output")) },
        None => without_header(ToolResult::of(Some(output.get("content").unwrap_or(output)))),
    };
    let (text, exit_code) = (result.words(), result.exit_code.or(noted.exit_code));
    let first_line = text.lines().next().unwrap_or_default();
    let flag = |key| fields.get(key).and_then(Json::as_bool);
    let is_stopped = first_line.starts_with("aborted") || first_line.starts_with("Script terminated");
    let ending = match result.exit_code {
        Some(_) => Ending::Succeeded,
        None if first_line.len() < 200 && first_line.contains("rejected by user") => Ending::Denied,
        None if is_stopped || text.ends_with("\naborted by user") => Ending::Cancelled,
        None if FAILURES.iter().any(|start| first_line.starts_with(start)) => Ending::Failed,
        None if flag("success") == Some(false) || flag("isError") == Some(true) => Ending::Failed,
        None => noted.ending.unwrap_or_default(),
    };
    let meta = Object::default().with("metadata", fields.get("metadata"));
    let process = result.process.filter(|_| exit_code.is_none());
    ToolResult { ending, meta, process, changes: noted.changes, ..result }
        .exited(exit_code.filter(|_| ending != Ending::Denied))
}

pub fn call(word: &str, item: Json<'_>) -> ToolCall {
    let name = owned_text(item.get("name")).unwrap_or(word.trim_end_matches("_call").into());
    let args = first_of(item, &["arguments", "input", "action", "revised_prompt"]).map(Raw::unpacked).map(|args| {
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

/// Reads the lines that Codex puts before `Output:`, which say how a command ended or that it goes on.
fn without_header(result: ToolResult) -> ToolResult {
    let starts = ["Chunk ID:", "Wall time:", "Exit code:", "Command:", "Process ", "Script running"];
    let text = result.words();
    if !starts.iter().any(|start| text.starts_with(start)) {
        return result;
    }
    let (header, output) = text.split_once("\nOutput:").unwrap_or((text, ""));
    let after = |starts: [&str; 2]| {
        header.lines().find_map(|line| starts.iter().find_map(|start| line.strip_prefix(start))).map(str::trim)
    };
    match after(["Process exited with code ", "Exit code: "]).and_then(|code| code.parse().ok()) {
        Some(code) => {
            let text = Some(output.strip_prefix('\n').unwrap_or(output).into());
            ToolResult { text, exit_code: Some(code), ..result }
        }
        None => {
            let process = after(["Process running with session ID ", "Script running with cell ID "]);
            ToolResult { process: process.map(|id| Process::Started(id.into())), ..result }
        }
    }
}
