//! smolagents under OpenInference, which logs the arguments of `manager.run` as its input.

use rastro_model::object::{Raw, owned_text};

use crate::spans::Kind;
use crate::spans::conventions::OtelSpan;

pub fn adapt(OtelSpan { span, attributes, .. }: &mut OtelSpan) {
    if span.kind == Kind::Agent && attributes.get(&["smolagents.max_steps", "smolagents.tools_names"]).is_some() {
        span.name = span.title.strip_suffix(".run").map(Into::into).or(span.name.take());
        let managed = attributes.under("smolagents.managed_agents.").filter(|(key, _)| key.ends_with(".name"));
        span.helpers = managed.filter_map(|(_, name)| owned_text(Some(name))).collect();
        let arguments = attributes.get(&["input.value"]).map(Raw::unpacked);
        span.input = arguments.and_then(|arguments| arguments.json().get("task").map(Raw::of));
    }
}
