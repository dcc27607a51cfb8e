//! The engine's one error: a stable code to branch on, and a sentence to show.

use std::path::Path;

use serde::Serialize;
use ts_rs::TS;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum ErrorCode {
    /// What the user gave cannot be used: a filter, a file, a setting.
    Invalid,
    NotFound,
    Cancelled,
    /// A file could not be read or written.
    Io,
    /// The library could not be read or written.
    Library,
    /// A newer Rastro wrote the library.
    NewerLibrary,
}

#[derive(Clone, Debug, Serialize, TS, thiserror::Error)]
#[error("{message}")]
#[ts(export, rename = "EngineError")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    /// A fault in a file that the user wrote, as `FILE:LINE: cause`.
    pub fn in_file(path: &Path, line: Option<usize>, cause: impl std::fmt::Display) -> Self {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        Self::invalid(format!("{}{line}: {cause}", path.display()))
    }

    /// For `map_err` on a file operation, so that the message names the file.
    pub fn at<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::new(ErrorCode::Io, format!("{}: {cause}", path.display()))
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::new(ErrorCode::Io, cause)
    }
}

impl From<rastro_model::filter::FilterError> for Error {
    fn from(cause: rastro_model::filter::FilterError) -> Self {
        Self::invalid(cause)
    }
}

/// The error for an id that is not among the known ones, which suggests the nearest.
pub(crate) fn unknown_id<'a>(what: &str, id: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let distance = |other: &&str| (!other.starts_with(id), strsim::damerau_levenshtein(id, other));
    Error::not_found(match known.min_by_key(distance) {
        Some(nearest) => format!("there is no {what} `{id}`; the nearest is `{nearest}`"),
        None => format!("there is no {what} `{id}`, nor any other"),
    })
}
