//! An object of a graph file: its values by key in either language, and errors that give their line.

use rastro_model::Json;

use super::words::{Word, plain};
use crate::FileError;
use crate::graphs::nearest;

pub struct Object<'a> {
    /// The whole file, of which every value is a slice.
    file: &'a str,
    pub json: Json<'a>,
    entries: Vec<(String, Json<'a>)>,
}

impl<'a> Object<'a> {
    pub fn new(file: &'a str, json: Json<'a>) -> Self {
        Self { file, json, entries: json.entries().map(|(key, value)| (plain(&key), value)).collect() }
    }

    pub fn line_of(&self, value: Json<'_>) -> usize {
        let offset = value.raw().as_ptr().addr() - self.file.as_ptr().addr();
        1 + self.file[..offset].matches('\n').count()
    }

    pub fn error(&self, at: Json<'_>, cause: String) -> FileError {
        FileError { line: Some(self.line_of(at)), cause }
    }

    fn expected(&self, word: Word, value: Json<'_>, what: &str) -> FileError {
        let found = match value.raw() {
            _ if value.is_object() => "an object".to_owned(),
            _ if value.is_array() => "a list".to_owned(),
            raw => raw.chars().take(40).collect(),
        };
        self.error(value, format!("\"{}\" must be {what}, not {found}", word[0]))
    }

    pub fn get(&self, word: Word) -> Option<Json<'a>> {
        let mut stated = self.entries.iter().filter(|(_, value)| !value.is_null());
        stated.find(|(key, _)| word.contains(&key.as_str())).map(|(_, value)| *value)
    }

    pub fn text(&self, word: Word) -> Result<Option<String>, FileError> {
        self.get(word).map(|value| self.as_text(word, value)).transpose()
    }

    fn as_text(&self, word: Word, value: Json<'_>) -> Result<String, FileError> {
        value.as_text().map(String::from).ok_or_else(|| self.expected(word, value, "text"))
    }

    /// A list of texts, or one on its own.
    pub fn texts(&self, word: Word) -> Result<Vec<String>, FileError> {
        match self.get(word) {
            Some(list) if list.is_array() => list.items().map(|item| self.as_text(word, item)).collect(),
            other => other.into_iter().map(|value| self.as_text(word, value)).collect(),
        }
    }

    pub fn amount(&self, word: Word) -> Result<Option<f64>, FileError> {
        self.number(word, "a number from 0 up, such as 0.05", |number| number >= 0.0)
    }

    pub fn count(&self, word: Word) -> Result<Option<u32>, FileError> {
        let count = self.number(word, "a whole number from 1 up", |number| number >= 1.0 && number.fract() == 0.0)?;
        Ok(count.map(|count| count as u32))
    }

    fn number(&self, word: Word, what: &str, fits: fn(f64) -> bool) -> Result<Option<f64>, FileError> {
        let read = |value: Json<'_>| value.as_f64().filter(|&number| fits(number));
        self.get(word).map(|value| read(value).ok_or_else(|| self.expected(word, value, what))).transpose()
    }

    /// The items of a list, which is refused past `limit`.
    pub fn list(&self, word: Word, limit: usize) -> Result<Vec<Object<'a>>, FileError> {
        match self.get(word) {
            None => Ok(Vec::new()),
            Some(value) if !value.is_array() => Err(self.expected(word, value, "a list")),
            Some(list) if list.items().nth(limit).is_some() => {
                Err(self.error(list, format!("more than the limit of {limit} {}", word[0])))
            }
            Some(list) => Ok(list.items().map(|item| Self::new(self.file, item)).collect()),
        }
    }

    /// Other keys are the user's own, but one that is nearly ours would switch a check off in silence.
    pub fn misspelt(&self, known: &'static [Word]) -> impl Iterator<Item = (Json<'a>, String)> {
        let words = || known.iter().flat_map(|word| word.iter().copied());
        self.entries.iter().filter(move |(key, _)| key.len() > 3 && !words().any(|word| word == key)).filter_map(
            move |(key, value)| {
                let meant = nearest(key, words())?;
                Some((*value, format!("the key \"{key}\" is ignored; did you mean \"{meant}\"?")))
            },
        )
    }
}
