//! The writers of docs/log-your-agent.md. The TypeScript one is run by tests/window/writer.test.mjs.

#[path = "../../../../../docs/writers/rastro_log.rs"]
mod rust_writer;

use std::fs::read_to_string;
use std::process::Command;

use rastro_model::{CallStatus, RunStatus};
use serde_json::{Value, json};

use crate::{Bench, in_repository};

const SECRET: &str = "made-up-and-never-valid";

fn events() -> Vec<(&'static str, Value)> {
    let args = json!({"apiKey": SECRET, "headers": [format!("Bearer {SECRET}")], "note": format!("ação {}-{SECRET}", "sk"), "max_tokens": 9});
    vec![
        ("tool.requested", json!({"call_id": "c1", "tool": "render", "args": args})),
        ("tool.succeeded", json!({"call_id": "c1"})),
        ("run.finished", json!({})),
    ]
}

fn assert_masked_and_whole(bench: Bench) {
    let log = bench.path("agent.jsonl");
    assert!(!read_to_string(&log).unwrap().contains(SECRET));
    let bench = bench.with(log);
    let run = bench.engine.run("r").unwrap();
    assert_eq!(
        (run.row.status, run.call(0).status, run.findings.len()),
        (RunStatus::Succeeded, CallStatus::Succeeded, 0)
    );
    let args = run.call_field(0, "args").unwrap();
    assert_eq!(
        (args.text("note").unwrap(), args.text("max_tokens").unwrap()),
        ("ação [masked:source:0000]".into(), "9".into())
    );
}

#[test]
fn the_python_writer_masks_at_the_source() {
    let bench = Bench::new();
    let script = "import json, sys, rastro_log\nlog = rastro_log.open_log(run_id='r')\n\
                  for type, fields in json.loads(sys.argv[1]): log(type, error=ValueError('x'), score=float('nan'), **fields)";
    let mut python = Command::new("python3");
    python.args(["-B", "-c", script, &json!(events()).to_string()]).current_dir(in_repository("docs/writers"));
    assert!(python.env("RASTRO_LOG", bench.path("agent.jsonl")).status().unwrap().success());
    assert_masked_and_whole(bench);
}

#[test]
fn the_rust_writer_masks_at_the_source() {
    let bench = Bench::new();
    events()
        .into_iter()
        .for_each(|(kind, event)| rust_writer::log(&bench.path("agent.jsonl"), "r", kind, event).unwrap());
    assert_masked_and_whole(bench);
}

#[test]
fn the_page_shows_the_writers_that_are_tested() {
    let page = read_to_string(in_repository("docs/log-your-agent.md")).unwrap();
    for name in ["rastro_log.py", "rastro-log.ts", "rastro_log.rs"] {
        assert!(page.contains(&read_to_string(in_repository("docs/writers").join(name)).unwrap()), "{name}");
    }
}
