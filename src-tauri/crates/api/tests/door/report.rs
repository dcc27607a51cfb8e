//! Reports, as the run's menu saves them.

use serde_json::{Value, json};

use crate::Window;

const MARKUP: &str = "<img src=x onerror=alert(1)> [click](http://example.com) @everyone ``` | </details>";

impl Window {
    fn report(&self, run_id: &Value, name: &str) -> String {
        *self.host.picked.lock() = vec![self.path(name)];
        self.ask("run.save_report", json!({ "run_id": run_id, "format": "html" }));
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

/// Each turn is a prompt, some edits, and an answer, all with this text.
fn session(turns: u64, calls: u64, text: &str) -> Vec<Value> {
    let mut events = vec![json!({ "type": "run.started", "name": text, "input": text })];
    for turn in 0..turns {
        events.extend((turn > 0).then(|| json!({ "type": "user.replied", "input": text })));
        for call in 0..calls {
            let (call_id, ending) =
                (format!("{turn}.{call}"), if call == 1 { "tool.failed" } else { "tool.succeeded" });
            let args = json!({ "path": format!("{call_id}{}", &text[..20]), "content": text });
            events.push(json!({ "type": "tool.requested", "call_id": call_id, "tool": "write_file", "args": args }));
            events.push(json!({ "type": ending, "call_id": call_id, "output": text, "effect": "partial" }));
        }
        events.push(json!({ "type": "model.succeeded", "model": text, "output": text }));
    }
    for (event, second) in events.iter_mut().zip(1_772_445_600_u64..) {
        event["at"] = json!(second);
    }
    events
}

#[test]
fn every_example_has_both_reports() {
    let window = Window::new();
    window.ask("library.show_examples", json!({ "shown": true }));
    let scope = json!({ "filter": "-name:support*", "order": "newest" });
    let runs = window.ask("library.runs", json!({ "scope": scope, "page": { "start": 0, "count": 400 } }));
    assert!(runs["total"].as_u64() > Some(10));
    for run in runs["rows"].as_array().unwrap() {
        let page = window.report(&run["run_id"], "run.html");
        assert!(page.contains("prefers-color-scheme: dark") && page.ends_with("</html>\n"));
        assert!(window.report(&run["run_id"], "run.md").contains("### Findings"));
    }
}

#[test]
fn text_from_the_log_stays_text() {
    let window = Window::new();
    let run_id = window.add("run.jsonl", &session(2, 2, MARKUP))["run_id"].take();
    let page = window.report(&run_id, "run.html");
    assert!(page.contains("&lt;img src=x") && !page.contains("<img") && !page.contains("href=\"http"));

    let markdown = window.report(&run_id, "run.md");
    let mut read = String::new();
    for event in pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES) {
        match event {
            pulldown_cmark::Event::Html(html) | pulldown_cmark::Event::InlineHtml(html) => {
                assert!(!html.contains("img"))
            }
            pulldown_cmark::Event::Start(tag) => assert!(!matches!(tag, pulldown_cmark::Tag::Link { .. })),
            pulldown_cmark::Event::Text(text) => read += &text,
            _ => {}
        }
    }
    assert!(read.contains(&MARKUP.replace('@', "@\u{200b}")), "{read}");
}

#[test]
fn a_long_run_is_cut_to_size_and_says_so() {
    let window = Window::new();
    let run_id = window.add("run.jsonl", &session(250, 8, &"many words ".repeat(150)))["run_id"].take();
    let page = window.report(&run_id, "run.html");
    assert!(page.len() < 5_000_000, "{}", page.len());
    for notice in ["50 turns left out", "steps left out", "bytes left out", "more files left out", "calls left out"] {
        assert!(page.contains(notice), "{notice}");
    }
    let markdown = window.report(&run_id, "run.md");
    assert!(markdown.len() <= 60_000 && markdown.contains("turns left out"), "{}", markdown.len());
}

#[test]
fn it_is_masked_by_the_settings_of_today() {
    let window = Window::new();
    let run_id = window.add("run.jsonl", &session(1, 2, "The order of ACME-0123 is late."))["run_id"].take();
    let shown = window.ask("library.settings", json!({}));
    let mut change = shown.clone();
    change["masking"]["patterns"] = json!(["ACME-[0-9]+"]);
    window.ask("checks.change_settings", json!({ "shown": shown, "change": change }));
    for name in ["run.html", "run.md"] {
        let report = window.report(&run_id, name);
        assert!(report.contains("masked:") && !report.contains("ACME-0123"), "{name}");
    }
}

#[test]
fn the_graph_says_which_nodes_ran_inside_another() {
    let window = Window::new();
    let steps = ["+drafting", "+write", "-write", "+polish", "-polish", "-drafting", "+ship", "-ship"];
    let event = |(step, second): (&str, u64)| {
        let (verb, node) = (if step.starts_with('+') { "node.started" } else { "node.succeeded" }, &step[1..]);
        let parent_id = matches!(node, "write" | "polish").then_some("drafting");
        json!({ "type": verb, "node": node, "call_id": node, "parent_id": parent_id, "at": second })
    };
    let events: Vec<_> = steps.into_iter().zip(1_772_445_600..).map(event).collect();
    let page = window.report(&window.add("run.jsonl", &events)["run_id"], "run.html");
    assert!(page.contains("did not run. Inside drafting: write, polish.</p>"));
}
