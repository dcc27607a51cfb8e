//! What every fixture is translated into. A reader never sees a file's name.

use rastro_formats::{Position, Resume};
use rastro_model::Json;

use crate::library::{Library, fixtures, reader, reader_with};

/// The same spans as `genai.jsonl`, which has the snapshot.
const OTHER_ENCODINGS: [&str; 5] = ["console.txt", "genai.pb", "jaeger.json", "tempo.json", "zipkin.json"];

fn dump(library: &Library, left_out: &[&str]) -> String {
    let mut events: Vec<_> = library.events.iter().collect();
    events.sort_by_key(|event| event.at);
    let line = |json: &str| {
        let entries = Json::trusted(json).entries().filter(|(key, _)| !left_out.contains(&&**key));
        entries.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
    };
    events.iter().map(|event| line(&event.json) + "\n").collect()
}

#[test]
fn each_format_is_recognised_and_translated() {
    for (name, bytes) in fixtures().into_iter().filter(|(name, _)| !OTHER_ENCODINGS.contains(&&**name)) {
        let mut library = Library::default();
        let format = library.add(&mut reader(), 1, &bytes).unwrap().format;
        assert_eq!(library.warnings, [], "{name}");
        let mut runs: Vec<_> = library.events.iter().map(|event| &event.run_id).collect();
        runs.dedup();
        insta::assert_snapshot!(name, format!("{format} {runs:?}\n{}", dump(&library, &["event_id", "run_id"])), "");
    }
}

#[test]
fn every_encoding_of_the_same_spans_gives_the_same_events() {
    let all = fixtures();
    let events = |wanted: &str| dump(&Library::of(&all.iter().find(|(name, _)| name == wanted).unwrap().1), &["meta"]);
    for name in OTHER_ENCODINGS {
        assert_eq!(events(name), events("genai.jsonl"), "{name}");
    }
}

#[test]
fn a_file_read_twice_or_with_its_records_doubled_gives_each_event_once() {
    for (name, bytes) in fixtures() {
        let (mut library, once) = (Library::of(&bytes), Library::of(&bytes));
        library.add(&mut reader(), 2, &bytes).unwrap();
        assert_eq!(library.sorted(), once.sorted(), "{name}");
        // With no ids, lines that come again are a longer conversation.
        if !["cursor.jsonl", "codex-exec.jsonl"].contains(&&*name) {
            assert_eq!(Library::of(bytes.repeat(2)).sorted(), once.sorted(), "{name}");
        }
    }
}

#[test]
fn a_growing_file_ends_as_the_whole_one_does() {
    for (name, bytes) in fixtures().into_iter().filter(|(name, _)| name.ends_with(".jsonl") || name.ends_with(".txt")) {
        let (mut followed, mut follower, mut from) = (Library::default(), reader(), Position::default());
        let (mut added_again, mut links) = (Library::default(), Default::default());
        for len in (0..bytes.len()).step_by(97).chain([bytes.len()]) {
            if let Ok(outcome) = follower.read(1, &mut &bytes[from.bytes as usize..len], from, &mut followed) {
                from = if let Resume::ThisReader(position) = outcome.resume { position } else { Position::default() };
            }
            follower.flush(&mut followed);
            let mut another = reader_with(links);
            added_again.add(&mut another, 1, &bytes[..len]).ok();
            links = another.links().clone();
        }
        let whole = Library::of(&bytes);
        assert_eq!(followed.sorted(), whole.sorted(), "{name}");
        assert_eq!(added_again.sorted(), whole.sorted(), "{name}");

        let given = followed.given;
        follower.flush(&mut followed);
        assert_eq!(followed.given, given, "{name}");
    }
}
