//! Every format, through the library: true totals, under any name, and again from an export.

mod containers;
mod relatives;

use std::path::{Path, PathBuf};

use rastro_engine::{Engine, Job, Listing, Query, ReadOptions};
use rastro_model::filter::Filter;
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/formats");

const TOTALS: [&str; 7] = [
    "status",
    "model_calls",
    "tool_calls",
    "failed_tool_calls",
    "input_tokens",
    "cached_input_tokens",
    "output_tokens",
];

fn open(paths: &[PathBuf]) -> (tempfile::TempDir, Engine) {
    let home = tempfile::tempdir().unwrap();
    let engine = Engine::open(home.path()).unwrap();
    let report = engine.add(paths, &ReadOptions::default(), &Job::default()).unwrap();
    assert_eq!((report.warnings, report.refused), (vec![], vec![]));
    (home, engine)
}

fn rows(engine: &Engine, listing: Listing) -> Vec<Value> {
    let rows = engine.list(listing, &Query::default(), &Job::default()).unwrap();
    rows.iter().map(|row| serde_json::from_str(row).unwrap()).collect()
}

fn fixture(name: &str) -> PathBuf {
    Path::new(FIXTURES).join(name)
}

#[test]
fn each_format_has_its_totals_under_any_name_and_after_an_export() {
    // Each model call of a fixture takes 100 tokens, 60 of them from cache, and gives 10.
    let expected = |name: &str| match name {
        "atif.json" | "claude-code-subagent.jsonl" | "codex-subagent.jsonl" => (2, 1, 0),
        "cursor.jsonl" => (2, 1, 0),
        "swe-agent.traj" | "codex-exec.jsonl" | "mini-swe-agent.json" | "openhands-trajectory.json" => {
            (2, 2, u32::from(name != "swe-agent.traj"))
        }
        "claude-stream.jsonl"
        | "cline.json"
        | "copilot-cli.jsonl"
        | "gemini-cli.jsonl"
        | "inspect.json"
        | "opencode.json"
        | "openhands.json"
        | "qwen-code.jsonl" => (2, 1, 1),
        "messages.json" => (3, 2, 1),
        "atif-subagent.json" => (1, 0, 0),
        "claude-code.jsonl" => (4, 3, 1),
        "codex.jsonl" => (3, 3, 1),
        "langgraph.jsonl" | "openai-agents.jsonl" | "openllmetry.jsonl" | "vercel-ai.jsonl" => (1, 1, 0),
        _ => (1, 1, 1),
    };
    let folder = tempfile::tempdir().unwrap();
    let [copy, slice] = ["data.bin", "slice.jsonl"].map(|name| folder.path().join(name));
    for file in std::fs::read_dir(FIXTURES).unwrap().flatten() {
        let name = file.file_name().into_string().unwrap();
        std::fs::copy(file.path(), &copy).unwrap();
        let (_home, engine) = open(std::slice::from_ref(&copy));
        let runs = rows(&engine, Listing::Runs);
        let totals: Vec<_> = runs.iter().map(|run| json!(TOTALS.map(|key| &run[key]))).collect();
        let (models, tools, failed) = expected(&name);
        let [input, cached, output] = match &*name {
            "cursor.jsonl" | "messages.json" => [None; 3],
            "swe-agent.traj" => [Some(200), None, Some(20)],
            _ => [100, 60, 10].map(|tokens| Some(tokens * models)),
        };
        assert_eq!(totals, [json!(["succeeded", models, tools, failed, input, cached, output])], "{name}");

        engine.export_events(&Filter::parse("").unwrap(), None, &slice, &Job::default()).unwrap();
        let (_home, again) = open(std::slice::from_ref(&slice));
        assert_eq!(rows(&again, Listing::Runs), runs, "{name}");
        assert_eq!(rows(&again, Listing::Calls), rows(&engine, Listing::Calls), "{name}");
    }
}

#[test]
fn a_subagent_added_before_or_after_its_parent_joins_it() {
    for (parent, child, models) in [("claude-code", "claude-code-subagent", 6), ("codex", "codex-subagent", 5)] {
        for order in [[parent, child], [child, parent]] {
            let [first, second] = order.map(|name| fixture(&format!("{name}.jsonl")));
            let (_home, engine) = open(&[first]);
            engine.add(&[second], &ReadOptions::default(), &Job::default()).unwrap();
            let runs = rows(&engine, Listing::Runs);
            let facts: Vec<_> =
                runs.iter().map(|run| json!([run["name"], run["status"], run["model_calls"]])).collect();
            assert_eq!(facts, [json!(["Fix the failing test", "succeeded", models])], "{order:?}");
        }
    }
}

#[test]
fn waits_and_refusals_are_not_the_agents() {
    let (_home, engine) = open(&[fixture("claude-code.jsonl")]);
    assert_eq!(rows(&engine, Listing::Runs)[0]["time_ms"]["user"], 60_000);
    assert_eq!(rows(&engine, Listing::Approvals)[0]["verdict"], "denied");

    let (_home, engine) = open(&[fixture("langgraph.jsonl")]);
    assert_eq!(rows(&engine, Listing::Runs)[0]["time_ms"]["approval"], 58_760);
    assert_eq!(rows(&engine, Listing::Findings), [] as [Value; 0]);
}
