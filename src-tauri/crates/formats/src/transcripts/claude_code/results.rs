//! The results of Claude Code's tools, and the notices that its background tasks have ended.

use rastro_model::Json;
use rastro_model::message::{Message, text_of};
use rastro_model::object::{Object, first_of, items_of, owned_text};

use super::thread::{Line, Thread};
use crate::frame::Frame;
use crate::output::Output;
use crate::transcripts::inserted::tagged;
use crate::transcripts::result::{change, diff_of_new_file, number_after};
use crate::transcripts::{Ending, Moment, Process, ToolResult, is_true, subagent};

/// A refusal has the flag of any error, and differs only in its first words.
const REFUSALS: &[&str] = &[
    "requires approval",
    "require approval",
    "requires explicit approval",
    "requires permission",
    "haven't granted it yet",
    "was blocked",
    "doesn't want to proceed",
    "doesn't want to take this action",
    "tool use was rejected",
    "has been denied",
    "was denied",
    "has been auto-denied",
];
/// The person's own words come after one of these.
const REASONS: &[&str] = &["the user said:", "the following reason for the rejection:"];
const POLLS: &[&str] = &["BashOutput", "TaskOutput", "AgentOutputTool"];

/// A result that was written before its call.
pub struct EarlyResult {
    line: String,
    block: String,
    moment: Moment,
}

impl Thread {
    pub(super) fn result(&mut self, line: Line<'_>, block: Json<'_>, out: &mut Output<'_>) {
        let (id, moment) = (block.text("tool_use_id").unwrap_or_default(), line.moment);
        let Some(tool) = self.conversation.tools.get(&id) else {
            let early = EarlyResult { line: line.frame.json.raw().into(), block: block.raw().into(), moment };
            self.early_results.insert(id.into(), early);
            return;
        };
        let details = line.frame.get("toolUseResult").or(line.frame.get("tool_use_result")).unwrap_or(Json::NULL);
        let details = &Frame::of(details, moment.line);
        let mut result = read(block, details);
        if POLLS.contains(&&*tool.call.name) {
            result.process =
                owned_text(first_of(tool.args(), &["bash_id", "task_id", "shell_id"])).map(Process::Polled);
            let stated = details.get("task").unwrap_or(details.json).get("exitCode").and_then(Json::as_i64);
            let exit_code = stated.or_else(|| tagged(result.words(), "exit_code")?.trim().parse().ok());
            result = result.exited(exit_code);
        }
        result.was_approved = tool.call.name == "ExitPlanMode" && result.ending == Ending::Succeeded;
        // These details only repeat the result.
        let repeated = ["stdout", "content", "file", "prompt", "structuredPatch"];
        result.meta = line.meta().with("toolUseResult", details.rest(&repeated));

        if let Some(agent_id) = tool.agent_id.clone().or(owned_text(details.get("agentId"))) {
            self.start_agent(&agent_id, &id, out);
            if details.text("status").is_none_or(|status| status == "completed") {
                self.conversation.end_agent(&agent_id, result.ending, result.text.as_deref(), moment, out);
            } else {
                self.background_agents.insert(agent_id);
            }
        }
        self.conversation.end_tool(&id, result, moment, out);
    }

    pub(super) fn take_early_result(&mut self, id: &str, out: &mut Output<'_>) {
        if let Some(EarlyResult { line, block, moment }) = self.early_results.remove(id) {
            let frame = Frame::of(Json::trusted(&line), moment.line);
            self.result(Line { id, frame: &frame, moment }, Json::trusted(&block), out);
        }
    }

    /// A result whose call has not come by its own time is only a message to the model.
    pub(super) fn deliver_orphans(&mut self, now: Moment) {
        let mut orphans: Vec<_> = self.early_results.extract_if(|_, early| early.moment.at < now.at).collect();
        orphans.sort_by_key(|(id, early)| (early.moment.line, id.clone()));
        for (id, EarlyResult { block, moment, .. }) in orphans {
            let text = Json::trusted(&block).get("content").map(text_of).unwrap_or_default();
            self.conversation.tell(Message::tool_result(Some(id), text), Some(moment));
        }
    }

