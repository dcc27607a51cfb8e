//! Microsoft's Agent Framework, whose workflows are made of executors.

use crate::spans::Kind;
use crate::spans::conventions::OtelSpan;

pub fn adapt(OtelSpan { span, attributes, .. }: &mut OtelSpan) {
    if span.title.starts_with("executor.process") {
        (span.kind, span.name) = (Kind::Node, attributes.text(&["executor.id"]));
    } else if span.title == "workflow.run" {
        span.trace_name = attributes.text(&["workflow.name"]).or(span.trace_name.take());
    }
    span.only_builds |= span.title == "workflow.build";
}
