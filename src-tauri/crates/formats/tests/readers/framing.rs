//! Rastro's own log, as people save it and as crashes leave it.

use std::io::{Read, Write, repeat};

use rastro_formats::{Position, Resume};

use crate::library::{Library, reader, refusal};

fn event(number: usize) -> String {
    format!(
        r#"{{"run_id":"r","event_id":"e{number}","type":"note","args":{{"list":[{{"é":"}}]\""}}]}},"at":"2026-03-02T10:00:00.000Z"}}"#
    )
}

fn pretty(json: &str) -> String {
    format!("{:#}", serde_json::from_str::<serde_json::Value>(json).unwrap())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn ids(library: &Library) -> Vec<(&str, u64)> {
    library.events.iter().map(|event| (event.event_id.as_deref().unwrap(), event.line)).collect()
}

fn warned(library: &Library) -> Vec<u64> {
    library.warnings.iter().map(|warning| warning.0).collect()
}

#[test]
fn every_form_gives_the_clean_result() {
    // Enough events to cross several refills of the window.
    let events: Vec<_> = (0..4000).map(event).collect();
    let (clean, array) = (events.join("\n") + "\n", format!("[{}]", events.join(",")));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect();
    let forms: [Vec<u8>; _] = [
        events.join("\r\n\r\n").into(),
        events.concat().into(),
        format!("\u{feff}{clean}").into(),
        events.iter().map(|event| pretty(event)).collect::<Vec<_>>().join("\n").into(),
        pretty(&array).replace('\n', "\r\n").into(),
        array.into(),
        utf16(u16::to_le_bytes),
        gzip(&utf16(u16::to_be_bytes)),
        [gzip(&clean.as_bytes()[..100]), gzip(&clean.as_bytes()[100..])].concat(),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
    ];
    for (index, form) in forms.iter().enumerate() {
        let library = Library::of(form);
        assert!(library.lines() == events, "form {index}");
        assert_eq!(library.warnings, [], "form {index}");
    }
}

#[test]
fn events_are_written_as_rastro_prints_them() {
    let library = Library::of(
        r#"{"type":"TOOL.Failed","call_id":7,"status":"FAILED","at":1772445600.25,"n":107505301260286111222,"x":NaN}
           {"run_id":12,"type":"a","at":"2026-03-02 07:00:00-03:00"}"#,
    );
    let first = r#"{"run_id":"file","type":"tool.failed","call_id":"7","status":"failed","at":"2026-03-02T10:00:00.250Z","n":107505301260286111222,"x":"NaN"}"#;
    assert_eq!(library.lines(), [first, r#"{"run_id":"12","type":"a","at":"2026-03-02T10:00:00.000Z"}"#]);
}

#[test]
fn a_line_torn_anywhere_loses_only_itself() {
    let torn = event(1);
    for len in (1..torn.len()).filter(|&len| torn.is_char_boundary(len)) {
        let library = Library::of(format!("[INFO] up\n{}\n{}\n{}\n{}", event(0), &torn[..len], event(2), event(3)));
        assert_eq!(ids(&library), [("e0", 2), ("e2", 4), ("e3", 5)], "{len}");
        assert_eq!(warned(&library), [1, 3], "{len}");
    }
}

#[test]
fn a_damaged_pretty_object_loses_only_itself() {
    let damage = |text: String| text.replace("\"e1\",", "\"e1,");
    let library = Library::of(damage([0, 1, 2].map(|number| pretty(&event(number))).join("\n")));
    assert_eq!((ids(&library), warned(&library)), (vec![("e0", 1), ("e2", 27)], vec![14]));

    let array = format!("[{}]", [0, 1, 2].map(event).join(","));
    let library = Library::of(damage(pretty(&array)));
    assert_eq!((ids(&library), warned(&library)), (vec![("e0", 2), ("e2", 28)], vec![15]));

    let library = Library::of(array.replace("\"e1\"", "oops"));
    assert_eq!((ids(&library), warned(&library)), (vec![("e0", 1), ("e2", 1)], vec![1]));
}

#[test]
fn a_file_read_in_two_parts_gives_each_event_once() {
    let whole = [0, 1, 2].map(event).join("\r\n");
    for len in event(0).len()..=whole.len() {
        let mut library = Library::default();
        let outcome = library.add(&mut reader(), 1, &whole.as_bytes()[..len]).unwrap();
        let Resume::AnyReader(position) = outcome.resume else { panic!("{outcome:?}") };
        reader().read(1, &mut &whole.as_bytes()[position.bytes as usize..], position, &mut library).unwrap();
        assert_eq!(ids(&library), [("e0", 1), ("e1", 2), ("e2", 3)], "{len}");
    }
}

#[test]
fn records_past_a_limit_are_refused_by_name() {
    let deep = format!("{{\"type\":\"a\",\"at\":1,\"x\":{}{}}}\n", "[".repeat(128), "]".repeat(128));
    let after = format!("\"}}\n{deep}{}", event(0));
    let mut bytes = br#"{"type":"a","at":1,"x":""#.chain(repeat(b'a').take(65 << 20)).chain(after.as_bytes());
    let mut library = Library::default();
    reader().read(1, &mut bytes, Position::default(), &mut library).unwrap();
    assert_eq!(ids(&library), [("e0", 3)]);
    assert!(library.warnings[0].1.contains("64 MiB") && library.warnings[1].1.contains("128"));
}

#[test]
fn what_a_cut_archive_holds_is_read() {
    let packed = gzip((0..2000).map(event).collect::<Vec<_>>().join("\n").as_bytes());
    let library = Library::of(&packed[..packed.len() / 2]);
    assert!(library.events.len() > 500);
    assert!(library.warnings.last().unwrap().1.contains("compressed data is damaged"));
}

#[test]
fn bytes_of_another_encoding_are_named() {
    let library = Library::of(b"{\"type\":\"a\",\"at\":1,\"x\":\"caf\xe9\"}");
    assert!(library.lines()[0].contains("caf\u{fffd}") && library.warnings[0].1.contains("UTF-8"));
}

#[test]
fn a_file_that_is_no_log_says_what_it_is() {
    assert_eq!(refusal(" \n"), "is empty");
    assert!(refusal("Dear diary,\nit failed.").contains("plain text"));
    assert!(refusal(b"\x89PNG\r\n").contains("a picture"));
    assert!(refusal(r#"{"name":"x","version":1}"#).contains(r#"the keys "name", "version". Rastro reads: Rastro"#));
    assert!(refusal(r#"{"type":"a","at":"03/04/2026"}"#).contains(r#"line 1, `at` "03/04/2026" is not"#));

    let mut endless = b"some text\n".chain(repeat(b'\n').take(10)).chain(Lines);
    assert!(reader().read(1, &mut endless, Position::default(), &mut Library::default()).is_err());
}

struct Lines;

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        b"more\n".as_slice().read(buffer)
    }
}
