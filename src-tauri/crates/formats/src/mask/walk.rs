//! Masks JSON string by string, and leaves every other byte as it was.

use rastro_model::Json;
use rastro_model::object::{push_quoted, string_len};

use super::keys::{is_placeholder, secret_kind, without_scheme};
use super::{Masked, Masker, flags, hints};

/// What is known of the object or array being passed through.
#[derive(Clone, Copy, Default)]
struct Scope {
    is_object: bool,
    /// Where the items of an array start.
    items_from: Option<usize>,
    /// The next text value is a secret of this kind.
    secret: Option<&'static str>,
    /// The object is a pair such as `{"key": "db.password", "value": …}`, and names a secret.
    named: Option<&'static str>,
    /// The next value is the name of such a pair.
    at_name: bool,
    /// The next value is the event's time or type, which a pattern of the user's must not break.
    at_structure: bool,
    /// The secret that the object as a whole stands for, as in `"cookie": {"session": …}`.
    inherited: Option<&'static str>,
}

/// `nesting` counts the strings that this JSON is held in.
pub fn mask(masker: &Masker, json: Json<'_>, nesting: usize) -> Option<Masked> {
    let raw = json.raw();
    let hints = if masker.looks_everywhere() { None } else { Some(hints::places_in(raw)) };
    if hints.as_ref().is_some_and(Vec::is_empty) {
        return None;
    }
    let is_hinted = |start: usize, end: usize| {
        hints.as_ref().is_none_or(|all| all.get(all.partition_point(|&at| at < start)).is_some_and(|&at| at < end))
    };
    let mut out = Masked::default();
    let (mut copied, mut at) = (0, 0);
    let (mut scope, mut outer) = (Scope::default(), Vec::new());
    while let Some(&byte) = raw.as_bytes().get(at) {
        let mut end = at + 1;
        let mut replacement = None;
        match byte {
            b'{' => {
                outer.push(scope);
                scope = Scope { is_object: true, inherited: scope.secret, ..Scope::default() };
            }
            b'[' => {
                outer.push(scope);
                scope = Scope { secret: scope.secret, items_from: Some(end), ..Scope::default() };
            }
            b'}' | b']' => scope = outer.pop().unwrap_or_default(),
            b'"' => {
                end = at + string_len(&raw[at..]);
                let string = Json::trusted(&raw[at..end]);
                let is_key = scope.is_object && raw[end..].trim_ascii_start().starts_with(':');
                let is_needed = is_key || scope.at_name || scope.secret.is_some() || scope.items_from.is_some();
                if let Some(text) = is_needed.then(|| string.as_str().unwrap_or_default()) {
                    if is_key {
                        scope.enter_member(&text, outer.len() == 1 && nesting == 0);
                    } else if scope.at_name {
                        scope.named = secret_kind(&text).filter(|_| !text.contains(' '));
                    } else if let Some(kind) = scope.secret.filter(|_| !is_placeholder(&text)) {
                        let start = text.len() - without_scheme(&text).len();
                        replacement = Some(masker.with_secret_at(&text, start, kind));
                    } else if let Some((start, kind)) =
                        scope.items_from.and_then(|from| flags::find_in_item(&raw[from..at], &text))
                    {
                        replacement = Some(masker.with_secret_at(&text, start, kind));
                    }
                }
                if replacement.is_none() && !scope.at_structure && is_hinted(at, end) {
                    replacement = masker.string(string, nesting);
                }
            }
            b'1'..=b'9' if masker.personal => {
                end = at + raw[at..].find([',', '}', ']', ' ', '\t', '\r', '\n']).unwrap_or(raw.len() - at);
                let is_whole = !raw[..at].ends_with(['.', '-', '+', 'e', 'E', '0']) && !raw[at..end].contains('.');
                replacement = if is_whole { masker.card_number(&raw[at..end]) } else { None };
            }
            _ => {}
        }
        if let Some(masked) = replacement {
            out.text.push_str(&raw[copied..at]);
            push_quoted(&mut out.text, &masked.text);
            out.held_secret |= masked.held_secret;
            out.live.extend(masked.live);
            copied = end;
        }
        at = end;
    }
    (copied > 0).then(|| Masked { text: out.text + &raw[copied..], ..out })
}

/// Inside an object under a secret's key, these say what the secret is, as a schema or a reference does.
fn describes(key: &str) -> bool {
    let words = "type title description format pattern enum required anyOf oneOf allOf $ref in scheme kind status \
                 name secretName id label placeholder provider scope url";
    words.split(' ').any(|word| word == key) || key.ends_with("_type") || key.ends_with("_at")
}

impl Scope {
    fn enter_member(&mut self, key: &str, is_top: bool) {
        self.at_structure = is_top && matches!(key, "at" | "type");
        self.at_name = matches!(key, "key" | "name" | "Key" | "Name");
        self.secret = match key {
            "value" | "Value" => self.named.or(self.inherited),
            _ => secret_kind(key).or(self.inherited.filter(|_| !describes(key))),
        };
    }
}
