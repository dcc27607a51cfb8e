use rastro_analysis::{Prices, call_row, cost_outliers};
use rastro_model::RunRow;
use serde_json::{Value, json};

use crate::trace::Trace;

fn model(name: &str, usage: Value) -> Trace {
    let prices = "[models.house]\ninput = 3\ncached_input = 0.3\noutput = 15\n[models.gpt-4o]\ninput = 1\noutput = 1";
    let trace = Trace::of(json!([{"type": "model.succeeded", "call_id": "m", "model": name, "usage": usage}]));
    Trace { prices: Prices::new(Prices::parse(prices).unwrap()), ..trace }
}

#[test]
fn each_kind_of_token_has_its_rate() {
    let usage =
        json!({"input_tokens": 10_000, "cached_input_tokens": 6000, "cache_write_tokens": 1000, "output_tokens": 100});
    let cost = |name| model(name, usage.clone()).run().row.cost_usd;
    assert_eq!(["house", "house-2026-01-31", "house-20260131", "proxy/house"].map(cost), [Some(0.0153); 4]);
    assert_eq!(cost("claude-sonnet-4-5-20250929"), Some(0.01605));
    assert_eq!(cost("gpt-4o-2024-08-06"), Some(0.0101), "the user's price goes before the table's");
}

#[test]
fn a_long_prompt_is_priced_at_its_own_tier() {
    assert_eq!(model("gemini-2.5-pro", json!({"input_tokens": 100_000})).run().row.cost_usd, Some(0.125));
    assert_eq!(model("gemini-2.5-pro", json!({"input_tokens": 300_000})).run().row.cost_usd, Some(0.75));
}

#[test]
fn what_is_not_known_is_not_zero() {
    let row = model("unheard-of", json!({"input_tokens": 5})).run().row;
    assert_eq!((row.cost_usd, row.unpriced_calls, row.cached_input_tokens), (None, 1, None));
    let row = model("house", Value::Null).run().row;
    assert_eq!((row.cost_usd, row.unpriced_calls, row.input_tokens), (None, 1, None));
    for unknown in [Value::Null, json!("n/a"), json!(-1)] {
        let row = model("house", json!({"input_tokens": unknown, "output_tokens": 5})).run().row;
        assert_eq!((row.cost_usd, row.unpriced_calls, row.output_tokens), (None, 1, Some(5)));
    }
}

#[test]
fn an_enclosing_call_counts_only_if_nothing_beneath_it_does() {
    let run = Trace::of(json!([
        {"type": "agent.succeeded", "call_id": "a", "cost_usd": 9, "usage": {"input_tokens": 900}},
        {"type": "model.succeeded", "call_id": "m", "parent_id": "a", "cost_usd": 0.1, "usage": {"input_tokens": 7}},
        {"type": "agent.succeeded", "call_id": "b", "cost_usd": 0.2},
    ]))
    .run();
    assert_eq!((run.row.cost_usd, run.row.input_tokens), (Some(0.3), Some(7)));
    assert_eq!([0, 1, 2].map(|call| call_row(&run, call).cost_usd), [None, Some(0.1), Some(0.2)]);
}

#[test]
fn the_edges_of_a_budget_belong_to_near() {
    let spent = |cost: f64| {
        Trace::of(json!([{"type": "run.started", "budget_usd": 0.35}, {"type": "tool.succeeded", "cost_usd": cost}]))
            .findings()
            .concat()
    };
    assert_eq!(
        [0.279, 0.28, 0.35, 0.351].map(spent),
        ["", "budget-near warning -", "budget-near warning -", "budget-exceeded error -"]
    );
}

#[test]
fn an_outlier_is_measured_against_the_other_runs() {
    let outliers = |costs: &[f64]| {
        let row = Trace::of(json!([{"type": "run.started", "name": "digest"}])).run().row;
        let rows: Vec<_> = costs.iter().map(|&cost| RunRow { cost_usd: Some(cost), ..row.clone() }).collect();
        let found = cost_outliers(&rows.iter().collect::<Vec<_>>());
        found.into_iter().map(|(run, finding)| (run, finding.names["ratio"].as_f64().unwrap())).collect::<Vec<_>>()
    };
    assert_eq!(outliers(&[0.01, 0.3, 0.02, 0.04, 0.05]), [(1, 10.0)]);
    assert_eq!(outliers(&[0.01, 9.0, 0.02, 0.04]), []);
    assert_eq!(outliers(&[0.0, 0.0, 0.0, 0.0, 1.0]), []);
}

