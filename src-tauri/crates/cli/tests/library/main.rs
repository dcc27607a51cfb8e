//! The command line and the library on disk, as users meet them.

mod durability;
mod exports;
mod model;
mod printing;
mod privacy;
mod reading;
mod retention;
mod review;
mod streams;
mod upgrade;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

/// A working folder, with a home and a library of its own.
struct Place(TempDir);

impl Place {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn append(&self, name: &str, text: &str) {
        let mut file = std::fs::File::options().create(true).append(true).open(self.path(name)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    /// What a command that succeeds says on standard error.
    fn remarks(&self, arguments: &[&str]) -> String {
        let output = self.rastro(arguments).output().unwrap();
        let remarks = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{arguments:?}: {remarks}");
        remarks
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("HOME", self.0.path()).env("RASTRO_HOME", self.path("library"));
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").stdin(Stdio::null());
        command
    }

    fn rastro(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_rastro"));
        command.args(arguments);
        command
    }

    /// What a command that succeeds prints.
    fn ok(&self, arguments: &[&str]) -> String {
        let output = self.rastro(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The message of a command that cannot do its job.
    fn refusal(&self, arguments: &[&str]) -> String {
        refusal_of(&mut self.rastro(arguments))
    }

    /// `rastro`, after a shell command that limits it.
    fn limited(&self, limit: &str, arguments: &[&str]) -> Command {
        let mut command = self.command("sh");
        command.args(["-c", &format!("{limit}; exec \"$@\""), "sh", env!("CARGO_BIN_EXE_rastro")]).args(arguments);
        command
    }

    fn column(&self, arguments: &[&str], key: &str) -> Value {
        self.ok(&[arguments, &["--json"]].concat())
            .lines()
            .map(|row| serde_json::from_str::<Value>(row).unwrap()[key].take())
            .collect()
    }

    fn contents(&self) -> [String; 5] {
        ["runs", "calls", "events", "artifacts", "findings"].map(|listing| self.ok(&[listing, "--json"]))
    }

    fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("library/library.sqlite")).unwrap()
    }
}

fn refusal_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    message
}

/// The events of a run, a second apart.
fn log(run_id: &str, events: impl IntoIterator<Item = Value>) -> String {
    let line = |(mut event, second): (Value, u64)| {
        event["run_id"] = json!(run_id);
        event["at"] = json!(1_772_445_600 + second);
        format!("{event}\n")
    };
    events.into_iter().zip(0..).map(line).collect()
}

/// The event that announces a file of the place.
fn artifact(place: &Place, log_folder: &str, path: &str) -> Value {
    let reference = rastro_engine::artifacts::reference_of(&place.path(log_folder).join(path)).unwrap();
    json!({"type": "artifact.created", "artifact_ref": reference, "path": path})
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(50);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures").join(path)
}
