//! Each drill is really run, and `explain` must answer the five questions about it: which call failed, what effect it
//! left, how long people were waited for, which artifact can be resumed, and who stopped the run.

use std::process::Command;

use serde_json::{Value, json};

use crate::{Bench, in_repository};

/// The drills' `--pace`. A wait takes at least this long, however slow the machine.
const PACE_MS: i64 = 200;

fn answers(bench: &Bench, drill: &str) -> Value {
    let run_id = format!("drill-{drill}");
    let (run, told) = (bench.engine.run(&run_id).unwrap(), bench.engine.explain(&run_id).unwrap());
    let file = |named: &String| &run.artifacts.iter().find(|made| &made.row.artifact_ref == named).unwrap().row.path;
    let waited = told.waited_ms.unwrap();
    assert!(waited == 0 || waited >= PACE_MS, "{waited}");
    json!({
        "failed": told.failed_calls, "effects": told.effects, "waited": waited > 0,
        "resumable": told.resumable.iter().map(file).collect::<Vec<_>>(), "stopped_by": told.stopped_by,
        "findings": run.findings.iter().map(|finding| finding.finding).collect::<Vec<_>>(),
    })
}

fn check(bench: &Bench) {
    let expected = json!({
        "lost-response": {
            "failed": ["render"], "effects": [{"call_id": "render", "effect": "partial"}], "waited": false,
            "resumable": ["sales.md"], "stopped_by": "scheduler", "findings": ["partial-effect"],
        },
        "denied-approval": {
            "failed": [], "effects": [], "waited": true, "resumable": ["notice.md"], "stopped_by": "editor", "findings": [],
        },
        "interrupted-login": {
            "failed": [], "effects": [], "waited": true, "resumable": ["minutes.md"], "stopped_by": "operator",
            "findings": ["auth-interrupted"],
        },
        "retried-timeout": {
            "failed": ["rates"], "effects": [], "waited": false, "resumable": [], "stopped_by": null, "findings": [],
        },
        "cut-output": {
            "failed": [], "effects": [], "waited": false, "resumable": [], "stopped_by": null, "findings": ["truncated-output"],
        },
    });
    for (drill, expected) in expected.as_object().unwrap() {
        assert_eq!(&answers(bench, drill), expected, "{drill}");
    }
}

#[test]
fn explain_answers_the_five_questions_about_each_drill() {
    let bench = Bench::new();
    let logs = bench.path("drills");
    let drills = Command::new("python3").arg(in_repository("tests/drills/drills.py")).arg(&logs).status();
    assert!(drills.expect("these tests need python3").success());
    check(&bench.with(logs));
}

#[test]
fn the_examples_of_the_drills_give_the_same_answers() {
    check(&Bench::new().with(in_repository("fixtures/examples/drills")));
}
