//! Turns what was said and done into calls. A model call is given only the messages that are new to it.

mod bounds;
mod replies;
mod tools;
mod unsent;

use foldhash::HashMap;
use rastro_model::message::{Message, SYSTEM};
use rastro_model::object::Object;
use rastro_model::{Json, Timestamp};

pub use self::bounds::{About, Outcome};
pub use self::replies::{Reply, Response};
use self::tools::Tools;
use self::unsent::Unsent;
use super::{Ending, Moment, inserted};
use crate::builder::EventBuilder;
use crate::output::Output;

/// In a log with no times, each event comes so long after the last. Exports print no finer time.
pub const TICK_NANOS: i64 = 1_000_000;

#[derive(Default)]
pub struct Conversation {
    pub run_id: String,
    /// For a sub-agent: its call, which encloses all of this.
    pub agent_call: Option<String>,
    /// The program or sub-agent. It names the run until something better does.
    pub agent_name: String,
    pub about: About,
    pub relatives: Relatives,
    pub is_untimed: bool,
    /// The agent's last words, if nothing has happened since that it must react to.
    pub answer: Option<String>,
    /// How it ended, if the log says so and nothing has happened since.
    pub outcome: Option<Outcome>,
    pub reply: Option<Reply>,
    pub tools: Tools,
    /// The tools that the next model calls are offered, as `{name, parameters}`.
    pub declared_tools: Vec<Object>,
    first: Option<Moment>,
    task: Option<String>,
    last: Moment,
    clock: Timestamp,
    /// When the next request to the model could have been sent.
    ready: Option<Moment>,
    unsent: Unsent,
    /// Lines of unknown kinds that came before anything with a time.
    unplaced: Vec<(String, String, u64)>,
    /// The run's and the agent's own events, as they were last given out.
    given: HashMap<String, Option<EventBuilder>>,
}

/// What other files have to do with a conversation's events.
#[derive(Clone, Default)]
pub struct Relatives {
    /// Runs that may hold a copy of its calls, which they must give up.
    pub copies: Vec<String>,
    /// Other files hold an earlier or a later part of its run.
    pub has_earlier_part: bool,
    pub has_later_part: bool,
}

impl Conversation {
    pub fn new(run_id: &str, agent_call: Option<String>, agent_name: &str) -> Self {
        Self { run_id: run_id.into(), agent_call, agent_name: agent_name.into(), ..Self::default() }
    }

    /// For a document, whose first time is known before it is told. Without one, it is a log with no times.
    pub fn start_clock(&mut self, first_time: Option<Timestamp>) -> Timestamp {
        self.is_untimed = first_time.is_none();
        self.moment(first_time, 0).at
    }

    /// The moment of a record. One with no time comes just after the last, which keeps the order.
    pub fn moment(&mut self, at: Option<Timestamp>, line: u64) -> Moment {
        let tick = if self.is_untimed { TICK_NANOS } else { 1 };
        let next = Timestamp::from_nanos(self.clock.max(self.last.at).nanos().saturating_add(tick));
        self.clock = at.filter(|_| !self.is_untimed).unwrap_or(next);
        Moment { at: self.clock, line }
    }

    pub fn has_begun(&self) -> bool {
        self.first.is_some()
    }

    /// When the latest thing happened.
    pub fn last_time(&self) -> Option<Timestamp> {
        self.first.map(|_| self.last.at)
    }

    fn pass(&mut self, moment: Moment) {
        self.first.get_or_insert(moment);
        if moment.at >= self.last.at {
            self.last = moment;
        }
    }

    fn marked(&self, event: EventBuilder) -> EventBuilder {
        event.with("untimed", self.is_untimed.then_some(true))
    }

    fn give(&self, event: EventBuilder, out: &mut Output<'_>) {
        out.count_record();
        self.take_from_others(&event.id, out);
        out.translated(&self.run_id, &self.marked(event));
    }

    fn take_from_others(&self, event_id: &str, out: &mut Output<'_>) {
        self.relatives.copies.iter().for_each(|run_id| out.retract(run_id, event_id));
    }

    fn open(&self, call_id: &str, event_type: &str, moment: Moment) -> EventBuilder {
        EventBuilder::start(call_id, event_type, moment.at, moment.line).with("parent_id", &self.agent_call)
    }

    /// A message in the person's name. It is a prompt if anything in it is not the program's own.
    pub fn hear(&mut self, id: &str, message: Message, moment: Moment, out: &mut Output<'_>) {
        match inserted::typed_words(&message.text()) {
            "" => self.tell(Message { role: SYSTEM.into(), ..message }, Some(moment)),
            words => self.prompt(id, words, message, moment, out),
        }
    }

