//! The cache: lists derived from one run, stored so that a listing need not analyse it again.

use std::borrow::Cow;

use rastro_model::{CallKind, CallRow, CallStatus, FoundBytes, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::compression::{compress, compress_repeats, decompress};
use crate::{Db, Result, RunKey, damaged};

/// About what a row takes.
const ROW_BYTES: usize = 192;

/// zstd packs prose much tighter than LZ4, but takes too long to start for rows of fewer bytes than this.
const FEW_WORDS: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheKind {
    /// [`StoredCall`]s.
    Calls(CallKind, CallStatus),
    /// These six hold [`StoredRow`]s.
    Approvals,
    Artifacts,
    Nodes,
    Findings,
    Turns,
    Changes,
    /// One [`CallNames`], if any event needs it.
    Names,
    /// The hashes of the artifact bytes that the run shows.
    Hashes,
    /// The files in which its graph is looked for, as they were.
    GraphFiles,
}

impl CacheKind {
    fn name(self) -> String {
        let name = match self {
            Self::Calls(kind, status) => return format!("{kind}.{status}"),
            Self::Approvals => "approvals",
            Self::Artifacts => "artifacts",
            Self::Nodes => "nodes",
            Self::Findings => "findings",
            Self::Turns => "turns",
            Self::Changes => "changes",
            Self::Names => "names",
            Self::Hashes => "hashes",
            Self::GraphFiles => "graph_files",
        };
        name.to_owned()
    }

    /// A long list may be packed in several parts.
    pub fn pack<T: Serialize>(self, items: &[T]) -> Result<CacheEntry> {
        let plain = postcard::to_extend(items, Vec::with_capacity(items.len() * ROW_BYTES)).map_err(damaged)?;
        let has_words = matches!(self, Self::Calls(CallKind::Model | CallKind::Tool, _) | Self::Turns);
        let body = if has_words && plain.len() > FEW_WORDS { compress_repeats(&plain)? } else { compress(&plain) };
        Ok(CacheEntry { kind: self, body })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredCall {
    /// Its index among the run's calls.
    pub index: u32,
    pub row: CallRow,
    /// The values of its other columns, as a JSON array.
    pub computed: String,
    /// The places of its events.
    pub places: Vec<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredRow {
    pub at: Timestamp,
    pub json: String,
    /// For a finding, the places of its evidence; for a turn, those of its events.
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

pub struct CacheEntry {
    kind: CacheKind,
    body: Vec<u8>,
}

impl CacheEntry {
    pub fn unpack<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        postcard::from_bytes(&decompress(&self.body)?).map_err(damaged)
    }
}

/// What was found on disk for a run's artifacts, by reference. Those that are simply missing are left out.
pub struct FoundArtifacts(Vec<u8>);

impl FoundArtifacts {
    pub fn pack(found: &[(&str, &FoundBytes)]) -> Result<Option<Self>> {
        let pack = || Ok(Self(compress(&postcard::to_stdvec(found).map_err(damaged)?)));
        (!found.is_empty()).then(pack).transpose()
    }
}

impl Db<'_> {
    pub fn found_artifacts(&self, run: RunKey) -> Result<Vec<(String, FoundBytes)>> {
        let body = self.one("SELECT body FROM found_artifacts WHERE run = ?", [run], |row| row.get::<_, Vec<u8>>(0))?;
        body.map_or(Ok(Vec::new()), |body| postcard::from_bytes(&decompress(&body)?).map_err(damaged))
    }

    pub fn set_found_artifacts(&self, run: RunKey, found: Option<&FoundArtifacts>) -> Result<()> {
        match found {
            Some(found) => self.change("INSERT OR REPLACE INTO found_artifacts VALUES (?, ?)", (run, &found.0)),
            None => self.change("DELETE FROM found_artifacts WHERE run = ?", [run]),
        }
    }

    /// One kind of cached rows, of one run, or of every run.
    pub fn cached(&self, kind: CacheKind, run: Option<RunKey>) -> Result<Vec<(RunKey, CacheEntry)>> {
        self.all(
            "SELECT run, body FROM shelves WHERE shelf = ? AND run BETWEEN ? AND ? ORDER BY run, rowid",
            (kind.name(), run.unwrap_or(RunKey::MIN), run.unwrap_or(RunKey::MAX)),
            |row| Ok((row.get(0)?, CacheEntry { kind, body: row.get(1)? })),
        )
    }

    /// Leaves alone the parts that are as they were, which is most of a long run that has grown.
    pub(crate) fn replace_cache(&self, run: RunKey, entries: &[CacheEntry]) -> Result<()> {
        let mut missing: Vec<_> = entries.iter().map(|packed| (packed.kind.name(), &packed.body)).collect();
        let stale: Vec<Option<i64>> =
            self.all("SELECT rowid, shelf, body FROM shelves WHERE run = ?", [run], |row| {
                let (kind, body) = (row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_blob()?);
                let kept = missing.extract_if(.., |(name, bytes)| name == kind && *bytes == body).next();
                kept.is_none().then(|| row.get(0)).transpose()
            })?;
        stale.iter().flatten().try_for_each(|rowid| self.change("DELETE FROM shelves WHERE rowid = ?", [rowid]))?;
        missing
            .iter()
            .try_for_each(|(name, body)| self.change("INSERT INTO shelves VALUES (?, ?, ?)", (name, run, body)))
    }
}
