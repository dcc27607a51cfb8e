use std::path::Path;
use std::process::Command;

use tauri_build::{AppManifest, Attributes};

/// A command that is listed here can be called only where a capability allows it.
const COMMANDS: &[&str] = &["ask"];

fn main() {
    println!("cargo::rerun-if-changed=../ui/dist/index.html");
    // `cargo install` has no step before it that could build the front end.
    if !Path::new("../ui/dist/index.html").exists() {
        if !Path::new("../node_modules").exists() {
            npm(&["ci", "--include=dev"]);
        }
        npm(&["run", "build"]);
    }
    let attributes = Attributes::new().app_manifest(AppManifest::new().commands(COMMANDS));
    tauri_build::try_build(attributes).expect("Tauri's configuration is not valid");
}

fn npm(arguments: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program).args(arguments).current_dir("..").stdout(std::io::stderr()).status();
    let status = status.expect("Building Rastro's window needs Node.js 20.19 or later, with npm");
    assert!(status.success(), "`npm {}` failed", arguments.join(" "));
}
