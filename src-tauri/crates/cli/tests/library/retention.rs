use super::*;

fn tick(run_id: &str, days_ago: i64) -> String {
    let at = jiff::Timestamp::now().as_second() - days_ago * 86_400;
    format!("{}\n", json!({"run_id": run_id, "type": "tick", "at": at}))
}

#[test]
fn a_limit_of_zero_is_refused_by_name() {
    let place = Place::new();
    place.write("log.jsonl", tick("r", 1));
    place.ok(&["add", "log.jsonl"]);
    for limit in ["max_age_days", "max_size_mb"] {
        place.write("library/settings.toml", format!("[retention]\n{limit} = 0\n"));
        assert!(place.refusal(&["runs"]).contains(&format!("`{limit} = 0`")));
    }
    place.write("library/settings.toml", "");
    assert_eq!(place.ok(&["runs", "--count"]), "1\n");
}

#[test]
fn what_a_limit_deletes_is_told_and_comes_back_when_it_is_lifted() {
    let place = Place::new();
    place.write("logs/mixed.jsonl", tick("old", 40) + &tick("new", 1));
    place.write("logs/older.jsonl", tick("older", 50));
    place.write("library/settings.toml", "[retention]\nmax_age_days = 45\n");
    assert!(
        place.remarks(&["add", "logs"]).contains("Deleted 1 run past the limits in [retention] (max_age_days = 45)")
    );
    assert!(place.remarks(&["add", "logs/older.jsonl"]).contains("Left out 1 event"));

    place.ok(&["note", "old", "Soon gone"]);
    place.write("library/settings.toml", "[retention]\nmax_age_days = 30\n");
    assert!(place.remarks(&["runs"]).contains("Deleted 1 run and 1 note"));
    assert!(place.remarks(&["add", "logs"]).starts_with("Left out the forgotten or expired runs of 2 logs."));

    place.write("library/settings.toml", "");
    place.ok(&["add", "logs"]);
    assert_eq!(place.column(&["runs"], "run_id"), json!(["older", "old", "new"]));
}

#[test]
fn a_run_that_goes_on_after_its_limit_comes_back_whole() {
    let place = Place::new();
    place.write("logs/log.jsonl", tick("resumed", 40) + &tick("old", 40));
    place.write("library/settings.toml", "[retention]\nmax_age_days = 30\n");
    place.ok(&["add", "logs"]);
    place.append("logs/log.jsonl", &tick("resumed", 0));
    place.ok(&["add", "logs"]);
    assert_eq!(place.column(&["events"], "run_id"), json!(["resumed", "resumed"]));
}
