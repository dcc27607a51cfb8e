//! Why a file of prices, rules or a graph cannot be used.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct FileError {
    pub line: Option<usize>,
    pub cause: String,
}

impl FileError {
    pub(crate) fn at(text: &str, offset: usize, cause: impl Into<String>) -> Self {
        let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        Self { line: Some(line), cause: cause.into() }
    }

    pub(crate) fn from_toml(text: &str, error: &toml::de::Error) -> Self {
        match error.span() {
            Some(span) => Self::at(text, span.start, error.message()),
            None => Self { line: None, cause: error.message().into() },
        }
    }
}
