//! The formats that Rastro reads, and what a reader of one must do.

use crate::frame::Frame;
use crate::output::Output;
use crate::{native, spans, transcripts};

/// A file has the first format that recognises one of its records.
pub const FORMATS: &[&Format] = &[
    &native::FORMAT,
    &spans::otlp::FORMAT,
    &spans::phoenix::FORMAT,
    &spans::console::FORMAT,
    &spans::jaeger::FORMAT,
    &spans::zipkin::FORMAT,
    &spans::mlflow::FORMAT,
    &spans::langsmith::FORMAT,
    &spans::langfuse::FORMAT,
    &spans::openai_agents::FORMAT,
    &transcripts::claude_code::FORMAT,
    &transcripts::codex::FORMAT,
    &transcripts::atif::FORMAT,
    &transcripts::claude_code::stream::FORMAT,
    &transcripts::codex::exec::FORMAT,
    &transcripts::gemini_cli::FORMAT,
    &transcripts::qwen_code::FORMAT,
    &transcripts::copilot_cli::FORMAT,
    &transcripts::opencode::FORMAT,
    &transcripts::cline::FORMAT,
    &transcripts::cursor::FORMAT,
    &transcripts::openhands::FORMAT,
    &transcripts::swe_agent::FORMAT,
    &transcripts::inspect::FORMAT,
    // Several of the above resemble it.
    &transcripts::messages::FORMAT,
];

pub struct Format {
    pub name: &'static str,
    /// As people call it.
    pub title: &'static str,
    pub recognises: fn(&Frame<'_>) -> bool,
    /// The keys under which its documents list their records. A huge or damaged document is read along them.
    pub lists: &'static [&'static str],
    pub growth: Growth,
    pub start: fn() -> Box<dyn Translator>,
}

/// How a file changes, which decides where the next read begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    /// Records are appended, and each stands alone.
    Independent,
    /// Records are appended, and make sense with those before.
    Appended,
    /// The file is written anew.
    Rewritten,
}

/// Reads the records of one source.
pub trait Translator: Send {
    /// An error is why the record was skipped. It may quote the record, and is masked later.
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String>;

    /// Gives out what it holds, as if the source ended here. More records may follow.
    fn flush(&mut self, _out: &mut Output<'_>) {}

    /// The bytes that it would rather hold until other sources were read, since one of those may be its parent.
    fn waiting_bytes(&self) -> usize {
        0
    }
}

/// For a format whose records need nothing of each other.
impl<F: FnMut(&Frame<'_>, &mut Output<'_>) -> Result<(), String> + Send> Translator for F {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        self(frame, out)
    }
}

pub fn is_list_of_records(key: &str) -> bool {
    FORMATS.iter().any(|format| format.lists.contains(&key))
}
