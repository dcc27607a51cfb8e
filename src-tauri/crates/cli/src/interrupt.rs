//! Ctrl-C, which must neither lose what has been read nor leave a temporary library behind.

use std::sync::{Mutex, Once, PoisonError};

use rastro_engine::Job;

/// What a shell gives for a command that Ctrl-C has ended.
pub const EXIT_STATUS: u8 = 130;

/// The work that the first Ctrl-C winds up.
static WORK: Mutex<Option<Job>> = Mutex::new(None);

/// From now on, Ctrl-C deletes this program's temporary libraries before it ends it.
pub fn clean_up() {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // Without the handler, the next command that makes a temporary library deletes this one.
        ctrlc::set_handler(|| match WORK.lock().unwrap_or_else(PoisonError::into_inner).take() {
            Some(job) => job.cancel(),
            None => {
                rastro_engine::remove_temporary_libraries();
                std::process::exit(EXIT_STATUS.into())
            }
        })
        .ok();
    });
}

/// The first Ctrl-C cancels the job, so that it can store what it has. A second ends the program at once.
pub fn cancel(job: &Job) {
    *WORK.lock().unwrap_or_else(PoisonError::into_inner) = Some(job.clone());
    clean_up();
}
