//! Finds the format of each source, and drives its translator.

use std::collections::BTreeMap;
use std::io::Read;

use rastro_model::Json;

use crate::format::{Format, Growth, Translator};
use crate::frame::{Frame, Framer, Input, Piece};
use crate::links::LinkTable;
use crate::output::Output;
use crate::registry::{FORMATS, is_list_of_records};
use crate::spans::{Traces, protobuf};
use crate::{Links, Masker, Outcome, Position, ReadError, Resume, Sink, SourceId, native, unrecognised};

/// A source is given up once so many of its lines, or so many bytes in more than a few lines, gave no event.
const PATIENCE_LINES: usize = 100_000;
const PATIENCE_BYTES: u64 = 16 << 20;
const FEW_LINES: usize = 100;

/// The largest record that is kept for when its format becomes known.
const MAX_EARLY: usize = 1 << 20;
/// The most that closed sources may hold until the next flush.
const MAX_WAITING: usize = 64 << 20;

/// A record with one of these is an event of some kind.
const TIME_KEYS: [&str; 4] = ["at", "timestamp", "time", "ts"];

const MENDED: &str = "bytes that are not UTF-8 were read as \u{fffd}: save the file as UTF-8";

/// Reads any number of sources. It is `Send`, and lives as long as one `add`, `follow` or `listen`.
pub struct Reader {
    masker: Masker,
    links: LinkTable,
    sources: BTreeMap<SourceId, Source>,
    /// Closed sources that wait for the next flush, and their size.
    closed: Vec<(SourceId, Source)>,
    closed_bytes: usize,
    traces: Traces,
    /// If the last source was refused although it looks like a log: how many whole lines it has.
    unreadable_lines: Option<u64>,
}

struct Source {
    format: &'static Format,
    translator: Box<dyn Translator>,
}

impl Source {
    fn new(format: &'static Format) -> Self {
        Self { format, translator: (format.start)() }
    }

    #[inline]
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) {
        match self.translator.record(frame, out) {
            Err(cause) => self.skipped(frame.line, &cause, out),
            Ok(()) if frame.is_mended => self.skipped(frame.line, MENDED, out),
            Ok(()) => {}
        }
    }

    /// Warnings come in the order of their lines.
    fn skipped(&mut self, line: u64, cause: &str, out: &mut Output<'_>) {
        self.translator.catch_up(out);
        out.skipped(line, cause);
    }

    fn flush(&mut self, traces: &mut Traces, out: &mut Output<'_>) {
        self.translator.flush(out);
        traces.take_spans(out);
    }
}

impl Reader {
    pub fn new(masker: Masker, links: Links) -> Self {
        let (sources, closed, traces) = Default::default();
        Self { masker, links: LinkTable::new(links), sources, closed, closed_bytes: 0, traces, unreadable_lines: None }
    }

    /// It holds for all that is given out from now on.
    pub fn set_masker(&mut self, masker: Masker) {
        self.masker = masker;
    }

    /// For when another reader has changed the library's links.
    pub fn set_links(&mut self, links: Links) {
        self.links = LinkTable::new(links);
    }

    /// Each link that has changed since the last call, with its run unless it is gone.
    pub fn take_link_changes(&mut self) -> Vec<(String, Option<String>)> {
        self.links.take_changes()
    }

    /// If the source that was just refused seems meant as a log, unlike a picture or a `package.json`: its lines.
    pub fn unreadable_lines(&self) -> Option<u64> {
        self.unreadable_lines
    }

    /// Reads a source from its start, or its bytes after `from`, which an earlier [`Outcome`] gave.
    /// Records that wait for their context, such as the spans of an open trace, may be held until [`Reader::flush`].
    pub fn read(
        &mut self,
        source: SourceId,
        bytes: &mut dyn Read,
        from: Position,
        sink: &mut dyn Sink,
    ) -> Result<Outcome, ReadError> {
        let mut out = Output::new(source, &self.masker, &mut self.links, sink);
        let mut known = self.sources.remove(&source);
        self.unreadable_lines = None;
        let input = Input::open(bytes, from)?;
        if from.bytes == 0 {
            if let Some(mut earlier) = known.take() {
                earlier.flush(&mut self.traces, &mut out);
            }
            (out.records, out.held) = (0, Some(Vec::new()));
            if protobuf::recognises(input.window()) {
                return protobuf::read(input, &mut self.traces, &mut out);
            }
            if let Some(what) = unrecognised::binary(input.window()) {
                return Err(ReadError::NotALog(what));
            }
        } else {
            known.get_or_insert_with(|| Source::new(&native::FORMAT));
        }

        let mut framer = Framer::new(input, is_list_of_records);
        let result = read_frames(&mut framer, &mut known, &mut self.traces, &mut self.unreadable_lines, &mut out);
        known.iter_mut().for_each(|known| known.translator.catch_up(&mut out));
        self.traces.take_spans(&mut out);
        let format = known.as_ref().map_or(&native::FORMAT, |known| known.format);
        if let Some(known) = known.filter(|_| format.growth != Growth::Independent && out.held.is_none()) {
            self.sources.insert(source, known);
        }
        result?;
        let resume = match format.growth {
            _ if !framer.input.is_verbatim || framer.is_array || out.held.is_some() => Resume::FromStart,
            Growth::Independent => Resume::AnyReader(framer.settled),
            Growth::Appended => Resume::ThisReader(framer.settled),
            Growth::Rewritten => Resume::FromStart,
        };
        Ok(Outcome { format: format.name, records: out.records, resume })
    }

