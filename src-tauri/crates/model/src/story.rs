//! A run told in a few sentences.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::CallIx;

/// A stretch of the story. Joined, the phrases make its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Phrase {
    pub text: String,
    /// The call that shows what the phrase says.
    pub call: Option<CallIx>,
}
