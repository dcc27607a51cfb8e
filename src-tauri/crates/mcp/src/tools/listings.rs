//! The tools that list rows across runs.

use rastro_api::Api;
use rastro_api::requests::reading::List;
use rastro_engine::views::filter_term;
use rastro_engine::{Error, Listing, Query, Result};
use rastro_model::filter::Filter;
use rastro_model::{Json, RunId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Tool, find_run};
use crate::answer::{Answer, Cut};

const FILTERS: &str = "\
Filter language, in which terms side by side must all hold and case never matters: `timeout` or `\"not found\"` (text anywhere); \
`status:failed`, `args.path:src/*` (equals, with * and dotted paths); `output~refused` (contains); `duration_ms>2s`, \
`cost_usd>=0.5`, `day>=2026-03-01` (no spaces); `has:error_class`; `-tool:search` (not); `a OR b`; `( … )`. Quote a value with a \
space.";

const LISTINGS: [(&str, Listing); 9] = [
    ("runs", Listing::Runs),
    ("turns", Listing::Turns),
    ("calls", Listing::Calls),
    ("changes", Listing::Changes),
    ("findings", Listing::Findings),
    ("approvals", Listing::Approvals),
    ("artifacts", Listing::Artifacts),
    ("graph", Listing::Graph),
    ("events", Listing::Events),
];

const RUN_KEYS: [&str; 13] = [
    "run_id",
    "name",
    "status",
    "status_inferred",
    "started_at",
    "duration_ms",
    "cost_usd",
    "unpriced_calls",
    "turns",
    "tool_calls",
    "failed_tool_calls",
    "scores",
    "findings",
];

const DEFAULT_ROWS: usize = 20;
const MOST_ROWS: usize = 500;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListRuns {
    /// Leave it out for all runs.
    filter: String,
    /// A key, with `-` in front for the largest first. The default is `-started_at`.
    sort: Option<String>,
    /// 20 by default.
    limit: Option<usize>,
    offset: usize,
}

impl Tool for ListRuns {
    const NAME: &'static str = "list_runs";

    fn description() -> String {
        format!(
            "Lists agent runs, the newest first, with status, cost, scores and findings. Start here. {FILTERS} Examples: \
             `status:failed`; `has:findings.finding`; `finding:unsupported-claim`; `scores.reward<1`; `labels.prompt:v2 cost_usd>1`; \
             `calls(kind:tool status:failed)>3` (counts a run's calls); `refund` (runs with that text in any event)."
        )
    }

