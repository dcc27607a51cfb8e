use rastro_model::Json;

use super::*;

fn random_filter(rng: &mut Rng, depth: u8) -> String {
    let word = Filter::quote(&rng.choice(WORDS).unwrap().chars().skip(rng.usize(..2)).collect::<String>());
    match rng.u8(..if depth == 0 { 8 } else { 12 }) {
        0 | 1 => word,
        2 => format!("args.text~{word}"),
        3 => format!("args.path:*/{}.rs", rng.u8(..10)),
        4 => rng.choice(["tool:search", "write_file", "tool:*_file", "has:tool", "tool:none"]).unwrap().to_owned(),
        5 => format!("output.size>{}", rng.u16(..2000)),
        6 => rng.choice(["type:tool.failed", "type:RUN.*", "padding", "has:event_id"]).unwrap().to_owned(),
        7 => format!("run_id:r{}", rng.u8(..5)),
        8 => format!("-({})", random_filter(rng, depth - 1)),
        9 => format!("({} OR {})", random_filter(rng, depth - 1), random_filter(rng, depth - 1)),
        _ => format!("({} {})", random_filter(rng, depth - 1), random_filter(rng, depth - 1)),
    }
}

#[test]
fn the_indexed_search_equals_a_plain_scan() {
    let mut found = 0;
    for (seed, calls) in [(1, 8), (2, 30), (3, 400)] {
        let mut rng = Rng::with_seed(seed);
        let bench = Bench::with(&random_lines(&mut rng, calls).concat());
        let all = bench.rows(Listing::Events, "");
        for _ in 0..60 {
            let text = random_filter(&mut rng, 2);
            let filter = Filter::parse(&text).unwrap();
            let scanned: Vec<_> = all.iter().filter(|event| filter.matches(Json::trusted(event))).cloned().collect();
            assert!(bench.rows(Listing::Events, &text) == scanned, "{text}");
            assert_eq!(bench.engine.count(Listing::Events, &filter, &Job::default()).unwrap(), scanned.len() as u64);
            found += scanned.len();
        }
    }
    assert!(found > 1000);
}

const STORY: &str = r#"
{"run_id":"a","type":"tool.requested","call_id":"1","tool":"write_file","args":{"path":"x.rs"},"at":1772445601}
{"run_id":"a","type":"tool.failed","call_id":"1","effect":"partial","error":"Disk FULL","at":1772445604}
{"run_id":"a","type":"tool.succeeded","call_id":"2","tool":"search","duration_ms":500,"cost_usd":0.25,"at":1772445605}
{"run_id":"b","type":"tool.succeeded","call_id":"3","tool":"search","duration_ms":1000,"cost_usd":0.5,"at":1772445603}
{"run_id":"b","type":"run.finished","at":1772445609}
"#;

#[test]
fn terms_reach_from_runs_and_calls_to_their_events() {
    let bench = Bench::with(STORY);
    for (filter, call_ids) in [
        ("", json!(["1", "3", "2"])),
        ("full args.path:*.rs", json!(["1"])),
        ("-full", json!(["3", "2"])),
        ("status:failed OR run_id:b", json!(["1", "3"])),
        ("-status:failed duration_ms<1s", json!(["2"])),
        ("finding:partial-effect", json!(["1"])),
        ("calls(kind:tool):1", json!(["3"])),
    ] {
        assert_eq!(bench.column(Listing::Calls, filter, "call_id"), call_ids, "{filter}");
    }
    for (filter, run_ids) in [
        ("full tool:search", json!(["a"])),
        ("-finding:partial-*", json!(["b"])),
        ("calls(tool:write_file)<1", json!(["b"])),
        ("status:succeeded OR type:tool.failed", json!(["a", "b"])),
    ] {
        assert_eq!(bench.column(Listing::Runs, filter, "run_id"), run_ids, "{filter}");
    }
}

#[test]
fn groups_add_up_and_rows_without_a_value_sort_last() {
    let bench = Bench::with(STORY);
    let list = |listing, query| bench.engine.list(listing, &query, &Job::default());
    let query = Query { group_by: vec!["name".into()], sort: Some("cost_usd".into()), ..Query::default() };
    assert_eq!(
        list(Listing::Calls, query).unwrap(),
        [
            r#"{"name":"search","count":2,"duration_ms":1500,"cost_usd":0.75}"#,
            r#"{"name":"write_file","count":1,"duration_ms":3000,"cost_usd":null}"#
        ]
    );
    let dearest =
        list(Listing::Events, Query { sort: Some("-cost_usd".into()), limit: Some(1), ..Query::default() }).unwrap();
    assert_eq!(Json::trusted(&dearest[0]).text("call_id").unwrap(), "3");
    let typo = list(Listing::Runs, Query { sort: Some("-cots".into()), ..Query::default() }).unwrap_err();
    assert!(typo.message.contains("`cots`") && typo.message.contains("cost_usd"));
}

#[test]
fn a_background_search_pages_through_the_same_matches() {
    let bench = Bench::with(&random_lines(&mut Rng::with_seed(4), 1500).concat());
    let search = bench.engine.search_events(Filter::parse("tool:search").unwrap(), Some("r1"), Job::default());
    while !search.status().done {
        std::thread::yield_now();
    }
    let expected = bench.rows(Listing::Events, "tool:search run_id:r1");
    assert_eq!(search.status().count, expected.len() as u64);
    let (run, last) = (bench.engine.run("r1").unwrap(), expected.len() - 5);
    let page = search.page(last..last + 100).unwrap();
    assert_eq!(
        page.iter().map(|hit| run.json(run.event_at(hit.place).unwrap()).unwrap()).collect::<Vec<_>>(),
        expected[last..]
    );
    assert_eq!(page.into_iter().map(|hit| hit.json).collect::<Vec<_>>(), expected[last..]);
}

#[test]
fn an_unknown_run_suggests_the_nearest() {
    let bench = Bench::with(&(point("nightly-42", 1) + &point("other", 2)));
    assert!(bench.engine.run("nigthly-42").err().unwrap().message.ends_with("the nearest is `nightly-42`"));
}
