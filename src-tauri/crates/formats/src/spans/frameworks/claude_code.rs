//! Claude Code's own spans. That of a tool holds one for the wait on the person, and one for the work.

use rastro_model::Json;
use rastro_model::object::{Object, Raw};

use crate::spans::conventions::OtelSpan;
use crate::spans::{Failure, Kind};
use crate::usage::Usage;

pub fn adapt(OtelSpan { span, attributes, .. }: &mut OtelSpan) {
    let Some(operation) = span.title.strip_prefix("claude_code.") else { return };
    if attributes.get(&["success"]).and_then(Json::as_text).as_deref() == Some("false") {
        span.failure = Some(Failure::from_text(&attributes.text(&["error"]).unwrap_or_default()));
    }
    match operation {
        "interaction" => {
            (span.kind, span.name) = (Kind::Agent, Some("agent".into()));
            span.input = attributes.take(&["user_prompt"]).filter(|prompt| prompt.json().raw() != "\"<REDACTED>\"");
        }
        "llm_request" => {
            (span.kind, span.name) = (Kind::Model, attributes.text(&["model", "gen_ai.request.model"]));
            let counts = Object::default()
                .with("input_tokens", attributes.take_count(&["input_tokens"]))
                .with("cache_read_input_tokens", attributes.take_count(&["cache_read_tokens"]))
                .with("cache_creation_input_tokens", attributes.take_count(&["cache_creation_tokens"]))
                .with("output_tokens", attributes.take_count(&["output_tokens"]));
            span.usage = Usage::read(counts.json());
        }
        "tool" => {
            (span.kind, span.name) = (Kind::Tool, attributes.text(&["tool_name"]));
            let args = Object::default()
                .with("command", attributes.text(&["full_command"]))
                .with("file_path", attributes.text(&["file_path"]));
            span.input = args.json().entries().next().map(|_| Raw::of(&args));
        }
        "tool.execution" => (span.kind, span.is_work_of_parent) = (Kind::Span, true),
        // A rule in the settings or a hook decides without anyone being asked.
        "tool.blocked_on_user" if !matches!(attributes.text(&["source"]).as_deref(), Some("config" | "hook")) => {
            span.kind = match attributes.text(&["decision"]).as_deref() {
                Some("accept") => Kind::Approval { is_granted: true },
                Some("reject") => Kind::Approval { is_granted: false },
                _ => Kind::Span,
            };
        }
        _ => {}
    }
}
