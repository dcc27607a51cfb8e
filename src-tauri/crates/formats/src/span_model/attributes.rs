//! The attributes of an OpenTelemetry span. What is taken is mapped; what is left goes under `meta`.

use rastro_model::Json;
use rastro_model::object::{Object, Raw, owned_text};
use serde_json::Value;

/// No convention nests its flattened keys deeper.
const MAX_SEGMENTS: usize = 10;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(Vec<(String, Raw)>);

impl FromIterator<(String, Raw)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (String, Raw)>>(pairs: I) -> Self {
        Self(pairs.into_iter().filter(|(_, value)| !value.json().is_null()).collect())
    }
}

impl Attributes {
    pub fn of_object(object: Option<Json<'_>>) -> Self {
        object.into_iter().flat_map(Json::entries).map(|(key, value)| (key.into(), Raw::of(value))).collect()
    }

    fn place(&self, keys: &[&str]) -> Option<usize> {
        keys.iter().find_map(|wanted| self.0.iter().position(|(key, _)| key == wanted))
    }

    /// The value under the first of these keys that is there.
    pub fn get(&self, keys: &[&str]) -> Option<Json<'_>> {
        Some(self.0[self.place(keys)?].1.json())
    }

    pub fn text(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| owned_text(self.get(&[key])))
    }

    /// The value under a key that ends in this name, whichever prefix an SDK gave it.
    pub fn under_any_prefix(&self, name: &str) -> Option<Json<'_>> {
        self.0.iter().find(|(key, _)| key.rsplit('.').next() == Some(name)).map(|(_, value)| value.json())
    }

    /// Like [`Attributes::get`], with any JSON in a string unpacked.
    pub fn take(&mut self, keys: &[&str]) -> Option<Raw> {
        Some(Raw::unpacked(self.0.remove(self.place(keys)?).1.json()))
    }

    pub fn take_count(&mut self, keys: &[&str]) -> Option<u64> {
        self.take(keys)?.json().as_u64()
    }

    /// Builds again the list that keys such as `PREFIX.0.message.role` were flattened from.
    pub fn take_list(&mut self, prefix: &str) -> Option<Raw> {
        let is_item = |key: &str| {
            let rest = key.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('.'));
            rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
        };
        let mut tree = Value::Null;
        for (key, value) in self.0.extract_if(.., |(key, _)| is_item(key)) {
            let leaf = key[prefix.len() + 1..].splitn(MAX_SEGMENTS, '.').fold(&mut tree, |branch, segment| {
                if !branch.is_object() {
                    *branch = Value::Null;
                }
                &mut branch[segment]
            });
            *leaf = rastro_model::object::plain_text(value.json()).into();
        }
        (!tree.is_null()).then(|| Raw::of(with_arrays(tree)))
    }

    /// The rest of each key that starts with a prefix, and its value.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, Json<'a>)> {
        self.0.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value.json())))
    }

    /// For a writer that puts every value as JSON in a string, texts too.
    pub fn decode_values(&mut self) {
        for (_, value) in &mut self.0 {
            let decoded = value.json().as_str().and_then(|text| Json::parse(&text).ok().map(Raw::of));
            *value = decoded.unwrap_or_else(|| value.clone());
        }
    }

    pub fn append(&mut self, mut more: Self) {
        self.0.append(&mut more.0);
    }

    pub fn weight(&self) -> usize {
        self.0.iter().map(|(key, value)| key.len() + value.json().raw().len()).sum()
    }

    pub fn to_object(&self) -> Object {
        self.0.iter().fold(Object::default(), |object, (key, value)| object.with(key, value))
    }
}

fn with_arrays(tree: Value) -> Value {
    let Value::Object(members) = tree else { return tree };
    let mut members: Vec<_> = members.into_iter().map(|(key, value)| (key, with_arrays(value))).collect();
    if members.iter().any(|(key, _)| key.parse::<u64>().is_err()) {
        return members.into_iter().collect();
    }
    members.sort_by_key(|(key, _)| key.parse::<u64>().ok());
    members.into_iter().map(|(_, value)| value).collect()
}
