//! Recordings of real frameworks. The totals were counted by the scripted model and by the tools.

use std::collections::BTreeMap;

use rastro_engine::Listing;
use serde_json::{Value, json};

use crate::{Library, recording, recording_path};

const TOTALS: &str = "name status model_calls tool_calls input_tokens output_tokens";

fn expected() -> Vec<(&'static str, Value, Value)> {
    let (yes, no) = (|action| json!([action, "approved", "matched"]), |action| json!([action, "denied", "denied"]));
    let answered = |action| json!([action, "approved", "unused"]);
    vec![
        ("adk-pipeline", json!([["digest", "succeeded", 12, 3, 19866, 2201]]), json!([yes("publish_post")])),
        ("crewai-crew", json!([["newsroom", "succeeded", 4, 2, 3700, 500]]), json!([])),
        (
            "langchain-hitl",
            json!([["clerk", "succeeded", 4, 2, 3800, 107]]),
            json!([yes("send_email"), yes("pay_invoice"), no("delete_records")]),
        ),
        (
            "langgraph-fanout",
            json!([["report", "succeeded", 6, 3, 8801, 1750]]),
            json!([no("finance_review"), answered("legal_review")]),
        ),
        ("mastra-workflow", json!([["launch", "succeeded", 4, 1, 2660, 271]]), json!([answered("signoff")])),
        (
            "openai-agents-desk",
            json!([["support", "succeeded", 5, 2, 5000, 577], ["support", "failed", 1, 0, 210, 2]]),
            json!([yes("issue_refund"), no("delete_account")]),
        ),
        (
            "poster-events",
            json!([["poster", "succeeded", 1, 4, 300, 40]]),
            json!([["publish_post", "approved", "mismatch"]]),
        ),
        (
            "pydantic-chat",
            json!([
                ["support", "succeeded", 3, 2, 4800, 112],
                ["support", "succeeded", 2, 1, 3900, 295],
                ["support", "succeeded", 1, 0, 2200, 12]
            ]),
            json!([yes("refund_order"), no("close_account")]),
        ),
        ("smolagents-team", json!([["manager", "succeeded", 5, 4, 7400, 96]]), json!([])),
        ("strands-graph", json!([["Study the market.", "succeeded", 8, 3, 8750, 465]]), json!([yes("publish_report")])),
        ("vercel-agent", json!([["booker", "succeeded", 4, 3, 6250, 269]]), json!([yes("payDeposit")])),
    ]
}

fn check(library: &Library, (name, runs, approvals): &(&str, Value, Value), how: &str) {
    assert_eq!(library.rows(Listing::Runs, "", TOTALS), *runs, "{name}, {how}");
    assert_eq!(library.approvals(), *approvals, "{name}, {how}");
}

#[test]
fn each_recording_has_its_totals_and_approvals() {
    for case in expected() {
        check(&Library::of(&[recording(case.0)]), &case, "whole");
    }
}

#[test]
fn requests_may_arrive_in_any_order() {
    let mut random = fastrand::Rng::with_seed(12);
    for case in expected() {
        let text = recording(case.0);
        let mut lines: Vec<_> = text.lines().collect();
        for round in 0..if case.0 == "langchain-hitl" { 12 } else { 3 } {
            let library = Library::new();
            let mut live = library.engine.live("test");
            lines.iter().for_each(|line| _ = live.feed(line.as_bytes()).unwrap());
            check(&library, &case, &format!("round {round}"));
            random.shuffle(&mut lines);
        }
    }
}

/// The same spans and log records, with one text for each trace.
fn by_trace(text: &str) -> Vec<String> {
    let mut traces = BTreeMap::<String, String>::new();
    for line in text.lines() {
        let request: Value = serde_json::from_str(line).unwrap();
        for [resources, scopes, items] in
            [["resourceSpans", "scopeSpans", "spans"], ["resourceLogs", "scopeLogs", "logRecords"]]
        {
            for resource in request[resources].as_array().into_iter().flatten() {
                for scope in resource[scopes].as_array().unwrap() {
                    for item in scope[items].as_array().unwrap() {
                        let scope = json!({"scope": scope["scope"], items: [item]});
                        let one = json!({resources: [{"resource": resource["resource"], scopes: [scope]}]});
                        *traces.entry(item["traceId"].to_string()).or_default() += &format!("{one}\n");
                    }
                }
            }
        }
    }
    traces.into_values().collect()
}

