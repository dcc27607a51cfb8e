//! What analysis keeps of a tool's output: how it starts, how it ends, and the verdicts in between.

use std::borrow::Cow;

use crate::{Json, Text};

const START: usize = 512;
const END: usize = 1280;
const VERDICTS: usize = 6;
const VERDICT_LINE: usize = 200;

/// The keys under which tools put what they print.
const TEXT_KEYS: [&str; 8] = ["stdout", "stderr", "text", "output", "content", "result", "message", "error"];
const MAX_DEPTH: u8 = 3;

pub(crate) fn of(output: Json<'_>) -> Text {
    let mut text = Cow::Borrowed("");
    gather(output, 0, &mut text);
    if text.len() <= START + END {
        return Text::from(&*text);
    }
    let (start, end) = (text.floor_char_boundary(START), text.floor_char_boundary(text.len() - END));
    // Whole lines where they are short, so that half a line is not read as a verdict.
    let start = text[..start].rfind('\n').filter(|&line| start - line < VERDICT_LINE).unwrap_or(start);
    let end = text[..end].rfind('\n').filter(|&line| end - line < VERDICT_LINE).map_or(end, |line| line + 1).max(start);
    let mut parts = vec![&text[..start]];
    parts.extend(verdicts(&text[start..end]));
    parts.push(&text[end..]);
    Text::from(parts.join("\n"))
}

fn gather<'a>(value: Json<'a>, depth: u8, text: &mut Cow<'a, str>) {
    match value.as_str() {
        Some(part) if text.is_empty() => *text = part,
        Some(part) if !part.is_empty() => text.to_mut().extend(["\n", &*part]),
        None if depth < MAX_DEPTH => {
            let parts = value.entries().filter(|(key, _)| TEXT_KEYS.contains(&&**key)).map(|(_, part)| part);
            parts.chain(value.items()).for_each(|part| gather(part, depth + 1, text));
        }
        _ => {}
    }
}

/// The last few short lines that may be a runner's verdict.
fn verdicts(text: &str) -> impl Iterator<Item = &str> {
    let mut lines = Vec::new();
    for word in ["FAIL", " failed", " passed", "error: ", "error["] {
        let line_at = |at: usize| {
            let start = text[text.floor_char_boundary(at.saturating_sub(VERDICT_LINE))..at].rfind('\n')?;
            let start = text.floor_char_boundary(at.saturating_sub(VERDICT_LINE)) + start + 1;
            Some((start, text[start..text.floor_char_boundary(start + VERDICT_LINE)].lines().next()?))
        };
        lines.extend(memchr::memmem::find_iter(text.as_bytes(), word).filter_map(line_at));
    }
    lines.sort_unstable();
    lines.dedup();
    let earlier = lines.len().saturating_sub(VERDICTS);
    lines.into_iter().skip(earlier).map(|(_, line)| line)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn excerpt(output: serde_json::Value) -> Text {
        of(Json::trusted(&output.to_string()))
    }

    #[test]
    fn the_text_is_found_in_any_shape() {
        assert_eq!(excerpt(json!({"exit_code": 1, "stdout": "a", "stderr": "b", "cwd": "c"})), "a\nb");
        assert_eq!(excerpt(json!({"content": [{"type": "text", "text": "a"}]})), "a");
    }

    #[test]
    fn a_long_output_keeps_its_start_its_verdicts_and_its_end() {
        let noise = "é and so on\n".repeat(5000);
        let kept = excerpt(json!(format!("first\n{noise}2 failed, 9 passed\n{noise}last")));
        assert!(kept.starts_with("first\n") && kept.contains("\n2 failed, 9 passed\n") && kept.ends_with("\nlast"));
        assert!(kept.len() < 2500);
    }
}
