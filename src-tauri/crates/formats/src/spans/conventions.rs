//! What the attributes of an OpenTelemetry span mean, under OpenInference, GenAI, Vercel AI, OpenLLMetry and Langfuse.
//! Real spans mix these, so each fact is looked for under all its names, the most exact first.

use rastro_model::Json;
use rastro_model::message::{self, ASSISTANT, Message, SYSTEM, USER};
use rastro_model::object::{Object, Raw, owned_text};

use super::frameworks::ADAPTERS;
use super::{Failure, Kind, Span, SpanEvent, Step, labels, says_error};
use crate::declared_tools::declared;
use crate::span_model::Attributes;
use crate::usage::{Usage, service_tier};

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

const PROVIDER: &[&str] = &["gen_ai.provider.name", "llm.provider", "ai.model.provider", "gen_ai.system", "llm.system"];
const FINISH_REASON: &[&str] = &[
    "gen_ai.response.finish_reasons",
    "llm.finish_reason",
    "ai.response.finishReason",
    "gen_ai.completion.0.finish_reason",
    "anthropic.message.stop_reason",
    "stop_reason",
];
/// How an answer ends that the token limit cut.
const CUT: &[&str] = &["length", "max_tokens", "MAX_TOKENS", "max_output_tokens"];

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

const REASONING_TOKENS: &[&str] = &[
    "llm.token_count.completion_details.reasoning",
    "gen_ai.usage.reasoning.output_tokens",
    "gen_ai.usage.reasoning_tokens",
    "gen_ai.usage.details.reasoning_tokens",
    "llm.usage.reasoning_tokens",
    "ai.usage.reasoningTokens",
    "ai.usage.outputTokenDetails.reasoningTokens",
];
const TOTAL_TOKENS: &[&str] =
    &["llm.token_count.total", "gen_ai.usage.total_tokens", "llm.usage.total_tokens", "ai.usage.totalTokens"];

/// A span as OpenTelemetry has it, in any encoding.
#[derive(Default)]
pub struct OtelSpan {
    /// Its ids, title and times.
    pub span: Span,
    pub attributes: Attributes,
    pub events: Vec<SpanEvent>,
    /// The status message, if the status is an error.
    pub error: Option<String>,
    pub scope: Option<String>,
}

impl OtelSpan {
    /// `resource` describes the program that wrote it.
    pub fn interpret(mut self, resource: &Attributes) -> Span {
        self.identify();
        ADAPTERS.iter().for_each(|adapt| adapt(&mut self));
        let Self { mut span, mut attributes, events, scope, .. } = self;
        if !span.usage.has_tokens() {
            span.usage = usage(&mut attributes);
        }
        span.cost_usd = match attributes.take(&["operation.cost", "llm.cost.total", "gen_ai.usage.cost"]) {
            Some(cost) => cost.json().as_f64(),
            None => attributes.take(&["langfuse.observation.cost_details"]).and_then(|cost| total_cost(cost.json())),
        };

        let metadata = attributes.take(&["metadata", "langfuse.observation.metadata"]);
        let noted =
            |key: &str| metadata.as_ref().and_then(|found| found.json().get(key)).or(attributes.under_any_prefix(key));
        span.thread = owned_text(noted("thread_id")).or_else(|| attributes.text(THREAD));
        span.enter_graph(Step::read(noted));
        let is_outer = span.is_root() || span.kind == Kind::Agent;
        span.labels = labels::of_span(&attributes, metadata.as_ref().map(Raw::json), is_outer);

        let (mut input, output) = match span.kind {
            Kind::Model => {
                span.tools = tools(&mut attributes);
                conversation(&mut attributes, &mut span)
            }
            _ => (attributes.take(TOOL_INPUT), attributes.take(TOOL_OUTPUT)),
        };
        // A history is long, and is not read twice unless a message's text may be a list of parts.
        let is_final = |input: &Raw| memchr::memmem::find(input.json().raw().as_bytes(), b"\"content\":\"[{").is_none();
        let history = input.take_if(|input| span.kind == Kind::Model && span.input.is_none() && is_final(input));
        // What a framework's own attributes said comes first.
        let input = span.input.take().or(input).or_else(|| history.is_none().then(|| attributes.take(INPUT))?);
        let output = span.output.take().or(output).or_else(|| attributes.take(OUTPUT));
        span.set_payloads(input, output);
        span.input = history.or(span.input.take());
        let other = |event: &SpanEvent| {
            Object::default().with("name", &event.name).with("attributes", event.attributes.to_object())
        };
        let others: Vec<_> = span.absorb(events).iter().map(other).collect();
        span.service = resource.text(&["service.name"]);
        span.meta.set("resource", span.is_root().then(|| resource.to_object()));
        span.meta.set("scope", &scope);
        span.meta.set("metadata", metadata);
        span.meta.set("attributes", attributes.to_object());
        span.meta.set("events", others);
        Span { scope, ..span }
    }

    /// What the span is, and how it ended.
    fn identify(&mut self) {
        let Self { span, attributes, events, error, .. } = self;
        span.kind = kind(&span.title, attributes);
        span.name = match span.kind {
            Kind::Model => attributes.text(MODEL),
            Kind::Tool => attributes.text(TOOL).or_else(|| without_operation(&span.title)),
            Kind::Agent => attributes.text(AGENT).or_else(|| without_operation(&span.title)),
            Kind::Node => without_operation(&span.title),
            _ => attributes.text(&["traceloop.entity.name"]),
        };
        span.failure = failure(error.take(), attributes, events);
        span.provider = attributes.text(PROVIDER);
        span.response_id = attributes.text(&["gen_ai.response.id"]);
        span.is_truncated = attributes.get(FINISH_REASON).is_some_and(is_cut);
        span.tool_call_id =
            attributes.text(&["gen_ai.tool.call.id", "ai.toolCall.id", "tool.id"]).filter(|_| span.kind == Kind::Tool);
        let workflow = || Some(span.title.strip_prefix("invoke_workflow ")?.into());
        span.trace_name = attributes.text(&["langfuse.trace.name", "gen_ai.workflow.name"]).or_else(workflow);
    }
}

