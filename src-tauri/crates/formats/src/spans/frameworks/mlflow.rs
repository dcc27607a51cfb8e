//! MLflow's attributes, in its own traces or sent as OTLP.

use rastro_model::Json;
use rastro_model::object::owned_text;

use crate::spans::Kind;
use crate::spans::conventions::{OtelSpan, stated_kind};
use crate::usage::Usage;

pub fn adapt(OtelSpan { span, attributes, .. }: &mut OtelSpan) {
    let Some(stated) = attributes.text(&["mlflow.spanType"]) else { return };
    if stated.starts_with('"') {
        attributes.decode_values();
    }
    span.kind = stated_kind(stated.trim_matches('"'));
    span.input = attributes.take(&["mlflow.spanInputs"]);
    span.output = attributes.take(&["mlflow.spanOutputs"]);
    if span.kind == Kind::Model {
        let asked = || owned_text(span.input.as_ref()?.json().get("model"));
        let configured = || owned_text(attributes.get(&["invocation_params"])?.get("model"));
        span.name = attributes.text(&["mlflow.llm.model", "model"]).or_else(asked).or_else(configured);
        span.provider = attributes.text(&["mlflow.llm.provider"]);
        if let Some(usage) = attributes.take(&["mlflow.chat.tokenUsage"]) {
            // The cache has Anthropic's names, but is inside the input.
            let input = usage.json().get("input_tokens").and_then(Json::as_u64);
            span.usage = Usage { input, ..Usage::read(usage.json()) }.with_cache_inside();
        }
    }
}
