//! What the attributes of an OpenTelemetry span mean, under OpenInference, GenAI, Vercel AI, OpenLLMetry and Langfuse.
//! Real spans mix these, so each fact is looked for under all its names, the most exact first.

use rastro_model::Json;
use rastro_model::message::{self, ASSISTANT, Message, SYSTEM, USER};
use rastro_model::object::{Object, Raw, Value};

use super::attributes::Attributes;
use super::{Failure, Kind, Span, Step, says_error};
use crate::usage::Usage;

const MODEL: &[&str] = &[
    "llm.model_name",
    "gen_ai.response.model",
    "ai.response.model",
    "langfuse.observation.model.name",
    "gen_ai.request.model",
    "ai.model.id",
    "embedding.model_name",
    "llm.response.model",
    "llm.request.model",
];
const TOOL: &[&str] = &["tool.name", "gen_ai.tool.name", "ai.toolCall.name", "traceloop.entity.name"];
const AGENT: &[&str] =
    &["traceloop.entity.name", "agent.name", "gen_ai.agent.name", "agent_name", "ai.telemetry.functionId"];
const THREAD: &[&str] =
    &["session.id", "gen_ai.conversation.id", "langfuse.session.id", "traceloop.association.properties.session_id"];

const TOOL_INPUT: &[&str] = &[
    "gen_ai.tool.call.arguments",
    "ai.toolCall.args",
    "ai.toolCall.input",
    "gcp.vertex.agent.tool_call_args",
    "tool_arguments",
];
const TOOL_OUTPUT: &[&str] = &[
    "gen_ai.tool.call.result",
    "ai.toolCall.result",
    "ai.toolCall.output",
    "gcp.vertex.agent.tool_response",
    "tool_response",
];
const INPUT: &[&str] = &[
    "gen_ai.input.messages",
    "ai.prompt.messages",
    "ai.prompt",
    "input.value",
    "traceloop.entity.input",
    "langfuse.observation.input",
    "langfuse.trace.input",
    "gen_ai.prompt",
];
const OUTPUT: &[&str] = &[
    "final_result",
    "gen_ai.output.messages",
    "ai.response.text",
    "ai.response.object",
    "output.value",
    "traceloop.entity.output",
    "langfuse.observation.output",
    "langfuse.trace.output",
    "gen_ai.completion",
];

const INPUT_TOKENS: &[&str] = &[
    "llm.token_count.prompt",
    "gen_ai.usage.input_tokens",
    "gen_ai.usage.prompt_tokens",
    "ai.usage.inputTokens",
    "ai.usage.promptTokens",
    "llm.usage.prompt_tokens",
    "ai.usage.tokens",
];
const OUTPUT_TOKENS: &[&str] = &[
    "llm.token_count.completion",
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "ai.usage.outputTokens",
    "ai.usage.completionTokens",
    "llm.usage.completion_tokens",
];
const CACHED_TOKENS: &[&str] = &[
    "llm.token_count.prompt_details.cache_read",
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.input_tokens.cached",
    "gen_ai.usage.cached_tokens",
    "gen_ai.usage.details.cache_read_tokens",
    "gen_ai.usage.details.cache_read_input_tokens",
    "gen_ai.usage.details.cached_tokens",
    "ai.usage.cachedInputTokens",
    "ai.usage.inputTokenDetails.cacheReadTokens",
];
const CACHE_WRITE_TOKENS: &[&str] = &[
    "llm.token_count.prompt_details.cache_write",
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.details.cache_write_tokens",
    "gen_ai.usage.details.cache_creation_input_tokens",
    "ai.usage.inputTokenDetails.cacheWriteTokens",
];

/// A span as OpenTelemetry has it, in any encoding.
#[derive(Default)]
pub struct OtelSpan {
    /// Its ids, title and times.
    pub span: Span,
    pub attributes: Attributes,
    pub events: Vec<(String, Attributes)>,
    /// The status message, if the status is an error.
    pub error: Option<String>,
    pub scope: Option<String>,
}

