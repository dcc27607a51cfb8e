//! What one window has open: the user's library, or the examples.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rastro_engine::checks::Rules;
use rastro_engine::review::LastAlignment;
use rastro_engine::views::Views;
use rastro_engine::{Engine, Error, ErrorCode, Job, OpenRun, ReadOptions, Result};
use rastro_model::RunId;

use crate::conversation::{Session, Sessions};
use crate::following::Sources;
use crate::host::{Dialog, Host};
use crate::loading::{LibraryStatus, Loads};
use crate::pending::Pending;
use crate::settings_file::SettingsFile;

/// Its clones are handles on the same state.
#[derive(Clone)]
pub struct Api {
    /// That of the request which is being answered. It is cancelled when the reply is no longer wanted.
    pub(crate) job: Job,
    pub(crate) pending: Arc<Pending>,
    pub(crate) host: Arc<dyn Host>,
    /// They hold for all that is added through this door.
    pub(crate) options: Arc<ReadOptions>,
    pub(crate) loads: Arc<Loads>,
    pub(crate) sources: Arc<Sources>,
    /// The latest search or pull.
    pub(crate) remote_work: Arc<Mutex<rastro_remote::Work>>,
    pub(crate) rules: Arc<Mutex<Option<Arc<Rules>>>>,
    pub(crate) last_alignment: Arc<LastAlignment>,
    settings_file: Arc<SettingsFile>,
    library: Arc<LazyLibrary>,
    examples: Arc<LazyLibrary>,
    shows_examples: Arc<AtomicBool>,
}

/// Opened when first needed, so that the examples never touch the library, and a failure can be tried again.
struct LazyLibrary {
    open: Box<dyn Fn() -> Result<Arc<Engine>> + Send + Sync>,
    views: Mutex<Option<Arc<Views>>>,
    sessions: Sessions,
}

/// Opening a library takes longer than this only when it is being upgraded.
const QUICK_OPENING: Duration = Duration::from_millis(500);

impl LazyLibrary {
    fn new(open: impl Fn() -> Result<Arc<Engine>> + Send + Sync + 'static) -> Self {
        Self { open: Box::new(open), views: Mutex::default(), sessions: Sessions::default() }
    }

    fn get(&self) -> Result<Arc<Views>> {
        let mut slot = self.views.lock();
        match &*slot {
            Some(views) => Ok(views.clone()),
            None => Ok(slot.insert(Arc::new(Views::new((self.open)()?))).clone()),
        }
    }

    fn is_slow_to_open(&self) -> bool {
        self.views.try_lock_for(QUICK_OPENING).is_none()
    }

    fn close(&self) {
        self.views.lock().take();
        self.sessions.clear();
    }
}

