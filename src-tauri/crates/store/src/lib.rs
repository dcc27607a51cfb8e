//! The library in SQLite. This crate holds all of Rastro's SQL.
//!
//! Events are kept as compressed blocks of JSON Lines, each of one run, with a small filter that tells which blocks a
//! search can pass over. Everything else about a run is derived from its blocks.

mod block;
mod blocks;
mod bloom;
mod cache;
mod compat;
mod compression;
mod connection;
mod links;
mod metas;
mod notes;
mod opencode;
mod runs;
mod sources;
mod upgrade;
mod upkeep;

pub use block::{Block, PackedBlock, SealedBlock};
pub use blocks::{BlockId, BlockRef};
pub use bloom::BloomFilter;
pub use cache::{CacheEntry, CacheKind, CallNames, FoundArtifacts, StoredCall, StoredRow};
pub use compat::*;
pub use connection::{Db, Durability, FORMAT_VERSION, Store};
pub use metas::EventMeta;
pub use opencode::{OpenCodeDatabase, OpenCodeSession};
pub use runs::{Derived, MissingArtifacts, RunKey, StoredRun};
pub use sources::{Source, SourceId};
pub use upgrade::EarlierMasking;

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
