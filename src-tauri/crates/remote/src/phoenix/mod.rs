//! Arize Phoenix, through its REST API: one route lists a project's traces, and another gives their spans.

mod attributes;
mod spans;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rastro_engine::Result;
use rastro_model::object::{items_of, owned_text};
use rastro_model::{Json, Timestamp};

use self::spans::StoredSpan;
use crate::http::{Http, Params, escaped, failed, param};
use crate::search::Conditions;
use crate::store::{Detail, Found, Store, Take, ids, refuse};
use crate::trace::{Span, Trace, parent_id};
use crate::{TraceRow, Wanted};

const DEFAULT_PROJECT: &str = "default";

const TRACES_IN_A_PAGE: usize = 100;
const TRACES_IN_A_BATCH: usize = 20;
const SPANS_IN_A_PAGE: usize = 200;

/// A server without filters cannot say which earlier traces reach into the period, so this much is looked through.
const LEAD_MS: i64 = 24 * 3_600_000;

pub(crate) struct Phoenix {
    http: Http,
    project: String,
}

impl Phoenix {
    pub fn new(http: Http, project: Option<&str>) -> Self {
        Self { http, project: project.unwrap_or(DEFAULT_PROJECT).to_owned() }
    }

    fn pages(&self, route: &str, params: &Params, take: impl FnMut(Json<'_>) -> Result<bool>) -> Result<()> {
        let path = format!("/v1/projects/{}/{route}", escaped(&self.project));
        let absent = format!("the project `{}` was not found at this URL: check --project", self.project);
        self.http.pages((&path, &absent), params, |page| page.get("next_cursor"), take)
    }

    fn listed(&self, conditions: &Conditions<'_>) -> Result<Vec<TraceRow>> {
        let mut filter = format!("end_time >= {}", quoted(&conditions.since.to_string()));
        filter.extend(conditions.name.map(|name| format!(" and any(span.name == {} for span in spans)", quoted(name))));
        let mut params = vec![param("limit", TRACES_IN_A_PAGE), param("include_spans", true), param("filter", filter)];
        params.extend(conditions.until.map(|until| param("end_time", until)));
        params.extend(conditions.failed.then(|| param("error", true)));
        params.extend(conditions.longer_than_ms.map(|millis| param("min_latency_ms", millis)));

        let mut rows = Vec::new();
        self.pages("traces", &params, |page| {
            for json in page.items() {
                let spans = items_of(json, "spans").map(listed_span).collect::<Option<_>>();
                let (id, spans) = owned_text(json.get("trace_id")).zip(spans).ok_or_else(unknown_answer)?;
                let trace = Trace::new(id, spans);
                let (row, Some(last)) = (trace.row(), trace.spans.last()) else { continue };
                if last.end < conditions.since && row.started_at < conditions.since.plus_millis(-LEAD_MS) {
                    return Ok(false);
                }
                // An older server passes over the parameters that it does not know.
                rows.extend(matches(&trace, conditions).then_some(row));
                if rows.len() == conditions.limit {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        Ok(rows)
    }

    /// By its spans, since Phoenix lists a session only under the first project that used its id.
    fn of_session(&self, session: &str, conditions: &Conditions<'_>) -> Result<Vec<TraceRow>> {
        let attribute = format!("session.id:{}", quoted(session));
        let mut params = vec![param("attribute", attribute), param("limit", SPANS_IN_A_PAGE)];
        params.extend(conditions.until.map(|until| param("end_time", until)));
        let (mut ids, mut rows) = (BTreeSet::new(), Vec::new());
        self.pages("spans/otlpv1", &params, |page| {
            ids.extend(page.items().filter_map(|span| owned_text(span.get("trace_id"))));
            Ok(true)
        })?;
        let wanted: Vec<_> = ids.into_iter().map(|trace_id| Wanted { trace_id, near: None }).collect();
        self.fetch(&wanted, Detail::Outline, &mut |trace| {
            rows.extend(matches(&trace, conditions).then(|| trace.row()));
            Ok(())
        })?;
        rows.sort_by_key(|row| Reverse(row.started_at));
        rows.truncate(conditions.limit);
        Ok(rows)
    }
}

impl Store for Phoenix {
    fn find(&self, conditions: &Conditions<'_>) -> Result<Found> {
        refuse(conditions.service, "--service", "Phoenix does not keep a span's service")?;
        refuse(conditions.text, "--text", "Phoenix's API does not search the text of spans")?;
        conditions
            .session
            .map_or_else(|| self.listed(conditions), |id| self.of_session(id, conditions))
            .map(Found::Rows)
    }

    fn fetch(&self, wanted: &[Wanted], _: Detail, take: Take<'_>) -> Result<()> {
        for ids in wanted.chunks(TRACES_IN_A_BATCH).map(ids) {
            let params = ids.iter().map(|id| param("trace_id", id)).chain([param("limit", SPANS_IN_A_PAGE)]).collect();
            let mut spans = Vec::new();
            self.pages("spans/otlpv1", &params, |page| {
                for json in page.items() {
                    spans.push(StoredSpan::read(json).ok_or_else(unknown_answer)?);
                }
                Ok(true)
            })?;
            Trace::gather(ids, spans::as_otlp(spans)).into_iter().try_for_each(&mut *take)?;
        }
        Ok(())
    }
}

/// Text as JSON, which Phoenix's filters read too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn matches(trace: &Trace, conditions: &Conditions<'_>) -> bool {
    let row = trace.row();
    trace.spans.iter().any(|span| conditions.is_in_period(span.start))
        && conditions.name.is_none_or(|name| trace.spans.iter().any(|span| span.name == name))
        && conditions.longer_than_ms.is_none_or(|millis| row.duration_ms > millis)
        && (row.failed || !conditions.failed)
}

fn unknown_answer() -> rastro_engine::Error {
    failed("the answer holds something that is no span of Phoenix's: check the URL and the kind")
}

fn listed_span(json: Json<'_>) -> Option<Span> {
    let time = |key| Timestamp::from_json(json.get(key)?).ok();
    Some(Span {
        id: owned_text(json.get("span_id"))?,
        parent_id: parent_id(json.text("parent_id")),
        name: json.text("name").unwrap_or_default().into(),
        start: time("start_time")?,
        end: time("end_time")?,
        failed: json.text("status_code").as_deref() == Some("ERROR"),
        record: String::new(),
    })
}
