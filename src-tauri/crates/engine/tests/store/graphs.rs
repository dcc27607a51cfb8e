//! Which graph a run gets, as the files beside its log come and change.

use rastro_engine::{Job, Listing};
use serde_json::{Value, json};

use crate::Bench;

fn log(start: Value, nodes: &[&str]) -> String {
    let visits = nodes.iter().map(|node| json!({"type": "node.succeeded", "node": node, "call_id": node}));
    let timed = [start].into_iter().chain(visits).zip(1_772_445_600..).map(|(mut event, at)| {
        (event["run_id"], event["at"]) = (json!("r"), json!(at));
        format!("{event}\n")
    });
    timed.collect()
}

fn plain_log() -> String {
    log(json!({"type": "run.started"}), &["a", "b"])
}

fn graph(nodes: &[&str]) -> String {
    json!({"nodes": nodes, "edges": []}).to_string()
}

impl Bench {
    fn skipped(&self) -> Value {
        self.column(Listing::Graph, "status:skipped", "node")
    }

    /// Adds the log again, untouched, and gives the causes of the warnings.
    fn add_again(&self) -> String {
        let report = self.engine.add(&[self.folder.path().join("log.jsonl")], &Default::default(), &Job::default());
        report.unwrap().warnings.into_iter().map(|warning| warning.cause).collect()
    }
}

#[test]
fn a_graph_that_is_added_repaired_or_edited_later_is_used() {
    let stated = log(json!({"type": "run.started", "graph": "flows/main.json"}), &["a", "b"]);
    for (log, file) in [(plain_log(), "graph.json"), (stated, "flows/main.json")] {
        let bench = Bench::with(&log);
        bench.write(file, "{\"nodes\": [");
        assert!(bench.add_again().starts_with("this graph is not used: "), "{file}");
        for added in ["c", "later"] {
            bench.write(file, graph(&["a", "b", added]));
            assert_eq!((bench.add_again(), bench.skipped()), (String::new(), json!([added])), "{file}");
        }
        let analysed = || bench.engine.run("r").unwrap().revision();
        let before = analysed();
        bench.add_again();
        assert_eq!(analysed(), before);
        std::fs::remove_file(bench.folder.path().join(file)).unwrap();
        bench.add_again();
        assert_eq!(bench.skipped(), json!(["later"]));
    }
}

#[test]
fn a_graph_that_is_passed_over_is_named_with_the_reason() {
    let bench = Bench::new();
    bench.write("graph.json", graph(&["a", "c"]));
    bench.write("flow.json", graph(&["a", "b", "c"]));
    bench.write("package.json", "{}");
    let warnings = bench.add("log.jsonl", plain_log()).warnings;
    let [named, lacking] = &warnings[..] else { panic!("{warnings:?}") };
    assert!(named.file.ends_with("flow.json") && named.cause.contains("for its name"));
    assert!(lacking.file.ends_with("graph.json") && lacking.cause.contains("visits b, which it lacks"));
    assert_eq!(bench.skipped(), json!([]));
}

#[test]
fn a_run_loses_a_graph_that_it_outgrows() {
    let bench = Bench::new();
    bench.write("graph.json", graph(&["a", "b", "c"]));
    bench.add("log.jsonl", plain_log());
    assert_eq!(bench.skipped(), json!(["c"]));
    bench.add("log.jsonl", log(json!({"type": "run.started"}), &["a", "b", "d"]));
    assert_eq!(bench.skipped(), json!([]));
}

#[test]
fn a_chosen_graph_follows_its_file_until_the_choice_is_undone() {
    let (bench, job) = (Bench::with(&plain_log()), Job::default());
    let chosen = bench.write("elsewhere/mine.json", graph(&["a", "chosen"]));
    bench.engine.choose_graph("r", Some(&chosen), &job).unwrap();
    bench.write("graph.json", graph(&["a", "b", "beside"]));
    assert!(bench.engine.refresh_graph("r", &job).unwrap().is_chosen);
    assert_eq!(bench.skipped(), json!(["chosen"]));
    bench.write("elsewhere/mine.json", graph(&["a", "edited again"]));
    bench.engine.refresh_graph("r", &job).unwrap();
    assert_eq!(bench.skipped(), json!(["edited again"]));
    assert!(bench.engine.choose_graph("r", Some(&bench.write("bad.json", "[")), &job).is_err());
    bench.engine.choose_graph("r", None, &job).unwrap();
    assert_eq!(bench.skipped(), json!(["beside"]));
}

#[test]
fn following_takes_up_a_graph_that_comes_later() {
    let (bench, job) = (Bench::new(), Job::default());
    let folder = bench.write("logs/log.jsonl", plain_log()).parent().unwrap().to_owned();
    let (done, waiting) = std::sync::mpsc::channel::<()>();
    let patience = job.clone();
    std::thread::spawn(move || waiting.recv_timeout(std::time::Duration::from_secs(30)).map_err(|_| patience.cancel()));
    let mut has_written = false;
    let on_report = |_| match std::mem::replace(&mut has_written, true) {
        false => drop(bench.write("logs/graph.json", graph(&["a", "b", "c"]))),
        true if bench.skipped() == json!(["c"]) => job.cancel(),
        true => {}
    };
    bench.engine.follow(&[folder], &Default::default(), &job, on_report).unwrap();
    drop(done);
    assert_eq!(bench.skipped(), json!(["c"]));
}
