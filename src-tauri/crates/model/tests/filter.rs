use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rastro_model::Json;
use rastro_model::filter::{Filter, Leaf};
use rastro_model::fold::fold_json_lines;

const EVENT: &str = r#"{"type":"tool.failed","at":"2026-03-02T10:00:00.000Z","duration_ms":2500,"cost_usd":0.5,"gone":null,
    "args":{"path":"my notes/a.txt","tags":[{"name":"urgent"},{"name":"\u6771\u4eac"}],"run":"rm --force *"},
    "output":{"body":"Publica\u00e7\u00e3o REFUSED by https://example.com","order":107505301260286111},
    "meta":{"gen_ai.request.model":"m"},"ref":"sha256:41c9"}"#;

fn holds(filter: &str) -> bool {
    Filter::parse(filter).unwrap().matches(Json::parse(EVENT).unwrap())
}

#[test]
fn terms_that_hold() {
    for filter in [
        "",
        "publicacao 東京",
        "\"refused by\"",
        "TYPE:Tool.*",
        "args.path:\"my notes/*\" args.path:*notes*txt",
        "args.tags.name:urgent",
        "meta.gen_ai.request.model:m",
        "output~refused",
        "output.order:107505301260286111 output.order>107505301260286110",
        "duration_ms>2s duration_ms:2.5s duration_ms<=2500",
        "cost_usd:0.50",
        "at>=2026-03-02 at<2026-03-02T07:00:01-03:00",
        "has:args.path -has:gone",
        "nothing OR urgent refused",
        "-(nothing OR nowhere) AND urgent",
        "https://example.com sha256:41c --force",
        r#"args.run:"rm --force \*""#,
    ] {
        assert!(holds(filter), "{filter}");
    }
}

#[test]
fn terms_that_do_not() {
    for filter in
        ["duration_ms", "type:tool", "output.order:107505301260286112", "args:urgent", "null", "(urgent OR x) nothing"]
    {
        assert!(!holds(filter), "{filter}");
    }
}

#[test]
fn errors_point_at_the_place() {
    for (filter, column) in [
        ("é (a b", 2),
        ("a)", 1),
        ("type:", 5),
        ("a \"b", 2),
        ("a OR", 4),
        ("n>many", 2),
        ("n > 2", 2),
        ("calls(a)>x", 9),
    ] {
        assert_eq!(Filter::parse(filter).unwrap_err().column, column, "{filter}");
    }
    assert!(Filter::parse(&"(".repeat(100_000)).unwrap_err().cause.contains("limit of 64"));
}

#[test]
fn fields_and_highlights_are_listed() {
    let filter = Filter::parse("Red -green name:Fix-* calls(tool:x)>1").unwrap();
    assert_eq!(filter.fields(), ["name", "tool"]);
    assert_eq!(filter.texts(), ["red", "fix-"]);
}

fn runner(seed: u64) -> TestRunner {
    TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() })
}

#[test]
fn a_quoted_value_finds_itself_and_passes_the_quick_scan() {
    runner(1)
        .run(&"([aÉç東😀 \n\t\"\\\\*():-]|OR|\\PC){0,8}", |value| {
            let event = serde_json::json!({ "key": value }).to_string();
            let mut folded = Vec::new();
            fold_json_lines(&event, &mut folded);
            for form in ["", "key:", "key~"] {
                let filter = Filter::parse(&format!("{form}{}", Filter::quote(&value))).unwrap();
                prop_assert!(filter.matches(Json::trusted(&event)));
                let Leaf::Term(term) = &filter.leaves()[0] else { panic!("not a term") };
                prop_assert!(term.needles().iter().all(|needle| needle.is_in(&folded)));
            }
            Ok(())
        })
        .unwrap();
}

#[test]
fn a_text_is_found_in_values_and_never_in_keys_escapes_or_punctuation() {
    let word = "([abnu0: ,{\n\u{1}\"\\\\]|000|null){0,4}";
    TestRunner::new(Config { cases: 5000, ..runner(2).config().clone() })
        .run(&(word, prop::collection::vec((word, word), 1..3), any::<bool>()), |(text, entries, is_pretty)| {
            let entries: std::collections::BTreeMap<_, _> = entries.into_iter().collect();
            let event = serde_json::json!({ "": [entries, null] });
            let event = if is_pretty { format!("{event:#}").replace("\":", "\" :") } else { event.to_string() };
            let parsed: serde_json::Value = serde_json::from_str(&event).unwrap();
            let mut values = parsed[""][0].as_object().unwrap().values();
            let expected = values.any(|value| value.as_str().unwrap().contains(&text));
            let filter = Filter::parse(&Filter::quote(&text)).unwrap();
            prop_assert_eq!(filter.matches(Json::trusted(&event)), expected, "{} in {}", text, event);
            Ok(())
        })
        .unwrap();
}

/// `RASTRO_FUZZ_SECONDS` keeps it going.
#[test]
fn fuzzed_text_parses_or_points_inside_itself() {
    let seconds = std::env::var("RASTRO_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(seconds);
    let pieces =
        r#"([()"\\*:~<>=. -]|OR|AND|calls\(|has:|at|args|duration_ms|2026-03-02|T10:00|1e9|[0-9]{1,20}|s|é|\PC){0,16}"#;
    for seed in (0..).take_while(|&seed| seed < 4 || Instant::now() < end) {
        runner(seed)
            .run(&pieces, |text| {
                match Filter::parse(&text) {
                    Ok(filter) => {
                        let opposite = Filter::parse(&format!("-( {text} )")).ok().filter(|_| !filter.is_empty());
                        let event = Json::trusted(EVENT);
                        prop_assert!(opposite.is_none_or(|opposite| opposite.matches(event) != filter.matches(event)));
                    }
                    Err(error) => prop_assert!(error.column <= text.chars().count()),
                }
                Ok(())
            })
            .unwrap();
    }
}
