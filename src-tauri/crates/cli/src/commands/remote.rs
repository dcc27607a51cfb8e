//! `remote` and `pull`: traces from a team's store.

use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use rastro_engine::{Engine, ErrorCode, Job};
use rastro_model::time::parse_duration_ms;
use rastro_remote::{Connection, PullProgress, Pulled, Remote, RemoteKind, Remotes, TraceSearch, Work};

use super::Outcome;
use crate::logs::{Reading, library, tell, with_bar};
use crate::output::{Format, counted, say, warn};

const ADD_EXAMPLES: &str = "\
Examples:
  rastro remote add prod clickhouse https://ch.example.com:8443 --table otel.otel_traces --user reader --secret-env CH_PASSWORD
  rastro remote add cloud langfuse https://cloud.langfuse.com --user pk-lf-1234 --secret-env LANGFUSE_SECRET_KEY
  rastro remote add lab phoenix http://localhost:6006 --project support";

const PULL_EXAMPLES: &str = "\
Examples:
  rastro pull prod --since 24h --failed --list
  rastro pull prod --since 7d --service checkout --longer-than 30s --text refund --limit 50
  rastro pull prod --trace 4bf92f3577b34da6a3ce929d0e0e4736";

#[derive(Subcommand)]
pub enum Command {
    /// Name the stores that `pull` searches: ClickHouse, Langfuse or Phoenix
    #[command(subcommand, after_help = ADD_EXAMPLES)]
    Remote(RemoteCommand),
    /// Search a team's store, and add the matching traces to the library
    #[command(after_help = PULL_EXAMPLES)]
    Pull(Box<Pull>),
}

#[derive(Subcommand)]
pub enum RemoteCommand {
    /// Remember a store. It makes no connection, and keeps no secret
    #[command(after_help = ADD_EXAMPLES)]
    Add {
        name: String,
        /// clickhouse, langfuse or phoenix
        kind: RemoteKind,
        url: String,
        /// ClickHouse's table of spans, as TABLE or DATABASE.TABLE [default: otel_traces]
        #[arg(long)]
        table: Option<String>,
        /// Phoenix's project [default: default]
        #[arg(long)]
        project: Option<String>,
        /// ClickHouse's user, or Langfuse's public key
        #[arg(long)]
        user: Option<String>,
        /// The environment variable that holds the password or the key. It is read at each use
        #[arg(long, value_name = "VARIABLE")]
        secret_env: Option<String>,
        /// For how long the store may be silent [default: 60s]
        #[arg(long, value_name = "DURATION", value_parser = seconds)]
        timeout: Option<u32>,
    },
    /// List the stores
    #[command(after_help = "Example:\n  rastro remote list")]
    List {
        #[command(flatten)]
        format: Format,
    },
    /// Forget a store. What was pulled from it stays
    #[command(after_help = "Example:\n  rastro remote remove prod")]
    Remove { name: String },
}

#[derive(Args)]
pub struct Pull {
    /// The name that `rastro remote add` gave it
    remote: String,
    /// Traces with a span that starts from then on: an age such as 7d, or a time [default: 24 hours before --until]
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// And before then
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// With a span of this service
    #[arg(long)]
    service: Option<String>,
    /// With a span of exactly this name
    #[arg(long)]
    name: Option<String>,
    /// Of this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// With a span whose status is an error
    #[arg(long)]
    failed: bool,
    /// That took longer than this, such as 30s
    #[arg(long, value_name = "DURATION")]
    longer_than: Option<String>,
    /// With a span that holds this text, in any case
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// This trace, whenever it ran. It may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    trace: Vec<String>,
    /// At most so many, newest first [default: 100]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Print the matching traces, and store nothing
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

fn seconds(text: &str) -> Result<u32> {
    let millis = parse_duration_ms(text).context("write a number and a unit, such as 30s or 5m")?;
    Ok((millis / 1e3).ceil() as u32)
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        let remotes = Remotes::of_the_library()?;
        match self {
            Self::Pull(pull) => return pull.run(&remotes),
            Self::Remote(RemoteCommand::Add { name, kind, url, table, project, user, secret_env, timeout }) => {
                let remote = Remote { name, kind, url, table, project, user, secret_env, timeout_s: timeout };
                remotes.add(remote.clone())?;
                if remote.exposes_secret() {
                    warn("The secret will cross the network unencrypted, because the URL is not https.");
                }
                say(&format!("Added {0}. Try `rastro pull {0} --list`.", remote.name))?;
            }
            Self::Remote(RemoteCommand::List { format }) => {
                let columns = ["name", "kind", "url", "table", "project", "user", "secret_env"];
                if format.print(&columns, remotes.list()?)? == 0 && format.is_table() {
                    warn("There is no remote yet: see `rastro remote add --help`.");
                }
            }
            Self::Remote(RemoteCommand::Remove { name }) => {
                remotes.remove(&name)?;
                say(&format!("Removed {name}. The runs that came from it stay."))?;
            }
        }
        Ok(Outcome::Done)
    }
}