impl OtelSpan {
    /// `resource` describes the program that wrote it.
    pub fn interpret(self, resource: &Attributes) -> Span {
        let Self { mut span, mut attributes, mut events, error, scope } = self;
        span.kind = kind(&span.title, &attributes);
        span.name = match span.kind {
            Kind::Model => attributes.text(MODEL),
            Kind::Tool => attributes.text(TOOL).or_else(|| without_operation(&span.title)),
            Kind::Agent => attributes.text(AGENT).or_else(|| without_operation(&span.title)),
            _ => attributes.text(&["traceloop.entity.name"]),
        };
        span.failure = failure(error, &attributes, &mut events);
        span.response_id = attributes.text(&["gen_ai.response.id"]);
        span.trace_name = attributes.text(&["langfuse.trace.name", "gen_ai.workflow.name"]);
        span.usage = usage(&mut attributes);
        span.cost_usd = match attributes.take(&["operation.cost", "llm.cost.total", "gen_ai.usage.cost"]) {
            Some(cost) => cost.json().as_f64(),
            None => attributes.take(&["langfuse.observation.cost_details"]).and_then(|cost| total_cost(cost.json())),
        };

        let metadata = attributes.take(&["metadata", "langfuse.observation.metadata"]);
        let noted =
            |key: &str| metadata.as_ref().and_then(|found| found.json().get(key)).or(attributes.under_any_prefix(key));
        span.thread = rastro_model::object::owned_text(noted("thread_id")).or_else(|| attributes.text(THREAD));
        span.enter_graph(Step::read(noted));

        let (input, output) = match span.kind {
            Kind::Model => conversation(&mut attributes, &mut events),
            _ => (attributes.take(TOOL_INPUT), attributes.take(TOOL_OUTPUT)),
        };
        span.set_payloads(input.or_else(|| attributes.take(INPUT)), output.or_else(|| attributes.take(OUTPUT)));
        let events: Vec<_> = events
            .iter()
            .map(|(name, found)| Object::default().with("name", name).with("attributes", found.to_object()))
            .collect();
        span.service = resource.text(&["service.name"]);
        span.meta.set("resource", (span.parent_id.is_none() || span.is_entry).then(|| resource.to_object()));
        span.meta.set("scope", scope);
        span.meta.set("metadata", metadata);
        span.meta.set("attributes", attributes.to_object());
        span.meta.set("events", events);
        span
    }
}

fn kind(title: &str, attributes: &Attributes) -> Kind {
    let has = |keys: &[&str]| attributes.get(keys).is_some();
    if let Some(operation) = attributes.text(&["ai.operationId"]) {
        return match operation.rsplit('.').next().unwrap_or_default() {
            "doGenerate" | "doStream" | "doEmbed" => Kind::Model,
            "toolCall" => Kind::Tool,
            "generateText" | "streamText" | "generateObject" | "streamObject" => Kind::Agent,
            _ => Kind::Span,
        };
    }
    let keys = ["openinference.span.kind", "langfuse.observation.type", "traceloop.span.kind", "langsmith.span.kind"];
    let stated = keys.iter().chain(&["gen_ai.operation.name"]).filter_map(|key| attributes.text(&[key]));
    match stated.map(|word| stated_kind(&word)).find(|&kind| kind != Kind::Span) {
        // Google's ADK adds one span for all the calls of a step together.
        Some(Kind::Tool) if title.contains("(merged") => Kind::Span,
        Some(kind) => kind,
        None if has(&["http.method", "http.request.method", "messaging.system", "db.system"]) && !has(INPUT_TOKENS) => {
            Kind::Span
        }
        None if has(&["gen_ai.tool.name"]) => Kind::Tool,
        None if has(&["agent_name"]) && title.ends_with(" run") => Kind::Agent,
        None if has(&["openinference.span.kind", "traceloop.span.kind"]) => Kind::Span,
        None if has(&["llm.request.type"]) || title == "call_llm" || has(MODEL) && has(INPUT_TOKENS) => Kind::Model,
        None => Kind::Span,
    }
}

pub fn stated_kind(word: &str) -> Kind {
    match &*word.to_ascii_lowercase() {
        "llm" | "generation" | "embedding" | "embeddings" => Kind::Model,
        "chat" | "text_completion" | "generate_content" | "call_llm" => Kind::Model,
        "tool" | "execute_tool" => Kind::Tool,
        "agent" | "invoke_agent" => Kind::Agent,
        _ => Kind::Span,
    }
}

/// `get_weather`, from `execute_tool get_weather`.
pub fn without_operation(title: &str) -> Option<String> {
    ["execute_tool ", "running tool: ", "invoke_agent "]
        .iter()
        .find_map(|prefix| title.strip_prefix(prefix))
        .map(Into::into)
}

/// The sum of Langfuse's cost details.
pub fn total_cost(details: Json<'_>) -> Option<f64> {
    let parts = || details.entries().filter_map(|(_, cost)| cost.as_f64()).reduce(|sum, cost| sum + cost);
    details.get("total").and_then(Json::as_f64).or_else(parts)
}