/// Whether a finish reason, or one in a list of them, is the token limit.
pub fn is_cut(reason: Json<'_>) -> bool {
    Raw::unpacked(reason).json().scalars().any(|word| word.as_str().is_some_and(|word| CUT.contains(&&*word)))
}

/// Whether a reply in any dialect gives such a reason. Within a text, the quotes would be escaped.
pub fn tells_of_cut(reply: Json<'_>) -> bool {
    let after_keys = reply.raw().match_indices("eason\":\"").map(|(at, key)| &reply.raw()[at + key.len()..]);
    after_keys.filter_map(|rest| rest.split('"').next()).any(|reason| CUT.contains(&reason))
}

fn tools(attributes: &mut Attributes) -> Option<Raw> {
    let listed = attributes.take(&["gen_ai.tool.definitions", "ai.prompt.tools"]);
    let listed = listed.or_else(|| attributes.take_list("llm.tools"));
    declared(listed.or_else(|| attributes.take_list("llm.request.functions"))?.json())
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
        "chat" | "chat_model" | "text_completion" | "generate_content" | "call_llm" => Kind::Model,
        "tool" | "execute_tool" => Kind::Tool,
        "agent" | "invoke_agent" => Kind::Agent,
        "invoke_node" => Kind::Node,
        _ => Kind::Span,
    }
}

/// `get_weather`, from `execute_tool get_weather`.
pub fn without_operation(title: &str) -> Option<String> {
    ["execute_tool ", "running tool: ", "invoke_agent ", "invoke_workflow ", "invoke_node "]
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
fn failure(error: Option<String>, attributes: &Attributes, events: &mut Vec<SpanEvent>) -> Option<Failure> {
    let is_flagged = says_error(attributes.get(&["langfuse.observation.level"]));
    let noted = attributes.text(&["langfuse.observation.status_message"]);
    let is_error = error.is_some() || is_flagged;
    let mut stated = Failure::from_text(&error.filter(|text| !text.is_empty()).or(noted).unwrap_or_default());
    stated.class = stated.class.or_else(|| attributes.text(&["error.type"]));
    let place = events.iter().rposition(|event| event.name == "exception");
    let failure = place.map_or(stated.clone(), |place| {
        let text = |key| events[place].attributes.text(&[key]);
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

pub fn usage(attributes: &mut Attributes) -> Usage {
    if let Some(details) = attributes.take(&["langfuse.observation.usage_details"]) {
        return Usage::read(details.json());
    }
    let [input, cached, cache_write, output, reasoning] =
        [INPUT_TOKENS, CACHED_TOKENS, CACHE_WRITE_TOKENS, OUTPUT_TOKENS, REASONING_TOKENS]
            .map(|keys| attributes.take_count(keys));
    let tier = attributes.text(&["openai.response.service_tier", "gen_ai.openai.response.service_tier", "speed"]);
    let service_tier = tier.as_deref().and_then(service_tier);
    let counts = Usage { input, cached, cache_write, output, reasoning, service_tier, ..Usage::default() };
    counts.fitted_to(attributes.get(TOTAL_TOKENS).and_then(Json::as_u64)).with_cache_inside()
}

/// A model call's messages, where they are spread over several attributes.
fn conversation(attributes: &mut Attributes, span: &mut Span) -> (Option<Raw>, Option<Raw>) {
    let read =
        |value: Option<Raw>, role: &str| value.map(|value| message::read(value.json(), role)).unwrap_or_default();
    let asked = attributes.take_list("llm.input_messages").or_else(|| attributes.take_list("gen_ai.prompt"));
    let asked = asked.or_else(|| attributes.take(INPUT)).or_else(|| attributes.take(&["gcp.vertex.agent.llm_request"]));
    let mut input = asked.and_then(|asked| message::rewritten(asked.json(), USER));
    if let Some(system) = attributes.take(&["gen_ai.system_instructions"]) {
        // With no messages here, those in the span's events or log records follow it.
        span.told_by_events.0 = input.is_none();
        let system = Raw::of(Message::new(SYSTEM, message::text_of(system.json())));
        let others = input.iter().flat_map(|list| list.json().items());
        input = Some(Raw::list(&[system.json()].into_iter().chain(others).map(Json::raw).collect::<Vec<_>>()));
    }

    let answer = attributes.take_list("llm.output_messages").or_else(|| attributes.take_list("gen_ai.completion"));
    let answer = answer.or_else(|| attributes.take(&["gcp.vertex.agent.llm_response"]));
    span.is_truncated |= answer.as_ref().is_some_and(|answer| tells_of_cut(answer.json()));
    let mut output = read(answer, ASSISTANT);
    if output.is_empty() && attributes.get(&["ai.response.toolCalls", "ai.response.text"]).is_some() {
        let parts = Object::default()
            .with("role", ASSISTANT)
            .with("content", attributes.text(&["ai.response.text"]))
            .with("reasoning", attributes.take(&["ai.response.reasoning"]))
            .with("tool_calls", attributes.take(&["ai.response.toolCalls"]));
        attributes.take(&["ai.response.text"]);
        output = read(Some(Raw::of(parts)), ASSISTANT);
    }

    (input, (!output.is_empty()).then(|| Raw::of(output)))
}
