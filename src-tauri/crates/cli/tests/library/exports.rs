use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

const MANIFEST: (&str, &str) = ("rastro.json", r#"{"rastro_export":1,"run_id":"r"}"#);

/// 1 GB of address space would leave no room for the stacks and arenas of threads, which are reserved but never used.
const MEMORY_CAP: &str = "ulimit -d 1000000";

fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, body) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(body.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn an_export_carries_its_graph_artifacts_and_notes_to_another_library() {
    let (here, there) = (Place::new(), Place::new());
    here.write("logs/out/caption.txt", "Sunday brunch");
    here.write(
        "logs/graph.json",
        r#"{"nodes":[{"id":"write"},{"id":"never"}],"edges":[{"from":"write","to":"never"}]}"#,
    );
    let visit = json!({"type": "node.succeeded", "node": "write", "call_id": "n"});
    here.write(
        "logs/log.jsonl",
        log("r", [visit.clone(), artifact(&here, "logs", "out/caption.txt")]) + &log("other", [visit]),
    );
    here.ok(&["add", "logs"]);
    here.ok(&["note", "r", "--call", "n", "--tag", "tone", "Too formal"]);
    std::fs::remove_dir_all(here.path("logs")).unwrap();
    here.ok(&["export", "r", "--to", there.path("case.zip").to_str().unwrap()]);

    std::fs::copy(there.path("case.zip"), there.path("case (1).zip")).unwrap();
    there.ok(&["add", "case.zip"]);
    there.ok(&["add", "case (1).zip"]);
    for listing in ["runs", "events", "artifacts", "graph"] {
        assert_eq!(there.ok(&[listing, "--json"]), here.ok(&[listing, "--json", "--where", "run_id:r"]), "{listing}");
    }
    assert_eq!(there.column(&["artifacts"], "state"), json!(["verified"]));
    assert_eq!(there.column(&["notes"], "text"), json!(["Too formal"]));
}

#[test]
fn paths_in_an_archive_never_reach_the_disk_and_false_bytes_prove_nothing() {
    let place = Place::new();
    let hash = "ab".repeat(32);
    let events = log("r", [json!({"type": "artifact.created", "artifact_ref": format!("sha256:{hash}")})]);
    let absolute = place.path("escaped").display().to_string();
    let strays = ["../escaped", "artifacts/../../escaped", &absolute, &format!("artifacts/{hash}")].map(str::to_owned);
    let entries: Vec<_> =
        strays.iter().map(|name| (name.as_str(), "stray")).chain([MANIFEST, ("events.jsonl", &events)]).collect();
    place.write("in/case.zip", zip(&entries));
    place.ok(&["add", "in/case.zip"]);
    assert_eq!(place.column(&["artifacts"], "state"), json!(["missing"]));
    assert!(walkdir::WalkDir::new(place.0.path()).into_iter().all(|entry| entry.unwrap().file_name() != "escaped"));
}

#[test]
fn other_archives_are_refused_with_the_reason() {
    let place = Place::new();
    let mut bomb = zip(&[MANIFEST, ("events.jsonl", "\n")]);
    let last_entry = bomb.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[last_entry + 24..][..4].copy_from_slice(&3_000_000_000_u32.to_le_bytes());
    for (bytes, reason) in [
        (bomb, "limit of 2 GiB"),
        (zip(&[("log.jsonl", "")]), "unpack it"),
        (zip(&[("rastro.json", r#"{"rastro_export":99,"run_id":"r"}"#)]), "newer Rastro"),
        (zip(&[MANIFEST])[..40].to_vec(), "damaged"),
    ] {
        place.write("case.zip", bytes);
        assert!(refusal_of(&mut place.limited(MEMORY_CAP, &["runs", "case.zip"])).contains(reason), "{reason}");
    }
}

#[test]
fn an_endless_event_is_skipped_within_the_memory_cap() {
    let place = Place::new();
    let frame = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let tick = log("r", [json!({"type": "tick"})]);
    let start = frame(&format!(r#"{tick}{{"type":"tick","text":""#));
    place.write("log.zst", [start, frame(&"x".repeat(1 << 20)).repeat(1100), frame(&format!("\"}}\n{tick}"))].concat());
    let output = place.limited(MEMORY_CAP, &["events", "log.zst", "--count"]).output().unwrap();
    let warning = String::from_utf8(output.stderr).unwrap();
    assert!(warning.contains("log.zst:2:") && warning.contains("64 MiB"), "{warning}");
    assert_eq!(output.stdout, b"2\n");
}

/// A call whose ending leaves the tool's name to its request, in a log that names no run.
fn nameless_log(tool: &str) -> String {
    let events = [
        json!({"type": "run.started", "input": "Write to ana@example.com"}),
        json!({"type": "tool.requested", "call_id": "c", "tool": tool, "args": {"to": "ana@example.com"}}),
        json!({"type": "tool.succeeded", "call_id": "c"}),
    ];
    log("", events).replace(r#""run_id":"","#, "")
}

#[test]
fn what_leaves_a_library_adds_nothing_when_it_comes_back() {
    let place = Place::new();
    place.write("events.jsonl", nameless_log("send"));
    place.ok(&["add", "events.jsonl"]);
    let before = place.contents();
    place.write("printed.jsonl", place.ok(&["events", "--json"]));
    place.ok(&["export", "events", "--to", "plain.zip"]);
    place.ok(&["export", "events", "--to", "masked.zip", "--mask-personal"]);
    for file in ["printed.jsonl", "plain.zip", "masked.zip"] {
        assert_eq!(place.ok(&["add", file]), "Nothing new in 1 file.\n", "{file}");
    }
    assert_eq!(place.contents(), before);
}

#[test]
fn a_run_named_after_its_file_stays_apart_from_another_of_that_name() {
    let (here, there) = (Place::new(), Place::new());
    for (place, tool) in [(&here, "send"), (&there, "search")] {
        place.write("events.jsonl", nameless_log(tool));
        place.ok(&["add", "events.jsonl"]);
    }
    here.ok(&["note", "events", "From here"]);
    for zip in ["first.zip", "second.zip"] {
        here.ok(&["export", "events", "--to", there.path(zip).to_str().unwrap()]);
        assert!(there.remarks(&["add", zip]).contains("events (2)"));
        here.append("events.jsonl", "{\"type\":\"tick\",\"at\":1772445609}\n");
        here.ok(&["add", "events.jsonl"]);
    }
    assert_eq!(there.column(&["runs"], "events"), json!([3, 4]));
    assert_eq!(there.column(&["notes"], "run_id"), json!(["events (2)"]));
}

#[test]
fn all_that_leaves_is_masked_by_the_settings_of_today() {
    let (here, there, run_id) = (Place::new(), Place::new(), "ana@example.com");
    let events = [
        json!({"type": "run.started", "name": "Plan the surprise…", "input": "Plan the surprise party"}),
        json!({"type": "model.failed", "call_id": "for rui@example.com", "input": "the surprise", "error": "odd \u{ffff}"}),
    ];
    here.write("log.jsonl", log(run_id, events) + &log("\u{ffff}", [json!({"type": "tick"})]));
    here.write("flow.json", r#"{"nodes":[{"id":"ask eva@example.com"}],"edges":[]}"#);
    here.ok(&["add", "log.jsonl", "--graph", "flow.json"]);
    here.ok(&["note", run_id, "--call", "for rui@example.com", "Ask eva@example.com"]);
    here.write("library/settings.toml", "[masking]\npersonal = true\ndrop_prompts = true\n");

    here.ok(&["export", run_id, "--to", there.path("case.zip").to_str().unwrap()]);
    here.ok(&["case", "save", run_id, "--to", "case"]);
    here.write("rules.toml", "[[rule]]\nname = 'no failure'\ncalls = 'status:failed'\nat_most = 0\n");
    here.rastro(&["check", "--rules", "rules.toml", "--junit", "report.xml"]).output().unwrap();
    let mut left =
        ["case/input.json", "report.xml"].map(|name| std::fs::read_to_string(here.path(name)).unwrap()).to_vec();
    assert!(left[1].contains("<failure") && !left[1].contains('\u{ffff}'));
    left.push(here.ok(&["events", "--json"]));
    let mut archive = zip::ZipArchive::new(std::fs::File::open(there.path("case.zip")).unwrap()).unwrap();
    left.extend((0..4).map(|index| std::io::read_to_string(archive.by_index(index).unwrap()).unwrap()));
    for text in left {
        assert!(!text.contains("@example.com") && !text.contains("surprise"), "{text}");
    }

    there.ok(&["add", "case.zip"]);
    for key in ["run_id", "call_id"] {
        assert_eq!(there.column(&["notes"], key), there.column(&["calls"], key));
    }
}
