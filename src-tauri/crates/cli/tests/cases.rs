//! From a bad run to a test, and running that test.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const BAD: &str = r#"{"type":"run.started","at":1,"input":{"order":107505301260286111222}}
{"type":"tool.failed","at":2,"call_id":"c1","tool":"search"}
{"type":"run.finished","at":3}"#;

struct Saved(TempDir);

impl Saved {
    fn new() -> Self {
        let saved = Self(TempDir::new().unwrap());
        let logs = [
            ("bad", BAD),
            ("good", &BAD.replace("tool.failed", "tool.succeeded")),
            ("half", BAD.lines().next().unwrap()),
        ];
        logs.iter().for_each(|(name, log)| fs::write(saved.0.path().join(name), format!("{log}\n")).unwrap());
        assert_eq!(saved.rastro(&["case", "save", "bad", "bad", "--to", "my case"]).0, 0);
        saved
    }

    /// The exit status, standard output and standard error.
    fn rastro(&self, args: &[&str]) -> (i32, String, String) {
        let mut rastro = Command::new(env!("CARGO_BIN_EXE_rastro"));
        let done =
            rastro.args(args).current_dir(&self.0).env("RASTRO_HOME", self.0.path().join("home")).output().unwrap();
        (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
    }

    fn agent(&self, script: &str) -> (i32, String, String) {
        self.rastro(&["case", "run", "my case", "--json", "--", "sh", "-c", script])
    }
}

#[test]
fn a_case_fails_until_the_agent_is_mended() {
    let saved = Saved::new();
    let (status, rows, _) =
        saved.agent(r#"echo chatter; grep -q 107505301260286111222 "$RASTRO_INPUT" && cp bad "$RASTRO_LOG""#);
    assert!(status == 1 && rows.starts_with('{') && rows.contains(r#""call_ids":["c1"]"#), "{rows}");
    assert_eq!(saved.agent(r#"cat good >> "$RASTRO_LOG""#).0, 0);
}

#[test]
fn an_agent_that_did_not_do_its_job_never_passes() {
    let saved = Saved::new();
    assert_eq!(saved.agent(r#"cp good "$RASTRO_LOG""#).0, 0);
    for (outcome, cause) in [
        (saved.agent("true"), "wrote no log"),
        (saved.agent(r#"cp half "$RASTRO_LOG"; exit 3"#), "before its run had finished"),
        (saved.rastro(&["case", "run", "my case", "--timeout", "50ms", "--", "sleep", "60"]), "time limit of 50ms"),
        (saved.rastro(&["case", "run", "my case", "--", "cp good $RASTRO_LOG"]), "did not start"),
        (saved.rastro(&["case", "run", "elsewhere", "--", "true"]), "is no case"),
    ] {
        assert!(outcome.0 == 2 && outcome.2.contains(cause), "{outcome:?}");
    }
    assert_eq!(saved.agent(r#": > "$RASTRO_LOG""#).0, 2);
}

#[test]
fn the_time_limit_stops_what_the_command_started() {
    let launcher = "(sleep 30; echo still running) & wait";
    // The output ends only when every process that holds it has.
    let (status, _, said) =
        Saved::new().rastro(&["case", "run", "my case", "--timeout", "500ms", "--", "sh", "-c", launcher]);
    assert!(status == 2 && said.contains("time limit") && !said.contains("still running"), "{said}");
}

#[test]
fn edited_rules_are_neither_overwritten_nor_misread() {
    let saved = Saved::new();
    fs::write(saved.0.path().join("my case/rules.toml"), "[[rule]]\nname = 'r'\nat_mots = 1\n").unwrap();
    assert_eq!(saved.rastro(&["case", "save", "bad", "bad", "--to", "my case"]).0, 2);
    let (status, _, error) = saved.rastro(&["check", "good", "--rules", "my case/rules.toml"]);
    assert!(status == 2 && error.contains("rules.toml:3: unknown field `at_mots`"), "{error}");
}
