//! Rastro's use cases: the one API behind the window and the command line.

pub mod artifacts;
mod error;

pub use error::{Error, ErrorCode, Result};
