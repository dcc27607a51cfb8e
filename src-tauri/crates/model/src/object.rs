//! Writes JSON as text, so that values copied from a log keep their digits.

use std::borrow::{Borrow, Cow};
use std::fmt::Write;

use serde_json::value::RawValue;

pub use crate::json::push_quoted;
use crate::{Json, python};

/// Left after a value, so that the few members after a long one do not have it copied.
const SPARE_ROOM: usize = 32;

/// Copies a value, or the start of an object, without the space between its tokens. Python's `NaN` and `Infinity` become text.
pub fn push_tidy(out: &mut String, json: &str) {
    out.reserve(json.len() + SPARE_ROOM);
    if json.starts_with('"') && json.ends_with('"') {
        return out.push_str(json);
    }
    let (bytes, mut at, mut copied) = (json.as_bytes(), 0, 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at += crate::json::string_len(&bytes[at..]),
            b' ' | b'\t' | b'\r' | b'\n' => {
                out.push_str(&json[copied..at]);
                at += 1;
                copied = at;
            }
            b'N' | b'I' | b'-'
                if let Some(word) = ["NaN", "Infinity", "-Infinity"].iter().find(|it| json[at..].starts_with(**it)) =>
            {
                out.push_str(&json[copied..at]);
                push_quoted(out, word);
                at += word.len();
                copied = at;
            }
            _ => at += 1,
        }
    }
    out.push_str(&json[copied..]);
}

/// The length of the string, quotes included, that `json` starts with.
#[inline]
pub fn string_len(json: &str) -> usize {
    crate::json::string_len(json.as_bytes())
}

/// What can be the value of a member.
pub trait Value {
    fn write(&self, out: &mut String);

    /// An absent value leaves its key out too.
    fn is_absent(&self) -> bool {
        false
    }
}

impl Value for str {
    fn write(&self, out: &mut String) {
        push_quoted(out, self);
    }
}

impl Value for String {
    fn write(&self, out: &mut String) {
        push_quoted(out, self);
    }
}

impl Value for Cow<'_, str> {
    fn write(&self, out: &mut String) {
        push_quoted(out, self);
    }
}

impl Value for Json<'_> {
    fn write(&self, out: &mut String) {
        push_tidy(out, self.raw());
    }
}

impl<T: Value + ?Sized> Value for &T {
    fn write(&self, out: &mut String) {
        (**self).write(out);
    }

    fn is_absent(&self) -> bool {
        (**self).is_absent()
    }
}

impl<T: Value> Value for Option<T> {
    fn write(&self, out: &mut String) {
        match self {
            Some(value) => value.write(out),
            None => out.push_str("null"),
        }
    }

    fn is_absent(&self) -> bool {
        self.as_ref().is_none_or(T::is_absent)
    }
}

impl<T: Value> Value for Vec<T> {
    fn write(&self, out: &mut String) {
        out.push('[');
        for (index, item) in self.iter().enumerate() {
            out.push_str(if index > 0 { "," } else { "" });
            item.write(out);
        }
        out.push(']');
    }

    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}

macro_rules! written_as_displayed {
    ($($kind:ty),+) => {$(
        impl Value for $kind {
            fn write(&self, out: &mut String) {
                write!(out, "{self}").expect("a string takes any text");
            }
        }
    )+};
}

written_as_displayed!(bool, u64, i64);

macro_rules! written_by_serde {
    ($($kind:ty),+) => {$(
        impl Value for $kind {
            fn write(&self, out: &mut String) {
                out.push_str(&serde_json::to_string(self).expect("plain values always serialise"));
            }
        }
    )+};
}

written_by_serde!(f64, serde_json::Value);

impl Value for crate::Timestamp {
    fn write(&self, out: &mut String) {
        write!(out, "\"{self}\"").expect("a string takes any text");
    }
}

impl Value for Raw {
    fn write(&self, out: &mut String) {
        out.reserve(self.0.len() + SPARE_ROOM);
        out.push_str(&self.0);
    }
}

impl Value for Object {
    fn write(&self, out: &mut String) {
        out.reserve(self.0.len() + SPARE_ROOM);
        out.push_str(&self.0);
    }

    fn is_absent(&self) -> bool {
        self.0 == "{}"
    }
}

/// Any JSON value, owned and on one line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Raw(String);

impl Raw {
    pub fn of(value: impl Value) -> Self {
        let mut text = String::new();
        value.write(&mut text);
        Self(text)
    }

    /// A list of pieces that are written already, each of them one or more items.
    pub fn list(pieces: &[impl Borrow<str>]) -> Self {
        let mut text = String::with_capacity(pieces.iter().map(|piece| piece.borrow().len() + 1).sum::<usize>() + 2);
        text.push('[');
        for (index, piece) in pieces.iter().enumerate() {
            text.extend([if index > 0 { "," } else { "" }, piece.borrow()]);
        }
        Self(text + "]")
    }

