use rastro_model::graph::Graph;
use serde_json::{Value, json};

use crate::script::{Script, declare, found, plain, review_loop};

const NONE: [&str; 0] = [];
const FAN: &str = "plan>a plan>b plan>c a>merge b>merge c>merge";

fn two_branches() -> Script {
    Script::default().visit("plan", 0, 10).visit("a", 20, 60).visit("b", 21, 70).finished("succeeded")
}

#[test]
fn a_lost_branch_is_found_with_or_without_a_graph() {
    let never_ends = two_branches().event(22, json!({"type": "node.started", "node": "c", "call_id": "c"}));
    for script in [two_branches().empty("c", 22, 50), two_branches().failed("c", 22, 50), never_ends] {
        let script = script.visit("merge", 100, 110);
        let with_edges = ["a", "b", "c"].iter().fold(script.clone(), |script, branch| script.edge("plan", branch, 15));
        let with_edges = with_edges.edge("a", "merge", 80).edge("b", "merge", 81);
        let is_empty = script.0.iter().any(|(_, event)| event["output"].is_object());
        let with_edges = if is_empty { with_edges.edge("c", "merge", 82) } else { with_edges };
        for run in [script.run(None), script.run(Some(&plain(FAN))), with_edges.run(None)] {
            assert_eq!(found(&run), ["incomplete-join merge 3 2 [c]"]);
        }
    }
}

#[test]
fn a_branch_that_recovers_is_not_lost() {
    let script = two_branches().failed("c", 22, 30).visit("c", 65, 90).visit("merge", 100, 110);
    assert_eq!(found(&script.run(None)), NONE);
    assert_eq!(found(&script.run(Some(&plain(FAN)))), NONE);
}

#[test]
fn a_join_may_wait_for_its_branches_but_not_outrun_them() {
    let script = two_branches().visit("c", 22, 150);
    assert_eq!(found(&script.clone().visit("merge", 15, 160).run(Some(&plain(FAN)))), NONE);
    assert_eq!(found(&script.visit("merge", 100, 110).run(Some(&plain(FAN)))), ["incomplete-join merge 3 2 [c]"]);
}

#[test]
fn expects_sets_the_quorum() {
    let expecting = |count| declare(FAN, json!({"merge": {"expects": count}}), json!({}));
    let script = two_branches().visit("merge", 100, 110);
    assert_eq!(found(&script.clone().empty("c", 22, 50).run(Some(&expecting(2)))), NONE);
    assert_eq!(found(&script.run(Some(&expecting(3)))), ["incomplete-join merge 3 2 [c]"]);
    assert_eq!(found(&script.run(Some(&plain(FAN)))), NONE);
}

#[test]
fn a_join_that_is_retried_or_lapped_keeps_its_branches() {
    let graph = declare(&format!("{FAN} merge>check check>merge?again"), json!({"merge": {"expects": 3}}), json!({}));
    let script = two_branches().visit("c", 22, 50).failed("merge", 80, 90).chain("merge check merge", 100);
    assert_eq!(found(&script.run(Some(&graph))), NONE);
}

#[test]
fn each_item_of_a_map_is_a_branch_and_none_a_lap() {
    let items =
        (0..12).fold(Script::default().visit("split", 0, 10), |script, item| script.visit("work", 20 + item, 50));
    let run = items.empty("work", 40, 50).visit("reduce", 60, 70).finished("failed").run(None);
    assert_eq!(found(&run), ["incomplete-join reduce 13 12 [work]"]);
}

#[test]
fn laps_are_held_against_the_cap() {
    let laps = |count| found(&Script::default().chain(&"write review ".repeat(count), 0).run(Some(&review_loop())));
    assert_eq!(laps(2), NONE);
    assert_eq!(laps(3), ["loop-at-cap write 3 3"]);
    assert_eq!(laps(30), ["runaway-loop write 30 3"]);
}

