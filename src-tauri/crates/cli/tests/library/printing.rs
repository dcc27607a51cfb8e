use std::io::Read;

use super::*;

fn place() -> Place {
    let place = Place::new();
    let events = [
        json!({"type": "run.started", "name": "=SUM(A1)", "labels": {"prompt": "v2"}}),
        json!({"type": "tool.requested", "call_id": "c1", "tool": "wipe\u{1b}[2J\u{9b}0m\u{202e}", "args": {"to": "ana@example.com"}}),
        json!({"type": "tool.failed", "call_id": "c1", "error_class": "-denied", "offset": -5}),
        json!({"type": "model.succeeded", "call_id": "m1", "model": "house", "usage": {"input_tokens": 9}}),
    ];
    place.write("log.jsonl", log("r1", events));
    place
}

#[test]
fn a_table_is_aligned_and_says_what_is_unpriced() {
    assert_eq!(
        place().ok(&["runs", "log.jsonl"]),
        "RUN  NAME      STATUS      STARTED                   DURATION  MODEL CALLS  TOOL CALLS      COST\n\
         r1   =SUM(A1)  unfinished  2026-03-02T10:00:00.000Z      3.0s            1           1  unpriced\n"
    );
}

#[test]
fn a_table_invents_no_time_for_a_log_with_none() {
    let place = Place::new();
    place.write("chat.json", r#"[{"role": "user", "content": "Go"}, {"role": "assistant", "content": "Done."}]"#);
    let printed = place.ok(&["events", "chat.json"]);
    assert!(printed.starts_with("RUN") && printed.contains("run.finished") && !printed.contains("1970"), "{printed}");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let place = place();
    for command in [
        &["calls"][..],
        &["calls", "--json"],
        &["calls", "--csv"],
        &["events"],
        &["events", "--json"],
        &["calls", "--group-by", "name"],
    ] {
        let printed = place.ok(&[command, &["log.jsonl"]].concat());
        assert!(printed.contains("wipe") && !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{command:?}");
    }
    assert_eq!(place.column(&["calls", "log.jsonl"], "name")[0], "wipe\u{1b}[2J\u{9b}0m\u{202e}");
    assert!(!place.refusal(&["runs", "no\u{1b}[2Jfile"]).contains('\u{1b}'));
}

#[test]
fn csv_holds_no_formula_and_keeps_numbers() {
    let place = place();
    let runs = place.ok(&["runs", "log.jsonl", "--csv"]);
    assert!(
        runs.starts_with("run_id,name,status,labels.prompt,") && runs.contains("\nr1,'=SUM(A1),unfinished,v2,"),
        "{runs}"
    );
    assert!(place.ok(&["events", "log.jsonl", "--csv"]).contains(",'-denied,-5,"));
}

#[test]
fn a_filter_error_points_at_the_place() {
    assert!(place().refusal(&["runs", "log.jsonl", "--where", "a (b"]).ends_with("never closed\n  a (b\n    ^\n"));
}

#[test]
fn a_filter_may_start_with_not() {
    assert_eq!(place().ok(&["calls", "log.jsonl", "--where", "-kind:model", "--count"]), "1\n");
}

#[test]
fn reading_options_bear_on_the_library_without_changing_it() {
    let place = place();
    place.ok(&["add", "log.jsonl"]);
    place.write("prices.toml", "[models.house]\ninput = 1000000\noutput = 0\n");
    assert_eq!(place.column(&["runs", "--prices", "prices.toml"], "cost_usd"), json!([9.0]));
    assert_eq!(place.column(&["runs"], "cost_usd"), json!([null]));
    assert!(!place.ok(&["events", "--json", "--mask-personal"]).contains("ana@example.com"));
    assert!(place.ok(&["events", "--json"]).contains("ana@example.com"));
}

#[test]
fn a_command_given_paths_makes_no_library() {
    let place = place();
    assert_eq!(place.ok(&["events", ".", "--count"]), "4\n");
    assert!(!place.path("library").exists());
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let place = Place::new();
    place.write("log.jsonl", log("r", (0..5000).map(|_| json!({"type": "tick"}))));
    let mut child =
        place.rastro(&["events", "log.jsonl", "--json"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_runs_are_printed() {
    let place = place();
    assert!(place.ok(&["demo"]).lines().count() > 10);
    assert!(!place.path("library").exists());
    assert!(place.ok(&["open", "log.jsonl"]).contains("=SUM(A1)"));
    assert_eq!(place.ok(&["runs", "--count"]), "1\n");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Place::new().ok(&["completions", shell]).contains("group-by"), "{shell}");
    }
}

#[test]
fn an_unreadable_log_in_a_folder_is_named_and_fails_a_check() {
    let place = place();
    place.write("rules.toml", "[[rule]]\nname = 'no search'\ncalls = 'name:search'\nat_most = 0\n");
    for (name, text) in
        [("notes.txt", "Dear diary\n"), ("tsconfig.json", "{\n  // strict\n}\n"), ("data.jsonl", "{\"q\":1}\n")]
    {
        place.write(name, text);
    }
    assert_eq!(place.remarks(&["check", ".", "--rules", "rules.toml"]), "");
    for line in [
        r#"{"type":"tick","at":"yesterday"}"#,
        r#"{"type":"tick","timestamp":1772445600}"#,
        "{'type': 'tick', 'at': 1772445600}",
        r#"INFO agent: {"type":"tick","at":1772445600}"#,
    ] {
        place.write("broken.jsonl", format!("{line}\n{line}\n"));
        assert!(place.remarks(&["runs", "."]).contains("broken.jsonl: this file"), "{line}");
        assert!(place.refusal(&["check", ".", "--rules", "rules.toml"]).contains("1 log could not be read"), "{line}");
    }
}
