//! A turn: a person's message, and all that the agent did until the next.

use std::ops::Range;

use crate::{CallIx, EventIx, Run, Timestamp};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    /// From 1 in its run.
    pub number: u32,
    /// A sub-agent that it started may go on after these.
    pub events: Range<EventIx>,
    /// The event that holds the person's words.
    pub prompt: Option<EventIx>,
    /// The event that holds the agent's last words to the person.
    pub answer: Option<EventIx>,
    /// The model call that said them.
    pub answer_call: Option<CallIx>,
    /// Those words ended its work: no tool was called after them, and the turn did not break off.
    pub concluded: bool,
    pub interrupted: bool,
    /// Absent for a format that records no times.
    pub started_at: Option<Timestamp>,
    /// Without the wait for the next message.
    pub duration_ms: Option<i64>,
    pub model_calls: u32,
    pub tool_calls: u32,
    pub failed_tool_calls: u32,
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u32,
    /// The largest input of the main agent.
    pub context_tokens: Option<u64>,
    pub compactions: u32,
    pub files_changed: u32,
}

/// Where a call stands in the conversation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CallPosition {
    /// Its turn's number, or 0 before the first.
    pub turn: u32,
    /// It is the work of a sub-agent, or of a tool that calls a model.
    pub is_delegated: bool,
}

impl Run {
    pub fn turn(&self, number: u32) -> Option<&Turn> {
        self.turns.get(number.checked_sub(1)? as usize)
    }

    pub fn turn_of(&self, call: CallIx) -> Option<&Turn> {
        self.turn(self.positions.get(call as usize)?.turn)
    }

    pub fn turn_at(&self, event: EventIx) -> Option<&Turn> {
        self.turn(self.turns.partition_point(|turn| turn.events.start <= event) as u32)
    }

    pub fn is_delegated(&self, call: CallIx) -> bool {
        self.positions.get(call as usize).is_some_and(|position| position.is_delegated)
    }

    pub fn prompt_of(&self, turn: &Turn) -> Option<&str> {
        self.event(turn.prompt?).said()
    }

    pub fn answer_of(&self, turn: &Turn) -> Option<&str> {
        self.event(turn.answer?).said()
    }
}
