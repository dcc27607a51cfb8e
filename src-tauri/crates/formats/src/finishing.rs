//! Masks translated events and takes their facts on other cores, while the translator reads on. They reach the sink
//! in the order in which they were given.

use std::collections::VecDeque;

use rastro_model::object::Object;
use rastro_model::{Event, Json, Timestamp};

use crate::frame::Frame;
use crate::under_way::{BATCH_BYTES, MOST_BYTES, UnderWay};
use crate::{Masker, Record, Sink, SourceId};

/// The latest steps stay behind, since a translator often revises an event a few lines later.
const STAYING: usize = 32;

/// An event that is not masked yet.
pub struct UnmaskedEvent {
    pub run_id: String,
    pub event_id: String,
    pub json: Object,
    pub at: Timestamp,
    pub source: SourceId,
    pub line: u64,
}

enum Step<E> {
    Event(E),
    /// Its ids are masked.
    Retraction {
        source: SourceId,
        run_id: String,
        event_id: String,
    },
}

/// The text of an event that masking has changed, if it has, and its facts.
pub struct Finished {
    masked: Option<String>,
    event: Event,
}

impl Finished {
    #[inline]
    pub fn of(frame: &Frame<'_>, at: Timestamp, masker: &Masker) -> Self {
        let Some(masked) = masker.mask_event(frame) else {
            return Self { masked: None, event: Event::from_entries(at, &frame.entries) };
        };
        let mut event = Event::new(at, Json::trusted(&masked.text));
        event.held_secret = masked.held_secret;
        Self { masked: Some(masked.text), event }
    }

    /// `run_id` and `json` are those from before masking.
    #[inline]
    pub fn give(self, run_id: &str, json: &str, origin: (SourceId, u64), revisable: bool, sink: &mut dyn Sink) {
        let (Self { masked, event }, (source, line)) = (self, origin);
        match masked.as_deref() {
            None => sink.event(Record { run_id, json, event, source, line, revisable }),
            Some(json) => {
                let run_id = &Json::trusted(json).text("run_id").unwrap_or_default();
                sink.event(Record { run_id, json, event, source, line, revisable });
            }
        }
    }
}

type Batch = Vec<Step<(UnmaskedEvent, Finished)>>;

#[derive(Default)]
pub struct Finishing {
    waiting: VecDeque<Step<UnmaskedEvent>>,
    /// The bytes of those that wait, less the latest.
    ripe_bytes: usize,
    waiting_bytes: usize,
    under_way: UnderWay<Batch>,
}

impl Finishing {
    /// A later event replaces an earlier one with its id, which is then spared the work.
    pub fn push(&mut self, unmasked: UnmaskedEvent, masker: &Masker, sink: &mut dyn Sink) {
        let latest = self.waiting.iter().enumerate().rev().take(STAYING);
        let mut unmasked_events = latest.map_while(|(index, step)| Some((index, step.unmasked()?)));
        match unmasked_events
            .find(|(_, earlier)| earlier.event_id == unmasked.event_id && earlier.run_id == unmasked.run_id)
        {
            Some((_, earlier)) if earlier.json == unmasked.json && earlier.at == unmasked.at => return,
            Some((index, earlier)) => {
                self.waiting_bytes -= earlier.json.json().raw().len();
                self.waiting.remove(index);
            }
            None => self.ripen(),
        }
        self.waiting_bytes += unmasked.json.json().raw().len();
        self.waiting.push_back(Step::Event(unmasked));
        if self.waiting_bytes > MOST_BYTES {
            self.send(self.waiting.len(), masker, sink);
        } else if self.ripe_bytes >= BATCH_BYTES {
            self.send(self.waiting.len().saturating_sub(STAYING), masker, sink);
        }
    }

    pub fn retract(&mut self, source: SourceId, run_id: String, event_id: String) {
        self.ripen();
        self.waiting.push_back(Step::Retraction { source, run_id, event_id });
    }

    /// Counts the step that the next one pushes out of the latest.
    fn ripen(&mut self) {
        self.ripe_bytes += self.waiting.len().checked_sub(STAYING).map_or(0, |index| self.waiting[index].bytes());
    }

    /// Gives the sink all that it does not have yet.
    #[inline]
    pub fn drain(&mut self, masker: &Masker, sink: &mut dyn Sink) {
        if self.waiting.is_empty() && self.under_way.is_empty() {
            return;
        }
        let last = finish(self.waiting.drain(..), masker);
        (self.waiting_bytes, self.ripe_bytes) = (0, 0);
        while let Some(batch) = self.under_way.wait_for_next() {
            deliver(batch, sink);
        }
        deliver(last, sink);
    }

    fn send(&mut self, count: usize, masker: &Masker, sink: &mut dyn Sink) {
        let steps: Vec<_> = self.waiting.drain(..count).collect();
        let bytes = steps.iter().map(Step::bytes).sum::<usize>();
        (self.waiting_bytes, self.ripe_bytes) = (self.waiting_bytes - bytes, 0);
        let masker = masker.clone();
        self.under_way.start(bytes, move || finish(steps, &masker));
        while let Some(batch) = self.under_way.next_due() {
            deliver(batch, sink);
        }
    }
}

impl Step<UnmaskedEvent> {
    fn unmasked(&self) -> Option<&UnmaskedEvent> {
        if let Self::Event(unmasked) = self { Some(unmasked) } else { None }
    }

    fn bytes(&self) -> usize {
        self.unmasked().map_or(0, |unmasked| unmasked.json.json().raw().len())
    }
}

fn finish(steps: impl IntoIterator<Item = Step<UnmaskedEvent>>, masker: &Masker) -> Batch {
    let finished = |step| match step {
        Step::Retraction { source, run_id, event_id } => Step::Retraction { source, run_id, event_id },
        Step::<UnmaskedEvent>::Event(unmasked) => {
            let finished = Finished::of(&Frame::of(unmasked.json.json(), unmasked.line), unmasked.at, masker);
            Step::Event((unmasked, finished))
        }
    };
    steps.into_iter().map(finished).collect()
}

fn deliver(batch: Batch, sink: &mut dyn Sink) {
    for step in batch {
        match step {
            Step::Retraction { source, run_id, event_id } => sink.retract(source, &run_id, &event_id),
            Step::Event((UnmaskedEvent { run_id, json, source, line, .. }, finished)) => {
                finished.give(&run_id, json.json().raw(), (source, line), true, sink);
            }
        }
    }
}
