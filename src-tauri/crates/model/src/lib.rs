//! Rastro's vocabulary: events, and what is derived from them. Plain data, no I/O.

pub mod approval;
pub mod artifact;
pub mod call;
pub mod change;
pub mod check;
mod declared_tools;
pub mod event;
mod excerpt;
pub mod filter;
pub mod finding;
pub mod fold;
pub mod graph;
pub mod id;
pub mod json;
pub mod message;
pub mod object;
mod python;
pub mod review;
pub mod run;
pub mod settings;
mod speech;
pub mod story;
pub mod time;
pub mod turn;
mod words;

pub use approval::*;
pub use artifact::*;
pub use call::*;
pub use change::*;
pub use check::*;
pub use event::*;
pub use finding::*;
pub use id::{CallId, EventId, RunId};
pub use json::Json;
pub use run::*;
pub use speech::Speech;
pub use story::*;
pub use time::Timestamp;
pub use turn::*;

/// Short text, such as an id or a name: up to 16 bytes cost no allocation, and clones share a longer one.
pub type Text = lean_string::LeanString;
