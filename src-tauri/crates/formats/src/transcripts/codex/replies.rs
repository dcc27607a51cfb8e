//! Finds the model calls of a rollout, from its items and its running count of tokens.

use rastro_model::message::{Picture, PictureSource, text_of};
use rastro_model::{Json, Timestamp};

use super::{Rollout, tools};
use crate::output::Output;
use crate::transcripts::conversation::Reply;
use crate::transcripts::{Moment, ToolResult};
use crate::usage::Usage;

/// Lines written within this many milliseconds of each other were written at once.
const BURST_MS: i64 = 50;

#[derive(Default)]
pub struct Replies {
    pub model: Option<String>,
    pub provider: Option<String>,
    pub service_tier: Option<&'static str>,
    pub count: u64,
    /// The running count, once one was seen.
    pub total: Option<Usage>,
    /// What the model has been sent since the latest reply, and when.
    pub sent: Option<(Sent, Timestamp)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sent {
    Prompt,
    Result,
}

impl Replies {
    /// The usage of one call, if this record moves the running count.
    pub fn take_total(&mut self, payload: Json<'_>) -> Option<Usage> {
        let total = Usage::read(payload.path(&["info", "total_token_usage"])?);
        let before = self.total.replace(total).unwrap_or_default();
        let usage = payload.path(&["info", "last_token_usage"]).map_or(total.since(before), Usage::read);
        let has_moved = total != before && total.has_tokens() && usage.has_tokens();
        has_moved.then_some(Usage { service_tier: self.service_tier, ..usage })
    }
}

impl Rollout {
    /// The model call that a record belongs to.
    fn reply(&mut self, is_new: bool, moment: Moment, out: &mut Output<'_>) -> &mut Reply {
        if is_new {
            (self.replies.count, self.replies.sent) = (self.replies.count + 1, None);
        }
        let id = self.reply_id(self.replies.count);
        let reply = self.conversation.reply(&id, self.replies.model.clone(), moment, out);
        reply.response.provider.clone_from(&self.replies.provider);
        reply
    }

    fn is_counted(&self) -> Option<bool> {
        self.conversation.reply.as_ref().map(|reply| reply.response.usage.has_tokens())
    }

    /// Some versions write the count before the items of its call, and some after.
    pub(super) fn count(&mut self, payload: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let Some(usage) = self.replies.take_total(payload) else { return };
        let is_new = self.is_counted() != Some(false);
        let is_running = is_new || self.replies.sent.is_none();
        // A call that says nothing, such as a compaction, leaves the last answer standing.
        let answer = self.conversation.answer.clone();
        let reply = self.reply(is_new, moment, out);
        reply.response.usage = usage;
        if is_running && reply.response.message.tool_calls().next().is_none() {
            reply.end = moment;
        }
        self.conversation.answer = answer;
    }

    pub(super) fn model_item(&mut self, word: &str, item: Json<'_>, moment: Moment, out: &mut Output<'_>) {
        let is_call = word.ends_with("_call");
        let is_new = match (self.is_counted(), self.replies.sent) {
            (None, _) | (_, Some((Sent::Prompt, _))) => true,
            // Results may come between the calls of one reply.
            (Some(is_counted), Some((Sent::Result, at))) => {
                !is_call || moment.at.millis_since(at) > BURST_MS && (is_counted || self.replies.total.is_none())
            }
            (Some(_), None) => false,
        };
        let Reply { id, response, end, .. } = self.reply(is_new, moment, out);
        // Where the count came first, the items were written only after their tools had run.
        if !response.usage.has_tokens() {
            *end = moment;
        }
        let text = |key| item.get(key).map(text_of).unwrap_or_default();
        if is_call {
            let (call, start) = (tools::call(word, item), Moment { at: end.at, ..moment });
            let call_id = call.id.clone().unwrap_or_else(|| format!("{id}-{}", response.message.tool_calls().count()));
            response.message.call(call.clone());
            self.conversation.request_tool(&call_id, call, start, out);
            if matches!(word, "web_search_call" | "image_generation_call") {
                let drawn = item.text("result").map(|data| PictureSource::Inline(data.into()));
                let pictures = drawn.map(|source| Picture { media_type: Some("image/png".into()), source });
                let result = ToolResult { pictures: pictures.into_iter().collect(), ..ToolResult::default() };
                self.conversation.end_tool(&call_id, result, moment, out);
            }
        } else if word == "reasoning" {
            response.message.think(&text("summary"));
            response.message.think(&text("content"));
        } else {
            response.message.say(&text("content"));
            self.conversation.answer =
                Some(text("content")).filter(|_| item.text("phase").as_deref() != Some("commentary"));
        }
    }
}
