//! The library in SQLite. This crate holds all of Rastro's SQL.
//!
//! Events are kept as compressed blocks of JSON Lines, each of one run, with a small filter that tells which blocks a
//! search can pass over. Everything else about a run is derived from its blocks.

mod block;
mod blocks;
mod compression;
mod connection;
mod grams;
mod notes;
mod runs;
mod shelves;
mod sources;
mod upkeep;

pub use block::{Block, PackedBlock, SealedBlock, Stamp};
pub use blocks::{BlockId, BlockRef};
pub use connection::{Db, Durability, FORMAT_VERSION, Store};
pub use grams::Grams;
pub use runs::{Derived, RunKey, StoredRun, Unfound};
pub use shelves::{CallNames, PackedShelf, Shelf, StoredCall, StoredRow};
pub use sources::{Source, SourceId};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("a newer Rastro wrote this library (format {0}; this one reads up to {FORMAT_VERSION}): update Rastro")]
    Newer(usize),
    #[error("a part of the library is damaged ({0}): run `rastro doctor`")]
    Damaged(String),
    #[error("the library could not be read or written: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the library could not be upgraded: {0}")]
    Migration(#[from] rusqlite_migration::Error),
    #[error("the library could not be read or written: {0}")]
    Io(#[from] std::io::Error),
}

fn damaged(cause: impl ToString) -> StoreError {
    StoreError::Damaged(cause.to_string())
}
