//! One pass that looks for the bytes of many claims.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rastro_model::{ArtifactClaim, ArtifactState, BY_PATH, FoundBytes};
use rayon::prelude::*;

use super::content::Content;
use super::folders::{FolderIndex, Folders, Memo, Target};
use super::hash::{digits_of, hash_file, hash_text, is_hash};
use super::memory::{Fingerprint, Memory};
use super::{SearchFolders, Vault};
use crate::{Error, Result};

const OUTSIDE: &str = "Its path leads out of the log's folder, so it was not read.";

/// `Send` and `Sync`: several runs are analysed at once.
pub struct Finder<'a> {
    vault: &'a Vault,
    folders: Folders,
    remembered: OnceLock<Memory>,
    learnt: Mutex<Memory>,
    hashes: Memo<PathBuf, Option<String>>,
    contents: Memo<String, Option<Content>>,
    copies: Memo<String, ()>,
    failure: OnceLock<Error>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(vault: &'a Vault) -> Self {
        Self {
            vault,
            folders: Folders::default(),
            remembered: OnceLock::new(),
            learnt: Mutex::default(),
            hashes: Memo::default(),
            contents: Memo::default(),
            copies: Memo::default(),
            failure: OnceLock::new(),
        }
    }

    /// Answers in the order of the claims.
    pub fn find(&self, claims: &[(&ArtifactClaim, &SearchFolders)]) -> Vec<FoundBytes> {
        claims.par_iter().map(|(claim, search)| self.find_one(claim, search)).collect()
    }

    /// Ends the pass. It saves what was learnt, and fails if a copy could not be written.
    pub fn finish(self) -> Result<()> {
        self.vault.remember(self.learnt.into_inner())?;
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    fn find_one(&self, claim: &ArtifactClaim, search: &SearchFolders) -> FoundBytes {
        if claim.artifact_ref.starts_with(BY_PATH) {
            return self.find_by_path(claim, search);
        }
        let Some(digits) = digits_of(&claim.artifact_ref) else {
            return absent(ArtifactState::Missing, "Its reference is not a SHA-256 hash, so no file can be checked.");
        };
        if let Some(copy) = self.copy_of(digits) {
            return self.describe(claim, digits, &copy, ArtifactState::Verified);
        }
        let target = claim.path.as_ref().map_or(Target::Nothing, |path| self.folders.resolve(path, search));
        let at_path = match &target {
            Target::File(file) => self.hash_of(file).map(|hash| (hash, file.clone())),
            Target::Nothing | Target::Outside => None,
        };
        let candidates = match &at_path {
            Some(file) if file.0.starts_with(digits) => vec![file.clone()],
            _ => self.search(digits, search),
        };
        match (candidates.as_slice(), target) {
            ([(hash, file)], _) if hash == digits => {
                self.keep(hash, file);
                self.describe(claim, hash, file, ArtifactState::Verified)
            }
            ([(hash, file)], _) => {
                self.vault.link(hash, file);
                self.describe(claim, hash, file, ArtifactState::Unverified)
            }
            ([_, _, ..], _) => absent(ArtifactState::Unverified, "Several files have a hash that starts like this."),
            _ if at_path.is_some() => {
                absent(ArtifactState::Changed, "The file at its path now holds other bytes, and no copy was found.")
            }
            (_, Target::Outside) => absent(ArtifactState::Missing, OUTSIDE),
            (_, Target::File(_)) => absent(ArtifactState::Missing, "What lies at its path cannot be read as a file."),
            (_, Target::Nothing) => FoundBytes::MISSING,
        }
    }

    /// With no hash to go by, the bytes that were first seen at its path stand for it from then on.
    fn find_by_path(&self, claim: &ArtifactClaim, search: &SearchFolders) -> FoundBytes {
        let key = hash_text(&format!("{:?} {}", search.log_folder, claim.artifact_ref));
        let seen = self.remembered().first_seen.get(&key).and_then(|hash| Some((hash.clone(), self.copy_of(hash)?)));
        let target = self.folders.resolve(claim.path.as_deref().unwrap_or_default(), search);
        let found = seen.or_else(|| {
            let Target::File(file) = &target else { return None };
            let hash = self.hash_of(file)?;
            self.keep(&hash, file);
            self.learnt.lock().first_seen.insert(key, hash.clone());
            Some((hash, file.clone()))
        });
        match (found, target) {
            (Some((hash, file)), _) => self.describe(claim, &hash, &file, ArtifactState::Unverified),
            (_, Target::Outside) => absent(ArtifactState::Missing, OUTSIDE),
            _ => FoundBytes::MISSING,
        }
    }

    /// A copy is checked like any other file, so one that was damaged proves nothing.
    fn copy_of(&self, hash: &str) -> Option<PathBuf> {
        let holders = self.vault.copy_folders().filter(|folder| is_hash(hash) && self.folders.may_hold(folder, hash));
        holders.map(|folder| folder.join(hash)).find(|copy| self.hash_of(copy).as_deref() == Some(hash))
    }

    /// Files whose hash starts with these digits, one for each hash: enough to tell none, one and several apart.
    fn search(&self, digits: &str, search: &SearchFolders) -> Vec<(String, PathBuf)> {
        let mut found = Vec::new();
        for index in self.folders.indexes(search) {
            let hashed = self.hashed(&index);
            let from = hashed.partition_point(|(hash, _)| hash.as_str() < digits);
            found.extend(hashed[from..].iter().take(2).filter(|(hash, _)| hash.starts_with(digits)).cloned());
            if is_hash(digits) && !found.is_empty() {
                break;
            }
        }
        one_for_each_hash(found)
    }

    fn hashed<'s>(&self, index: &'s FolderIndex) -> &'s [(String, PathBuf)] {
        index.hashed.get_or_init(|| {
            // Threads of its own, because rayon's may all be waiting for this index.
            let next = AtomicUsize::new(0);
            let hash_some = || -> Vec<_> {
                let files = std::iter::from_fn(|| index.files.get(next.fetch_add(1, Ordering::Relaxed)));
                files.filter_map(|file| Some((self.hash_of(file)?, file.clone()))).collect()
            };
            let threads = rayon::current_num_threads().min(index.files.len());
            std::thread::scope(|scope| {
                let workers: Vec<_> = (0..threads).map(|_| scope.spawn(hash_some)).collect();
                one_for_each_hash(workers.into_iter().flat_map(|worker| worker.join().expect("a hasher")).collect())
            })
        })
    }

    fn hash_of(&self, file: &Path) -> Option<String> {
        self.hashes.get(file, || {
            let fingerprint = Fingerprint::of(file)?;
            match self.remembered().files.get(&*file.to_string_lossy()) {
                Some((known, hash)) if *known == fingerprint => Some(hash.clone()),
                _ => hash_file(file).ok().inspect(|hash| self.learn(file, fingerprint, hash)),
            }
        })
    }

    fn learn(&self, file: &Path, fingerprint: Fingerprint, hash: &str) {
        self.learnt.lock().files.insert(file.to_string_lossy().into(), (fingerprint, hash.into()));
    }

    fn keep(&self, hash: &str, file: &Path) {
        self.copies.get(hash, || match self.vault.keep(hash, file) {
            Ok(copy) => Fingerprint::of(&copy).into_iter().for_each(|fingerprint| self.learn(&copy, fingerprint, hash)),
            Err(error) => _ = self.failure.set(error),
        });
    }

    fn describe(&self, claim: &ArtifactClaim, hash: &str, file: &Path, state: ArtifactState) -> FoundBytes {
        let content = self.contents.get(hash, || {
            self.remembered().contents.get(hash).cloned().or_else(|| {
                let content = Content::read(file).ok()?;
                self.learnt.lock().contents.insert(hash.into(), content.clone());
                Some(content)
            })
        });
        content.map_or(FoundBytes::MISSING, |content| content.found(claim, hash, state))
    }

    fn remembered(&self) -> &Memory {
        self.remembered.get_or_init(|| self.vault.recall())
    }
}

fn one_for_each_hash(mut files: Vec<(String, PathBuf)>) -> Vec<(String, PathBuf)> {
    files.sort_unstable();
    files.dedup_by(|next, kept| next.0 == kept.0);
    files
}

fn absent(state: ArtifactState, problem: &str) -> FoundBytes {
    FoundBytes { state, problem: Some(problem.into()), ..FoundBytes::MISSING }
}
