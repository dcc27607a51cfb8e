use std::io::ErrorKind;
use std::net::TcpListener;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rastro_analysis::graph::{audit, draw_graph, draw_run, edge_detail, mermaid, parse, replay};
use serde_json::json;

use crate::audit::defects;
use crate::overlay::seeded;
use crate::script::{Script, declare, found};

const ENGLISH: &str = r##"{"name": "r", "start": "write",
  "nodes": [{"id": "review", "kind": "decision", "model": "m", "outcomes": ["ok"], "max_cost_usd": 0.5},
            {"id": "write", "kind": "model"}, {"id": "end", "kind": "join", "expects": 2}],
  "edges": [{"from": "write", "to": "review", "forbidden": ["reasoning"],
             "schema": {"properties": {"a": {"$ref": "#"}, "b": {"pattern": "^x+$"}}, "additionalProperties": false}},
            {"from": "review", "to": "write", "when": "else", "max_laps": 3},
            {"from": "review", "to": "end", "when": "max_laps"}]}"##;

const PORTUGUESE: &str = r##"{"Nome": "r", "INÍCIO": "write",
  "nós": [{"id": "review", "tipo": "Roteador", "modelo": "m", "casos": ["ok"], "max_custo_usd": 0.5},
          {"id": "write", "tipo": "modelo"}, {"id": "end", "tipo": "junção", "espera": 2}],
  "arestas": [{"origem": "write", "destino": "review", "proibidos": "reasoning",
               "esquema": {"properties": {"a": {"$ref": "#"}, "b": {"pattern": "^x+$"}}, "additionalProperties": false}},
              {"de": "review", "para": "write", "condição": "Senão", "max_voltas": "3"},
              {"de": "review", "para": "end", "quando": "max_voltas"}]}"##;

const EXPORT: &str = r#"{"nodes": [{"id": "__start__", "type": "runnable", "data": {"name": "__start__"}},
  {"id": "a"}, {"id": "b"}, {"id": "write"}, {"id": "review"}, {"id": "__end__"}],
  "edges": [{"source": "__start__", "target": "a"}, {"source": "__start__", "target": "b"},
    {"source": "a", "target": "write"}, {"source": "b", "target": "write"}, {"source": "write", "target": "review"},
    {"source": "review", "target": "write", "data": "revise", "conditional": true},
    {"source": "review", "target": "__end__", "conditional": true}]}"#;

#[test]
fn both_languages_give_one_graph() {
    assert_eq!(parse(ENGLISH).unwrap(), parse(PORTUGUESE).unwrap());
}

#[test]
fn an_export_is_only_suspected_and_says_what_was_not_checked() {
    let graph = parse(EXPORT).unwrap();
    assert_eq!(defects(&graph), ["uncapped-cycle review,write suspected", "unchecked-join write suspected"]);
    assert!(audit(&graph).notes[0].contains("uncapped-node"));
    let run = Script::default().chain("a", 0).run(Some(&graph));
    assert_eq!(run.overlay.nodes.iter().map(|row| &*row.node).collect::<Vec<_>>(), ["a", "b", "write", "review"]);
}

#[test]
fn no_cycle_runs_through_a_terminal() {
    for (from, to) in [("__end__", "__end__"), ("__end__", "a"), ("a", "__start__")] {
        let edge = json!({"source": from, "target": to});
        let graph = parse(&EXPORT.replace("\"edges\": [", &format!("\"edges\": [{edge},"))).unwrap();
        assert_eq!(defects(&graph), defects(&parse(EXPORT).unwrap()));
        assert!(graph.warnings[0].starts_with("line 3: this edge is ignored"));
    }
}

#[test]
fn errors_give_line_and_cause() {
    let cases = [
        ("{\"nodes\": [\n{\"id\": \"a\"}\n{\"id\": \"b\"}]}", 3, "expected `,` or `]`"),
        ("{\"nodes\": [\n\"a\",\n\"a\"]}", 3, "\"a\" is declared twice"),
        ("{\"nodes\": [\n{\"kind\": \"tool\"}]}", 2, "has no \"id\""),
        ("{\"nodes\": [{\"id\": \"a\",\n\"max_custo_usd\": \"0,05\"}]}", 2, "not \"0,05\""),
        ("{\"nodes\": [\"a\"], \"edges\": [\n\n{\"from\": \"a\"}]}", 3, "has no \"to\""),
        ("{\"nodes\": [\"plan\"],\n\"start\": \"plam\"}", 2, "did you mean \"plan\""),
        ("{\"nodes\": [\"ação\",\n]}", 2, "a comma comes before"),
        ("{\n  // the plan\n}", 2, "no comments (column 3)"),
        ("{'nodes': []}", 1, "double quotes"),
        ("", 1, "empty"),
        ("{\"type\": \"run.started\"}", 1, "not a graph"),
    ];
    for (text, line, cause) in cases {
        let error = parse(text).unwrap_err();
        assert!(error.line == Some(line) && error.cause.contains(cause), "{error:?}");
    }
}

