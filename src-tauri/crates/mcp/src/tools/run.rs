//! The tools about one run.

use rastro_api::requests::reading::{Explain, FindCall, List, ReadTranscript};
use rastro_api::requests::review::Notes;
use rastro_api::{Api, Entry, StepKind, Transcript};
use rastro_engine::{Error, Listing, Query, Result};
use rastro_model::{CallIx, CallKind, Json, Run};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::listings::parse;
use super::{Tool, advised, find_run};
use crate::answer::{Answer, Cut, PIECE_BYTES, start_within, to_json};

const MOST_FINDINGS: usize = 30;
const PAYLOAD_BYTES: usize = 700;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainRun {
    /// The run's id, or a unique start of it.
    run_id: String,
}

impl Tool for ExplainRun {
    const NAME: &'static str = "explain_run";

    fn description() -> String {
        "Tells what happened in one run: its story, what was asked and answered, the first call that went wrong, the last tests \
         and builds, Rastro's findings with their evidence, and the notes on the run. No finding does not mean that the run was \
         right: read_turns lets you judge that."
            .into()
    }

    fn answer(self, api: &Api, answer: &mut Answer) -> Result<()> {
        let run_id = find_run(api, &self.run_id)?;
        let rows = |listing, limit| {
            let query = Query { filter: parse("", Some(&run_id))?, limit: Some(limit), ..Query::default() };
            api.ask(List { listing, query, offset: 0 })
        };
        answer.put("explanation", &api.ask(Explain { run_id: run_id.clone() })?)?;
        let mut named = rows(Listing::Runs, usize::MAX)?.rows.into_iter().map(|row| Json::trusted(&row).to_value());
        let row = named.find(|row| row["run_id"] == *run_id).unwrap_or_default();
        answer.put("run", &row)?;
        if row["status_inferred"] == true {
            answer.more("The log states no outcome: `succeeded` means only that the run ended with an answer.");
        }
        if row["scores"].is_object() {
            answer
                .more("What the scorer expected may be in the run's own events: search_events with filter=type:run.*.");
        }
        answer.put("notes", &api.ask(Notes { on: Some((run_id.clone(), None)), attempt: None, start: 0 })?.notes)?;
        let findings = rows(Listing::Findings, MOST_FINDINGS)?;
        let shown = answer.list("findings", findings.rows.into_iter().map(Ok), Cut::at(600))?;
        if shown < findings.total {
            answer.more(format!(
                "For the other findings, call query with listing=findings, this run_id and offset={shown}."
            ));
        }
        answer.more("read_turns gives the conversation whole, and get_call any call_id.");
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadTurns {
    /// The run's id, or a unique start of it.
    run_id: String,
    /// Starts at this turn, counted from 1.
    from_turn: Option<u32>,
    /// Gives only each turn's prompt and answer, to skim a long session.
    #[serde(default)]
    answers_only: bool,
    /// Where to go on, as `more` in the last answer gave it.
    cursor: Option<String>,
}

impl Tool for ReadTurns {
    const NAME: &'static str = "read_turns";

    fn description() -> String {
        "Reads one run in order, a page at a time: each prompt, what the agent said, and each tool call with its arguments and \
         result. Words are whole, but long arguments and results are cut: get_call gives those. The system prompt is not among \
         the steps: it is in the `input` of `first_model_call`. While `more` names a cursor, call again with it."
            .into()
    }

    fn answer(self, api: &Api, answer: &mut Answer) -> Result<()> {
        let transcript = api.ask(ReadTranscript { run_id: find_run(api, &self.run_id)? })?;
        let (run, entries) = (&transcript.run, &transcript.entries);
        let first = match (&self.cursor, self.from_turn) {
            (Some(cursor), _) => {
                cursor.split_once('.').and_then(|(entry, byte)| entry.parse().ok().zip(byte.parse().ok()))
            }
            (None, Some(turn)) if turn as usize > run.turns.len().max(1) => {
                return Err(Error::not_found(format!("There is no turn {turn}: the run has {}.", run.turns.len())));
            }
            (None, turn) => Some((entries.partition_point(|entry| turn > Some(entry.turn.max(1))), 0)),
        };
        let first: (usize, usize) =
            first.ok_or_else(|| Error::invalid("Give the cursor as `more` gave it, such as 12.0."))?;
        answer.put("turns", &run.turns.len())?;
        answer.put(
            "first_model_call",
            &run.calls_of_kind(CallKind::Model).next().map(|(_, call)| call.call_id.as_str()),
        )?;

        let is_wanted = |entry: &Entry| !self.answers_only || matches!(entry.kind, StepKind::Prompt | StepKind::Answer);
        let wanted = entries.iter().enumerate().skip(first.0).filter(|(_, entry)| is_wanted(entry));
        let mut cursors = Vec::new();
        let steps = wanted.flat_map(|(at, entry)| {
            let pieces = pieces(&transcript, *entry, if at == first.0 { first.1 } else { 0 });
            pieces.into_iter().map(move |(byte, step)| ((at, byte), step))
        });
        let steps = steps.map(|(cursor, step)| {
            cursors.push(cursor);
            step
        });
        let shown = answer.list("steps", steps, Cut::at(PIECE_BYTES))?;
        if let Some((at, byte)) = cursors.get(shown) {
            answer.more(format!("It goes on in turn {}. Call again with cursor=\"{at}.{byte}\".", entries[*at].turn));
        }
        Ok(())
    }
}

/// An entry as steps, each with the byte of its words that it starts at.
fn pieces(transcript: &Transcript, entry: Entry, from: usize) -> Vec<(usize, Result<String>)> {
    let mut step = json!({ "turn": Some(entry.turn).filter(|turn| *turn > 0), "step": entry.kind });
    if let Some(call) = entry.call.filter(|_| entry.kind == StepKind::Call) {
        let told = transcript.call(call, PAYLOAD_BYTES).and_then(|call| {
            let fields = serde_json::to_value(call).map_err(Error::invalid)?;
            let is_plain = |key: &str, value: &serde_json::Value| {
                *value == false || key == "attempt" && *value == 1 || key == "summary"
            };
            fields
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, value)| !is_plain(key, value))
                .for_each(|(key, value)| step[key] = value.clone());
            to_json(&step)
        });
        return vec![(0, told)];
    }
    step["call_id"] = json!(entry.call.map(|call| transcript.run.call(call).call_id.as_str()));
    let (words, mut pieces) = (transcript.words(entry), Vec::new());
    let mut start = words.floor_char_boundary(from);
    while pieces.is_empty() || start < words.len() {
        let piece = start_within(&words[start..], PIECE_BYTES);
        (step["continued"], step["text"]) = (json!((start > 0).then_some(true)), json!(piece));
        pieces.push((start, to_json(&step)));
        start += piece.len();
    }
    pieces
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetCall {
    /// The run's id, or a unique start of it.
    run_id: String,
    /// The call's id, or a unique start of it.
    call_id: String,
    /// Which of the calls with this id, counted from 1. The default is the last.
    attempt: Option<usize>,
    /// Gives this one field uncut, a piece at a time: `args`, `output`, `input`, `error`, or a dotted path such as `input.0.content`.
    field: Option<String>,
    /// The byte of `field` to start at.
    #[serde(default)]
    offset: usize,
}

impl Tool for GetCall {
    const NAME: &'static str = "get_call";

