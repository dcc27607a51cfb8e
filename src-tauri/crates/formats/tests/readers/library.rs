//! A stand-in for the library: it keeps what a reader gives, as the `Sink` contract says.

use rastro_formats::{Links, Masker, Outcome, Position, ReadError, Reader, Record, Sink, Skipped, SourceId};
use rastro_model::settings::Masking;
use rastro_model::{Json, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub run_id: String,
    pub event_id: Option<String>,
    pub at: Timestamp,
    pub json: String,
    pub line: u64,
    pub held_secret: bool,
}

#[derive(Default)]
pub struct Library {
    pub events: Vec<Stored>,
    pub warnings: Vec<(u64, String)>,
    /// How many events were given, revisions included.
    pub given: usize,
}

impl Sink for Library {
    fn event(&mut self, record: Record<'_>) {
        let json = Json::parse(record.json).expect("every event is valid JSON within the limits");
        assert!(!record.json.contains(['\n', '\r']));
        assert_eq!(json.text("run_id").as_deref(), Some(record.run_id));
        assert_eq!(json.text("at").unwrap(), record.event.at.to_string());
        let stored = Stored {
            run_id: record.run_id.into(),
            event_id: record.event.event_id.map(Into::into),
            at: record.event.at,
            json: record.json.into(),
            line: record.line,
            held_secret: record.event.held_secret,
        };
        self.given += 1;
        let is_same = |old: &Stored| old.run_id == stored.run_id && old.event_id == stored.event_id;
        match record.revisable.then(|| self.events.iter().position(is_same)).flatten() {
            Some(place) => self.events[place] = stored,
            None => self.events.push(stored),
        }
    }

    fn retract(&mut self, _source: SourceId, run_id: &str, event_id: &str) {
        self.events.retain(|event| event.run_id != run_id || event.event_id.as_deref() != Some(event_id));
    }

    fn skipped(&mut self, skipped: Skipped) {
        self.warnings.push((skipped.line, skipped.cause));
    }

    fn default_run_id(&mut self, _source: SourceId) -> String {
        "file".into()
    }

    fn should_stop(&self) -> bool {
        false
    }
}

impl Library {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let mut library = Self::default();
        library.add(&mut reader(), 1, bytes.as_ref()).unwrap();
        library
    }

    pub fn add(&mut self, reader: &mut Reader, source: SourceId, mut bytes: &[u8]) -> Result<Outcome, ReadError> {
        let outcome = reader.read(source, &mut bytes, Position::default(), self);
        reader.flush(self);
        outcome
    }

    /// The events, whatever the order in which they were given.
    pub fn sorted(&self) -> Vec<&str> {
        let mut lines = self.lines();
        lines.sort_unstable();
        lines
    }

    /// One field of every event of a type, in order of time. An absent one is empty.
    pub fn values(&self, event_type: &str, key: &str) -> Vec<String> {
        let mut events: Vec<_> = self.events.iter().map(|event| (event.at, Json::trusted(&event.json))).collect();
        events.sort_by_key(|(at, _)| *at);
        events.retain(|(_, json)| json.text("type").unwrap() == event_type);
        let text = |value: Json<'_>| value.as_text().unwrap_or(value.raw().into()).into_owned();
        events.iter().map(|(_, json)| json.get(key).map(text).unwrap_or_default()).collect()
    }

    pub fn lines(&self) -> Vec<&str> {
        self.events.iter().map(|event| event.json.as_str()).collect()
    }
}

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/formats");

pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{FIXTURES}/{name}")).unwrap()
}

/// The name and the bytes of each.
pub fn fixtures() -> Vec<(String, Vec<u8>)> {
    let read = |file: std::fs::DirEntry| (file.file_name().into_string().unwrap(), std::fs::read(file.path()).unwrap());
    let mut all: Vec<_> = std::fs::read_dir(FIXTURES).unwrap().flatten().map(read).collect();
    all.sort();
    all
}

pub fn reader() -> Reader {
    reader_with(Links::new())
}

pub fn reader_with(links: Links) -> Reader {
    Reader::new(Masker::new([7; 32], &Masking::default()).unwrap(), links)
}

/// Why a file is no log. It must leave no warning.
pub fn refusal(bytes: impl AsRef<[u8]>) -> String {
    let mut library = Library::default();
    let result = library.add(&mut reader(), 1, bytes.as_ref());
    assert_eq!(library.warnings, []);
    match result {
        Err(ReadError::NotALog(what)) => what,
        other => panic!("{other:?}"),
    }
}
