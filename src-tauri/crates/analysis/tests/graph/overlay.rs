use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rastro_model::graph::{GraphBasis, NodeAlert, NodeStatus};
use serde_json::json;

use crate::script::{Script, path, plain, review_loop};

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() }
}

fn diamond_and_loop() -> Script {
    let fan = Script::default().visit("plan", 0, 10).visit("a", 20, 50).visit("b", 21, 40).visit("c", 22, 90);
    fan.chain("merge write review write review publish", 100)
}

#[test]
fn parallel_visits_are_siblings_and_laps_lead_back() {
    let expected = "a>merge b>merge c>merge merge>write plan>a plan>b plan>c review>publish review>write write>review write>review";
    assert_eq!(path(&diamond_and_loop().run(None)), expected);
}

#[test]
fn lanes_that_run_side_by_side_stay_apart() {
    let script = Script::default().visit("a1", 0, 10).visit("b1", 1, 30).visit("a2", 11, 40).visit("b2", 31, 50);
    assert_eq!(path(&script.visit("end", 60, 70).run(None)), "a1>a2 a2>end b1>b2 b2>end");
}

#[test]
fn steps_are_trusted_over_the_clock() {
    let visits = [("plan", 0, 21, 1), ("a", 20, 22, 2), ("b", 25, 27, 2), ("merge", 26, 40, 3)];
    let script = visits.iter().fold(Script::default(), |script, &(node, start, end, step)| {
        script.visit_with(node, start, end, json!({"step": step}))
    });
    assert_eq!(path(&script.run(None)), "a>merge b>merge plan>a plan>b");
}

#[test]
fn a_visit_after_an_interrupt_is_no_loop() {
    let script = Script::default().visit("draft", 0, 10).visit_with("ask", 20, 30, json!({"status": "cancelled"}));
    let run = script.chain("ask publish", 500).run(None);
    assert_eq!(path(&run), "ask>publish draft>ask");
    assert_eq!(run.overlay.nodes[1].visits, 2);
}

#[test]
fn a_subgraph_hangs_from_its_node() {
    let inner = json!({"parent_id": "outer@0", "cost_usd": 0.5});
    let script = Script::default().visit("outer", 0, 100).visit_with("x", 10, 20, inner.clone());
    let run = script.visit_with("outer", 30, 40, inner).visit("next", 110, 120).run(None);
    assert_eq!(path(&run), "outer>next outer>x x>outer");
    assert_eq!((run.overlay.nodes[0].cost_usd, run.overlay.nodes[0].duration_ms), (Some(1.0), Some(100)));
}

#[test]
fn a_decision_takes_one_of_its_declared_edges() {
    let run = Script::default().chain("write review write review escalate publish", 0).run(Some(&review_loop()));
    assert_eq!(path(&run), "escalate>publish review>escalate review>write write>review write>review");
}

#[test]
fn rows_follow_first_visits_and_end_with_what_did_not_run() {
    let run = Script::default().visit("c", 0, 10).failed("a", 20, 50).run(Some(&plain("a>b b>c")));
    let rows: Vec<_> =
        run.overlay.nodes.iter().map(|row| (&*row.node, row.order, row.status, row.duration_ms, row.alert)).collect();
    let expected = [
        ("c", Some(1), Some(NodeStatus::Succeeded), Some(10), None),
        ("a", Some(2), Some(NodeStatus::Failed), Some(30), Some(NodeAlert::Red)),
        ("b", None, Some(NodeStatus::Skipped), None, None),
    ];
    assert_eq!(rows, expected);
}

#[test]
fn edges_alone_give_order_and_visits() {
    let links = [("p", "a"), ("p", "b"), ("a", "m"), ("b", "m"), ("m", "r"), ("r", "m"), ("m", "r")];
    let run =
        links.iter().zip(0..).fold(Script::default(), |script, ((from, to), at)| script.edge(from, to, at)).run(None);
    let rows: Vec<_> = run.overlay.nodes.iter().map(|row| (&*row.node, row.visits)).collect();
    assert_eq!(rows, [("p", 1), ("a", 1), ("b", 1), ("m", 2), ("r", 2)]);
}

#[test]
fn a_run_without_nodes_is_drawn_from_its_calls() {
    let calls =
        [("agent", "search", 0, 99), ("model", "small", 1, 10), ("tool", "search", 11, 20), ("model", "small", 21, 30)];
    let script = calls.iter().fold(Script::default(), |script, &(kind, name, start, end)| {
        let parent = (start > 0).then_some(0);
        let event = json!({"type": format!("{kind}.succeeded"), kind: name, "call_id": start, "parent_id": parent, "duration_ms": end - start});
        script.event(end, event)
    });
    let run = script.run(None);
    assert_eq!(run.overlay.basis, GraphBasis::Calls);
    assert_eq!(path(&run), "search (tool)>small search>small small>search (tool)");
    assert_eq!(run.overlay.nodes[1].unpriced_calls, 2);
}

#[test]
fn many_after_many_is_not_all_to_all() {
    let wave = |script, start| {
        (0..500).fold(script, |script: Script, lane| script.visit(&format!("n{start}-{lane}"), start, start + 10))
    };
    assert_eq!(wave(wave(Script::default(), 0), 20).run(None).overlay.crossings.len(), 500);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_order_of_lines_changes_nothing(lines in Just(diamond_and_loop().0).prop_shuffle()) {
        let (shuffled, clean) = (Script(lines).run(None), diamond_and_loop().run(None));
        prop_assert_eq!(path(&shuffled), path(&clean));
        prop_assert_eq!(shuffled.overlay.nodes, clean.overlay.nodes);
    }

    #[test]
    fn node_costs_add_up_to_the_calls_beneath_nodes(
        visits in prop::collection::vec((0..4u8, 0..30i64, prop::collection::vec(0..1000u32, 0..4)), 1..12),
        outside in 0..1000u32,
    ) {
        let paid = |id: String, parent: Option<&str>, cents: u32| {
            json!({"type": "tool.succeeded", "call_id": id, "parent_id": parent, "cost_usd": f64::from(cents) / 100.0})
        };
        let mut script = Script::default().event(0, paid("outside".into(), None, outside));
        for ((node, length, costs), start) in visits.iter().zip((0..).step_by(10)) {
            script = script.visit(&format!("n{node}"), start, start + length);
            let mut parent = format!("n{node}@{start}");
            for (depth, &cents) in costs.iter().enumerate() {
                let span = format!("span{start}-{depth}");
                script = script
                    .event(start, json!({"type": "span.succeeded", "call_id": span, "parent_id": parent}))
                    .event(start, paid(format!("tool{start}-{depth}"), Some(&span), cents));
                parent = span;
            }
        }
        let beneath: u32 = visits.iter().flat_map(|(.., costs)| costs).sum();
        let rows: f64 = script.run(None).overlay.nodes.iter().filter_map(|row| row.cost_usd).sum();
        prop_assert!((rows - f64::from(beneath) / 100.0).abs() < 1e-6);
    }
}
