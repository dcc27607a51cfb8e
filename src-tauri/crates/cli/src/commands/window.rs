//! The commands that start the window, which is a program of its own.

use std::ffi::OsString;
use std::io::ErrorKind;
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
        let paths = logs
            .paths
            .iter()
            .map(|path| if path == "-" { path.into() } else { std::path::Path::new(".").join(path).into() });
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
    let beside = std::env::current_exe()?.with_file_name(DESKTOP).with_extension(std::env::consts::EXE_EXTENSION);
    match process::Command::new(if beside.exists() { beside } else { DESKTOP.into() }).args(arguments).status() {
        Ok(status) if status.success() => Ok(None),
        Ok(status) => bail!("{DESKTOP} ended with {status}"),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Some(format!("{DESKTOP} is not installed"))),
        Err(error) => bail!("{DESKTOP} did not start: {error}"),
    }
}
