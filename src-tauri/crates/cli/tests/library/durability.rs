use fastrand::Rng;

use super::*;

/// Short runs that end, and one long run that goes on; events with ids, and equal ones without.
fn big_log(runs: u32) -> String {
    let mut rng = Rng::with_seed(1);
    let mut text = String::new();
    for run in 0..runs {
        let step = |call: u32| {
            let noise: String = (0..200).map(|_| rng.alphanumeric()).collect();
            [
                json!({"event_id": format!("e{call}"), "type": "tool.requested", "call_id": call, "tool": "search", "args": noise}),
                json!({"type": if call.is_multiple_of(7) { "tool.failed" } else { "tool.succeeded" }, "call_id": call}),
            ]
        };
        text += &log(&format!("r{run}"), (0..40).flat_map(step).chain([json!({"type": "run.finished"})]));
        text += &log("long", [json!({"type": "tick", "lap": run / 2})]);
    }
    text
}

/// A library that holds the first tenth of `log.jsonl`, which has since grown to the whole text.
fn before_the_add(text: &str) -> Place {
    let place = Place::new();
    place.write("log.jsonl", &text[..text.len() / 10]);
    place.ok(&["add", "log.jsonl"]);
    place.write("log.jsonl", text);
    place
}

pub fn timed(place: &Place, arguments: &[&str]) -> Duration {
    let start = Instant::now();
    place.ok(arguments);
    start.elapsed()
}

pub fn kill_after(place: &Place, arguments: &[&str], delay: Duration) {
    let mut child = place.rastro(arguments).stdout(Stdio::null()).spawn().unwrap();
    std::thread::sleep(delay);
    child.kill().unwrap();
    child.wait().unwrap();
}

/// `RASTRO_KILLS=200` for a thorough run.
pub fn kills() -> u64 {
    std::env::var("RASTRO_KILLS").map_or(4, |count| count.parse().unwrap())
}

#[test]
fn a_killed_add_loses_nothing_and_adding_again_completes_it() {
    let text = big_log(150);
    let undisturbed = before_the_add(&text);
    let earlier = undisturbed.ok(&["events", "--json"]);
    let whole = timed(&undisturbed, &["add", "log.jsonl"]);
    let expected = undisturbed.contents();
    for seed in 0..kills() {
        let (place, mut rng) = (before_the_add(&text), Rng::with_seed(seed));
        for _ in 0..rng.u8(1..3) {
            kill_after(&place, &["add", "log.jsonl"], whole.mul_f64(rng.f64()));
        }
        let events = place.ok(&["events", "--json"]);
        let events: std::collections::HashSet<_> = events.lines().collect();
        assert!(earlier.lines().all(|event| events.contains(event)), "seed {seed}");
        place.ok(&["add", "log.jsonl"]);
        assert!(place.contents() == expected, "seed {seed}");
    }
}

#[test]
fn a_killed_forget_deletes_all_or_nothing() {
    let text = big_log(400);
    let forget = ["forget", "--where", "run_id:r1*", "--yes"];
    let undisturbed = before_the_add(&text);
    let (before, whole, after) = (undisturbed.contents(), timed(&undisturbed, &forget), undisturbed.contents());
    assert!(before != after);
    for seed in 0..kills() {
        let place = before_the_add(&text);
        kill_after(&place, &forget, whole.mul_f64(Rng::with_seed(seed).f64()));
        assert!([&before, &after].contains(&&place.contents()), "seed {seed}");
        place.ok(&forget);
        assert!(place.contents() == after, "seed {seed}");
    }
}

#[test]
fn a_full_disk_is_an_error_and_adding_again_completes_the_library() {
    let text = big_log(150);
    let (place, undisturbed) = (before_the_add(&text), before_the_add(&text));
    let message = refusal_of(&mut place.limited("trap '' XFSZ; ulimit -f 1600", &["add", "log.jsonl"]));
    assert!(message.contains("could not be read or written"), "{message}");
    let first_run = ["events", "--json", "--where", "run_id:r0"];
    assert_eq!(place.ok(&first_run), undisturbed.ok(&first_run));
    for place in [&place, &undisturbed] {
        place.ok(&["add", "log.jsonl"]);
    }
    assert!(place.contents() == undisturbed.contents());
}

