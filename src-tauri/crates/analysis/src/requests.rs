//! What the person had asked for when a call was made. The patterns are English.

use std::sync::LazyLock;

use rastro_model::{CallIx, EventIx, EventType, Run};
use regex::Regex;

use crate::pattern::pattern;
use crate::turns::Point;

/// A wish is taken to hold for this many of the person's later messages.
const MESSAGES_IN_MIND: usize = 3;

static ASSENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^\W*(y|yes|yeah|yep|ok|okay|sure|go\ ahead|do\ it|please\ do|proceed|sounds\ good|let['’]?s\ do)\b")
});

static FORBIDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(\b(not|never|no|avoid|without|stop)|n['’]?t)\b[^.,;!?\n]{0,24}$"));

/// The person's messages, in order. A yes stands for the proposal that it answers.
pub(crate) struct Requests<'a> {
    run: &'a Run,
    messages: Vec<(EventIx, &'a str)>,
}

impl<'a> Requests<'a> {
    pub fn of(run: &'a Run) -> Self {
        let mut messages = Vec::new();
        for turn in &run.turns {
            let Some(prompt) = run.prompt_of(turn) else { continue };
            let proposal = run
                .turn(turn.number - 1)
                .and_then(|earlier| run.answer_of(earlier))
                .filter(|_| ASSENT.is_match(prompt));
            messages.extend(proposal.into_iter().chain([prompt]).map(|words| (turn.events.start, words)));
        }
        let queued = run.events_of_type(EventType::Other).filter_map(|(index, event)| Some((index, event.said()?)));
        messages.extend(queued.filter(|&(index, _)| Point::of(run, index) == Some(Point::Queued)));
        messages.sort_by_key(|&(event, _)| event);
        Self { run, messages }
    }

    /// The first message, which sets the task, and the last few before the call.
    pub fn before(&self, call: CallIx) -> impl Iterator<Item = &'a str> {
        let earlier =
            &self.messages[..self.messages.partition_point(|&(event, _)| event <= self.run.call(call).begins())];
        earlier.iter().rev().take(MESSAGES_IN_MIND).chain(earlier.first()).map(|&(_, words)| words)
    }
}

/// Whether the words ask for something, and do not forbid it.
pub(crate) fn wants(words: &str, request: &Regex) -> bool {
    let lead_in = |start: usize| &words[words.floor_char_boundary(start.saturating_sub(40))..start];
    request.find_iter(words).any(|found| !FORBIDS.is_match(lead_in(found.start())))
}
