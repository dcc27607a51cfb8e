//! What only the program around the API can do.

use std::path::PathBuf;

/// The defaults suit a host with no screen.
pub trait Host: Send + Sync {
    /// Shows a file dialog, and blocks until it is answered. Gives nothing if it is dismissed.
    fn pick(&self, _dialog: Dialog<'_>, _title: &str) -> Vec<PathBuf> {
        Vec::new()
    }

    /// A load has ended, or a followed file has grown, so `library.status` has news.
    fn changed(&self) {}

    /// Called on a thread that is about to keep every core busy.
    fn lower_priority(&self) {}
}

/// A command, or a server.
pub struct NoScreen;

impl Host for NoScreen {}

#[derive(Clone, Copy, Debug)]
pub enum Dialog<'a> {
    File,
    Files,
    Folder,
    Save { name: &'a str },
}
