//! Reviewing many runs: the overview, the weekly sample, patterns, notes and comparison.

mod compare;
mod failures;
mod payloads;
mod queue;
mod steps;

use std::sync::Arc;

use jiff::tz::TimeZone;
use rastro_analysis::review::{self, Overview};
use rastro_model::RunRow;
use rastro_model::filter::Filter;
use rastro_model::review::{Pattern, PatternKind};
use serde::de::DeserializeOwned;

pub use self::compare::{ComparisonPage, LastAlignment};
pub(crate) use self::failures::FailedCall;
pub use self::failures::ToolFailures;
pub use self::queue::{ReviewQueue, SAMPLE_EACH};
pub use self::steps::{NotePage, StepPage};
use crate::{Engine, Error, ErrorCode, Job, Listing, Query, Result};

const MOST_PATTERN_RUNS: usize = 50;

impl Engine {
    /// `split` is `name`, `models` or `labels.KEY`. Days start at midnight as the window shows it, local or in UTC.
    pub fn overview(&self, filter: &Filter, split: Option<&str>, job: &Job) -> Result<Overview> {
        let zone = if self.settings().window.utc { TimeZone::UTC } else { TimeZone::system() };
        Ok(review::overview(&borrowed(&self.runs(filter, job)?), split, &zone))
    }

    /// Each tag or finding that three of these runs have, or more.
    pub fn patterns(&self, filter: &Filter, job: &Job) -> Result<Vec<Pattern>> {
        Ok(review::patterns(&borrowed(&self.runs(filter, job)?), &self.notes(None)?))
    }

    /// The latest runs of a pattern.
    pub fn pattern_runs(&self, filter: &Filter, kind: PatternKind, pattern: &str, job: &Job) -> Result<Vec<RunRow>> {
        let runs = self.runs(filter, job)?;
        let found = review::runs_of_pattern(&borrowed(&runs), &self.notes(None)?, kind, pattern);
        Ok(found.into_iter().take(MOST_PATTERN_RUNS).cloned().collect())
    }

    /// A listing's rows as values.
    pub(crate) fn rows<T: DeserializeOwned>(&self, listing: Listing, filter: Filter, job: &Job) -> Result<Vec<T>> {
        let rows = self.list(listing, &Query { filter, ..Query::default() }, job)?;
        rows.iter()
            .map(|row| serde_json::from_str(row).map_err(|cause| Error::new(ErrorCode::Library, cause)))
            .collect()
    }
}

fn borrowed(runs: &[Arc<RunRow>]) -> Vec<&RunRow> {
    runs.iter().map(Arc::as_ref).collect()
}
