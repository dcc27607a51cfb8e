//! Which tools fail, and how.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rastro_analysis::review::filter_term;
use rastro_model::Text;
use rastro_model::filter::Filter;
use rastro_model::fold::fold;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Engine, Job, Listing, Result};

const FAILED: &str = "kind:tool status:failed";
const MOST_GROUPS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct ToolFailures {
    pub tool: Option<String>,
    pub error_class: Option<String>,
    pub calls: usize,
    pub runs: usize,
    /// Selects those runs.
    pub filter: String,
    /// The one in which it happened last.
    pub leading_run: String,
}

#[derive(Deserialize)]
pub(crate) struct FailedCall {
    run_id: Text,
    name: Option<Text>,
    error_class: Option<Text>,
}

impl Engine {
    /// The most frequent failures of tool calls in these runs, by tool and class.
    pub fn tool_failures(&self, filter: &Filter, job: &Job) -> Result<Vec<ToolFailures>> {
        let runs = self.runs(filter, job)?;
        let selected: foldhash::HashSet<_> = runs.iter().map(|run| run.run_id.as_str()).collect();
        let calls =
            self.failed_calls.get(self.revision(), || self.rows(Listing::Calls, Filter::parse(FAILED)?, job))?;
        let mut groups = BTreeMap::<_, Vec<&FailedCall>>::new();
        for call in calls.iter().filter(|call| selected.contains(call.run_id.as_str())) {
            groups.entry([&call.name, &call.error_class].map(|word| word.as_deref().map(fold))).or_default().push(call);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|calls| Reverse(calls.len()));
        Ok(groups.iter().take(MOST_GROUPS).map(|calls| tally(calls)).collect())
    }
}

fn tally(calls: &[&FailedCall]) -> ToolFailures {
    let last = calls[calls.len() - 1];
    let (tool, error_class) = (last.name.as_deref(), last.error_class.as_deref());
    ToolFailures {
        tool: tool.map(String::from),
        error_class: error_class.map(String::from),
        calls: calls.len(),
        runs: calls.iter().map(|call| &call.run_id).collect::<foldhash::HashSet<_>>().len(),
        filter: format!("calls({FAILED} {} {})>0", filter_term("name", tool), filter_term("error_class", error_class)),
        leading_run: last.run_id.to_string(),
    }
}
