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
