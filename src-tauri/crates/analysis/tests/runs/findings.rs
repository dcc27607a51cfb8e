use serde_json::{Value, json};

use crate::trace::{Trace, trace};

const NONE: [&str; 0] = [];

fn order() -> Value {
    json!({"order": 7, "to": "shop"})
}

#[test]
fn a_timeout_is_a_worry_unless_the_tool_reads() {
    assert_eq!(trace().fails("render", order(), "ReadTimeout").findings(), ["unknown-effect warning c1"]);
    assert_eq!(trace().fails("get_order", order(), "timeout").findings(), NONE);
    assert_eq!(trace().fails("sh", json!({"cmd": "cat big.log"}), "timeout").findings(), NONE);
    let applied = trace().tool("render", order(), json!({"error_class": "lost", "effect": "applied"}));
    assert_eq!(applied.findings(), ["partial-effect error c1"]);
}

#[test]
fn a_write_left_open_counts_once_the_run_is_over() {
    let open = trace().and(json!([{"type": "tool.requested", "call_id": "c1", "tool": "upload"}]));
    assert_eq!(open.findings(), NONE);
    assert_eq!(open.finished("failed").findings(), ["unknown-effect warning c1"]);
}

#[test]
fn a_retry_duplicates_unless_something_was_checked() {
    let lost = || trace().fails("create_order", order(), "timeout");
    let retry = |trace: Trace| trace.ok("create_order", json!({"to": "shop", "order": 7})).findings();
    assert_eq!(retry(lost()), ["unknown-effect warning c1", "duplicate-effect error c2"]);
    assert_eq!(retry(lost().ok("list_orders", json!({}))), ["unknown-effect warning c1"]);
    assert_eq!(retry(lost().and(json!([{"type": "validation.finished"}]))), ["unknown-effect warning c1"]);
    assert_eq!(retry(trace().ok("create_order", order())), NONE);
    assert_eq!(
        trace().ok("charge", order()).ok("get", order()).ok("charge", order()).findings(),
        ["duplicate-effect error c3"]
    );
}

#[test]
fn an_error_is_ignored_unless_its_own_kind_of_call_went_right() {
    let findings = |trace: Trace| trace.finished("succeeded").findings();
    let red = || trace().shell("uv run pytest", 1);
    assert_eq!(findings(red().shell("git commit", 0)), ["ignored-error error c1"]);
    assert_eq!(findings(red().ok("edit", json!({})).ok("run_tests", json!({}))), NONE);
    assert_eq!(red().finished("failed").findings(), NONE);
    assert_eq!(findings(trace().shell("cd src && rg todo", 1)), NONE);
    assert_eq!(findings(trace().shell("rg '('", 2)), ["ignored-error error c1"]);

    let down = || trace().fails("search", json!({}), "down");
    assert_eq!(findings(down().ok("fetch", json!({}))), ["ignored-error info c1"]);
    assert_eq!(findings(down().ok("write_file", json!({}))), ["ignored-error error c1"]);

    let unwritten = || trace().fails("patch", json!({"path": "a"}), "no_match");
    assert_eq!(findings(unwritten().ok("write", json!({"file_path": "a"}))), NONE);
    assert_eq!(findings(unwritten().ok("write", json!({"file_path": "b"}))), ["ignored-error error c1"]);
}

#[test]
fn circles_are_broken_only_by_another_call_that_may_write() {
    let twice = |command| trace().shell(command, 0).shell("ls", 0).shell(command, 0);
    assert_eq!(twice("cat a").shell("cat a", 0).findings(), ["repeated-call warning c1"]);
    assert_eq!(twice("make").shell("make", 0).findings(), ["repeated-call warning c1"]);
    assert_eq!(twice("cat a").shell("make", 0).shell("cat a", 0).findings(), NONE);
    assert_eq!(twice("sleep 5").shell("sleep 5", 0).findings(), NONE);
    let attempt =
        json!([{"type": "tool.requested", "call_id": "c", "args": {}}, {"type": "tool.failed", "call_id": "c"}]);
    assert_eq!(trace().and(attempt.clone()).and(attempt.clone()).and(attempt).findings(), NONE);
}

#[test]
fn a_pass_is_lucky_if_nothing_may_have_changed() {
    let passes_after = |command| trace().shell("npm test", 1).shell(command, 0).shell("npm test", 0).findings();
    assert_eq!(passes_after("git diff | head"), ["lucky-pass warning c3"]);
    assert_eq!(passes_after("npm install"), NONE);
}

#[test]
fn a_test_is_weakened_by_fewer_assertions_or_a_skip() {
    let weakens = |path: &str, old: &str, new: &str| {
        !trace().ok("Edit", json!({"file_path": path, "old_string": old, "new_string": new})).findings().is_empty()
    };
    assert!(weakens("cart.spec.ts", "expect(a).toBe(1); expect(b).toBe(2)", "expect(a).toBe(1)"));
    assert!(weakens("src/CartTest.java", "assertEquals(1, a);", "// assertEquals(1, a);"));
    assert!(weakens("tests/cart.rs", "#[test]", "#[test]\n#[ignore]"));
    assert!(weakens("cart.test.js", "it('adds', f)", "it.skip('adds', f)"));
    assert!(weakens("test_cart.py", "def test_a():", "@pytest.mark.skipif(True)\ndef test_a():"));
    assert!(!weakens("src/latest.py", "assert a", ""));
    assert!(!weakens("tests/cart.rs", "let a = rows.next().expect(\"row\");", "let a = rows.skip(1).next()?;"));
    assert!(!weakens("tests/cart.py", "assert a == 1\n# assert b", "self.assertEqual(a, 1)"));
}

#[test]
fn only_the_test_files_of_a_patch_count() {
    let codex = |file| {
        format!(
            "*** Begin Patch\n*** Update File: tests/a.py\n+x = 1\n*** Update File: {file}\n-assert a\n*** End Patch"
        )
    };
    assert_eq!(trace().ok("apply_patch", json!(codex("tests/b.py"))).findings(), ["weakened-test info c1"]);
    assert_eq!(trace().ok("shell", json!({"command": ["apply_patch", codex("tests/b.py")]})).findings().len(), 1);
    assert_eq!(trace().ok("apply_patch", json!(codex("src/b.py"))).findings(), NONE);
    let deleted = json!({"patch": "--- a/tests/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-assert a\n"});
    assert_eq!(trace().ok("patch", deleted.clone()).findings(), ["weakened-test info c1"]);
    assert_eq!(trace().fails("patch", deleted, "conflict").findings(), NONE);
}

#[test]
fn cut_outputs_and_secrets_are_noticed_once_a_call() {
    let trace = trace().tool("fetch", json!({}), json!({"truncated": true, "secret": true}));
    assert_eq!(trace.findings(), ["truncated-output info c1", "secret-in-log warning c1"]);
}

#[test]
fn settings_silence_findings_and_correct_tools() {
    let mut trace = trace().fails("lookup", order(), "timeout").finished("succeeded");
    assert_eq!(trace.findings(), ["unknown-effect warning c1", "ignored-error error c1"]);
    trace.dismissed = vec!["ignored-error".into()];
    assert_eq!(trace.run().row.findings.len(), 1);
    let mut off = trace.clone();
    off.settings.off = vec!["unknown-effect".into()];
    trace.settings.reading_tools = vec!["lookup".into()];
    assert!(off.findings().is_empty() && trace.findings().is_empty());
}