/// The cost and the unpriced calls of one call with 10,000 tokens of input.
fn billed(model: &str, provider: Option<&str>, mut usage: Value) -> (Option<f64>, u64) {
    usage["input_tokens"] = json!(10_000);
    let row =
        Trace::of(json!([{"type": "model.succeeded", "model": model, "provider": provider, "usage": usage}])).run().row;
    (row.cost_usd, row.unpriced_calls)
}

#[test]
fn the_provider_chooses_the_price() {
    let cost = |model, provider| billed(model, provider, json!({}));
    assert_eq!(cost("claude-sonnet-4-5", Some("a-gateway")), (Some(0.03), 0));
    assert_eq!(cost("us.anthropic.claude-sonnet-4-5-20250929-v1:0", Some("anthropic")), (Some(0.033), 0));
    assert_eq!(cost("bedrock/global.anthropic.claude-sonnet-4-5-20250929-v1:0", None), (Some(0.03), 0));
    assert_eq!(cost("claude-sonnet-4-5@20250929", None), (Some(0.03), 0));
    assert_eq!(cost("text-embedding-3-small", None), (Some(0.0002), 0));
    assert_eq!(cost("claude-sonnet-4-5", Some("groq")), (Some(0.03), 1), "Groq does not list it");
    for (model, provider) in
        [("deepseek-chat", Some("ollama")), ("ollama/deepseek-chat", None), ("deepseek-r1:8b", None)]
    {
        assert_eq!(cost(model, provider), (None, 1), "{model}");
    }
}

#[test]
fn all_that_is_on_the_bill_is_priced_or_else_the_call_counts_as_unpriced() {
    let hourly = json!({"cache_write_tokens": 10_000, "cache_write_1h_tokens": 4000});
    assert_eq!(billed("claude-sonnet-4-5", None, hourly.clone()), (Some(0.0465), 0));
    assert_eq!(billed("gpt-5", None, hourly), (Some(0.0175), 0), "with no rate, an hour costs twice the input");
    assert_eq!(billed("claude-sonnet-4-5", None, json!({"web_searches": 2})), (Some(0.05), 0));
    assert_eq!(billed("claude-opus-4-7", None, json!({"service_tier": "fast"})), (Some(0.3), 0));
    assert_eq!(billed("gpt-5.4", None, json!({"service_tier": "priority"})), (Some(0.05), 0));
    assert_eq!(billed("claude-sonnet-4-5", None, json!({"service_tier": "batch"})), (Some(0.015), 0));
    assert_eq!(billed("claude-sonnet-4-5", None, json!({"service_tier": "priority"})), (Some(0.03), 1));
}

#[test]
fn a_remainder_prices_what_the_calls_before_it_lack_and_is_no_long_prompt() {
    let call = json!({"type": "model.succeeded", "model": "gemini-2.5-pro", "usage": {"output_tokens": 1000}});
    let remainder = json!({"type": "span.succeeded", "remainder": true, "model": "gemini-2.5-pro", "usage": {"input_tokens": 400_000}});
    let row = Trace::of(json!([call, remainder, call])).run().row;
    assert_eq!((row.cost_usd, row.unpriced_calls), (Some(0.52), 1));
}

#[test]
fn a_total_that_the_log_states_is_shown_where_it_differs() {
    let stated = |cost: f64| {
        let events = json!([{"type": "model.succeeded", "cost_usd": 0.5}, {"type": "run.finished", "cost_usd": cost}]);
        let row = Trace::of(events).run().row;
        (row.cost_usd, row.stated_cost_usd)
    };
    assert_eq!([0.5001, 0.6].map(stated), [(Some(0.5), None), (Some(0.5), Some(0.6))]);
}