impl Pull {
    fn run(self, remotes: &Remotes) -> Result<Outcome> {
        let Self { remote, since, until, service, name, session, failed, longer_than, text, trace, limit, .. } = self;
        let search =
            TraceSearch { since, until, service, name, session, failed, longer_than, text, traces: trace, limit };
        let (job, options) = (Job::default(), self.reading.options());
        let work = Work::new(job.clone());
        let store = remotes.get(&remote)?.open(&work)?;
        let ended = if self.list {
            let mask = Engine::scratch()?.outgoing(options.mask_personal)?;
            asking(&job, &work, &store, |store| store.list(&search, &mask)).map(|rows| {
                let columns = ["trace_id", "name", "started_at", "duration_ms", "spans", "failed"];
                if self.format.print(&columns, rows)? == 0 && self.format.is_table() {
                    warn(&nothing_found(&search));
                }
                Ok(Outcome::Done)
            })
        } else {
            let engine = Arc::new(library()?);
            let pulled = asking(&job, &work, &store, |store| store.pull(&search, &engine, &options));
            pulled.map(|pulled| sum_up(pulled, &search, self.format))
        };
        ended.unwrap_or_else(|error| match error.code {
            ErrorCode::Cancelled => Ok(Outcome::Interrupted),
            _ => Err(error.into()),
        })
    }
}

/// Shows the progress meanwhile, and lets Ctrl-C stop the store's work.
fn asking<T>(job: &Job, work: &Work, store: &Connection, ask: impl FnOnce(&Connection) -> T) -> T {
    crate::interrupt::cancel(job);
    let show = |bar: &indicatif::ProgressBar| {
        bar.set_message(match work.progress() {
            PullProgress { retries_in_s: Some(seconds), .. } => {
                format!("The store is busy: trying again in {seconds} s")
            }
            PullProgress { total: 0, .. } => "Searching".into(),
            PullProgress { done, total, .. } => format!("{done} of {}", counted(total, "trace")),
        });
        bar.tick();
    };
    let answer = with_bar("{spinner} {msg}", show, || ask(store));
    work.take_notices().iter().for_each(|notice| warn(notice));
    answer
}

fn sum_up(Pulled { traces, report, error }: Pulled, search: &TraceSearch, format: Format) -> Result<Outcome> {
    tell(&report);
    let is_whole = error.is_none() && !report.cancelled;
    if format.count {
        say(&traces.to_string())?;
    } else if !format.is_table() {
        let row = serde_json::json!({ "traces": traces, "events": report.events, "runs": report.changed_runs });
        format.print(&[], [row])?;
    } else if traces > 0 {
        let added = format!("added {} to {}", counted(report.events, "event"), counted(report.changed_runs, "run"));
        say(&format!(
            "Pulled {}: {}.",
            counted(traces, "trace"),
            if report.events == 0 { "nothing new" } else { &added }
        ))?;
    } else if is_whole {
        say(&nothing_found(search))?;
    }
    if is_whole && search.traces.is_empty() && search.limit.is_none() && traces == u64::from(TraceSearch::DEFAULT_LIMIT)
    {
        warn("These are the newest that match. A higher --limit may bring more.");
    }
    error.map_or(Ok(if report.cancelled { Outcome::Interrupted } else { Outcome::Done }), |error| Err(error.into()))
}

fn nothing_found(search: &TraceSearch) -> String {
    format!(
        "No trace matches{}.",
        if search.since.is_none() { " in these 24 hours: --since looks further back" } else { "" }
    )
}