/// Tests send the code back at most `inner` times, and the review sends the work back to `outer_target`.
pub fn two_loops(outer_target: &str, inner: u32, outer: Option<u32>) -> Graph {
    let links =
        format!("plan>code code>test test>code?fail test>review?pass review>{outer_target}?redo review>ship?ok");
    declare(
        &links,
        json!({}),
        json!({"test>code": {"max_laps": inner}, format!("review>{outer_target}"): {"max_laps": outer}}),
    )
}

/// The findings of a path, which are the same whether its edges are logged, its visits, or both.
fn on_path(path: &str, graph: &Graph) -> Vec<String> {
    let nodes: Vec<_> = path.split_whitespace().collect();
    let with_edges = |script: Script| {
        nodes.windows(2).zip((75..).step_by(100)).fold(script, |script, (ends, at)| script.edge(ends[0], ends[1], at))
    };
    let visits = Script::default().chain(path, 0);
    let findings = found(&visits.run(Some(graph)));
    for script in [with_edges(visits), with_edges(Script::default())] {
        assert_eq!(found(&script.run(Some(graph))), findings, "{path}");
    }
    findings
}

#[test]
fn an_inner_loop_counts_afresh_in_each_outer_lap() {
    let graph = two_loops("plan", 3, Some(4));
    let laps = |inner: &[usize]| {
        let path: String = inner.iter().map(|&laps| format!("plan {} review ", "code test ".repeat(laps))).collect();
        on_path(&path, &graph)
    };
    assert_eq!(laps(&[2, 2, 2]), NONE);
    assert_eq!(laps(&[1, 3, 2]), ["loop-at-cap code 3 3"]);
    assert_eq!(laps(&[3, 5]), ["runaway-loop code 5 3"]);
    assert_eq!(laps(&[2; 4]), ["loop-at-cap plan 4 4"]);
}

#[test]
fn a_cap_binds_only_its_own_edge() {
    let path = |laps| format!("plan {}", "code test review ".repeat(laps));
    assert_eq!(on_path(&path(3), &two_loops("code", 2, Some(5))), NONE);
    assert_eq!(on_path(&path(6), &two_loops("code", 2, Some(5))), ["runaway-loop code 6 5"]);
    let failed = Script::default().chain(&path(12), 0).finished("failed");
    assert_eq!(found(&failed.run(Some(&two_loops("code", 2, None)))), ["runaway-loop code 12"]);
}

#[test]
fn a_cap_on_the_way_into_a_step_counts_its_visits() {
    let graph =
        declare("agent>tools?call tools>agent agent>end?done", json!({}), json!({"agent>tools": {"max_laps": 3}}));
    let laps = |count| on_path(&format!("{} agent end", "agent tools ".repeat(count)), &graph);
    assert_eq!([laps(2), laps(3), laps(4)].concat(), ["loop-at-cap tools 3 3", "runaway-loop tools 4 3"]);
}

#[test]
fn neither_a_retry_nor_a_new_start_is_a_lap() {
    let retried = Script::default().failed("write", 0, 10).failed("write", 20, 30).chain("write review write", 100);
    assert_eq!(found(&retried.run(Some(&review_loop()))), NONE);
    let twice = Script::default().chain(&"write review write review publish ".repeat(2), 0);
    assert_eq!(found(&twice.run(Some(&review_loop()))), NONE);
}

#[test]
fn without_a_cap_the_end_of_the_run_decides() {
    let laps = |count| Script::default().chain(&"think act ".repeat(count), 0);
    assert_eq!(found(&laps(9).finished("failed").run(None)), NONE);
    assert_eq!(found(&laps(10).finished("cancelled").run(None)), ["runaway-loop think 10"]);
    assert_eq!(found(&laps(24).run(None)), NONE);
    assert_eq!(found(&laps(25).run(None)), ["runaway-loop think 25"]);
    assert_eq!(found(&laps(40).finished("succeeded").run(None)), NONE);
    for (key, cause) in [("error_class", "GraphRecursionError"), ("reason", "Recursion limit of 4 reached")] {
        let stopped = laps(2).event(900, json!({"type": "run.finished", "status": "failed", key: cause}));
        assert_eq!(found(&stopped.run(None)), ["runaway-loop think 2"]);
    }
}