    /// Drops what it remembers of a source that will not be resumed, after giving out what it held.
    /// What another source may still add to, such as an open trace, waits for [`Reader::flush`].
    pub fn close(&mut self, source: SourceId, sink: &mut dyn Sink) {
        let Some(mut known) = self.sources.remove(&source) else { return };
        let waiting_bytes = known.translator.waiting_bytes();
        if waiting_bytes > 0 && self.closed_bytes < MAX_WAITING {
            self.closed_bytes += waiting_bytes;
            self.closed.push((source, known));
        } else {
            known.flush(&mut self.traces, &mut Output::new(source, &self.masker, &mut self.links, sink));
        }
    }

    /// Gives out all that is held. Reading may go on afterwards, and revise what was given.
    pub fn flush(&mut self, sink: &mut dyn Sink) {
        let mut out = Output::new(SourceId::default(), &self.masker, &mut self.links, sink);
        let mut closed = std::mem::take(&mut self.closed);
        self.closed_bytes = 0;
        let open = self.sources.iter_mut().map(|(source, known)| (*source, known));
        for (source, known) in closed.iter_mut().map(|(source, known)| (*source, known)).chain(open) {
            out.source = source;
            known.flush(&mut self.traces, &mut out);
        }
        self.traces.flush(&mut out);
    }

    pub fn links(&self) -> &Links {
        &self.links
    }
}

fn read_frames(
    framer: &mut Framer<'_>,
    known: &mut Option<Source>,
    traces: &mut Traces,
    unreadable_lines: &mut Option<u64>,
    out: &mut Output<'_>,
) -> Result<(), ReadError> {
    let first_byte = framer.input.window().trim_ascii_start().first().copied();
    let start = framer.input.window()[..framer.input.window().len().min(1024)].to_vec();
    // Objects that come before the format is known, such as a transcript's bookkeeping.
    let mut early: Vec<(String, u64)> = Vec::new();
    while !out.should_stop() {
        let misses = out.held.as_ref().map_or(0, |held| held.len() + early.len());
        let is_hopeless = misses > PATIENCE_LINES || misses > FEW_LINES && framer.input.position.bytes > PATIENCE_BYTES;
        let piece = if is_hopeless { None } else { framer.next()? };
        match (piece, &mut *known) {
            (Some(Piece::Object(frame)), Some(source)) => source.record(&frame, out),
            (Some(Piece::Object(frame)), None) => match FORMATS.iter().find(|format| (format.recognises)(&frame)) {
                Some(format) => {
                    let source = known.insert(Source::new(format));
                    for (text, line) in early.drain(..) {
                        source.record(&Frame::of(Json::trusted(&text), line), out);
                    }
                    source.record(&frame, out);
                }
                None if early.is_empty() || frame.json.raw().len() < MAX_EARLY => {
                    early.push((frame.json.raw().into(), frame.line))
                }
                None => out.skipped(frame.line, "the record is of no known format"),
            },
            (Some(Piece::Unreadable { line, cause }), Some(source)) => source.skipped(line, &cause, out),
            (Some(Piece::Unreadable { line, cause }), None) => out.skipped(line, &cause),
            (None, source) => {
                source.iter_mut().for_each(|source| source.translator.catch_up(out));
                let damage = framer.input.damage.take().map(|error| format!("the compressed data is damaged: {error}"));
                damage.iter().for_each(|cause| out.skipped(framer.input.line(), cause));
                let Some(warnings) = &out.held else { break };
                let is_log = match (&*known, early.first()) {
                    (Some(_), _) => !warnings.is_empty(),
                    (None, Some((object, _))) => {
                        !object.contains('\n') && TIME_KEYS.iter().any(|key| Json::trusted(object).get(key).is_some())
                    }
                    (None, None) => mentions_time(&start),
                };
                *unreadable_lines = is_log.then_some(framer.input.position.lines);
                return Err(ReadError::NotALog(match (known, early.first()) {
                    (Some(source), _) if warnings.is_empty() => format!("has no events ({})", source.format.title),
                    (None, Some((object, _))) => unrecognised::unknown_json(Json::trusted(object), out),
                    (None, None) if damage.is_none() => unrecognised::unreadable(warnings, first_byte),
                    _ => unrecognised::unreadable(warnings, None),
                }));
            }
        }
        traces.take_spans(out);
    }
    Ok(())
}

/// The first line holds what looks like an event, though it may not parse.
fn mentions_time(start: &[u8]) -> bool {
    let line = start.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
    let line = String::from_utf8_lossy(line).replace('\'', "\"");
    line.contains("{\"") && TIME_KEYS.iter().any(|key| line.contains(&format!("\"{key}\":")))
}
