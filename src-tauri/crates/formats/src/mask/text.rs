//! Finds secrets and personal data inside free text.

use std::ops::Range;
use std::sync::LazyLock;

use rastro_model::Json;
use regex::Regex;

use super::hints::{Hint, Hints};
use super::keys::{is_placeholder, secret_kind, without_scheme};
use super::{MARKER, Masked, Masker, flags, live, markers, walk};

/// JSON held in strings is unpacked down to this many levels. Below, the rules for text still apply.
const MAX_NESTING: usize = 8;

struct Find {
    range: Range<usize>,
    kind: &'static str,
    is_secret: bool,
}

/// The first group is masked, if it passes the check.
struct Rule {
    kind: &'static str,
    regex: Regex,
    check: fn(&str) -> bool,
}

fn rule(kind: &'static str, pattern: &str, check: fn(&str) -> bool) -> Rule {
    Rule { kind, regex: Regex::new(pattern).expect("the built-in patterns parse"), check }
}

/// The start of a word, also after an escape such as `\n` or `%20` that was left in the text.
const START: &str = r"(?:(?-u:\b)|\\[nrt]|%[0-9A-F]{2})";

const KEY_SHAPES: &str = r"(?x)
    sk-[A-Za-z0-9_-]{20,} | [sr]k_(?:live|test)_[A-Za-z0-9]{16,} | whsec_[A-Za-z0-9]{24,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}(?-u:\b) | AIza[A-Za-z0-9_-]{35,} | ya29\.[A-Za-z0-9_.-]{20,}
    | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_[A-Za-z0-9_]{22,} | glpat-[A-Za-z0-9_-]{20,}
    | (?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,} | (?:hf|npm|gsk|r8)_[A-Za-z0-9]{30,} | pypi-[A-Za-z0-9_-]{50,}
    | (?:xai|pplx|tvly)-[A-Za-z0-9-]{30,} | lsv2_[a-z]{2}_[A-Za-z0-9_]{30,} | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}";

