//! The built-in regular expressions.

use regex::Regex;

/// Spaces and line breaks mean nothing in the source. Its words and digits are ASCII, which compiles and matches far faster.
pub(crate) fn pattern(source: &str) -> Regex {
    let ascii = source.replace(r"\w", "[[:word:]]").replace(r"\W", "[[:^word:]]").replace(r"\b", r"(?-u:\b)");
    Regex::new(&format!("(?x){}", ascii.replace(r"\d", "[[:digit:]]"))).expect("the pattern is valid")
}