    /// The object or array that a string holds, as JSON or as Python prints it. Any other value stays as it is.
    pub fn unpacked(value: Json<'_>) -> Self {
        let inner = || {
            // Most strings are prose, which shows at once, and are spared the decoding.
            value.raw().as_bytes().get(1).filter(|first| !first.is_ascii_alphanumeric())?;
            let text = value.as_str()?;
            let text = Some(text.trim()).filter(|text| text.starts_with(['{', '[', '"']))?;
            Json::parse(text).map(Self::unpacked).ok().or_else(|| Self::from_python(text))
        };
        inner().unwrap_or_else(|| Self::of(value))
    }

    /// The value, if all of the text is one literal of Python's.
    pub fn from_python(text: &str) -> Option<Self> {
        python::whole_literal(text).map(|json| Self::of(Json::trusted(&json)))
    }

    /// The literal of Python's that the text starts with, and the text after it.
    pub fn from_python_prefix(text: &str) -> Option<(Self, &str)> {
        python::literal(text).map(|(json, rest)| (Self::of(Json::trusted(&json)), rest))
    }

    #[inline]
    pub fn json(&self) -> Json<'_> {
        Json::trusted(&self.0)
    }
}

impl serde::Serialize for Raw {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(out)
    }
}

impl<'de> serde::Deserialize<'de> for Raw {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(input).map(|value| Self::of(Json::trusted(value.get())))
    }
}

/// The value under the first of these keys that an object has.
pub fn first_of<'a>(object: Json<'a>, keys: &[&str]) -> Option<Json<'a>> {
    keys.iter().find_map(|key| object.get(key))
}

/// The items of the array under a key, if there is one.
pub fn items_of<'a>(object: Json<'a>, key: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
    object.get(key).unwrap_or(Json::NULL).items()
}

/// Text that is there and not empty.
pub fn owned_text(value: Option<Json<'_>>) -> Option<String> {
    value?.as_text().filter(|text| !text.is_empty()).map(Into::into)
}

/// A string as its text, and any other value as JSON.
pub fn plain_text(value: Json<'_>) -> String {
    value.as_str().map_or_else(|| Raw::of(value).0, Cow::into_owned)
}

pub(crate) struct Members<'a> {
    out: &'a mut String,
    is_empty: bool,
}

impl Members<'_> {
    /// The key needs no escapes.
    pub fn with(mut self, key: &'static str, value: impl Value) -> Self {
        if !value.is_absent() {
            self.out.extend([if std::mem::take(&mut self.is_empty) { "\"" } else { ",\"" }, key, "\":"]);
            value.write(self.out);
        }
        self
    }

    pub fn end(self) {
        self.out.push('}');
    }
}

/// What an object is given with its first member, so that the next few do not move it.
const FIRST_ROOM: usize = 126;

/// An object under construction. It is valid JSON after every step.
#[derive(Clone, Debug, PartialEq)]
pub struct Object(String);

impl Default for Object {
    fn default() -> Self {
        Self("{}".into())
    }
}

impl Object {
    /// The members of an object that hold something, but for those under the keys that were mapped.
    pub fn rest(object: Json<'_>, mapped: &[&str]) -> Self {
        Self::rest_of(object.entries(), mapped)
    }

    /// Like [`Object::rest`], of an object that is split already.
    pub fn rest_of<'a>(entries: impl Iterator<Item = (impl AsRef<str>, Json<'a>)>, mapped: &[&str]) -> Self {
        let mut rest = Self::default();
        for (key, value) in entries {
            if !mapped.contains(&key.as_ref()) && !matches!(value.raw(), "null" | "[]" | "{}") {
                rest.set(key.as_ref(), value);
            }
        }
        rest
    }

    /// One that can take about so many bytes without growing.
    pub fn with_room(bytes: usize) -> Self {
        let mut text = String::with_capacity(bytes + 2);
        text.push_str("{}");
        Self(text)
    }

    /// Starts an object in the middle of other text, which spares a copy of it.
    pub(crate) fn written_into(out: &mut String) -> Members<'_> {
        out.push('{');
        Members { out, is_empty: true }
    }

    pub fn with(mut self, key: &str, value: impl Value) -> Self {
        self.set(key, value);
        self
    }

    pub fn append(&mut self, other: &Object) {
        if !other.is_absent() {
            self.open();
            self.0.push_str(&other.0[1..]);
        }
    }

    fn open(&mut self) {
        self.0.pop();
        if self.0.len() > 1 {
            self.0.push(',');
        }
    }

    pub fn set(&mut self, key: &str, value: impl Value) {
        if value.is_absent() {
            return;
        }
        self.0.reserve(if self.0.len() == 2 { FIRST_ROOM } else { 0 });
        self.open();
        push_quoted(&mut self.0, key);
        self.0.push(':');
        value.write(&mut self.0);
        self.0.push('}');
    }

    #[inline]
    pub fn json(&self) -> Json<'_> {
        Json::trusted(&self.0)
    }
}
