//! The one way out of the crate: whatever reaches a [`Sink`] is masked here.

use rastro_model::{Event, Json, Timestamp};

use crate::frame::Frame;
use crate::{Masker, Record, Sink, Skipped, SourceId};

pub struct Output<'a> {
    pub source: SourceId,
    masker: &'a Masker,
    sink: &'a mut dyn Sink,
    /// How many events and spans were read, given out or not.
    pub records: u64,
    /// Warnings wait until the source has shown itself to be a log.
    pub held: Option<Vec<Skipped>>,
}

impl<'a> Output<'a> {
    pub fn new(source: SourceId, masker: &'a Masker, sink: &'a mut dyn Sink) -> Self {
        Self { source, masker, sink, records: 0, held: None }
    }

    /// Gives out an event of Rastro's own log.
    #[inline]
    pub fn native(&mut self, run_id: &str, at: Timestamp, frame: &Frame<'_>) {
        self.count_record();
        let (source, line) = (self.source, frame.line);
        match self.masker.mask_event(frame) {
            None => {
                let event = Event::from_entries(at, &frame.entries);
                self.sink.event(Record { run_id, json: frame.json.raw(), event, source, line, revisable: false });
            }
            Some(masked) => {
                let json = Json::trusted(&masked.text);
                let mut event = Event::new(at, json);
                event.held_secret = masked.held_secret;
                let run_id = &json.text("run_id").unwrap_or_default();
                self.sink.event(Record { run_id, json: json.raw(), event, source, line, revisable: false });
            }
        }
    }

    #[inline]
    pub fn count_record(&mut self) {
        self.records += 1;
        if let Some(mut held) = self.held.take() {
            held.sort_by_key(|skipped| skipped.line);
            held.into_iter().for_each(|skipped| self.sink.skipped(skipped));
        }
    }

    pub fn skipped(&mut self, line: u64, cause: &str) {
        let skipped = Skipped { source: self.source, line, cause: self.masker.mask_text(cause).into() };
        match &mut self.held {
            Some(held) => held.push(skipped),
            None => self.sink.skipped(skipped),
        }
    }

    /// A value for a warning. It is masked before it is shortened, since half a secret may not be recognised.
    pub fn quote(&self, value: Json<'_>) -> String {
        let masked = self.masker.mask_json(value);
        let end = masked.floor_char_boundary(60);
        masked[..end].replace(char::is_control, " ") + if end < masked.len() { "…" } else { "" }
    }

    pub fn default_run_id(&mut self) -> String {
        self.sink.default_run_id(self.source)
    }

    pub fn should_stop(&self) -> bool {
        self.sink.should_stop()
    }
}