    pub(super) fn start_agent(&mut self, agent_id: &str, tool_id: &str, out: &mut Output<'_>) {
        let tool = self.conversation.tools.get(tool_id);
        let Some(tool) = tool.filter(|tool| tool.agent_id.as_deref() != Some(agent_id)) else { return };
        let name = owned_text(first_of(tool.args(), &["subagent_type", "description"])).unwrap_or("sub-agent".into());
        let task = owned_text(tool.args().get("prompt"));
        let start = subagent::Start { id: agent_id, name: &name, task: task.as_deref(), moment: tool.start };
        self.conversation.start_agent(&start, Some(tool_id), out);
    }

    /// Takes note of the tasks that a message says have ended.
    pub(super) fn notice(&mut self, text: &str, moment: Moment, out: &mut Output<'_>) {
        for notice in text.split("<task-notification>").skip(1) {
            let Some((task, status)) = tagged(notice, "task-id").zip(tagged(notice, "status")) else { continue };
            if self.background_agents.contains(task) {
                let ending = match status {
                    "completed" => Ending::Succeeded,
                    "failed" => Ending::Failed,
                    _ => Ending::Cancelled,
                };
                self.conversation.end_agent(task, ending, tagged(notice, "result"), moment, out);
            } else {
                let exit_code = tagged(notice, "summary").and_then(|summary| number_after(summary, "exit code"));
                self.conversation.end_process(task, exit_code, moment, out);
            }
        }
    }
}

fn read(block: Json<'_>, details: &Frame<'_>) -> ToolResult {
    let block = block.fields();
    let mut result = ToolResult::of(block.get("content"));
    let text = result.words();
    let first_line = text.lines().next().unwrap_or_default();
    if !is_true(block.get("is_error")) {
        let announced = first_line.strip_prefix("Command").and_then(|rest| rest.split_once("background with ID: "));
        let announced = announced.and_then(|(_, rest)| rest.split(['.', ' ']).next()).map(String::from);
        result.process = owned_text(details.get("backgroundTaskId")).or(announced).map(Process::Started);
        result.changes.extend(stated_change(details));
        let was_stopped = is_true(details.get("interrupted")) && result.process.is_none();
        return result.ended(if was_stopped { Ending::Cancelled } else { Ending::Succeeded });
    }
    let exit_code =
        first_line.trim_start_matches("Error: ").strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok());
    let is_refusal =
        REFUSALS.iter().any(|words| first_line.contains(words)) && !first_line.starts_with("<tool_use_error>");
    let ending = if text.lines().take(2).any(|line| line.starts_with("[Request interrupted"))
        || text.contains("<error>Command was aborted")
    {
        Ending::Cancelled
    } else if exit_code.is_none() && is_refusal {
        Ending::Denied
    } else {
        Ending::Failed
    };
    let reason = REASONS.iter().find_map(|words| text.split_once(words)).map(|(_, reason)| reason.trim().into());
    if exit_code.is_some() {
        result.text = Some(text[first_line.len()..].trim_start_matches(['\r', '\n']).into());
    }
    ToolResult { reason, ending, ..result }.exited(exit_code)
}

fn stated_change(details: &Frame<'_>) -> Option<Object> {
    let path = details.text("filePath").filter(|_| details.get("structuredPatch").is_some())?;
    if details.text("type").as_deref() == Some("create") {
        return Some(change(&path, "created", details.text("content").map(|text| diff_of_new_file(&text)).as_deref()));
    }
    let hunk = |hunk: Json<'_>| {
        let [old, old_len, new, new_len] =
            ["oldStart", "oldLines", "newStart", "newLines"].map(|key| hunk.text(key).unwrap_or_default());
        let lines = items_of(hunk, "lines").filter_map(Json::as_str).map(|line| format!("{line}\n"));
        format!("@@ -{old},{old_len} +{new},{new_len} @@\n{}", lines.collect::<String>())
    };
    let diff: String = details.get("structuredPatch").into_iter().flat_map(Json::items).map(hunk).collect();
    Some(change(&path, "edited", Some(&*diff).filter(|diff| !diff.is_empty())))
}
