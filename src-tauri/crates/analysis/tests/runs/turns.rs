use proptest::prelude::*;
use rastro_analysis::{call_summary, columns};
use rastro_model::{CallKind, Run};
use serde_json::{Value, json};

use crate::trace::{Trace, trace};

fn asked(prompt: &str) -> Trace {
    Trace::of(json!([{"type": "run.started", "input": prompt, "cwd": "/shop"}]))
}

fn model(id: &str, parent: Option<&str>, input: Value, said: &str, tokens: u64) -> Value {
    json!([
        {"type": "model.requested", "call_id": id, "parent_id": parent, "input": input},
        {"type": "model.succeeded", "call_id": id, "output": said, "cost_usd": 0.25, "usage": {"input_tokens": tokens}},
    ])
}

fn history(texts: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    texts.iter().zip(roles).map(|(text, role)| json!({"role": role, "content": text})).collect()
}

fn talk(run: &Run) -> Vec<(&str, &str)> {
    run.turns.iter().map(|turn| (run.prompt_of(turn).unwrap_or("-"), run.answer_of(turn).unwrap_or("-"))).collect()
}

#[test]
fn a_turn_lasts_until_the_next_message_without_the_wait_for_it() {
    let run = asked("One?")
        .and(model("m1", None, Value::Null, "Yes.", 10))
        .and(json!([{"type": "user.requested", "call_id": "u"}, {"type": "user.replied", "call_id": "u", "input": "Two?", "t": 600}]))
        .and(json!([{"type": "context.compacted", "t": 601}, {"type": "turn.interrupted", "t": 603}]))
        .run();
    assert_eq!(talk(&run), [("One?", "Yes."), ("Two?", "-")]);
    let facts: Vec<_> =
        run.turns.iter().map(|it| (it.duration_ms, it.concluded, it.interrupted, it.compactions)).collect();
    assert_eq!(facts, [(Some(2000), true, false, 0), (Some(3000), false, true, 1)]);
}

#[test]
fn a_repeated_history_starts_a_turn_only_outside_an_agent_s_own_loop() {
    let chat = |parent| {
        Trace::of(json!([{"type": "agent.started", "call_id": "a"}]))
            .and(model("m1", parent, history(&["One?"]), "Yes.", 10))
            .and(model("m2", parent, history(&["One?", "Yes.", "Two?"]), "No.", 20))
    };
    assert_eq!(talk(&chat(None).run()), [("One?", "Yes."), ("Two?", "No.")]);
    assert_eq!(talk(&chat(Some("a")).run()), [("One?", "No.")]);
}

#[test]
fn a_tool_s_result_in_the_user_s_role_starts_no_turn() {
    let run = trace()
        .and(model("m1", None, history(&["One?"]), "Action: look", 10))
        .ok("look", json!({}))
        .and(model("m2", None, history(&["One?", "Action: look", "Observation: 3"]), "Three.", 20))
        .run();
    assert_eq!(talk(&run), [("One?", "Three.")]);
}

#[test]
fn a_sub_agent_s_work_is_its_parent_turn_s_even_after_the_next_has_begun() {
    let run = asked("One?")
        .and(model("m1", None, Value::Null, "Started.", 10))
        .and(json!([
            {"type": "tool.requested", "call_id": "t"}, {"type": "agent.started", "call_id": "a", "parent_id": "t"},
            {"type": "user.replied", "input": "Two?"},
        ]))
        .and(model("m2", Some("a"), history(&["Look it up"]), "Found.", 999))
        .run();
    assert_eq!(talk(&run), [("One?", "Started."), ("Two?", "-")]);
    let first = &run.turns[0];
    assert_eq!((first.model_calls, first.cost_usd, first.context_tokens), (2, Some(0.5), Some(10)));
}

#[test]
fn a_log_with_no_messages_has_no_turns() {
    assert!(trace().ok("render", json!({})).finished("succeeded").run().turns.is_empty());
}

#[test]
fn a_summary_is_one_line_about_what_matters() {
    for (tool, args, summary) in [
        ("shell", json!({"command": "# look\ncd /shop && git status\ngit log"}), "git status…"),
        ("shell", json!({"command": ["bash", "-lc", "make test"]}), "make test"),
        ("Read", json!({"limit": 5, "file_path": "/shop/a.py"}), "a.py"),
        ("Grep", json!({"pattern": "rate", "path": "/shopping"}), "rate in /shopping"),
        ("apply_patch", json!({"patch": "*** Begin Patch\n*** Delete File: a\n*** Delete File: b\n"}), "a and b"),
        ("refund", json!({"order": 17, "why": "broken"}), "order: 17, why: broken"),
    ] {
        assert_eq!(call_summary(&asked("Go").ok(tool, args).run(), 0).as_deref(), Some(summary));
    }
}

#[test]
fn the_columns_are_exactly_the_keys_of_the_rows() {
    let run = asked("Go").ok("look", json!({})).run();
    let keys = |row: Value| row.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let listed = |columns: columns::Columns| columns.0.iter().map(|column| column.key).collect::<Vec<_>>();
    assert_eq!(keys(json!(run.row)), listed(columns::RUNS));
    let mut of_call = keys(json!(rastro_analysis::call_row(&run, 0)));
    of_call.extend(columns::CALLS.computed_keys().map(String::from));
    assert_eq!(of_call, listed(columns::CALLS));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn the_turns_add_up_to_the_run(steps in prop::collection::vec(0..4_u8, 0..30)) {
        let run = steps.iter().enumerate().fold(asked("Go"), |trace, (index, step)| match step {
            0 => trace.and(json!([{"type": "user.replied", "input": format!("More {index}")}])),
            1 => trace.and(model(&format!("m{index}"), None, Value::Null, "Done.", 10)),
            2 => trace.ok("write_file", json!({"path": "a"})),
            _ => trace.fails("look", json!({}), "down"),
        }).run();
        prop_assert_eq!(run.turns.len(), 1 + run.calls_of_kind(CallKind::User).count());
        let sum = |part: fn(&rastro_model::Turn) -> u32| run.turns.iter().map(part).map(u64::from).sum::<u64>();
        prop_assert_eq!(
            (sum(|it| it.model_calls), sum(|it| it.tool_calls), sum(|it| it.failed_tool_calls)),
            (run.row.model_calls, run.row.tool_calls, run.row.failed_tool_calls)
        );
        prop_assert_eq!(run.turns.iter().filter_map(|it| it.cost_usd).reduce(|a, b| a + b), run.row.cost_usd);
        prop_assert!(run.turns.iter().filter_map(|it| it.duration_ms).sum::<i64>() <= run.row.duration_ms.unwrap());
    }
}
