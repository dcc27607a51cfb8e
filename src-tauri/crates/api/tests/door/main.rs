//! The window's behaviour, asked as the window asks it, with no window.

mod conversation;
mod growing;
mod keeping;
mod library;
mod report;
mod search;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use parking_lot::Mutex;
use rastro_api::{Api, Dialog, Host};
use rastro_engine::{Engine, ReadOptions, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

struct TestHost {
    picked: Mutex<Vec<PathBuf>>,
    suggested_name: Mutex<String>,
    changes: Sender<()>,
}

impl Host for TestHost {
    fn pick(&self, dialog: Dialog<'_>, _: &str) -> Vec<PathBuf> {
        if let Dialog::Save { name } = dialog {
            *self.suggested_name.lock() = name.into();
        }
        std::mem::take(&mut self.picked.lock())
    }

    fn changed(&self) {
        let _ = self.changes.send(());
    }
}

struct Window {
    api: Api,
    host: Arc<TestHost>,
    changes: Receiver<()>,
    folder: TempDir,
}

impl Window {
    fn new() -> Self {
        let (folder, (sender, changes)) = (TempDir::new().unwrap(), channel());
        let host = Arc::new(TestHost { picked: Mutex::default(), suggested_name: Mutex::default(), changes: sender });
        let home = folder.path().join("library");
        let api = Api::new(host.clone(), ReadOptions::default(), move || Engine::open(&home).map(Arc::new));
        Self { api, host, changes, folder }
    }

    fn ask_with(&self, ticket: u64, name: &str, request: Value) -> Result<Value> {
        self.api.ask_by_name(name, request, ticket).map(|reply| serde_json::from_str(&reply).unwrap())
    }

    #[track_caller]
    fn ask(&self, name: &str, request: Value) -> Value {
        self.ask_with(0, name, request).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Drops a file on the window, and tells how the load ended.
    fn drop_file(&self, path: &Path) -> Value {
        self.ask("library.open_dropped", json!({ "paths": [path] }));
        self.changes.recv_timeout(Duration::from_secs(60)).unwrap();
        self.ask("library.status", json!({}))["loaded"].take()
    }

    fn add(&self, name: &str, lines: &[Value]) -> Value {
        std::fs::write(self.path(name), lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
        self.drop_file(&self.path(name))
    }

    fn timeline(&self, run_id: &Value, toggled: &[&Value]) -> Vec<Value> {
        let scope = json!({ "run_id": run_id, "filter": "", "folded": false, "toggled": toggled });
        let page = self.ask("run.timeline", json!({ "scope": scope, "page": { "start": 0, "count": 100 } }));
        page["rows"].as_array().unwrap().clone()
    }
}

/// A tool call of the run `r`, in one second of the first minute.
fn tool_call(call_id: Option<&str>, tool: &str, second: u32) -> [Value; 2] {
    [("tool.requested", 0), ("tool.succeeded", 5)].map(|(event_type, tenths)| {
        let at = format!("2026-03-02T10:00:{second:02}.{tenths}Z");
        json!({ "type": event_type, "at": at, "run_id": "r", "call_id": call_id, "tool": tool })
    })
}
