//! From the paths that the user gave to the files that are read.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use walkdir::WalkDir;

use super::Warning;
use super::containers::{opencode, openhands};
use crate::{Error, Result};

/// Folders that hold many files and no agent's log.
pub(super) const PASSED_OVER: [&str; 3] = [".git", "node_modules", "__pycache__"];

#[derive(Default)]
pub(super) struct Inputs {
    /// The files and folders that were named, absolute.
    pub roots: Vec<PathBuf>,
    pub files: Vec<InputFile>,
    /// Standard input (`-`), pipes and the like: read once, and never known again.
    pub streams: Vec<PathBuf>,
    pub unreadable: Vec<Warning>,
    /// The roots are only some files that have grown, and not what the user named.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct InputFile {
    pub path: PathBuf,
    pub size: i64,
    pub modified: i64,
    /// The user named this very file, not only its folder.
    pub named: bool,
}

impl InputFile {
    pub fn new(path: PathBuf, metadata: &Metadata, named: bool) -> Self {
        let modified = metadata.modified().ok().max(opencode::log_modified(&path));
        let modified = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        Self { path, size: metadata.len() as i64, modified: modified.as_nanos() as i64, named }
    }

    /// The regular file at a path, if there is one.
    pub fn at(path: PathBuf, named: bool) -> Option<Self> {
        let metadata = fs::metadata(&path).ok().filter(Metadata::is_file)?;
        Some(Self::new(path, &metadata, named))
    }

    /// Its path as the library keeps it.
    pub fn key(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}

impl Inputs {
    /// `library` is never searched for logs, though it may lie in a folder that is.
    pub fn find(paths: &[PathBuf], library: &Path) -> Result<Self> {
        let mut inputs = Self::default();
        paths.iter().try_for_each(|path| inputs.add(path, library))?;
        inputs.drop_doubles();
        Ok(inputs)
    }

    /// For following: a path that is not there may be by the next look.
    pub fn find_present(paths: &[PathBuf], library: &Path) -> Self {
        let mut inputs = Self::default();
        for path in paths {
            if inputs.add(path, library).is_err() {
                inputs.roots.push(path.clone());
            }
        }
        inputs.drop_doubles();
        inputs
    }

    fn add(&mut self, path: &Path, library: &Path) -> Result<()> {
        let metadata = if path == "-" { None } else { Some(fs::metadata(path).map_err(Error::at(path))?) };
        let Some(metadata) = metadata.filter(|it| it.is_file() || it.is_dir()) else {
            self.streams.push(path.to_owned());
            return Ok(());
        };
        let root = dunce::canonicalize(path).map_err(Error::at(path))?;
        if metadata.is_file() {
            self.files.push(InputFile::new(root.clone(), &metadata, true));
        } else {
            self.walk(&root, &dunce::canonicalize(library)?);
        }
        self.roots.push(root);
        Ok(())
    }

    fn walk(&mut self, root: &Path, library: &Path) {
        let is_searched = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !(entry.path() == library || PASSED_OVER.iter().any(|name| entry.file_name() == *name))
        };
        for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => self.files.extend(InputFile::at(entry.into_path(), false)),
                Err(error) => {
                    let file = error.path().unwrap_or(root).display().to_string();
                    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    self.unreadable.push(Warning { file, line: None, cause });
                }
            }
        }
    }

    fn drop_doubles(&mut self) {
        for file in &mut self.files {
            if let Some(whole) =
                openhands::conversation_of(&file.path).and_then(|state| InputFile::at(state, file.named))
            {
                *file = whole;
            }
        }
        let mut seen = std::collections::HashSet::new();
        self.files.retain(|file| seen.insert(file.path.clone()));
    }
}
