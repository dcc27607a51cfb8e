//! The user's settings, as `settings.toml` in the library's folder holds them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(export)]
pub struct Settings {
    pub masking: Masking,
    pub retention: Retention,
    pub findings: FindingSettings,
    /// Prices that go before the built-in table's.
    pub models: BTreeMap<String, ModelPrice>,
    /// Saved filters, by name.
    pub searches: BTreeMap<String, String>,
    pub window: WindowSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(export)]
pub struct Masking {
    /// Also mask e-mail addresses, card numbers and CPFs.
    pub personal: bool,
    /// The user's own regular expressions.
    pub patterns: Vec<String>,
    /// Leave prompts and reasoning out altogether.
    pub drop_prompts: bool,
}

/// When runs are forgotten without being asked for. Off by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(export)]
pub struct Retention {
    pub max_age_days: Option<u32>,
    pub max_size_mb: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(export)]
pub struct FindingSettings {
    /// Findings that are never raised.
    pub off: Vec<String>,
    /// Tools that only read, whatever their names suggest.
    pub reading_tools: Vec<String>,
    /// Tools that write, whatever their names suggest.
    pub writing_tools: Vec<String>,
}

/// US dollars per million tokens. The two cache rates default to `input`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(export)]
pub struct ModelPrice {
    pub input: f64,
    pub cached_input: Option<f64>,
    pub cache_write: Option<f64>,
    pub output: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(export)]
pub struct WindowSettings {
    /// Show times in UTC rather than local time.
    pub utc: bool,
    /// Keep reading the files and folders that were added.
    pub follow: bool,
    /// The user has answered the offer to add the Claude Code and Codex folders.
    pub transcripts_offered: bool,
}
