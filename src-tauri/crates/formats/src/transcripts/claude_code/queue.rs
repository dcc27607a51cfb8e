//! What is typed while the agent works waits in a queue. It leaves by `remove`, into the running turn, or by
//! `dequeue`, to come again as a line of its own. Only some versions write an attachment for the first.

use std::collections::VecDeque;

use rastro_model::Json;
use rastro_model::message::{Message, SYSTEM, USER, text_of};

use super::thread::{Line, Thread};
use crate::output::Output;
use crate::transcripts::inserted::typed_words;
use crate::transcripts::{Moment, is_true};

/// How far into the queue a message is looked for.
const NEAR: usize = 64;

#[derive(Default)]
pub struct Queue {
    waiting: VecDeque<Queued>,
    /// Those that have left for the running turn since the model last spoke.
    removed: VecDeque<Queued>,
}

struct Queued {
    id: String,
    text: String,
}

fn take(queue: &mut VecDeque<Queued>, text: &str) -> Option<Queued> {
    queue.remove(queue.iter().take(NEAR).position(|queued| queued.text.trim() == text.trim())?)
}

impl Thread {
    pub(super) fn queue_operation(&mut self, Line { id, frame, moment }: Line<'_>, out: &mut Output<'_>) {
        let text = frame.get("content").map(text_of).unwrap_or_default();
        let operation = frame.text("operation").unwrap_or_default();
        if operation == "enqueue" {
            let words = typed_words(&text);
            let is_command = words.starts_with('/') && !words.contains(char::is_whitespace);
            if self.is_working() && !words.is_empty() && !is_command {
                self.conversation.queue(id, words, moment, out);
            }
            return self.queue.waiting.push_back(Queued { id: id.into(), text });
        }
        let Some(queued) = take(&mut self.queue.waiting, &text).or_else(|| self.queue.waiting.pop_front()) else {
            return;
        };
        if operation == "remove" {
            self.queue.removed.push_back(queued);
        } else {
            out.retract(&self.conversation.run_id, &queued.id);
        }
    }

    pub(super) fn queued_command(&mut self, line: Line<'_>, out: &mut Output<'_>) {
        let attachment = line.frame.get("attachment").unwrap_or(Json::NULL);
        let message = Message::of(USER, attachment.get("prompt").unwrap_or(Json::NULL));
        if is_true(attachment.get("isMeta")) || attachment.text("commandMode").is_some_and(|mode| mode != "prompt") {
            self.notice(&message.text(), line.moment, out);
            self.leave_queue(&message.text(), out);
            self.conversation.tell(Message { role: SYSTEM.into(), ..message }, None);
        } else if self.has_stopped() {
            self.leave_queue(&message.text(), out);
            self.conversation.hear(line.id, message, line.moment, out);
        } else {
            self.steer(line.id, message, line.moment, out);
        }
    }

    /// The person's words reach the model within the running turn.
    pub(super) fn steer(&mut self, id: &str, message: Message, moment: Moment, out: &mut Output<'_>) {
        let text = message.text();
        self.leave_queue(&text, out);
        match typed_words(&text) {
            "" => self.conversation.tell(Message { role: SYSTEM.into(), ..message }, None),
            words => {
                self.conversation.queue(id, words, moment, out);
                self.conversation.pass_on(message, None);
            }
        }
    }

    /// A line of its own now holds this text.
    pub(super) fn leave_queue(&mut self, text: &str, out: &mut Output<'_>) {
        if let Some(queued) = take(&mut self.queue.removed, text) {
            out.retract(&self.conversation.run_id, &queued.id);
        } else if let Some(queued) = self.queue.waiting.iter().take(NEAR).find(|queued| queued.text == text) {
            out.retract(&self.conversation.run_id, &queued.id);
        }
    }

    /// Gives the next model call what left the queue and has no line of its own.
    pub(super) fn deliver_removed(&mut self, moment: Moment, out: &mut Output<'_>) {
        for Queued { text, .. } in std::mem::take(&mut self.queue.removed) {
            self.notice(&text, moment, out);
            if !text.starts_with('/') {
                self.conversation
                    .tell(Message::new(if typed_words(&text).is_empty() { SYSTEM } else { USER }, text), None);
            }
        }
    }
}
