//! The run's row: its status, where its time went, and its totals.

use std::cmp::Reverse;

use foldhash::HashMap;
use rastro_model::{
    Call, CallIx, CallKind, CallStatus, Event, EventIx, EventType, Json, Run, RunRow, RunStatus, Spend, StatedStatus,
    TimeSplit,
};

/// The `run.finished` that stands: the last, unless the run was resumed after it.
pub(crate) fn finish(events: &[Event]) -> Option<EventIx> {
    let last =
        events.iter().rposition(|event| matches!(event.event_type, EventType::RunFinished | EventType::RunResumed))?;
    (events[last].event_type == EventType::RunFinished).then_some(last as EventIx)
}

/// What the run's own events say. [`complete`] adds the totals.
pub(crate) fn begin(run_id: &str, events: &[Event], calls: &[Call], finished: Option<EventIx>) -> RunRow {
    use EventType::{RunFinished, RunResumed, RunStarted};
    let own: Vec<_> =
        events.iter().filter(|event| matches!(event.event_type, RunStarted | RunResumed | RunFinished)).collect();
    let stated = |key| own.iter().filter_map(move |event| event.field(key));
    let labels = stated("labels").flat_map(Json::entries).map(|(key, value)| (key.into_owned(), value.to_value()));
    let is_waiting = |call: &Call| matches!(call.kind, CallKind::Approval | CallKind::Auth) && call.end.is_none();
    let status = match finished.map(|event| events[event as usize].status) {
        Some(Some(StatedStatus::Failed)) => RunStatus::Failed,
        Some(Some(StatedStatus::Cancelled)) => RunStatus::Cancelled,
        Some(None | Some(StatedStatus::Succeeded)) => RunStatus::Succeeded,
        _ if calls.iter().any(is_waiting) => RunStatus::Waiting,
        _ => RunStatus::Unfinished,
    };
    let is_timed = events.iter().any(|event| !event.untimed);
    let starts = events.first().map(|event| event.at).into_iter().chain(calls.first().map(|call| call.started_at));
    let (started_at, ended_at) =
        (starts.min().filter(|_| is_timed), events.last().map(|event| event.at).filter(|_| is_timed));
    RunRow {
        run_id: run_id.to_owned(),
        name: stated("name").find_map(Json::as_text).map(String::from),
        status,
        labels: Some(labels.collect::<serde_json::Map<_, _>>()).filter(|labels| !labels.is_empty()),
        started_at,
        ended_at,
        day: started_at.map(|start| start.day()),
        duration_ms: started_at.zip(ended_at).map(|(start, end)| end.millis_since(start)),
        time_ms: None,
        events: events.len() as u64,
        model_calls: 0,
        tool_calls: 0,
        failed_tool_calls: 0,
        input_tokens: None,
        cached_input_tokens: None,
        output_tokens: None,
        cost_usd: None,
        unpriced_calls: 0,
        stated_cost_usd: None,
        budget_usd: stated("budget_usd").filter_map(Json::as_f64).next_back(),
        models: Vec::new(),
        findings: Vec::new(),
        session_id: stated("session_id").find_map(Json::as_text).map(String::from),
        turns: 0,
        status_inferred: finished.is_some_and(|event| is_flagged(&events[event as usize], "inferred")),
        computed: Default::default(),
    }
}

pub(crate) fn is_flagged(event: &Event, key: &str) -> bool {
    event.field(key).and_then(Json::as_bool) == Some(true)
}

/// A text that the run states as it starts.
pub(crate) fn stated_text(events: &[Event], key: &str) -> Option<String> {
    let mut starts = events.iter().filter(|event| event.event_type == EventType::RunStarted);
    starts.find_map(|event| event.text(key)).map(String::from)
}

