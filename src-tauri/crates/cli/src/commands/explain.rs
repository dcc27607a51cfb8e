//! `rastro explain`: each run's story, with what it changed, how its checks ended and what it answered.

use anyhow::{Result, bail};
use rastro_engine::{Engine, ErrorCode, Job};
use rastro_model::filter::Filter;
use rastro_model::time::readable_duration;
use rastro_model::{Explanation, Run};

use super::{Outcome, Rows};
use crate::logs::Logs;
use crate::output::{Printer, counted, say, warn};

/// So many files are spelled out on a line for people.
const MOST_NAMED: usize = 6;
const ANSWER_LETTERS: usize = 300;

pub fn run(Rows { filter, format, mut logs }: Rows) -> Result<Outcome> {
    let ids = take_run_ids(&mut logs);
    let (filter, engine) = (filter.filter()?, logs.open()?);
    let run_ids = selected(&engine, &ids, &filter)?;
    if run_ids.is_empty() && format.is_table() {
        warn("There is no run to explain.");
    }
    let mut printer = (!format.is_table()).then(|| Printer::new(format, &[]));
    for (index, run_id) in run_ids.iter().enumerate() {
        let explanation = engine.explain(run_id)?;
        match &mut printer {
            Some(printer) => printer.row(&serde_json::to_string(&explanation)?)?,
            None => {
                say(&format!("{}{}", if index > 0 { "\n" } else { "" }, told(&explanation, &*engine.run(run_id)?)))?
            }
        }
    }
    printer.map(Printer::finish).transpose()?;
    Ok(Outcome::Done)
}

/// An argument that names no file is the id of a run, or its start.
fn take_run_ids(logs: &mut Logs) -> Vec<String> {
    let is_id = |path: &mut std::path::PathBuf| path.as_os_str() != "-" && matches!(path.try_exists(), Ok(false));
    logs.paths.extract_if(.., is_id).map(|id| id.to_string_lossy().into_owned()).collect()
}

fn selected(engine: &Engine, ids: &[String], filter: &Filter) -> Result<Vec<String>> {
    let resolve = |id: &String| match engine.resolve_run_id(id) {
        Err(error) if error.code == ErrorCode::NotFound => bail!("{id}: there is no such file, and {error}"),
        resolved => Ok(resolved?),
    };
    let named = ids.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    let matching = engine.runs(filter, &Job::default())?.into_iter().map(|run| run.run_id.clone());
    Ok(matching.filter(|run_id| named.is_empty() || named.contains(run_id)).collect())
}

/// The story, and under it each answer that there is.
fn told(explained: &Explanation, run: &Run) -> String {
    let mut seen = std::collections::HashSet::new();
    let files: Vec<_> = run.changes.iter().map(|change| &*change.file).filter(|file| seen.insert(*file)).collect();
    let mut answers = vec![("changed", some(&files))];
    for check in &explained.checks {
        let since = Some(check.changes_since).filter(|&changes| changes > 0);
        let since = since.map(|changes| format!(" ({} since)", counted(changes.into(), "change"))).unwrap_or_default();
        answers.push((check.check.as_str(), format!("{}: {}{since}", check.result, start_of(&check.command))));
    }
    let effects = run.calls.iter().filter_map(|call| {
        let left =
            explained.effects.iter().find(|left| call.effect == Some(left.effect) && call.call_id == left.call_id)?;
        Some(format!("{} {}", call.label(), left.effect))
    });
    let failed = Some(explained.failed_calls.len()).filter(|&calls| calls > 0);
    answers.extend([
        ("answer", explained.answer.as_deref().map(start_of).unwrap_or_default()),
        ("failed calls", failed.map(|calls| calls.to_string()).unwrap_or_default()),
        ("effects", some(&effects.collect::<Vec<_>>())),
        ("waited", explained.waited_ms.filter(|&millis| millis > 0).map(readable_duration).unwrap_or_default()),
        ("resumable", some(&explained.resumable)),
        ("stopped by", explained.stopped_by.clone().unwrap_or_default()),
    ]);
    let answers = answers.into_iter().filter(|(_, answer)| !answer.is_empty());
    let answers = answers.map(|(label, answer)| format!("  {label:<14}{answer}"));
    let status = if run.row.status_inferred { "answered" } else { explained.status.as_str() };
    let lines =
        [format!("{}: {status}", explained.run_id), format!("  {}", explained.story)].into_iter().chain(answers);
    lines.map(|line| line.replace('\n', "\\n")).collect::<Vec<_>>().join("\n")
}

fn some(items: &[impl AsRef<str>]) -> String {
    let named: Vec<_> = items.iter().take(MOST_NAMED).map(AsRef::as_ref).collect();
    match items.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

fn start_of(text: &str) -> String {
    let words = text.split_whitespace().take(ANSWER_LETTERS).collect::<Vec<_>>().join(" ");
    console::truncate_str(&words, ANSWER_LETTERS, "…").into_owned()
}
