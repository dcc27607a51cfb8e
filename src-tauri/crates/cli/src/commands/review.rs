//! The weekly review: sample, note, notes, delete-note, reviewed, dismiss, patterns and diff.

use anyhow::{Result, bail};
use clap::Subcommand;
use rastro_engine::Job;
use rastro_engine::review::SAMPLE_EACH;
use rastro_model::Json;
use rastro_model::review::{DiffRow, ValueChange};
use rastro_model::time::readable_duration;
use serde::Serialize;

use super::{Outcome, Rows};
use crate::logs::library;
use crate::output::{say, warn};

#[derive(Subcommand)]
pub enum Command {
    /// Pick runs to read this week: the most expensive, some that failed and some that succeeded
    #[command(after_help = "Examples:\n  rastro sample\n  rastro sample logs/ --each 5 --where 'day>=2026-02-23'")]
    Sample {
        /// How many of each kind
        #[arg(long, value_name = "N", default_value_t = SAMPLE_EACH)]
        each: usize,
        /// The same seed draws the same runs; without one, the draw changes every Monday
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
        #[command(flatten)]
        rows: Rows,
    },
    /// Write a note on a run in the library, or on one of its calls
    #[command(after_help = "Example:\n  rastro note r-0412 --call c7 --tag wrong-tool 'Searched instead of reading'")]
    Note {
        run_id: String,
        /// The call that the note is about
        #[arg(long, value_name = "ID")]
        call: Option<String>,
        /// Which attempt at that call; without it, all of them
        #[arg(long, value_name = "N", requires = "call")]
        attempt: Option<u32>,
        /// A tag that three runs have becomes a pattern
        #[arg(long)]
        tag: Option<String>,
        /// It may be left out if there is a tag
        #[arg(required_unless_present = "tag")]
        text: Vec<String>,
    },
    /// List the notes
    #[command(after_help = "Examples:\n  rastro notes --where tag:wrong-tool\n  rastro notes case.zip")]
    Notes(Rows),
    /// Delete a note
    #[command(after_help = "Example:\n  rastro delete-note 12")]
    DeleteNote {
        /// As `rastro notes` lists it
        note_id: i64,
    },
    /// Hide a kind of finding for one run in the library
    #[command(
        after_help = "Examples:\n  rastro dismiss r-0412 repeated-call\n  rastro dismiss r-0412 repeated-call --undo"
    )]
    Dismiss {
        run_id: String,
        /// As `rastro findings` lists it
        finding: String,
        /// Show it again
        #[arg(long)]
        undo: bool,
    },
    /// Mark a run as read, so that `sample` passes over it
    #[command(after_help = "Example:\n  rastro reviewed r-0412")]
    Reviewed {
        run_id: String,
        /// Take the mark off
        #[arg(long)]
        undo: bool,
    },
    /// List each tag or finding seen in three runs or more
    #[command(after_help = "Examples:\n  rastro patterns\n  rastro patterns logs/ --where labels.prompt:v2")]
    Patterns(Rows),
    /// Align the tool and model calls of two runs, and show where they differ
    #[command(after_help = "Examples:\n  rastro diff r-0411 r-0412\n  rastro diff old new logs/ --where -change:same")]
    Diff {
        run_a: String,
        run_b: String,
        #[command(flatten)]
        rows: Rows,
    },
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        let job = &Job::default();
        match self {
            Self::Sample { each, seed, rows } => {
                let filter = rows.filter.filter()?;
                let columns =
                    ["reason", "run_id", "name", "status", "started_at", "duration_ms", "cost_usd", "findings"];
                let nothing =
                    "No priced or finished run is left to review. Add logs with `rastro add`, or widen --where.";
                rows.print(&columns, rows.logs.open()?.sample(&filter, each, seed, job)?, nothing)
            }
            Self::Patterns(rows) => {
                let filter = rows.filter.filter()?;
                let nothing = "No tag or finding has reached three runs. Tag what you see with `rastro note --tag`.";
                rows.print(&["pattern", "kind", "runs", "examples"], rows.logs.open()?.patterns(&filter, job)?, nothing)
            }
            Self::Notes(rows) => {
                let is_wanted = rows.test()?;
                let notes = rows.logs.open()?.note_rows(None)?.into_iter().filter(is_wanted);
                let nothing = "There is no such note. Write one with `rastro note RUN_ID TEXT`.";
                rows.print(&["note_id", "noted_at", "run_id", "call_id", "tag", "text"], notes, nothing)
            }
            Self::Diff { run_a, run_b, rows } => diff(&run_a, &run_b, &rows),
            Self::Note { run_id, call, attempt, tag, text } => {
                note(&run_id, call.as_deref(), attempt, tag.as_deref(), &text.join(" "))
            }
            Self::DeleteNote { note_id } => delete_note(note_id),
            Self::Dismiss { run_id, finding, undo } => dismiss(&run_id, &finding, undo),
            Self::Reviewed { run_id, undo } => {
                let engine = library()?;
                let run_id = engine.resolve_run_id(&run_id)?;
                engine.set_reviewed(&run_id, !undo)?;
                Ok(say(&format!("{run_id} is {} as reviewed.", if undo { "no longer marked" } else { "marked" }))?)
            }
        }?;
        Ok(Outcome::Done)
    }
}

