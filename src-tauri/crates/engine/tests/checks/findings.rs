use rastro_engine::checks::{SettingsChange, Subject};
use rastro_engine::{Job, Listing};
use rastro_model::filter::Filter;
use rastro_model::settings::ModelPrice;

use crate::{Bench, in_repository};

const POST: &str = "post-iced-latte";

fn examples() -> Bench {
    Bench::new().with(in_repository("fixtures/examples/findings"))
}

#[test]
fn the_examples_tell_their_stories() {
    let bench = examples();
    assert_eq!(
        bench.engine.explain(POST).unwrap().story,
        "Asked: \"Post about this week's iced latte, with a picture\". prepare_image created iced-latte.png, then timed \
         out after 30 seconds; a second attempt seems to have done it again without checking. The run waited 4 minutes \
         for the editor, three quarters of its time, and then ran publish_post as approved. It succeeded in 5m 20s, with \
         5 model calls and 8 tool calls, for $0.212."
    );
    let story = bench.engine.explain("fix-checkout-total").unwrap().story;
    assert!(story.contains("It looks as if edit_file weakened the tests"), "{story}");
}

#[test]
fn steps_go_round_findings_and_breaches() {
    let bench = examples();
    let rules = bench.rules("[[rule]]\nname = 'one image'\ncalls = 'tool:prepare_image'\nat_most = 1");
    let list = bench.engine.finding_list(POST, Some(&rules)).unwrap();
    let titles: Vec<_> = list.summary().groups.into_iter().map(|group| group.title).collect();
    assert_eq!(titles, ["Partial effect", "Duplicate effect", "Rule: one image", "Truncated output"]);

    let step = |from, backwards| list.step(from, None, backwards).unwrap().finding;
    assert_eq!([step(None, false), step(Some(0), false), step(Some(3), false)], [0, 1, 0]);
    assert_eq!([step(None, true), step(Some(2), true), step(Some(0), true)], [3, 1, 3]);

    let retry = list.step(None, Some("Rule: one image"), false).unwrap().call;
    let cards = list.cards(&Subject { call: retry, ..Subject::default() });
    assert_eq!(cards.iter().map(|card| card.name).collect::<Vec<_>>(), [Some("duplicate-effect"), None]);
    assert_eq!(cards[0].evidence.len(), 6);
}

#[test]
fn a_model_is_priced_on_the_spot_and_a_bad_change_saves_nothing() {
    let bench = Bench::new();
    let log = bench.path("house.jsonl");
    std::fs::write(
        &log,
        r#"{"type":"model.succeeded","at":1772452800,"model":"house","usage":{"input_tokens":500000}}"#,
    )
    .unwrap();
    let Bench { engine, folder: _kept } = bench.with(log);
    let price = |input| {
        let models =
            [("house".into(), ModelPrice { input, cached_input: None, cache_write: None, output: 1.0 })].into();
        engine.change_settings(SettingsChange { models, ..SettingsChange::default() }, &Job::default())
    };
    assert!(price(-1.0).is_err());
    assert_eq!(engine.settings_guide().unwrap().unpriced_models, ["house"]);
    price(3.0).unwrap();
    assert_eq!(engine.run("house").unwrap().row.cost_usd, Some(1.5));
    assert_eq!(engine.settings_guide().unwrap().unpriced_models, [""; 0]);
}

#[test]
fn an_outliers_evidence_can_be_found() {
    let bench = Bench::new();
    let line = |(run, cost): (usize, f64)| {
        let common = format!(r#""run_id":"r{run}","at":"2026-03-02T10:00:0{run}Z""#);
        format!(
            "{{{common},\"type\":\"run.started\",\"name\":\"job\"}}\n\
             {{{common},\"type\":\"model.succeeded\",\"call_id\":\"m\",\"cost_usd\":{cost}}}\n"
        )
    };
    let log = bench.path("runs.jsonl");
    std::fs::write(&log, [0.1, 0.1, 5.0, 0.1, 0.1].into_iter().enumerate().map(line).collect::<String>()).unwrap();
    let (bench, job) = (bench.with(log), Job::default());
    let filter = Filter::parse("finding:cost-outlier").unwrap();
    for listing in [Listing::Calls, Listing::Events] {
        assert_eq!(bench.engine.count(listing, &filter, &job).unwrap(), 1);
    }
    assert_eq!(bench.engine.run("r2").unwrap().matching_calls(&filter, &job).unwrap(), [true]);
}
