//! The allocator that both programs use. An add frees on one thread what it made on another, which slows the system's.

pub use mimalloc::MiMalloc as Allocator;

/// `mi_option_purge_delay` in mimalloc.h, which the bindings leave unnamed.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

/// Without this, the tables of each step of a long run's analysis stay in memory during the next. Call it first of all.
pub fn return_memory_at_once() {
    // SAFETY: it stores one number, which no other thread exists yet to read.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, 0) }
}
