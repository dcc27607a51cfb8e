//! The logs of Inspect, in which each sample of each epoch is a run. A `.eval` archive is read into the same form.

use foldhash::{HashMap, HashSet};
use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message, SYSTEM, ToolCall, USER, text_of};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};

use super::{About, Conversation, Ending, Moment, Outcome, Response, Seen, ToolResult, stated_cost, time};
use crate::format::{Format, Growth};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::required_id;
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "inspect",
    title: "Inspect",
    recognises: |frame| {
        frame.get("eval").is_some_and(|eval| eval.get("task").is_some() && eval.get("run_id").is_some())
    },
    lists: &["samples"],
    growth: Growth::Rewritten,
    start: || Box::new(record),
};

/// Kinds of event that only repeat the sample, or hold its state.
const BOOKKEEPING: &[&str] = &["sample_init", "span_begin", "span_end", "state", "step", "store"];

fn record(frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
    let eval = frame.get("eval").ok_or("the record has no `eval`")?;
    for sample in items_of(frame.json, "samples") {
        match Sample::new(eval, sample) {
            Ok(reading) => reading.tell(sample, frame, out),
            Err(cause) => out.skipped(frame.line_of(sample), &cause),
        }
    }
    Ok(())
}

struct Sample<'a> {
    conversation: Conversation,
    attachments: HashMap<String, Json<'a>>,
    /// The messages that `input_refs` points into. Each is taken when it is first sent.
    pool: Vec<Option<Json<'a>>>,
    sent: Seen,
    /// The spans in which the sample is scored. A grader's requests are no part of the conversation.
    scoring: HashSet<String>,
}

impl<'a> Sample<'a> {
    fn new(eval: Json<'_>, sample: Json<'a>) -> Result<Self, String> {
        let (id, epoch) = (required_id("id", sample.get("id"))?, sample.text("epoch").unwrap_or("1".into()));
        let task = eval.text("task").unwrap_or_default();
        let eval_id = owned_text(first_of(eval, &["eval_id", "task_id", "run_id"])).unwrap_or_default();
        let mut conversation = Conversation::new(&format!("{task}-{id}-{epoch}-{eval_id}"), None, FORMAT.title);
        let mut scores = Object::default();
        for (scorer, value) in sample
            .get("scores")
            .into_iter()
            .flat_map(Json::entries)
            .filter_map(|(scorer, score)| Some((scorer, score.get("value")?)))
        {
            value.entries().for_each(|(part, value)| scores.set(&format!("{scorer}_{part}"), value));
            scores.set(&scorer, Some(value).filter(|value| !value.is_object()));
        }
        let labels = Object::default().with("task", &task).with("eval", eval_id).with("sample", sample.get("id"));
        conversation.about = About {
            title: Some(task.into()),
            version: owned_text(eval.path(&["packages", "inspect_ai"])),
            labels: labels.with("epoch", sample.get("epoch")),
            scores,
            meta: Object::default().with("target", sample.get("target")).with("metadata", sample.get("metadata")),
            ..About::of(FORMAT.title, None)
        };
        let attachments = sample.get("attachments").into_iter().flat_map(Json::entries);
        let attachments = attachments.map(|(hash, content)| (hash.into_owned(), content)).collect();
        let pool = sample.path(&["events_data", "messages"]).into_iter().flat_map(Json::items).map(Some).collect();
        Ok(Self { conversation, attachments, pool, sent: Seen::default(), scoring: HashSet::default() })
    }

    fn tell(mut self, sample: Json<'a>, frame: &Frame<'_>, out: &mut Output<'_>) {
        let line = frame.line_of(sample);
        let events = sample.get("events").or(sample.path(&["transcript", "events"])).unwrap_or(Json::NULL);
        for (index, event) in events.items().enumerate() {
            self.event(&format!("event-{index}"), event, frame.line_of(event), out);
        }
        if !self.conversation.has_begun() {
            let began = time(sample.get("started_at")).or_else(|| time(events.items().next()?.get("timestamp")));
            let moment = Moment { at: self.conversation.start_clock(began), line };
            let input = sample.get("input").unwrap_or(Json::NULL);
            self.conversation.hear("prompt", Message::of(USER, input), moment, out);
        }
        let error = sample.path(&["error", "message"]).map(text_of);
        self.conversation.outcome = Some(error.map_or(Outcome::Ended, Outcome::Failed));
        self.conversation.close(out);
    }

