use std::panic::{AssertUnwindSafe, catch_unwind};

use rastro_engine::{Error, Result};

/// Turns a panic into an error, so that whoever asked is never left waiting.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::invalid("Rastro met a fault of its own. Its details went to standard error.")))
}
