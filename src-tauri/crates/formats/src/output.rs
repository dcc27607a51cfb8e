//! The one way out of the crate: whatever reaches a [`Sink`] is masked here.

use rastro_model::object::Object;
use rastro_model::{Json, Timestamp};

use crate::builder::EventBuilder;
use crate::finishing::{Finished, Finishing, UnmaskedEvent};
use crate::frame::Frame;
use crate::pictures::{self, InlinePicture};
use crate::span_model::Span;
use crate::{LinkTable, Masker, Sink, Skipped, SourceId};

pub struct Output<'a> {
    pub source: SourceId,
    masker: &'a Masker,
    links: &'a mut LinkTable,
    sink: &'a mut dyn Sink,
    finishing: Finishing,
    /// Spans on their way to their traces.
    pub spans: Vec<Span>,
    /// How many events and spans were read, given out or not.
    pub records: u64,
    /// Warnings wait until the source has shown itself to be a log.
    pub held: Option<Vec<Skipped>>,
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.drain();
        }
    }
}

impl<'a> Output<'a> {
    pub fn new(source: SourceId, masker: &'a Masker, links: &'a mut LinkTable, sink: &'a mut dyn Sink) -> Self {
        Self { source, masker, links, sink, finishing: Finishing::default(), spans: Vec::new(), records: 0, held: None }
    }

    /// Gives out an event of Rastro's own log.
    #[inline]
    pub fn native(&mut self, run_id: &str, at: Timestamp, frame: &Frame<'_>) {
        self.count_record();
        self.drain();
        let lighter = self.without_pictures(frame.json);
        let lighter = lighter.as_ref().map(|event| Frame::of(event.json(), frame.line));
        let frame = lighter.as_ref().unwrap_or(frame);
        Finished::of(frame, at, self.masker).give(
            run_id,
            frame.json.raw(),
            (self.source, frame.line),
            false,
            self.sink,
        );
    }

    /// Gives out a translated event, in place of any earlier one with its id.
    pub fn translated(&mut self, run_id: &str, event: &EventBuilder) {
        if self.sink.is_replaying() {
            return;
        }
        let json = event.to_json(run_id);
        if let Err(error) = json.json().within_depth() {
            return self.skipped(event.line, &format!("the record is {error}"));
        }
        debug_assert!(Json::parse(json.json().raw()).is_ok(), "a translator wrote invalid JSON");
        let json = self.without_pictures(json.json()).unwrap_or(json);
        let (run_id, event_id) = (run_id.into(), event.id.clone());
        let unmasked = UnmaskedEvent { run_id, event_id, json, at: event.at, source: self.source, line: event.line };
        self.finishing.push(unmasked, self.masker, self.sink);
    }

