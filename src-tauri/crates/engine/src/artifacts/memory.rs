//! What earlier passes learnt, so that no file is hashed and no picture decoded twice.

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::content::Content;

/// Changes whenever the file's bytes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    size: u64,
    modified: Option<SystemTime>,
    /// Unlike `modified`, `cp -p` and its like cannot set this back.
    changed: Option<(i64, i64)>,
}

impl Fingerprint {
    /// Only a regular file has one: reading a pipe or a device might never end.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            Some((metadata.ctime(), metadata.ctime_nsec()))
        };
        #[cfg(not(unix))]
        let changed = None;
        Some(Self { size: metadata.len(), modified: metadata.modified().ok(), changed })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Memory {
    /// The hash of each file, by its path.
    pub files: HashMap<String, (Fingerprint, String)>,
    pub contents: HashMap<String, Content>,
    /// For each claim of a path alone, the hash of the bytes that were first seen there.
    #[serde(default)]
    pub first_seen: HashMap<String, String>,
}

impl Memory {
    /// All of it can be learnt again, so a file that cannot be read is an empty memory.
    pub fn load(path: &Path) -> Self {
        std::fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.contents.is_empty() && self.first_seen.is_empty()
    }

    pub fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.contents.extend(other.contents);
        self.first_seen.extend(other.first_seen);
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.files.retain(|_, (_, hash)| keep(hash));
        self.contents.retain(|hash, _| keep(hash));
        self.first_seen.retain(|_, hash| keep(hash));
    }
}
