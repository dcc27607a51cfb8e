//! Mastra. A step suspends its workflow, and the resume goes on in the same trace.

use rastro_model::Json;
use rastro_model::object::{Object, Raw};

use crate::spans::Kind;
use crate::spans::conventions::OtelSpan;
use crate::spans::pauses::{Answer, Request, Tie};

pub fn adapt(OtelSpan { span, attributes, .. }: &mut OtelSpan) {
    let Some(kind) = attributes.text(&["mastra.span.type"]) else { return };
    let key = |name: &str| format!("mastra.{kind}.{name}");
    (span.input, span.output) = (attributes.take(&[&key("input")]), attributes.take(&[&key("output")]));
    span.signs.is_suspended = attributes.text(&[&key("status")]).as_deref() == Some("suspended");
    span.signs.tie = Tie::Trace;
    match &*kind {
        "workflow_step" => {
            let name = attributes.text(&[&key("step_id")]);
            span.kind = Kind::Node;
            span.name = name.or_else(|| Some(span.title.strip_prefix("workflow_step ")?.into()));
            if span.signs.is_suspended {
                span.signs.requests.push(Request { value: span.output.take(), ..Request::default() });
            }
        }
        // The resume hangs from the span that had ended at the pause.
        "workflow_run" if span.parent_id == attributes.text(&["mastra.metadata.resumedFromSpanId"]) => {
            span.signs.is_resume = span.parent_id.take().is_some();
            if span.signs.is_resume {
                span.signs.answers.extend(span.input.as_ref().map(|value| Answer::of_value(value.json())));
                span.signs.resume_value.clone_from(&span.input);
            }
        }
        // Only the step around a request has its reply.
        "model_step" => {
            let reply = |output: Json<'_>| {
                let message = Object::default().with("role", "assistant").with("content", output.get("text"));
                Raw::of(message.with("tool_calls", output.get("toolCalls")))
            };
            (span.kind, span.output) = (Kind::Model, span.output.as_ref().map(|output| reply(output.json())));
        }
        _ => {}
    }
}
