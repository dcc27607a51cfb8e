//! The overview, the sample, patterns and comparison, and approvals as the window shows them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rastro_engine::artifacts::{Standing, reference_of};
use rastro_engine::review::LastAlignment;
use rastro_engine::{Engine, Job, ReadOptions};
use rastro_model::Verdict;
use rastro_model::filter::Filter;
use rastro_model::review::{Change, PatternKind, SampleReason};
use serde_json::{Value, json};
use tempfile::TempDir;

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures/examples").join(name)
}

fn library_of(log: impl FnOnce(&Path) -> PathBuf) -> (TempDir, Engine) {
    let folder = TempDir::new().unwrap();
    let engine = Engine::open(&folder.path().join("library")).unwrap();
    engine.add(&[log(folder.path())], &ReadOptions::default(), &Job::default()).unwrap();
    (folder, engine)
}

/// Events with no `at` follow one another by a second.
fn library_with(events: impl IntoIterator<Item = Value>) -> (TempDir, Engine) {
    let line = |(mut event, second): (Value, u64)| {
        event.as_object_mut().unwrap().entry("at").or_insert((1_772_445_600 + second).into());
        format!("{event}\n")
    };
    let text: String = events.into_iter().zip(0..).map(line).collect();
    library_of(|folder| {
        std::fs::write(folder.join("log.jsonl"), text).unwrap();
        folder.join("log.jsonl")
    })
}

fn all() -> Filter {
    Filter::default()
}

fn selected(engine: &Engine, filter: &str) -> BTreeSet<String> {
    engine
        .runs(&Filter::parse(filter).unwrap(), &Job::default())
        .unwrap()
        .iter()
        .map(|run| run.run_id.clone())
        .collect()
}

#[test]
fn the_overview_shows_what_the_new_prompt_cost() {
    let (_folder, engine) = library_of(|_| example("review"));
    let overview = engine.overview(&all(), None, &Job::default()).unwrap();
    assert_eq!((overview.split.as_str(), overview.total.runs, overview.total.failed), ("labels.prompt", 48, 6));
    let [v1, v2] = &overview.series[..] else { panic!("two prompts") };
    assert_eq!((v1.value.as_deref(), v2.value.as_deref()), (Some("v1"), Some("v2")));
    assert_eq!(v1.total.cost_per_success_usd, v1.total.cost_usd.map(|cost| cost / 23.0));
    assert!(v2.cost_against_first.unwrap() > 2.5);
    assert_eq!(overview.outliers[0].run_id, "support-38");

    let failures = engine.tool_failures(&Filter::parse("labels.prompt:v2").unwrap(), &Job::default()).unwrap();
    let counts: Vec<_> = failures.iter().map(|group| (group.error_class.as_deref().unwrap(), group.calls)).collect();
    assert_eq!(counts, [("timeout", 2), ("rate_limited", 2), ("ticket_closed", 1)]);
    assert_eq!(selected(&engine, &failures[2].filter), ["support-24", "support-45"].map(String::from).into());
}

#[test]
fn the_failures_follow_the_library() {
    let failure = |run: &str| json!({"run_id": run, "type": "tool.failed", "tool": "send", "at": 1_772_445_600});
    let (folder, engine) = library_with([failure("a")]);
    let failed_calls = || engine.tool_failures(&all(), &Job::default()).unwrap()[0].calls;
    assert_eq!(failed_calls(), 1);

    let later = folder.path().join("later.jsonl");
    std::fs::write(&later, failure("b").to_string()).unwrap();
    engine.add(&[later], &ReadOptions::default(), &Job::default()).unwrap();
    assert_eq!(failed_calls(), 2);
}