#[test]
fn a_misspelt_key_is_pointed_out_and_the_users_own_are_not() {
    let graph = parse("{\"nodes\": [{\"id\": \"a\", \"notes\": 1,\n\"max_token\": 5}]}").unwrap();
    assert_eq!(*graph.warnings, ["line 2: the key \"max_token\" is ignored; did you mean \"max_tokens\"?"]);
}

#[test]
fn a_schema_fetches_and_reads_nothing() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let rejects_all = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("rejects-all.json");
    std::fs::write(&rejects_all, "false").unwrap();
    for address in
        [format!("http://{}/s.json", server.local_addr().unwrap()), format!("file://{}", rejects_all.display())]
    {
        let graph = declare("a>b", json!({}), json!({"a>b": {"schema": {"$ref": address}, "forbidden": ["plan"]}}));
        assert!(graph.warnings[0].contains("not checked"));
        let run =
            Script::default().visit("a", 0, 1).visit_with("b", 5, 6, json!({"input": {"plan": 1}})).run(Some(&graph));
        assert_eq!(found(&run), ["state-leak b a->b [plan]"]);
    }
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

/// A sample with some of its words swapped for others of any sample, and sometimes a byte changed.
fn mutants() -> impl Strategy<Value = String> {
    let split = |text: &'static str| text.split_inclusive(['"', ':', ',', '{', '}', '[', ']']).collect::<Vec<_>>();
    let odd = ["\"", "-1,", "1e999,", "0}", "null,", "\\ud83d\"", "$ref\"", "#/properties/a\"", "(((\"", "__end__\""];
    let pieces: Vec<&str> = [ENGLISH, PORTUGUESE, EXPORT].into_iter().flat_map(split).chain(odd).collect();
    let change = (any::<prop::sample::Index>(), prop::sample::select(pieces), 0..12u8);
    let byte = prop::option::weighted(0.1, any::<(prop::sample::Index, u8)>());
    (prop::sample::select(vec![ENGLISH, PORTUGUESE, EXPORT]), prop::collection::vec(change, 1..12), byte).prop_map(
        move |(sample, changes, byte)| {
            let mut parts = split(sample);
            let is_word = |part: &str| part.ends_with('"') && !part.starts_with(' ') && part.len() > 1;
            for (place, piece, how) in changes {
                let at = place.index(parts.len());
                match how {
                    0 => parts[at] = piece,
                    _ if is_word(parts[at]) && is_word(piece) => parts[at] = piece,
                    _ => {}
                }
            }
            let mut bytes = parts.concat().into_bytes();
            byte.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
            String::from_utf8_lossy(&bytes).into_owned()
        },
    )
}

/// Set `RASTRO_FUZZ_SECONDS` for a long run.
#[test]
fn fuzz_graph_files() {
    let seconds = std::env::var("RASTRO_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let script = Script::default().chain("a b write", 0).empty("a", 210, 220).edge("review", "end", 500);
    let script = script
        .visit_with("review", 300, 310, json!({"input": {"a": {"b": "y", "reasoning": 1}}}))
        .chain("write end", 400);
    let (mut runner, mutants) = (TestRunner::new(seeded()), mutants());
    let (mut rounds, mut read) = (0, 0);
    while rounds < 400 || Instant::now() < deadline {
        let text = mutants.new_tree(&mut runner).unwrap().current();
        rounds += 1;
        match parse(&text) {
            Err(error) => assert!(error.line.is_some_and(|line| line <= text.lines().count() + 1), "{error:?}: {text}"),
            Ok(graph) => {
                read += 1;
                assert_eq!(draw_graph(&graph, 100).defects.len(), audit(&graph).defects.len(), "{text}");
                let run = script.run(Some(&graph));
                assert!(mermaid(&draw_run(&run, Some(3), 3)).starts_with("flowchart"));
                assert_eq!(replay(&run, 100).visits, 7);
                edge_detail(&run, "write", "review", None);
            }
        }
    }
    assert!(read > rounds / 10, "only {read} of {rounds} mutants were graphs");
}