    fn description() -> String {
        "Gives one call of a run with its events: a tool's arguments and result, or a model's messages, reasoning and usage. Long \
         values are cut; name one in `field` to read it whole."
            .into()
    }

    fn answer(self, api: &Api, answer: &mut Answer) -> Result<()> {
        let run_id = find_run(api, &self.run_id)?;
        let call_id = api
            .ask(FindCall { run_id: &run_id, start: &self.call_id })
            .map_err(advised("read_turns gives the ids of the calls."))?;
        let transcript = api.ask(ReadTranscript { run_id })?;
        let (call, attempts) = attempt(&transcript.run, &call_id, self.attempt)?;
        let all = transcript.run.events_of(call);
        // The start and the ending say most, so they come before whatever was logged in between.
        let ends = [transcript.run.call(call).start, transcript.run.call(call).end];
        let events =
            ends.into_iter().flatten().chain(all.iter().copied().filter(|event| !ends.contains(&Some(*event))));
        let events = events.map(|event| transcript.event(event));
        if let Some(field) = &self.field {
            for event in events {
                if let Some(value) = value_at(Json::trusted(&event?), field) {
                    return answer.piece(&value.as_str().unwrap_or(value.raw().into()), self.offset, "offset");
                }
            }
            return Err(Error::not_found(format!(
                "The call has no `{field}`. Call again without `field` to see what it has."
            )));
        }
        answer.put("call", &transcript.call(call, 0)?)?;
        answer.put("attempts", &attempts)?;
        let shown = answer.list("events", events, Cut::at(7000))?;
        if answer.is_cut() {
            answer.more("To read a value that was cut, call again with its key as `field`.");
        }
        if shown < all.len() {
            answer.more(format!(
                "For its other {} events, call search_events with a filter on call_id.",
                all.len() - shown
            ));
        }
        Ok(())
    }
}

/// The wanted one of the calls with this id, and how many there are.
fn attempt(run: &Run, call_id: &str, wanted: Option<usize>) -> Result<(CallIx, usize)> {
    let calls: Vec<CallIx> =
        (0..).zip(&run.calls).filter(|(_, call)| call.call_id == call_id).map(|(index, _)| index).collect();
    let by_number = |number: usize| {
        calls.iter().find(|&&call| run.call(call).attempt as usize == number).or(calls.get(number.wrapping_sub(1)))
    };
    let found = wanted.map_or(calls.last(), by_number);
    let found =
        found.ok_or_else(|| Error::not_found(format!("There is no such attempt: the call has {}.", calls.len())))?;
    Ok((*found, calls.len()))
}

fn value_at<'a>(event: Json<'a>, path: &str) -> Option<Json<'a>> {
    path.split('.').try_fold(event, |value, step| value.get(step).or_else(|| value.items().nth(step.parse().ok()?)))
}