    #[inline]
    fn without_pictures(&mut self, event: Json<'_>) -> Option<Object> {
        // A picture is what was said, too.
        pictures::take_out(event, &mut |picture: &InlinePicture<'_>| match self.masker.drops_prompts() {
            true => Some(crate::LEFT_OUT.into()),
            false => self.sink.keep_picture(picture),
        })
    }

    /// Needed before anything that depends on the events that the sink has.
    #[inline]
    fn drain(&mut self) {
        self.finishing.drain(self.masker, self.sink);
    }

    pub fn merge_runs(&mut self, from: &str, into: &str) {
        let [from, into] = [from, into].map(|run_id| self.masker.mask_text(run_id));
        self.links.move_run(&from, &into);
        self.drain();
        self.sink.merge_runs(self.source, &from, &into);
    }

    pub fn retract(&mut self, run_id: &str, event_id: &str) {
        let [run_id, event_id] = [run_id, event_id].map(|id| self.masker.mask_text(id).into_owned());
        self.finishing.retract(self.source, run_id, event_id);
    }

    /// Takes a span, which is held until its trace is given out.
    pub fn span(&mut self, line: u64, span: Result<Span, String>) {
        match span {
            Ok(span) => {
                self.count_record();
                if !self.sink.refuses_trace(self.source, &self.masker.mask_text(&span.trace_id), span.start) {
                    self.spans.push(Span { source: self.source, line, ..span });
                }
            }
            Err(cause) => self.skipped(line, &cause),
        }
    }

    /// Remembers, for later reads too, that a subject belongs to a run. One subject may have several notes.
    pub fn link(&mut self, subject: &str, note: &str, run_id: &str) {
        let key = format!("{} {}", self.masker.digest(subject), self.masker.mask_text(note));
        self.links.insert(key, self.masker.mask_text(run_id).into());
    }

    pub fn unlink(&mut self, subject: &str, note: &str) {
        self.links.remove(&format!("{} {note}", self.masker.digest(subject)));
    }

    /// Whether the run of a link, whose id is masked, is this one.
    pub fn is_run(&self, linked: &str, run_id: &str) -> bool {
        linked == self.masker.mask_text(run_id)
    }

    /// Links a note in place of any other of the subject's that starts with `head`. Says whether that changed anything.
    pub fn relink(&mut self, subject: &str, head: &str, note: &str, run_id: &str) -> bool {
        let (digest, run_id) = (self.masker.digest(subject), self.masker.mask_text(run_id));
        let [start, key] = [head, note].map(|text| format!("{digest} {}", self.masker.mask_text(text)));
        if self.links.get(&key).is_some_and(|known| *known == run_id) {
            return false;
        }
        let stale = self.links.range(start.clone()..).map(|(key, _)| key).take_while(|key| key.starts_with(&start));
        for key in stale.cloned().collect::<Vec<_>>() {
            self.links.remove(&key);
        }
        self.links.insert(key, run_id.into());
        true
    }

    /// Stands in a note for what the links must not hold.
    pub fn digest(&self, text: &str) -> String {
        self.masker.digest(text)
    }

    /// A value for a note.
    pub fn masked_json(&self, value: &impl serde::Serialize) -> String {
        let json = serde_json::to_string(value).expect("notes have only text for keys");
        self.masker.mask_json(Json::trusted(&json)).into()
    }

    /// The notes and runs linked to a subject, in the order of the notes.
    pub fn linked(&self, subject: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> + use<'_> {
        let digest = self.masker.digest(subject);
        let found = self.links.range(format!("{digest} ")..format!("{digest}!"));
        found.map(move |(key, run_id)| (&key[digest.len() + 1..], run_id.as_str()))
    }

    pub fn linked_run(&self, subject: &str) -> Option<String> {
        self.linked(subject).next().map(|(_, run_id)| run_id.into())
    }

    /// The first words of a prompt, as a run's name. It is masked before it is shortened.
    pub fn headline(&self, prompt: &str) -> Option<String> {
        const LONGEST: usize = 72;
        let masked = self.masker.mask_text(prompt);
        // Instructions are the same in every run. The task, if they hold one, comes under a heading.
        let is_instructions = masked.starts_with("You are ");
        let task = if is_instructions {
            ["\nTask Description:", "\nTask:"].iter().find_map(|heading| masked.split_once(heading))?.1
        } else {
            &masked
        };
        let line = task.lines().find(|line| line.contains(char::is_alphanumeric))?;
        let line = line.trim_start_matches(['#', ' ', '\t']).trim_end();
        let name = match line.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &line[..line[..end].rfind(' ').unwrap_or(end)]),
            None => line.into(),
        };
        Some(name).filter(|_| !self.masker.drops_prompts())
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
        self.drain();
        self.sink.default_run_id(self.source)
    }

    pub fn path(&self) -> Option<std::path::PathBuf> {
        self.sink.path_of(self.source)
    }

    pub fn read_again(&mut self, source: SourceId) {
        self.sink.read_again(source);
    }

    pub fn should_stop(&self) -> bool {
        self.sink.should_stop()
    }
}
