//! What the lines of Claude Code and Codex mean, beyond their fixtures.

use serde_json::{Value, json};

use crate::library::Library;

fn time(second: usize) -> String {
    format!("2026-03-02T10:00:{second:02}Z")
}

/// Each line comes a second after the last, unless it has a time.
fn claude(lines: impl IntoIterator<Item = Value>) -> Library {
    let whole = |(second, mut line): (usize, Value)| {
        (line["sessionId"], line["uuid"]) = (json!("s"), json!(format!("u{second}")));
        line.as_object_mut().unwrap().entry("timestamp").or_insert(json!(time(second)));
        format!("{line}\n")
    };
    Library::of(lines.into_iter().enumerate().map(whole).collect::<String>())
}

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"content": content.into()}})
}

fn answer(id: &str) -> Value {
    json!({"type": "assistant", "message": {"id": id, "content": "Done.", "stop_reason": "end_turn", "usage": {"input_tokens": 9}}})
}

fn call(id: &str, name: &str, input: Value) -> Value {
    let content = json!([{"type": "tool_use", "id": id, "name": name, "input": input}]);
    json!({"type": "assistant", "message": {"id": format!("asks-{id}"), "content": content, "stop_reason": "tool_use"}})
}

fn result(id: &str, content: impl Into<Value>, is_error: bool, details: Value) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": id, "content": content.into(), "is_error": is_error});
    json!({"type": "user", "message": {"content": [block]}, "toolUseResult": details})
}

#[test]
fn a_message_typed_while_the_agent_works_is_kept_once_and_starts_no_turn() {
    let queue = |operation: &str, content: Option<&str>| json!({"type": "queue-operation", "operation": operation, "content": content});
    let attached = json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Be quick"}});
    let run = |delivery: Vec<Value>| {
        let working = [
            user("Sort it"),
            call("t", "Bash", json!({})),
            queue("enqueue", Some("Be quick")),
            result("t", "ok", false, json!({})),
        ];
        let library = claude(working.into_iter().chain(delivery).chain([answer("last")]));
        [("message.queued", "input"), ("user.replied", "input")].map(|(kind, key)| library.values(kind, key).join("|"))
    };
    assert_eq!(run(vec![queue("remove", None)]), ["Be quick", ""]);
    assert_eq!(run(vec![queue("remove", None), attached.clone()]), ["Be quick", ""]);
    assert_eq!(run(vec![answer("first"), queue("dequeue", None), user("Be quick")]), ["", "Be quick"]);
    assert_eq!(run(vec![answer("first"), queue("remove", None), attached]), ["", "Be quick"]);
}

#[test]
fn a_result_written_before_its_call_ends_it() {
    let mut early = result("t", "ok", false, json!({}));
    early["timestamp"] = json!(time(3));
    let library = claude([user("Sort it"), early, call("t", "Read", json!({})), answer("m")]);
    assert_eq!(library.values("tool.succeeded", "at"), ["2026-03-02T10:00:03.000Z"]);
    assert_eq!(library.values("run.finished", "output"), ["Done."]);
}

#[test]
fn an_id_that_repeats_loses_no_call() {
    let library = claude([user("Sort it"), answer("m"), user("Again"), answer("m")]);
    assert_eq!(library.values("model.succeeded", "call_id"), ["m", "m#2"]);
}

