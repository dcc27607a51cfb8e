//! What the user wrote, and one truth about each run.

use std::fs;

use super::*;

const LANGGRAPH: &str = include_str!("../../../../../fixtures/formats/langgraph.jsonl");

#[test]
fn notes_marks_and_dismissals_follow_a_run_into_the_one_that_it_joins() {
    let (first, resume) = (format!("{:032x}", 0xabc1), format!("{:032x}", 0xabc2));
    let bench = Bench::with(&LANGGRAPH.split_inclusive('\n').filter(|line| line.contains(&resume)).collect::<String>());
    let engine = &bench.engine;
    engine.add_note(&resume, None, None, "On the run").unwrap();
    engine.add_note(&resume, Some("00000000000000a8"), None, "On a call").unwrap();
    engine.set_reviewed(&resume, true).unwrap();
    engine.dismiss(&resume, "secret-in-log", true).unwrap();

    assert_eq!(bench.add("both.jsonl", LANGGRAPH).run_ids, [first.as_str()]);
    assert_eq!(bench.column(Listing::Runs, "", "run_id"), json!([first]));
    assert_eq!((engine.notes(Some(&first)).unwrap().len(), engine.notes(None).unwrap().len()), (2, 2));
    assert_eq!(engine.reviewed_runs().unwrap(), [first.clone()].into());
    assert_eq!(engine.run(&first).unwrap().dismissed(), ["secret-in-log"]);
}

#[test]
fn saving_settings_keeps_the_rest_of_the_file() {
    let bench = Bench::new();
    let shown = bench.engine.settings();
    let by_hand = "# Mine\n[findings]\noff = [] # for now\n\n[models.house] # agreed in May\ninput = 2\noutput = 4\n";
    let path = bench.write("library/settings.toml", by_hand);
    let mut changed = (*shown).clone();
    changed.findings.off.push("secret-in-log".into());
    bench.engine.save_settings(&shown, &changed, &Job::default()).unwrap();
    bench.engine.update_settings(|settings| settings.window.utc = true, &Job::default()).unwrap();
    let expected = by_hand.replace("[]", r#"["secret-in-log"]"#) + "\n[window]\nutc = true\n";
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);

    bench.engine.update_settings(|settings| settings.models.clear(), &Job::default()).unwrap();
    assert!(!fs::read_to_string(path).unwrap().contains("house"));
}

#[test]
fn a_view_has_an_artifact_that_is_known_only_by_its_path() {
    let bench = Bench::new();
    bench.write("plan.md", "# Plan");
    bench.add("log.jsonl", json!({"type": "artifact.created", "path": "plan.md", "at": 1772445600}).to_string());
    let row = bench.engine.run("log").unwrap().artifacts[0].row.clone();
    assert_eq!(json!(row.state), "unverified");
    assert_eq!(bench.column(Listing::Artifacts, "", "artifact_ref"), json!([row.artifact_ref]));
}

#[test]
fn a_view_agrees_with_the_listing_whatever_happens_to_an_artifacts_file() {
    for (before, after) in
        [(None, Some("right")), (Some("wrong"), Some("right")), (Some("wrong"), None), (None, Some("wrong"))]
    {
        let bench = Bench::new();
        let path = bench.write("out.txt", "right");
        let reference = rastro_engine::artifacts::reference_of(&path).unwrap();
        let put =
            |text: Option<&str>| text.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        put(before);
        bench.add(
            "log.jsonl",
            json!({"type": "artifact.created", "artifact_ref": reference, "path": "out.txt", "at": 1772445600})
                .to_string(),
        );
        put(after);
        for _ in 0..2 {
            let run = bench.engine.run("log").unwrap();
            assert_eq!(bench.column(Listing::Artifacts, "", "state"), json!([run.artifacts[0].row.state]));
            assert_eq!(bench.column(Listing::Runs, "", "findings"), json!([run.row.findings]));
            bench.engine.doctor(&Job::default()).unwrap();
        }
    }
}
