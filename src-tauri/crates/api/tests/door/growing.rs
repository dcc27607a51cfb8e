//! What the window holds on to stays good while a run grows.

use serde_json::{Value, json};

use crate::{Window, tool_call};

fn span(id: u64, parent: u64, name: &str, second: u64) -> Value {
    let nanos = |second: u64| ((1_772_445_600 + second) * 1_000_000_000).to_string();
    let parent = if parent == 0 { String::new() } else { format!("{parent:016x}") };
    let span = json!({
        "traceId": "ab".repeat(16), "spanId": format!("{id:016x}"), "parentSpanId": parent, "name": name,
        "startTimeUnixNano": nanos(second), "endTimeUnixNano": nanos(60 - second),
    });
    json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": [span] }] }] })
}

fn row<'a>(rows: &'a [Value], name: &str) -> &'a Value {
    rows.iter().rfind(|row| row["name"] == name).unwrap()
}

#[test]
fn calls_events_and_folds_stay_when_a_parent_span_comes_last() {
    let window = Window::new();
    let mut spans = vec![span(4, 3, "inner", 4), span(3, 2, "outer", 3)];
    let run_id = window.add("trace.jsonl", &spans)["run_id"].take();
    let before = window.timeline(&run_id, &[]);
    let (outer, inner) = (&row(&before, "outer")["call"], &row(&before, "inner")["call"]);
    let detail = || window.ask("run.call_detail", json!({ "run_id": run_id, "call": inner, "messages": 1 }));
    let events = detail()["events"].take();

    spans.extend([span(2, 1, "parent", 2), span(1, 0, "root", 1)]);
    window.add("trace.jsonl", &spans);

    let after = window.timeline(&run_id, &[outer]);
    assert_eq!(row(&after, "outer")["parent"], row(&after, "parent")["call"]);
    assert_eq!((&row(&after, "outer")["call"], &row(&after, "outer")["is_folded"]), (outer, &json!(true)));
    assert_eq!((&detail()["call"]["name"], &detail()["events"]), (&json!("inner"), &events));
    let event = window.ask("run.event_detail", json!({ "run_id": run_id, "event": events[0] }));
    assert_eq!(&event["call"]["call"], inner);
}

#[test]
fn calls_that_share_a_call_id_or_have_none_keep_ids_of_their_own() {
    let window = Window::new();
    let calls = [(Some("c"), "first", 10), (Some("c"), "again", 11), (None, "bare", 12), (None, "bare too", 13)];
    window.add("late.jsonl", calls.map(|(call_id, tool, second)| tool_call(call_id, tool, second)).as_flattened());
    let before = window.timeline(&json!("r"), &[]);

    window.add("early.jsonl", [tool_call(None, "early", 1), tool_call(Some("d"), "earlier", 0)].as_flattened());

    assert_eq!(window.timeline(&json!("r"), &[]).len(), before.len() + 2);
    for (_, name, _) in calls {
        let request = json!({ "run_id": "r", "call": row(&before, name)["call"], "messages": 1 });
        assert_eq!(window.ask("run.call_detail", request)["call"]["name"], name);
    }
}

#[test]
fn a_followed_file_shows_what_it_gains() {
    let window = Window::new();
    window.add("run.jsonl", &tool_call(Some("a"), "read", 1));
    window.ask("sources.set_follow", json!({ "on": true }));
    assert_eq!(window.ask("sources.status", json!({}))["following"].as_array().unwrap().len(), 1);

    let [start, end] = tool_call(Some("b"), "write", 2);
    let earlier = std::fs::read_to_string(window.path("run.jsonl")).unwrap();
    std::fs::write(window.path("run.jsonl"), format!("{earlier}{start}\n{end}\n")).unwrap();

    let is_told = || window.changes.recv_timeout(std::time::Duration::from_secs(60)).is_ok();
    while !window.timeline(&json!("r"), &[]).iter().any(|row| row["name"] == "write") {
        assert!(is_told());
    }
}
