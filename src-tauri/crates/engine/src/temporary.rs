//! The folders of temporary libraries, which must not outlive their programs.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::TempDir;

const PREFIX: &str = "rastro-";

/// Marks a folder as a temporary library, and is locked for as long as that is in use.
const IN_USE: &str = "temporary.lock";

static OPEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) struct TemporaryFolder {
    _in_use: File,
    folder: TempDir,
}

impl TemporaryFolder {
    pub fn new() -> io::Result<Self> {
        remove_abandoned();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut open = OPEN.lock();
        let folder = builder.prefix(PREFIX).tempdir()?;
        // It gets its name once it is locked, so that nobody takes the folder for abandoned meanwhile.
        let mark = tempfile::NamedTempFile::new_in(folder.path())?;
        mark.as_file().lock()?;
        let in_use = mark.persist(folder.path().join(IN_USE))?;
        open.push(folder.path().to_owned());
        Ok(Self { _in_use: in_use, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        OPEN.lock().retain(|path| path != self.path());
    }
}

/// Deletes the temporary libraries of this process, which is about to end without dropping them.
pub fn remove_temporary_libraries() {
    for folder in OPEN.lock().iter() {
        // Other threads may still be creating files in it.
        (0..10).any(|_| fs::remove_dir_all(folder).is_ok());
    }
}

/// Deletes those that killed programs have left.
fn remove_abandoned() {
    for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
        let is_ours =
            entry.file_name().to_string_lossy().starts_with(PREFIX) && entry.file_type().is_ok_and(|it| it.is_dir());
        let mark = entry.path().join(IN_USE);
        if is_ours && mark.is_file() && File::open(mark).is_ok_and(|mark| mark.try_lock().is_ok()) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}
