//! What container tools print in front of each line of a log.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// A prefix is looked for in so many bytes.
pub const LONGEST: usize = 512;

/// `web-1  | ` of `docker compose logs`, or `[pod/web/app] ` of `kubectl logs --prefix`, then the time that either
/// adds on request, as `docker logs -t` does. Compose may colour its part.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    let colour = r"(?:\x1b\[[0-9;]*[mK])*";
    let origin = format!(r"{colour}(?:[\w.@-]+ +\||\[[\w.-]+(?:/[\w.-]+)+\]){colour} {colour}");
    let time = r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+) ";
    Regex::new(&format!(r#"(?-u)^(?:{origin}(?:{time})?|{time}(?:{origin})?)\{{"#)).expect("the pattern parses")
});

/// The length of the prefix that a line starts with, if an object follows it.
pub fn len_of(line: &[u8]) -> Option<usize> {
    PREFIX.find(&line[..line.len().min(LONGEST)]).map(|found| found.end() - 1)
}
