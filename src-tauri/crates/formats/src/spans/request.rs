//! The body of an OTLP/HTTP request, looked over before it is read.

use rastro_model::Json;

use super::otlp;

/// How many spans an OTLP request holds, or why it is none. A request may be empty, as a file may not.
pub fn spans_in_json(body: &[u8]) -> Result<usize, String> {
    let text = String::from_utf8_lossy(body);
    let request = Json::parse(&text).map_err(|error| format!("the body is not valid JSON: {error}"))?;
    otlp::span_count(request).ok_or_else(|| "the body has no `resourceSpans`".into())
}

/// Like [`spans_in_json`].
pub fn spans_in_protobuf(body: &[u8]) -> Result<usize, String> {
    count(body, &[0x0a, 0x12, 0x12]).ok_or_else(|| "the body is not an ExportTraceServiceRequest".into())
}

/// Counts the messages at the end of a path of tags.
fn count(mut message: &[u8], path: &[usize]) -> Option<usize> {
    let Some((wanted, deeper)) = path.split_first() else { return Some(1) };
    let mut total = 0;
    while !message.is_empty() {
        let tag = prost::decode_length_delimiter(&mut message).ok().filter(|tag| tag & 7 == 2)?;
        let len = prost::decode_length_delimiter(&mut message).ok()?;
        let field = message.split_off(..len)?;
        total += if tag == *wanted { count(field, deeper)? } else { 0 };
    }
    Some(total)
}
