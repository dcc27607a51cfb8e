//! Pauses away from the recorded cases: refusals, partial answers, and decisions that the log lacks.

use rastro_engine::Listing;
use serde_json::{Value, json};

use crate::{Library, Span, recording, request, span};

const IDS: [&str; 2] = ["0123456789abcdef0123456789abcdef", "fedcba9876543210fedcba9876543210"];

fn graph(trace: &str, at: f64, input: Value) -> Span {
    span(&format!("{trace}/{trace}"), "shop", [at, at + 5.0], json!({"input.value": input, "session.id": "thread"}))
}

fn node(trace: &str, name: &str, at: f64) -> Span {
    let metadata = json!({"langgraph_node": name, "langgraph_step": 1});
    span(&format!("{trace}/{trace}/{trace}-{name}"), name, [at + 1.0, at + 4.0], json!({"metadata": metadata}))
}

fn interrupted(span: Span, value: &str, id: &str) -> Span {
    let message = format!("(Interrupt(value={value}, id='{id}'),)");
    span.event("exception", json!({"exception.type": "GraphInterrupt", "exception.message": message}))
}

fn resume(value: Value) -> Value {
    json!({"resume": value, "goto": []})
}

/// In one file, and by separate adds in either order.
fn each_way(traces: &[String]) -> [Library; 3] {
    [Library::of(&[traces.concat()]), Library::of(traces), Library::of(&traces.iter().rev().collect::<Vec<_>>())]
}

#[test]
fn an_interrupt_that_its_resume_leaves_open_is_one_approval() {
    let ask = |trace, name, at, id| interrupted(node(trace, name, at), "'ok?'", id);
    let traces = [
        request("", &[graph("t1", 0.0, json!("Go")), ask("t1", "legal", 0.0, IDS[0]), ask("t1", "money", 0.1, IDS[1])]),
        request(
            "",
            &[
                graph("t2", 10.0, resume(json!({IDS[0]: "yes"}))),
                node("t2", "legal", 10.0),
                ask("t2", "money", 10.1, IDS[1]),
            ],
        ),
        request("", &[graph("t3", 20.0, resume(json!({IDS[1]: "no"}))), node("t3", "money", 20.0)]),
    ];
    for library in each_way(&traces[..2]) {
        assert_eq!(library.approvals(), json!([["legal", "approved", "unused"], ["money", null, "pending"]]));
        assert_eq!(library.rows(Listing::Runs, "", "status"), json!([["waiting"]]));
    }
    for library in each_way(&traces) {
        assert_eq!(
            library.rows(Listing::Approvals, "", "decision wait_ms"),
            json!([["approved", 6000], ["denied", 15900]])
        );
        assert_eq!(library.rows(Listing::Runs, "", "status"), json!([["succeeded"]]));
    }
}

#[test]
fn a_tool_that_asks_from_inside_and_is_refused_never_ran() {
    let pay = |trace: &str, at: f64| {
        let pairs = json!({"openinference.span.kind": "TOOL", "input.value": {"amount": 9}});
        span(&format!("{trace}/{trace}-tools/{trace}-pay"), "pay", [at + 2.0, at + 3.0], pairs)
    };
    let paused = [
        graph("t1", 0.0, json!("Pay")),
        interrupted(node("t1", "tools", 0.0), "'Pay?'", IDS[0]),
        interrupted(pay("t1", 0.0), "'Pay?'", IDS[0]),
    ];
    for (answer, verdict, tool_calls) in [("no", "denied", 0), ("yes", "matched", 1)] {
        let resumed = [graph("t2", 10.0, resume(json!(answer))), node("t2", "tools", 10.0), pay("t2", 10.0)];
        for library in each_way(&[request("", &paused), request("", &resumed)]) {
            assert_eq!(
                library.rows(Listing::Approvals, "", "action args verdict"),
                json!([["pay", {"amount": 9}, verdict]])
            );
            assert_eq!(library.rows(Listing::Runs, "", "tool_calls"), json!([[tool_calls]]));
        }
    }
}

#[test]
fn an_approval_that_is_told_both_ways_is_one() {
    let told = |span: Span| span.event("approval.requested", json!({"action": "publish", "artifact_ref": "sha256:ab"}));
    let paused = [graph("t1", 0.0, json!("Go")), interrupted(told(node("t1", "review", 0.0)), "'Fine?'", IDS[0])];
    let again = told(node("t2", "review", 10.0))
        .event("approval.decided", json!({"decision": "approved", "actor": "editor-1"}));
    for library in each_way(&[request("", &paused), request("", &[graph("t2", 10.0, resume(json!(true))), again])]) {
        let rows = library.rows(Listing::Approvals, "", "action artifact_ref decision actor");
        assert_eq!(rows, json!([["publish", "sha256:ab", "approved", "editor-1"]]));
    }
}

#[test]
fn a_decision_that_the_log_lacks_is_never_guessed() {
    let text = recording("openai-agents-desk").replace("Tool execution was not approved.", "Ask again tomorrow.");
    let expected = json!([["issue_refund", "approved", "matched"], ["delete_account", null, "unrecorded"]]);
    assert_eq!(Library::of(&[text]).approvals(), expected);
}

#[test]
fn a_refusal_in_a_frameworks_fixed_words_is_a_denial() {
    let text = recording("adk-pipeline").replace("/p/1", "This tool call is rejected.");
    let library = Library::of(&[text]);
    assert_eq!(library.approvals(), json!([["publish_post", "denied", "denied"]]));
    assert_eq!(library.rows(Listing::Calls, "name:publish_post kind:tool", "status"), json!([]));
}

#[test]
fn a_call_id_that_a_model_uses_again_is_no_pause() {
    let chat = |id: &str, at: f64| {
        span(&format!("t/a/{id}"), "chat", [at, at + 1.0], json!({"gen_ai.operation.name": "chat"}))
    };
    let tool = |id: &str, at: f64| {
        let pairs = json!({"gen_ai.tool.name": "look", "gen_ai.tool.call.id": "call_0"});
        span(&format!("t/a/{id}"), "look", [at, at + 1.0], pairs)
    };
    let agent = span("t/a", "invoke_agent clerk", [0.0, 20.0], json!({"gen_ai.operation.name": "invoke_agent"}));
    let asked_twice = [agent.clone(), chat("m1", 1.0), tool("x1", 2.0), chat("m2", 3.0), tool("x2", 9.0)];
    assert_eq!(Library::of(&[request("", &asked_twice)]).approvals(), json!([]));
    let came_again = [agent, chat("m1", 1.0), tool("x1", 2.0), tool("x2", 9.0), chat("m2", 10.0)];
    let library = Library::of(&[request("", &came_again)]);
    assert_eq!(library.rows(Listing::Approvals, "", "action verdict wait_ms"), json!([["look", "matched", 6000]]));
}

#[test]
fn a_resume_with_no_pause_is_still_a_run() {
    let library = Library::of(&[request("", &[graph("t2", 10.0, resume(json!("yes"))), node("t2", "legal", 10.0)])]);
    assert_eq!((library.rows(Listing::Runs, "", "status"), library.approvals()), (json!([["succeeded"]]), json!([])));
}