#[test]
fn every_bar_leads_to_just_its_runs() {
    let mut random = fastrand::Rng::with_seed(9);
    let names = ["Café", "cafe", "a*", "ab", "say \"hi\"", "OR", "-x", "c:\\d"].map(Value::from);
    let labels = [json!(1), json!(true), json!("two words"), Value::Null];
    for spread_in_seconds in [100, 90_000, 3_000_000, 400_000_000] {
        let mut events = Vec::new();
        for run in 0..24 {
            let at = 1_300_000_000 + random.u64(..spread_in_seconds);
            let (name, label) = (random.choice(&names), random.choice(&labels));
            events.push(json!({"run_id": run, "type": "run.started", "at": at, "name": name, "labels": {"v": label}}));
            for model in ["m1", "m2", "m3"].into_iter().filter(|_| random.bool()) {
                events.push(
                    json!({"run_id": run, "type": "model.succeeded", "at": at, "call_id": model, "model": model}),
                );
            }
        }
        let (_folder, engine) = library_with(events);
        for split in ["name", "models", "labels.v"] {
            let overview = engine.overview(&all(), Some(split), &Job::default()).unwrap();
            assert!(overview.periods.len() <= 50 && overview.series.len() <= 6);
            let mut reached = BTreeSet::new();
            for point in overview.series.iter().flat_map(|series| &series.points).flatten() {
                let runs = selected(&engine, &point.filter);
                assert_eq!(runs.len(), point.runs, "{}", point.filter);
                assert!(runs.contains(point.leading_run.as_ref().unwrap()));
                reached.extend(runs);
            }
            assert_eq!(reached.len(), 24);
        }
    }
}

#[test]
fn a_reviewed_run_leaves_the_sample_and_the_others_stay() {
    let (_folder, engine) = library_of(|_| example("review"));
    let draw = |seed| engine.sample(&all(), 2, Some(seed), &Job::default()).unwrap();
    let first = draw(1);
    let reasons: Vec<_> = first.iter().map(|sampled| sampled.reason).collect();
    assert_eq!(reasons, SampleReason::ALL.iter().flat_map(|reason| [*reason; 2]).collect::<Vec<_>>());
    assert_eq!(first[0].run.run_id, "support-38");
    assert_ne!(first, draw(2));

    let read = [first[4].run.run_id.clone()];
    engine.set_reviewed(&read[0], true).unwrap();
    assert_eq!(draw(1)[..5], [&first[..4], &first[5..]].concat());
    engine.set_reviewed("support-38", true).unwrap();
    let queue = engine.review_queue(&all(), &["support-38".into()], &Job::default()).unwrap();
    assert_eq!((queue.entries[0].run.run.run_id.as_str(), queue.entries[0].reviewed), ("support-38", true));
}

#[test]
fn a_tag_is_a_pattern_from_its_third_run() {
    let (_folder, engine) = library_of(|_| example("review"));
    let tags = || {
        let patterns = engine.patterns(&all(), &Job::default()).unwrap();
        let tags = patterns.into_iter().filter(|pattern| pattern.kind == PatternKind::Tag);
        tags.map(|pattern| (pattern.pattern, pattern.examples)).collect::<Vec<_>>()
    };
    for (run, tag) in [("support-01", "wordy"), ("support-01", "wordy"), ("support-02", "Wordy")] {
        engine.add_note(run, Some("m1"), Some(tag), "").unwrap();
    }
    assert_eq!(tags(), []);
    engine.add_note("support-03", None, Some("wordy"), "").unwrap();
    assert_eq!(tags(), [("wordy".into(), ["support-03", "support-02", "support-01"].map(String::from).into())]);
    assert_eq!(engine.note_page(Some(("support-01", Some("m1"))), 0).unwrap().total, 2);
    assert_eq!(engine.note_page(Some(("support-01", None)), 0).unwrap().total, 0);
}

