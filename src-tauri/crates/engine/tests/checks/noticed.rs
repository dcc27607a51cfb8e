use rastro_engine::Job;
use rastro_engine::checks::{SettingsChange, Subject};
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
    let noticed = bench.engine.noticed(POST, Some(&rules)).unwrap();
    let titles: Vec<_> = noticed.summary().groups.into_iter().map(|group| group.title).collect();
    assert_eq!(titles, ["Partial effect", "Duplicate effect", "Rule: one image", "Truncated output"]);

    let step = |from, backwards| noticed.step(from, None, backwards).unwrap().finding;
    assert_eq!([step(None, false), step(Some(0), false), step(Some(3), false)], [0, 1, 0]);
    assert_eq!([step(None, true), step(Some(2), true), step(Some(0), true)], [3, 1, 3]);

    let retry = noticed.step(None, Some("Rule: one image"), false).unwrap().call;
    let cards = noticed.cards(&Subject { call: retry, ..Subject::default() });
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
