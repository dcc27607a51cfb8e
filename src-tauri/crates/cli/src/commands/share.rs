//! Letting others read a run.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use rastro_api::requests::reading::{DrawReport, FindRun};
use rastro_api::{Api, NoScreen, ReportFormat};
use rastro_engine::{Engine, ReadOptions};

use super::Outcome;
use crate::logs::Logs;
use crate::output::{counted, say, warn};

#[derive(Subcommand)]
pub enum Command {
    /// Write a run as one file that anyone can read: a page, or Markdown for a pull request
    #[command(
        after_help = "Examples:\n  rastro report r-0412 --to run.html\n  rastro report 2db4 session.jsonl --to run.md"
    )]
    Report {
        run_id: String,
        /// A name that ends in .html or .md
        #[arg(long, value_name = "FILE")]
        to: PathBuf,
        #[command(flatten)]
        logs: Logs,
    },
    /// Let your own agent study runs: serves the Model Context Protocol on standard input and output
    #[command(
        after_help = "Examples:\n  claude mcp add rastro -- rastro mcp\n  codex mcp add rastro -- rastro mcp --allow-notes"
    )]
    Mcp {
        /// Also offer the tool add_note, which writes to the library
        #[arg(long)]
        allow_notes: bool,
        #[command(flatten)]
        logs: Logs,
    },
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Report { run_id, to, logs } => {
                let format = ReportFormat::of_path(&to)?;
                let api = api_over(Arc::new(logs.open()?), logs.reading.options().mask_personal);
                let report = api.ask(DrawReport { run_id: api.ask(FindRun(&run_id))?, format })?;
                std::fs::write(&to, report.text).with_context(|| to.display().to_string())?;
                say(&format!("Wrote {}.", to.display()))?;
                if report.pictures > 0 {
                    let pictures = counted(report.pictures as u64, "picture");
                    warn(&format!("It holds {pictures}. Text is masked, but pictures are not."));
                }
            }
            Self::Mcp { allow_notes, logs } => {
                if logs.paths.iter().any(|path| path.as_os_str() == "-") {
                    bail!("standard input carries the protocol, so it cannot be a log too");
                }
                let engine = logs.open()?;
                if allow_notes && engine.is_temporary() {
                    bail!(
                        "notes are kept in the library, so --allow-notes takes no PATH, --prices, --graph or --artifacts: \
                         give those to `rastro add` first"
                    );
                }
                rastro_mcp::serve(api_over(Arc::new(engine), logs.reading.options().mask_personal), allow_notes)?;
            }
        }
        Ok(Outcome::Done)
    }
}

pub fn api_over(engine: Arc<Engine>, mask_personal: bool) -> Api {
    Api::new(Arc::new(NoScreen), ReadOptions { mask_personal, ..ReadOptions::default() }, move || Ok(engine.clone()))
}
