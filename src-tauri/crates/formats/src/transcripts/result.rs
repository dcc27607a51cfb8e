//! What a tool gave back.

use std::sync::LazyLock;

use rastro_model::object::{Object, Raw};
use regex::Regex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Succeeded,
    Failed,
    /// The person, or their settings, refused permission.
    Denied,
    Cancelled,
}

#[derive(Default)]
pub struct ToolResult {
    pub text: Option<String>,
    pub ending: Ending,
    pub exit_code: Option<i64>,
    pub meta: Object,
}

/// How the agents mark a result that they cut.
static CUT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\.\.\. \[\d+ (?:lines|characters) truncated\]|…\d+ (?:tokens|chars) truncated…|\[\.\.\. omitted \d+ of \d+ lines|^<persisted-output>";
    Regex::new(pattern).expect("the pattern parses")
});

/// The last line of a Python traceback, or the first of a JavaScript one.
static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(?:E +)?(?:[a-z_0-9]+\.)*([A-Z][A-Za-z]+(?:Error|Exception))(?::|$)").expect("the pattern parses")
});

impl ToolResult {
    pub fn new(text: String) -> Self {
        Self { text: Some(text), ..Self::default() }
    }

    /// An exit code other than zero is a failure.
    pub fn exited(self, exit_code: Option<i64>) -> Self {
        let has_failed = self.ending == Ending::Succeeded && exit_code.is_some_and(|code| code != 0);
        Self { exit_code, ending: if has_failed { Ending::Failed } else { self.ending }, ..self }
    }

    pub fn output(&self) -> Option<Raw> {
        match self.exit_code {
            Some(code) => Some(Raw::of(Object::default().with("exit_code", code).with("text", &self.text))),
            None if self.ending == Ending::Succeeded => self.text.as_ref().map(Raw::of),
            None => None,
        }
    }

    /// The text, where it says what went wrong and is no program's output.
    pub fn error(&self) -> Option<&str> {
        let text = self.text.as_deref().filter(|_| self.exit_code.is_none() && self.ending != Ending::Succeeded)?;
        Some(text.trim_start_matches("<tool_use_error>").trim_end_matches("</tool_use_error>"))
    }

    pub fn error_class(&self) -> Option<&str> {
        let text = self.text.as_deref().unwrap_or_default();
        let is_timeout = || text[..text.floor_char_boundary(120)].to_lowercase().contains("command timed out");
        match self.ending {
            Ending::Failed if is_timeout() => Some("timeout"),
            Ending::Failed => {
                let exception = EXCEPTION.captures_iter(text).last().and_then(|groups| groups.get(1));
                exception.map(|class| class.as_str()).or(self.exit_code.map(|_| "nonzero_exit"))
            }
            _ => None,
        }
    }

    pub fn is_truncated(&self) -> bool {
        self.text.as_deref().is_some_and(|text| CUT.is_match(text))
    }
}
