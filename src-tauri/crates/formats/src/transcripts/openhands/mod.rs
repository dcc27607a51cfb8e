//! OpenHands. A conversation of its SDK is `base_state.json` and then its events, which are told by their `kind`.

mod trajectory;

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::message::{ASSISTANT, Message, SYSTEM, ToolCall, USER, text_of};
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text};

use super::document::{Document, Documents, Layout};
use super::result::{change, diff_of_new_file};
use super::{About, Conversation, Ending, Moment, Response, ToolResult, is_true, time};
use crate::format::{Format, Growth};
use crate::frame::Frame;
use crate::output::Output;
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "openhands",
    title: "OpenHands",
    recognises: |frame| is_event(frame) || is_state(frame),
    lists: &[],
    growth: Growth::Rewritten,
    start: || Documents::of(Layout { lists: &[], is_item: is_event, is_head: is_state, tell }),
};

fn is_event(frame: &Frame<'_>) -> bool {
    let is_older = frame.has("action") && frame.has("args") || frame.has("observation") && frame.has("extras");
    let is_newer = frame.text("kind").is_some_and(|kind| kind.ends_with("Event")) && frame.has("id");
    matches!(frame.text("source").as_deref(), Some("agent" | "user" | "environment"))
        && frame.has("timestamp")
        && (is_older || is_newer)
}

fn is_state(frame: &Frame<'_>) -> bool {
    frame.has("id") && frame.json.path(&["agent", "llm"]).is_some() && frame.has("stats")
}

fn tell(document: &Document, out: &mut Output<'_>) {
    let state = document.fields();
    let session = owned_text(state.get("id"));
    let mut conversation =
        Conversation::new(&session.clone().unwrap_or_else(|| document.run_id(out)), None, FORMAT.title);
    conversation.about = About {
        cwd: owned_text(state.path(&["workspace", "working_dir"])),
        ..About::of(FORMAT.title, session.as_deref())
    };
    let metrics = state.get("stats").and_then(|stats| first_of(stats, &["usage_to_metrics", "service_to_metrics"]));
    let records = metrics
        .into_iter()
        .flat_map(Json::entries)
        .flat_map(|(user, metrics)| items_of(metrics, "token_usages").map(move |record| (user.to_string(), record)));
    let mut records: Vec<_> = records.map(Some).collect();
    let places = records
        .iter()
        .flatten()
        .enumerate()
        .map(|(place, (_, record))| (record.text("response_id").unwrap_or_default().into(), place));
    let places: HashMap<String, usize> = places.collect();

    conversation.start_clock(document.items().find_map(|(event, _)| time(event.get("timestamp"))));
    let mut last = Moment::default();
    for (event, line) in document.items() {
        last = conversation.moment(time(event.get("timestamp")), line);
        match event.text("kind") {
            Some(kind) => {
                let record = event.text("llm_response_id").and_then(|id| records[*places.get(&*id)?].take());
                let model = owned_text(state.path(&["agent", "llm", "model"]));
                let response = record.map_or(Response { model, ..Response::default() }, |(_, record)| spent(record));
                sdk_event(&mut conversation, &kind, event, response, last, out);
            }
            None => trajectory::event(&mut conversation, event, last, out),
        }
    }
    // The condenser's requests, among others, leave no event.
    for (place, (user, record)) in records.into_iter().enumerate().filter_map(|(place, record)| Some((place, record?)))
    {
        let id = owned_text(record.get("response_id")).unwrap_or_else(|| format!("request-{place}"));
        let is_agents = user == "agent" || user == "default";
        let id = if is_agents { id } else { format!("{user}-{id}") };
        conversation.consult(&id, if is_agents { "helper" } else { &user }, &spent(record), last, out);
    }
    conversation.close(out);
}

fn spent(record: Json<'_>) -> Response {
    Response { model: owned_text(record.get("model")), usage: Usage::read(record), ..Response::default() }
}

fn sdk_event(
    conversation: &mut Conversation,
    kind: &str,
    event: Json<'_>,
    spent: Response,
    moment: Moment,
    out: &mut Output<'_>,
) {
    let (id, call_id) = (event.text("id").unwrap_or_default(), event.text("tool_call_id").unwrap_or_default());
    let reply_id = event.text("llm_response_id").unwrap_or(id.clone());
    let content = event.path(&["llm_message", "content"]).unwrap_or(Json::NULL);
    match (kind, event.text("source").as_deref()) {
        ("SystemPromptEvent", _) => {
            conversation.tell(Message::of(SYSTEM, event.get("system_prompt").unwrap_or(Json::NULL)), None)
        }
        ("MessageEvent", Some(USER)) => conversation.hear(&id, Message::of(USER, content), moment, out),
        ("MessageEvent", Some("agent")) => {
            conversation.respond(
                &reply_id,
                Response { message: Message::of(ASSISTANT, content), ..spent },
                moment,
                out,
            );
        }
        ("ActionEvent", _) => {
            let asked = event.get("tool_call").map(|call| call.get("function").unwrap_or(call));
            let args = asked.and_then(|call| call.get("arguments")).or(event.get("action")).map(Raw::unpacked);
            let call = ToolCall {
                id: Some(call_id.to_string()),
                name: event.text("tool_name").unwrap_or_default().into(),
                args,
            };
            let response = &mut conversation.reply(&reply_id, spent.model, moment, out).response;
            response.usage = response.usage.plus(spent.usage);
            response.message.think(&event.text("reasoning_content").unwrap_or_default());
            response.message.add(event.get("thought").unwrap_or(Json::NULL), &mut Vec::new());
            response.message.call(call.clone());
            conversation.request_tool(&call_id, call, moment, out);
        }
        ("ObservationEvent", _) => {
            conversation.end_tool(&call_id, result(event.get("observation").unwrap_or(Json::NULL)), moment, out)
        }
        ("AgentErrorEvent", _) => {
            conversation.end_tool(&call_id, ToolResult::of(event.get("error")).ended(Ending::Failed), moment, out)
        }
        ("UserRejectObservation", _) => {
            conversation.end_tool(
                &call_id,
                ToolResult::of(event.get("rejection_reason")).ended(Ending::Denied),
                moment,
                out,
            );
        }
        ("Condensation", _) => conversation.compact(&id, None, moment, out),
        ("PauseEvent" | "InterruptEvent", _) => {
            conversation.note(&id, "turn.interrupted", Object::default(), moment, out)
        }
        ("ConversationErrorEvent", _) => {
            conversation.fail(&id, &first_of(event, &["detail", "code"]).map(text_of).unwrap_or_default(), moment, out);
        }
        _ => conversation.keep(kind, event, moment.line, out),
    }
}

fn result(observation: Json<'_>) -> ToolResult {
    let mut result = ToolResult::of(first_of(observation, &["content", "output"]));
    let is_created = observation.text("command").as_deref() == Some("create");
    if let Some((path, text)) = observation.text("path").zip(observation.text("new_content")).filter(|_| is_created) {
        result.changes.push(change(&path, "created", Some(&diff_of_new_file(&text))));
    }
    result.ended(Ending::failed_if(is_true(observation.get("is_error")))).exited(exit_code(observation))
}

/// It is -1 while the command still runs.
fn exit_code(owner: Json<'_>) -> Option<i64> {
    owner.get("exit_code").or(owner.path(&["metadata", "exit_code"]))?.as_i64().filter(|&code| code != -1)
}
