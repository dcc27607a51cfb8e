//! What spans and log records say besides their calls, and requests that are reported twice.

use rastro_engine::Listing;
use serde_json::{Value, json};

use crate::{Library, Span, attributes, nanos, request, span};

fn chat(path: &str, times: [f64; 2], mut more: Value) -> Span {
    more["gen_ai.operation.name"] = json!("chat");
    more["gen_ai.request.model"] = json!("gpt-4o");
    span(path, "chat", times, more)
}

fn counts() -> Value {
    json!({"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 7})
}

fn question() -> Value {
    json!({"gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "Count the pears"}]}]})
}

#[test]
fn a_request_has_the_messages_and_usage_of_whichever_report_holds_them() {
    let framework = request(
        "framework",
        &[span("t/root", "census", [0.0, 9.0], json!({})), chat("t/root/outer", [1.0, 3.0], question())],
    );
    for client in [chat("t/outer/inner", [1.1, 2.9], counts()), chat("own/inner", [1.1, 2.9], counts())] {
        let client = request("client", &[client]);
        for library in [Library::of(&[framework.clone() + &client]), Library::of(&[&client, &framework])] {
            assert_eq!(library.rows(Listing::Runs, "", "model_calls input_tokens"), json!([[1, 100]]));
            assert_eq!(library.rows(Listing::Calls, "kind:model input~pears", "output_tokens"), json!([[7]]));
        }
    }
}

#[test]
fn a_wrapper_from_another_add_is_no_second_call() {
    let (outer, inner) = (
        request("framework", &[chat("t/outer", [1.0, 3.0], counts())]),
        request("client", &[chat("t/outer/inner", [1.1, 2.9], counts())]),
    );
    for order in [[&outer, &inner], [&inner, &outer]] {
        assert_eq!(Library::of(&order).rows(Listing::Runs, "", "model_calls input_tokens"), json!([[1, 100]]));
    }
}

#[test]
fn equal_requests_side_by_side_both_count() {
    let library =
        Library::of(&[request("client", &[chat("one/a", [1.0, 3.0], counts()), chat("two/b", [1.1, 2.9], counts())])]);
    assert_eq!(library.rows(Listing::Runs, "", "input_tokens"), json!([[100], [100]]));
}

#[test]
fn a_log_record_joins_its_span_whenever_it_comes() {
    let record = json!({
        "traceId": "t", "spanId": "m", "timeUnixNano": nanos(2.0),
        "eventName": "gen_ai.client.inference.operation.details", "attributes": attributes(question()),
    });
    let logs = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [record, record]}]}]}).to_string() + "\n";
    let spans = request("", &[chat("t/m", [1.0, 3.0], counts())]);
    for library in [Library::of(&[logs.clone() + &spans]), Library::of(&[&logs, &spans]), Library::of(&[&spans, &logs])]
    {
        assert_eq!(library.rows(Listing::Calls, "input~pears", "call_id kind"), json!([["m", "model"]]));
        assert_eq!(
            library.rows(Listing::Events, "type:model.requested OR type:log.record has:input", "call_id")[0],
            json!(["m"])
        );
    }
}

#[test]
fn session_user_tags_metadata_and_scores_are_the_runs() {
    let about = json!({"session.id": "s1", "user.id": "u1", "tag.tags": ["beta"], "metadata": {"prompt": "v2", "ls_method": "x"}});
    let root = span("t/root", "census", [0.0, 9.0], about).event(
        "gen_ai.evaluation.result",
        json!({"gen_ai.evaluation.name": "relevance", "gen_ai.evaluation.score.value": 0.5}),
    );
    let rows = Library::of(&[request("", &[root])]).rows(Listing::Runs, "", "session_id labels scores");
    assert_eq!(
        rows,
        json!([["s1", {"thread": "s1", "user": "u1", "tags": ["beta"], "prompt": "v2"}, {"relevance": 0.5}]])
    );
}

#[test]
fn executors_are_nodes_and_building_a_workflow_is_no_run() {
    let spans = [
        span("b/build", "workflow.build", [0.0, 1.0], json!({})),
        span("t/run", "workflow.run", [2.0, 9.0], json!({"workflow.name": "census"})),
        span("t/run/e", "executor.process count", [3.0, 4.0], json!({"executor.id": "count"})),
    ];
    let library = Library::of(&[request("", &spans)]);
    assert_eq!(
        (library.rows(Listing::Runs, "", "name"), library.rows(Listing::Graph, "", "node")),
        (json!([["census"]]), json!([["count"]]))
    );
}

#[test]
fn claude_codes_wait_on_a_person_is_an_approval_inside_its_tool() {
    let tool = |decision: &str, source: &str| {
        let wait = span(
            "t/tool/wait",
            "claude_code.tool.blocked_on_user",
            [0.0, 60.0],
            json!({"decision": decision, "source": source}),
        );
        Library::of(&[request(
            "",
            &[span("t/tool", "claude_code.tool", [0.0, 61.0], json!({"tool_name": "Bash"})), wait],
        )])
    };
    assert_eq!(tool("accept", "user_temporary").approvals(), json!([["Bash", "approved", "matched"]]));
    assert_eq!(tool("reject", "user_reject").approvals(), json!([["Bash", "denied", "denied"]]));
    assert_eq!(tool("accept", "config").approvals(), json!([]));
}
