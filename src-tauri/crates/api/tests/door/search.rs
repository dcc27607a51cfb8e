//! One search box for runs, calls, events and notes.

use serde_json::{Value, json};

use crate::{Window, tool_call};

/// The run `r`, which succeeded in spite of a failed call, and the failed run `other`.
fn two_runs() -> Window {
    let (window, mut failed) = (Window::new(), tool_call(Some("f"), "send", 2));
    (failed[1]["type"], failed[1]["reply"]) = (json!("tool.failed"), Value::Null);
    let ended = |run_id, status| json!({"type": "run.finished", "at": "2026-03-02T10:01:00Z", "run_id": run_id, "status": status});
    let endings = [ended("r", "succeeded"), ended("other", "failed")];
    window.add("log.jsonl", &[tool_call(Some("ok"), "read", 1), failed, endings].concat());
    window
}

#[test]
fn events_are_found_by_what_their_call_is_and_by_null() {
    let window = two_runs();
    let types = |filter: &str| {
        let request = json!({"scope": {"run_id": "r", "filter": filter}, "page": {"start": 0, "count": 9}});
        let mut page = window.ask("search.events", request.clone());
        while page["is_counting"] == true {
            page = window.ask("search.events", request.clone());
        }
        let pieces = |row: &Value| serde_json::from_value::<Vec<String>>(row["event_type"].clone()).unwrap().concat();
        page["rows"].as_array().unwrap().iter().map(pieces).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(types("kind:tool status:failed"), "tool.requested tool.failed");
    assert_eq!(types("-status:failed"), "tool.requested tool.succeeded run.finished");
    assert_eq!(types("reply:null"), "tool.failed");
}

#[test]
fn a_search_finds_calls_in_a_run_only_by_what_they_are() {
    let window = two_runs();
    let finds = |filter| window.ask("search.finds_calls", json!({"run_id": "r", "filter": filter}));
    assert_eq!(["status:failed", "run_id:other", "-labels.env:test"].map(finds), [true, false, false]);
}

#[test]
fn a_category_narrows_the_timeline_even_to_nothing() {
    let window = two_runs();
    let calls = |filter, category| {
        let scope = json!({"run_id": "r", "filter": filter, "category": category, "folded": false, "toggled": []});
        window.ask("run.timeline", json!({"scope": scope, "page": {"start": 0, "count": 9}}))["total"].as_u64().unwrap()
            - 1
    };
    assert_eq!([calls("", "model"), calls("read", "failed"), calls("labels.env:test", "failed")], [0, 0, 1]);
}

#[test]
fn no_matches_are_not_exported() {
    let window = two_runs();
    *window.host.picked.lock() = vec![window.path("out.jsonl")];
    let refusal = window.ask_with(0, "search.export_events", json!({"scope": {"filter": "nowhere"}})).unwrap_err();
    assert!(refusal.message.contains("nothing to export") && !window.path("out.jsonl").exists());
}

#[test]
fn notes_follow_the_search() {
    let window = two_runs();
    for (run_id, tag, text) in [("r", "slow", "Waited for ages"), ("other", "wrong", "Gave up")] {
        window.ask("review.add_note", json!({"run_id": run_id, "tag": tag, "text": text}));
    }
    let tags = |filter| {
        let page = window.ask("review.search_notes", json!({"filter": filter, "start": 0}));
        page["notes"].as_array().unwrap().iter().map(|note| note["tag"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let filters = ["", "status:failed", "tool:send", "ages", "-tag:slow", "nowhere"];
    assert_eq!(filters.map(tags), ["wrong slow", "wrong", "slow", "slow", "wrong", ""]);
}