static SECRETS: LazyLock<[(Hint, Rule); 6]> = LazyLock::new(|| {
    let pem = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";
    let body = r"(?:[A-Za-z0-9+/=:,. \t\r\n→|>\\]|-[A-Za-z0-9])";
    [
        (
            Hint::PrivateKey,
            rule("private_key", &format!("(-----BEGIN {pem}{body}{{16,}}(?:-----END {pem})?)"), has_long_word),
        ),
        (Hint::Jwt, rule("jwt", r"(eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)", |_| true)),
        (Hint::ApiKey, rule("api_key", &format!("{START}({KEY_SHAPES})"), is_key_shaped)),
        (Hint::Bearer, rule("token", r"(?i-u:bearer) +([A-Za-z0-9._~+/-]{7,}[A-Za-z0-9_~+/-]=*)", is_no_word)),
        (Hint::Url, rule("password", r#"(?:://|:\\/\\/)[^\s:/?#"'\\\[]*:([^\s/?#"'\\]+)@[A-Za-z0-9\[$<{]"#, |_| true)),
        (Hint::Cookie, rule("cookie", r#"(?i-u:cookie): *([A-Za-z0-9_.-]+=[^\r\n"'\\]+)"#, |_| true)),
    ]
});

static PERSONAL: LazyLock<[Rule; 3]> = LazyLock::new(|| {
    let card = r"[2-6][0-9]{3}(?:[ -]?[0-9]{4}){3}(?:[0-9]{3})?|3[0-9]{3}[ -]?[0-9]{6}[ -]?[0-9]{4,5}|4[0-9]{12}";
    [
        rule("email", r"([\w.%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})", is_email),
        rule("card", &format!(r"(?:^|[^A-Za-z0-9_.-]|[^0-9A-Fa-f][.-])({card})(?-u:\b)"), passes_luhn),
        rule("cpf", r"(?-u:\b)([0-9]{3}\.?[0-9]{3}\.?[0-9]{3}-?[0-9]{2})(?-u:\b)", is_cpf),
    ]
});

/// The end of a key that may name a secret, its closing quote, and the sign after it.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?i-u)(passw(?:or)?d|passphrase|senha|secret|token|authorization|cookie|key)(\\*["']\]?)?([ \t]*(?:=>|:=|[:=])[ \t]*)"#;
    Regex::new(pattern).expect("the built-in patterns parse")
});

impl Masker {
    pub(super) fn text(&self, text: &str, nesting: usize) -> Option<Masked> {
        if text.len() < 2 {
            return None;
        }
        let trimmed = text.trim_ascii();
        if nesting < MAX_NESTING
            && trimmed.starts_with(['{', '[', '"'])
            && let Ok(json) = Json::parse(trimmed)
        {
            return walk::mask(self, json, nesting + 1);
        }

        let mut finds = Vec::new();
        let hints = Hints::of(text);
        let names_a_secret = hints.has(Hint::Name) || hints.has(Hint::Cookie);
        if hints.has_any() {
            let hinted = SECRETS.iter().filter(|(hint, _)| hints.has(*hint)).map(|(_, rule)| rule);
            find_by_rules(hinted, true, text, &mut finds);
        }
        if names_a_secret {
            find_assignments(text, &mut finds);
        }
        let flagged = flags::find(text, hints).into_iter();
        finds.extend(flagged.map(|(range, kind)| Find { range, kind, is_secret: true }));
        if self.personal && text.bytes().any(|byte| byte == b'@' || byte.is_ascii_digit()) {
            find_by_rules(&*PERSONAL, false, text, &mut finds);
        }
        for found in self.patterns.iter().flat_map(|pattern| pattern.find_iter(text)).filter(|found| !found.is_empty())
        {
            finds.push(Find { range: found.range(), kind: "custom", is_secret: false });
        }
        self.replace(text, finds)
    }

    /// For a card number that JSON holds as a number.
    pub(super) fn card_number(&self, digits: &str) -> Option<Masked> {
        let is_card = matches!((digits.len(), digits.as_bytes()[0]), (15, b'3') | (16, b'4'..=b'6'));
        (is_card && passes_luhn(digits)).then(|| Masked { text: self.marker("card", digits), ..Masked::default() })
    }

    fn replace(&self, text: &str, mut finds: Vec<Find>) -> Option<Masked> {
        if finds.is_empty() {
            return None;
        }
        let marker_end =
            |start: usize| text.as_bytes()[start..].iter().take(markers::LONGEST).position(|&byte| byte == b']');
        let markers: Vec<_> =
            text.match_indices(MARKER).filter_map(|(start, _)| Some(start..start + marker_end(start)? + 1)).collect();
        finds.retain(|find| {
            let next = markers.get(markers.partition_point(|marker| marker.end <= find.range.start));
            next.is_none_or(|marker| marker.start >= find.range.end)
        });
        finds.sort_by_key(|find| find.range.start);

        let mut out = Masked::default();
        let (mut finds, mut copied) = (finds.into_iter().peekable(), 0);
        while let Some(Find { mut range, kind, mut is_secret }) = finds.next() {
            while let Some(overlapping) = finds.next_if(|next| next.range.start < range.end) {
                range.end = range.end.max(overlapping.range.end);
                is_secret |= overlapping.is_secret;
            }
            let marker = self.marker(kind, &text[range.clone()]);
            out.text.extend([&text[copied..range.start], &marker]);
            out.held_secret |= is_secret;
            out.live.extend((is_secret && live::looks_live(kind, &text[range.clone()])).then_some(marker));
            copied = range.end;
        }
        (copied > 0).then(|| Masked { text: out.text + &text[copied..], ..out })
    }
}

fn find_by_rules<'a>(rules: impl IntoIterator<Item = &'a Rule>, is_secret: bool, text: &str, finds: &mut Vec<Find>) {
    for rule in rules {
        for found in rule.regex.captures_iter(text).filter_map(|groups| groups.get(1)) {
            if (rule.check)(found.as_str()) && !is_placeholder(found.as_str()) {
                finds.push(Find { range: found.range(), kind: rule.kind, is_secret });
            }
        }
    }
}

/// `KEY=value`, `key: value` and `"key": "value"`, but not the code that computes a secret or the prose about one.
fn find_assignments(text: &str, finds: &mut Vec<Find>) {
    let mut from = 0;
    while let Some(groups) = ASSIGNMENT.captures_at(text, from) {
        let (Some(word), Some(sign)) = (groups.get(1), groups.get(3)) else { break };
        from = sign.end();
        let is_key_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        let stem = text.as_bytes()[..word.start()].iter().rev().take(64).take_while(|byte| is_key_part(byte)).count();
        let key = &text[word.start() - stem..word.end()];
        let Some(kind) = secret_kind(key) else { continue };
        let rest = &text[from..];
        let value = match quoted_value(rest) {
            Some(value) => Some(value),
            None if groups.get(2).is_some() => None,
            None => bare_value(key, sign.as_str(), rest),
        };
        if let Some(value) = value.filter(|value| !is_placeholder(&rest[value.clone()])) {
            let len = without_scheme(&rest[value.clone()]).len();
            from += value.end;
            finds.push(Find { range: from - len..from, kind, is_secret: true });
        }
    }
}

/// What stands between the quotes that `rest` starts with. They may be escaped, at any depth.
pub(super) fn quoted_value(rest: &str) -> Option<Range<usize>> {
    let escapes = rest.bytes().take_while(|&byte| byte == b'\\').count();
    let quote = *rest.as_bytes().get(escapes).filter(|byte| matches!(byte, b'"' | b'\''))?;
    let start = escapes + 1;
    for at in memchr::memchr2_iter(quote, b'\n', &rest.as_bytes()[start..]).map(|at| start + at) {
        let backslashes = rest.as_bytes()[start..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
        if rest.as_bytes()[at] == b'\n' {
            // The quote closed a prompt, as in `input("Password: ")`.
            return Some(start..start);
        } else if backslashes % (2 * escapes + 2) == escapes {
            let is_between_strings = rest[start..].starts_with([' ', ',', ')', '+']);
            return Some(start..if is_between_strings { start } else { at - escapes });
        }
    }
    // The text was cut inside the value.
    Some(start..if rest[start..].starts_with([' ', ',', ')', '+', ';']) { start } else { rest.len() })
}

fn bare_value(key: &str, sign: &str, rest: &str) -> Option<Range<usize>> {
    let is_header = key.to_ascii_lowercase().ends_with("authorization");
    let opening = &rest[..rest.floor_char_boundary(16)];
    let start = if is_header { opening.len() - without_scheme(opening).len() } else { 0 };
    // In an environment variable, brackets and commas are part of the value. Elsewhere they are code around it.
    let is_variable = sign == "=" && (key.starts_with("--") || !key.bytes().any(|byte| byte.is_ascii_lowercase()));
    let is_end = |letter: char| {
        letter.is_whitespace() || "\"'`\\&;".contains(letter) || !is_variable && ",()[]{}<>".contains(letter)
    };
    let len = rest[start..].find(is_end).unwrap_or(rest.len() - start);
    let len = rest[start..start + len].trim_end_matches([',', ')']).len();
    let (value, after) = rest[start..].split_at(len);
    let is_name = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.:!?*".contains(&byte));
    let is_code = value.starts_with(['=', ':', '<']) || after.starts_with(['(', '[', '{', '<']);
    let is_count = !value.contains(char::is_alphabetic) && secret_kind(key) != Some("password");
    let is_secret = match sign {
        _ if is_code || is_count && value.len() < 6 => false,
        _ if is_variable => true,
        // An argument that is passed on, as in `connect(password=password)` or `(token=self.token)`.
        "=" => {
            let is_passed = after.starts_with([',', ')']) || value.eq_ignore_ascii_case(key);
            !(is_name && (is_passed || value.contains(['.', '_']) && secret_kind(value).is_some()))
        }
        _ if start > 0 => is_no_word(value) || value.contains(char::is_lowercase) && secret_kind(value).is_none(),
        _ => {
            let is_path = value.contains('.') && value.split('.').all(|part| part.starts_with(char::is_alphabetic));

            let is_line_end = after.is_empty() || after.starts_with(['\n', '\r', '"', '\'', '\\']);
            let is_phrase = value.matches('-').count() > 1 && is_line_end;
            let is_plain = value.len() < 6 || is_name || is_count || is_path && value.len() < 32;
            !is_plain && (is_no_word(value) || is_phrase)
        }
    };
    is_secret.then_some(start..start + len)
}

/// Tells `Bearer 9f2c…` from `bearer authentication`, `Bearer token-based` and `Bearer ACCESS_TOKEN`.
pub(super) fn is_no_word(value: &str) -> bool {
    let humps = value.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_mixed = value.bytes().any(|byte| byte.is_ascii_digit() || b"=@#%+".contains(&byte)) || humps.count() > 2;
    is_mixed
        || value.len() >= 20 && value.bytes().any(|byte| byte.is_ascii_lowercase())
        || value.matches('-').count() > 1
}

/// Tells a key from a name such as `sk-learn-model-selection-notes`.
fn is_key_shaped(value: &str) -> bool {
    let body = &value[4..];
    has_long_word(body) || body.bytes().filter(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase()).count() > 3
}

fn has_long_word(text: &str) -> bool {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).any(|word| word.len() >= 16)
}

fn is_email(address: &str) -> bool {
    !address.starts_with("git@") && ![".png", ".jpg", ".svg", ".webp"].iter().any(|ending| address.ends_with(ending))
}

fn digits(text: &str) -> Vec<u32> {
    text.chars().filter_map(|letter| letter.to_digit(10)).collect()
}

fn passes_luhn(number: &str) -> bool {
    let weigh = |(place, digit): (usize, u32)| if place % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 };
    digits(number).into_iter().rev().enumerate().map(weigh).sum::<u32>().is_multiple_of(10)
}

/// Written with its dots it is a CPF whatever its check digits; as bare digits, only if they are right.
fn is_cpf(number: &str) -> bool {
    let digits = digits(number);
    let check = |len: usize| {
        digits[..len].iter().rev().zip(2..).map(|(digit, weight)| digit * weight).sum::<u32>() * 10 % 11 % 10
    };
    number.len() == 14
        || check(9) == digits[9] && check(10) == digits[10] && digits.iter().any(|&digit| digit != digits[0])
}
