//! Which masked values look like live secrets. The rest are masked too, but raise no alarm.

use std::sync::LazyLock;

use rastro_model::without_live_secrets;
use regex::Regex;

use super::Masked;

const SHORTEST: usize = 16;
const MOST_LISTED: usize = 64;

/// Words that people put into dummies, and that name a variable rather than give its value.
static DUMMY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi)
        (^|[^a-z0-9]) (test|fake|mock|foo|bar|demo|stub|my|your|bad|wrong|invalid|expired|dev|local|some) ([^a-z]|$)
        | dummy | example | sample | placeholder | change.?me | redacted | fixture | secret | passw(or)?d | token | api.?key
        | xxxx | \*\*\* | \.\.\. | %[svdq]([^a-z0-9]|$) | [{}<>] | \$\( | ^[/~] | ^https?:";
    Regex::new(pattern).expect("the built-in patterns parse")
});

pub fn looks_live(kind: &str, value: &str) -> bool {
    let is_prose =
        value.contains(' ') && kind != "cookie" && !value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b' ');
    // A provider's key is random, so words in it are chance unless they stand apart.
    let is_random = |part: &str| {
        part.len() >= 2 * SHORTEST
            && part.bytes().any(|byte| byte.is_ascii_digit())
            && !part.contains("xxxx")
            && !part.contains("EXAMPLE")
    };
    match kind {
        "private_key" if value.starts_with("-----") => true,
        _ if value.len() < SHORTEST || is_prose => false,
        _ if value.contains("_test_") => false,
        "cookie" => value.split(['=', ';']).any(|part| part.len() >= SHORTEST && !DUMMY.is_match(part)),
        _ => {
            !DUMMY.is_match(value)
                || value
                    .split(['-', '_', '.'])
                    .any(|part| is_random(part) && part.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        }
    }
}

/// Ends an event that held secrets with `live_secrets`, since analysis sees only markers, which are all alike.
pub fn listed(mut event: Masked) -> Masked {
    if event.held_secret {
        event.live.sort_unstable();
        event.live.dedup();
        event.live.truncate(MOST_LISTED);
        let open = event.text.trim_end().strip_suffix('}').unwrap_or(&event.text);
        event.text = format!("{},\"live_secrets\":{}}}", without_live_secrets(open), serde_json::json!(event.live));
    }
    event
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dummies_format_strings_and_short_words_are_not_live() {
        for value in [
            "hunter2",
            "test-token-for-the-suite",
            "github_pat_xxxxxxxxxxxxxxxxxxxxxx",
            "{settings.access_key}",
            "x-access-%s-for-login",
            "my-long-value-goes-here",
        ] {
            assert!(!looks_live("token", value), "{value}");
        }
        for value in ["maple-river-lantern-47", &["ghp", &"q7Zk".repeat(9)].join("_")] {
            assert!(looks_live("token", value), "{value}");
        }
    }
}
