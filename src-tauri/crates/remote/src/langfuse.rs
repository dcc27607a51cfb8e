//! Langfuse, through version 2 of its observations API.
//!
//! It filters observations, and not traces. So one condition brings candidates, and the others are asked about those.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use rastro_engine::Result;
use rastro_model::object::{Raw, owned_text};
use rastro_model::{Json, Timestamp};
use serde_json::{Value, json};

use crate::Wanted;
use crate::http::{Http, Params, failed, param};
use crate::search::Conditions;
use crate::store::{Detail, Found, Store, Take, ids, refuse};
use crate::trace::{Span, Trace, parent_id};

const PATH: &str = "/api/public/v2/observations";
const ABSENT: &str = "there is no v2 observations API at this URL, which a self-hosted Langfuse has from version 4 on";

const ALL_FIELDS: &str = "core,basic,time,io,metadata,model,usage,prompt,metrics,trace_context";

/// How many traces are asked about at once, and how many observations make a page: without payloads, and with.
const LIGHT: (usize, usize) = (100, 1000);
const HEAVY: (usize, usize) = (20, 200);

/// Values of metadata are cut to this length, unless their keys are asked for.
const CUT_AT: usize = 200;

/// A condition on an observation.
#[derive(Clone, Default)]
struct Test {
    params: Params,
    filters: Vec<Value>,
}

impl Test {
    fn of_param(name: &str, value: &str) -> Self {
        Self { params: vec![param(name, value)], filters: Vec::new() }
    }

    fn and_filter(mut self, kind: &str, column: &str, operator: &str, value: impl Into<Value>) -> Self {
        self.filters.push(json!({ "type": kind, "column": column, "operator": operator, "value": value.into() }));
        self
    }

    fn and_in_traces(mut self, ids: &[&str]) -> Self {
        match ids {
            [only] if self.filters.is_empty() => self.params.push(param("traceId", only)),
            _ => self = self.and_filter("stringOptions", "traceId", "any of", ids),
        }
        self
    }
}

pub(crate) struct Langfuse {
    http: Http,
}

impl Langfuse {
    pub fn new(http: Http) -> Self {
        Self { http }
    }

