//! A library of the first release, whose logs are partly still on disk.

use super::durability::{kill_after, kills, timed};
use super::*;

fn released() -> Place {
    let (place, kept) = (Place::new(), fixture("libraries/upgrade"));
    place.write(
        "library/library.sqlite",
        zstd::decode_all(std::fs::File::open(kept.join("library.sqlite.zst")).unwrap()).unwrap(),
    );
    for name in ["logs/session.jsonl", "logs/people.jsonl"] {
        place.write(name, std::fs::read(kept.join(name)).unwrap());
    }
    let moved = "UPDATE sources SET path = replace(path, ?1, ?2), first_path = replace(first_path, ?1, ?2)";
    let here = place.0.path().canonicalize().unwrap();
    place.database().execute(moved, ("/tmp/rastro-fixture", here.to_str().unwrap())).unwrap();
    place
}

fn runs(rows: &str) -> Vec<(String, u64)> {
    let rows = rows.lines().map(|row| serde_json::from_str::<Value>(row).unwrap());
    rows.map(|row| (row["run_id"].as_str().unwrap().into(), row["events"].as_u64().unwrap())).collect()
}

fn events_of_session(place: &Place, paths: &[&str]) -> String {
    place.ok(&[&["events", "--json", "--where", "run_id:session-1"], paths].concat())
}

#[test]
fn logs_on_disk_are_read_again_and_the_others_keep_their_events() {
    let place = released();
    assert!(place.remarks(&["runs"]).contains("read 2 logs again, and kept the events of 2 others"));
    assert_eq!(place.remarks(&["runs", "--json"]), "");
    assert_eq!(events_of_session(&place, &[]), events_of_session(&place, &["logs/session.jsonl"]));

    let before = runs(&std::fs::read_to_string(fixture("libraries/upgrade/runs.jsonl")).unwrap());
    let after = runs(&place.ok(&["runs", "--json"]));
    assert_eq!(after.len(), before.len(), "the forgotten run stays so, and none is there twice");
    let changed: Vec<_> = before.iter().filter(|run| run.0 != "session-1" && !after.contains(run)).collect();
    let [(gains_a_line, 1), (renamed, 1)] = changed[..] else { panic!("{changed:?}") };
    assert!(after.contains(&(gains_a_line.clone(), 2)) && renamed.starts_with("sync"));

    let events = place.ok(&["events", "--json"]);
    assert!(!events.contains("@example.com") && !events.contains("made-up-v4lue"));
    let calls = place.ok(&["calls", "--json"]);
    for note in place.ok(&["notes", "--json"]).lines().map(|row| serde_json::from_str::<Value>(row).unwrap()) {
        assert!(calls.contains(&format!(r#""run_id":{},"call_id":{}"#, note["run_id"], note["call_id"])), "{note}");
    }
    assert_eq!(place.ok(&["notes", "--count"]), "2\n");
    let reviewed = rastro_engine::Engine::open(&place.path("library")).unwrap().reviewed_runs().unwrap();
    assert!(reviewed.len() == 1 && reviewed.iter().all(|run_id| run_id.starts_with("sync --token [masked:")));
}

#[test]
fn a_run_with_a_short_marker_for_its_id_stays_one_run_as_it_grows() {
    let place = released();
    let count = place.ok(&["runs", "--count"]);
    let ending = |run_id: &str| {
        format!("{}\n", json!({"run_id": run_id, "type": "tool.failed", "call_id": "c1", "at": 1772445609}))
    };
    place.append("logs/people.jsonl", &ending("ana@example.com"));
    place.write("later.jsonl", ending("ivo@example.com"));
    place.ok(&["add", "logs/people.jsonl", "later.jsonl", "--mask-personal"]);
    let count_with_the_forgotten = count.trim().parse::<u32>().unwrap() + 1;
    assert_eq!(place.ok(&["runs", "--count"]).trim(), count_with_the_forgotten.to_string());
    assert_eq!(place.column(&["calls", "--where", "name:send"], "status"), json!(["failed", "failed"]));
}

#[test]
fn a_log_that_grew_or_moved_before_the_upgrade_is_renewed_by_its_next_add() {
    for (name, more) in [("logs/session.jsonl", "\n"), ("archive/session.jsonl", "")] {
        let place = released();
        let text = std::fs::read_to_string(place.path("logs/session.jsonl")).unwrap();
        std::fs::remove_file(place.path("logs/session.jsonl")).unwrap();
        place.write(name, text + more);
        assert!(place.remarks(&["runs"]).contains("read 1 log again"));
        place.ok(&["add", name]);
        assert_eq!(events_of_session(&place, &[]), events_of_session(&place, &[name]));
    }
}

#[test]
fn a_killed_upgrade_is_completed_by_the_next_command() {
    let undisturbed = released();
    let whole = timed(&undisturbed, &["runs"]);
    let contents = |place: &Place| ["runs", "events", "notes"].map(|listing| place.ok(&[listing, "--json"]));
    for seed in 0..2 * kills() {
        let place = released();
        kill_after(&place, &["runs"], whole.mul_f64(fastrand::Rng::with_seed(seed).f64()));
        assert_eq!(contents(&place), contents(&undisturbed), "seed {seed}");
    }
}

#[test]
fn damage_does_not_keep_an_old_library_from_opening() {
    let place = released();
    place
        .database()
        .execute(
            "UPDATE blocks SET body = zeroblob(40) WHERE run = (SELECT id FROM runs WHERE run_id = 'session-1')",
            (),
        )
        .unwrap();
    assert!(place.remarks(&["runs"]).contains("damaged"));
    place.ok(&["add", "logs/session.jsonl"]);
    assert_eq!(events_of_session(&place, &[]), events_of_session(&place, &["logs/session.jsonl"]));
    assert_eq!(place.ok(&["notes", "--count"]), "2\n");
}
