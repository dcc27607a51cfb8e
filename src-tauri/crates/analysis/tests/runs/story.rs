use rastro_analysis::{explain, story};
use serde_json::json;

use crate::trace::{Trace, trace};

fn told(trace: &Trace) -> String {
    explain(&trace.run()).story
}

#[test]
fn a_healthy_run_tells_its_size_and_its_slowest_step() {
    let trace = trace()
        .ok("read_file", json!({}))
        .tool("render", json!({}), json!({"t": 7.2}))
        .and(json!([{"type": "run.finished", "t": 8}]));
    assert_eq!(
        told(&trace),
        "The run succeeded in 8 seconds, with 2 tool calls. The slowest step was render, at 4.2 seconds."
    );
}

#[test]
fn a_blind_retry_is_one_sentence_that_leads_to_both_calls() {
    let trace = trace().fails("send_invoice", json!({}), "timeout").ok("send_invoice", json!({})).finished("succeeded");
    let text = "send_invoice timed out after 1 second and may have taken effect; a second attempt seems to have done it again without checking.";
    assert!(told(&trace).starts_with(text), "{}", told(&trace));
    let links: Vec<_> =
        story(&trace.run()).into_iter().filter_map(|phrase| Some((phrase.text, phrase.call?))).collect();
    assert_eq!(links, [("send_invoice".into(), 0), ("a second attempt".into(), 1)]);
}

#[test]
fn a_failed_run_tells_its_last_failure_and_its_reason() {
    let trace = trace()
        .fails("fetch", json!({}), "rate_limited")
        .and(json!([{"type": "run.finished", "status": "failed", "reason": "no rates"}]));
    assert_eq!(told(&trace), "fetch failed with rate_limited after 1 second. The run failed (no rates).");
}

#[test]
fn a_pause_inside_a_call_does_not_make_it_the_slowest() {
    let trace = Trace::of(json!([
        {"type": "model.succeeded", "call_id": "m", "duration_ms": 5000}, {"type": "tool.requested", "call_id": "c"},
        {"type": "approval.requested", "call_id": "c"},
        {"type": "approval.decided", "call_id": "c", "decision": "denied", "role": "editor", "t": 62},
        {"type": "run.finished", "status": "cancelled", "t": 63},
    ]));
    let explained = explain(&trace.run());
    assert_eq!((explained.slowest_call.as_deref(), explained.stopped_by.as_deref()), (Some("m"), Some("editor")));
    assert_eq!(
        explained.story,
        "The run waited 1 minute for the editor, who denied the request. It was stopped by the editor."
    );
}

#[test]
fn a_search_that_found_nothing_is_no_trouble() {
    let no_match = json!({"error_class": "exit", "output": {"exit_code": 1}});
    let explained = explain(&trace().tool("shell", json!({"cmd": "rg todo"}), no_match).finished("succeeded").run());
    assert_eq!(explained.story, "The run succeeded in 3 seconds, with 1 tool call.");
    assert_eq!((explained.failed_calls, explained.first_wrong_call), (vec!["c1".to_owned()], None));
}

fn session() -> Trace {
    Trace::of(json!([{"type": "run.started", "input": "## Round\ntotals."}]))
        .fails("Read", json!({"file_path": "totals.py"}), "missing")
        .ok("Read", json!({"file_path": "total.py"}))
        .ok("Edit", json!({"file_path": "total.py", "old_string": "a", "new_string": "b\nc"}))
}

fn answered(trace: Trace, answer: &str) -> String {
    told(&trace.and(json!([{"type": "run.finished", "inferred": true, "output": answer, "cost_usd": 2.391}])))
}

#[test]
fn a_session_tells_its_four_answers_and_neither_a_mended_slip_nor_a_success() {
    assert_eq!(
        answered(session().shell("npm run build", 1).shell("npm run build", 1), "The build still fails."),
        "Asked: \"Round totals\". Changed total.py (+2 −1). npm run build failed on its last 2 tries. \
         Ended with an answer after 11 seconds, for $2.39."
    );
}

#[test]
fn a_log_that_is_over_at_a_tool_call_did_not_end_with_an_answer() {
    let cut = session().fails("book_seat", json!({}), "full").and(json!([{"type": "run.finished", "inferred": true}]));
    assert!(told(&cut).contains("Ended at book_seat, with no answer"), "{}", told(&cut));
    assert!(cut.run().findings[0].message.contains("and the run ended with no answer"));
}

#[test]
fn a_part_of_the_tests_does_not_pass_for_the_whole() {
    let story = answered(session().shell("go test ./...", 1).shell("go test ./cart", 0), "One package still fails.");
    assert!(
        story.contains("The last test passed. The wider go test ./... had failed, and was not run again."),
        "{story}"
    );
    let story = answered(session().shell("go test ./cart", 1).shell("go test ./...", 0), "Done.");
    assert!(story.contains("The last test passed. Ended"), "{story}");
}
