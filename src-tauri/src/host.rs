//! What the API asks of the desktop.

use std::path::PathBuf;

use rastro_api::{Dialog, Host};
use tauri::{AppHandle, Emitter, Manager};
use tauri_plugin_dialog::DialogExt;

pub struct Desktop(pub AppHandle);

impl Host for Desktop {
    fn pick(&self, kind: Dialog<'_>, title: &str) -> Vec<PathBuf> {
        // WebDriver cannot operate a dialog, so a test writes its answer into this file. Not so in a release build.
        if let Some(file) = std::env::var_os("RASTRO_PICKED").filter(|_| cfg!(debug_assertions)) {
            return std::fs::read_to_string(file)
                .map(|paths| std::env::split_paths(&paths).collect())
                .unwrap_or_default();
        }
        let mut dialog = self.0.dialog().file().set_title(title);
        if let Some(window) = self.0.get_webview_window("main") {
            dialog = dialog.set_parent(&window);
        }
        let picked = match kind {
            Dialog::File => Vec::from_iter(dialog.blocking_pick_file()),
            Dialog::Files => dialog.blocking_pick_files().unwrap_or_default(),
            Dialog::Folder => Vec::from_iter(dialog.blocking_pick_folder()),
            Dialog::Save { name } => Vec::from_iter(dialog.set_file_name(name).blocking_save_file()),
        };
        picked.into_iter().filter_map(|path| path.into_path().ok()).collect()
    }

    fn changed(&self) {
        // If this is lost, the page's next poll finds the change.
        let _ = self.0.emit("changed", ());
    }

    /// Linux lowers the priority of just this thread and those that it starts.
    fn lower_priority(&self) {
        // SAFETY: it takes no pointer. If it fails, the window is merely slower during the add.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::nice(10);
        }
    }
}
