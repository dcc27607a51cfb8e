//! Ids that cannot be taken for one another.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A run's `run_id`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[ts(export, type = "string & { readonly idOf?: \"run\" }")]
pub struct RunId(String);

impl<T: Into<String>> From<T> for RunId {
    fn from(id: T) -> Self {
        Self(id.into())
    }
}

impl Deref for RunId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