    /// The person's words, and the message that took them to the model. The time since the agent last did something
    /// was theirs.
    pub fn prompt(&mut self, id: &str, words: &str, message: Message, moment: Moment, out: &mut Output<'_>) {
        out.count_record();
        self.give_reply(out);
        let has_worked = self.reply.is_some() || self.task.is_some() || self.relatives.has_earlier_part;
        if self.agent_call.is_some() {
            self.task.get_or_insert_with(|| words.into());
        } else if has_worked {
            let since = Moment { at: self.first.map_or(moment.at, |_| self.last.at.min(moment.at)), ..moment };
            self.give(self.open(id, "user.requested", since), out);
            self.give(EventBuilder::end(id, "user.replied", moment.at, moment.line).with("input", words), out);
        } else {
            self.task = Some(words.into());
        }
        self.pass(moment);
        (self.answer, self.outcome) = (None, None);
        if self.given.is_empty() {
            self.give_bounds(out);
        }
        self.pass_on(message, Some(moment));
    }

    /// What the person typed while the agent worked. It starts no turn.
    pub fn queue(&mut self, id: &str, words: &str, moment: Moment, out: &mut Output<'_>) {
        let event = EventBuilder::new(id, "message.queued", moment.at, moment.line);
        self.give(event.with("parent_id", &self.agent_call).with("input", words), out);
    }

    /// The next request to the model is not sent before this.
    pub fn be_ready(&mut self, moment: Moment) {
        self.ready = Some(moment);
        if self.first.is_some() {
            self.pass(moment);
        }
    }

    /// The person stopped the agent, and with it the tools that it was running.
    pub fn interrupt(&mut self, id: &str, moment: Moment, out: &mut Output<'_>) {
        self.end_open_tools(Ending::Cancelled, moment, out);
        self.answer = None;
        self.note(id, "turn.interrupted", Object::default(), moment, out);
    }

    /// The turn ended in an error, so the words before it are no answer.
    pub fn fail(&mut self, id: &str, error: &str, moment: Moment, out: &mut Output<'_>) {
        self.note(id, "turn.failed", Object::default().with("message", error), moment, out);
        (self.answer, self.outcome) = (None, Some(Outcome::Failed(error.into())));
    }

    pub fn compact(&mut self, id: &str, tokens_before: Option<Json<'_>>, moment: Moment, out: &mut Output<'_>) {
        let fields = Object::default().with("tokens_before", tokens_before.and_then(Json::as_u64));
        self.note(id, "context.compacted", fields, moment, out);
    }

    /// A point on the timeline.
    pub fn note(&mut self, id: &str, event_type: &str, fields: Object, moment: Moment, out: &mut Output<'_>) {
        self.give_reply(out);
        self.pass(moment);
        let event = EventBuilder::new(id, event_type, moment.at, moment.line).with("parent_id", &self.agent_call);
        self.give(fields.json().entries().fold(event, |event, (key, value)| event.with(&key, value)), out);
    }

    /// Keeps a record that says nothing that Rastro knows, so that it can be searched. It takes the time of the last
    /// thing that happened, and so makes no run longer.
    pub fn keep(&mut self, kind: &str, record: Json<'_>, line: u64, out: &mut Output<'_>) {
        if self.first.is_none() {
            return self.unplaced.push((kind.into(), record.raw().into(), line));
        }
        let event = EventBuilder::new(format!("line-{:016x}", record.fingerprint()), "log.line", self.last.at, line);
        self.give(event.with("parent_id", &self.agent_call).with("kind", kind).with("meta", record), out);
    }

    /// Gives out a conversation that is whole. A call that hands in the answer gets no result.
    pub fn close(mut self, out: &mut Output<'_>) {
        if self.answer.is_some() || self.outcome.is_some() {
            let ending = if self.answer.is_some() { Ending::Succeeded } else { Ending::Unknown };
            self.end_open_tools(ending, self.last, out);
        }
        self.flush(out);
    }

    pub fn flush(&mut self, out: &mut Output<'_>) {
        self.give_reply(out);
        if let Some(first) = self.first {
            let last = std::mem::replace(&mut self.last, first);
            for (kind, record, line) in std::mem::take(&mut self.unplaced) {
                self.keep(&kind, Json::trusted(&record), line, out);
            }
            self.last = last;
        }
        self.give_unsent(out);
        self.give_bounds(out);
    }
}
