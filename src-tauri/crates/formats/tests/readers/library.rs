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

    pub fn lines(&self) -> Vec<&str> {
        self.events.iter().map(|event| event.json.as_str()).collect()
    }
}

pub fn reader() -> Reader {
    Reader::new(Masker::new([7; 32], &Masking::default()).unwrap(), Links::new())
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
