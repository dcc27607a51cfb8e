//! What each kind of store must do.

use rastro_engine::{Error, Result};
use rastro_model::Timestamp;
use serde::Deserialize;
use ts_rs::TS;

use crate::TraceRow;
use crate::search::Conditions;
use crate::trace::Trace;

#[derive(Clone, Debug, Deserialize, TS)]
pub struct Wanted {
    pub trace_id: String,
    /// Where to look first, such as the start of one of its spans.
    pub near: Option<Timestamp>,
}

pub(crate) enum Found {
    Ids(Vec<Wanted>),
    /// The search has told all that a listing shows.
    Rows(Vec<TraceRow>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Enough for a [`TraceRow`].
    Outline,
    Whole,
}

pub(crate) type Take<'a> = &'a mut dyn FnMut(Trace) -> Result<()>;

pub(crate) trait Store {
    /// At most the limit of matching traces: those that matched last.
    fn find(&self, conditions: &Conditions<'_>) -> Result<Found>;

    /// Hands over each of these traces that it has, and only with all its spans.
    fn fetch(&self, wanted: &[Wanted], detail: Detail, take: Take<'_>) -> Result<()>;
}

/// An error if a condition is given that this kind of store cannot answer.
pub(crate) fn refuse(given: Option<&str>, flag: &str, because: &str) -> Result<()> {
    given.map_or(Ok(()), |_| Err(Error::invalid(format!("{flag} cannot be answered, because {because}"))))
}

pub(crate) fn ids(wanted: &[Wanted]) -> Vec<&str> {
    wanted.iter().map(|wanted| wanted.trace_id.as_str()).collect()
}