    fn event(&mut self, id: &str, event: Json<'a>, line: u64, out: &mut Output<'_>) {
        let kind = event.text("event").unwrap_or_default();
        let start = self.conversation.moment(time(event.get("timestamp")), line);
        let end = Moment { at: time(event.get("completed")).unwrap_or(start.at), line };
        let is_scoring = first_of(event, &["parent_id", "span_id"])
            .and_then(Json::as_str)
            .is_some_and(|span| self.scoring.contains(&*span));
        match &*kind {
            "span_begin" if is_scoring || matches!(event.text("type").as_deref(), Some("scorer" | "scorers")) => {
                self.scoring.extend(owned_text(event.get("id")));
            }
            "model" if is_scoring => {
                let response = self.response(event);
                self.conversation.consult(id, "scorer", &response, end, out);
            }
            "model" => {
                self.send(id, event, start, out);
                self.conversation.declare_tools(event.get("tools"));
                self.conversation.be_ready(start);
                let response = self.response(event);
                self.conversation.respond(id, response, end, out);
            }
            "tool" => {
                let call = self.tool_call(event);
                let call_id = call.id.clone().unwrap_or(id.into());
                self.conversation.request_tool(&call_id, call, start, out);
                // Early versions keep the events of a tool inside its own.
                for (index, inner) in items_of(event, "events").enumerate() {
                    self.event(&format!("{id}-{index}"), inner, line, out);
                }
                let text = event.path(&["error", "message"]).or(event.get("result")).map(|text| self.resolved(text));
                let ending = match event.get("error").map(|error| error.text("type").unwrap_or_default()).as_deref() {
                    Some("approval") => Ending::Denied,
                    Some("cancelled") => Ending::Cancelled,
                    error => Ending::failed_if(error.is_some()),
                };
                let result = ToolResult::of(text.as_deref().map(Json::trusted)).ended(ending);
                self.conversation.end_tool(&call_id, result, end, out);
            }
            "compaction" => self.conversation.compact(id, event.get("tokens_before"), start, out),
            kind if BOOKKEEPING.contains(&kind) => {}
            kind => self.conversation.keep(kind, Json::trusted(&self.resolved(event)), line, out),
        }
    }

    /// Tells the messages of a request that no earlier one had.
    fn send(&mut self, id: &str, event: Json<'a>, moment: Moment, out: &mut Output<'_>) {
        let mut messages: Vec<_> = items_of(event, "input").collect();
        for range in items_of(event, "input_refs") {
            let mut bounds = range.items().map(|bound| bound.as_u64().unwrap_or(0) as usize);
            let (from, to) = (bounds.next().unwrap_or(0), bounds.next().unwrap_or(0));
            messages.extend(self.pool.get_mut(from..to).into_iter().flatten().filter_map(Option::take));
        }
        messages.retain(|message| self.sent.is_new(message.get("id").unwrap_or(*message).raw()));
        let is_first = self.conversation.reply.is_none();
        let is_persons = |message: &Json<'_>| {
            message.text("role").as_deref() == Some(USER)
                && (is_first || message.text("source").as_deref() == Some("operator"))
        };
        // The messages before the last are examples.
        let prompt = messages.iter().rposition(is_persons);
        for (place, message) in messages.into_iter().enumerate() {
            let (role, content) = (
                message.text("role").unwrap_or(SYSTEM.into()),
                self.resolved(message.get("content").unwrap_or(Json::NULL)),
            );
            let message = Message::of(&role, Json::trusted(&content));
            if Some(place) == prompt {
                self.conversation.hear(&format!("{id}-prompt"), message, moment, out);
            } else if is_first || matches!(&*role, USER | SYSTEM) {
                self.conversation.tell(message, Some(moment));
            }
        }
    }

    fn response(&self, event: Json<'_>) -> Response {
        let output = event.get("output").unwrap_or(Json::NULL);
        let choice = items_of(output, "choices").next().unwrap_or(Json::NULL);
        let said = choice.get("message").unwrap_or(Json::NULL);
        let mut message =
            Message::of(ASSISTANT, Json::trusted(&self.resolved(said.get("content").unwrap_or(Json::NULL))));
        items_of(said, "tool_calls").for_each(|call| message.call(self.tool_call(call)));
        let asked = event.text("model").unwrap_or_default();
        let (provider, name) = asked.split_once('/').unwrap_or(("", &asked));
        // An answer from Inspect's own cache repeats the usage of a request that was paid for before.
        let is_cached = event.text("cache").as_deref() == Some("read");
        Response {
            model: owned_text(output.get("model")).filter(|model| *model != asked).or(Some(name.into())),
            provider: Some(provider.into()).filter(|_| !provider.is_empty()),
            message,
            usage: output.get("usage").map(Usage::read).unwrap_or_default(),
            cost_usd: if is_cached { Some(0.0) } else { stated_cost(output.path(&["usage", "total_cost"])) },
            stop_reason: owned_text(choice.get("stop_reason")),
            error: owned_text(event.get("error").or(output.get("error"))),
            ..Response::default()
        }
    }

    fn tool_call(&self, call: Json<'_>) -> ToolCall {
        let args = call.get("arguments").map(|args| Raw::of(Json::trusted(&self.resolved(args))));
        ToolCall { id: owned_text(call.get("id")), name: call.text("function").unwrap_or_default().into(), args }
    }

    /// The value's JSON, with each `attachment://` in it replaced by the text that it stands for.
    fn resolved(&self, value: Json<'_>) -> String {
        let (raw, mut resolved, mut copied) = (value.raw(), String::new(), 0);
        for text in value.scalars() {
            let hash = text.raw().strip_prefix("\"attachment://").map(|rest| rest.trim_end_matches('"'));
            if let Some(content) =
                hash.and_then(|hash| self.attachments.get(hash)).filter(|_| resolved.len() < crate::frame::MAX_RECORD)
            {
                let start = text.raw().as_ptr().addr() - raw.as_ptr().addr();
                resolved.extend([&raw[copied..start], content.raw()]);
                copied = start + text.raw().len();
            }
        }
        resolved + &raw[copied..]
    }
}
