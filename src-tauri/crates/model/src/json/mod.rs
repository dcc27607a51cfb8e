//! A view of JSON that stays text, so that integers keep their digits and unread values cost nothing.

pub(crate) mod chunk;
mod escapes;
mod extent;
mod fields;

use std::borrow::Cow;
use std::fmt;

use serde::de::IgnoredAny;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use self::escapes::push_quoted;
use self::extent::container;
pub use self::extent::ordinary_len;
pub(crate) use self::extent::string_len;
pub use self::fields::Fields;

/// The deepest nesting that Rastro reads.
pub const MAX_DEPTH: usize = 128;

/// One valid JSON value, without the space around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Json<'a>(&'a str);

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error(transparent)]
    Syntax(#[from] serde_json::Error),
    #[error("nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
}

impl<'a> Json<'a> {
    pub const NULL: Json<'static> = Json("null");

    pub fn parse(text: &'a str) -> Result<Self, JsonError> {
        serde_json::from_str::<IgnoredAny>(text)?;
        Self::trusted(text).within_depth()
    }

    /// For JSON that was put together from valid parts, and so can only have become too deep.
    pub fn within_depth(self) -> Result<Self, JsonError> {
        let is_too_deep = (self.is_object() || self.is_array()) && container(self.0.as_bytes()).deepest > MAX_DEPTH;
        if is_too_deep { Err(JsonError::TooDeep) } else { Ok(self) }
    }

    /// For text that [`Json::parse`] has accepted before, or that serde wrote.
    #[inline]
    pub fn trusted(text: &'a str) -> Self {
        Self(text.trim_ascii())
    }

    #[inline]
    pub fn raw(self) -> &'a str {
        self.0
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    #[inline]
    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    #[inline]
    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    #[inline]
    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn as_bool(self) -> Option<bool> {
        self.0.parse().ok()
    }

    /// A string, decoded. Half a surrogate pair, which cut-off emoji leave in real logs, becomes U+FFFD.
    #[inline]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inside = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if has_backslash(inside.as_bytes()) { escapes::decode(self.0).map(Cow::Owned) } else { Some(inside.into()) }
    }

    /// A string, or a number or boolean as it was written.
    #[inline]
    pub fn as_text(self) -> Option<Cow<'a, str>> {
        match self.0.as_bytes().first()? {
            b'"' => self.as_str(),
            b'{' | b'[' | b'n' => None,
            _ => Some(Cow::Borrowed(self.0)),
        }
    }

    /// A number, or a string that holds one.
    pub fn as_f64(self) -> Option<f64> {
        self.as_text()?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// Like [`Json::as_f64`], rounded.
    pub fn as_i64(self) -> Option<i64> {
        self.as_text()?.parse().ok().or_else(|| self.as_f64().map(|number| number.round() as i64))
    }

    pub fn as_u64(self) -> Option<u64> {
        self.as_i64()?.try_into().ok()
    }

    /// The keys and values of an object; nothing for any other value.
    pub fn entries(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> + use<'a> {
        let mut members = Members(self.0.strip_prefix('{').unwrap_or(""));
        std::iter::from_fn(move || Some((members.next()?.as_str()?, members.next()?)))
    }

    /// The items of an array; nothing for any other value.
    pub fn items(self) -> impl Iterator<Item = Json<'a>> + use<'a> {
        Members(self.0.strip_prefix('[').unwrap_or(""))
    }

    /// The value under a key of an object, unless it is null.
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        let mut members = Members(self.0.strip_prefix('{')?);
        loop {
            let (name, value) = (members.next()?, members.next()?);
            if name.spells(key) {
                return Some(value).filter(|value| !value.is_null());
            }
        }
    }

    /// Whether this string is that text. Escapes only ever make a string longer.
    #[inline]
    fn spells(self, text: &str) -> bool {
        let (inside, text) = (self.0.as_bytes().get(1..self.0.len() - 1).unwrap_or_default(), text.as_bytes());
        let may_be_escaped = || inside.first() == text.first() || inside.first() == Some(&b'\\');
        inside.len() >= text.len() && may_be_escaped() && self.as_str().is_some_and(|it| it.as_bytes() == text)
    }

    /// [`Json::get`], one key after another.
    pub fn path(self, keys: &[&str]) -> Option<Json<'a>> {
        keys.iter().try_fold(self, |value, key| value.get(key))
    }

    /// [`Json::get`], then [`Json::as_text`].
    pub fn text(self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.as_text()
    }

    /// Every string, number, boolean and null at any depth, but no key.
    pub fn scalars(self) -> impl Iterator<Item = Json<'a>> + use<'a> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            loop {
                let start = rest.bytes().position(|byte| !is_separator(byte) && !b"{}[]".contains(&byte))?;
                let (scalar, after) = rest[start..].split_at_checked(value_len(&rest.as_bytes()[start..]))?;
                rest = after;
                if !after.trim_ascii_start().starts_with(':') {
                    return Some(Json(scalar));
                }
            }
        })
    }

    /// Equal for equal values, whatever their spacing, escapes and order of keys.
    pub fn fingerprint(self) -> u64 {
        let hash = |seed: u64, part: u64| xxh3_64_with_seed(&part.to_le_bytes(), seed);
        if self.is_object() {
            let entry = |(key, value): (Cow<str>, Json)| xxh3_64_with_seed(key.as_bytes(), value.fingerprint());
            hash(1, self.entries().map(entry).fold(0, u64::wrapping_add))
        } else if self.is_array() {
            self.items().fold(2, |sum, item| hash(sum, item.fingerprint()))
        } else if let Some(text) = self.as_str() {
            xxh3_64_with_seed(text.as_bytes(), 3)
        } else {
            xxh3_64_with_seed(self.0.strip_suffix(".0").unwrap_or(self.0).as_bytes(), 4)
        }
    }

    /// The value as a tree. Integers beyond 64 bits are rounded, so never print the result as the log's own.
    pub fn to_value(self) -> serde_json::Value {
        if self.is_object() {
            self.entries().map(|(key, value)| (key.into_owned(), value.to_value())).collect()
        } else if self.is_array() {
            self.items().map(Json::to_value).collect()
        } else if let Some(text) = self.as_str() {
            text.into()
        } else {
            serde_json::from_str(self.0).unwrap_or_default()
        }
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0)
    }
}

