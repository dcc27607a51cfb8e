//! The formats that Rastro reads.

use crate::format::Format;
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

pub fn is_list_of_records(key: &str) -> bool {
    FORMATS.iter().any(|format| format.lists.contains(&key))
}