impl Api {
    /// `open` gives the library. It is called when that is first needed, and again after a failure.
    pub fn new(
        host: Arc<dyn Host>,
        options: ReadOptions,
        open: impl Fn() -> Result<Arc<Engine>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            job: Job::default(),
            pending: Arc::default(),
            host,
            options: Arc::new(options),
            loads: Arc::default(),
            sources: Arc::default(),
            remote_work: Arc::default(),
            rules: Arc::default(),
            last_alignment: Arc::default(),
            settings_file: Arc::default(),
            library: Arc::new(LazyLibrary::new(open)),
            examples: Arc::new(LazyLibrary::new(|| Engine::demo().map(Arc::new))),
            shows_examples: Arc::default(),
        }
    }

    /// Like [`Api::new`], for the user's own library. An upgrade of it is shown with its progress.
    pub fn of_the_library(host: Arc<dyn Host>, options: ReadOptions) -> Self {
        let (loads, job) = (Arc::<Loads>::default(), Job::default());
        let shown_by = loads.clone();
        let open = move || {
            let open = || job.check().and_then(|()| Engine::open_with(&rastro_engine::library_home()?, &job));
            shown_by.show("Updating the library", &job, open).map(Arc::new).map_err(|error| match error.code {
                ErrorCode::Cancelled => {
                    Error::invalid("The update of the library was cancelled. Start Rastro again to finish it.")
                }
                _ => error,
            })
        };
        Self { loads, ..Self::new(host, options, open) }
    }

    pub(crate) fn with_job(&self, job: Job) -> Self {
        Self { job, ..self.clone() }
    }

    pub(crate) fn views(&self) -> Result<Arc<Views>> {
        if self.shows_examples() { self.examples.get() } else { self.library.get() }
    }

    /// The engine behind what is on screen.
    pub(crate) fn engine(&self) -> Result<Arc<Engine>> {
        Ok(self.views()?.engine().clone())
    }

    pub(crate) fn run(&self, run_id: &RunId) -> Result<Arc<OpenRun>> {
        self.engine()?.open_run(run_id, &self.job)
    }

    pub(crate) fn session(&self, run_id: &RunId) -> Result<Arc<Session>> {
        let library = if self.shows_examples() { &self.examples } else { &self.library };
        library.sessions.get(&*self.engine()?, run_id, &self.job)
    }

    /// The user's library, even while the examples are shown.
    pub(crate) fn library(&self) -> Result<Arc<Engine>> {
        Ok(self.library.get()?.engine().clone())
    }

    pub(crate) fn shows_examples(&self) -> bool {
        self.shows_examples.load(Ordering::SeqCst)
    }

    pub fn show_examples(&self, shown: bool) {
        if self.shows_examples.swap(shown, Ordering::SeqCst) && !shown {
            self.examples.close();
            // Settings may have been saved meanwhile, and the library must mask by them from its next line on.
            let library = self.library.views.lock().clone();
            if library.is_some_and(|views| views.engine().update_settings(|_| (), &Job::default()).is_err()) {
                // Opening it again shows the cause.
                self.library.close();
            }
        }
    }

    /// Adds logs to the library and shows it. It returns at once; `library.status` tells the progress.
    pub fn add(&self, paths: Vec<PathBuf>) {
        if !paths.is_empty() {
            self.show_examples(false);
            let library = self.library.clone();
            self.loads.start(paths, self.options.clone(), self.host.clone(), move || library.get());
        }
    }

    pub(crate) fn status(&self) -> Result<LibraryStatus> {
        let is_upgrading = !self.shows_examples() && self.library.is_slow_to_open();
        let (loading, loaded) = self.loads.status();
        if is_upgrading {
            return Ok(LibraryStatus {
                shows_examples: false,
                revision: 0,
                loading,
                loaded,
                skipped: 0,
                notices: Vec::new(),
            });
        }
        let (engine, mut notices) = (self.engine()?, self.loads.take_notices());
        notices.extend(self.settings_file.look(&engine, &self.loads).into_iter().chain(engine.take_notices()));
        // Read last, so that a load is never seen to end before the revision that holds its runs.
        let (skipped, revision) = (self.loads.skipped_count(), engine.revision());
        Ok(LibraryStatus { shows_examples: self.shows_examples(), revision, loading, loaded, skipped, notices })
    }

    pub(crate) fn pick_file(&self, title: &str) -> Option<PathBuf> {
        self.host.pick(Dialog::File, title).pop()
    }

    pub(crate) fn pick_folder(&self, title: &str) -> Option<PathBuf> {
        self.host.pick(Dialog::Folder, title).pop()
    }

    /// Asks where to save, and writes there. Gives the path, or nothing if the dialog was dismissed.
    pub(crate) fn save<T>(
        &self,
        title: &str,
        name: &str,
        write: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<Option<String>> {
        // The suggested name may come from a log.
        let name = &name.replace(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter), "-");
        let picked = self.host.pick(Dialog::Save { name }, title).pop();
        picked.map(|path| write(&path).map(|_| path.display().to_string())).transpose()
    }

    /// For a process that exits without dropping anything, which would leave the examples' temporary folder behind.
    pub fn close(&self) {
        self.loads.cancel();
        self.examples.close();
    }
}
