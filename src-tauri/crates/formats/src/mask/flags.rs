//! Secrets that a command passes after a flag, with no `=` between the two.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::hints::{Hint, Hints};
use super::keys::{is_placeholder, secret_kind};
use super::text::{is_no_word, quoted_value};

/// What may stand between a program and its flag: words, quoted text and continued lines of one command.
const ARGUMENTS: &str = r#"(?:[^\n|;&"']|\\\r?\n|"[^"\n]*"|'[^'\n]*')*?"#;

static LONG_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    let name = "[a-z0-9_-]*(?:passw(?:or)?d|passphrase|senha|secret|token|key)";
    Regex::new(&format!(r"(?i-u)--({name})(?: +\\\r?\n[ \t]*| |\t)")).expect("the built-in patterns parse")
});

/// The flag, up to where its value starts. `-u` and `-p` mean something harmless to most other programs.
static SHORT_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    let flags = [
        format!(r"(?<user>curl(?:\.exe)?{ARGUMENTS} (?:-[a-zA-Z]*[uU] *|--(?:proxy-)?user[ =]+))"),
        r"sshpass(?: +-[a-zA-Z])* +-p *".to_owned(),
        format!(r"(?:docker|podman|nerdctl|buildah|skopeo|registry) +login{ARGUMENTS} -p[ =]*"),
        format!(r"redis-cli{ARGUMENTS} -a +"),
        format!(r"(?<attached>(?:mysql[a-z]*|mariadb[a-z-]*)(?: +-{ARGUMENTS})? -p)"),
    ];
    Regex::new(&format!(r"(?-u:\b)(?:{})", flags.join("|"))).expect("the built-in patterns parse")
});

/// A flag that starts like this takes no value.
const SWITCHES: [&str; 9] = ["no-", "with-", "ask-", "show-", "print-", "skip-", "use-", "reset-", "require-"];

/// After a flag, these are prose or help text about it.
const PROSE: &str = "a an and are argument as but by can flag flags for from has here if in instead is must needs not of \
                     on option options or parameter requires should so str string text that the then to value was when \
                     will with";

/// Where the secrets of the commands in a text lie, and their kinds.
pub(super) fn find(text: &str, hints: Hints) -> Vec<(Range<usize>, &'static str)> {
    let matches = |hint, regex: &'static LazyLock<Regex>| hints.has(hint).then(|| regex.captures_iter(text));
    let long = matches(Hint::Name, &LONG_FLAG).into_iter().flatten().filter_map(|groups| {
        let is_switch = SWITCHES.iter().any(|start| groups[1].starts_with(start));
        let kind = secret_kind(&groups[1]).filter(|_| !is_switch)?;
        let value = value_at(text, groups.get(0)?.end())?;
        // Help text shows the flag's own name, as in `--api-key API_KEY`.
        let word = &text[value.clone()];
        let is_name = word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        let is_prose = PROSE.split(' ').any(|prose| prose == word.trim_end_matches(['.', ',', ':']));
        (!is_name && !is_prose).then_some((value, kind))
    });
    let short = matches(Hint::Program, &SHORT_FLAG).into_iter().flatten().filter_map(|groups| {
        let end = groups.get(0)?.end();
        let value = if groups.name("user").is_some() {
            let pair = value_at(text, end)?;
            pair.start + text[pair.clone()].find(':')? + 1..pair.end
        } else if groups.name("attached").is_some() && text[end..].starts_with(' ') {
            // With a space, mysql asks for the password, and the next word is the database.
            value_at(text, end + 1).filter(|value| is_no_word(&text[value.clone()]))?
        } else {
            value_at(text, end)?
        };
        Some((value, "password"))
    });
    long.chain(short).filter(|(value, _)| !is_placeholder(&text[value.clone()])).collect()
}

/// The argument that starts here, without its quotes.
fn value_at(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let value = quoted_value(rest).or_else(|| {
        let len = rest.find(|letter: char| letter.is_whitespace() || "\"'`\\&;|".contains(letter));
        (!rest.starts_with(['-', '<', '>', '[', '(', '{', '='])).then(|| 0..len.unwrap_or(rest.len()))
    })?;
    (!value.is_empty()).then(|| start + value.start..start + value.end)
}

/// The same for one item of a command that is logged as a list. `before` is the JSON of the items before it.
pub(super) fn find_in_item(before: &str, item: &str) -> Option<(usize, &'static str)> {
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(512))..];
    let follows_flag = before.rsplit('"').nth(1).is_some_and(|last| last.starts_with('-') && !last.contains(' '));
    if !follows_flag && !item.starts_with("-p") && !item.starts_with("-u") {
        return None;
    }
    let words = before.split(['"', ',', ' ']).filter(|word| !word.is_empty());
    let command = words.chain([item]).collect::<Vec<_>>().join(" ");
    let item_start = command.len() - item.len();
    find(&command, Hints::of(&command))
        .into_iter()
        .find_map(|(value, kind)| Some((value.start.checked_sub(item_start)?, kind)))
}