#[test]
fn traces_may_be_added_one_by_one_in_any_order() {
    let mut random = fastrand::Rng::with_seed(7);
    for case in expected() {
        let mut traces = by_trace(&recording(case.0));
        for round in 0..(traces.len() - 1) * 2 {
            random.shuffle(&mut traces);
            check(&Library::of(&traces), &case, &format!("round {round}"));
            traces.reverse();
        }
    }
}

#[test]
fn an_edit_is_the_scope_and_other_arguments_are_a_mismatch() {
    let library = Library::of(&[recording("langchain-hitl")]);
    assert_eq!(library.rows(Listing::Approvals, "edited:true", "action args.amount"), json!([["pay_invoice", 900]]));

    let paid = r#"{\"ref\":\"A-17\",\"amount\":80}"}"#;
    let library = Library::of(&[recording("pydantic-chat").replace(paid, &paid.replace("80", "800"))]);
    let found = library.rows(Listing::Findings, "finding:approval-mismatch", "message");
    assert!(found[0][0].as_str().unwrap().contains("was for amount 80, but refund_order used 800"), "{found}");
}

#[test]
fn agents_and_steps_are_nodes_with_their_tokens() {
    for (name, nodes) in [
        ("strands-graph", json!([["plan", 1, 500], ["market", 1, 2330], ["rivals", 1, 720], ["report", 2, 5200]])),
        ("crewai-crew", json!([["Researcher", 1, 2300], ["Writer", 1, 1400]])),
        ("smolagents-team", json!([["manager", 1, 7400], ["searcher", 1, 4000]])),
    ] {
        assert_eq!(
            Library::of(&[recording(name)]).rows(Listing::Graph, "", "node visits input_tokens"),
            nodes,
            "{name}"
        );
    }
}

#[test]
fn a_subgraph_is_drawn_inside_its_node() {
    let library = Library::of(&[recording("langgraph-fanout")]);
    let run = library.engine.run(library.rows(Listing::Runs, "", "run_id")[0][0].as_str().unwrap()).unwrap();
    let nodes = rastro_analysis::graph::draw_run(&run, None, 100).nodes;
    let inside = nodes.iter().filter_map(|node| Some((&*nodes[node.parent? as usize].row.node, &*node.row.node)));
    assert_eq!(inside.collect::<Vec<_>>(), [("drafting", "write"), ("drafting", "polish")]);
}

#[test]
fn the_wrong_poster_is_told_at_every_level_of_logging() {
    for (level, state, validation) in
        [("paths", "unverified", "none"), ("hashes", "verified", "none"), ("events", "verified", "passed")]
    {
        let library = Library::new();
        library.add(&recording_path(&format!("poster-{level}")));
        let approval = json!([["mismatch", "ana", "artifacts/poster-2.png", "artifacts/poster-3.png"]]);
        assert_eq!(library.rows(Listing::Approvals, "", "verdict actor path used_path"), approval, "{level}");
        let artifacts = [(512, false), (256, true), (256, false)]
            .map(|(width, approved)| json!([state, validation, width, approved]));
        assert_eq!(
            library.rows(Listing::Artifacts, "", "state validation width approved"),
            json!(artifacts),
            "{level}"
        );
        let raised = library.rows(Listing::Findings, "-severity:info", "finding");
        assert_eq!(raised, json!([["approval-mismatch"]]), "{level}");
        let sources = library.rows(Listing::Artifacts, "", "artifact_ref derived_from");
        assert_eq!([&sources[1][1], &sources[2][1]], [&sources[0][0], &sources[1][0]], "{level}");
    }
}
