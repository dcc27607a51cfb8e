//! The saved questions. Each is a listing that the command line can give too.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Views, parse};
use crate::{Error, Listing, Query, Result};

const MOST_ROWS: usize = 100;

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Question {
    PendingApprovals,
    Failures,
    ArtifactsBeforeTimeout,
    LongestWaits,
    MostExpensive,
}

#[derive(Debug, Serialize, TS)]
#[ts(export, rename = "QuestionAnswer")]
pub struct Answer {
    #[ts(type = "Array<unknown>")]
    pub rows: Vec<serde_json::Value>,
    pub has_more: bool,
    /// The command that lists all the rows.
    pub command: String,
}

impl Views {
    pub fn answer(&self, question: Question) -> Result<Answer> {
        let (listing, filter, group_by, sort): (_, _, &[&str], _) = match question {
            Question::PendingApprovals => (Listing::Approvals, "verdict:pending", &[], "-requested_at"),
            Question::Failures => (Listing::Calls, "kind:tool status:failed", &["name", "error_class"], "-count"),
            Question::ArtifactsBeforeTimeout => (Listing::Artifacts, "error_class~timeout", &[], "-created_at"),
            Question::LongestWaits => (Listing::Approvals, "wait_ms>0", &[], "-wait_ms"),
            Question::MostExpensive => (Listing::Runs, "cost_usd>0", &[], "-cost_usd"),
        };
        let grouping = if group_by.is_empty() { String::new() } else { format!(" --group-by {}", group_by.join(",")) };
        let command =
            format!("rastro {} --where '{filter}'{grouping} --sort {sort}", format!("{listing:?}").to_lowercase());
        let query = Query {
            filter: parse(filter)?,
            group_by: group_by.iter().map(ToString::to_string).collect(),
            sort: Some(sort.into()),
            limit: Some(MOST_ROWS + 1),
        };
        let listed = self.engine.list(listing, &query, &self.job("question", &command))?;
        let rows = listed.iter().take(MOST_ROWS).map(|row| serde_json::from_str(row).map_err(Error::invalid));
        Ok(Answer { rows: rows.collect::<Result<_>>()?, has_more: listed.len() > MOST_ROWS, command })
    }
}
