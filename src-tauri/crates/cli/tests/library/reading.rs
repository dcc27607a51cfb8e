use super::*;

fn place() -> Place {
    let place = Place::new();
    let run = |run_id, score: f64| {
        let events = [
            json!({"type": "run.started", "input": "Count", "labels": {"num_msgs": 4200}}),
            json!({"type": "tool.succeeded", "call_id": "call-1", "tool": "write_file", "args": {"path": "n.txt"}}),
            json!({"type": "user.replied", "input": "Again"}),
            json!({"type": "message.queued", "input": "and quickly"}),
            json!({"type": "run.finished", "output": "Three.", "scores": {"exact": score}}),
        ];
        log(run_id, events)
    };
    place.write("log.jsonl", run("abc-1", 1.0) + &run("abd-2", 0.5));
    place.ok(&["add", "log.jsonl"]);
    place
}

#[test]
fn turns_are_found_by_their_keys_and_by_their_events() {
    let place = place();
    assert_eq!(place.column(&["turns", "--where", "run_id:abc-1"], "prompt"), json!(["Count", "Again"]));
    assert_eq!(place.column(&["turns", "--where", "quickly"], "turn"), json!([2, 2]));
    assert_eq!(place.column(&["turns", "--where", "tool:write_file"], "files_changed"), json!([1, 1]));
    assert_eq!(place.column(&["changes", "--group-by", "path"], "count"), json!([2]));
}

#[test]
fn a_time_zone_moves_the_day_and_the_table_s_times() {
    let place = place();
    for listing in ["runs", "calls", "turns"] {
        let days = [listing, "--tz", "Pacific/Pago_Pago", "--where", "day:2026-03-01", "--group-by", "day"];
        assert_eq!(place.column(&days, "day"), json!(["2026-03-01"]), "{listing}");
    }
    assert!(place.ok(&["runs", "--tz", "Asia/Tokyo"]).contains("2026-03-02 19:00:00.000 JST"));
    assert!(place.refusal(&["runs", "--tz", "Nowhere/Town"]).contains("Nowhere/Town"));
}

#[test]
fn a_unique_start_stands_for_an_id() {
    let place = place();
    assert_eq!(place.column(&["explain", "abd"], "run_id"), json!(["abd-2"]));
    assert!(place.ok(&["note", "abc", "--call", "call", "odd"]).contains("call-1 of abc-1"));
    assert!(place.refusal(&["explain", "ab"]).contains("abc-1, abd-2"));
    assert!(place.refusal(&["explain", "missing.jsonl"]).contains("no such file"));
}

#[test]
fn scores_filter_and_group_and_a_label_is_no_duration() {
    let place = place();
    assert_eq!(place.column(&["runs", "--where", "scores.exact<1"], "run_id"), json!(["abd-2"]));
    assert_eq!(place.column(&["runs", "--group-by", "scores.exact"], "scores.exact"), json!([1.0, 0.5]));
    assert!(place.ok(&["runs", "--group-by", "labels.num_msgs"]).contains("4200"));
}
