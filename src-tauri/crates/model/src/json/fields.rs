//! An object that has been split once, for code that asks it for many keys.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Json, Members};

/// Answers as the [`Json`] would, without passing over its values again. Any other value has no fields.
pub struct Fields<'a> {
    pub json: Json<'a>,
    members: SmallVec<[(Cow<'a, str>, Json<'a>); 8]>,
}

impl<'a> Json<'a> {
    pub fn fields(self) -> Fields<'a> {
        let (mut members, mut rest) = (SmallVec::new(), Members(self.0.strip_prefix('{').unwrap_or("")));
        while let Some(member) = rest.next().and_then(Json::as_str).zip(rest.next()) {
            members.push(member);
        }
        Fields { json: self, members }
    }
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.members.iter().find(|(name, _)| name == key).map(|(_, value)| *value).filter(|value| !value.is_null())
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.as_text()
    }

    pub fn path(&self, keys: &[&str]) -> Option<Json<'a>> {
        let (first, rest) = keys.split_first()?;
        self.get(first)?.path(rest)
    }

    /// The value under the first of these keys that it has.
    pub fn first_of(&self, keys: &[&str]) -> Option<Json<'a>> {
        keys.iter().find_map(|key| self.get(key))
    }

    /// The object under a key, if there is any value, and else this one.
    pub fn inner_or_self(self, key: &str) -> Self {
        self.get(key).map_or(self, Json::fields)
    }
}
