//! Formats that record a conversation. Each tells a [`Conversation`] what was said and done, in order.

pub mod atif;
pub mod claude_code;
pub mod cline;
pub mod codex;
mod conversation;
pub mod copilot_cli;
pub mod cursor;
mod document;
pub mod gemini_cli;
mod inserted;
pub mod inspect;
mod ledger;
mod links;
pub mod messages;
pub mod opencode;
pub mod openhands;
pub mod qwen_code;
mod result;
mod subagent;
pub mod swe_agent;

use rastro_model::{Json, Timestamp};

use conversation::{About, Conversation, Outcome, Response};
use ledger::Ledger;
use result::{Ending, Process, ToolResult};

/// When a record was written, and where it is in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Moment {
    at: Timestamp,
    line: u64,
}

/// Tells a record that a file holds twice.
#[derive(Default)]
struct Seen(foldhash::HashSet<u64>);

impl Seen {
    fn is_new(&mut self, text: &str) -> bool {
        self.0.insert(xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
    }
}

fn is_true(value: Option<Json<'_>>) -> bool {
    value.and_then(Json::as_bool) == Some(true)
}

/// A time that a record can do without.
fn time(value: Option<Json<'_>>) -> Option<Timestamp> {
    Timestamp::from_json(value?).ok()
}

/// A cost that a program states. Most write 0 for a model whose price they do not know.
fn stated_cost(value: Option<Json<'_>>) -> Option<f64> {
    value?.as_f64().filter(|&cost| cost > 0.0)
}
