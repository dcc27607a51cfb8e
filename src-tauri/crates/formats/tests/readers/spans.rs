//! Traces that come in pieces, late, damaged or huge.

use rastro_formats::{Position, Resume};

use crate::library::{Library, fixture, reader, reader_with, refusal};

#[test]
fn spans_in_any_order_and_in_any_pieces_give_the_same_run() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["langgraph.jsonl", "genai.jsonl", "vercel-ai.jsonl", "openai-agents.jsonl"] {
        let text = fixture(name);
        let (whole, mut lines) = (Library::of(&text), text.lines().collect::<Vec<_>>());
        for _ in 0..40 {
            random.shuffle(&mut lines);
            let (mut library, mut reader) = (Library::default(), reader());
            for line in &lines {
                library.add(&mut reader, 1, line.as_bytes()).unwrap();
            }
            assert_eq!(library.sorted(), whole.sorted(), "{name}");
        }
    }
}

/// The interrupted trace, and the one that resumes it.
fn halves() -> (String, String) {
    let text = fixture("langgraph.jsonl");
    let lines: Vec<_> = text.lines().collect();
    (lines[..6].join("\n"), lines[6..].join("\n"))
}

#[test]
fn an_interrupt_waits_until_a_later_read_resumes_it() {
    let ((paused, resumed), mut library, mut first) = (halves(), Library::default(), reader());
    library.add(&mut first, 1, paused.as_bytes()).unwrap();
    assert_eq!(library.values("approval.requested", "input"), [r#"{"question":"Refund 40 EUR?"}"#]);
    assert!(library.values("run.finished", "status").is_empty());
    assert!(!format!("{:?}", first.links()).contains("ticket-7"));

    library.add(&mut reader_with(first.links().clone()), 2, resumed.as_bytes()).unwrap();
    assert_eq!(library.sorted(), Library::of(fixture("langgraph.jsonl")).sorted());
}

#[test]
fn a_resume_that_was_read_first_is_joined_by_its_interrupt() {
    let ((paused, resumed), mut library, mut first) = (halves(), Library::default(), reader());
    library.add(&mut first, 1, resumed.as_bytes()).unwrap();
    library.add(&mut reader_with(first.links().clone()), 2, paused.as_bytes()).unwrap();
    assert!(library.events.iter().all(|event| event.run_id == library.events[0].run_id));
    assert_eq!(library.values("run.started", "name"), ["Refund order A-1."]);
    assert_eq!(library.values("approval.decided", "decision"), ["approved"]);
    assert_eq!(library.values("run.finished", "status"), ["succeeded"]);
}

#[test]
fn the_value_of_a_resume_decides() {
    let decisions = |value: &str| {
        let text = fixture("langgraph.jsonl").replace(r#"{\"resume\":\"yes\"}"#, &value.replace('"', "\\\""));
        Library::of(text).values("approval.decided", "decision")
    };
    for value in [
        r#"{"resume":false}"#,
        r#"{"resume":"No"}"#,
        r#"{"resume":{"decisions":[{"type":"reject"}]}}"#,
        "Command(resume='no')",
    ] {
        assert_eq!(decisions(value), ["denied"], "{value}");
    }
    assert_eq!(decisions(r#"{"resume":{"note":"no"}}"#), ["approved"]);
    assert_eq!(decisions("null"), ["unrecorded"]);
    assert!(decisions("A new question").is_empty());
}

#[test]
fn a_span_that_comes_in_a_later_read_leaves_the_run_as_it_was() {
    let text = fixture("vercel-ai.jsonl");
    let (late, rest) = text.split_once('\n').unwrap();
    let (mut library, mut first) = (Library::default(), reader());
    library.add(&mut first, 1, rest.as_bytes()).unwrap();
    library.add(&mut reader_with(first.links().clone()), 2, late.as_bytes()).unwrap();
    assert_eq!(library.sorted(), Library::of(&text).sorted());
}

#[test]
fn a_damaged_span_in_a_document_loses_only_itself() {
    let document = format!("{:#}", serde_json::from_str::<serde_json::Value>(&fixture("jaeger.json")).unwrap());
    let library = Library::of(document.replace("\"GET\",", "\"GET,"));
    assert_eq!((library.events.len(), library.warnings.len()), (10, 1));
    let line_of = |text| document.lines().position(|line| line.contains(text)).unwrap() as u64 + 1;
    let tool = library.events.iter().find(|event| event.json.contains("tool.requested")).unwrap();
    assert_eq!((library.warnings[0].0, tool.line), (line_of("\"GET\",") - 3, line_of("execute_tool track") - 3));

    let library = Library::of(fixture("genai.jsonl").replacen("\"spanId\"", "\"other\"", 1));
    assert_eq!(library.warnings, [(1, "the span has no `spanId`".into())]);
    assert_eq!(library.values("tool.failed", "error_class"), ["ReadTimeout"]);
}

#[test]
fn a_torn_request_loses_no_other_line_and_a_half_written_one_waits() {
    let text = fixture("genai.jsonl");
    let (first, second) = text.split_once('\n').unwrap();
    for len in (1..first.len()).step_by(7) {
        let library = Library::of(format!("{}\n{second}", &first[..len]));
        assert_eq!(
            (library.values("agent.started", "agent"), library.warnings.len()),
            (vec!["tracker".into()], 1),
            "{len}"
        );

        let outcome =
            Library::default().add(&mut reader(), 1, format!("{second}{}", &first[..len]).as_bytes()).unwrap();
        assert_eq!(outcome.resume, Resume::ThisReader(Position { bytes: second.len() as u64, lines: 1 }), "{len}");
    }
}

#[test]
fn a_document_past_the_limit_of_one_record_streams() {
    let filler = "a".repeat(4 << 20);
    let span =
        |id| format!(r#"{{"traceId":"t{id}","spanId":"s","name":"n","startTimeUnixNano":"1","unread":"{filler}"}}"#);
    let spans = (0..17).map(span).collect::<Vec<_>>().join(",");
    let document = format!(
        r#"{{"resourceSpans":[{{"scopeSpans":[{{"scope":{{"name":"big"}},"spans":[{spans}],"schemaUrl":""}}]}}]}}"#
    );
    let (mut library, mut reader) = (Library::default(), reader());
    reader.read(1, &mut document.as_bytes(), Position::default(), &mut library).unwrap();
    reader.flush(&mut library);
    assert_eq!(library.values("span.started", "meta"), [r#"{"scope":"big"}"#; 17]);
    assert_eq!(library.warnings, []);
}

#[test]
fn secrets_in_attributes_are_masked() {
    let pair =
        r#"{"key":"http.request.header.authorization","value":{"arrayValue":{"values":[{"stringValue":"made-up"}]}}},"#;
    let library = Library::of(
        fixture("genai.jsonl").replace(r#"{"key":"http.method""#, &format!(r#"{pair}{{"key":"http.method""#)),
    );
    assert!(!library.lines().concat().contains("made-up"));
    assert_eq!(library.events.iter().filter(|event| event.held_secret).count(), 1);
}

#[test]
fn a_request_with_no_span_is_no_log() {
    assert!(refusal(r#"{"resourceSpans":[]}"#).contains("has no events (OTLP"));
}

#[test]
fn the_two_ends_of_a_zipkin_call_are_both_kept_and_the_servers_work_lies_under_it() {
    let span = |id: &str, parent: &str, name: &str, at: u32, more: &str| {
        let ids = format!(r#""traceId":"a1","id":"{id}","parentId":"{parent}""#);
        format!(r#"{{{ids},"name":"{name}","timestamp":177244560000000{at},"duration":1,"localEndpoint":{{}}{more}}}"#)
    };
    let mut spans = [
        span("1", "0", "home", 0, ""),
        span("2", "1", "ask", 1, r#","kind":"CLIENT""#),
        span("2", "1", "answer", 2, r#","kind":"SERVER","shared":true"#),
        span("3", "2", "query", 3, r#","tags":{"error":""}"#),
    ];
    for _ in 0..spans.len() {
        spans.rotate_left(1);
        let library = Library::of(format!("[[{}]]", spans.join(",")));
        let names = library.values("span.started", "span");
        let mut tree: Vec<_> = names.iter().zip(library.values("span.started", "parent_id")).collect();
        tree.retain(|(name, _)| !["home", "ask"].contains(&name.as_str()));
        tree.sort();
        assert_eq!(format!("{tree:?}"), r#"[("answer", "2-client"), ("query", "2")]"#);
        assert_eq!(library.values("span.failed", "call_id"), ["3"]);
    }
}

#[test]
fn requests_that_other_cores_read_keep_their_lines_and_the_order_of_their_warnings() {
    let request = |line: u64| {
        let trace_id = if line.is_multiple_of(97) { String::new() } else { format!("{line:032x}") };
        let name = format!("step {line} {}", "x".repeat(if line == 300 { 5 << 20 } else { 2000 }));
        let span = serde_json::json!({ "traceId": trace_id, "spanId": "1", "name": name, "startTimeUnixNano": line });
        match line % 89 {
            0 => "no record\n".to_owned(),
            44 => "{\"other\":1}\n".to_owned(),
            _ => format!("{{\"resourceSpans\":[{{\"scopeSpans\":[{{\"spans\":[{span}]}}]}}]}}\n"),
        }
    };
    let library = Library::of((1..=600).map(request).collect::<String>());
    let (flawed, whole): (Vec<u64>, Vec<u64>) =
        (1..=600).partition(|line| line % 97 == 0 || matches!(line % 89, 0 | 44));
    assert_eq!(library.warnings.iter().map(|(line, _)| *line).collect::<Vec<_>>(), flawed);
    let starts = library.events.iter().filter(|event| event.event_id.as_deref() == Some("1:start"));
    let expected = whole.iter().map(|&line| (line, format!("{line:032x}")));
    assert!(starts.map(|event| (event.line, event.run_id.clone())).eq(expected));
}
