//! The fields that a record cannot be read without.

use rastro_model::object::owned_text;
use rastro_model::{Json, Timestamp};

/// The time under a key that a record must have.
pub fn required_time(key: &str, value: Option<Json<'_>>) -> Result<Timestamp, String> {
    let value = value.ok_or_else(|| format!("the record has no `{key}`"))?;
    Timestamp::from_json(value).map_err(|error| format!("`{key}` {error}"))
}

pub fn optional_time(key: &str, value: Option<Json<'_>>) -> Result<Option<Timestamp>, String> {
    value.map(|value| required_time(key, Some(value))).transpose()
}

/// The id under a key that a record must have.
pub fn required_id(key: &str, value: Option<Json<'_>>) -> Result<String, String> {
    owned_text(value).ok_or_else(|| format!("the record has no `{key}`"))
}
