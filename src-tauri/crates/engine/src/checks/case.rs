//! A run turned into a test: its input, and rules for the next run on that input.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rastro_model::time::readable_duration;
use rastro_model::{EventIx, EventType, Json, Severity};
use wait_timeout::ChildExt;

use super::Rules;
use crate::{Engine, Error, OpenRun, Outgoing, Result};

const INPUT: &str = "input.json";
const RULES: &str = "rules.toml";
const LOG: &str = "last-run.jsonl";

/// The input is looked for among this many of a run's first calls.
const OPENING_CALLS: usize = 20;

pub struct SavedCase {
    /// The log records no input, or prompts are left out, so `input.json` holds `null`.
    pub lacks_input: bool,
}

impl Engine {
    /// Writes `input.json` and `rules.toml` into the folder. It refuses to overwrite them, since users edit both.
    pub fn save_case(&self, run_id: &str, folder: &Path, mask_personal: bool) -> Result<SavedCase> {
        let run = self.run(run_id)?;
        if let Some(taken) = [INPUT, RULES].map(|name| folder.join(name)).iter().find(|path| path.exists()) {
            return Err(Error::invalid(format!(
                "{} exists already: choose another folder, or delete it",
                taken.display()
            )));
        }
        let input = input(&run, &self.outgoing(mask_personal)?)?;
        let grave = run.row.findings.iter().filter(|count| count.severity != Severity::Info);
        // An outlier takes other runs to show, so one new run could never fail on it.
        let mut forbidden: Vec<_> =
            grave.map(|count| count.finding.as_str()).filter(|&name| name != "cost-outlier").collect();
        forbidden.sort_unstable();
        forbidden.dedup();
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        let write = |name, text: String| fs::write(folder.join(name), text).map_err(Error::at(folder));
        write(INPUT, format!("{}\n", input.as_deref().unwrap_or("null")))?;
        write(RULES, rastro_analysis::rules::forbidding(&forbidden))?;
        Ok(SavedCase { lacks_input: input.is_none() })
    }

    /// Saves a case in a new folder under `parent`, named after the run.
    pub fn save_case_under(&self, run_id: &str, parent: &Path) -> Result<PathBuf> {
        let name: String = self
            .outgoing(false)?
            .text(run_id)
            .chars()
            .take(60)
            .map(|letter| if letter.is_alphanumeric() { letter } else { '-' })
            .collect();
        let folder = parent.join(name);
        self.save_case(run_id, &folder, false)?;
        Ok(folder)
    }
}

fn input(run: &OpenRun, outgoing: &Outgoing) -> Result<Option<String>> {
    let started = run.events_of_type(EventType::RunStarted).map(|(event, _)| event).take(1);
    let opening = (0..run.calls.len().min(OPENING_CALLS) as u32).flat_map(|call| run.events_of(call)).copied();
    let stated = |event: EventIx| {
        Ok(Json::trusted(&outgoing.event(&run.json(event)?)).get("input").map(|input| input.raw().to_owned()))
    };
    started.chain(opening).map(stated).find_map(Result::transpose).transpose()
}

/// A saved case, ready to run.
pub struct Case {
    folder: PathBuf,
    pub rules: Rules,
}

impl Case {
    pub fn open(folder: &Path) -> Result<Self> {
        if let Some(lacking) = [INPUT, RULES].into_iter().find(|name| !folder.join(name).is_file()) {
            return Err(Error::not_found(format!(
                "{} is no case, for it has no {lacking}: make one with `rastro case save`",
                folder.display()
            )));
        }
        Ok(Self { rules: Rules::load(&folder.join(RULES))?, folder: std::path::absolute(folder)? })
    }

    /// Where the agent writes its log.
    pub fn log(&self) -> PathBuf {
        self.folder.join(LOG)
    }

    /// Runs the agent with no shell, and its output on standard error. It is an error if it writes no log.
    pub fn run(&self, program: &OsString, arguments: &[OsString], limit: Duration) -> Result<ExitStatus> {
        let (log, name) = (self.log(), Path::new(program));
        if log.exists() {
            fs::remove_file(&log).map_err(Error::at(&log))?;
        }
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env("RASTRO_INPUT", self.folder.join(INPUT))
            .env("RASTRO_LOG", &log)
            .stdout(std::io::stderr());
        let mut agent =
            command.spawn().map_err(|cause| Error::invalid(format!("{} did not start: {cause}", name.display())))?;
        let Some(status) = agent.wait_timeout(limit)? else {
            // Behind a launcher such as `npm start`, the agent would otherwise go on spending.
            // All are halted first, so that a script does not go on to its next step when its child dies.
            for signal in ["SIGSTOP", "SIGKILL"] {
                let config = kill_tree::Config { signal: signal.into(), include_target: true };
                kill_tree::blocking::kill_tree_with_config(agent.id(), &config).map_err(std::io::Error::other)?;
            }
            agent.wait()?;
            let limit = readable_duration(limit.as_millis() as i64);
            return Err(Error::invalid(format!("{} was stopped at its time limit of {limit}", name.display())));
        };
        if !log.exists() {
            return Err(Error::invalid(format!(
                "{} wrote no log to $RASTRO_LOG, and ended with {status}",
                name.display()
            )));
        }
        Ok(status)
    }
}
