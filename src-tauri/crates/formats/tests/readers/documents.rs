//! Files as people save them, files of many runs, and files that only resemble a format.

use serde_json::{Value, json};

use crate::library::{Library, fixture, fixtures, refusal};

/// Indents without touching the order of keys or the spelling of numbers.
fn indented(text: &str) -> String {
    let (mut out, mut depth, mut is_quoted, mut is_escaped) = (String::new(), 0, false, false);
    for letter in text.chars() {
        let is_mark = |marks: &str| !is_quoted && marks.contains(letter);
        if is_mark("}]") {
            depth -= 1;
            out.extend(["\n", &"\t".repeat(depth)]);
        }
        out.push(letter);
        if is_mark("{[,") {
            depth += usize::from(letter != ',');
            out.extend(["\n", &"\t".repeat(depth)]);
        }
        (is_quoted, is_escaped) = (is_quoted != (letter == '"' && !is_escaped), letter == '\\' && !is_escaped);
    }
    out
}

#[test]
fn every_format_is_read_as_people_save_it() {
    for (name, bytes) in fixtures().into_iter().filter(|(name, _)| !name.ends_with(".pb")) {
        let (text, clean) = (String::from_utf8(bytes.clone()).unwrap(), Library::of(bytes));
        let saved =
            [text.replace('\n', "\r\n\r\n"), text.replace('\n', "\r"), format!("\u{feff}{text}"), indented(&text)];
        for (way, text) in saved.iter().enumerate() {
            let library = Library::of(text);
            assert_eq!((library.sorted(), &library.warnings), (clean.sorted(), &vec![]), "{name}, way {way}");
        }
    }
}

#[test]
fn a_file_of_many_conversations_gives_a_run_for_each() {
    let chat = |answer: &str| json!([{"role": "user", "content": "Hello"}, {"role": "assistant", "content": answer}]);
    let [one, two] = ["Hi.", "Good day."].map(chat);
    let [first, second] = [&one, &two].map(|messages| json!({"messages": messages}));
    for text in
        [format!("{one}\n{two}"), format!("[{one},{two}]"), format!("{first}\n{second}"), format!("[{first},{second}]")]
    {
        let library = Library::of(&text);
        let mut answers = library.values("run.finished", "output");
        answers.sort();
        assert_eq!(answers, ["Good day.", "Hi."], "{text}");
    }
}

#[test]
fn a_document_that_breaks_off_gives_what_came_before() {
    for name in ["messages.json", "cline.json", "opencode.json"] {
        let text = fixture(name);
        let library = Library::of(&text[..text.find("One test still fails").unwrap()]);
        assert_eq!(library.values("run.started", "input"), ["Fix the failing test"], "{name}");
        assert_eq!(library.values("tool.failed", "status"), ["failed"], "{name}");
        assert_eq!(library.warnings.len(), 1, "{name}");
    }
}

#[test]
fn an_unknown_kind_of_line_is_kept() {
    let line = json!({"type": "brand-new", "sessionId": "session-4", "uuid": "x", "timestamp": "2026-03-02T10:00:09Z", "note": "quince"});
    let Value::Object(mut plain) = line.clone() else { unreachable!() };
    plain.remove("sessionId");
    for name in ["claude-stream", "codex-exec", "copilot-cli", "cursor", "gemini-cli", "qwen-code"] {
        let line = if name == "qwen-code" { line.clone() } else { plain.clone().into() };
        let library = Library::of(format!("{}{line}\n", fixture(&format!("{name}.jsonl"))));
        assert!(library.values("log.line", "meta").concat().contains("quince"), "{name}");
    }
}

#[test]
fn an_unknown_kind_of_step_is_kept() {
    let steps = json!([{"source": "user", "message": "Go"}, {"source": "referee", "verdict": "quince"}]);
    let library = Library::of(json!({"schema_version": "ATIF-v1.7", "session_id": "s", "steps": steps}).to_string());
    assert!(library.values("log.line", "meta").concat().contains("quince"));
}

#[test]
fn a_message_is_kept_once_whether_or_not_a_model_call_follows_it() {
    let said = |role: &str, text: &str| json!({"role": role, "content": text});
    for role in ["system", "tool"] {
        let mut chat = vec![said("user", "Go"), said("assistant", "Done."), said(role, "quince")];
        for holder in ["log.line", "model.requested"] {
            let library = Library::of(json!(chat).to_string());
            assert!(library.values(holder, "input").concat().contains("quince"), "{role}, {holder}");
            assert_eq!(library.lines().concat().matches("quince").count(), 1, "{role}, {holder}");
            chat.push(said("assistant", "Noted."));
        }
    }
}

#[test]
fn a_file_that_is_attached_to_a_prompt_reaches_the_model_and_is_not_the_prompt() {
    let mut session: Value = serde_json::from_str(&fixture("cline.json")).unwrap();
    let file = json!({"type": "file", "path": "cart.py", "content": "quince"});
    session["messages"][0]["content"].as_array_mut().unwrap().push(file);
    let library = Library::of(session.to_string());
    assert!(library.values("model.requested", "input")[0].contains(r"cart.py\n\nquince"));
    assert!(!library.values("run.started", "input")[0].contains("quince"));
}

#[test]
fn a_document_with_no_readable_time_is_untimed() {
    for name in ["openhands.json", "openhands-trajectory.json"] {
        let library = Library::of(fixture(name).replace("2026-03-02T", "02.03.2026 "));
        assert_eq!(library.values("run.started", "untimed"), ["true"], "{name}");
    }
}

#[test]
fn a_file_that_only_resembles_a_format_is_refused() {
    for stranger in [
        json!([{"role": "admin", "content": "All pages"}]),
        json!([{"role": "user", "name": "Ana"}]),
        json!({"messages": [{"from": "Ana", "text": "Hello"}]}),
        json!({"trajectory": [{"action": 2, "observation": [0.5]}]}),
        json!({"eval": "loss", "samples": [1]}),
        json!({"type": "session.start", "data": {}}),
        json!({"id": 1, "source": "user", "timestamp": 5, "action": "login"}),
        json!({"traceId": "order-7", "id": "9", "timestamp": 5, "duration": 1}),
    ] {
        assert!(refusal(stranger.to_string()).contains("no known format"), "{stranger}");
    }
}

#[test]
fn the_reason_for_a_langfuse_score_is_kept() {
    let mut download: Value = serde_json::from_str(&fixture("langfuse.json")).unwrap();
    download["trace"]["scores"] = json!([{"name": "hallucination", "value": 1, "comment": "There is no quince."}]);
    let library = Library::of(download.to_string());
    assert_eq!(library.values("run.scored", "scores"), [r#"{"hallucination":1}"#]);
    assert_eq!(library.lines().concat().matches("There is no quince.").count(), 1);
}
