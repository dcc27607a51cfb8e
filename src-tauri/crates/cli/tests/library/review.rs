use serde_json::json;

use crate::Place;

const SUPPORT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/examples/review");

#[test]
fn a_weekly_review_from_the_terminal() {
    let place = Place::new();
    place.ok(&["add", SUPPORT]);
    let costliest = || place.column(&["sample", "--each", "1"], "run_id")[0].take();
    assert_eq!(costliest(), "support-38");
    place.ok(&["reviewed", "support-38"]);
    assert_ne!(costliest(), "support-38");
    place.ok(&["reviewed", "support-38", "--undo"]);
    assert_eq!(costliest(), "support-38");

    place.ok(&["note", "support-38", "--call", "m2", "too", "long"]);
    place.ok(&["note", "support-01", "--tag", "fine"]);
    assert_eq!(place.column(&["notes", "--where", "has:call_id"], "text"), json!(["too long"]));
    assert!(place.refusal(&["note", "support-38", " "]).contains("a text or a tag"));
    assert!(place.refusal(&["note", "support-38", "--call", "m22", "x"]).contains("`m2`"));
    assert!(place.refusal(&["reviewed", "suport-38"]).contains("`support-38`"));

    let diff = ["diff", "support-25", "support-38"];
    assert_eq!(place.column(&[&diff[..], &["--where", "change:added"]].concat(), "b"), json!(["t3", "t4"]));
    assert!(place.ok(&diff).contains("args.limit: 3 → 20"));
}

#[test]
fn a_note_may_be_on_one_attempt() {
    let place = Place::new();
    let attempt = |number| json!({"type": "tool.failed", "call_id": "c", "tool": "send", "attempt": number});
    place.write("log.jsonl", crate::log("r", [attempt(1), attempt(2)]));
    place.ok(&["add", "log.jsonl"]);
    place.ok(&["note", "r", "--call", "c", "--attempt", "2", "Sent twice"]);
    assert!(place.refusal(&["note", "r", "--call", "c", "--attempt", "3", "x"]).contains("no attempt 3"));
    place.ok(&["export", "r", "--to", "r.zip"]);
    assert_eq!(place.column(&["notes", "r.zip"], "attempt"), json!([2]));
}

#[test]
fn a_finding_is_dismissed_and_a_note_deleted() {
    let place = Place::new();
    place.ok(&["add", concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/examples/drills/lost-response.jsonl")]);
    let run_id = place.column(&["runs"], "run_id")[0].take();
    let run_id = run_id.as_str().unwrap();

    assert!(place.refusal(&["dismiss", run_id, "partial"]).contains("it has partial-effect"));
    place.ok(&["dismiss", run_id, "partial-effect"]);
    assert_eq!(place.ok(&["findings", "--count"]).trim(), "0");
    place.ok(&["dismiss", run_id, "partial-effect", "--undo"]);
    assert_eq!(place.ok(&["findings", "--count"]).trim(), "1");

    place.ok(&["note", run_id, "wrong"]);
    place.ok(&["note", run_id, "right"]);
    let note_id = place.column(&["notes"], "note_id")[0].to_string();
    place.ok(&["delete-note", &note_id]);
    assert_eq!(place.column(&["notes"], "text"), serde_json::json!(["right"]));
    assert!(place.refusal(&["delete-note", &note_id]).contains("there is no note"));
}
