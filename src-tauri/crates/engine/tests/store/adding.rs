use super::*;

#[test]
fn any_order_of_lines_in_any_files_gives_the_same_runs() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let mut lines = random_lines(&mut rng, 60);
        let expected = Bench::with(&lines.concat()).contents();
        rng.shuffle(&mut lines);
        let bench = Bench::new();
        for (part, lines) in lines.chunks(rng.usize(20..200)).enumerate() {
            bench.add(&format!("{part}.jsonl"), lines.concat());
        }
        assert_eq!(bench.contents(), expected, "seed {seed}");
    }
}

#[test]
fn adding_twice_equals_adding_once() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let mut lines = random_lines(&mut rng, 60);
        let bench = Bench::with(&lines.concat());
        let expected = bench.contents();
        assert_eq!(bench.add("log.jsonl", lines.concat()).events, 0);
        assert_eq!(bench.add("copy.jsonl", lines.concat()).events, 0);
        rng.shuffle(&mut lines);
        assert_eq!(bench.add("log.jsonl", lines.concat()).events, 0);
        assert_eq!(bench.contents(), expected, "seed {seed}");
    }
}

#[test]
fn a_file_added_as_it_grows_equals_the_whole() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let lines = random_lines(&mut rng, 60);
        let text = lines.concat();
        let mut cuts: Vec<usize> =
            (0..6).map(|_| rng.usize(lines[0].len()..text.len())).chain([text.len() - 1, text.len()]).collect();
        cuts.sort_unstable();
        let bench = Bench::new();
        let added: u64 = cuts.iter().map(|&cut| bench.add("log.jsonl", &text.as_bytes()[..cut]).events).sum();
        assert_eq!((added, bench.contents()), (120, Bench::with(&text).contents()), "seed {seed}");
    }
}

#[test]
fn any_cutting_of_another_tools_log_into_adds_equals_one_add() {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures/formats");
    let sorted = |bench: Bench| {
        bench.contents().map(|mut rows| {
            rows.sort();
            rows
        })
    };
    for name in
        ["claude-code", "codex", "genai", "langgraph", "langsmith", "openai-agents", "gemini-cli", "copilot-cli"]
    {
        let text = std::fs::read_to_string(folder.join(name).with_extension("jsonl")).unwrap();
        let expected = sorted(Bench::with(&text));
        for seed in 0..3 {
            let (bench, mut rng) = (Bench::new(), Rng::with_seed(seed));
            let mut cuts: Vec<usize> = (0..6).map(|_| rng.usize(..text.len())).chain([text.len()]).collect();
            cuts.sort_unstable();
            for cut in cuts {
                // Its first lines may hold no event.
                bench
                    .engine
                    .add(&[bench.write("log.jsonl", &text.as_bytes()[..cut])], &ReadOptions::default(), &Job::default())
                    .ok();
            }
            assert_eq!(sorted(bench), expected, "{name}, seed {seed}");
        }
    }
}

#[test]
fn equal_lines_without_ids_count_as_often_as_the_file_holds_them() {
    let bench = Bench::with(&point("r", 1).repeat(2));
    assert_eq!(bench.add("log.jsonl", point("r", 1).repeat(3)).events, 1);
    assert_eq!(bench.add("log.jsonl", point("r", 0) + &point("r", 1).repeat(3)).events, 1);
    assert_eq!(bench.rows(Listing::Events, "").len(), 4);
}

