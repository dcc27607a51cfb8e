//! The bytes of artifacts: finding, verifying, keeping and showing them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rastro_model::{ArtifactClaim, FoundBytes};

use crate::Result;

/// The only folders that may be read for one log's artifacts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Places {
    /// A claim's `path` is relative to it, and `artifacts/` in it is searched by hash. Absent for standard input.
    pub log_folder: Option<PathBuf>,
    /// Folders that the user named, searched by hash.
    pub folders: Vec<PathBuf>,
}

/// The library's copies of verified bytes, their thumbnails, and its memory of hashed files. `Send` and `Sync`.
pub struct Vault {}

impl Vault {
    /// The vault of the library in `home`.
    pub fn new(_home: &Path) -> Self {
        Self {}
    }

    /// For a temporary library in `scratch`. It need not copy what it finds, and also reads the copies in `library`.
    pub fn temporary(_scratch: &Path, _library: Option<&Path>) -> Self {
        Self {}
    }

    /// Starts one pass over many runs, such as an `add`. Each folder is listed once in a pass.
    pub fn finder(&self) -> Finder<'_> {
        Finder { _vault: self }
    }

    /// Where the bytes with this hash can be read, if they were found.
    pub fn path_of(&self, _hash: &str) -> Option<PathBuf> {
        None
    }

    /// Keeps bytes from an export, if they have this hash.
    pub fn import(&self, _hash: &str, _bytes: &mut dyn std::io::Read) -> Result<()> {
        Ok(())
    }

    /// Deletes every copy, thumbnail and remembered hash but these, for good.
    pub fn retain(&self, _hashes: &HashSet<String>) -> Result<()> {
        Ok(())
    }
}

/// `Send` and `Sync`: several runs are analysed at once.
pub struct Finder<'a> {
    _vault: &'a Vault,
}

impl Finder<'_> {
    /// Answers in the order of the claims.
    pub fn find(&self, claims: &[(&ArtifactClaim, &Places)]) -> Vec<FoundBytes> {
        vec![FoundBytes::MISSING; claims.len()]
    }

    /// Ends the pass. It saves what was learnt, and fails if a copy could not be written.
    pub fn finish(self) -> Result<()> {
        Ok(())
    }
}
