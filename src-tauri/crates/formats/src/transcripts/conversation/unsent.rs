//! Messages on their way to the model. They become the `input` of its next call, which a log may end without.

use rastro_model::message::Message;

use super::Conversation;
use crate::builder::EventBuilder;
use crate::output::Output;
use crate::transcripts::Moment;

#[derive(Default)]
pub struct Unsent {
    messages: Vec<Message>,
    /// The positions and lines of those that no event holds as yet.
    unrecorded: Vec<(usize, u64)>,
    /// The event that holds them meanwhile.
    given: Option<EventBuilder>,
}

impl Conversation {
    /// A message to the model that starts no turn.
    pub fn tell(&mut self, message: Message, moment: Option<Moment>) {
        if !message.is_empty() {
            self.unsent.unrecorded.push((self.unsent.messages.len(), moment.unwrap_or(self.last).line));
        }
        self.pass_on(message, moment);
    }

    /// Like [`Conversation::tell`], for words that an event of their own holds too.
    pub fn pass_on(&mut self, message: Message, moment: Option<Moment>) {
        if !message.is_empty() {
            self.unsent.messages.push(message);
            self.ready = moment.or(self.ready);
        }
    }

    pub(super) fn take_unsent(&mut self, out: &mut Output<'_>) -> Vec<Message> {
        // An earlier reading of the log may have ended here.
        self.unsent_id().iter().for_each(|id| out.retract(&self.run_id, id));
        std::mem::take(&mut self.unsent).messages
    }

    fn unsent_id(&self) -> Option<String> {
        let first = self.first.filter(|_| !self.unsent.unrecorded.is_empty())?;
        let before = self.reply.as_ref().map(|reply| &reply.id).or(self.agent_call.as_ref());
        Some(format!("{}:unsent", before.cloned().unwrap_or_else(|| first.at.millis().to_string())))
    }

    /// Keeps what no model call has taken, such as a last notice that a limit was reached.
    pub(super) fn give_unsent(&mut self, out: &mut Output<'_>) {
        let Unsent { messages, unrecorded, given } = &self.unsent;
        let (Some(id), Some(&(_, line))) = (self.unsent_id(), unrecorded.first()) else { return };
        let event = EventBuilder::new(id, "log.line", self.last.at, line)
            .with("parent_id", &self.agent_call)
            .with("kind", "unsent")
            .with("input", unrecorded.iter().map(|&(position, _)| &messages[position]).collect::<Vec<_>>());
        if given.as_ref() != Some(&event) {
            self.give(event.clone(), out);
            self.unsent.given = Some(event);
        }
    }
}
