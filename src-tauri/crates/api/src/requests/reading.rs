//! What the command line and the MCP server ask, and the window does not. So these have no route and no TypeScript.

use rastro_engine::checks::CheckReport;
use rastro_engine::{Listing, Query, Result};
use rastro_model::{Explanation, RunId};

use crate::{Api, Report, ReportFormat, Request, Transcript};

/// The run whose id this is, or alone starts so.
pub struct FindRun<'a>(pub &'a str);

impl Request for FindRun<'_> {
    type Reply = RunId;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.engine()?.resolve_run_id(self.0).map(RunId::from)
    }
}

/// The `call_id` that this is, or that alone starts so.
pub struct FindCall<'a> {
    pub run_id: &'a RunId,
    pub start: &'a str,
}

impl Request for FindCall<'_> {
    type Reply = String;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.in_run(self.run_id, |_| api.engine()?.resolve_call_id(self.run_id, self.start))?.value)
    }
}

pub struct Explain {
    pub run_id: RunId,
}

impl Request for Explain {
    type Reply = Explanation;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(api.in_run(&self.run_id, |_| api.engine()?.explain(&self.run_id))?.value)
    }
}

pub struct ReadTranscript {
    pub run_id: RunId,
}

impl Request for ReadTranscript {
    type Reply = Transcript;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        Ok(Transcript::of(api.run(&self.run_id)?, api.outgoing()?, api.engine()?.settings().masking.drop_prompts))
    }
}

/// The rows of a listing as JSON, from the one at `offset` on.
pub struct List {
    pub listing: Listing,
    pub query: Query,
    pub offset: usize,
}

pub struct Listed {
    pub rows: Vec<String>,
    pub total: usize,
}

impl Request for List {
    type Reply = Listed;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        let (engine, mut listed) = (api.engine()?, Listed { rows: Vec::new(), total: 0 });
        let end = self.offset.saturating_add(self.query.limit.unwrap_or(usize::MAX));
        // Groups can be counted only by making them all.
        let is_grouped = !self.query.group_by.is_empty();
        let query = Query { limit: Some(end).filter(|_| !is_grouped), ..self.query };
        engine.each_row(self.listing, &query, &api.job, &mut |row| {
            listed.rows.extend((self.offset..end).contains(&listed.total).then(|| row.to_owned()));
            listed.total += 1;
            Ok(())
        })?;
        if !is_grouped && listed.total == end {
            listed.total = engine.count(self.listing, &query.filter, &api.job)? as usize;
        }
        Ok(listed)
    }
}

pub struct DrawReport {
    pub run_id: RunId,
    pub format: ReportFormat,
}

impl Request for DrawReport {
    type Reply = Report;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.report(&self.run_id, self.format)
    }
}

/// The results of `check` as Markdown, with the report of each run that failed.
pub struct SummariseCheck<'a>(pub &'a CheckReport);

impl Request for SummariseCheck<'_> {
    type Reply = String;

    fn answer(self, api: &Api) -> Result<Self::Reply> {
        api.check_summary(self.0)
    }
}
