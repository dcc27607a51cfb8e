//! Pictures inside messages, and files that a log names by their path alone.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rastro_engine::{Job, Listing};
use rastro_model::filter::Filter;
use serde_json::json;

use crate::{Library, RECORDINGS, request, span};

fn poster(version: u8) -> Vec<u8> {
    std::fs::read(Path::new(RECORDINGS).join(format!("artifacts/poster-{version}.png"))).unwrap()
}

fn showing(data: &str) -> String {
    let picture = json!({"type": "blob", "modality": "image", "mime_type": "image/png", "content": data});
    let pairs =
        json!({"gen_ai.operation.name": "chat", "gen_ai.input.messages": [{"role": "user", "parts": [picture]}]});
    let chat = |id: &str, at: f64| span(&format!("t/root/{id}"), "chat", [at, at + 1.0], pairs.clone());
    request("", &[span("t/root", "look", [0.0, 9.0], json!({})), chat("m1", 1.0), chat("m2", 3.0)])
}

#[test]
fn a_picture_in_a_message_is_kept_once_and_forgotten_with_its_run() {
    let data = BASE64_STANDARD.encode(poster(2));
    let library = Library::of(&[showing(&data)]);
    let rows = library.rows(Listing::Artifacts, "", "state width call_id artifact_ref");
    let hash = rows[0][3].as_str().unwrap().strip_prefix("sha256:").unwrap();
    assert_eq!(rows, json!([["verified", 256, "m1", rows[0][3]]]));
    assert_eq!(std::fs::read(library.engine.vault().path_of(hash).unwrap()).unwrap(), poster(2));
    assert_eq!(
        library.engine.count(Listing::Events, &Filter::parse(&data[..16]).unwrap(), &Job::default()).unwrap(),
        0
    );

    library.engine.forget(&library.engine.runs_to_forget(&Filter::default(), None).unwrap()).unwrap();
    assert_eq!(library.engine.vault().path_of(hash), None);
}

#[test]
fn a_broken_picture_is_corrupt() {
    for data in [&BASE64_STANDARD.encode(&poster(2)[..200]), "not a picture!"] {
        assert_eq!(Library::of(&[showing(data)]).rows(Listing::Artifacts, "", "state"), json!([["corrupt"]]));
    }
}

#[test]
fn a_path_alone_keeps_the_bytes_that_were_first_seen_there() {
    let draw = |trace: &str, at: f64| {
        let pairs = json!({"gen_ai.tool.name": "draw", "gen_ai.tool.call.result": {"path": "out.png"}});
        request("", &[span(&format!("{trace}/{trace}"), "draw", [at, at + 1.0], pairs)])
    };
    let library = Library::new();
    let [log, picture] = ["log.jsonl", "out.png"].map(|name| library.folder.path().join(name));
    for (version, text) in [(1, draw("t1", 0.0)), (2, draw("t1", 0.0) + &draw("t2", 5.0))] {
        std::fs::write(&picture, poster(version)).unwrap();
        std::fs::write(&log, text).unwrap();
        library.add(&log);
    }
    let rows = library.rows(Listing::Artifacts, "", "run_id state width by_path");
    assert_eq!(rows, json!([["t1", "unverified", 512, true], ["t2", "unverified", 256, true]]));
}
