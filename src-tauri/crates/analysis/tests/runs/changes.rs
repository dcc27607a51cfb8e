use rastro_analysis::files_changed;
use serde_json::{Value, json};

use crate::trace::{Trace, trace};

/// Each change as `kind path +added -removed`.
fn changes(trace: Trace) -> Vec<String> {
    let lines = |lines: Option<u32>| lines.map_or("?".into(), |lines| lines.to_string());
    let changes = trace.run().changes.into_iter();
    changes.map(|it| format!("{} {} +{} -{}", it.kind, it.path, lines(it.added), lines(it.removed))).collect()
}

fn of(tool: &str, args: Value) -> Vec<String> {
    changes(trace().ok(tool, args))
}

#[test]
fn every_kind_of_editing_tool_gives_its_lines() {
    let edit = json!({"filePath": "a", "oldString": "x\nkept", "newString": "y\nz\nkept"});
    assert_eq!(of("edit", edit), ["edited a +2 -1"]);
    let edits = json!({"file_path": "a", "edits": [{"old_string": "x", "new_string": "y"}, {"old_string": "p", "new_string": ""}]});
    assert_eq!(of("MultiEdit", edits), ["edited a +1 -2"]);
    assert_eq!(of("Write", json!({"file_path": "a", "content": "x\ny\n"})), ["written a +2 -?"]);
    assert_eq!(of("file_editor", json!({"command": "create", "path": "a", "file_text": "x"})), ["created a +1 -0"]);
    assert_eq!(of("file_editor", json!({"command": "insert", "path": "a", "new_str": "x"})), ["edited a +1 -0"]);
    assert_eq!(of("delete_file", json!({"path": "a"})), ["deleted a +? -?"]);
}

#[test]
fn a_path_alone_is_no_change() {
    assert!(of("str_replace_editor", json!({"command": "view", "path": "a"})).is_empty());
    for tool in ["Read", "upload_file", "create_directory", "publish", "delete_route"] {
        assert!(of(tool, json!({"path": "a"})).is_empty(), "{tool}");
    }
    assert!(changes(trace().fails("Write", json!({"file_path": "a", "content": "x"}), "denied")).is_empty());
}

#[test]
fn a_removed_line_that_starts_with_two_dashes_is_no_heading() {
    let patch = "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,1 @@\n--- a comment\n+++ i\n select\n\
                 diff --git a/n b/n\nnew file mode 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n";
    assert_eq!(of("apply_diff", json!({"diff": patch})), ["edited q.sql +1 -1", "created n +1 -0"]);
}

#[test]
fn a_patch_counts_inside_a_script_that_applies_it() {
    let patch = "*** Begin Patch\n*** Update File: a\n@@\n--- old\n+\"new\"\n*** End Patch";
    let script = format!("await tools.apply_patch({});", json!(patch));
    assert_eq!(of("exec", json!({"input": script})), ["edited a +1 -1"]);
    assert_eq!(of("shell", json!({"cmd": format!("apply_patch <<'E'\n{patch}\nE")})), ["edited a +1 -1"]);
    assert!(of("shell", json!({"cmd": format!("cat <<'E'\n{patch}\nE")})).is_empty());
}

#[test]
fn the_result_s_word_goes_before_the_arguments() {
    let stated = json!({"changes": [{"path": "a", "change": "edited", "diff": "@@ -1 +1 @@\n-x\n+y\n z"}]});
    let trace = trace().tool("Write", json!({"file_path": "a", "content": "y\nz\n"}), stated);
    assert_eq!(changes(trace), ["edited a +1 -1"]);
}

#[test]
fn a_shell_changes_only_the_files_that_it_names() {
    let trace = trace().shell("echo a > n.txt; echo b >> n.txt", 0).shell("make fmt 2>/dev/null", 0).shell("x > y", 1);
    assert_eq!(changes(trace), ["written n.txt +? -?"]);
}

#[test]
fn two_spellings_of_a_path_are_one_file() {
    let trace = Trace::of(json!([{"type": "run.started", "cwd": "/shop"}]));
    let trace = ["/shop/a", "./a", "a"].iter().fold(trace, |trace, path| trace.ok("Write", json!({"path": path})));
    assert_eq!(files_changed(&trace.run()), 1);
}
