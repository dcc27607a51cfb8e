//! What a rule makes of a run. Where the log cannot settle it, it is skipped and never passed.

use foldhash::{HashMap, HashSet};
use rastro_model::filter::{FieldPath, Filter};
use rastro_model::{CallIx, CallStatus, CheckRow, EventIx, Json, RuleResult, Run, RunRow};

use super::objection::{Objection, failed, skipped};
use super::paths::Places;
use super::{Check, Rule, work};
use crate::wording::{counted, dollars, listed};
use crate::{files_changed, paths, tools};

impl Rule {
    /// `off` names the findings that are never raised, and `matching` tells for each call whether a filter holds.
    pub fn judge<E>(
        &self,
        run: &Run,
        off: &[String],
        matching: impl Fn(&Filter) -> Result<Vec<bool>, E>,
    ) -> Result<CheckRow, E> {
        let select =
            |filter| Ok((0..).zip(matching(filter)?).filter_map(|(call, holds)| holds.then_some(call)).collect());
        let calls: Vec<CallIx> = self.calls.as_ref().map(select).transpose()?.unwrap_or_default();
        let matched = || counted(calls.len() as u64, "matching call");
        let mut objections = Vec::new();
        for check in &self.checks {
            objections.extend(match *check {
                Check::Within(ref places) => within(run, &calls, places),
                Check::PrecededBy(ref earlier, ref same) => preceded(run, &calls, &select(earlier)?, same.as_ref()),
                Check::AtMost(most) if calls.len() > most => {
                    failed(format!("{}, more than {most}", matched()), calls[most..].into())
                }
                Check::AtLeast(least) if calls.len() < least => {
                    failed(format!("{}, fewer than {least}", matched()), Vec::new())
                }
                Check::AtMost(_) | Check::AtLeast(_) => None,
                Check::NoFinding(ref names) => no_finding(run, names, off),
                Check::MustPass(kind, ref after) => work::must_pass(run, kind, after.as_ref()),
                Check::ChangesOnly(ref places) => work::changes(run, places, true),
                Check::NeverChanges(ref places) => work::changes(run, places, false),
                Check::MaxFilesChanged(most) => at_most(files_changed(run), most, "changed file"),
                Check::MaxTurns(most) => at_most(run.turns.len(), most, "turn"),
                Check::MaxCost(cap) => max_cost(&run.row, cap),
            });
        }
        let result = objections.iter().map(|objection| objection.result).min().unwrap_or(RuleResult::Passed);
        objections.retain(|objection| objection.result == result);
        let mut calls: Vec<_> = objections.iter().flat_map(|objection| objection.calls.iter().copied()).collect();
        calls.sort_unstable();
        calls.dedup();
        let mut seen = HashSet::default();
        Ok(CheckRow {
            rule: self.name.clone(),
            run_id: run.row.run_id.clone(),
            result,
            call_ids: calls
                .iter()
                .map(|&call| &run.call(call).call_id)
                .filter(|&id| seen.insert(id))
                .map(ToString::to_string)
                .collect(),
            reason: objections.into_iter().map(|objection| objection.reason).reduce(|a, b| format!("{a}; {b}")),
            calls,
        })
    }
}

fn at_most(count: usize, most: usize, noun: &str) -> Option<Objection> {
    failed(format!("{}, more than {most}", counted(count as u64, noun)), Vec::new()).filter(|_| count > most)
}

/// Fails the calls for which `holds` is false; else skips if it is unknown for some.
fn each_call(
    calls: &[CallIx],
    holds: impl Fn(CallIx) -> Option<bool>,
    breach: &str,
    lacking: &str,
) -> Option<Objection> {
    let answers: Vec<_> = calls.iter().map(|&call| (call, holds(call))).collect();
    let offenders: Vec<_> = answers.iter().filter(|(_, holds)| *holds == Some(false)).map(|&(call, _)| call).collect();
    match answers.iter().filter(|(_, holds)| holds.is_none()).count() as u64 {
        _ if !offenders.is_empty() => {
            failed(format!("{} {breach}", counted(offenders.len() as u64, "call")), offenders)
        }
        0 => None,
        unknown => skipped(format!("the log lacks the {lacking} to judge {}", counted(unknown, "call"))),
    }
}

/// A value from the call's events or, since a retry need not repeat its request, from the attempt before.
fn stated<'a, T>(run: &'a Run, call: CallIx, read: impl Fn(Json<'a>) -> Option<T>) -> Option<T> {
    let attempts = [Some(call), run.call(call).previous_attempt].into_iter().flatten();
    attempts.flat_map(|attempt| run.events_of(attempt)).find_map(|&event| read(run.event(event).fields()))
}

fn within(run: &Run, calls: &[CallIx], places: &Places) -> Option<Objection> {
    let holds = |call| {
        let path = paths::resolve(&stated(run, call, |fields| tools::path(fields.get("args")?))?);
        Some(places.hold_from(&path, run.cwd.as_deref()))
    };
    each_call(calls, holds, &format!("outside {}", listed(&places.patterns)), "args.path or args.file_path")
}

fn preceded(run: &Run, calls: &[CallIx], earlier: &[CallIx], same: Option<&FieldPath>) -> Option<Objection> {
    let value = |call| {
        let Some(field) = same else { return Some(String::new()) };
        let value = stated(run, call, |fields| field.value_in(fields).filter(|value| !value.is_null()))?;
        Some(match value.as_text() {
            Some(path) if field.as_str().ends_with("path") => paths::resolve(&path),
            Some(text) => text.into_owned(),
            None => value.fingerprint().to_string(),
        })
    };
    let mut first_success: HashMap<Option<String>, EventIx> = HashMap::default();
    for &index in earlier.iter().filter(|&&call| run.call(call).status == CallStatus::Succeeded) {
        let end = run.call(index).ends();
        first_success.entry(value(index)).and_modify(|first| *first = end.min(*first)).or_insert(end);
    }
    let holds = |index| {
        let call = run.call(index);
        let is_before = |&end: &EventIx| (run.event(end).at, end) < (call.started_at, call.begins());
        let is_preceded = first_success.get(&Some(value(index)?)).is_some_and(is_before);
        (is_preceded || !first_success.get(&None).is_some_and(is_before)).then_some(is_preceded)
    };
    let field = same.map_or("", FieldPath::as_str);
    let breach =
        format!("not preceded by a matching call{}{field}", if same.is_some() { " with the same " } else { "" });
    each_call(calls, holds, &breach, field)
}

fn no_finding(run: &Run, names: &[&str], off: &[String]) -> Option<Objection> {
    let raised: Vec<_> =
        names.iter().filter(|&&name| run.row.findings.iter().any(|count| count.finding == name)).collect();
    if !raised.is_empty() {
        let calls =
            run.findings.iter().filter(|finding| names.contains(&finding.finding)).filter_map(|finding| finding.call);
        return failed(format!("the run has {}", listed(&raised)), calls.collect());
    }
    let unseen = off.iter().find(|name| names.contains(&name.as_str()))?;
    skipped(format!("{unseen} is turned off in the settings"))
}

fn max_cost(row: &RunRow, cap: f64) -> Option<Objection> {
    match row.cost_usd {
        Some(cost) if cost > cap => {
            failed(format!("the run cost {}, more than {}", dollars(cost), dollars(cap)), Vec::new())
        }
        _ if row.unpriced_calls > 0 => {
            skipped(format!("there is no price for {}", counted(row.unpriced_calls, "model call")))
        }
        _ => None,
    }
}
