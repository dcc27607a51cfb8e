//! As much of a JSON value as is worth showing at once, and the way to the rest.

use rastro_model::{EventIx, Json};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Views;
use super::conversation::{AS_MESSAGES, part_at};
use crate::{Error, Result};

const FIRST_TEXT_BYTES: usize = 4000;
const MORE_TEXT_BYTES: usize = 100_000;
const MOST_CHILDREN: usize = 100;
const MOST_DEPTH: usize = 6;
const BUDGET_BYTES: usize = 40_000;
/// What a value costs of the budget besides its text.
const VALUE_BYTES: usize = 80;
const MOST_KEY_BYTES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export, rename = "ValueShape")]
pub enum Shape {
    Text,
    /// A number, a boolean or null, as it was written.
    Literal,
    List,
    Object,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct Excerpt {
    /// Its key, if it is a member of an object.
    pub key: Option<String>,
    pub shape: Shape,
    pub text: String,
    pub children: Vec<Excerpt>,
    /// The bytes of the whole text, or the number of all the children.
    pub size: usize,
    /// Where the part that was left out begins.
    pub next: Option<usize>,
}

/// A value in an event. Each step of `path` counts the members of an object or a list, so keys may repeat.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct ValuePlace {
    pub run_id: String,
    pub event: EventIx,
    pub path: Vec<usize>,
}

impl Excerpt {
    pub(super) fn of(value: Json<'_>) -> Self {
        Self::cut(value, 0, FIRST_TEXT_BYTES, 0, &mut { BUDGET_BYTES })
    }

    fn cut(value: Json<'_>, from: usize, text_bytes: usize, depth: usize, budget: &mut usize) -> Self {
        *budget = budget.saturating_sub(VALUE_BYTES);
        if !value.is_object() && !value.is_array() {
            let shape = if value.is_string() { Shape::Text } else { Shape::Literal };
            let whole = value.as_str().unwrap_or(value.raw().into());
            let start = whole.floor_char_boundary(from);
            let text = clip(&whole[start..], text_bytes).to_owned();
            *budget = budget.saturating_sub(text.len());
            let next = Some(start + text.len()).filter(|end| *end < whole.len());
            return Self { key: None, shape, text, children: Vec::new(), size: whole.len(), next };
        }
        let (mut children, mut size) = (Vec::new(), 0);
        for (key, member) in members(value) {
            if size >= from && children.len() < MOST_CHILDREN && depth < MOST_DEPTH && *budget > 0 {
                let key = key.map(|key| clip(&key, MOST_KEY_BYTES).to_owned());
                children.push(Self { key, ..Self::cut(member, 0, FIRST_TEXT_BYTES, depth + 1, budget) });
            }
            size += 1;
        }
        let shape = if value.is_object() { Shape::Object } else { Shape::List };
        let next = Some(from + children.len()).filter(|end| *end < size);
        Self { key: None, shape, text: String::new(), children, size, next }
    }
}

impl Views {
    /// The next stretch of a value that an excerpt left unfinished.
    pub fn more_of(&self, place: &ValuePlace, from: usize) -> Result<Excerpt> {
        self.with_value(place, |value| Excerpt::cut(value, from, MORE_TEXT_BYTES, 0, &mut { BUDGET_BYTES }))
    }

    /// A whole value, to copy: a string's text, or the JSON of anything else.
    pub fn whole_value(&self, place: &ValuePlace) -> Result<String> {
        self.with_value(place, |value| value.as_str().unwrap_or(value.raw().into()).into_owned())
    }

    fn with_value<T>(&self, place: &ValuePlace, read: impl FnOnce(Json<'_>) -> T) -> Result<T> {
        let json = self.run_with_event(&place.run_id, place.event)?.json(place.event)?;
        let (outer, inner) =
            place.path.split_at(place.path.iter().position(|&step| step == AS_MESSAGES).unwrap_or(place.path.len()));
        let value = match (follow(Json::trusted(&json), outer), inner) {
            (Some(value), [_, message, part, rest @ ..]) => {
                part_at(value, *message, *part).and_then(|part| follow(part.json(), rest).map(read))
            }
            (value, _) => value.map(read),
        };
        value.ok_or_else(|| Error::not_found("the event has no such value"))
    }
}

fn follow<'a>(value: Json<'a>, path: &[usize]) -> Option<Json<'a>> {
    path.iter().try_fold(value, |value, step| Some(members(value).nth(*step)?.1))
}

fn members(value: Json<'_>) -> impl Iterator<Item = (Option<std::borrow::Cow<'_, str>>, Json<'_>)> {
    value.entries().map(|(key, member)| (Some(key), member)).chain(value.items().map(|item| (None, item)))
}

/// The start of a text, in whole characters.
pub(super) fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// A value, with the path that leads to it from its event.
#[derive(Clone)]
pub(super) struct Located<'a> {
    pub(super) json: Json<'a>,
    pub(super) path: Vec<usize>,
}

impl<'a> Located<'a> {
    pub(super) fn root(event: &'a str) -> Self {
        Self { json: Json::trusted(event), path: Vec::new() }
    }

    /// The value under the first of these keys that has one.
    pub(super) fn get(&self, keys: &[&str]) -> Option<Self> {
        keys.iter().find_map(|wanted| {
            let mut entries = self.json.entries().enumerate();
            let (step, (_, json)) = entries.find(|(_, (key, json))| key == wanted && !json.is_null())?;
            Some(self.child(step, json))
        })
    }

    fn child(&self, step: usize, json: Json<'a>) -> Self {
        Self { json, path: [&self.path[..], &[step]].concat() }
    }
}
