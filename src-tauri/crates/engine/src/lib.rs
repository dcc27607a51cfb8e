//! Rastro's use cases: the one API behind the window and the command line.

mod add;
mod allocator;
mod archive;
pub mod artifacts;
pub mod checks;
mod compat;
mod derive;
mod doctor;
mod error;
mod examples;
mod forget;
mod graph;
mod ids;
mod job;
mod library;
mod listen;
mod memo;
mod notes;
mod open_run;
mod options;
mod outgoing;
mod prices;
mod query;
mod retention;
pub mod review;
mod settings;
mod temporary;
mod text;
pub mod views;

use rastro_model::Timestamp;

pub use add::{AddReport, Live, Warning};
pub use allocator::Allocator;
pub use doctor::Checkup;
pub(crate) use error::unknown_id;
pub use error::{Error, ErrorCode, Result};
pub use graph::GraphSource;
pub use job::{Job, Progress};
pub use library::{Engine, library_home};
pub use listen::{Listener, OTLP_GRPC_PORT, OTLP_PORT};
pub use notes::NoteRow;
pub use open_run::{OpenRun, Origin};
pub use options::ReadOptions;
pub use outgoing::Outgoing;
pub use prices::PriceTable;
pub use query::{EventHit, EventSearch, Listing, Query, SearchStatus};
pub use retention::RetentionPreview;
pub use temporary::remove_temporary_libraries;
pub use text::read_text;

/// The JSON of a row. Rows are plain data with text for keys, so writing them cannot fail.
pub(crate) fn to_json(row: &impl serde::Serialize) -> String {
    serde_json::to_string(row).expect("rows have only text for keys")
}

/// The keys of a struct's JSON.
pub(crate) fn keys_of<T: serde::de::DeserializeOwned>() -> &'static [&'static str] {
    serde_aux::serde_introspection::serde_introspect::<T>()
}

pub(crate) fn now() -> Timestamp {
    Timestamp::from_millis(jiff::Timestamp::now().as_millisecond())
}

/// `1 run`, `2 runs`
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A stored event, as one of another run.
pub(crate) fn with_run_id(json: &str, run_id: &str) -> String {
    let Some(old) = rastro_model::Json::trusted(json).get("run_id") else { return json.to_owned() };
    let start = old.raw().as_ptr().addr() - json.as_ptr().addr();
    [&json[..start], &to_json(&run_id), &json[start + old.raw().len()..]].concat()
}
