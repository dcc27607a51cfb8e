//! The OpenAI Agents SDK. A tool that waits for approval leaves a span with no output, and only a refusal is recorded.

use rastro_model::object::{Raw, owned_text};

use crate::spans::conventions::OtelSpan;
use crate::spans::{Kind, Span, SpanEvent};

pub const REFUSAL: &str = "Tool execution was not approved.";
const TRIPPED: &str = "Guardrail tripwire triggered";

/// Under OpenInference.
pub fn adapt(OtelSpan { span, attributes, scope, .. }: &mut OtelSpan) {
    if !scope.as_ref().is_some_and(|scope| scope.contains("openai_agents") || scope.contains("openai-agents")) {
        return;
    }
    span.signs.pauses_without_output = true;
    if span.kind == Kind::Agent && attributes.get(&["graph.node.id", "agent.name"]).is_none() && span.is_root() {
        (span.kind, span.trace_name) = (Kind::Span, Some(span.title.clone()));
    } else if span.kind == Kind::Tool && span.title.starts_with("handoff") && attributes.get(&["tool.name"]).is_none() {
        let to = attributes.text(&["output.value"]).or_else(|| Some(span.title.strip_prefix("handoff to ")?.into()));
        hand_off(span, attributes.text(&["input.value"]), to);
    }
    if let Some(rest) = span.failure.as_ref().and_then(|failure| failure.message.strip_prefix(TRIPPED)) {
        let data = Raw::from_python(rest.trim_start_matches([':', ' ']));
        trip(span, data.and_then(|data| owned_text(data.json().get("guardrail"))));
    }
}

/// A handoff is an edge between two agents, and no tool call.
pub fn hand_off(span: &mut Span, from: Option<String>, to: Option<String>) {
    span.kind = Kind::Span;
    if let Some((from, to)) = from.zip(to) {
        span.keep(SpanEvent::new("edge.taken", span.end, [("from", Raw::of(from)), ("to", Raw::of(to))]));
    }
}

pub fn trip(span: &mut Span, guardrail: Option<String>) {
    span.keep(SpanEvent::new("guardrail.tripped", span.end, [("guardrail", Raw::of(guardrail))]));
}
