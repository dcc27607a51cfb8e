use std::collections::BTreeSet;

use proptest::prelude::*;
use rastro_analysis::graph::{audit, parse};
use rastro_model::graph::{DefectKind, Graph};
use serde_json::{Value, json};

use crate::overlay::seeded;
use crate::script::{declare, plain, review_loop};

const NONE: [&str; 0] = [];

pub fn defects(graph: &Graph) -> Vec<String> {
    let defects = audit(graph).defects.into_iter().map(|defect| {
        let names = [defect.node, defect.edge]
            .into_iter()
            .flatten()
            .chain([defect.nodes, defect.cases].into_iter().flatten().flatten());
        format!("{} {} {}", defect.defect, names.collect::<Vec<_>>().join(","), defect.certainty)
    });
    defects.collect()
}

#[test]
fn a_sound_graph_has_no_defect() {
    assert_eq!(defects(&review_loop()), NONE);
}

#[test]
fn each_defect_names_its_place() {
    let graph = declare(
        "plan>a plan>b a>merge b>merge merge>write write>review review>write?rejected review>publish lost>publish",
        json!({"write": {"kind": "model"}, "review": {"outcomes": ["approved", "rejected"]}}),
        json!({}),
    );
    let expected = [
        "uncapped-cycle review,write proven",
        "missing-condition review->publish proven",
        "uncovered-case review,approved proven",
        "unchecked-join merge proven",
        "uncapped-node write proven",
        "unreachable-node lost proven",
    ];
    assert_eq!(defects(&graph), expected);
    assert!(audit(&graph).defects[0].fix.contains("review->write"));
}

#[test]
fn a_capped_edge_is_not_its_own_way_out() {
    let graph = declare("a>b b>a?else b>c?done", json!({}), json!({"b>a": {"max_laps": 2}}));
    assert_eq!(defects(&graph), ["no-exit-at-cap b->a proven"]);
}

#[test]
fn alternatives_and_ways_back_make_no_join() {
    assert_eq!(defects(&plain("fork>x fork>a a>b?yes a>c?else b>d c>d")), NONE);
    assert_eq!(defects(&declare("f>a f>x a>b b>a?again b>y?else", json!({}), json!({"b>a": {"max_laps": 2}}))), NONE);
    assert_eq!(defects(&plain("f>a f>d a>d")), ["unchecked-join d proven"]);
}

#[test]
fn a_dangling_edge_suggests_the_node_meant() {
    let graph = parse(r#"{"nodes": ["write", "review"], "edges": [{"from": "write", "to": "reveiw"}]}"#).unwrap();
    assert_eq!(defects(&graph), ["unreachable-node review proven", "unknown-node write->reveiw proven"]);
    assert!(audit(&graph).defects[1].fix.contains("to review"));
}

#[test]
fn a_long_ring_needs_no_deep_stack() {
    let edges: Vec<Value> = (0..20_000).map(|node| json!({"from": node, "to": (node + 1) % 20_000})).collect();
    let graph = parse(&json!({"nodes": (0..20_000).collect::<Vec<_>>(), "edges": edges}).to_string()).unwrap();
    assert_eq!(audit(&graph).defects[0].nodes.as_ref().unwrap().len(), 20_000);
}

const SIZE: usize = 6;

fn numbered(edges: impl Iterator<Item = Value>) -> Graph {
    parse(&json!({"nodes": (0..SIZE).collect::<Vec<_>>(), "edges": edges.collect::<Vec<_>>()}).to_string()).unwrap()
}

/// Every path from a node that takes an edge and repeats no node, except that it may end where it began.
fn paths(from: usize, edges: &BTreeSet<(usize, usize)>) -> Vec<Vec<usize>> {
    let (mut found, mut open) = (Vec::new(), vec![vec![from]]);
    while let Some(path) = open.pop() {
        for &(_, next) in edges.iter().filter(|(start, end)| Some(start) == path.last() && !path[1..].contains(end)) {
            found.push([&path[..], &[next]].concat());
            open.extend(found.last().filter(|_| next != from).cloned());
        }
    }
    found
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn cycles_agree_with_brute_force(edges in prop::collection::vec((0..SIZE, 0..SIZE, prop::bool::weighted(0.2)), 0..14)) {
        let graph = numbered(edges.iter().map(|(from, to, cap)| json!({"from": from, "to": to, "max_laps": cap.then_some(2)})));
        let uncapped = edges.iter().filter(|edge| !edge.2).map(|edge| (edge.0, edge.1)).collect();
        let reaches = |from, to| paths(from, &uncapped).iter().any(|path| path.last() == Some(&to));
        let set_of = |node| (0..SIZE).filter(|&other| reaches(node, other) && reaches(other, node)).map(|other| other.to_string()).collect();
        let expected: BTreeSet<Vec<String>> = (0..SIZE).filter(|&node| reaches(node, node)).map(set_of).collect();
        let found: Vec<Vec<String>> = audit(&graph).defects.into_iter().filter_map(|defect| defect.nodes).collect();
        prop_assert_eq!(found, Vec::from_iter(expected));
    }

    #[test]
    fn joins_agree_with_brute_force(pairs in prop::collection::vec((0..SIZE, 0..SIZE), 0..12), decision in 0..SIZE) {
        let edges: BTreeSet<_> = pairs.into_iter().filter(|(one, other)| one != other).map(|(one, other)| (one.min(other), one.max(other))).collect();
        let graph = numbered(edges.iter().map(|(from, to)| json!({"from": from, "to": to, "when": (*from == decision).then_some("else")})));
        let mut expected = BTreeSet::new();
        for fork in (0..SIZE).filter(|&fork| fork != decision) {
            let paths = paths(fork, &edges);
            for (one, other) in paths.iter().flat_map(|one| paths.iter().map(move |other| (one, other))) {
                if one != other && one.last() == other.last() && one.iter().filter(|node| other.contains(node)).count() == 2 {
                    expected.insert(one[one.len() - 1].to_string());
                }
            }
        }
        let joins = audit(&graph).defects.into_iter().filter(|defect| defect.defect == DefectKind::UncheckedJoin);
        prop_assert_eq!(joins.filter_map(|defect| defect.node).collect::<BTreeSet<_>>(), expected);
    }
}
