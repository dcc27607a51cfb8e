//! The commands, by area. Each parses its arguments, calls the engine and prints.

pub mod checks;
mod explain;
pub mod graph;
pub mod library;
pub mod listen;
pub mod listing;
pub mod remote;
pub mod review;
pub mod share;
pub mod window;

use crate::logs::{Logs, Where};
use crate::output::Format;

/// How a command that did its job ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// A check found something: exit status 1.
    Found,
    /// Ctrl-C ended it, and what it had done by then is kept.
    Interrupted,
}

/// The arguments of a command that prints rows about some logs.
#[derive(clap::Args)]
pub struct Rows {
    #[command(flatten)]
    filter: Where,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    logs: Logs,
}