#[test]
fn a_clash_of_ids_is_told_once_with_its_line() {
    let text = [1, 2, 2].map(|second| point("r", second).replace('{', r#"{"event_id":"e","#)).concat();
    let bench = Bench::new();
    let report = bench.add("log.jsonl", &text);
    assert_eq!((report.events, report.warnings.iter().map(|warning| warning.line).collect()), (2, vec![Some(2)]));
    assert_eq!(bench.add("copy.jsonl", &text).warnings, []);
}

#[test]
fn files_that_name_no_run_get_names_of_their_own_and_keep_them() {
    let bench = Bench::new();
    for (second, name) in (0..).zip(["a/events.jsonl", "b/events.jsonl", "c/b/events.jsonl", "b/events.jsonl"]) {
        bench.add(name, point("", second));
    }
    assert_eq!(bench.column(Listing::Runs, "", "run_id"), json!(["events", "b/events", "c/b/events"]));
    assert_eq!(bench.column(Listing::Runs, "", "events"), json!([1, 2, 1]));
}

#[test]
fn a_named_file_that_is_no_log_is_refused_and_the_rest_is_added() {
    let bench = Bench::new();
    let paths = [bench.write("notes.txt", "Dear diary\n"), bench.write("log.jsonl", point("r", 1))];
    let report = bench.engine.add(&paths, &ReadOptions::default(), &Job::default()).unwrap();
    assert_eq!((report.events, report.refused.len()), (1, 1));
    assert!(report.refused[0].contains("notes.txt"));
}

#[test]
fn a_run_keeps_the_prices_and_the_graph_that_it_was_added_with() {
    let bench = Bench::new();
    let graph =
        bench.write("g/flow.json", r#"{"nodes":[{"id":"ask"},{"id":"never"}],"edges":[{"from":"ask","to":"never"}]}"#);
    let prices = bench.write("g/prices.toml", "[models.house]\ninput = 2\noutput = 4\n");
    let log = r#"{"type":"node.succeeded","node":"ask","call_id":"n","at":1772445600}
        {"type":"model.succeeded","model":"house","call_id":"m","usage":{"input_tokens":1000000},"at":1772445601}"#;
    bench.add("log.jsonl", log);
    let options = ReadOptions { graph: Some(graph), prices: Some(prices), ..ReadOptions::default() };
    bench.engine.add(&[bench.folder.path().join("log.jsonl")], &options, &Job::default()).unwrap();
    std::fs::remove_dir_all(bench.folder.path().join("g")).unwrap();
    bench.engine.doctor(&Job::default()).unwrap();
    assert_eq!(bench.column(Listing::Runs, "", "cost_usd"), json!([2.0]));
    assert_eq!(bench.column(Listing::Graph, "", "node"), json!(["ask", "never"]));
}

#[test]
fn a_price_in_the_settings_reaches_stored_runs() {
    let bench =
        Bench::with(r#"{"type":"model.succeeded","model":"house","usage":{"output_tokens":500000},"at":1772445601}"#);
    let price = rastro_model::settings::ModelPrice { input: 1.0, cached_input: None, cache_write: None, output: 3.0 };
    bench
        .engine
        .update_settings(|settings| settings.models = [("house".to_owned(), price)].into(), &Job::default())
        .unwrap();
    assert_eq!(bench.column(Listing::Runs, "", "cost_usd"), json!([1.5]));
    assert_eq!(bench.engine.run("log").unwrap().row.cost_usd, Some(1.5));
}

#[test]
fn a_cancelled_add_is_completed_by_the_next() {
    let bench = Bench::new();
    let text = random_lines(&mut Rng::with_seed(1), 6000).concat();
    let (paths, job) = ([bench.write("log.jsonl", &text)], Job::default());
    std::thread::scope(|threads| {
        let adding =
            threads.spawn(|| bench.engine.add(&paths, &ReadOptions { preview: true, ..ReadOptions::default() }, &job));
        while job.progress().done_bytes < text.len() as u64 / 4 && !adding.is_finished() {
            std::thread::yield_now();
        }
        job.cancel();
    });
    bench.engine.add(&paths, &ReadOptions::default(), &Job::default()).unwrap();
    assert_eq!(bench.contents(), Bench::with(&text).contents());
}

#[test]
fn the_prefixes_of_container_logs_are_passed_over() {
    let lines = [point("r", 1), point("r", 2)];
    let time = "2026-03-02T10:00:00.123456789Z ";
    for prefix in [
        "web-1  | ",
        "\u{1b}[36mweb_1 |\u{1b}[0m ",
        time,
        "[pod/web-7d9/app] ",
        &format!("web-1  | {time}"),
        &format!("[pod/web/app] {time}"),
    ] {
        let bench = Bench::new();
        assert_eq!(
            bench.add("log.jsonl", lines.iter().map(|line| prefix.to_owned() + line).collect::<String>()).warnings,
            []
        );
        assert_eq!(bench.contents(), Bench::with(&lines.concat()).contents(), "{prefix}");
    }
}

#[test]
fn a_history_that_every_request_repeats_is_stored_about_once_and_given_whole() {
    let mut rng = Rng::with_seed(1);
    let said: Vec<_> = (0..60)
        .map(|_| json!({"role": "user", "content": (0..4000).map(|_| rng.alphanumeric()).collect::<String>()}))
        .collect();
    let request = |len: usize| {
        json!({"type": "model.requested", "input": said[..len], "at": 1772445600 + len}).to_string() + "\n"
    };
    let bench = Bench::with(&(1..=60).map(request).collect::<String>());
    assert!(bench.engine.size_bytes().unwrap() - Bench::new().engine.size_bytes().unwrap() < 2 * 60 * 4000);
    let word = &said[58]["content"].as_str().unwrap()[100..120];
    assert_eq!(bench.column(Listing::Events, word, "input"), json!([said[..59], said]));
}

#[test]
fn a_last_message_is_kept_until_a_later_model_call_holds_it() {
    let turns = [("user", "Go"), ("assistant", "Done."), ("user", "quince"), ("assistant", "Noted.")];
    let line = |(second, (role, text)): (usize, (&str, &str))| {
        let (time, message) = (format!("2026-03-02T10:00:0{second}Z"), json!({"id": text, "content": text}));
        let record = json!({
            "type": role, "sessionId": "s", "uuid": text, "timestamp": time, "isMeta": text == "quince", "message": message,
        });
        format!("{record}\n")
    };
    let (lines, bench) = (turns.into_iter().enumerate().map(line).collect::<Vec<_>>(), Bench::new());
    for (written, holder) in [(3, "log.line"), (4, "model.requested")] {
        bench.add("log.jsonl", lines[..written].concat());
        assert_eq!(bench.column(Listing::Events, "quince", "type"), json!([holder]));
        assert_eq!(bench.column(Listing::Runs, "", "status"), json!(["succeeded"]));
    }
}

/// A session whose replies ask for several tools, so that their ends are revised, and whose title comes last.
fn long_session(rng: &mut Rng) -> Vec<String> {
    let mut records = vec![json!({"type": "user", "message": {"role": "user", "content": "Read it all"}})];
    for reply in 0..30 {
        let ids: Vec<_> = (0..if reply == 5 { 40 } else { rng.usize(1..4) }).map(|n| format!("t{reply}-{n}")).collect();
        for id in &ids {
            let content = json!([{"type": "tool_use", "id": id, "name": "Read", "input": {"file_path": id}}]);
            let message = json!({"role": "assistant", "id": format!("m{reply}"), "model": "m", "content": content});
            records.push(json!({"type": "assistant", "message": message}));
        }
        for id in &ids {
            let text = format!("{} DB_PASSWORD=swordfish{reply}", rng.choice(WORDS).unwrap().repeat(rng.usize(..900)));
            let content = json!([{"type": "tool_result", "tool_use_id": id, "content": text}]);
            records.push(json!({"type": "user", "message": {"role": "user", "content": content}}));
        }
    }
    records.push(json!({"type": "ai-title", "aiTitle": "Reading"}));
    let line = |(mut record, index): (Value, u64)| {
        record["timestamp"] = json!(format!("2026-03-02T10:{:02}:{:02}Z", index / 60, index % 60));
        (record["sessionId"], record["uuid"]) = (json!("s"), json!(format!("u{index}")));
        format!("{record}\n")
    };
    records.into_iter().zip(0..).map(line).collect()
}

#[test]
fn a_long_session_is_the_same_whole_as_in_pieces_and_keeps_no_revised_event() {
    let (mut rng, marker) = (Rng::with_seed(1), regex::Regex::new(r"masked:password:\w+").unwrap());
    let lines = long_session(&mut rng);
    // Each library has markers of its own.
    let contents = |bench: &Bench| {
        bench.contents().map(|rows| rows.iter().map(|row| marker.replace_all(row, "").into_owned()).collect::<Vec<_>>())
    };
    let whole = Bench::with(&lines.concat());
    assert_eq!(whole.column(Listing::Runs, "", "name"), json!(["Reading"]));
    assert_eq!(whole.rows(Listing::Events, "type:model.succeeded").len(), 30);
    assert_eq!(whole.rows(Listing::Events, "type:run.started").len(), 1);
    assert_eq!(whole.rows(Listing::Events, "swordfish"), [""; 0]);

    let pieces = Bench::new();
    let mut cuts: Vec<_> = (0..4).map(|_| rng.usize(2..lines.len())).chain([lines.len()]).collect();
    cuts.sort_unstable();
    cuts.into_iter().for_each(|cut| drop(pieces.add("log.jsonl", lines[..cut].concat())));
    assert!(contents(&pieces) == contents(&whole));
}
