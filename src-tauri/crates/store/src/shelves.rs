//! Shelves: lists derived from one run, stored so that a listing need not analyse it again.

use std::borrow::Cow;

use rastro_model::{CallKind, CallRow, CallStatus, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::block::{compress, decompress};
use crate::{Db, Result, RunKey, damaged};

/// Fewer bytes than this are stored as they are, since starting the decompressor would cost more than it saves.
const WORTH_COMPRESSING: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    /// [`StoredCall`]s.
    Calls(CallKind, CallStatus),
    /// These four hold [`StoredRow`]s.
    Approvals,
    Artifacts,
    Nodes,
    Findings,
    /// One [`CallNames`], if any event needs it.
    Names,
    /// The hashes of the artifact bytes that the run shows.
    Hashes,
}

impl Shelf {
    fn name(self) -> String {
        let name = match self {
            Self::Calls(kind, status) => return format!("{kind}.{status}"),
            Self::Approvals => "approvals",
            Self::Artifacts => "artifacts",
            Self::Nodes => "nodes",
            Self::Findings => "findings",
            Self::Names => "names",
            Self::Hashes => "hashes",
        };
        name.to_owned()
    }

    /// A long list may be packed in several parts.
    pub fn pack<T: Serialize>(self, items: &[T]) -> Result<PackedShelf> {
        let plain = postcard::to_stdvec(items).map_err(damaged)?;
        let is_compressed = plain.len() >= WORTH_COMPRESSING;
        let mut body = if is_compressed { compress(&plain)? } else { plain };
        body.push(is_compressed.into());
        body.shrink_to_fit();
        Ok(PackedShelf { shelf: self, body })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredCall {
    /// Its index among the run's calls.
    pub index: u32,
    pub row: CallRow,
    /// The places of its events.
    pub places: Vec<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredRow {
    pub at: Timestamp,
    pub json: String,
    /// For a finding, the places of its evidence.
    pub places: Vec<u32>,
}

/// The names to fill in on events that do not state their call's.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CallNames {
    /// Objects of one field, such as `{"tool":"render"}`.
    pub names: Vec<String>,
    /// An event's place and the index of its name, by place.
    pub places: Vec<(u32, u32)>,
}

impl CallNames {
    pub fn of(&self, place: u32) -> Option<&str> {
        let found = self.places.binary_search_by_key(&place, |(place, _)| *place).ok()?;
        self.names.get(self.places[found].1 as usize).map(String::as_str)
    }

    /// A stored event as listings show it.
    pub fn fill<'a>(&self, place: u32, json: &'a str) -> Cow<'a, str> {
        match (json.trim_ascii_end().strip_suffix('}'), self.of(place)) {
            (Some(open), Some(name)) => Cow::Owned([open, ",", &name[1..]].concat()),
            _ => Cow::Borrowed(json),
        }
    }
}

pub struct PackedShelf {
    shelf: Shelf,
    body: Vec<u8>,
}

impl PackedShelf {
    pub fn unpack<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        match self.body.split_last() {
            Some((1, compressed)) => postcard::from_bytes(&decompress(compressed)?).map_err(damaged),
            Some((_, plain)) => postcard::from_bytes(plain).map_err(damaged),
            None => Err(damaged("a shelf is empty")),
        }
    }
}

impl Db<'_> {
    /// One shelf of one run, or of every run.
    pub fn shelves(&self, shelf: Shelf, run: Option<RunKey>) -> Result<Vec<(RunKey, PackedShelf)>> {
        self.all(
            "SELECT run, body FROM shelves WHERE shelf = ? AND run BETWEEN ? AND ? ORDER BY run, rowid",
            (shelf.name(), run.unwrap_or(RunKey::MIN), run.unwrap_or(RunKey::MAX)),
            |row| Ok((row.get(0)?, PackedShelf { shelf, body: row.get(1)? })),
        )
    }

    pub(crate) fn replace_shelves(&self, run: RunKey, shelves: &[PackedShelf]) -> Result<()> {
        self.change("DELETE FROM shelves WHERE run = ?", [run])?;
        shelves.iter().try_for_each(|packed| {
            self.change("INSERT INTO shelves VALUES (?, ?, ?)", (packed.shelf.name(), run, &packed.body))
        })
    }
}