    fn pages(&self, test: Test, more: Params, take: impl FnMut(Json<'_>) -> Result<bool>) -> Result<()> {
        let filter = (!test.filters.is_empty()).then(|| param("filter", Value::from(test.filters)));
        let params = [test.params, more, filter.into_iter().collect()].concat();
        self.http.pages((PATH, ABSENT), &params, |page| page.get("meta")?.get("cursor"), take)
    }

    /// Hands over, page by page and newest first, the traces in which an observation of the period passes the test.
    fn passing(
        &self,
        test: Test,
        conditions: &Conditions<'_>,
        mut take: impl FnMut(Vec<Wanted>) -> Result<bool>,
    ) -> Result<()> {
        let mut params =
            vec![param("fields", "core"), param("limit", LIGHT.1), param("fromStartTime", conditions.since)];
        params.extend(conditions.until.map(|until| param("toStartTime", until)));
        let mut seen = HashSet::new();
        self.pages(test, params, |page| {
            let spans = page.items().map(|json| span(json, Detail::Outline)).collect::<Result<Vec<_>>>()?;
            let new =
                spans.into_iter().filter(|(id, span)| conditions.is_in_period(span.start) && seen.insert(id.clone()));
            take(new.map(|(trace_id, span)| Wanted { trace_id, near: Some(span.start) }).collect())
        })
    }

    /// Keeps the candidates in which one of the tests is passed.
    fn narrow(&self, candidates: &mut Vec<Wanted>, either: &[Test], conditions: &Conditions<'_>) -> Result<()> {
        let mut passed = HashSet::new();
        for test in either {
            let mut open = ids(candidates);
            open.retain(|id| !passed.contains(*id));
            if !open.is_empty() {
                self.passing(test.clone().and_in_traces(&open), conditions, |found| {
                    passed.extend(found.into_iter().map(|wanted| wanted.trace_id));
                    Ok(open.iter().any(|id| !passed.contains(*id)))
                })?;
            }
        }
        candidates.retain(|wanted| passed.contains(&wanted.trace_id));
        Ok(())
    }

    /// Nothing if more keys of metadata have turned out to be cut, which are then added to `long_keys`.
    fn spans(
        &self,
        ids: &[&str],
        detail: Detail,
        long_keys: &mut BTreeSet<String>,
    ) -> Result<Option<Vec<(String, Span)>>> {
        let mut params = match detail {
            Detail::Outline => vec![param("fields", "core,basic"), param("limit", LIGHT.1)],
            Detail::Whole => vec![param("fields", ALL_FIELDS), param("limit", HEAVY.1)],
        };
        let (mut spans, known) = (Vec::new(), long_keys.len());
        let keys: Vec<_> = long_keys.iter().map(String::as_str).collect();
        params.extend((known > 0).then(|| param("expandMetadata", keys.join(","))));
        self.pages(Test::default().and_in_traces(ids), params, |page| {
            for json in page.items() {
                let metadata = json.get("metadata").into_iter().flat_map(Json::entries);
                long_keys.extend(metadata.filter(|(_, value)| value.raw().len() >= CUT_AT).map(|(key, _)| key.into()));
                spans.push(span(json, detail)?);
            }
            Ok(true)
        })?;
        Ok((long_keys.len() == known).then_some(spans))
    }
}

impl Store for Langfuse {
    fn find(&self, conditions: &Conditions<'_>) -> Result<Found> {
        refuse(conditions.service, "--service", "Langfuse does not search by service")?;
        let filter = |kind, column, operator, value: Value| Test::default().and_filter(kind, column, operator, value);
        // Each must hold, by one of its tests. Those that few observations pass come first.
        let all = [
            conditions.session.map(|id| vec![Test::of_param("sessionId", id)]),
            conditions.failed.then(|| vec![Test::of_param("level", "ERROR")]),
            conditions
                .text
                .map(|text| ["input", "output"].map(|it| filter("string", it, "matches", text.into())).into()),
            conditions
                .longer_than_ms
                .map(|millis| vec![filter("number", "latency", ">", (millis as f64 / 1e3).into())]),
            conditions.name.map(|name| vec![Test::of_param("name", name)]),
        ];
        let mut all = all.into_iter().flatten();
        let (leading, others) = (all.next().unwrap_or(vec![Test::default()]), all.collect::<Vec<_>>());

        let mut found = Vec::new();
        for test in leading {
            let enough = found.len() + conditions.limit;
            self.passing(test, conditions, |page| {
                for candidates in page.chunks(LIGHT.0) {
                    let mut candidates = candidates.to_vec();
                    others.iter().try_for_each(|either| self.narrow(&mut candidates, either, conditions))?;
                    found.append(&mut candidates);
                    if found.len() >= enough {
                        return Ok(false);
                    }
                }
                Ok(true)
            })?;
        }
        let mut seen = HashSet::new();
        found.sort_by_key(|wanted| Reverse(wanted.near));
        found.retain(|wanted| seen.insert(wanted.trace_id.clone()));
        found.truncate(conditions.limit);
        Ok(Found::Ids(found))
    }

    fn fetch(&self, wanted: &[Wanted], detail: Detail, take: Take<'_>) -> Result<()> {
        let mut long_keys = BTreeSet::new();
        for ids in wanted.chunks(if detail == Detail::Whole { HEAVY.0 } else { LIGHT.0 }).map(ids) {
            let spans = loop {
                if let Some(spans) = self.spans(&ids, detail, &mut long_keys)? {
                    break spans;
                }
            };
            Trace::gather(ids, spans).into_iter().try_for_each(&mut *take)?;
        }
        Ok(())
    }
}

/// The observation, and the id of its trace. Rastro reads Langfuse's own JSON, so that is passed on as it is.
fn span(json: Json<'_>, detail: Detail) -> Result<(String, Span)> {
    let time = |key| Timestamp::from_json(json.get(key)?).ok();
    let required = (owned_text(json.get("traceId")), owned_text(json.get("id")), time("startTime"));
    let (Some(trace_id), Some(id), Some(start)) = required else {
        return Err(failed("the answer holds something that is no observation: check the URL and the kind"));
    };
    let span = Span {
        id,
        parent_id: parent_id(json.text("parentObservationId")),
        name: json.text("name").unwrap_or_default().into(),
        start,
        end: time("endTime").unwrap_or(start),
        failed: json.text("level").as_deref() == Some("ERROR"),
        record: if detail == Detail::Whole { Raw::of(json).json().raw().to_owned() } else { String::new() },
    };
    Ok((trace_id, span))
}
