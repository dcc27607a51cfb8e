//! Transcripts, and the files of their sub-agents.

use crate::library::{Library, fixture, reader, reader_with};

fn family(parent: &str) -> [String; 2] {
    [fixture(parent), fixture(&parent.replace('.', "-subagent."))]
}

#[test]
fn a_subagent_joins_its_parent_in_either_order() {
    for (name, started_by) in [("claude-code.jsonl", "toolu_2"), ("codex.jsonl", "call_2"), ("atif.json", "")] {
        let [parent, child] = family(name);
        let [first, second] = [[&parent, &child], [&child, &parent]].map(|files| {
            let (mut library, mut reader) = (Library::default(), reader());
            for (source, file) in (1..).zip(files) {
                reader.read(source, &mut file.as_bytes(), Default::default(), &mut library).unwrap();
                reader.close(source, &mut library);
            }
            reader.flush(&mut library);
            library
        });
        assert_eq!(first.sorted(), second.sorted(), "{name}");
        assert!(first.events.iter().all(|event| event.run_id == first.events[0].run_id), "{name}");
        assert_eq!(first.values("agent.started", "parent_id"), [started_by], "{name}");
        assert!(first.values("model.requested", "parent_id").contains(&first.values("agent.started", "call_id")[0]));
        let alone = Library::of(&parent);
        for (event_type, key) in [("run.started", "name"), ("run.finished", "output")] {
            assert_eq!(first.values(event_type, key), alone.values(event_type, key), "{name}");
        }
    }
}

#[test]
fn a_subagent_that_is_done_does_not_finish_its_parent() {
    let [parent, child] = family("claude-code.jsonl");
    let (mut library, mut first) = (Library::default(), reader());
    library.add(&mut first, 1, &parent.as_bytes()[..parent.find("It is in cart.py").unwrap()]).unwrap();
    library.add(&mut reader_with(first.links().clone()), 2, child.as_bytes()).unwrap();
    assert_eq!(library.values("agent.succeeded", "output"), ["It is in cart.py."]);
    assert!(library.values("run.finished", "status").is_empty());
}

#[test]
fn a_later_prompt_reopens_a_finished_run() {
    let text = fixture("claude-code.jsonl");
    let prompt = r#"{"type":"user","sessionId":"session-1","uuid":"more","timestamp":"2026-03-02T11:00:00Z","message":{"content":"Go on"}}"#;
    let mut library = Library::of(&text);
    assert_eq!(library.values("run.finished", "status"), ["succeeded"]);
    library.add(&mut reader(), 1, (text + prompt).as_bytes()).unwrap();
    assert!(library.values("run.finished", "status").is_empty());
    assert_eq!(library.values("user.replied", "input"), ["Only explain it", "Go on"]);
}

#[test]
fn an_early_subagent_in_the_same_file_nests_by_its_task() {
    let [parent, child] = family("claude-code.jsonl");
    let mut child: Vec<_> = child.lines().map(|line| line.replace("\"agentId\":\"a1\",", "")).collect();
    for (line, number) in child.iter_mut().skip(1).zip(101..) {
        *line = line.replacen('{', &format!("{{\"parentUuid\":\"u{number}\","), 1);
    }
    let mut lines: Vec<_> = parent.replace("\"agentId\":\"a1\",", "").lines().map(String::from).collect();
    lines.splice(8..8, child);
    let library = Library::of(lines.join("\n"));
    assert_eq!(library.values("agent.started", "parent_id"), ["toolu_2"]);
    assert_eq!(library.values("model.requested", "parent_id"), ["", "", "agent-u101", "agent-u101", "", ""]);
}

#[test]
fn a_fork_does_not_count_the_copy_of_its_parent() {
    let [parent, child] = family("codex.jsonl");
    let at_once = |line: &str| format!("{{\"timestamp\":\"2026-03-02T10:00:01.900Z{}\n", &line[38..]);
    let (head, rest) = child.split_once('\n').unwrap();
    let library = Library::of([at_once(head), parent.lines().map(at_once).collect(), rest.into()].concat());
    assert_eq!(library.values("model.succeeded", "usage").len(), 2);
    assert_eq!(library.values("agent.started", "input"), ["Find the sum"]);
}

#[test]
fn trajectories_that_share_a_session_id_are_two_runs() {
    let text = fixture("atif.json");
    let library = Library::of(text.replace("notes.txt", "plan.txt") + &text);
    assert_eq!(library.values("run.started", "name"), ["Create plan.txt", "Create notes.txt"]);
}

#[test]
fn a_run_is_named_by_its_task_and_not_by_its_instructions() {
    let name =
        |prompt| Library::of(fixture("atif.json").replace("Create notes.txt", prompt)).values("run.started", "name");
    assert_eq!(name(r"You are an assistant.\n\nTask Description:\nSort the list"), ["Sort the list"]);
    assert_eq!(name("You are an assistant."), ["solver"]);
}

#[test]
fn a_flaw_after_the_steps_loses_no_step() {
    let text = fixture("atif.json");
    let library = Library::of(text.replace("300", "300,"));
    assert_eq!(library.values("model.succeeded", "usage"), Library::of(&text).values("model.succeeded", "usage"));
    assert_eq!(library.values("run.finished", "status"), ["succeeded"]);
    assert!(matches!(&library.warnings[..], [(_, cause)] if cause.contains("a comma stands before")));
}

#[test]
fn a_bad_line_or_a_new_kind_of_line_loses_nothing_else() {
    for name in ["claude-code.jsonl", "codex.jsonl"] {
        let text = fixture(name);
        let mut library =
            Library::of(text.replacen('\n', "\n{\"type\":\"brand-new\"}\n{\"type\":\"user\",\"mess\n", 1));
        assert_eq!(library.events.extract_if(.., |event| event.json.contains("brand-new")).count(), 1);
        assert_eq!(library.sorted(), Library::of(&text).sorted());
        assert_eq!(library.warnings.iter().map(|warning| warning.0).collect::<Vec<_>>(), [3]);
    }
}
