use rastro_engine::Job;
use rastro_engine::checks::CheckReport;
use rastro_model::filter::Filter;
use serde_json::{Value, json};

use crate::Bench;

/// One run of tool calls `c1`, `c2` and so on, each with its arguments. A tool named `!read` is a `read` that failed.
fn run_of(calls: &[(&str, Value)], start: Value) -> Bench {
    let mut events = vec![start];
    for (number, (tool, args)) in (1..).zip(calls) {
        let call_id = format!("c{number}");
        events.push(
            json!({"type": "tool.requested", "call_id": call_id, "tool": tool.trim_start_matches('!'), "args": args}),
        );
        events.push(
            json!({"type": if tool.starts_with('!') { "tool.failed" } else { "tool.succeeded" }, "call_id": call_id}),
        );
    }
    events.push(json!({"type": "run.finished"}));
    (0..).zip(&mut events).for_each(|(second, event)| event["at"] = json!(1_772_452_800 + second));
    let bench = Bench::new();
    let log = bench.path("run.json");
    std::fs::write(&log, json!(events).to_string()).unwrap();
    bench.with(log)
}

fn run(calls: &[(&str, Value)]) -> Bench {
    run_of(calls, json!({"type": "run.started", "name": "fix-cart", "cwd": "/work/shop"}))
}

fn path(path: &str) -> Value {
    json!({"path": path})
}

fn report(bench: &Bench, rule: &str) -> CheckReport {
    bench
        .engine
        .check(&bench.rules(&format!("[[rule]]\nname = 'r'\n{rule}")), &Filter::default(), &Job::default())
        .unwrap()
}

fn result(bench: &Bench, rule: &str) -> String {
    let row = &report(bench, rule).rows[0];
    format!("{} {}", row.result, row.call_ids.join(" ")).trim().into()
}

#[test]
fn a_breach_fails_even_where_another_call_cannot_be_judged() {
    let rule = "calls = 'tool:write'\nwithin = ['src/**']";
    let inside = [("write", path("/work/shop/src/a.rs")), ("write", json!({"file_path": "./src/b/c.rs"}))];
    assert_eq!(result(&run(&inside), rule), "passed");
    assert_eq!(result(&run(&[("write", json!({}))]), rule), "skipped");
    assert_eq!(result(&run(&[("write", json!({})), ("write", path("/work/shop2/src/a.rs"))]), rule), "failed c2");
}

#[test]
fn only_an_earlier_success_on_the_same_value_precedes() {
    let rule = "calls = 'tool:write'\npreceded_by = 'tool:read'\nsame = 'args.path'";
    let calls =
        [("read", path("./a")), ("!read", path("b")), ("write", path("a")), ("write", path("b")), ("read", path("b"))];
    assert_eq!(result(&run(&calls), rule), "failed c4");
    assert_eq!(result(&run(&calls), "calls = 'tool:write'\npreceded_by = 'tool:read'"), "passed");
    assert_eq!(result(&run(&[("read", json!({})), ("write", path("a"))]), rule), "skipped");
}

#[test]
fn counts_are_inclusive_and_name_the_calls_past_the_limit() {
    let bench = run(&[("a", path("")), ("b", path("")), ("c", path(""))]);
    assert_eq!(result(&bench, "calls = 'kind:tool'\nat_most = 3\nat_least = 3"), "passed");
    assert_eq!(result(&bench, "calls = 'kind:tool'\nat_most = 1"), "failed c2 c3");
    assert_eq!(result(&bench, "calls = 'kind:tool'\nat_least = 4"), "failed");
}

#[test]
fn a_finding_that_is_off_is_not_passed() {
    let (bench, rule) = (run(&[("!search", path(""))]), "no_finding = ['ignored-error']");
    assert_eq!(result(&bench, rule), "failed c1");
    bench
        .engine
        .update_settings(|settings| settings.findings.off.push("ignored-error".into()), &Job::default())
        .unwrap();
    assert_eq!(result(&bench, rule), "skipped");
}

#[test]
fn a_cap_on_cost_is_settled_only_by_what_is_priced() {
    let bench = run_of(&[], json!({"type": "model.succeeded", "model": "unheard-of"}));
    assert_eq!(result(&bench, "max_cost_usd = 1"), "skipped");
    let bench = run_of(&[], json!({"type": "model.succeeded", "cost_usd": 0.5}));
    assert_eq!(["max_cost_usd = 0.5", "max_cost_usd = 0.49"].map(|rule| result(&bench, rule)), ["passed", "failed"]);
}

#[test]
fn a_filter_that_can_match_nothing_is_warned_of() {
    let bench = run(&[("write", path("a"))]);
    assert_eq!(
        report(&bench, "runs = 'name:fix-*'\ncalls = 'tool:x args.path:b effect:none'\nat_most = 0").warnings,
        [""; 0]
    );
    assert!(report(&bench, "calls = 'args.pth:a'\nat_most = 0").warnings[0].contains("`args.pth`"));
    let elsewhere = report(&bench, "runs = 'name:post'\nmax_cost_usd = 1");
    assert!(elsewhere.rows.is_empty() && elsewhere.warnings[0].ends_with("applies to no run"));
}

#[test]
fn junit_holds_text_from_a_log_as_text() {
    let bench = run_of(&[], json!({"type": "tool.succeeded", "call_id": "</failure>&\u{1}"}));
    report(&bench, "calls = 'kind:tool'\nat_most = 0").write_junit(&bench.path("out/report.xml")).unwrap();
    let xml = std::fs::read_to_string(bench.path("out/report.xml")).unwrap();
    assert!(xml.contains("failures=\"1\"") && xml.contains("calls: &lt;/failure&gt;&amp;</failure>"), "{xml}");
}