    fn answer(self, api: &Api, answer: &mut Answer) -> Result<()> {
        let sort = self.sort.unwrap_or("-started_at".into());
        let keys: Vec<_> = RUN_KEYS.into_iter().chain(sort.trim_start_matches('-').split('.').next()).collect();
        let query = Query {
            filter: parse(&self.filter, None)?,
            sort: Some(sort.clone()),
            limit: self.limit,
            ..Query::default()
        };
        page(api, answer, List { listing: Listing::Runs, query, offset: self.offset }, &keys, Cut::at(200))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SearchEvents {
    filter: String,
    /// Searches this run only.
    run_id: Option<String>,
    /// 20 by default.
    limit: Option<usize>,
    offset: usize,
    /// Gives the one event at `offset` uncut, as pieces of its JSON, from this byte on. Start with 0.
    whole_from: Option<usize>,
}

impl Tool for SearchEvents {
    const NAME: &'static str = "search_events";

    fn description() -> String {
        format!(
            "Searches the raw events of all runs or of one, in time order, including prompts, arguments and outputs. Long texts are \
             cut around the match. {FILTERS} Examples: `\"permission denied\"`; `type:tool.failed tool:bash`; \
             `type:tool.requested args.command~rm`; `type:model.succeeded output~refund`."
        )
    }

    fn answer(self, api: &Api, answer: &mut Answer) -> Result<()> {
        let run_id = self.run_id.map(|run_id| find_run(api, &run_id)).transpose()?;
        let texts = parse(&self.filter, None)?.texts();
        let limit = if self.whole_from.is_some() { Some(1) } else { self.limit };
        let query = Query { filter: parse(&self.filter, run_id.as_ref())?, limit, ..Query::default() };
        let list = List { listing: Listing::Events, query, offset: self.offset };
        if let Some(from) = self.whole_from {
            let event =
                api.ask(list)?.rows.pop().ok_or_else(|| Error::not_found("No event matches at that offset."))?;
            return answer.piece(&api.outgoing()?.event(&event), from, "whole_from");
        }
        page(api, answer, list, &[], Cut::at(400).around(&texts))?;
        if answer.is_cut() {
            answer.more("For an event uncut, call again with its offset and whole_from=0, or use get_call.");
        }
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QueryRows {
    #[schemars(extend("enum" = LISTINGS.map(|(name, _)| name)))]
    listing: String,
    #[serde(default)]
    filter: String,
    /// Lists this run's rows only.
    run_id: Option<String>,
    /// Gives a row for each group, with its `count` and the sums of `duration_ms` and `cost_usd`.
    #[serde(default)]
    group_by: Vec<String>,
    /// A key, with `-` in front for the largest first. The default is time order.
    sort: Option<String>,
    /// Gives only these keys of each row, so that more rows fit.
    #[serde(default)]
    keys: Vec<String>,
    /// 20 by default.
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
}

impl Tool for QueryRows {
    const NAME: &'static str = "query";

    fn description() -> String {
        let keys =
            LISTINGS.iter().filter_map(|(name, listing)| Some(format!("{name}: {}.", listing.keys()?.join(", "))));
        format!(
            "Gives any listing, filtered, grouped and sorted. {FILTERS} Examples: which tools fail most is listing=calls, \
             filter=`kind:tool status:failed`, group_by=[name, error_class], sort=-count; failed tests are listing=calls, \
             filter=`check_result:failed`; cost by day is listing=runs, group_by=[day]. On runs and calls a filter may also name \
             the fields of their events. The keys are these. findings: run_id, finding, severity, certainty, message, evidence. {}",
            keys.collect::<Vec<_>>().join(" ")
        )
    }

    fn answer(self, api: &Api, answer: &mut Answer) -> Result<()> {
        let Some(&(_, listing)) = LISTINGS.iter().find(|(name, _)| *name == self.listing) else {
            return Err(Error::invalid(format!(
                "The listing must be one of {}.",
                LISTINGS.map(|(name, _)| name).join(", ")
            )));
        };
        let keys: Vec<_> = self.keys.iter().map(String::as_str).collect();
        if let Some(known) = listing.keys().filter(|_| self.group_by.is_empty())
            && let Some(unknown) = keys.iter().find(|key| !known.contains(key))
        {
            return Err(Error::invalid(format!("These rows have no key `{unknown}`; they have {}.", known.join(", "))));
        }
        let run_id = self.run_id.map(|run_id| find_run(api, &run_id)).transpose()?;
        let filter = parse(&self.filter, run_id.as_ref())?;
        let query = Query { filter, group_by: self.group_by, sort: self.sort, limit: self.limit };
        page(api, answer, List { listing, query, offset: self.offset }, &keys, Cut::at(600))?;
        if answer.is_cut() {
            answer.more("Long texts are cut: read_turns and get_call give them whole.");
        }
        Ok(())
    }
}

/// With no `keys`, rows keep them all.
fn page(api: &Api, answer: &mut Answer, mut list: List, keys: &[&str], cut: Cut<'_>) -> Result<()> {
    list.query.limit = Some(list.query.limit.unwrap_or(DEFAULT_ROWS).clamp(1, MOST_ROWS));
    let offset = list.offset;
    let listed = api.ask(list)?;
    let outgoing = api.outgoing()?;
    let rows = listed.rows.iter().map(|row| {
        if keys.is_empty() {
            return Ok(row.clone());
        }
        // An event is known by its type, which may be about to go.
        let row = if Json::trusted(row).get("at").is_some() { outgoing.event(row) } else { row.into() };
        let kept = Json::trusted(&row).entries().filter(|(key, _)| keys.contains(&&**key));
        let kept: Vec<_> =
            kept.map(|(key, value)| format!("{}:{}", serde_json::Value::from(key), value.raw())).collect();
        Ok(format!("{{{}}}", kept.join(",")))
    });
    answer.put("total", &listed.total)?;
    let next = offset + answer.list("rows", rows, cut)?;
    if next < listed.total {
        answer.more(format!("{} rows follow. Call again with offset={next}.", listed.total - next));
    }
    Ok(())
}

pub(super) fn parse(filter: &str, run_id: Option<&RunId>) -> Result<Filter> {
    let parsed =
        Filter::parse(filter).map_err(|error| Error::invalid(format!("The filter is wrong: {error}. {FILTERS}")))?;
    let Some(of_run) = run_id.map(|run_id| filter_term("run_id", run_id)) else { return Ok(parsed) };
    Ok(Filter::parse(&if parsed.is_empty() { of_run } else { format!("{of_run} ({filter})") })?)
}
