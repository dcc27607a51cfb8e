//! The folders that may be read, and the only way to turn what a log says into a file.

use std::collections::HashSet;
use std::hash::Hash;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use walkdir::WalkDir;

/// The only folders that may be read for one log's artifacts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SearchFolders {
    /// A claim's `path` is relative to it, and `artifacts/` in it is searched by hash. Absent for standard input.
    pub log_folder: Option<PathBuf>,
    /// Folders that the user named, searched by hash.
    pub folders: Vec<PathBuf>,
}

/// Computes each value once, though many threads ask. `compute` must not use rayon: a thread that waits for rayon
/// takes up other work, which could wait for this very value.
pub(super) struct Memo<K, V>(Mutex<foldhash::HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: impl Into<K>, compute: impl FnOnce() -> V) -> V {
        let cell = self.0.lock().entry(key.into()).or_default().clone();
        cell.get_or_init(compute).clone()
    }
}

/// Where a claim's `path` leads.
pub(super) enum Target {
    File(PathBuf),
    Nothing,
    Outside,
}

/// A folder that is searched by hash.
pub(super) struct FolderIndex {
    pub files: Vec<PathBuf>,
    /// The files with their hashes, sorted by hash.
    pub hashed: OnceLock<Vec<(String, PathBuf)>>,
}

/// One pass's view of the disk. A file that is not there costs no system call beyond the listing of its folder.
#[derive(Default)]
pub(super) struct Folders {
    real_paths: Memo<PathBuf, Option<PathBuf>>,
    listings: Memo<PathBuf, Arc<HashSet<String>>>,
    indexes: Memo<PathBuf, Arc<FolderIndex>>,
}

impl Folders {
    /// A path starts at the log's folder, else at or beside a folder that the user named: received spans have no other.
    pub fn resolve(&self, path: &str, search: &SearchFolders) -> Target {
        let log_folder = search.log_folder.as_ref().and_then(|folder| self.real_path(folder));
        let beside_log = log_folder.map_or(Target::Nothing, |folder| self.resolve_from(&folder, path, search));
        let named = search.folders.iter().filter_map(|folder| self.real_path(folder));
        let starts = named.flat_map(|folder| [Some(folder.clone()), folder.parent().map(Path::to_owned)]).flatten();
        let mut elsewhere = starts.map(|start| self.resolve_from(&start, path, search));
        match beside_log {
            Target::File(_) => beside_log,
            _ => elsewhere.find(|target| matches!(target, Target::File(_))).unwrap_or(beside_log),
        }
    }

    fn resolve_from(&self, start: &Path, path: &str, search: &SearchFolders) -> Target {
        let given = || search.log_folder.iter().chain(&search.folders);
        let allowed: Vec<_> = given().filter_map(|folder| self.real_path(folder)).collect();
        let path = without_dots(&start.join(path.replace('\\', "/")));
        let Some((root, inside)) =
            allowed.iter().chain(given()).find_map(|root| Some((root, path.strip_prefix(root).ok()?)))
        else {
            return Target::Outside;
        };
        let mut reached = self.real_path(root).unwrap_or_else(|| root.clone());
        for name in inside {
            if !self.may_hold(&reached, &name.to_string_lossy()) {
                return Target::Nothing;
            }
            match self.real_path(&reached.join(name)) {
                Some(real) if allowed.iter().any(|root| real.starts_with(root)) => reached = real,
                Some(_) => return Target::Outside,
                None => return Target::Nothing,
            }
        }
        Target::File(reached)
    }

    pub fn indexes(&self, search: &SearchFolders) -> Vec<Arc<FolderIndex>> {
        let mut indexes = Vec::new();
        if let Target::File(beside) = self.resolve("artifacts", search)
            && let Some(log_folder) = search.log_folder.as_ref().and_then(|folder| self.real_path(folder))
        {
            indexes.push(self.index(&beside, &log_folder));
        }
        let named = search.folders.iter().filter_map(|folder| self.real_path(folder));
        indexes.extend(named.map(|folder| self.index(&folder, &folder)));
        indexes
    }

    fn index(&self, folder: &Path, bound: &Path) -> Arc<FolderIndex> {
        self.indexes.get(folder, || {
            let files = WalkDir::new(folder).into_iter().flatten().filter_map(|entry| {
                if entry.path_is_symlink() {
                    dunce::canonicalize(entry.path()).ok().filter(|real| real.starts_with(bound))
                } else {
                    entry.file_type().is_file().then(|| entry.into_path())
                }
            });
            Arc::new(FolderIndex { files: files.collect(), hashed: OnceLock::new() })
        })
    }

    /// Errs towards yes, because some file systems ignore letter case and the way accents are composed.
    pub fn may_hold(&self, folder: &Path, name: &str) -> bool {
        let names = self.listings.get(folder, || {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            Arc::new(entries.map(|entry| entry.file_name().to_string_lossy().to_ascii_lowercase()).collect())
        });
        !name.is_ascii() || names.contains(&name.to_ascii_lowercase())
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.real_paths.get(path, || dunce::canonicalize(Path::new(".").join(path)).ok())
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
