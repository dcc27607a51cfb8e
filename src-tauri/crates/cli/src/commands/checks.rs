//! The commands that judge runs: explain, check and case.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use rastro_api::requests::reading::SummariseCheck;
use rastro_engine::checks::{Case, Rules};
use rastro_engine::{Engine, Job};
use rastro_model::RuleResult;
use rastro_model::filter::Filter;
use rastro_model::time::parse_duration_ms;

use super::{Outcome, Rows};
use crate::logs::{Logs, Reading, Where};
use crate::output::{Format, counted, reader_has_left, say, warn};

#[derive(Subcommand)]
pub enum Command {
    /// Tell what happened in each run, in a few sentences; a PATH may also be the id of a run, or its start
    #[command(
        after_help = "Examples:\n  rastro explain run.jsonl\n  rastro explain 2db4bedf\n  rastro explain logs/ --where status:failed --json"
    )]
    Explain(Rows),
    /// Hold runs to your own rules; exits 1 if one fails
    #[command(after_help = "Example:\n  rastro check logs/ --rules rules.toml --junit report.xml")]
    Check {
        /// The rules, as TOML
        #[arg(long, value_name = "FILE")]
        rules: PathBuf,
        #[command(flatten)]
        filter: Where,
        #[command(flatten)]
        results: Results,
        #[command(flatten)]
        logs: Logs,
    },
    /// Turn a run into a test, and run such a test
    #[command(subcommand)]
    Case(CaseCommand),
}

#[derive(Subcommand)]
pub enum CaseCommand {
    /// Save a run's input, and rules that forbid its errors and warnings
    #[command(after_help = "Example:\n  rastro case save r-0412 logs/ --to cases/coupon")]
    Save {
        run_id: String,
        /// The folder for input.json and rules.toml
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
        #[command(flatten)]
        logs: Logs,
    },
    /// Run your agent on a saved case and check its new log; exits 1 if a rule fails
    #[command(after_help = "Example:\n  rastro case run cases/coupon -- python3 agent.py")]
    Run {
        /// The folder that `case save` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Run as given, with no shell. It reads the file $RASTRO_INPUT and writes the file $RASTRO_LOG
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
        /// Stop the command after this long
        #[arg(long, value_name = "TIME", default_value = "10m", value_parser = time_limit)]
        timeout: Duration,
        #[command(flatten)]
        results: Results,
        #[command(flatten)]
        reading: Reading,
    },
}

#[derive(Args)]
pub struct Results {
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also append them as Markdown, with a report of each run that failed; give it $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

fn time_limit(text: &str) -> Result<Duration> {
    let millis = parse_duration_ms(text).filter(|millis| *millis >= 1.0);
    Ok(Duration::from_millis(
        millis.context("write a number and a unit, such as 90s or 10m")?.min(u32::MAX.into()) as u64
    ))
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Explain(rows) => super::explain::run(rows),
            Self::Check { rules, filter, results, logs } => {
                let (rules, filter) = (Rules::load(&rules)?, filter.filter()?);
                let (engine, report) = logs.open_reporting()?;
                let outcome = check(&rules, &filter, Arc::new(engine), &results, logs.reading.options().mask_personal)?;
                if outcome == Outcome::Done && report.unreadable_logs > 0 {
                    bail!("{} could not be read, and so was not checked", counted(report.unreadable_logs, "log"));
                }
                Ok(outcome)
            }
            Self::Case(CaseCommand::Save { run_id, to, logs }) => save_case(&run_id, &to, &logs),
            Self::Case(CaseCommand::Run { folder, command, timeout, results, reading }) => {
                let case = Case::open(&folder)?;
                let status = case.run(&command[0], &command[1..], timeout)?;
                let (engine, all) = (Logs { paths: vec![case.log()], tz: None, reading }.open()?, Filter::default());
                if !status.success() {
                    // Half a log breaks few rules, so a crash would pass.
                    if engine.runs(&all, &Job::default())?.iter().any(|run| !run.status.is_finished()) {
                        bail!(
                            "the command ended with {status} before its run had finished; its log is {}",
                            case.log().display()
                        );
                    }
                    warn(&format!("The command ended with {status}."));
                }
                check(&case.rules, &all, Arc::new(engine), &results, false)
            }
        }
    }
}

fn check(
    rules: &Rules,
    filter: &Filter,
    engine: Arc<Engine>,
    results: &Results,
    mask_personal: bool,
) -> Result<Outcome> {
    if engine.runs(filter, &Job::default())?.is_empty() {
        bail!("there is no run to check");
    }
    let report = engine.check(rules, filter, &Job::default())?;
    report.warnings.iter().for_each(|warning| warn(warning));
    if let Some(path) = &results.junit {
        report.write_masked_junit(path, &engine.outgoing(mask_personal)?)?;
    }
    if let Some(path) = &results.summary {
        let summary = super::share::api_over(engine, mask_personal).ask(SummariseCheck(&report))?;
        let appended =
            File::options().create(true).append(true).open(path).and_then(|mut file| writeln!(file, "{summary}"));
        appended.with_context(|| path.display().to_string())?;
    }
    let [failed, skipped, passed] =
        [RuleResult::Failed, RuleResult::Skipped, RuleResult::Passed].map(|result| report.count(result));
    let printed =
        results.format.print(&["run_id", "rule", "result", "call_ids", "reason"], &report.rows).and_then(|rows| {
            let tally = format!("\n{}: {passed} passed, {failed} failed, {skipped} skipped.", counted(rows, "check"));
            Ok(results.format.is_table().then(|| say(&tally)).transpose()?)
        });
    match printed {
        // A failure must reach CI even through `| head`.
        Err(error) if !reader_has_left() => Err(error),
        _ => Ok(if failed > 0 { Outcome::Found } else { Outcome::Done }),
    }
}

fn save_case(run_id: &str, folder: &Path, logs: &Logs) -> Result<Outcome> {
    let engine = logs.open()?;
    let saved = engine.save_case(&engine.resolve_run_id(run_id)?, folder, logs.reading.options().mask_personal)?;
    if saved.lacks_input {
        warn(
            "The log records no input, or prompts are left out, so input.json holds null: write the input there yourself.",
        );
    }
    say(&format!(
        "Wrote input.json and rules.toml. Run the test with:\n  rastro case run {} -- COMMAND",
        folder.display()
    ))?;
    Ok(Outcome::Done)
}
