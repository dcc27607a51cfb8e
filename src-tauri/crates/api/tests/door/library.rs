//! Opening logs, dialogs, the examples, and cancelling.

use rastro_engine::ErrorCode;
use serde_json::json;

use crate::{Window, tool_call};

#[test]
fn a_load_tells_its_run_and_what_it_skipped() {
    let window = Window::new();
    let [start, end] = tool_call(Some("a"), "read", 1);
    let loaded = window.add("run.jsonl", &[start, json!({ "type": "tool.failed", "at": "soon" }), end]);
    assert_eq!(loaded["run_id"], "r");
    assert_eq!(window.ask("library.status", json!({}))["skipped"], 1);
    assert_eq!(window.ask("library.skipped_lines", json!({}))[0]["line"], 2);

    let failed = window.drop_file(&window.path("missing.jsonl"));
    assert!(failed["error"].as_str().unwrap().contains("missing.jsonl"), "{failed}");
    assert_eq!(window.ask("library.run_count", json!({})), 1);
}

#[test]
fn the_examples_leave_the_library_alone_until_a_log_is_dropped() {
    let window = Window::new();
    window.ask("library.show_examples", json!({ "shown": true }));
    assert!(window.ask("library.run_count", json!({})).as_u64() > Some(1));
    window.ask("sources.status", json!({}));
    assert!(!window.path("library").exists());

    window.add("run.jsonl", &tool_call(Some("a"), "read", 1));
    assert_eq!(window.ask("library.status", json!({}))["shows_examples"], false);
    assert_eq!(window.ask("library.run_count", json!({})), 1);
}

#[test]
fn a_save_dialog_suggests_a_plain_name_and_may_be_dismissed() {
    let window = Window::new();
    window.add("run.jsonl", &[json!({ "type": "run.started", "at": "2026-03-02T10:00:00Z", "run_id": "../a b" })]);
    let export = || window.ask("run.export", json!({ "run_id": "../a b" }));
    assert_eq!(export(), json!(null));
    assert_eq!(*window.host.suggested_name.lock(), "..-a-b.zip");

    window.host.picked.lock().push(window.path("run.zip"));
    assert_eq!(export(), json!(window.path("run.zip")));
    assert!(window.path("run.zip").exists());
}

#[test]
fn a_refused_rules_file_leaves_the_earlier_rules() {
    let window = Window::new();
    window.add("run.jsonl", &tool_call(Some("a"), "read", 1));
    let load = |text: &str| {
        std::fs::write(window.path("rules.toml"), text).unwrap();
        window.host.picked.lock().push(window.path("rules.toml"));
        window.ask_with(0, "checks.load_rules", json!({}))
    };
    load("[[rule]]\nname = \"no reads\"\ncalls = \"tool:read\"\nwithin = [\"src/**\"]\n").unwrap();
    assert_eq!(load("[[rule").unwrap_err().code, ErrorCode::Invalid);
    assert_eq!(window.ask("checks.findings", json!({ "run_id": "r" }))["rules"]["applied"], 1);
}

#[test]
fn long_work_can_be_cancelled_and_asked_for_again() {
    let window = Window::new();
    let mut call = tool_call(Some("a"), "read", 1);
    call[1]["type"] = json!("tool.failed");
    window.add("run.jsonl", &call);
    let mut change = window.ask("library.settings", json!({}));
    change["findings"]["off"] = json!(["repeated-call"]);
    let requests = [
        ("run.row", json!({ "run_id": "r" })),
        ("review.overview", json!({ "filter": "calls(name:read)>0" })),
        ("review.failures", json!({ "filter": "" })),
        ("search.export_events", json!({ "scope": { "filter": "" } })),
        ("checks.change_settings", json!({ "shown": window.ask("library.settings", json!({})), "change": change })),
    ];
    for (ticket, (name, request)) in (1..).zip(requests) {
        let to = window.path(name);
        window.ask("library.cancel", json!({ "ticket": ticket }));
        *window.host.picked.lock() = vec![to.clone()];
        let stopped = window.ask_with(ticket, name, request.clone());
        assert_eq!(stopped.map_err(|error| error.code), Err(ErrorCode::Cancelled), "{name}");
        assert!(!to.exists());
        assert_eq!(window.ask("library.status", json!({}))["loading"], json!(null));
        *window.host.picked.lock() = vec![to];
        window.ask(name, request);
    }
}

#[test]
fn a_wrong_request_is_an_error() {
    let window = Window::new();
    assert_eq!(window.ask_with(0, "run.nothing", json!({})).unwrap_err().code, ErrorCode::NotFound);
    assert!(window.ask_with(0, "run.row", json!({})).unwrap_err().message.contains("run_id"));
}
