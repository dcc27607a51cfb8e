//! Two runs side by side: their tool and model calls, and how each pair differs.

use std::collections::BTreeMap;

use rastro_model::review::{AlignedCalls, Change, DiffRow, ValueChange};
use rastro_model::{Call, CallIx, CallKind, Json, Run};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::align::{Step, align};

const MOST_DIFFERENCES: usize = 12;
/// Of a long value, so many characters are shown, from a little before where the two part.
const EXCERPT: usize = 240;
const LEAD_IN: usize = 30;

pub fn align_runs(a: &Run, b: &Run) -> Vec<AlignedCalls> {
    let ((calls_a, steps_a), (calls_b, steps_b)) = (steps(a), steps(b));
    let (mut calls_a, mut calls_b) = (calls_a.into_iter(), calls_b.into_iter());
    let pair = |change| AlignedCalls {
        change,
        a: if change == Change::Added { None } else { calls_a.next() },
        b: if change == Change::Removed { None } else { calls_b.next() },
    };
    align(&steps_a, &steps_b).into_iter().map(pair).collect()
}

pub fn diff_row(run_a: &Run, run_b: &Run, pair: AlignedCalls) -> DiffRow {
    let (a, b) = (pair.a.map(|call| run_a.call(call)), pair.b.map(|call| run_b.call(call)));
    let either = a.or(b).expect("a pair has a side");
    let mut differences = Vec::new();
    if let (Change::Changed, Some(left), Some(right)) = (pair.change, pair.a, pair.b) {
        let [before, after] = [run_a.call(left), run_b.call(right)].map(|call| Some(format!("\"{}\"", call.status)));
        if before != after {
            differences.push(ValueChange { field: "status".into(), a: before, b: after });
        }
        let [went_wrong_a, went_wrong_b] = [run_a.call(left), run_b.call(right)].map(|call| call.went_wrong);
        if differences.is_empty() && went_wrong_a != went_wrong_b {
            let [a, b] = [went_wrong_a, went_wrong_b].map(|went_wrong| Some(went_wrong.to_string()));
            differences.push(ValueChange { field: "went_wrong".into(), a, b });
        }
        compare("args".into(), run_a.call_field(left, "args"), run_b.call_field(right, "args"), &mut differences);
    }
    // A call that one run lacks took no time and cost nothing there. One that has no price is unknown.
    let cost = |call: Option<&Call>| {
        call.map_or(Some(0.0), |call| call.spend.cost_usd.filter(|_| call.spend.unpriced_calls == 0))
    };
    let duration = |run: &Run, call: Option<&Call>| run.row.duration_ms.map(|_| call.map_or(0, Call::duration_ms));
    DiffRow {
        change: pair.change,
        kind: either.kind,
        name: either.name.as_deref().map(String::from),
        a: a.map(|call| call.call_id.to_string()),
        b: b.map(|call| call.call_id.to_string()),
        differences,
        duration_delta_ms: duration(run_a, a).zip(duration(run_b, b)).map(|(a, b)| b - a),
        cost_delta_usd: cost(a).zip(cost(b)).map(|(a, b)| b - a),
    }
}

fn steps(run: &Run) -> (Vec<CallIx>, Vec<Step>) {
    let calls = (0..).zip(&run.calls).filter(|(_, call)| matches!(call.kind, CallKind::Tool | CallKind::Model));
    calls
        .map(|(index, call)| {
            let name = xxh3_64_with_seed(call.name.as_deref().unwrap_or("").as_bytes(), call.kind as u64);
            let arguments = run.call_field(index, "args").map_or(0, Json::fingerprint);
            let ending = [call.status as u8, call.went_wrong.into()];
            (index, Step { name, detail: xxh3_64_with_seed(&ending, arguments) })
        })
        .unzip()
}

/// Lists where two values differ, field by field. Recursion is safe here: logged JSON is at most 128 levels deep.
pub fn compare(field: String, a: Option<Json<'_>>, b: Option<Json<'_>>, differences: &mut Vec<ValueChange>) {
    if differences.len() >= MOST_DIFFERENCES || a.map(Json::fingerprint) == b.map(Json::fingerprint) {
        return;
    }
    if let Some((a, b)) = a.zip(b).filter(|(a, b)| a.is_object() && b.is_object()) {
        let mut keys = BTreeMap::<_, (Option<Json>, Option<Json>)>::new();
        a.entries().for_each(|(key, value)| keys.entry(key).or_default().0 = Some(value));
        b.entries().for_each(|(key, value)| keys.entry(key).or_default().1 = Some(value));
        keys.into_iter().for_each(|(key, (a, b))| compare(format!("{field}.{key}"), a, b, differences));
    } else {
        let [left, right] = [a, b].map(|value| value.map_or("", Json::raw));
        let shared = left.chars().zip(right.chars()).take_while(|(a, b)| a == b).count();
        let from = if left.len().max(right.len()) > EXCERPT { shared.saturating_sub(LEAD_IN) } else { 0 };
        let [a, b] = [a, b].map(|value| value.map(|value| excerpt(value.raw(), from)));
        differences.push(ValueChange { field, a, b });
    }
}

fn excerpt(text: &str, from: usize) -> String {
    let mut rest = text.chars().skip(from);
    let shown: String = rest.by_ref().take(EXCERPT).collect();
    format!("{}{shown}{}", if from > 0 { "…" } else { "" }, if rest.next().is_some() { "…" } else { "" })
}