fn passing(state: Value, graph: &Graph) -> Vec<String> {
    let write = Script::default().visit("write", 0, 10);
    let as_input = found(&write.clone().visit_with("review", 20, 30, json!({"input": state})).run(Some(graph)));
    let edge = json!({"type": "edge.taken", "from": "write", "to": "review", "state": state});
    assert_eq!(found(&write.event(15, edge).visit("review", 20, 30).run(Some(graph))), as_input);
    as_input
}

#[test]
fn state_is_held_against_its_edge() {
    let graph = review_loop();
    assert_eq!(passing(json!({"text": "no reasoning here"}), &graph), NONE);
    let leaky = json!({"text": "", "history": 1, "notes": [{"reasoning": "x"}]});
    assert_eq!(passing(leaky, &graph), ["state-leak review write->review [history,reasoning]"]);
    assert_eq!(passing(json!({"text": 7}), &graph), ["state-invalid review write->review"]);
}

#[test]
fn extra_fields_are_leaks_however_the_schema_is_put() {
    let closed = json!({"type": "object", "properties": {"a": {}}, "additionalProperties": false});
    let schemas = [
        json!({"properties": {"draft": {"additionalProperties": false}}}),
        json!({"properties": {"draft": {"anyOf": [{"$ref": "#/$defs/draft"}, {"type": "null"}]}}, "$defs": {"draft": closed}}),
    ];
    for schema in schemas {
        let graph = declare("write>review", json!({}), json!({"write>review": {"schema": schema}}));
        assert_eq!(passing(json!({"draft": {"plan": 1}}), &graph), ["state-leak review write->review [plan]"]);
    }
}

#[test]
fn a_masked_value_breaks_no_schema() {
    let schema = json!({"properties": {"token": {"pattern": "^[a-z]+$"}}});
    let graph = declare("write>review", json!({}), json!({"write>review": {"schema": schema}}));
    assert_eq!(passing(json!({"token": "[masked:secret:1a2b]"}), &graph), NONE);
}

#[test]
fn only_equal_work_after_a_resume_is_redone() {
    let twice = |input: Value, between| {
        let first = Script::default().visit_with("load", 0, 10, json!({"input": {"a": 1, "b": 2}}));
        found(&first.event(50, json!({"type": between})).visit_with("load", 60, 70, json!({"input": input})).run(None))
    };
    assert_eq!(twice(json!({"b": 2, "a": 1}), "run.resumed"), ["redone-node load"]);
    assert_eq!(twice(json!({"a": 2}), "run.resumed"), NONE);
    assert_eq!(twice(json!({"a": 1, "b": 2}), "note"), NONE);
}

#[test]
fn an_undeclared_edge_is_reported_once() {
    let script = Script::default().edge("__start__", "a", 0).edge("a", "c", 1).edge("a", "c", 2).edge("a", "b", 3);
    assert_eq!(found(&script.run(Some(&plain("a>b b>c")))), ["undeclared-edge a->c"]);
}

#[test]
fn a_node_is_held_against_its_budget() {
    let capped = |cap| {
        let graph = declare("a>a", json!({"a": {"max_cost_usd": cap}}), json!({}));
        found(&Script::default().chain("a a a", 0).run(Some(&graph)))
    };
    assert_eq!(capped(0.38), NONE);
    assert_eq!(capped(0.375), ["budget-near a 0.3 0.375"]);
    assert_eq!(capped(0.3), ["budget-near a 0.3 0.3"]);
    assert_eq!(capped(0.29), ["budget-exceeded a 0.3 0.29"]);
}
