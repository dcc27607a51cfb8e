//! The commands that look after the library: add, export, forget and doctor.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use indicatif::HumanBytes;
use rastro_engine::{AddReport, Engine, ErrorCode, Job, ReadOptions};
use rastro_model::time::parse_duration_ms;

use super::Outcome;
use crate::logs::{Logs, Reading, Where, check, library, tell, with_progress};
use crate::output::{Format, counted, say, warn};

/// So many runs are named when `forget` asks.
const NAMED_RUNS: usize = 10;

#[derive(Subcommand)]
pub enum Command {
    /// Add logs to the library; adding them again adds only what is new
    #[command(after_help = "Examples:\n  rastro add logs/ trace.json\n  rastro add logs/ --follow")]
    Add {
        /// Files, folders, or - for standard input
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// Keep adding what they gain, until interrupted
        #[arg(long)]
        follow: bool,
        #[command(flatten)]
        reading: Reading,
    },
    /// Write one run, masked, with its graph, artifacts and notes, as a zip that Rastro opens
    #[command(after_help = "Example:\n  rastro export r-0412 --to case.zip")]
    Export {
        run_id: String,
        /// The zip file to write
        #[arg(long, value_name = "FILE.zip")]
        to: PathBuf,
        #[command(flatten)]
        logs: Logs,
    },
    /// Delete runs from the library, with their bytes, for good
    #[command(after_help = "Examples:\n  rastro forget --where run_id:r-0412\n  rastro forget --older-than 30d --yes")]
    Forget {
        #[command(flatten)]
        filter: Where,
        /// Runs whose last event is older than this, such as 30d or 12h
        #[arg(long, value_name = "AGE", value_parser = age)]
        older_than: Option<i64>,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Check the library, and rebuild what is derived from its events
    #[command(after_help = "Example:\n  rastro doctor")]
    Doctor {
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
}

fn age(text: &str) -> Result<i64> {
    let millis = parse_duration_ms(text).filter(|millis| *millis >= 0.0);
    Ok(millis.context("write a number and a unit, such as 30d, 12h or 2w")? as i64)
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Add { paths, follow: false, reading } => return add(&library()?, &paths, &reading.options()),
            Self::Add { paths, follow: true, reading } => follow(&paths, &reading.options()),
            Self::Export { run_id, to, logs } => {
                let engine = logs.open()?;
                engine.export_masking(&engine.resolve_run_id(&run_id)?, &to, logs.reading.options().mask_personal)?;
                Ok(say(&format!("Wrote {}.", to.display()))?)
            }
            Self::Forget { filter, older_than, yes } => forget(&filter, older_than, yes),
            Self::Doctor { json } => doctor(json),
        }?;
        Ok(Outcome::Done)
    }
}

pub fn add(engine: &Engine, paths: &[PathBuf], options: &ReadOptions) -> Result<Outcome> {
    let report = with_progress(|job| {
        crate::interrupt::cancel(job);
        engine.add(paths, options, job)
    });
    let report = match report {
        Err(error) if error.code == ErrorCode::Cancelled => return Ok(Outcome::Interrupted),
        report => report?,
    };
    tell(&report);
    say(&summary(&report))?;
    if report.cancelled { Ok(Outcome::Interrupted) } else { check(&report).map(|()| Outcome::Done) }
}

fn summary(report: &AddReport) -> String {
    match report.events {
        0 => format!("Nothing new in {}.", counted(report.files, "file")),
        events => format!("Added {} to {}.", counted(events, "event"), counted(report.changed_runs, "run")),
    }
}

fn follow(paths: &[PathBuf], options: &ReadOptions) -> Result<()> {
    for path in paths.iter().filter(|path| !path.exists() && *path != "-") {
        warn(&format!("{} is not there yet; waiting for it", path.display()));
    }
    let job = Job::default();
    Ok(library()?.follow(paths, options, &job, |report| {
        tell(&report);
        if let Err(refusal) = check(&report) {
            warn(&refusal.to_string());
        }
        if report.events > 0 && say(&summary(&report)).is_err() {
            job.cancel();
        }
    })?)
}

fn forget(filter: &Where, older_than: Option<i64>, yes: bool) -> Result<()> {
    let filter = filter.filter()?;
    if filter.is_empty() && older_than.is_none() {
        bail!("say which runs to forget, with --where or --older-than");
    }
    if !yes && !std::io::stdin().is_terminal() {
        bail!("there is no terminal to ask on: add --yes to forget these runs for good");
    }
    let engine = library()?;
    let run_ids = engine.runs_to_forget(&filter, older_than)?;
    let runs = counted(run_ids.len() as u64, "run");
    if run_ids.is_empty() {
        return Ok(say("No run matches, so nothing was forgotten.")?);
    }
    if !yes {
        let more = if run_ids.len() > NAMED_RUNS { ", …" } else { "" };
        warn(&format!("{}{more}\nForget {runs} for good? [y/N]", run_ids[..run_ids.len().min(NAMED_RUNS)].join(", ")));
        let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            return Ok(say("Nothing was forgotten.")?);
        }
    }
    if let Some(unwiped) = engine.forget_and_wipe(&run_ids)? {
        warn(&format!("rastro: {unwiped}"));
    }
    Ok(say(&format!("Forgot {runs}. The original log files are untouched."))?)
}

fn doctor(json: bool) -> Result<()> {
    let engine = library()?;
    let checkup = engine.doctor(&Job::default())?;
    if json {
        Format { json, ..Format::default() }.print(&[], [&checkup])?;
    } else {
        let contents = [(checkup.runs, "run"), (checkup.events, "event"), (checkup.artifacts, "artifact")]
            .map(|(count, noun)| counted(count, noun));
        say(&format!("{}: {}, {}.", engine.home().display(), contents.join(", "), HumanBytes(checkup.size_bytes)))?;
    }
    if !checkup.problems.is_empty() {
        bail!("{}", checkup.problems.join("\n"));
    }
    if !json {
        say("The library is sound, and what is derived has been rebuilt.")?;
    }
    Ok(())
}
