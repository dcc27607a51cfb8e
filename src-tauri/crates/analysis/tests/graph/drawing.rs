use rastro_analysis::graph::{Together, draw_graph, draw_run, edge_detail, mermaid, parse, replay};
use rastro_model::graph::{BranchGap, JoinCount, NodeAlert};
use serde_json::json;

use crate::findings::two_loops;
use crate::script::{Script, plain, review_loop};

const ALL: usize = usize::MAX;

#[test]
fn a_replay_shows_the_lap_and_the_cost_so_far() {
    let run = Script::default().chain("write review write review write review publish", 0).run(Some(&review_loop()));
    let lap = |until| {
        let drawing = draw_run(&run, until, ALL);
        let found = &drawing.loops[0];
        (found.laps, found.max_laps, (found.cost_usd.unwrap() * 10.0).round(), found.alert)
    };
    assert_eq!(lap(Some(2)), (2, Some(3), 3.0, None));
    assert_eq!(lap(None), (3, Some(3), 6.0, Some(NodeAlert::Amber)));
    let laps: Vec<_> = replay(&run, ALL).laps.iter().map(|lap| (lap.first, lap.last, lap.is_at_cap)).collect();
    assert_eq!(laps, [(0, 1, false), (2, 3, false), (4, 5, true)]);
}

#[test]
fn the_laps_drawn_are_those_of_the_loop_in_trouble() {
    let graph = two_loops("plan", 3, Some(5));
    let shown = |path| {
        let run = Script::default().chain(path, 0).run(Some(&graph));
        let (drawing, laps) = (draw_run(&run, None, ALL), replay(&run, ALL).laps);
        let (found, laps) = (&drawing.loops[0], laps.iter().map(|lap| (lap.number, lap.first, lap.last)));
        let head = &drawing.nodes[found.head as usize].row.node;
        format!("{head} {} of {} {:?}", found.laps, found.max_laps.unwrap(), laps.collect::<Vec<_>>())
    };
    assert_eq!(shown("plan code test code test review plan code test review"), "plan 2 of 5 [(1, 0, 5), (2, 6, 9)]");
    assert_eq!(
        shown("plan code test review plan code test code test code test review"),
        "code 3 of 3 [(1, 1, 2), (1, 5, 6), (2, 7, 8), (3, 9, 10)]"
    );
}

#[test]
fn model_calls_under_no_node_are_told_of() {
    let notes = |parent_id: Option<&str>| {
        let reply = json!({"type": "model.succeeded", "call_id": "m", "parent_id": parent_id, "cost_usd": 1});
        draw_run(&Script::default().visit("write", 0, 10).event(5, reply).run(None), None, ALL).left_out.concat()
    };
    assert!(notes(None).starts_with("1 model call lies under no node"));
    assert_eq!(notes(Some("write@0")), "");
}

#[test]
fn a_loop_counts_what_its_nodes_enclose_once() {
    let inner = json!({"parent_id": "delegate@20", "cost_usd": 2.0});
    let script = Script::default().visit_with("think", 0, 10, json!({"cost_usd": 1.0})).visit("delegate", 20, 50);
    assert_eq!(draw_run(&script.visit_with("think", 30, 40, inner).run(None), None, ALL).loops[0].cost_usd, Some(3.0));
}

#[test]
fn an_empty_branch_marks_its_edge_and_its_join() {
    let drawing =
        draw_run(&Script::default().visit("a", 0, 10).empty("b", 1, 9).visit("merge", 20, 30).run(None), None, ALL);
    assert_eq!(drawing.nodes[2].join, Some(JoinCount { received: 1, expected: 2 }));
    let gaps: Vec<_> = drawing.edges.iter().filter_map(|edge| Some((edge.from, edge.gap?))).collect();
    assert_eq!(gaps, [(1, BranchGap::Empty)]);
}

#[test]
fn an_edge_opens_on_its_leak_wherever_that_hides() {
    let mut notes = vec![json!("a note"); 500];
    notes.push(json!({"reasoning": "because"}));
    let leaky = Script::default().visit("write", 0, 10).visit_with(
        "review",
        20,
        30,
        json!({"input": {"text": "x", "notes": notes}}),
    );
    let run = leaky.chain("write review", 100).run(Some(&review_loop()));
    let shown = edge_detail(&run, "write", "review", None).shown.unwrap();
    let leaks: Vec<_> =
        shown.lines.iter().filter(|line| line.is_leak).map(|line| (line.depth, line.key.as_deref())).collect();
    assert_eq!((shown.passage.number, leaks), (1, vec![(2, Some("reasoning"))]));
    assert!(shown.lines.len() < 210);
}

#[test]
fn runs_together_give_counts_medians_and_the_worst() {
    let graph = plain("a>b");
    let run = |id, length| Script::default().visit("a", 0, length).visit("b", 500, 501).run_as(id, Some(&graph));
    let runs = [run("quick", 10), run("slow", 400), run("usual", 30), Script::default().chain("a b", 0).run(None)];
    let mut together = Together::like(&runs[0]);
    runs.iter().for_each(|run| together.add(run));
    let drawing = together.draw(ALL);
    let spread = drawing.nodes[0].spread.clone().unwrap().duration_ms.unwrap();
    assert_eq!((drawing.runs, drawing.edges[0].taken), (3, 3));
    assert_eq!((spread.median, spread.worst, &*spread.worst_run_id), (30.0, 400.0, "slow"));
}

#[test]
fn a_large_run_is_bounded_and_keeps_its_alerts() {
    let names: Vec<String> = (0..1000).map(|node| format!("n{node}")).collect();
    let run = Script::default().chain(&names.join(" "), 0).failed("last", 900_000, 900_001).run(None);
    let drawing = draw_run(&run, None, 10);
    assert_eq!((drawing.nodes.len(), &*drawing.nodes[9].row.node, drawing.left_out.len()), (10, "last", 1));
    assert!(replay(&run, 10).stops.len() <= 300);
}

#[test]
fn a_dangling_edge_is_drawn_with_its_defect() {
    let drawing = draw_graph(&parse(r#"{"nodes": ["a"], "edges": [{"from": "a", "to": "b"}]}"#).unwrap(), ALL);
    assert_eq!((drawing.nodes.len(), &drawing.edges[0].defects[..]), (2, &[0][..]));
}

#[test]
fn log_text_is_no_mermaid_syntax() {
    let run = Script::default().visit("end", 0, 10).visit("\")\nclick n0 <b>#$$`", 20, 30).run(None);
    let expected = "flowchart TD
    %% run
    n0(\"1 · end<br/>10ms\")
    n1(\"2 · #34;#41; click n0 #60;b#62;#35;$#36;#96;<br/>10ms\")
    n0 --> n1
";
    assert_eq!(mermaid(&draw_run(&run, None, ALL)), expected);
}
