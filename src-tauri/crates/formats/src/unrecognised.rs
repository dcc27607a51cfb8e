//! Says what a file seems to be, when it is no log. Each text completes "FILE …".

use rastro_model::Json;

use crate::Skipped;
use crate::frame::PLAIN_TEXT;
use crate::output::Output;
use crate::registry::FORMATS;

const KEYS_SHOWN: usize = 12;

/// What a file is, if its first bytes rule out text.
pub fn binary(start: &[u8]) -> Option<String> {
    let kind = match start {
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] | [b'G', b'I', b'F', b'8', ..] => "a picture",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "a picture",
        [b'%', b'P', b'D', b'F', ..] => "a PDF document",
        [b'P', b'K', 3, 4, ..] => "a zip archive (unpack it first)",
        [0xfd, b'7', b'z', ..] | [b'B', b'Z', b'h', b'1'..=b'9', ..] => "compressed with xz or bzip2 (unpack it first)",
        [b'{' | b'[', 0, ..] | [0, b'{' | b'[', ..] => "UTF-16 with no byte-order mark (save it as UTF-8)",
        _ if start.starts_with(b"SQLite format 3") => "an SQLite database",
        _ if start.get(257..262) == Some(b"ustar") => "a tar archive (unpack it first)",
        _ => {
            // A crash, or rotation by truncating, leaves runs of zeros in a real log.
            let text = &start[start.iter().position(|&byte| byte != 0).unwrap_or(0)..];
            if text.trim_ascii_start().starts_with(b"{\"") || !text[..text.len().min(512)].contains(&0) {
                return None;
            }
            "binary data"
        }
    };
    Some(format!("is not a log: it seems to be {kind}"))
}

pub fn unknown_json(object: Json<'_>, out: &Output<'_>) -> String {
    if object.get("nodes").is_some() && object.get("edges").is_some() {
        return "is not a log: it seems to be a graph, with `nodes` and `edges` (give it with --graph)".into();
    }
    let quoted = |key| out.quote(Json::trusted(&serde_json::Value::from(key).to_string()));
    let mut keys: Vec<_> = object.entries().take(KEYS_SHOWN + 1).map(|(key, _)| quoted(key)).collect();
    if let Some(last) = keys.get_mut(KEYS_SHOWN) {
        *last = "…".into();
    }
    let keys = if keys.is_empty() { "no keys".into() } else { format!("the keys {}", keys.join(", ")) };
    let known: Vec<_> = FORMATS.iter().map(|format| format.title).collect();
    format!("is JSON of no known format, with {keys}. Rastro reads: {}", known.join(", "))
}

/// For a file in which nothing was recognised, from its warnings.
pub fn unreadable(warnings: &[Skipped], first_byte: Option<u8>) -> String {
    match (warnings.iter().find(|warning| warning.cause != PLAIN_TEXT), first_byte) {
        (Some(Skipped { line, cause, .. }), Some(b'{' | b'[' | 0xef) | None) => {
            format!("has no readable event: on line {line}, {cause}")
        }
        _ if warnings.is_empty() => "is empty".into(),
        (_, Some(b'<')) => "is not a log: it seems to be HTML or XML".into(),
        (_, Some(b'[')) => {
            "is not a log: it seems to be plain text, or a JSON array of something other than objects".into()
        }
        _ => "is not a log: it seems to be plain text, and Rastro reads JSON".into(),
    }
}
