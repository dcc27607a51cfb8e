use serde_json::{Value, json};

use crate::Window;

/// Gives the events of a run one second each, from `start` on.
fn run(run_id: &str, start: usize, events: Value) -> Vec<Value> {
    let stamp = |(index, event): (usize, &Value)| {
        let mut event = event.clone();
        (event["run_id"], event["at"]) = (json!(run_id), json!(1_772_445_600 + start + index));
        event
    };
    events.as_array().unwrap().iter().enumerate().map(stamp).collect()
}

fn coding() -> Window {
    let window = Window::new();
    let edit = json!({"file_path": "/shop/a.py", "old_string": "x", "new_string": "y\nz"});
    let build = json!({"command": "npm run build"});
    let events = json!([
        {"type": "run.started", "input": "Fix it", "cwd": "/shop"},
        {"type": "model.succeeded", "call_id": "m1", "output": "Looking.", "reasoning": "A quiet thought"},
        {"type": "tool.succeeded", "call_id": "c1", "tool": "Read", "args": {"file_path": "/shop/a.py"}, "output": "needle"},
        {"type": "tool.succeeded", "call_id": "c2", "tool": "Edit", "args": edit},
        {"type": "model.succeeded", "call_id": "m2", "output": "Edited."},
        {"type": "user.replied", "input": "Build it"},
        {"type": "tool.requested", "call_id": "c3", "tool": "Task", "args": {"description": "Look around"}},
        {"type": "agent.started", "call_id": "a", "parent_id": "c3", "input": "Find the script"},
        {"type": "model.succeeded", "call_id": "m3", "parent_id": "a", "output": "It is build."},
        {"type": "tool.succeeded", "call_id": "c3"},
        {"type": "tool.failed", "call_id": "c4", "tool": "Bash", "args": build, "output": {"exit_code": 1}},
        {"type": "tool.failed", "call_id": "c5", "tool": "Bash", "args": build, "output": {"exit_code": 1}},
        {"type": "model.succeeded", "call_id": "m4", "output": "The build still fails."},
    ]);
    window.add("run.jsonl", &run("r", 0, events));
    window
}

fn scope(run_id: &str, level: &str, first_open_turn: u32) -> Value {
    json!({"run_id": run_id, "level": level, "first_open_turn": first_open_turn, "toggled": []})
}

fn rows(window: &Window, scope: &Value) -> Vec<Value> {
    let mut page = window.ask("conversation.rows", json!({"scope": scope, "page": {"start": 0, "count": 100}}));
    serde_json::from_value(page["rows"].take()).unwrap()
}

/// What each row says first.
fn lines(window: &Window, scope: &Value) -> Vec<String> {
    let line = |row: &Value| {
        let content = &row["content"];
        let texts = [&content["title"], &content["start"], &content["summary"], &content["words"]["text"]];
        texts.into_iter().find_map(Value::as_str).map(String::from)
    };
    rows(window, scope).iter().filter_map(line).collect()
}

#[test]
fn work_is_folded_but_for_the_check_that_was_left_failing() {
    let window = coding();
    let last = ["Build it", "Ran 2 checks, called Task", "Look around", "npm run build", "The build still fails."];
    assert_eq!(lines(&window, &scope("r", "steps", 2)), [&["Fix it"], &last[..]].concat());
    let first = ["Fix it", "A quiet thought", "Looking.", "Read 1 file, edited 1 file", "Edited."];
    assert_eq!(lines(&window, &scope("r", "steps", 1)), [first, last].concat());
    assert_eq!(lines(&window, &scope("r", "answers", 2)), ["Fix it", "Edited.", "Build it", "The build still fails."]);
    let all = rows(&window, &scope("r", "all", 1));
    let nested: Vec<_> =
        all.iter().filter(|row| row["depth"] == 1).map(|row| &row["content"]["words"]["text"]).collect();
    assert_eq!(nested, ["Find the script", "It is build."]);
}

#[test]
fn a_match_in_a_folded_result_is_unfolded_to() {
    let window = coding();
    let found = window.ask("conversation.find", json!({"run_id": "r", "text": "NEEDLE"}));
    assert_eq!(found["count"], 1);
    let request = json!({"scope": scope("r", "answers", 2), "target": {"key": found["keys"][0]}, "unfolds": true});
    let place = window.ask("conversation.reveal", request);
    assert_eq!(rows(&window, &place["scope"])[place["row"].as_u64().unwrap() as usize]["content"]["summary"], "a.py");
}

#[test]
fn the_digest_and_the_diff_answer_the_four_questions() {
    let window = coding();
    let digest = window.ask("conversation.digest", json!({"run_id": "r"}));
    assert_eq!([&digest["asked"], &digest["answer"]["text"]], ["Fix it", "The build still fails."]);
    assert_eq!([&digest["added"], &digest["removed"], &digest["checks"][0]["times"]], [2, 1, 2]);
    let file = window.ask("conversation.file", json!({"run_id": "r", "file": "a.py"}));
    assert_eq!(file["diffs"][0]["edits"]["lines"], json!([["removed", "x"], ["added", "y"], ["added", "z"]]));
    assert_eq!(file["is_checked"], false);
}

#[test]
fn a_session_s_runs_read_as_one_conversation() {
    let window = Window::new();
    let chat = |run_id, start, session_id: &str, text: &str| {
        let answer = json!({"type": "run.finished", "output": text.to_uppercase()});
        run(run_id, start, json!([{"type": "run.started", "session_id": session_id, "input": text}, answer]))
    };
    window
        .add("chat.jsonl", &[chat("b", 0, "s", "one"), chat("x", 5, "S", "other"), chat("a", 10, "s", "two")].concat());
    assert_eq!(lines(&window, &scope("a", "steps", 1)), ["one", "ONE", "two", "TWO"]);
}

#[test]
fn a_huge_message_is_cut_and_gives_more_on_request() {
    let window = Window::new();
    let text = "word ".repeat(100_000);
    window.add("run.jsonl", &run("r", 0, json!([{"type": "run.started", "input": text}])));
    let first = &rows(&window, &scope("r", "steps", 1))[0]["content"]["prompt"];
    assert!(first["is_cut"] == true && first["text"].as_str().unwrap().len() < 10_000);
    let request = json!({"run_id": "r", "event": first["event"], "reasoning": false, "bytes": 1_000_000});
    let whole = window.ask("conversation.words", request);
    assert!(whole["is_cut"] == false && whole["text"] == text.trim());
}
