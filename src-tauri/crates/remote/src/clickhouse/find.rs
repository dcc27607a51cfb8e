//! The queries that find traces.

use std::collections::HashSet;

use rastro_engine::Result;
use rastro_model::{Json, Timestamp};

use super::client::{Client, Query};
use super::layout::Layout;
use super::rows::ERROR_STATUSES;
use crate::Wanted;
use crate::search::Conditions;

/// The attributes that name a session, in the conventions that Rastro reads.
const SESSION_KEYS: [&str; 4] =
    ["session.id", "gen_ai.conversation.id", "langfuse.session.id", "traceloop.association.properties.session_id"];

const DAY_MS: i64 = 24 * 3_600_000;

/// Where one span decides, it reads the last day's partition first, and ever more days only while traces are lacking.
pub(super) fn traces(client: &Client, layout: &Layout, conditions: &Conditions<'_>) -> Result<Vec<Wanted>> {
    if conditions.longer_than_ms.is_some() || span_tests(layout, conditions, &mut Query::default()).len() > 1 {
        return in_one_query(client, layout, conditions);
    }
    let last = conditions.until.map_or(conditions.now, |until| until.plus_millis(-1).min(conditions.now));
    let midnight = Timestamp::from_millis(last.millis() - last.millis().rem_euclid(DAY_MS));
    let (mut found, mut seen, mut until, mut days) = (Vec::new(), HashSet::new(), conditions.until, 0);
    while found.len() < conditions.limit && until != Some(conditions.since) {
        let since = midnight.plus_millis(-days * DAY_MS).max(conditions.since);
        let slice = in_one_query(client, layout, &Conditions { since, until, ..*conditions })?;
        found.extend(slice.into_iter().filter(|wanted| seen.insert(wanted.trace_id.clone())));
        (until, days) = (Some(since), days * 2 + 1);
    }
    found.truncate(conditions.limit);
    Ok(found)
}

fn in_one_query(client: &Client, layout: &Layout, conditions: &Conditions<'_>) -> Result<Vec<Wanted>> {
    let mut query = Query::default();
    let tests = span_tests(layout, conditions, &mut query);
    // Each test may hold for another span of the trace.
    let mut of_trace: Vec<_> = tests.iter().map(|test| format!("countIf({test}) > 0")).collect();
    let start = "toUnixTimestamp64Nano(Timestamp)";
    if let Some(millis) = conditions.longer_than_ms {
        let nanos = query.number(millis.saturating_mul(1_000_000));
        of_trace.push(format!("max({start} + toInt64(Duration)) - min({start}) > {nanos}"));
    }
    // Only a trace's length needs the spans that pass no test. Without them, the sort key and the indexes help.
    let of_span = if conditions.longer_than_ms.is_some() { &[][..] } else { &tests };
    let joined = |terms: &[String], word| if terms.is_empty() { "1".into() } else { terms.join(word) };
    let sql = format!(
        "SELECT TraceId, min({start}) AS first FROM {table} WHERE {period} AND ({of_span}) AND TraceId != '' \
         GROUP BY TraceId HAVING {of_trace} ORDER BY first DESC, TraceId LIMIT {limit}",
        table = layout.table(&mut query),
        period = query.period(Some(conditions.since), conditions.until),
        of_span = joined(of_span, " OR "),
        of_trace = joined(&of_trace, " AND "),
        limit = query.number(conditions.limit as i64),
    );
    let mut found = Vec::new();
    client.rows(&sql, query, |row| {
        let near = row.get("first").and_then(Json::as_i64).map(Timestamp::from_nanos);
        found.push(Wanted { trace_id: row.text("TraceId").unwrap_or_default().into(), near });
        Ok(())
    })?;
    Ok(found)
}

fn span_tests(layout: &Layout, conditions: &Conditions<'_>, query: &mut Query) -> Vec<String> {
    let tests = [
        conditions.service.map(|service| format!("ServiceName = {}", query.text(service))),
        conditions.name.map(|name| format!("SpanName = {}", query.text(name))),
        conditions.failed.then(|| format!("toString(StatusCode) IN {}", query.texts(&ERROR_STATUSES))),
        conditions.session.map(|session| is_in_session(layout, &query.text(session))),
        conditions.text.map(|text| holds_text(layout, &query.text(text))),
    ];
    tests.into_iter().flatten().map(|test| format!("({test})")).collect()
}

fn is_in_session(layout: &Layout, session: &str) -> String {
    let test = |key| match layout.is_json("SpanAttributes") {
        true => format!("CAST(SpanAttributes.{key}, 'String') = {session}"),
        false => format!("SpanAttributes['{key}'] = {session}"),
    };
    SESSION_KEYS.map(test).join(" OR ")
}

fn holds_text(layout: &Layout, text: &str) -> String {
    let holds = |value: &str| format!("positionCaseInsensitiveUTF8({value}, {text}) > 0");
    // JSON is searched as it is written, so the text is written in the same way, without its quotes.
    let in_json =
        |json| format!("positionCaseInsensitiveUTF8(toJSONString({json}), substring(toJSONString({text}), 2, -1)) > 0");
    let in_map = |map| format!("arrayExists(value -> {}, mapValues({map}))", holds("value"));
    let in_attributes = |column, each| if layout.is_json(column) { in_json(each) } else { in_map(each) };
    let in_events = format!("arrayExists(each -> {}, Events.Attributes)", in_attributes("Events.Attributes", "each"));
    let tests = [
        Some(holds("SpanName")),
        layout.has("StatusMessage").then(|| holds("StatusMessage")),
        Some(in_attributes("SpanAttributes", "SpanAttributes")),
        layout.has("Events.Attributes").then_some(in_events),
    ];
    tests.into_iter().flatten().collect::<Vec<_>>().join(" OR ")
}