/// The values that follow an opening bracket. In an object, keys and values take turns.
struct Members<'a>(&'a str);

impl<'a> Iterator for Members<'a> {
    type Item = Json<'a>;

    #[inline]
    fn next(&mut self) -> Option<Json<'a>> {
        let rest = &self.0[self.0.bytes().position(|byte| !is_separator(byte))?..];
        if matches!(rest.as_bytes()[0], b'}' | b']') {
            return None;
        }
        let (value, after) = rest.split_at_checked(value_len(rest.as_bytes()))?;
        self.0 = after;
        Some(Json(value))
    }
}

#[inline]
fn has_backslash(bytes: &[u8]) -> bool {
    if bytes.len() < 16 {
        bytes.iter().fold(false, |found, &byte| found | (byte == b'\\'))
    } else {
        memchr::memchr(b'\\', bytes).is_some()
    }
}

#[inline]
fn is_separator(byte: u8) -> bool {
    matches!(byte, b',' | b':' | b' ' | b'\t' | b'\r' | b'\n')
}

#[inline]
fn value_len(bytes: &[u8]) -> usize {
    match bytes[0] {
        b'"' => string_len(bytes),
        b'{' | b'[' => container(bytes).len,
        _ => bytes.iter().position(|&byte| is_separator(byte) || byte == b'}' || byte == b']').unwrap_or(bytes.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_through_spacing_and_escapes() {
        let json = Json::parse(r#" { "a\u0062" : [ 1, {"c": "x\"]\\"} ], "big": 107505301260286111222, "no": null } "#)
            .unwrap();
        assert_eq!(json.get("ab").unwrap().items().nth(1).unwrap().text("c").unwrap(), "x\"]\\");
        assert_eq!(json.text("big").unwrap(), "107505301260286111222");
        assert_eq!(json.get("no"), None);
        let scalars: Vec<_> = json.scalars().map(Json::raw).collect();
        assert_eq!(scalars, ["1", r#""x\"]\\""#, "107505301260286111222", "null"]);
    }

    #[test]
    fn half_an_emoji_keeps_the_text_around_it() {
        let text = Json::parse(r#""cut \ud83d here""#).unwrap().as_str().unwrap();
        assert!(text.starts_with("cut \u{fffd}") && text.ends_with(" here"));
    }

    #[test]
    fn the_depth_limit_is_exact_and_ignores_strings() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(Json::parse(&nested(MAX_DEPTH)).is_ok());
        assert!(matches!(Json::parse(&nested(MAX_DEPTH + 1)), Err(JsonError::TooDeep)));
        assert!(Json::parse(&format!("[\"{}\"]", nested(500))).is_ok());
    }

    #[test]
    fn fingerprints_follow_meaning() {
        let print = |text| Json::parse(text).unwrap().fingerprint();
        assert_eq!(print(r#"{"a":1,"b":["é"]}"#), print(r#"{ "b": ["\u00e9"], "a": 1.0 }"#));
        assert_ne!(print(r#"{"a":1,"b":2}"#), print(r#"{"a":2,"b":1}"#));
        assert_ne!(print("[1,2]"), print("[2,1]"));
        assert_ne!(print("1"), print("\"1\""));
    }
}
