//! One whole object of the input, split into its members.

use std::borrow::Cow;
use std::cell::Cell;

use rastro_model::Json;
use rastro_model::object::Object;

pub struct Frame<'a> {
    pub json: Json<'a>,
    pub entries: Vec<(Cow<'a, str>, Json<'a>)>,
    pub line: u64,
    /// Its text is strict JSON on one line.
    pub is_tidy: bool,
    /// Bytes that were not UTF-8 have been replaced.
    pub is_mended: bool,
    /// It is a huge or damaged document, with only some of the records of its list.
    pub is_part: bool,
    /// How many arrays the file has begun at its top, up to this object.
    pub array: u64,
    /// The offset of the last value whose line was asked for, and the line breaks before it.
    pub(super) counted: Cell<(usize, u64)>,
}

impl<'a> Frame<'a> {
    pub fn of(json: Json<'a>, line: u64) -> Self {
        let mut entries = Vec::with_capacity(16);
        entries.extend(json.entries());
        Self {
            json,
            entries,
            line,
            is_tidy: false,
            is_mended: false,
            is_part: false,
            array: 0,
            counted: Cell::default(),
        }
    }

    /// The value under a key, unless it is null.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.entries.iter().find(|(name, _)| name == key).map(|(_, value)| *value).filter(|value| !value.is_null())
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.as_text()
    }

    pub fn path(&self, keys: &[&str]) -> Option<Json<'a>> {
        let (first, rest) = keys.split_first()?;
        self.get(first)?.path(rest)
    }

    /// See [`Object::rest`].
    pub fn rest(&self, mapped: &[&str]) -> Object {
        Object::rest_of(self.entries.iter().map(|(key, value)| (key, *value)), mapped)
    }

    /// The line on which a value inside this object starts. Asking in order costs one pass in all.
    pub fn line_of(&self, value: Json<'_>) -> u64 {
        let text = self.json.raw().as_bytes();
        let offset = value.raw().as_ptr().addr().saturating_sub(text.as_ptr().addr()).min(text.len());
        let (from, breaks) = Some(self.counted.get()).filter(|counted| counted.0 <= offset).unwrap_or_default();
        let breaks = breaks + memchr::memchr_iter(b'\n', &text[from..offset]).count() as u64;
        self.counted.set((offset, breaks));
        self.line + breaks
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }
}