#[test]
fn a_comparison_opens_where_the_runs_part() {
    let call = |run, id, args: &str, ending| {
        let args: Value = serde_json::from_str(args).unwrap();
        [
            json!({"run_id": run, "call_id": id, "type": "tool.requested", "tool": "sh", "args": args}),
            json!({"run_id": run, "call_id": id, "type": ending}),
        ]
    };
    let calls = [
        call("old", "1", r#"{"x":1,"y":2}"#, "tool.succeeded"),
        call("old", "2", r#"{"file":{"path":"a"},"keep":1}"#, "tool.succeeded"),
        call("new", "1", r#"{"y":2,"x":1}"#, "tool.succeeded"),
        call("new", "2", r#"{"file":{"path":"b"},"keep":1,"force":true}"#, "tool.failed"),
    ];
    let (_folder, engine) = library_with(calls.concat());
    let page = engine.comparison_page(["old", "new"], None, 0..9, &LastAlignment::default()).unwrap();
    assert_eq!((page.at, page.changes), (1, vec![(Change::Same, 1), (Change::Changed, 1)]));
    let expected = json!([
        {"field": "status", "a": "\"succeeded\"", "b": "\"failed\""},
        {"field": "args.file.path", "a": "\"a\"", "b": "\"b\""},
        {"field": "args.force", "a": null, "b": "true"},
    ]);
    assert_eq!(json!(page.shown.unwrap().row.differences), expected);
    assert!(engine.diff("old", "nwe").err().unwrap().message.contains("`new`"));
}

#[test]
fn runs_part_where_a_result_went_wrong_and_their_prompts_are_compared() {
    let run = |run_id, rules, exit_code, stdout| {
        let input = json!([{"role": "system", "content": rules}, {"role": "user", "content": "Fix it."}]);
        [
            json!({"run_id": run_id, "call_id": "m", "type": "model.requested", "model": "m", "input": input}),
            json!({"run_id": run_id, "call_id": "m", "type": "model.succeeded"}),
            json!({"run_id": run_id, "call_id": "t", "type": "tool.succeeded", "tool": "run_tests",
                   "output": {"exit_code": exit_code, "stdout": stdout}}),
        ]
    };
    let runs = [run("good", "Be brief.", 0, "6 passed"), run("bad", "Be kind.", 1, "2 failed")];
    let (_folder, engine) = library_with(runs.concat());
    let page = engine.comparison_page(["good", "bad"], None, 0..9, &LastAlignment::default()).unwrap();
    assert_eq!(page.first_difference, Some(1));
    assert_eq!(json!(page.prompts), json!([{"field": "instructions", "a": "\"Be brief.\"", "b": "\"Be kind.\""}]));
    let expected = json!([
        {"field": "went_wrong", "a": "false", "b": "true"},
        {"field": "output.exit_code", "a": "0", "b": "1"},
        {"field": "output.stdout", "a": "\"6 passed\"", "b": "\"2 failed\""},
    ]);
    assert_eq!(json!(page.shown.unwrap().row.differences), expected);
    let rows: Vec<_> = engine.diff("good", "bad").unwrap().map(|row| (row.change, json!(row.differences))).collect();
    assert_eq!(rows, [(Change::Same, json!(page.prompts)), (Change::Changed, expected)]);
    assert_eq!(engine.prompt_differences("good", "good").unwrap(), []);
}

/// A run named `job` under a prompt, with one priced call, and one without a price if `is_whole` is false.
fn priced_run(run_id: usize, prompt: &str, cost_usd: f64, is_whole: bool) -> Vec<Value> {
    let mut events = vec![
        json!({"run_id": run_id, "type": "run.started", "name": "job", "labels": {"prompt": prompt}}),
        json!({"run_id": run_id, "type": "model.succeeded", "call_id": "a", "cost_usd": cost_usd}),
        json!({"run_id": run_id, "type": "run.finished"}),
    ];
    let unpriced = json!({"run_id": run_id, "type": "model.succeeded", "model": "house", "usage": {"input_tokens": 9}});
    events.splice(2..2, (!is_whole).then_some(unpriced));
    events
}

#[test]
fn a_cost_that_lacks_unpriced_calls_sets_no_ratio_and_no_usual_cost() {
    let usual = (0..5).map(|run| priced_run(run, "v1", 1.0, true));
    let partial = (5..12).map(|run| priced_run(run, "v2", 0.01, false));
    let (_folder, engine) = library_with(usual.chain(partial).chain([priced_run(12, "v2", 20.0, false)]).flatten());
    let overview = engine.overview(&all(), None, &Job::default()).unwrap();
    assert_eq!(overview.series[1].cost_against_first, None);
    assert_eq!(overview.outliers.iter().map(|it| (&*it.run_id, it.ratio)).collect::<Vec<_>>(), [("12", 20.0)]);
    assert_eq!(selected(&engine, "finding:cost-outlier"), ["12".into()].into());
    let page = engine.comparison_page(["0", "5"], None, 0..9, &LastAlignment::default()).unwrap();
    assert_eq!(page.cost_delta_usd, None);
}

#[test]
fn the_newest_prompt_has_a_series_however_few_its_runs() {
    let (_folder, engine) = library_with((0..15).flat_map(|run| priced_run(run, &format!("v{}", run / 2), 1.0, true)));
    let overview = engine.overview(&all(), Some("labels.prompt"), &Job::default()).unwrap();
    let values: Vec<_> = overview.series.iter().map(|series| series.value.as_deref().unwrap_or("other")).collect();
    assert_eq!(values, ["v3", "v4", "v5", "v6", "v7", "other"]);
}

#[test]
fn the_swapped_poster_stands_beside_the_approved_one() {
    let (_folder, engine) = library_of(|_| example("approvals"));
    let page = engine.approval_page("promo-brunch", None, &[]).unwrap();
    assert_eq!(page.verdicts, [(Verdict::Mismatch, 1), (Verdict::Pending, 1)]);
    let card = &page.cards[page.shown];
    assert_eq!(card.headline, "The published image is not the one that was approved");
    let versions: Vec<_> = card.versions.iter().map(|one| (one.version.unwrap(), one.standing)).collect();
    assert_eq!(versions, [(1, Standing::Draft), (2, Standing::Approved), (3, Standing::Unapproved)]);
    let used = card.used.as_ref().unwrap();
    assert_eq!(
        (used.same_artifact, used.same_destination, used.made_after_ms),
        (Some(false), Some(true), Some(11_000))
    );
    assert_eq!(engine.approval_page("promo-brunch", None, &[0, page.cards[1].call]).unwrap().shown, 1);
}

#[test]
fn a_hash_is_looked_up_however_it_is_pasted() {
    let (_folder, engine) = library_of(|_| example("approvals"));
    let hash_of = |name: &str| reference_of(&example("approvals/artifacts").join(name)).unwrap()[7..].to_owned();
    let ask = |text: &str| engine.look_up_approval(text, &Job::default()).map(|found| (found.standing, found.proven));
    let approved = hash_of("brunch.png");
    for text in [format!("{approved}  brunch.png"), format!("\"SHA256:{}\",", approved.to_uppercase())] {
        assert_eq!(ask(&text).unwrap(), (Some(Standing::Approved), true), "{text}");
    }
    assert_eq!(ask(&format!("sha256:{}…", &approved[..8])).unwrap(), (Some(Standing::Approved), false));
    assert_eq!(ask(&hash_of("brunch-retouched.png")).unwrap().0, Some(Standing::Unapproved));
    assert_eq!(ask(&hash_of("newsletter.md")).unwrap().0, Some(Standing::Pending));
    assert_eq!(ask(&hash_of("brunch-draft.png")).unwrap().0, Some(Standing::Draft));
    assert_eq!(ask(&"0".repeat(64)).unwrap().0, None);
    assert!(ask("abc").is_err() && ask("brunch.png").is_err());
}

#[test]
fn versions_survive_rings_and_come_in_pages() {
    let reference = |n: usize| format!("sha256:abcdef{n:058x}");
    let made = |n| json!({"run_id": "r", "type": "artifact.created", "artifact_ref": reference(n), "derived_from": reference((n + 99) % 100)});
    let (_folder, engine) = library_with((0..100).map(made));
    let page = engine.artifact_page("r", Some(&reference(50))).unwrap();
    assert_eq!((page.total, page.lost, page.start, page.artifacts[page.shown].version), (100, 100, 48, Some(51)));
    assert_eq!((page.before, page.after), (Some(reference(47)), Some(reference(96))));
    assert!(engine.look_up_approval("abcdef00", &Job::default()).unwrap().ambiguous);
}

#[test]
fn a_step_is_summed_up_in_plain_words() {
    let (_folder, engine) = library_with([
        json!({"type": "tool.failed", "tool": "sh", "error_class": "timeout", "args": {"command": "echo \"a\"\nls", "tries": 2}}),
        json!({"type": "tool.succeeded", "tool": "sum", "args": [1, 2]}),
        json!({"type": "model.succeeded", "output": "Done.", "usage": {"input_tokens": 5, "output_tokens": 2}}),
    ]);
    let summaries: Vec<_> = engine.review_steps("log", 0..9).unwrap().steps.into_iter().map(|it| it.summary).collect();
    assert_eq!(summaries, ["timeout · echo \"a\"…", "[1,2]", "Done."]);
}