impl Rows {
    /// `--where`, for rows that are no runs.
    fn test<T: Serialize>(&self) -> Result<impl Fn(&T) -> bool + use<T>> {
        let filter = self.filter.filter()?;
        Ok(move |row: &T| {
            filter.is_empty() || serde_json::to_string(row).is_ok_and(|json| filter.matches(Json::trusted(&json)))
        })
    }

    fn print<T: Serialize>(&self, columns: &[&str], rows: impl IntoIterator<Item = T>, nothing: &str) -> Result<()> {
        if self.format.print(columns, rows)? == 0 && self.format.is_table() {
            warn(nothing);
        }
        Ok(())
    }
}

fn note(run_id: &str, call: Option<&str>, attempt: Option<u32>, tag: Option<&str>, text: &str) -> Result<()> {
    if text.trim().is_empty() && tag.is_none_or(|tag| tag.trim().is_empty()) {
        bail!("a note needs a text or a tag");
    }
    let engine = library()?;
    let run_id = engine.resolve_run_id(run_id)?;
    let call = call.map(|call| engine.resolve_call_id(&run_id, call)).transpose()?;
    engine.add_note_on_attempt(&run_id, call.as_deref(), attempt, tag, text)?;
    Ok(say(&format!("Noted on {}{run_id}.", call.map(|call| format!("{call} of ")).unwrap_or_default()))?)
}

fn delete_note(note_id: i64) -> Result<()> {
    let engine = library()?;
    let Some(note) = engine.notes(None)?.into_iter().find(|note| note.note_id == note_id) else {
        bail!("there is no note {note_id}; `rastro notes` lists them");
    };
    engine.delete_note(note_id)?;
    Ok(say(&format!("Deleted note {note_id} of {}.", note.run_id))?)
}

fn dismiss(run_id: &str, finding: &str, undo: bool) -> Result<()> {
    let engine = library()?;
    let run_id = engine.resolve_run_id(run_id)?;
    let run = engine.run(&run_id)?;
    let shown = run.row.findings.iter().map(|count| count.finding.as_str());
    let known: Vec<_> = shown.chain(run.dismissed().iter().map(String::as_str)).collect();
    if !known.contains(&finding) {
        let others = if known.is_empty() { "none".into() } else { known.join(", ") };
        bail!("{run_id} has no finding `{finding}`; it has {others}");
    }
    engine.dismiss(&run_id, finding, !undo)?;
    Ok(say(&format!("{finding} is {} for {run_id}.", if undo { "shown again" } else { "dismissed" }))?)
}

fn diff(run_a: &str, run_b: &str, rows: &Rows) -> Result<()> {
    const NOTHING: &str = "There is no tool or model call to show.";
    let is_wanted = rows.test()?;
    let engine = rows.logs.open()?;
    let (run_a, run_b) = (engine.resolve_run_id(run_a)?, engine.resolve_run_id(run_b)?);
    let pairs = engine.diff(&run_a, &run_b)?.filter(is_wanted);
    if !rows.format.is_table() {
        return rows.print(&[], pairs, NOTHING);
    }
    // Instructions go with every request, so they are told once, above the table.
    let prompts = engine.prompt_differences(&run_a, &run_b)?;
    prompts.iter().try_for_each(|change| say(&in_words(change)))?;
    let shown = pairs.map(|mut row| {
        row.differences.retain(|change| !prompts.contains(change));
        for_people(&row)
    });
    rows.print(&["change", "name", "a", "b", "time", "cost", "text"], shown, NOTHING)
}

fn in_words(ValueChange { field, a, b }: &ValueChange) -> String {
    format!("{field}: {} → {}", a.as_deref().unwrap_or("absent"), b.as_deref().unwrap_or("absent"))
}

/// A row of `diff` with signs on its figures, and its differences in words.
fn for_people(row: &DiffRow) -> serde_json::Value {
    let sign = |is_less| if is_less { '-' } else { '+' };
    let time = row.duration_delta_ms.filter(|delta| *delta != 0);
    let cost = row.cost_delta_usd.filter(|delta| delta.abs() >= 0.00005);
    let told = row.differences.iter().map(in_words);
    serde_json::json!({
        "change": row.change, "name": row.name, "a": row.a, "b": row.b,
        "time": time.map(|delta| format!("{}{}", sign(delta < 0), readable_duration(delta.abs()))),
        "cost": cost.map(|delta| format!("{}${:.4}", sign(delta < 0.0), delta.abs())),
        "text": told.collect::<Vec<_>>().join("; "),
    })
}
