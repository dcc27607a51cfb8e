//! How two runs differ in what analysis does not hold: the outputs of their calls, and their prompts.

use rastro_analysis::review::compare;
use rastro_model::message::{self, SYSTEM, USER};
use rastro_model::review::{AlignedCalls, ValueChange};
use rastro_model::{CallIx, CallKind, EventIx, Json};

use crate::{OpenRun, Result, to_json};

/// An agent's instructions come with its first request, so those of later ones are not read for the run as a whole.
const REQUESTS_READ: usize = 50;

/// The JSON of a field of an event.
fn payload(run: &OpenRun, event: Option<EventIx>, key: &str) -> Result<Option<String>> {
    let json = event.map(|event| run.json(event)).transpose()?;
    Ok(json.and_then(|json| Some(Json::trusted(&json).get(key)?.raw().to_owned())))
}

fn differences(field: &str, [a, b]: [Option<String>; 2]) -> Vec<ValueChange> {
    let mut found = Vec::new();
    compare(field.into(), a.as_deref().map(Json::trusted), b.as_deref().map(Json::trusted), &mut found);
    found
}

/// The system messages of a request to a model. Absent if its input was not logged.
fn instructions(run: &OpenRun, call: CallIx) -> Result<Option<String>> {
    Ok(payload(run, run.call(call).start, "input")?.map(|input| {
        let messages = message::read(Json::trusted(&input), USER).into_iter().filter(|it| it.role == SYSTEM);
        to_json(&messages.map(|message| message.text()).collect::<Vec<_>>().join("\n"))
    }))
}

/// What one side did not log is not known to differ.
fn if_both(field: &str, sides: [Option<String>; 2]) -> Vec<ValueChange> {
    if sides.iter().all(Option::is_some) { differences(field, sides) } else { Vec::new() }
}

/// The instructions of two requests to a model, and the user's words that end them.
pub(super) fn prompts(runs: [&OpenRun; 2], pair: AlignedCalls) -> Result<Vec<ValueChange>> {
    let Some((a, b)) = pair.a.zip(pair.b).filter(|&(a, _)| runs[0].call(a).kind == CallKind::Model) else {
        return Ok(Vec::new());
    };
    let said = |run: &OpenRun, call| Some(to_json(&run.event(run.call(call).start?).said()?));
    let mut found = if_both("instructions", [instructions(runs[0], a)?, instructions(runs[1], b)?]);
    found.extend(if_both("prompt", [said(runs[0], a), said(runs[1], b)]));
    Ok(found)
}

pub(super) fn outputs(runs: [&OpenRun; 2], pair: AlignedCalls) -> Result<Vec<ValueChange>> {
    let Some((a, b)) = pair.a.zip(pair.b) else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for key in ["error", "output"] {
        let of = |run: &OpenRun, call| payload(run, run.call(call).end, key);
        found.extend(differences(key, [of(runs[0], a)?, of(runs[1], b)?]));
    }
    Ok(found)
}

/// The first instructions that differ between two runs, and the first of the user's messages that does.
pub(super) fn first_prompts(runs: [&OpenRun; 2], pairs: &[AlignedCalls]) -> Result<Vec<ValueChange>> {
    let turns = runs[0].turns.iter().zip(&runs[1].turns);
    let said = |run: &OpenRun, turn| Some(to_json(&run.prompt_of(turn)?));
    let mut found =
        Vec::from_iter(turns.flat_map(|(a, b)| if_both("prompt", [said(runs[0], a), said(runs[1], b)])).next());
    let is_request = |pair: &&AlignedCalls| pair.b.and(pair.a).is_some_and(|a| runs[0].call(a).kind == CallKind::Model);
    for &pair in pairs.iter().filter(is_request).take(REQUESTS_READ) {
        let new = prompts(runs, pair)?.into_iter().filter(|it| found.iter().all(|known| known.field != it.field));
        found.extend(new.collect::<Vec<_>>());
    }
    Ok(found)
}
