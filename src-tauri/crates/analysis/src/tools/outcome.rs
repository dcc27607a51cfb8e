//! How a tool call really ended, which its status alone does not say.

use std::sync::LazyLock;

use foldhash::HashMap;
use rastro_model::{CallIx, CallStatus, Event, EventIx, EventType, Json, Run};
use regex::Regex;

use super::{Access, ToolCall, path};
use crate::pattern::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Exited(i32),
    /// With no exit code, as `Failed` is.
    Succeeded,
    Failed,
    /// It was cancelled, or a person interrupted it.
    Stopped,
    /// It never ended, or the log does not say how.
    Unknown,
}

const INTERRUPTED: i32 = 130;

static OPENS_AS_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^\s* ( (?i: \[?(tool\ |execution\ )?error\]? (:|\ -\ ) | error\ (executing|calling|invoking|running|when|while|occurred)\b
            | an\ error\ occurred\ (while|when|during)\b | code\ (execution|parsing)\ failed | <(tool_use_)?error> )
        | Failed\ to\ [a-z] | Your\ proposed\ edit\ has\ introduced | Your\ edit\ was\ not\ applied | No\ replacement\ was\ performed
        | \[ERROR\] | Traceback\ \(most\ recent\ call | ([a-z_]+\.)*([A-Z]\w*)?(Error|Exception)(:|\()
        | \{\s*["']error["']\s*:\s*(["'][^"']|\{\s*["']) )"#,
    )
});

/// Reads each call's outcome. A command in the background takes that of the poll or notice that saw it end.
pub(super) fn derive(run: &Run, tools: &mut [ToolCall]) {
    let mut in_background: HashMap<&str, usize> = HashMap::default();
    for position in 0..tools.len() {
        let tool = &mut tools[position];
        let (call, ending) = (run.call(tool.call), run.call(tool.call).end.map(|end| run.event(end)));
        tool.outcome = ending.map_or(Outcome::Unknown, |ending| stated(call.status, ending));
        let Some(ending) = ending else { continue };
        if ending.field("background").and_then(Json::as_bool) == Some(true) {
            tool.outcome = exit_notice(run, tool.call);
            in_background.insert(&call.call_id, position);
        }
        if let Some(polled) = ending.text("polls") {
            let interrupts =
                tool.args(run).and_then(|args| args.text("chars")).is_some_and(|keys| keys.contains('\u{3}'));
            let (poll, seen) = (tool.call, if interrupts { Outcome::Stopped } else { tool.outcome });
            (tool.traits.waits, tool.is_poll, tool.outcome) = (true, true, Outcome::Succeeded);
            tool.traits.access = Access::Neither;
            if let Some(command) = in_background.get(&*polled).map(|&position| &mut tools[position]) {
                command.polls.push(poll);
                if command.outcome != Outcome::Stopped && matches!(seen, Outcome::Exited(_) | Outcome::Stopped) {
                    command.outcome = seen;
                }
            }
        }
    }
    tools.iter_mut().for_each(|tool| tool.reports_error = reports_error(run, tool));
}

fn stated(status: CallStatus, ending: &Event) -> Outcome {
    let is_interrupted = || {
        let says_so = |text: &str| text.contains("[Request interrupted by user");
        says_so(&ending.excerpt) || ending.text("error").is_some_and(|error| says_so(&error))
    };
    match (status, ending.output.and_then(|output| output.exit_code)) {
        (CallStatus::Cancelled, _) | (_, Some(INTERRUPTED)) => Outcome::Stopped,
        (CallStatus::Failed, _) if is_interrupted() => Outcome::Stopped,
        (CallStatus::Failed, Some(0) | None) => Outcome::Failed,
        (_, Some(code)) => Outcome::Exited(code),
        _ if ending.text("outcome").as_deref() == Some("unknown") => Outcome::Unknown,
        _ => Outcome::Succeeded,
    }
}

/// What a `process.exited` says of a command in the background.
fn exit_notice(run: &Run, call: CallIx) -> Outcome {
    let is_notice = |&event: &&EventIx| {
        let event = run.event(*event);
        event.event_type == EventType::Other && event.text("type").as_deref() == Some("process.exited")
    };
    let Some(&notice) = run.events_of(call).iter().find(is_notice) else { return Outcome::Unknown };
    let code = run.event(notice).field("exit_code").and_then(Json::as_i64);
    code.map_or(Outcome::Stopped, |code| Outcome::Exited(code as i32))
}

fn reports_error(run: &Run, tool: &ToolCall) -> bool {
    let ending = run.call(tool.call).end.map(|end| run.event(end));
    let flags_error = ending.and_then(|ending| ending.output).is_some_and(|output| output.flags_error);
    match tool.outcome {
        _ if tool.is_poll => false,
        Outcome::Exited(1) if tool.traits.answers_with_one => false,
        Outcome::Exited(0) => flags_error,
        Outcome::Exited(_) | Outcome::Failed => true,
        Outcome::Succeeded => flags_error || ending.is_some_and(|ending| is_error_in_words(run, tool, &ending.excerpt)),
        Outcome::Stopped | Outcome::Unknown => false,
    }
}

/// What a shell prints, or a file or page holds, may start with any words.
fn is_error_in_words(run: &Run, tool: &ToolCall, text: &str) -> bool {
    let names_content = |args: Json<'_>| path(args).is_some() || args.get("url").is_some();
    tool.script.is_none()
        && !tool.traits.shows_content
        && OPENS_AS_ERROR.is_match(text)
        && (tool.traits.access == Access::Writes || !tool.args(run).is_some_and(names_content))
}
