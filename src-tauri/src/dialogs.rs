//! The system's file dialogs. Each blocks until it is answered, and gives nothing if it is dismissed.

use std::path::PathBuf;

use tauri::{Manager, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder, FilePath};

use crate::desk::Desk;

impl Desk {
    pub fn pick_files(&self, title: &str) -> Vec<PathBuf> {
        self.pick(title, FileDialogBuilder::blocking_pick_files)
    }

    pub fn pick_file(&self, title: &str) -> Option<PathBuf> {
        self.pick(title, |dialog| dialog.blocking_pick_file().map(|path| vec![path])).pop()
    }

    pub fn pick_folder(&self, title: &str) -> Option<PathBuf> {
        self.pick(title, |dialog| dialog.blocking_pick_folder().map(|path| vec![path])).pop()
    }

    /// Asks where to save. The suggested name may come from a log, so only its plain characters are kept.
    pub fn pick_save(&self, title: &str, name: &str) -> Option<PathBuf> {
        let name = name.replace(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter), "-");
        self.pick(title, |dialog| dialog.set_file_name(name).blocking_save_file().map(|path| vec![path])).pop()
    }

    fn pick(&self, title: &str, ask: impl FnOnce(FileDialogBuilder<Wry>) -> Option<Vec<FilePath>>) -> Vec<PathBuf> {
        // WebDriver cannot operate a dialog, so a test writes its answer into this file.
        if let Some(file) = std::env::var_os("RASTRO_PICKED") {
            return std::fs::read_to_string(file)
                .map(|paths| std::env::split_paths(&paths).collect())
                .unwrap_or_default();
        }
        let mut dialog = self.app.dialog().file().set_title(title);
        if let Some(window) = self.app.get_webview_window("main") {
            dialog = dialog.set_parent(&window);
        }
        ask(dialog).into_iter().flatten().filter_map(|path| path.into_path().ok()).collect()
    }
}
