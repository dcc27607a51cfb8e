//! A run as a list of steps to read: who said what, and which calls were made in between.

use std::borrow::Cow;
use std::sync::Arc;

use rastro_analysis::{Point, call_summary};
use rastro_engine::{OpenRun, Outgoing, Result};
use rastro_model::{CallIx, CallKind, CallStatus, CheckKind, CheckResult, EventIx, Json, Run};
use serde::Serialize;

const NAME_BYTES: usize = 200;

pub struct Transcript {
    pub run: Arc<OpenRun>,
    /// In time order. They hold no text, so that a long run costs little until its steps are read.
    pub entries: Vec<Entry>,
    /// Text is masked before it is cut, since half a secret no longer looks like one.
    outgoing: Outgoing,
    drops_prompts: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// 0 before the first turn, and in a run that has none.
    pub turn: u32,
    pub kind: StepKind,
    pub event: EventIx,
    pub call: Option<CallIx>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Prompt,
    /// What the agent said before its answer.
    Remark,
    Answer,
    TypedMeanwhile,
    Interrupted,
    TurnFailed,
    ContextCompacted,
    Call,
}

#[derive(Debug, Serialize)]
pub struct CallStep {
    pub call_id: String,
    pub attempt: u32,
    pub kind: CallKind,
    pub name: String,
    pub summary: Option<String>,
    pub status: CallStatus,
    pub went_wrong: bool,
    pub duration_ms: Option<i64>,
    pub check: Option<CheckKind>,
    pub check_result: Option<CheckResult>,
    pub by_subagent: bool,
    pub args: Option<String>,
    pub result: Option<String>,
}

impl Transcript {
    pub(crate) fn of(run: Arc<OpenRun>, outgoing: Outgoing, drops_prompts: bool) -> Self {
        let entry = |event: EventIx| {
            let (turn, call) = (run.turn_at(event), run.call_of[event as usize]);
            let (kind, call) = match turn {
                Some(turn) if turn.prompt == Some(event) => (StepKind::Prompt, None),
                Some(turn) if turn.answer == Some(event) => (StepKind::Answer, turn.answer_call),
                _ => (kind_of(&run, event)?, call),
            };
            // A run's output may repeat its last reply, which is then told once.
            let is_repeated = kind == StepKind::Remark && turn.is_some_and(|turn| turn.answer_call == call);
            (!is_repeated).then_some(Entry { turn: turn.map_or(0, |turn| turn.number), kind, event, call })
        };
        Self { entries: (0..run.events.len() as EventIx).filter_map(entry).collect(), run, outgoing, drops_prompts }
    }

    /// What was said, for any entry but a call.
    pub fn words(&self, entry: Entry) -> Cow<'_, str> {
        match self.run.event(entry.event).said() {
            Some(_) if self.drops_prompts => "[left out]".into(),
            said => self.outgoing.text(said.unwrap_or_default()),
        }
    }

    /// A whole event, as JSON.
    pub fn event(&self, event: EventIx) -> Result<String> {
        Ok(self.outgoing.event(&self.run.json(event)?).into_owned())
    }

    /// A call in one line.
    pub fn summary(&self, call: CallIx) -> Option<String> {
        call_summary(&self.run, call).filter(|_| !self.drops_prompts || self.run.call(call).kind == CallKind::Tool)
    }

    /// Its arguments and its result are each cut to about `bytes`.
    pub fn call(&self, index: CallIx, bytes: usize) -> Result<CallStep> {
        let (run, call) = (&self.run, self.run.call(index));
        let payload = |event: Option<EventIx>, keys: &[&str]| -> Result<_> {
            let Some(json) = event.filter(|_| bytes > 0).map(|event| self.event(event)).transpose()? else {
                return Ok(None);
            };
            let values = keys.iter().filter_map(|key| Json::trusted(&json).get(key)).map(readable);
            Ok(Some(cut(&values.collect::<Vec<_>>().join("\n"), bytes)).filter(|text| !text.is_empty()))
        };
        let asked: &[&str] = if call.kind == CallKind::Model { &[] } else { &["args", "scope", "input"] };
        Ok(CallStep {
            call_id: cut(&call.call_id, NAME_BYTES),
            attempt: call.attempt,
            kind: call.kind,
            name: cut(call.label(), NAME_BYTES),
            summary: self.summary(index),
            status: call.status,
            went_wrong: call.went_wrong,
            duration_ms: run.row.duration_ms.map(|_| call.duration_ms()),
            check: run.check_of(index).map(|check| check.kind),
            check_result: run.check_of(index).map(|check| check.result),
            by_subagent: run.is_delegated(index),
            args: payload(call.start.or(call.end), asked)?,
            result: payload(call.end, &["error_class", "error", "decision", "reason", "output"])?,
        })
    }
}

fn kind_of(run: &Run, event: EventIx) -> Option<StepKind> {
    if let Some(point) = Point::of(run, event) {
        return Some(match point {
            Point::Queued => StepKind::TypedMeanwhile,
            Point::Interrupted => StepKind::Interrupted,
            Point::Failed => StepKind::TurnFailed,
            Point::Compacted => StepKind::ContextCompacted,
        });
    }
    let index = run.call_of[event as usize]?;
    let call = run.call(index);
    let is_worth_a_step = match call.kind {
        CallKind::Tool | CallKind::Agent | CallKind::Approval | CallKind::Auth => true,
        CallKind::Model | CallKind::Node | CallKind::Span | CallKind::User => call.went_wrong,
    };
    let speaks = || run.event(event).said().is_some_and(|words| !words.is_empty()) && !run.is_delegated(index);
    if is_worth_a_step {
        (call.start.or(call.end) == Some(event)).then_some(StepKind::Call)
    } else {
        (call.kind == CallKind::Model && call.end == Some(event) && speaks()).then_some(StepKind::Remark)
    }
}

/// A text as it is, and an object as a line for each key, so that commands and outputs need no unescaping.
fn readable(value: Json<'_>) -> String {
    let plain = |value: Json<'_>| value.as_str().unwrap_or(value.raw().into()).into_owned();
    if !value.is_object() {
        return if value.is_null() { String::new() } else { plain(value) };
    }
    value.entries().map(|(key, value)| format!("{key}: {}", plain(value))).collect::<Vec<_>>().join("\n")
}

/// The start and the end of a long text, around a note of how much is missing. Errors tend to be at the end.
pub fn cut(text: &str, bytes: usize) -> String {
    // The note would take up what a smaller cut saves.
    if text.len() <= bytes + 40 {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(bytes - bytes / 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - bytes / 3)..];
    format!("{head} [… {} bytes left out …] {tail}", text.len() - head.len() - tail.len())
}
