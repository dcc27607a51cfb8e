//! Opening a library, and taking turns at changing it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use rastro_model::settings::Settings;
use rastro_store::{Durability, Store, StoreError};
use tempfile::TempDir;

use crate::artifacts::Vault;
use crate::derive::GraphCache;
use crate::memo::Memo;
use crate::open_run::RunCache;
use crate::query::RunIndex;
use crate::review::FailedCall;
use crate::{AddReport, Error, ErrorCode, Job, ReadOptions, Result, settings};

const DATABASE: &str = "library.sqlite";

pub struct Engine {
    pub(crate) store: Arc<Store>,
    pub(crate) vault: Vault,
    pub(crate) salt: [u8; 32],
    pub(crate) settings: RwLock<Arc<Settings>>,
    /// The folder of `settings.toml`: for a temporary library, that of the user's own.
    pub(crate) settings_home: PathBuf,
    pub(crate) run_index: RunIndex,
    /// The zone of `day` in listings, unless it is UTC.
    pub(crate) zone: Option<jiff::tz::TimeZone>,
    pub(crate) open_runs: RunCache,
    pub(crate) graphs: GraphCache,
    /// Those of all runs, by revision, so that another filter need not read them again.
    pub(crate) failed_calls: Memo<u64, Vec<FailedCall>>,
    home: PathBuf,
    /// Last, so that the folder is deleted after its files are closed.
    scratch: Option<TempDir>,
}

/// `$RASTRO_HOME`, else Rastro's folder in the platform's data folder.
pub fn library_home() -> Result<PathBuf> {
    let named = std::env::var_os("RASTRO_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    named
        .or_else(|| Some(directories::ProjectDirs::from("", "", "Rastro")?.data_local_dir().to_owned()))
        .ok_or_else(|| Error::not_found("there is no home folder for the library: set RASTRO_HOME"))
}

impl Engine {
    /// The user's library.
    pub fn library() -> Result<Self> {
        Self::open(&library_home()?)
    }

    /// The library in a folder, which is created if need be.
    pub fn open(home: &Path) -> Result<Self> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(home).map_err(Error::at(home))?;
        let engine = Self::assemble(home, home, Vault::new(home), None)?;
        engine.catch_up(&Job::default())?;
        Ok(engine)
    }

    /// An empty library that is deleted when dropped. It has the user's settings.
    pub fn scratch() -> Result<Self> {
        Self::temporary(&library_home()?, |_| Ok(()))
    }

    /// What a command reads: just these logs, or with none the user's library. Either way the library stays as it is.
    pub fn reading(paths: &[PathBuf], options: &ReadOptions, job: &Job) -> Result<(Self, AddReport)> {
        if !paths.is_empty() {
            let engine = Self::scratch()?;
            let report = engine.add(paths, options, job)?;
            return Ok((engine, report));
        }
        let library = Self::library()?;
        let overrides = options.read()?;
        if overrides.is_empty() {
            return Ok((library, AddReport::default()));
        }
        let copy = Self::temporary(&library.home, |database| Ok(library.store.db()?.copy_to(database)?))?;
        let runs = copy.store.db()?.runs()?;
        let report = copy.derive_again(runs, &overrides, job)?;
        Ok((copy, report))
    }

    fn temporary(library: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = builder.prefix("rastro-").tempdir()?;
        let home = scratch.path().to_owned();
        fill(&home.join(DATABASE))?;
        let copies = home.join(DATABASE).exists().then_some(library);
        Self::assemble(&home, library, Vault::temporary(&home, copies), Some(scratch))
    }

    fn assemble(home: &Path, settings_home: &Path, vault: Vault, scratch: Option<TempDir>) -> Result<Self> {
        let durability = if scratch.is_some() { Durability::Temporary } else { Durability::Lasting };
        let in_home = |cause: StoreError| {
            let error = Error::from(cause);
            Error::new(error.code, format!("{}: {error}", home.display()))
        };
        let store = Store::open(&home.join(DATABASE), durability).map_err(in_home)?;
        let salt = store.db()?.salt()?;
        Ok(Self {
            store: Arc::new(store),
            vault,
            salt,
            settings: RwLock::new(Arc::new(settings::load(settings_home)?)),
            settings_home: settings_home.to_owned(),
            run_index: RunIndex::default(),
            zone: None,
            open_runs: RunCache::default(),
            graphs: GraphCache::default(),
            failed_calls: Memo::default(),
            home: home.to_owned(),
            scratch,
        })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn vault(&self) -> &Vault {
        &self.vault
    }

    pub fn is_temporary(&self) -> bool {
        self.scratch.is_some()
    }

    /// Changes whenever the library does, in this process or another.
    pub fn revision(&self) -> u64 {
        self.store.db().and_then(|db| db.revision()).unwrap_or_default() as u64
    }

    /// Brings the library in line with this version and the settings, and ends a `forget` that was cut short.
    pub(crate) fn catch_up(&self, job: &Job) -> Result<()> {
        let derivation = self.derivation();
        if self.store.db()?.derivation()?.as_ref() != Some(&derivation) {
            let runs = self.store.db()?.runs()?;
            self.derive_again(runs, &Default::default(), job)?;
            job.check()?;
            self.store.db()?.write(|db| db.set_derivation(&derivation))?;
        }
        if self.store.db()?.was_scrubbing()? {
            self.scrub(&self.lock_for_writing(job)?)?;
        }
        self.apply_retention(job)
    }

    /// Waits until nobody else adds or forgets, and clears what one who was killed left behind.
    pub(crate) fn lock_for_writing(&self, job: &Job) -> Result<WriteLock> {
        let path = self.home.join("library.lock");
        let file = File::create(&path).map_err(Error::at(&path))?;
        while let Err(cause) = file.try_lock() {
            if let TryLockError::Error(cause) = cause {
                return Err(Error::at(&path)(cause));
            }
            job.check()?;
            std::thread::sleep(Duration::from_millis(10));
        }
        let db = self.store.db()?;
        if db.was_adding()? {
            db.write(|db| db.discard_uncommitted())?;
        }
        Ok(WriteLock { _lock: file })
    }
}

/// The right to change events and runs, until it is dropped or its process dies.
pub(crate) struct WriteLock {
    _lock: File,
}

impl From<StoreError> for Error {
    fn from(cause: StoreError) -> Self {
        Self::new(
            if matches!(cause, StoreError::Newer(_)) { ErrorCode::NewerLibrary } else { ErrorCode::Library },
            cause,
        )
    }
}