/// The sum of one count in `usage`, if any call states it. A call that encloses others only repeats theirs.
pub(crate) fn tokens(run: &Run, key: &str) -> Option<u64> {
    let stated = |event: EventIx| run.event(event).fields().path(&["usage", key])?.as_u64();
    let mut encloses_usage = vec![false; run.calls.len()];
    let with_usage = || (0..).zip(&run.calls).filter(|(_, call)| call.spend.usage.is_some());
    with_usage().filter_map(|(_, call)| call.parent).for_each(|parent| encloses_usage[parent as usize] = true);
    let own = with_usage().filter(|&(index, _): &(CallIx, _)| !encloses_usage[index as usize]);
    let counts = own.filter_map(|(index, _)| run.events_of(index).iter().rev().copied().find_map(stated));
    counts.reduce(u64::saturating_add).or_else(|| stated(finish(&run.events)?))
}

/// An evaluation's scores by name. A later score replaces an earlier one.
pub(crate) fn scores(run: &Run) -> Option<serde_json::Map<String, serde_json::Value>> {
    let scoring = run.events.iter().filter(|event| match event.event_type {
        EventType::RunStarted | EventType::RunFinished => true,
        EventType::Other => event.text("type").as_deref() == Some("run.scored"),
        _ => false,
    });
    let scores = scoring.filter_map(|event| event.field("scores")).flat_map(Json::entries);
    let scores: serde_json::Map<_, _> = scores.map(|(name, value)| (name.into_owned(), value.to_value())).collect();
    Some(scores).filter(|scores| !scores.is_empty())
}

pub(crate) fn complete(Run { row, calls, events, .. }: &mut Run, spend: Spend) {
    let mut models: HashMap<&str, u64> = HashMap::default();
    for call in calls.iter() {
        if call.kind == CallKind::Model {
            row.model_calls += 1;
            call.name.iter().for_each(|name| *models.entry(name).or_default() += 1);
        } else if call.kind == CallKind::Tool {
            row.tool_calls += 1;
            row.failed_tool_calls += u64::from(call.status == CallStatus::Failed);
        }
    }
    let mut models: Vec<_> = models.into_iter().map(|(name, calls)| (Reverse(calls), name)).collect();
    models.sort_unstable();
    row.models = models.into_iter().map(|(_, name)| name.to_owned()).collect();
    row.time_ms = row.duration_ms.map(|duration| split_time(calls, duration));
    row.input_tokens = spend.usage.map(|usage| usage.input_tokens);
    let records_cache = || {
        let mut endings = calls.iter().filter(|call| call.kind == CallKind::Model).filter_map(|call| call.end);
        endings.any(|end| events[end as usize].fields().path(&["usage", "cached_input_tokens"]).is_some())
    };
    row.cached_input_tokens =
        spend.usage.map(|usage| usage.cached_input_tokens).filter(|&tokens| tokens > 0 || records_cache());
    row.output_tokens = spend.usage.map(|usage| usage.output_tokens);
    (row.cost_usd, row.unpriced_calls) = (spend.cost_usd, spend.unpriced_calls.into());
}

/// A kind's share is the time that it and the kinds before it cover, less the time that those alone cover.
fn split_time(calls: &[Call], duration: i64) -> TimeSplit {
    const PRECEDENCE: [CallKind; 5] =
        [CallKind::Approval, CallKind::Auth, CallKind::Model, CallKind::Tool, CallKind::User];
    let (mut covered, mut until) = ([0; 5], [i64::MIN; 5]);
    for call in calls {
        let Some(rank) = PRECEDENCE.iter().position(|&kind| kind == call.kind) else { continue };
        let (start, end) = (call.started_at.millis(), call.ended_at.millis());
        for (covered, until) in covered.iter_mut().zip(&mut until).skip(rank) {
            *covered += (end - start.max(*until)).max(0);
            *until = end.max(*until);
        }
    }
    TimeSplit {
        approval: covered[0],
        auth: covered[1] - covered[0],
        model: covered[2] - covered[1],
        tool: covered[3] - covered[2],
        user: covered[4] - covered[3],
        other: duration - covered[4],
    }
}
