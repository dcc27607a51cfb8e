//! What a person adds to a run while reviewing it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Timestamp;

/// A row of `rastro notes`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Note {
    pub note_id: i64,
    pub run_id: String,
    pub call_id: Option<String>,
    pub tag: Option<String>,
    pub text: String,
    pub noted_at: Timestamp,
}
