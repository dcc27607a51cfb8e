//! The arguments that say which logs to read, and reading them with a progress bar and warnings.

use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use jiff::tz::TimeZone;
use rastro_engine::{AddReport, Engine, Job, ReadOptions, library_home};
use rastro_model::Json;
use rastro_model::filter::Filter;

use crate::output::warn;

/// Quicker work shows no bar at all.
const BAR_AFTER: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Logs {
    /// Files, folders, or - for standard input; with none, the library
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The time zone of `day` and of the times in tables: local, or a name such as Europe/Lisbon [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = time_zone)]
    pub tz: Option<TimeZone>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Prices that go before the built-in table's, as TOML
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    /// The graph of the runs
    #[arg(long, value_name = "FILE")]
    graph: Option<PathBuf>,
    /// One more folder to search for artifacts by hash
    #[arg(long, value_name = "FOLDER")]
    artifacts: Vec<PathBuf>,
    /// Also mask e-mail addresses, card numbers and CPFs
    #[arg(long)]
    mask_personal: bool,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            prices: self.prices.clone(),
            graph: self.graph.clone(),
            artifacts: self.artifacts.clone(),
            mask_personal: self.mask_personal,
            preview: false,
        }
    }
}

impl Logs {
    /// The named logs in a temporary library, or with none the user's library. Warnings go to standard error.
    pub fn open(&self) -> Result<Engine> {
        Ok(self.open_reporting()?.0)
    }

    pub fn open_reporting(&self) -> Result<(Engine, AddReport)> {
        crate::interrupt::clean_up();
        let (mut engine, report) = with_progress(|job| Engine::reading(&self.paths, &self.reading.options(), job))?;
        tell(&report);
        check(&report)?;
        if self.paths.is_empty() && (self.reading.mask_personal || engine.masks_more_than_secrets()) {
            crate::output::mask_with(self.printed_mask(&engine)?);
        }
        if let Some(zone) = &self.tz {
            engine.set_time_zone(zone.clone());
            crate::output::show_times_in(zone.clone());
        }
        Ok((engine, report))
    }

    /// The library's runs may have been stored under settings that masked less.
    fn printed_mask(&self, engine: &Engine) -> Result<impl Fn(&str) -> String + use<>> {
        let outgoing = engine.outgoing(self.reading.mask_personal)?;
        Ok(move |row: &str| {
            let is_event = ["type", "at"].iter().all(|key| Json::trusted(row).get(key).is_some());
            if is_event { outgoing.event(row) } else { outgoing.json(row) }.into_owned()
        })
    }
}

/// The user's library. An upgrade shows its progress, and what opening it has done is told.
pub fn library() -> Result<Engine> {
    let engine = with_progress(|job| Engine::open_with(&library_home()?, job))?;
    engine.take_notices().iter().for_each(|notice| warn(notice));
    Ok(engine)
}

fn time_zone(name: &str) -> Result<TimeZone> {
    let zone = if name.eq_ignore_ascii_case("local") { TimeZone::try_system() } else { TimeZone::get(name) };
    zone.or_else(|_| bail!("there is no such time zone; write local, UTC, or a name such as Europe/Lisbon"))
}

/// `--where`
#[derive(Args)]
pub struct Where {
    /// Only what matches, such as 'status:failed duration_ms>2s'
    #[arg(long = "where", value_name = "FILTER", allow_hyphen_values = true)]
    pub text: Option<String>,
}

impl Where {
    /// A filter that does not parse is shown with a mark under the place.
    pub fn filter(&self) -> Result<Filter> {
        let text = self.text.as_deref().unwrap_or_default();
        Filter::parse(text).or_else(|error| {
            let before: String = text.chars().take(error.column).collect();
            bail!("{error}\n  {text}\n  {}^", " ".repeat(console::measure_text_width(&before)))
        })
    }
}

pub fn with_progress<T>(work: impl FnOnce(&Job) -> T) -> T {
    let job = &Job::default();
    let show = |bar: &ProgressBar| {
        let progress = job.progress();
        bar.set_length(progress.total_bytes);
        bar.set_position(progress.done_bytes);
    };
    with_bar("Reading {wide_bar} {bytes}/{total_bytes}", show, || work(job))
}

/// On a terminal, `show` keeps a bar up to date while the work lasts.
pub fn with_bar<T>(template: &str, show: impl Fn(&ProgressBar) + Send, work: impl FnOnce() -> T) -> T {
    if !console::user_attended_stderr() {
        return work();
    }
    let (working, done) = channel::<()>();
    std::thread::scope(|threads| {
        threads.spawn(move || {
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            let bar = ProgressBar::no_length().with_style(style);
            while done.recv_timeout(BAR_AFTER) == Err(RecvTimeoutError::Timeout) {
                show(&bar);
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work()
    })
}

/// Prints what was skipped, as `FILE:LINE: cause`.
pub fn tell(report: &AddReport) {
    for warning in &report.warnings {
        let line = warning.line.map(|line| format!(":{line}")).unwrap_or_default();
        warn(&format!("{}{line}: {}", nearby(&warning.file), warning.cause));
    }
    if report.unlisted_warnings > 0 {
        warn(&format!("… and {} more warnings", report.unlisted_warnings));
    }
    report.notices.iter().for_each(|notice| warn(notice));
}

/// An error if a named file was no log.
pub fn check(report: &AddReport) -> Result<()> {
    let graphs = report
        .graph_files
        .iter()
        .map(|path| format!("{} is a graph, not a log: give it with --graph, or to `rastro audit`", path.display()));
    let refusals: Vec<String> =
        report.refused.iter().cloned().chain(graphs).map(|text| nearby(&text).to_owned()).collect();
    if refusals.is_empty() { Ok(()) } else { bail!("{}", refusals.join("\n")) }
}

/// A text that starts with a path, without the working folder.
fn nearby(text: &str) -> &str {
    let folder = std::env::current_dir().unwrap_or_default();
    let inside = folder.to_str().and_then(|folder| text.strip_prefix(folder)?.strip_prefix(std::path::MAIN_SEPARATOR));
    inside.filter(|_| folder.is_absolute()).unwrap_or(text)
}