#[test]
fn several_processes_use_one_library_at_once() {
    let (place, alone) = (Place::new(), Place::new());
    for place in [&place, &alone] {
        place.write("log.jsonl", big_log(60));
    }
    alone.ok(&["add", "log.jsonl"]);
    let commands = [
        &["add", "log.jsonl"][..],
        &["calls", "--count"],
        &["add", "log.jsonl"],
        &["doctor"],
        &["events", "--where", "tick"],
    ];
    for mut child in commands.map(|arguments| place.rastro(arguments).stdout(Stdio::null()).spawn().unwrap()) {
        assert!(child.wait().unwrap().success());
    }
    assert!(place.contents() == alone.contents());
}

#[test]
fn a_library_from_a_newer_version_is_refused_untouched() {
    let place = before_the_add(&big_log(10));
    place.database().pragma_update(None, "user_version", 99).unwrap();
    let files = || {
        let entries = walkdir::WalkDir::new(place.path("library")).sort_by_file_name().into_iter().map(Result::unwrap);
        entries.map(|entry| (std::fs::read(entry.path()).ok(), entry.into_path())).collect::<Vec<_>>()
    };
    let before = files();
    for arguments in [&["runs"][..], &["add", "log.jsonl"], &["doctor"]] {
        assert!(place.refusal(arguments).contains("a newer Rastro wrote this library"));
    }
    assert!(files() == before);
}

#[test]
fn doctor_rebuilds_what_is_derived() {
    let place = before_the_add(&big_log(40));
    let (expected, search) = (place.contents(), ["events", "--where", "search", "--count"]);
    let found = place.ok(&search);
    let damage = "DELETE FROM shelves; UPDATE grams SET bits = zeroblob(64); UPDATE runs SET row = 'junk'";
    place.database().execute_batch(damage).unwrap();
    assert!(place.refusal(&["runs"]).contains("rastro doctor"));
    assert!(place.ok(&["doctor"]).contains("sound"));
    assert!(place.contents() == expected && place.ok(&search) == found);
}

#[test]
fn doctor_names_the_file_that_restores_damaged_events() {
    let place = Place::new();
    place.write("log.jsonl", big_log(3));
    place.ok(&["add", "log.jsonl"]);
    let expected = place.ok(&["events", "--json", "--where", "run_id:r1"]);
    place.ok(&["note", "r1", "--call", "3", "Outlives the damage"]);
    place.ok(&["reviewed", "r1"]);
    let damage = "UPDATE blocks SET body = zeroblob(40) WHERE run = (SELECT id FROM runs WHERE run_id = 'r1')";
    place.database().execute_batch(damage).unwrap();
    let message = place.refusal(&["doctor"]);
    assert!(message.contains("run r1") && message.contains("log.jsonl again"), "{message}");
    place.ok(&["add", "log.jsonl"]);
    assert_eq!(place.ok(&["events", "--json", "--where", "run_id:r1"]), expected);
    assert_eq!(place.column(&["notes"], "run_id"), json!(["r1"]));
    assert!(!place.ok(&["sample"]).contains("r1"));
}

/// `fixtures/libraries/README.md` says how these are made.
#[test]
fn a_library_of_every_released_format_opens_whole() {
    for version in 1..=rastro_store::FORMAT_VERSION {
        let (place, kept) = (Place::new(), fixture(&format!("libraries/{version}")));
        let files = walkdir::WalkDir::new(kept.join("library")).into_iter().map(Result::unwrap);
        for file in files.filter(|entry| entry.file_type().is_file()) {
            let name = file.path().strip_prefix(&kept).unwrap().with_extension("");
            place.write(name.to_str().unwrap(), zstd::decode_all(&std::fs::read(file.path()).unwrap()[..]).unwrap());
        }
        for rebuilt in [false, true] {
            for listing in ["events", "notes"] {
                let expected = std::fs::read_to_string(kept.join(listing).with_extension("jsonl")).unwrap();
                assert_eq!(
                    place.ok(&[listing, "--json"]),
                    expected,
                    "{listing} of format {version}, rebuilt: {rebuilt}"
                );
            }
            assert_eq!(place.column(&["runs"], "cost_usd"), json!([0.5, null]));
            assert_eq!(place.column(&["artifacts"], "state"), json!(["verified"]));
            assert_eq!(place.column(&["graph", "--where", "run_id:post"], "node"), json!(["write", "publish"]));
            assert_eq!(place.column(&["findings"], "finding"), json!(["secret-in-log"]));
            assert_eq!(place.column(&["sample"], "run_id"), json!(["post"]));
            place.ok(&["doctor"]);
        }
    }
}
