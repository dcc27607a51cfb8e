//! What other tools' telemetry gives, from files and as it arrives.

mod conventions;
mod frameworks;
mod listen;
mod pauses;
mod pictures;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rastro_engine::{Engine, Job, Listing, Query, ReadOptions};
use rastro_model::filter::Filter;
use serde_json::{Value, json};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/frameworks");

fn recording_path(name: &str) -> PathBuf {
    Path::new(RECORDINGS).join(format!("{name}.jsonl.gz"))
}

fn recording(name: &str) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(recording_path(name)).unwrap()).read_to_string(&mut text).unwrap();
    text
}

struct Library {
    engine: Arc<Engine>,
    folder: tempfile::TempDir,
}

impl Library {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { engine: Arc::new(Engine::open(&folder.path().join("library")).unwrap()), folder }
    }

    /// Each text is a file of its own, and an `add` of its own.
    fn of<T: AsRef<str>>(texts: &[T]) -> Self {
        let library = Self::new();
        for (number, text) in texts.iter().enumerate() {
            let path = library.folder.path().join(format!("{number}.jsonl"));
            std::fs::write(&path, text.as_ref()).unwrap();
            library.add(&path);
        }
        library
    }

    fn add(&self, path: &Path) {
        let report = self.engine.add(&[path.into()], &ReadOptions::default(), &Job::default()).unwrap();
        assert_eq!((report.warnings, report.refused), (vec![], vec![]));
    }

    /// For each row that matches, the values under these keys.
    fn rows(&self, listing: Listing, filter: &str, keys: &str) -> Value {
        let query = Query { filter: Filter::parse(filter).unwrap(), ..Query::default() };
        let values = |row: &String| {
            let row: Value = serde_json::from_str(row).unwrap();
            let value = |key: &str| row.pointer(&format!("/{}", key.replace('.', "/"))).cloned().unwrap_or_default();
            keys.split(' ').map(value).collect::<Value>()
        };
        self.engine.list(listing, &query, &Job::default()).unwrap().iter().map(values).collect()
    }

    fn approvals(&self) -> Value {
        self.rows(Listing::Approvals, "", "action decision verdict")
    }
}

/// A span of a made-up trace, with its times in seconds.
#[derive(Clone)]
struct Span(Value);

fn attributes(pairs: Value) -> Value {
    let value = |value: &Value| match value {
        Value::String(text) => json!({"stringValue": text}),
        Value::Number(number) => json!({"doubleValue": number}),
        Value::Bool(flag) => json!({"boolValue": flag}),
        other => json!({"stringValue": other.to_string()}),
    };
    pairs.as_object().unwrap().iter().map(|(key, it)| json!({"key": key, "value": value(it)})).collect()
}

fn nanos(seconds: f64) -> String {
    (1_790_000_000_000_000_000 + (seconds * 1e9).round() as i64).to_string()
}

/// The path is `trace/span` or `trace/parent/span`.
fn span(path: &str, name: &str, [start, end]: [f64; 2], pairs: Value) -> Span {
    let ids: Vec<_> = path.split('/').collect();
    Span(json!({
        "traceId": ids[0], "spanId": ids[ids.len() - 1], "parentSpanId": (ids.len() > 2).then(|| ids[1]), "name": name,
        "startTimeUnixNano": nanos(start), "endTimeUnixNano": nanos(end), "attributes": attributes(pairs), "events": [],
    }))
}

impl Span {
    fn event(mut self, name: &str, pairs: Value) -> Self {
        let event = json!({"name": name, "timeUnixNano": self.0["endTimeUnixNano"], "attributes": attributes(pairs)});
        self.0["events"].as_array_mut().unwrap().push(event);
        self
    }
}

fn request(scope: &str, spans: &[Span]) -> String {
    let spans: Vec<_> = spans.iter().map(|span| &span.0).collect();
    json!({"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": spans}]}]}).to_string() + "\n"
}
