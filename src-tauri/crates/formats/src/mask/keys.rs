//! Which keys name a secret, and which values are only stand-ins for one.

use super::MARKER;

/// A `token` after one of these marks a place in a list or a text, and opens nothing.
const HARMLESS_TOKENS: &[&str] = &[
    "page",
    "next",
    "prev",
    "previous",
    "continuation",
    "pagination",
    "paging",
    "cursor",
    "sync",
    "cancellation",
    "cancel",
    "idempotency",
    "progress",
    "first",
    "last",
    "per",
    "max",
    "stop",
    "eos",
    "bos",
    "pad",
    "unk",
    "sep",
    "cls",
    "mask",
];

/// How the words in [`secret_kind`] end, which rules out nearly every key at once.
const ENDINGS: [&[u8; 3]; 9] = [b"ord", b"swd", b"ase", b"nha", b"key", b"ken", b"ret", b"ion", b"kie"];

/// The kind of secret that a key names, however it is cased or joined.
pub fn secret_kind(key: &str) -> Option<&'static str> {
    // Only the end decides.
    let key = &key[key.ceil_char_boundary(key.len().saturating_sub(48))..];
    let mut letters = key.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase());
    let [third, second, first] = [letters.next()?, letters.next()?, letters.next()?];
    if !ENDINGS.contains(&&[first, second, third]) {
        return None;
    }
    let joined: String = key.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let ends = |word| joined.ends_with(word);
    if ends("password")
        || ends("passwd")
        || ends("passphrase")
        || last_word(key).eq_ignore_ascii_case("senha")
        || joined == "senha"
    {
        Some("password")
    } else if ends("apikey") || ends("secretkey") || ends("secretaccesskey") {
        Some("api_key")
    } else if ends("privatekey") {
        Some("private_key")
    } else if let Some(before) = joined.strip_suffix("token") {
        let stem = key.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
        let word = last_word(stem.get(..stem.len().saturating_sub(5)).unwrap_or_default()).to_ascii_lowercase();
        (!HARMLESS_TOKENS.contains(&word.as_str()) && !before.ends_with("page")).then_some("token")
    } else {
        ["secret", "authorization", "cookie"].into_iter().find(|word| ends(word))
    }
}

fn last_word(key: &str) -> &str {
    let word = key.split(|letter: char| !letter.is_alphanumeric()).rfind(|word| !word.is_empty()).unwrap_or_default();
    let hump =
        word.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase());
    &word[hump.unwrap_or(0)..]
}

/// `$TOKEN`, `<your key>`, `****`, a marker: text that stands where a secret would, and is none.
pub fn is_placeholder(value: &str) -> bool {
    let value = without_scheme(value.trim());
    let lower = value.get(..value.len().min(64)).unwrap_or_default().to_ascii_lowercase();
    let is_wrapped = |open, close| value.starts_with(open) && value.ends_with(close);
    let is_name = |name: &str| {
        let is_cased = |is_letter: fn(&u8) -> bool| name.bytes().all(|byte| is_letter(&byte) || byte == b'_');
        let is_shouted = name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        !name.starts_with(|first: char| first.is_ascii_digit()) && (is_shouted || is_cased(u8::is_ascii_lowercase))
    };
    value.chars().all(|letter| matches!(letter, '*' | 'x' | 'X' | '.' | '…' | '•' | '-' | '_' | '?'))
        || value.strip_prefix('$').is_some_and(|name| name.starts_with(['{', '(']) || is_name(name))
        || (value.starts_with(MARKER) && value.find(']') == Some(value.len() - 1))
        || is_wrapped("<", ">")
        || (is_wrapped("{", "}") && !value.contains('"'))
        || (is_wrapped("%", "%") && is_name(value.trim_matches('%')))
        || (value.len() < 16 && (value.ends_with("...") || value.ends_with('…')))
        || ["your_", "your-", "your ", "sk-your", "sk-xxx", "process.env.", "os.environ"]
            .iter()
            .any(|start| lower.starts_with(start))
        || matches!(
            lower.trim_matches(['[', ']', '*']),
            "redacted" | "filtered" | "hidden" | "masked" | "left out" | "%s"
        )
        || matches!(&*lower, "null" | "none" | "nil" | "undefined" | "true" | "false" | "bearer" | "basic")
}

/// The credential of an `Authorization` header, so that a token has one marker wherever it stands.
pub fn without_scheme(value: &str) -> &str {
    let is_scheme = |word: &str| ["bearer", "basic", "token"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme));
    value.split_once(' ').filter(|(word, _)| is_scheme(word)).map_or(value, |(_, rest)| rest.trim_start())
}
