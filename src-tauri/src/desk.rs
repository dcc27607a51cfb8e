//! What the window has open: the user's library, or the examples.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rastro_engine::views::Views;
use rastro_engine::{Engine, Job, ReadOptions, Result};
use tauri::{AppHandle, Manager, State};

use crate::loading::Loads;

pub struct Desk {
    pub app: AppHandle,
    /// From the command line. They hold for all that this window adds.
    pub options: ReadOptions,
    pub loads: Mutex<Loads>,
    library: Shelf,
    examples: Shelf,
    shows_examples: AtomicBool,
}

/// Opened when first needed, so that the examples never touch the library, and a failure can be tried again.
#[derive(Default)]
struct Shelf(Mutex<Option<Arc<Views>>>);

impl Shelf {
    fn get(&self, open: fn() -> Result<Engine>) -> Result<Arc<Views>> {
        let mut slot = self.0.lock();
        match &*slot {
            Some(views) => Ok(views.clone()),
            None => Ok(slot.insert(Arc::new(Views::new(Arc::new(open()?)))).clone()),
        }
    }
}

impl Desk {
    pub fn new(app: AppHandle, options: ReadOptions, shows_examples: bool) -> Self {
        let (loads, library, examples) = Default::default();
        Self { app, options, loads, library, examples, shows_examples: shows_examples.into() }
    }

    pub fn start(&self, paths: Vec<PathBuf>) {
        self.add(paths);
        let app = self.app.clone();
        // The runs are listed while the page loads. A failure comes up again, and is shown, when the page asks.
        std::thread::spawn(move || app.state::<Self>().views()?.run_count());
    }

    pub fn views(&self) -> Result<Arc<Views>> {
        if self.shows_examples() { self.examples.get(Engine::demo) } else { self.library.get(Engine::library) }
    }

    /// The engine behind what is on screen.
    pub fn engine(&self) -> Result<Arc<Engine>> {
        Ok(self.views()?.engine().clone())
    }

    /// The user's library, even while the examples are shown.
    pub fn library(&self) -> Result<Arc<Engine>> {
        Ok(self.library.get(Engine::library)?.engine().clone())
    }

    pub fn shows_examples(&self) -> bool {
        self.shows_examples.load(Ordering::SeqCst)
    }

    pub fn show_examples(&self, shown: bool) {
        if self.shows_examples.swap(shown, Ordering::SeqCst) && !shown {
            self.examples.0.lock().take();
            // Settings may have been saved meanwhile, and the library must mask by them from its next line on.
            let library = self.library.0.lock().clone();
            if library.is_some_and(|views| views.engine().update_settings(|_| (), &Job::default()).is_err()) {
                // Opening it again shows the cause.
                self.library.0.lock().take();
            }
        }
    }

    /// The job for a query that depends on typing. Asking in the same `lane` with another `key` cancels it.
    pub fn job(&self, lane: &'static str, key: &str) -> Result<Job> {
        Ok(self.views()?.job(lane, key))
    }

    /// An area's own state, made on first use.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> State<'_, T> {
        self.app.manage(T::default());
        self.app.state()
    }

    /// The process exits without dropping anything, which would leave the examples' temporary folder behind.
    pub fn close(&self) {
        self.cancel_loads();
        self.examples.0.lock().take();
    }
}
