use serde_json::json;

use crate::trace::{Trace, trace};

const RED: &str = "FAILED tests/test_cart.py::test_sum\n1 failed, 3 passed in 0.2s\n";
const GREEN: &str = "4 passed in 0.2s\n";

fn checks(trace: &Trace) -> String {
    let checks = trace.run().checks;
    checks.iter().map(|check| format!("{} {}", check.kind, check.result)).collect::<Vec<_>>().join(", ")
}

fn went_wrong(trace: &Trace) -> Vec<bool> {
    trace.run().calls.iter().map(|call| call.went_wrong).collect()
}

#[test]
fn the_exit_code_decides_unless_it_was_hidden() {
    for (command, code, output, expected) in [
        ("pytest", 2, GREEN, "test failed"),
        ("cd api && pytest", 0, RED, "test passed"),
        ("pytest 2>&1 | tail -5", 0, RED, "test failed"),
        ("pytest || true", 0, GREEN, "test passed"),
        ("pytest; echo done", 0, "done", "test unknown"),
        ("pytest | grep FAILED", 1, "", "test unknown"),
        ("set -o pipefail; pytest | tail", 1, "", "test failed"),
        ("go build ./... 2>&1 | head", 0, "cart.go:4:2: undefined: sum", "build failed"),
        ("go test ./... | head", 0, &"ok  \tshop/cart\t0.1s\n".repeat(10), "test unknown"),
        ("python -m pytest", 1, "/usr/bin/python: No module named pytest", "test unknown"),
        ("pytest", 130, RED, "test unknown"),
    ] {
        assert_eq!(checks(&trace().prints(command, code, output)), expected, "{command}");
    }
}

#[test]
fn in_a_chain_the_output_tells_which_check_failed() {
    let chain = |code, output| checks(&trace().prints("ruff check . && pytest", code, output));
    assert_eq!(chain(0, ""), "lint passed, test passed");
    assert_eq!(chain(1, RED), "lint passed, test failed");
    assert_eq!(chain(1, "Found 2 errors."), "lint failed");
    assert_eq!(chain(1, ""), "lint unknown, test unknown");
    assert_eq!(checks(&trace().prints("make build && ./shop", 1, "no such order")), "build unknown");
}

#[test]
fn a_command_in_the_background_ends_with_its_poll() {
    let started = || trace().tool("exec", json!({"cmd": "pytest"}), json!({"background": true}));
    assert_eq!(checks(&started()), "test unknown");
    let ending = json!({"polls": "c1", "output": {"exit_code": 1, "text": RED}});
    let polled = started().tool("write_stdin", json!({"chars": ""}), ending.clone());
    assert_eq!((checks(&polled), went_wrong(&polled)), ("test failed".into(), vec![true, false]));
    assert_eq!(checks(&started().tool("write_stdin", json!({"chars": "\u{3}"}), ending)), "test unknown");
    assert_eq!(checks(&trace().ok("bash_command", json!({"keystrokes": "make\n"}))), "build unknown");
    let noticed = started().and(json!([{"type": "process.exited", "call_id": "c1", "exit_code": 0}]));
    assert_eq!(checks(&noticed), "test passed");
}

#[test]
fn an_error_in_words_went_wrong_unless_it_is_content() {
    let gives = |tool, args, text| went_wrong(&trace().tool(tool, args, json!({"output": text})))[0];
    assert!(gives("get_user", json!({"id": 7}), "Error: user not found"));
    assert!(gives("python", json!({"code": "1/0"}), "Traceback (most recent call last):"));
    assert!(gives("book", json!({}), r#"{"error": "sold out"}"#));
    assert!(gives("edit", json!({}), "Your proposed edit has introduced new syntax error(s)."));
    assert!(!gives("book", json!({}), r#"{"error": null, "seat": 4}"#));
    assert!(!gives("ask_expert", json!({}), "Error handling here is sound."));
    assert!(!gives("read_file", json!({"name": "a.log"}), "Error: locked"));
    assert!(!gives("shell", json!({"command": "tail a.log"}), "Error: locked"));
}
