//! One command for each area. Its request is an enum, and each arm makes one call to the engine.

mod artifacts;
mod checks;
mod graph;
mod library;
mod review;
mod run;
mod sources;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rastro_engine::{Error, Result};
use serde::Serialize;
use tauri::ipc::{Invoke, Response};
use tauri::{AppHandle, Manager};

use crate::desk::Desk;

pub type Reply = Result<Response>;

/// `build.rs` and `capabilities/main.json` list the same commands.
pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        library::library,
        run::run,
        graph::graph,
        artifacts::artifacts,
        review::review,
        checks::checks,
        sources::sources,
    ]
}

/// Does a command's work on a thread that may block.
async fn answer(app: AppHandle, work: impl FnOnce(&Desk) -> Reply + Send + 'static) -> Reply {
    let work = move || guarded(|| work(&app.state::<Desk>()));
    tauri::async_runtime::spawn_blocking(work).await.map_err(Error::invalid)?
}

fn reply(value: impl Serialize) -> Reply {
    Ok(Response::new(serde_json::to_string(&value).map_err(Error::invalid)?))
}

/// Turns a panic into an error, so that the window is never left waiting.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::invalid("Rastro met a fault of its own. Its details went to standard error.")))
}