/// An exception that was caught is no failure, unless it is LangGraph's way to pause.
fn failure(error: Option<String>, attributes: &Attributes, events: &mut Vec<(String, Attributes)>) -> Option<Failure> {
    let is_flagged = says_error(attributes.get(&["langfuse.observation.level"]));
    let noted = attributes.text(&["langfuse.observation.status_message"]);
    let is_error = error.is_some() || is_flagged;
    let mut stated = Failure::from_text(&error.filter(|text| !text.is_empty()).or(noted).unwrap_or_default());
    stated.class = stated.class.or_else(|| attributes.text(&["error.type"]));
    let place = events.iter().rposition(|(name, _)| name == "exception");
    let failure = place.map_or(stated.clone(), |place| {
        let text = |key| events[place].1.text(&[key]);
        let class = text("exception.type").or(stated.class);
        Failure::new(
            class.as_deref(),
            &text("exception.message").unwrap_or(stated.message),
            text("exception.stacktrace"),
        )
    });
    let failure = (is_error || failure.is_interrupt()).then_some(failure)?;
    place.map(|place| events.remove(place));
    Some(failure)
}

fn usage(attributes: &mut Attributes) -> Usage {
    if let Some(details) = attributes.take(&["langfuse.observation.usage_details"]) {
        return Usage::read(details.json());
    }
    let [input, cached, cache_write, output] =
        [INPUT_TOKENS, CACHED_TOKENS, CACHE_WRITE_TOKENS, OUTPUT_TOKENS].map(|keys| attributes.take_count(keys));
    Usage { input, cached, cache_write, output, ..Usage::default() }.with_cache_inside()
}

/// A model call's messages, where they are spread over several attributes or events.
fn conversation(attributes: &mut Attributes, events: &mut Vec<(String, Attributes)>) -> (Option<Raw>, Option<Raw>) {
    let read =
        |value: Option<Raw>, role: &str| value.map(|value| message::read(value.json(), role)).unwrap_or_default();
    let asked = attributes.take_list("llm.input_messages").or_else(|| attributes.take_list("gen_ai.prompt"));
    let asked = asked.or_else(|| attributes.take(INPUT)).or_else(|| attributes.take(&["gcp.vertex.agent.llm_request"]));
    let mut input = read(asked, USER);
    if let Some(system) = attributes.take(&["gen_ai.system_instructions"]) {
        input.insert(0, Message::new(SYSTEM, message::text_of(system.json())));
    }

    let answer = attributes.take_list("llm.output_messages").or_else(|| attributes.take_list("gen_ai.completion"));
    let mut output = read(answer.or_else(|| attributes.take(&["gcp.vertex.agent.llm_response"])), ASSISTANT);
    if output.is_empty() && attributes.get(&["ai.response.toolCalls", "ai.response.text"]).is_some() {
        let parts = Object::default()
            .with("role", ASSISTANT)
            .with("content", attributes.text(&["ai.response.text"]))
            .with("reasoning", attributes.take(&["ai.response.reasoning"]))
            .with("tool_calls", attributes.take(&["ai.response.toolCalls"]));
        attributes.take(&["ai.response.text"]);
        output = read(Some(Raw::of(parts)), ASSISTANT);
    }

    // Earlier GenAI conventions wrote an event for each message.
    let (needs_input, needs_output) = (input.is_empty(), output.is_empty());
    events.retain_mut(|(name, fields)| {
        let mut message = |role: &str| {
            let content = fields.get(&["content", "message"]).map(Raw::unpacked);
            let message = Object::default().with("role", role).with("content", content);
            read(Some(Raw::of(message.with("tool_calls", fields.take(&["tool_calls"])))), role)
        };
        match name.strip_prefix("gen_ai.").map(|name| (name, name.strip_suffix(".message"))) {
            Some((_, Some(role))) if needs_input => input.extend(message(role)),
            Some(("choice", _)) if needs_output => output.extend(message(ASSISTANT)),
            Some(("content.prompt", _)) if needs_input => input.extend(read(fields.take(INPUT), USER)),
            Some(("content.completion", _)) if needs_output => output.extend(read(fields.take(OUTPUT), ASSISTANT)),
            _ => return true,
        }
        false
    });
    let written = |found: Vec<Message>| (!found.is_absent()).then(|| Raw::of(found));
    (written(input), written(output))
}
