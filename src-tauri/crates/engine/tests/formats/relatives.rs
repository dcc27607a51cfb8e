//! Files that belong together give the same library in any order, by any number of adds, and while they are followed.

use std::io::Write;
use std::path::PathBuf;

use rastro_engine::{Engine, Job, Listing, ReadOptions};
use serde_json::{Value, json};

use crate::{open, rows};

fn at(millis: u64) -> String {
    format!("2026-03-02T10:{:02}:{:02}.{:03}Z", millis / 60_000, millis / 1000 % 60, millis % 1000)
}

/// Each run's id, name and model calls must be these, for every order of the files, together and one by one.
fn assert_runs(files: &[Vec<Value>], expected: Value) {
    let orders = (0..files.len()).flat_map(|first| [1, files.len() - 1].map(|step| (first, step)));
    for (first, step) in orders {
        let folder = tempfile::tempdir().unwrap();
        let write = |place: usize| {
            let number = (first + place * step) % files.len();
            let path = folder.path().join(format!("{number}.json"));
            std::fs::write(&path, files[number].iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
            path
        };
        let paths: Vec<PathBuf> = (0..files.len()).map(write).collect();
        for added_at_once in [1, paths.len()] {
            let (_home, engine) = open(&paths[..added_at_once]);
            for path in paths[added_at_once..].chunks(1) {
                engine.add(path, &ReadOptions::default(), &Job::default()).unwrap();
            }
            assert_eq!(runs(&engine), expected, "{paths:?}, {added_at_once} at once");
        }
    }
    for seed in 0..6 {
        assert_eq!(runs_when_followed(files, seed), expected, "followed, with the seed {seed}");
    }
}

fn runs(engine: &Engine) -> Value {
    let facts = |run: &Value| json!([run["name"], run["status"], run["model_calls"]]);
    let mut runs: Vec<_> = rows(engine, Listing::Runs).iter().map(facts).collect();
    runs.sort_by_key(Value::to_string);
    json!(runs)
}

/// The files grow side by side, a few lines at a time, as when a folder is being copied from another machine.
fn runs_when_followed(files: &[Vec<Value>], seed: u64) -> Value {
    let (mut random, job) = (fastrand::Rng::with_seed(seed), Job::default());
    let (folder, (_home, engine)) = (tempfile::tempdir().unwrap(), open(&[]));
    let mut unwritten: Vec<_> = files.iter().map(|lines| lines.iter()).enumerate().collect();
    let mut write_more = || {
        unwritten.retain(|(_, lines)| lines.len() > 0);
        random.shuffle(&mut unwritten);
        let Some((number, lines)) = unwritten.first_mut() else { return job.cancel() };
        let text: String = lines.take(random.usize(1..=5)).map(|line| format!("{line}\n")).collect();
        let path = folder.path().join(format!("{number}.json"));
        std::fs::File::options().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
    };
    write_more();
    let paths = [folder.path().to_owned()];
    engine.follow(&paths, &ReadOptions::default(), &job, |_| write_more()).unwrap();
    // The last report may have been one of a scan, with the last lines still unread.
    engine.add(&paths, &ReadOptions::default(), &Job::default()).unwrap();
    runs(&engine)
}

/// A session with a prompt and an answer in each of these minutes.
fn claude(session: &str, minutes: &[u64], kind: Option<&str>) -> Vec<Value> {
    let line = |role: &str, minute: u64, second: u64| {
        let message = json!({"id": format!("{role}-{minute}"), "content": format!("Task {minute}")});
        let (uuid, time) = (format!("{minute}-{second}"), at(minute * 60_000 + second * 1000));
        json!({"type": role, "sessionId": session, "sessionKind": kind, "uuid": uuid, "timestamp": time, "message": message})
    };
    minutes.iter().flat_map(|&minute| [line("user", minute, 0), line("assistant", minute, 2)]).collect()
}

#[test]
fn a_claude_code_forks_copy_counts_under_the_session_that_had_it_first() {
    let runs = |runs: &[(u64, u64)]| {
        json!(runs.iter().map(|(task, calls)| json!([format!("Task {task}"), "succeeded", calls])).collect::<Vec<_>>())
    };
    let chain = [claude("c", &[1], None), claude("b", &[1, 2], None), claude("a", &[1, 2, 3, 4], None)];
    assert_runs(&chain, runs(&[(1, 1), (2, 1), (3, 2)]));
    assert_runs(&[claude("b", &[1, 2, 5], None), claude("a", &[1, 2, 3], Some("bg"))], runs(&[(1, 3), (3, 1)]));
    assert_runs(&[claude("b", &[1, 2], None), claude("a", &[1], Some("bg"))], runs(&[(1, 2)]));
}

fn meta(millis: u64, about: Value) -> Value {
    json!({"timestamp": at(millis), "type": "session_meta", "payload": about})
}

/// A turn whose lines come `pace` milliseconds apart.
fn turn(number: u64, from: u64, pace: u64) -> Vec<Value> {
    let total = json!({"info": {"total_token_usage": {"input_tokens": number * 100}}, "type": "token_count"});
    let lines = [
        ("turn_context", json!({"turn_id": format!("turn-{number}")})),
        ("response_item", json!({"type": "message", "role": "user", "content": format!("Task {number}")})),
        ("response_item", json!({"type": "message", "role": "assistant", "content": "Done."})),
        ("event_msg", total),
    ];
    let line =
        |(place, (kind, payload))| json!({"timestamp": at(from + place * pace), "type": kind, "payload": payload});
    (0..).zip(lines).map(line).collect()
}

#[test]
fn a_codex_fork_that_is_too_slow_to_tell_by_its_pace_is_told_by_its_parents_turns() {
    let parent = [vec![meta(0, json!({"id": "a"}))], turn(1, 0, 2000), turn(2, 10_000, 2000)].concat();
    let head = vec![meta(60_000, json!({"id": "b", "forked_from_id": "a"})), meta(60_000, json!({"id": "a"}))];
    let fork = [head, turn(1, 61_500, 1500), turn(2, 67_500, 1500), turn(3, 90_000, 2000)].concat();
    assert_runs(&[parent, fork], json!([["Task 1", "succeeded", 2], ["Task 3", "succeeded", 1]]));
}

#[test]
fn a_codex_revert_goes_on_in_its_run_even_from_before_the_first_turn() {
    let page = |number: u64, base: Value| {
        [vec![meta(number * 60_000, json!({"id": "a", "history_base": base}))], turn(number, number * 60_000, 2000)]
            .concat()
    };
    assert_runs(
        &[page(1, Value::Null), page(2, json!({"thread_id": "a"})), page(3, Value::Null)],
        json!([["Task 1", "succeeded", 3]]),
    );
}

#[test]
fn a_codex_grandchild_joins_its_grandparent() {
    let thread = |number: u64, id: &str, parent: Option<&str>| {
        let source = parent.map(|parent| json!({"subagent": {"thread_spawn": {"parent_thread_id": parent}}}));
        [vec![meta(number * 1000, json!({"id": id, "source": source}))], turn(number, number * 1000, 8000 / number)]
            .concat()
    };
    assert_runs(
        &[thread(1, "a", None), thread(2, "b", Some("a")), thread(3, "c", Some("b"))],
        json!([["Task 1", "succeeded", 3]]),
    );
}

#[test]
fn an_atif_grandchild_that_is_named_by_its_path_joins_its_grandparent() {
    let document = |number: u64| {
        let references =
            if number < 2 { json!([{"trajectory_path": format!("./{}.json", number + 1)}]) } else { json!([]) };
        let steps = json!([
            {"source": "user", "message": format!("Task {number}")},
            {"source": "agent", "message": "Done.", "observation": {"results": [{"subagent_trajectory_ref": references}]}},
        ]);
        vec![json!({"schema_version": "ATIF-v1.7", "session_id": "shared", "steps": steps})]
    };
    assert_runs(&[0, 1, 2].map(document), json!([["Task 0", "succeeded", 3]]));
}
