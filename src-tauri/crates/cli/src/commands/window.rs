//! The commands that start the window, which is a program of its own.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process;

use anyhow::{Result, bail};
use clap::Subcommand;
use rastro_engine::{Engine, Listing, Query};

use super::{Outcome, library, listing};
use crate::logs::Logs;
use crate::output::{Format, warn};

const DESKTOP: &str = "rastro-desktop";

#[derive(Subcommand)]
pub enum Command {
    /// Add logs to the library, and open the window
    #[command(after_help = "Examples:\n  rastro open logs/\n  rastro open graph.json")]
    Open(Logs),
    /// Open the window on the built-in examples, and leave the library alone
    #[command(after_help = "Example:\n  rastro demo")]
    Demo,
}

impl Command {
    /// Where no window can open, the runs are printed instead.
    pub fn run(self) -> Result<Outcome> {
        let Some(reason) = start(&self.arguments())? else { return Ok(Outcome::Done) };
        warn(&format!("{reason}, so the runs are listed here."));
        let engine = match self {
            Self::Demo => {
                crate::interrupt::clean_up();
                Engine::demo()?
            }
            Self::Open(logs) => {
                let engine = crate::logs::library()?;
                if !logs.paths.is_empty()
                    && library::add(&engine, &logs.paths, &logs.reading.options())? == Outcome::Interrupted
                {
                    return Ok(Outcome::Interrupted);
                }
                engine
            }
        };
        listing::print(&engine, Listing::Runs, &Query::default(), Format::default())?;
        Ok(Outcome::Done)
    }

    fn arguments(&self) -> Vec<OsString> {
        let Self::Open(logs) = self else { return vec!["--demo".into()] };
        let options = logs.reading.options();
        let files = [
            ("--prices", options.prices.as_slice()),
            ("--graph", options.graph.as_slice()),
            ("--artifacts", &options.artifacts),
        ];
        let flags =
            files.into_iter().flat_map(|(flag, paths)| paths.iter().flat_map(move |path| [flag.into(), path.into()]));
        // A path that starts with a dash must not pass for a flag.
        let paths =
            logs.paths.iter().map(|path| if path == "-" { path.into() } else { Path::new(".").join(path).into() });
        flags.chain(options.mask_personal.then(|| "--mask-personal".into())).chain(paths).collect()
    }
}

/// Runs the window until it is closed, or tells why there is none.
fn start(arguments: &[OsString]) -> Result<Option<String>> {
    let has_display =
        ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
    if cfg!(target_os = "linux") && !has_display {
        return Ok(Some("There is no display".to_owned()));
    }
    let (own, home) = (std::env::current_exe()?, std::env::home_dir());
    let local = std::env::var_os("LOCALAPPDATA").map(PathBuf::from);
    let installed = places(std::env::consts::OS, &own, home, local).into_iter().find(|path| path.is_file());
    match process::Command::new(installed.unwrap_or(DESKTOP.into())).args(arguments).status() {
        Ok(status) if status.success() => Ok(None),
        Ok(status) => bail!("{DESKTOP} ended with {status}"),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Some(format!("{DESKTOP} is not installed"))),
        Err(error) => bail!("{DESKTOP} did not start: {error}"),
    }
}

/// Where the window's program is looked for before the `PATH`: beside this one, and where the system's installer puts it.
fn places(system: &str, own: &Path, home: Option<PathBuf>, local_app_data: Option<PathBuf>) -> Vec<PathBuf> {
    let installed: Vec<PathBuf> = match system {
        "macos" => {
            let roots = [PathBuf::from("/")].into_iter().chain(home);
            roots.map(|root| root.join("Applications/Rastro.app/Contents/MacOS")).collect()
        }
        "windows" => local_app_data.into_iter().map(|folder| folder.join("Rastro")).collect(),
        _ => Vec::new(),
    };
    let program = if system == "windows" { format!("{DESKTOP}.exe") } else { DESKTOP.to_owned() };
    own.parent().map(Path::to_owned).into_iter().chain(installed).map(|folder| folder.join(&program)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_looked_for_where_each_installer_puts_it() {
        let on = |system| places(system, Path::new("/bin/rastro"), Some("/me".into()), Some("/local".into()));
        let bundled = |root: &str| Path::new(root).join("Applications/Rastro.app/Contents/MacOS/rastro-desktop");
        assert_eq!(on("macos"), ["/bin/rastro-desktop".into(), bundled("/"), bundled("/me")]);
        assert_eq!(on("windows"), ["/bin/rastro-desktop.exe", "/local/Rastro/rastro-desktop.exe"].map(PathBuf::from));
        assert_eq!(on("linux"), [PathBuf::from("/bin/rastro-desktop")]);
    }
}
