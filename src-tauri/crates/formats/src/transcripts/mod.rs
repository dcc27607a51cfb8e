//! Formats that record a conversation. Each tells a [`Conversation`] what was said and done, in order.

pub mod atif;
pub mod claude_code;
pub mod codex;
mod conversation;
mod result;
mod subagent;

use rastro_model::Timestamp;

use conversation::Conversation;
use result::{Ending, ToolResult};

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
