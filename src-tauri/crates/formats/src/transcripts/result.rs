//! What a tool gave back.

use std::sync::LazyLock;

use rastro_model::Json;
use rastro_model::message::{Message, Part, Picture, TOOL};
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
    /// The agent went on, and the log does not say with what result.
    Unknown,
}

impl Ending {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Succeeded }
    }

    /// The second word of its event's type.
    pub fn verb(self) -> &'static str {
        if self.status() == "succeeded" { "succeeded" } else { "failed" }
    }

    pub fn status(self) -> &'static str {
        match self {
            Self::Succeeded | Self::Unknown => "succeeded",
            Self::Failed => "failed",
            Self::Denied | Self::Cancelled => "cancelled",
        }
    }
}

/// What a call has to do with a command that goes on in the background, by the log's id for that.
pub enum Process {
    Started(String),
    Polled(String),
}

#[derive(Default)]
pub struct ToolResult {
    pub text: Option<String>,
    pub pictures: Vec<Picture>,
    pub ending: Ending,
    pub exit_code: Option<i64>,
    /// A person let the call go ahead.
    pub was_approved: bool,
    /// What the person said when they refused it.
    pub reason: Option<String>,
    pub process: Option<Process>,
    /// Each is a [`change`].
    pub changes: Vec<Object>,
    pub meta: Object,
}

/// A file that a result says was `created`, `edited` or `deleted`, with the hunks of a unified diff if it has them.
pub fn change(path: &str, change: &str, diff: Option<&str>) -> Object {
    // The heading of a diff has lines that look like one removed and one added.
    let hunks =
        diff.and_then(|diff| if diff.starts_with("@@") { Some(diff) } else { Some(&diff[diff.find("\n@@")? + 1..]) });
    let count = |sign| hunks.map(|hunks| hunks.lines().filter(|line| line.starts_with(sign)).count() as u64);
    let about = Object::default().with("path", path).with("change", change);
    about.with("added", count('+')).with("removed", count('-')).with("diff", hunks)
}

/// The hunk that makes a file of this content.
pub fn diff_of_new_file(content: &str) -> String {
    let lines = content.lines().flat_map(|line| ["\n+", line]);
    format!("@@ -0,0 +1,{} @@{}", content.lines().count(), lines.collect::<String>())
}

/// How the agents mark a result that they cut.
static CUT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\.\.\. \[[0-9]+ (?:lines|characters) truncated\]|…[0-9]+ (?:tokens|chars) truncated…|\[\.\.\. omitted [0-9]+ of [0-9]+ lines|^<persisted-output>";
    Regex::new(pattern).expect("the pattern parses")
});

/// The last line of a Python traceback, or the first of a JavaScript one.
static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(?:E +)?(?:[a-z_0-9]+\.)*([A-Z][A-Za-z]+(?:Error|Exception))(?::|$)").expect("the pattern parses")
});

/// The whole number that follows the first of these words in a text.
pub fn number_after(text: &str, words: &str) -> Option<i64> {
    let rest = text.split_once(words)?.1.trim_start_matches(' ');
    rest.split(|letter: char| letter != '-' && !letter.is_ascii_digit()).next()?.parse().ok()
}

impl ToolResult {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// From text, or from a list of parts.
    pub fn of(content: Option<Json<'_>>) -> Self {
        Self::from(Message::of(TOOL, content.unwrap_or(Json::NULL)))
    }

    pub fn ended(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    /// An exit code other than zero is a failure.
    pub fn exited(self, exit_code: Option<i64>) -> Self {
        let has_failed = self.ending == Ending::Succeeded && exit_code.is_some_and(|code| code != 0);
        Self { exit_code, ending: if has_failed { Ending::Failed } else { self.ending }, ..self }
    }

    pub fn words(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn output(&self) -> Option<Raw> {
        match self.exit_code {
            Some(code) => Some(Raw::of(Object::default().with("exit_code", code).with("text", &self.text))),
            None if self.words().is_empty() && !self.pictures.is_empty() => Some(Raw::of("[image]")),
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
        let text = self.words();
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
        CUT.is_match(self.words())
    }
}

impl From<Message> for ToolResult {
    fn from(mut message: Message) -> Self {
        let pictures = message.pictures().cloned().collect();
        message.parts.retain(|part| !matches!(part, Part::Picture(_)));
        Self { pictures, ..Self::new(message.into_text()) }
    }
}
