use rastro_analysis::call_row;
use rastro_model::{RunStatus, TimeSplit};
use serde_json::{Value, json};

use crate::trace::Trace;

/// The tree, a call a line: depth, kind, id, attempt, name, status and seconds.
fn tree(events: Value) -> Vec<String> {
    let run = Trace::of(events).run();
    let line = |&index: &u32| {
        let call = run.call(index);
        let (indent, name, seconds) = (">".repeat(call.depth as usize), call.label(), call.duration_ms() / 1000);
        format!("{indent}{} {}#{} {name} {} {seconds}", call.kind, call.call_id, call.attempt, call.status)
    };
    run.tree.iter().map(line).collect()
}

#[test]
fn a_start_after_an_ending_opens_the_next_attempt() {
    let calls = tree(json!([
        {"type": "tool.requested", "call_id": "c"}, {"type": "tool.failed", "call_id": "c", "tool": "upload"},
        {"type": "tool.requested", "call_id": "c"}, {"type": "model.requested", "call_id": "m", "parent_id": "c"},
        {"type": "tool.succeeded", "call_id": "c"},
    ]));
    assert_eq!(calls, ["tool c#1 upload failed 1", "tool c#2 upload succeeded 2", ">model m#1 m unfinished 1"]);
}

#[test]
fn overlapping_attempts_are_told_apart_by_number() {
    let calls = tree(json!([
        {"type": "tool.requested", "call_id": "c", "attempt": 1}, {"type": "tool.requested", "call_id": "c", "attempt": 2},
        {"type": "tool.succeeded", "call_id": "c"}, {"type": "tool.failed", "call_id": "c", "attempt": 1},
    ]));
    assert_eq!(calls, ["tool c#1 c failed 3", "tool c#2 c succeeded 1"]);
}

#[test]
fn lines_of_one_instant_pair_in_either_order() {
    let (start, end) = (
        json!({"type": "tool.requested", "call_id": "c", "t": 5}),
        json!({"type": "tool.failed", "call_id": "c", "t": 5}),
    );
    for [first, second] in [[&start, &end], [&end, &start]] {
        assert_eq!(tree(json!([first, second])), ["tool c#1 c failed 0"]);
        let retried = json!([{"type": "tool.requested", "call_id": "c"}, first, second, {"type": "tool.succeeded", "call_id": "c", "t": 7}]);
        assert_eq!(tree(retried), ["tool c#1 c failed 5", "tool c#2 c succeeded 2"]);
    }
}

#[test]
fn a_duration_gives_the_start_and_the_order() {
    let calls = tree(json!([
        {"type": "tool.failed", "call_id": "c", "duration_ms": 1000, "t": 3},
        {"type": "tool.succeeded", "call_id": "c", "duration_ms": 2000, "t": 5},
        {"type": "model.succeeded", "call_id": "m", "duration_ms": 6000, "t": 6},
    ]));
    assert_eq!(calls, ["model m#1 m succeeded 6", "tool c#1 c failed 1", "tool c#2 c succeeded 2"]);
}

#[test]
fn calls_without_ids_pair_by_name() {
    let calls = tree(json!([
        {"type": "tool.requested", "tool": "a"}, {"type": "tool.requested", "tool": "b"},
        {"type": "tool.failed", "tool": "b"}, {"type": "tool.succeeded"},
    ]));
    assert_eq!(calls, ["tool tool-1#1 a succeeded 3", "tool tool-2#1 b failed 1"]);
}

#[test]
fn rings_and_orphans_go_to_the_top_and_a_node_is_the_first_parent() {
    let start = |kind: &str, id: &str, parent: &str| json!({"type": kind, "call_id": id, "parent_id": parent, "t": 0});
    let calls = tree(json!([
        start("tool.requested", "under", "a"),
        start("tool.requested", "a", "b"),
        start("tool.requested", "b", "a"),
        start("tool.requested", "x", "x"),
        start("node.started", "x", "gone"),
        start("model.requested", "m", "x"),
    ]));
    let shape: Vec<_> = calls.iter().map(|line| line.split('#').next().unwrap()).collect();
    assert_eq!(shape, ["tool a", ">tool under", "tool b", "node x", ">tool x", ">model m"]);
}

#[test]
fn a_very_deep_tree_needs_no_stack() {
    let start = |depth: u32| json!({"type": "agent.started", "call_id": depth + 1, "parent_id": depth});
    assert_eq!(Trace::of((0..20_000).map(start).collect()).run().calls[19_999].depth, 19_999);
}

#[test]
fn a_pause_is_never_a_tool_s_latency() {
    let run = Trace::of(json!([
        {"type": "tool.requested", "call_id": "c", "t": 0}, {"type": "auth.requested", "call_id": "c", "t": 1},
        {"type": "approval.requested", "call_id": "a", "t": 3}, {"type": "auth.completed", "call_id": "c", "t": 5},
        {"type": "approval.decided", "call_id": "a", "decision": "Approved", "t": 9},
        {"type": "tool.succeeded", "call_id": "c", "t": 10}, {"type": "note", "t": 12},
    ]))
    .run();
    assert_eq!(
        run.row.time_ms,
        Some(TimeSplit { tool: 2000, auth: 2000, approval: 6000, other: 2000, model: 0, user: 0 })
    );
    assert_eq!(run.call(1).parent, Some(0));
}

#[test]
fn a_resume_reopens_a_finished_run() {
    let finished = Trace::default().finished("failed");
    assert_eq!(finished.run().row.status, RunStatus::Failed);
    let resumed = finished.and(json!([{"type": "run.resumed"}]));
    assert_eq!(resumed.run().row.status, RunStatus::Unfinished);
    assert_eq!(resumed.and(json!([{"type": "auth.requested"}])).run().row.status, RunStatus::Waiting);
}

#[test]
fn an_untimed_run_shows_no_times() {
    let run =
        Trace::of(json!([{"type": "tool.requested", "untimed": true}, {"type": "tool.succeeded", "untimed": true}]))
            .run();
    assert_eq!((run.row.started_at, run.row.duration_ms, run.row.time_ms), (None, None, None));
    assert_eq!((call_row(&run, 0).started_at, call_row(&run, 0).duration_ms), (None, None));
}
