//! The allocator that both programs use. An add frees on one thread what it made on another, which slows the system's.

use libmimalloc_sys::{mi_option_get, mi_option_set, mi_option_t};
pub use mimalloc::MiMalloc as Allocator;

/// `mi_option_purge_delay` in mimalloc.h, which the bindings leave unnamed.
const PURGE_DELAY: mi_option_t = 15;

/// While it lives, freed memory goes back to the system at once. That is slower, but otherwise the tables of each step
/// in the analysis of a long run linger beside those of the next.
pub(crate) struct EagerPurge {
    usual_delay: std::ffi::c_long,
}

// SAFETY: the option is one word that the allocator reads as it goes, and either value is valid at any moment.
impl EagerPurge {
    pub fn begin() -> Self {
        let usual_delay = unsafe { mi_option_get(PURGE_DELAY) };
        unsafe { mi_option_set(PURGE_DELAY, 0) };
        Self { usual_delay }
    }
}

impl Drop for EagerPurge {
    fn drop(&mut self) {
        unsafe { mi_option_set(PURGE_DELAY, self.usual_delay) }
    }
}
