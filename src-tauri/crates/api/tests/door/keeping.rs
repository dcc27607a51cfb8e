//! Nothing is skipped or deleted without a word, and what is saved stays.

use std::time::Instant;

use super::*;

fn tick(run_id: &str) -> Value {
    json!({"run_id": run_id, "type": "tick", "at": "2020-03-02T10:00:00Z"})
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn skipped_lines_add_up_over_drops_and_following() {
    let window = Window::new();
    let skipped = || window.ask("library.status", json!({}))["skipped"].take();
    window.add("first.jsonl", &[tick("a"), json!({"type": "tick"})]);
    window.add("second.jsonl", &[tick("b")]);
    assert_eq!(skipped(), 1);
    window.ask("sources.set_follow", json!({"on": true}));
    window.ask("sources.status", json!({}));
    std::fs::write(window.path("second.jsonl"), format!("{}\nnot a record\n", tick("b"))).unwrap();
    eventually(|| skipped() == 2);
}

#[test]
fn a_limit_set_over_the_examples_is_weighed_on_the_real_library() {
    let window = Window::new();
    window.add("log.jsonl", &[tick("a"), tick("b")]);
    window.ask("review.add_note", json!({"run_id": "a", "tag": "", "text": "Mine"}));
    window.ask("library.show_examples", json!({"shown": true}));
    let preview = window.ask("checks.preview_retention", json!({"retention": {"max_age_days": 30}}));
    assert_eq!(preview, json!({"library": window.path("library"), "runs": 2, "notes": 1, "is_estimate": false}));
}

#[test]
fn the_window_takes_up_the_settings_file_and_tells_what_that_deletes() {
    let window = Window::new();
    window.add("log.jsonl", &[tick("a")]);
    for (text, told) in [("max_age = 30", "earlier settings still hold"), ("max_age_days = 30", "Deleted 1 run")] {
        std::fs::write(window.path("library/settings.toml"), format!("[retention]\n{text}\n")).unwrap();
        eventually(|| window.ask("library.status", json!({}))["notices"].to_string().contains(told));
    }
}

#[test]
fn a_note_on_one_attempt_is_not_on_the_other() {
    let window = Window::new();
    let attempt = |n| json!({"run_id": "r", "type": "tool.failed", "call_id": "c", "attempt": n, "at": 1772445600 + n});
    window.add("log.jsonl", &[attempt(1), attempt(2)]);
    window.ask("review.add_note", json!({"run_id": "r", "call_id": "c", "attempt": 2, "tag": "", "text": "Again"}));
    let steps = window.ask("review.steps", json!({"run_id": "r", "start": 0, "count": 2}));
    for (index, notes) in [0, 1].into_iter().enumerate() {
        assert_eq!(steps["steps"][index]["notes"].as_array().unwrap().len(), notes);
        assert_eq!(
            window.ask("review.notes", json!({"on": ["r", "c"], "attempt": index + 1, "start": 0}))["total"],
            notes
        );
    }
}

#[test]
fn marked_runs_keep_their_places_until_another_sample_is_drawn() {
    let window = Window::new();
    let run = |n| json!({"run_id": format!("r{n}"), "type": "run.finished", "at": 1772445600 + n});
    window.add("log.jsonl", &(0..9).map(run).collect::<Vec<_>>());
    let queue = || window.ask("review.queue", json!({"filter": ""}))["entries"].take();
    let mut expected = queue();
    let marked = expected[0]["run"]["run_id"].clone();
    window.ask("review.set_reviewed", json!({"run_id": marked, "reviewed": true}));
    expected[0]["reviewed"] = json!(true);
    assert_eq!(queue(), expected);
    window.ask("review.draw_another", json!({}));
    assert!(!queue().to_string().contains(&marked.to_string()));
}

#[test]
fn dropping_the_folder_of_a_forgotten_run_says_why_nothing_came() {
    let window = Window::new();
    std::fs::create_dir(window.path("logs")).unwrap();
    window.add("logs/run.jsonl", &tool_call(Some("c"), "read", 1));
    window.ask("run.forget", json!({ "run_id": "r" }));
    // The first drop reads the file again, and the second finds it unchanged.
    for _ in 0..2 {
        window.ask("library.open_dropped", json!({ "paths": [window.path("logs")] }));
        window.changes.recv().unwrap();
        let notices = window.ask("library.status", json!({}))["notices"].to_string();
        assert!(notices.contains("forgot") && notices.contains("by its name"), "{notices}");
    }
}
