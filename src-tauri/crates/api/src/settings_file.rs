//! Taking up what is changed in `settings.toml` while the window is open.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rastro_engine::{Engine, Job};

use crate::loading::Loads;

#[derive(Default)]
pub(crate) struct SettingsFile {
    is_being_read: AtomicBool,
    /// What was last said to be wrong with it.
    fault: Mutex<Option<String>>,
}

impl SettingsFile {
    /// It returns at once, with a sentence if the file has a new fault.
    pub fn look(self: &Arc<Self>, engine: &Arc<Engine>, loads: &Arc<Loads>) -> Option<String> {
        let has_changed = engine.settings_have_changed();
        if matches!(has_changed, Ok(true)) && !self.is_being_read.swap(true, Ordering::SeqCst) {
            let (file, engine, loads, job) = (self.clone(), engine.clone(), loads.clone(), Job::default());
            std::thread::spawn(move || {
                // What fails here fails again, and is shown, when the library is next opened.
                loads.show("Updating the runs", &job, || engine.refresh_settings(&job)).ok();
                file.is_being_read.store(false, Ordering::SeqCst);
            });
        }
        let fault = has_changed.err().map(|error| format!("The earlier settings still hold, because of {error}"));
        let earlier = std::mem::replace(&mut *self.fault.lock(), fault.clone());
        fault.filter(|fault| Some(fault) != earlier.as_ref())
    }
}
