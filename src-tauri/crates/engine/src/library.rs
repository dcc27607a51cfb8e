//! Opening a library, and taking turns at changing it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use rastro_formats::ShortMarkers;
use rastro_model::settings::Settings;
use rastro_store::{Durability, Store, StoreError};

use crate::artifacts::Vault;
use crate::derive::{GraphCache, ParsedBlocks};
use crate::memo::Memo;
use crate::open_run::RunCache;
use crate::query::RunIndex;
use crate::review::FailedCall;
use crate::temporary::TemporaryFolder;
use crate::{AddReport, Error, ErrorCode, Job, ReadOptions, Result, settings};

const DATABASE: &str = "library.sqlite";

pub struct Engine {
    pub(crate) store: Arc<Store>,
    pub(crate) vault: Vault,
    pub(crate) salt: [u8; 32],
    pub(crate) short_markers: Arc<ShortMarkers>,
    /// While logs keep coming, retention is not applied again before this.
    pub(crate) retention_due: Mutex<Instant>,
    notices: Mutex<Vec<String>>,
    pub(crate) settings: RwLock<Arc<Settings>>,
    /// The folder of `settings.toml`: for a temporary library, that of the user's own.
    pub(crate) settings_home: PathBuf,
    pub(crate) run_index: RunIndex,
    /// The zone of `day` in listings, unless it is UTC.
    pub(crate) zone: Option<jiff::tz::TimeZone>,
    pub(crate) open_runs: RunCache,
    pub(crate) parsed_blocks: ParsedBlocks,
    pub(crate) graphs: GraphCache,
    /// Those of all runs, by revision, so that another filter need not read them again.
    pub(crate) failed_calls: Memo<u64, Vec<FailedCall>>,
    home: PathBuf,
    /// Last, so that the folder is deleted after its files are closed.
    scratch: Option<TemporaryFolder>,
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
        Self::open_with(home, &Job::default())
    }

    /// Like [`Engine::open`]. The job shows the progress of an upgrade, which goes on the next time if it is cancelled.
    pub fn open_with(home: &Path, job: &Job) -> Result<Self> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(home).map_err(Error::at(home))?;
        let engine = Self::assemble(home, home, Vault::new(home), None)?;
        engine.catch_up(job)?;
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
        let library = Self::open_with(&library_home()?, job)?;
        let notices = library.take_notices();
        let overrides = options.read()?;
        if overrides.is_empty() {
            return Ok((library, AddReport { notices, ..AddReport::default() }));
        }
        let copy = Self::temporary(&library.home, |database| Ok(library.store.db()?.copy_to(database)?))?;
        let runs = copy.store.db()?.runs()?;
        let report = copy.derive_again(runs, &overrides, job)?;
        Ok((copy, AddReport { notices, ..report }))
    }

    fn temporary(library: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<Self> {
        let scratch = TemporaryFolder::new()?;
        let home = scratch.path().to_owned();
        fill(&home.join(DATABASE))?;
        let copies = home.join(DATABASE).exists().then_some(library);
        Self::assemble(&home, library, Vault::temporary(&home, copies), Some(scratch))
    }

    fn assemble(home: &Path, settings_home: &Path, vault: Vault, scratch: Option<TemporaryFolder>) -> Result<Self> {
        let durability = if scratch.is_some() { Durability::Temporary } else { Durability::Lasting };
        let in_home = |cause: StoreError| {
            let error = Error::from(cause);
            Error::new(error.code, format!("{}: {error}", home.display()))
        };
        let store = Store::open(&home.join(DATABASE), durability).map_err(in_home)?;
        let (salt, short_markers) = (store.db()?.salt()?, ShortMarkers::default());
        short_markers.extend(store.db()?.short_markers()?);
        Ok(Self {
            store: Arc::new(store),
            vault,
            salt,
            short_markers: Arc::new(short_markers),
            retention_due: Mutex::new(Instant::now()),
            notices: Mutex::default(),
            settings: RwLock::new(Arc::new(settings::load(settings_home)?)),
            settings_home: settings_home.to_owned(),
            run_index: RunIndex::default(),
            zone: None,
            open_runs: RunCache::default(),
            parsed_blocks: ParsedBlocks::default(),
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

    /// Sentences on what the library has done unasked since the last call, such as deleting runs past their limit.
    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock())
    }

    pub(crate) fn notify(&self, notice: String) {
        self.notices.lock().push(notice);
    }

    /// Brings the library in line with this version and the settings, and ends a `forget` that was cut short.
    pub(crate) fn catch_up(&self, job: &Job) -> Result<()> {
        if let Err(error) = self.derive_if_due(job) {
            // `doctor` must be able to open a damaged library, so what it would do first is done here.
            let problems = if error.code == ErrorCode::Library { self.drop_damaged_blocks(job)? } else { Vec::new() };
            if problems.is_empty() {
                return Err(error);
            }
            problems.into_iter().for_each(|problem| self.notify(problem));
            self.derive_if_due(job)?;
        }
        if self.store.db()?.was_scrubbing()?
            && let Some(lock) = self.try_lock_for_writing()?
        {
            self.scrub(&lock, Duration::ZERO)?;
        }
        self.apply_retention(job)
    }

    fn derive_if_due(&self, job: &Job) -> Result<()> {
        let derivation = self.derivation();
        let is_derived = !self.is_temporary() && self.renew_readings(job)?;
        if self.store.db()?.derivation()?.as_ref() != Some(&derivation) {
            if !is_derived {
                let runs = self.store.db()?.runs()?;
                self.derive_again(runs, &Default::default(), job)?;
            }
            job.check()?;
            self.store.db()?.write(|db| db.set_derivation(&derivation))?;
        }
        Ok(())
    }

    /// Waits until nobody else adds or forgets.
    pub(crate) fn lock_for_writing(&self, job: &Job) -> Result<WriteLock> {
        // Whoever waits holds this, so that a writer that comes back at once does not get in ahead of them.
        let mut next_in_line = None;
        loop {
            next_in_line = next_in_line.map_or_else(|| self.try_lock("library.queue"), |held| Ok(Some(held)))?;
            if next_in_line.is_some()
                && let Some(lock) = self.try_lock_for_writing()?
            {
                return Ok(lock);
            }
            job.check()?;
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// With the lock, it clears what a writer who was killed left behind.
    fn try_lock_for_writing(&self) -> Result<Option<WriteLock>> {
        let Some(file) = self.try_lock("library.lock")? else { return Ok(None) };
        let db = self.store.db()?;
        if db.was_adding()? {
            db.write(|db| db.discard_uncommitted())?;
        }
        Ok(Some(WriteLock { _lock: file }))
    }

    fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let path = self.home.join(name);
        let file = File::create(&path).map_err(Error::at(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::at(&path)(cause)),
        }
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
