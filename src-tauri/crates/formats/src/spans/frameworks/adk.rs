//! Google's Agent Development Kit. A tool that waits for a confirmation shows it only by running again.

use crate::spans::Kind;
use crate::spans::conventions::OtelSpan;
use crate::spans::pauses::Request;

pub const REFUSAL: &str = "This tool call is rejected.";
const ASKS: &str = "This tool call requires confirmation";

pub fn adapt(OtelSpan { span, attributes, .. }: &mut OtelSpan) {
    span.signs.invocation = attributes.text(&["gcp.vertex.agent.invocation_id"]);
    // Versions that log a tool's response do say so.
    let response = attributes.get(&["gcp.vertex.agent.tool_response"]).filter(|_| span.kind == Kind::Tool);
    if response.is_some_and(|response| response.raw().len() < 300 && response.raw().contains(ASKS)) {
        span.signs.requests.push(Request::default());
    }
}