#[test]
fn a_refusal_and_a_plan_are_approvals() {
    let refusal =
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nNot on main";
    let library = claude([
        user("Ship it"),
        call("a", "ExitPlanMode", json!({"plan": "Push"})),
        result("a", "User has approved your plan.", false, json!({})),
        call("b", "Bash", json!({"command": "git push"})),
        result("b", refusal, true, json!({})),
    ]);
    assert_eq!(library.values("approval.requested", "scope")[1], r#"{"action":"Bash","args":{"command":"git push"}}"#);
    assert_eq!(library.values("approval.decided", "decision"), ["approved", "denied"]);
    assert_eq!(library.values("approval.decided", "reason"), ["", "Not on main"]);
}

#[test]
fn a_command_in_the_background_ends_by_a_poll_or_a_notice() {
    let notice = "<task-notification><task-id>b2</task-id><status>failed</status><summary>It failed with exit code 2</summary></task-notification>";
    let started =
        |id: &str, task: &str| [call(id, "Bash", json!({})), result(id, "", false, json!({"backgroundTaskId": task}))];
    let poll =
        [call("c", "BashOutput", json!({"bash_id": "b1"})), result("c", "<exit_code>1</exit_code>", false, json!({}))];
    let library = claude(
        [user("Test it")]
            .into_iter()
            .chain([started("a", "b1"), started("b", "b2"), poll].concat())
            .chain([user(notice)]),
    );
    assert_eq!(library.values("tool.succeeded", "background"), ["true", "true", ""]);
    assert_eq!(library.values("tool.succeeded", "polls"), ["", "", "a"]);
    assert_eq!(["call_id", "exit_code"].map(|key| library.values("process.exited", key).concat()), ["b", "2"]);
    assert!(library.values("user.replied", "input").is_empty());
}

#[test]
fn a_subagents_usage_counts_once_from_its_progress_or_its_own_lines() {
    let mut own = answer("inner");
    let progress = json!({"type": "progress", "parentToolUseID": "t", "data": {"type": "agent_progress", "agentId": "a", "message": own}});
    (own["isSidechain"], own["agentId"]) = (json!(true), json!("a"));
    for lines in [vec![progress.clone()], vec![progress.clone(), own.clone()], vec![own, progress]] {
        let library = claude([user("Sort it"), call("t", "Task", json!({}))].into_iter().chain(lines));
        assert_eq!(library.values("model.succeeded", "usage"), ["", r#"{"input_tokens":9}"#]);
        assert_eq!(library.values("agent.started", "parent_id"), ["t"]);
    }
}

#[test]
fn a_picture_stays_with_its_prompt_and_its_result() {
    let picture = json!({"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}});
    let prompt = user(json!([{"type": "text", "text": "What is it?"}, picture]));
    let library = claude([prompt, call("t", "Read", json!({})), result("t", json!([picture]), false, json!({}))]);
    assert!(library.values("model.requested", "input")[0].contains("a.png"));
    assert!(library.values("tool.succeeded", "pictures")[0].contains("a.png"));
}

fn codex(payloads: impl IntoIterator<Item = (&'static str, Value)>) -> Library {
    let opening = [
        ("session_meta", json!({"id": "a"})),
        ("event_msg", json!({"type": "task_started", "turn_id": "1"})),
        ("response_item", json!({"type": "message", "role": "user", "content": "Test it"})),
    ];
    let line = |(second, (kind, payload))| {
        format!("{}\n", json!({"timestamp": time(second), "type": kind, "payload": payload}))
    };
    Library::of(opening.into_iter().chain(payloads).enumerate().map(line).collect::<String>())
}

#[test]
fn a_scripts_command_is_a_call_inside_it() {
    let command = json!({"type": "CommandExecution", "id": "inner", "command": ["pytest"], "exit_code": 1});
    let library = codex([
        ("response_item", json!({"type": "custom_tool_call", "name": "exec", "call_id": "script", "input": ""})),
        ("event_msg", json!({"type": "item_completed", "item": command})),
        (
            "response_item",
            json!({"type": "custom_tool_call_output", "call_id": "script", "output": "Script completed"}),
        ),
    ]);
    assert_eq!(library.values("tool.requested", "parent_id"), ["", "script"]);
    assert_eq!(
        ["tool.failed", "tool.succeeded"].map(|kind| library.values(kind, "call_id").concat()),
        ["inner", "script"]
    );
}

#[test]
fn a_turn_that_is_steered_and_then_ends_in_an_error_has_failed() {
    let library = codex([
        ("response_item", json!({"type": "message", "role": "user", "content": "Be quick"})),
        ("response_item", json!({"type": "message", "role": "assistant", "content": "Let me look."})),
        ("event_msg", json!({"type": "task_complete", "error": {"message": "No quota"}})),
    ]);
    assert_eq!(library.values("message.queued", "input"), ["Be quick"]);
    assert_eq!(
        ["status", "error", "output"].map(|key| library.values("run.finished", key).concat()),
        ["failed", "No quota", ""]
    );
}

#[test]
fn a_message_starts_a_turn_only_once_codex_has_ended_the_last() {
    let say = |role, text| ("response_item", json!({"type": "message", "role": role, "content": text}));
    let library = codex([
        say("assistant", "They pass."),
        say("user", "All of them?"),
        say("assistant", "All."),
        ("event_msg", json!({"type": "task_complete"})),
        ("event_msg", json!({"type": "task_started", "turn_id": "2"})),
        say("user", "Commit"),
    ]);
    assert_eq!(library.values("message.queued", "input"), ["All of them?"]);
    assert_eq!(library.values("user.replied", "input"), ["Commit"]);
}
