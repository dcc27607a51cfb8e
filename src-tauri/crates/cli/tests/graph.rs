//! `audit` and `graph`, on the examples.

use std::process::Command;

/// The exit status, standard output and standard error.
fn rastro(args: &str) -> (Option<i32>, String, String) {
    let home = tempfile::tempdir().unwrap();
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/examples/graph");
    let mut command = Command::new(env!("CARGO_BIN_EXE_rastro"));
    let done = command.args(args.split(' ')).current_dir(examples).env("RASTRO_HOME", home.path()).output().unwrap();
    (done.status.code(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

#[test]
fn the_status_of_an_audit_tells_sound_from_defective_from_unreadable() {
    assert_eq!(rastro("audit leak/grafo.json"), (Some(0), "No defects.\n".into(), String::new()));
    let (status, rows, _) = rastro("audit five-defects/graph.json --json");
    assert_eq!((status, rows.lines().count()), (Some(1), 5));
    let (status, _, error) = rastro("audit report/report.jsonl");
    assert!(status == Some(2) && error.contains("report.jsonl:2: not a graph"), "{error}");
}

#[test]
fn mermaid_draws_the_runs_that_have_a_matching_node() {
    let (_, all, _) = rastro("graph report --mermaid");
    let (_, troubled, _) = rastro("graph report --mermaid --where alert:red");
    assert_eq!((all.matches("flowchart").count(), troubled.matches("flowchart").count()), (3, 1));
    assert!(["report-week-09", "3 of 4", "lap 3 of 3", "not run"].iter().all(|text| troubled.contains(text)));
}
