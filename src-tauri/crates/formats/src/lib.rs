//! Bytes in, masked events out. Nothing unmasked leaves this crate, not even in a warning.

mod builder;
mod declared_tools;
mod finishing;
mod format;
mod frame;
mod links;
mod mask;
mod native;
mod output;
mod pictures;
mod reader;
mod registry;
mod required;
mod span_model;
mod spans;
mod transcripts;
mod under_way;
mod unrecognised;
mod usage;

use std::collections::BTreeMap;
use std::path::PathBuf;

use rastro_model::{Event, Timestamp};

pub use frame::decompressed;
pub use links::LinkTable;
pub use mask::{LEFT_OUT, Masker, ShortMarkers, markers_in, with_short_markers};
pub use pictures::InlinePicture;
pub use reader::Reader;
pub use spans::request::{
    from_first_resource, logs_in_json, logs_in_protobuf, spanless_logs, spans_in_json, spans_in_protobuf,
};

/// The engine's number for one file, or for the spans received over HTTP.
pub type SourceId = u32;

/// One event, ready to store.
pub struct Record<'a> {
    pub run_id: &'a str,
    /// The masked event on one line, as `rastro events --json` prints it: `run_id` present, ids as text, `at` in UTC
    /// with milliseconds, and `type`, `status` and `decision` in lower case.
    pub json: &'a str,
    /// The facts of `json`, with the full precision of its time, and `held_secret` set.
    pub event: Event,
    pub source: SourceId,
    pub line: u64,
    /// A translation: a later record with the same `run_id` and `event_id` replaces it, silently.
    pub revisable: bool,
}

/// A piece of input that was skipped. The cause is masked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub source: SourceId,
    pub line: u64,
    pub cause: String,
}

/// Where a reader puts what it reads.
pub trait Sink {
    fn event(&mut self, record: Record<'_>);

    /// Takes back a revisable event. Naming one that was never given does no harm.
    fn retract(&mut self, source: SourceId, run_id: &str, event_id: &str);

    fn skipped(&mut self, skipped: Skipped);

    /// The run for events of this source that name none. Asked for only when there is such an event.
    fn default_run_id(&mut self, source: SourceId) -> String;

    /// The reader asks often, and returns early once this is true.
    fn should_stop(&self) -> bool;

    /// Keeps the bytes of a picture that lies inside an event, and gives the `artifact_ref` to put in its place.
    /// Without one, the picture stays where it is.
    fn keep_picture(&mut self, _picture: &InlinePicture<'_>) -> Option<String> {
        None
    }

    /// Moves every event of one run into another, with what the user wrote on it. Later records replace moved ones.
    /// Naming a run that was never given does no harm.
    fn merge_runs(&mut self, _source: SourceId, _from_run_id: &str, _into_run_id: &str) {}

    /// Asks for a source to be read once more, after the present ones. That reading replaces its earlier events.
    fn read_again(&mut self, _source: SourceId) {}

    /// The file that a source is, if it is one.
    fn path_of(&self, _source: SourceId) -> Option<PathBuf> {
        None
    }

    /// Asked for each span as it arrives. A sink that refuses one has said why.
    fn refuses_trace(&mut self, _source: SourceId, _trace_id: &str, _at: Timestamp) -> bool {
        false
    }

    /// It has these events already: they are read only so that the reader can go on after them.
    fn is_replaying(&self) -> bool {
        false
    }
}

/// A place in a file, after a whole record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub bytes: u64,
    pub lines: u64,
}

/// How far a read came, and whether the next can go on from there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The format's name, such as `rastro` or `claude-code`.
    pub format: &'static str,
    pub records: u64,
    pub resume: Resume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// Any reader can go on from here: the native log, one event a line, in plain UTF-8.
    AnyReader(Position),
    /// Only this reader can, since it remembers the records before.
    ThisReader(Position),
    /// A changed file must be read from its start: it is compressed, transcoded or one document.
    FromStart,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// No event could be read. The text completes "FILE …", and says what the file seems to be.
    #[error("{0}")]
    NotALog(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

#[derive(Debug, thiserror::Error)]
#[error("the masking pattern {pattern:?} does not parse: {cause}")]
pub struct PatternError {
    pub pattern: String,
    pub cause: String,
}

/// What ties records of one run across files and across reads, such as an interrupted thread to its run.
/// Each value is a run id. The library keeps them, and drops those of a forgotten run.
pub type Links = BTreeMap<String, String>;
