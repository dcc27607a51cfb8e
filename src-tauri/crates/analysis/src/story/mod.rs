//! A run in a few plain sentences: what went wrong, who was waited for, and how it ended.

mod facts;
mod sentence;
mod troubles;
mod waits;

pub use facts::explain;
use rastro_model::{CallIx, CallKind, CallStatus, EventIx, Finding, Phrase, Run, RunStatus, Severity};
use sentence::Sentence;

use crate::summary;
use crate::wording::{artifact_name, brief, counted, spoken};

const SENTENCES: usize = 3;

pub fn story(run: &Run) -> Vec<Phrase> {
    let waited = waits::tell(run);
    let ending = ending(run);
    let room = SENTENCES - usize::from(waited.is_some()) - usize::from(ending.is_some());
    let mut sentences = troubles(run, room);
    let is_quiet = sentences.is_empty() && ending.is_none() && run.row.status == RunStatus::Succeeded;
    if is_quiet {
        sentences.push(success(run));
    }
    sentences.extend(waited.into_iter().chain(ending));
    if sentences.len() == 1 && !is_quiet && run.row.status == RunStatus::Succeeded {
        sentences.push(success(run));
    }
    if sentences.len() < SENTENCES && (is_quiet || sentences.len() == 1) {
        sentences.extend(slowest(run));
    }
    Sentence::join(sentences)
}

/// The gravest troubles, one of each kind, in the order in which they happened.
fn troubles(run: &Run, room: usize) -> Vec<Sentence> {
    let mut kinds: Vec<&Finding> = Vec::new();
    for finding in &run.findings {
        match kinds.iter_mut().find(|first| first.finding == finding.finding) {
            Some(first) if finding.severity < first.severity => *first = finding,
            Some(_) => {}
            None => kinds.push(finding),
        }
    }
    kinds.sort_by_key(|finding| (finding.severity, !troubles::is_about_failure(finding)));
    let (grave, slight) = kinds.split_at(kinds.partition_point(|finding| finding.severity != Severity::Info));

    let mut told = Told { run, sentences: Vec::new(), calls: Vec::new() };
    let errors = grave.partition_point(|finding| finding.severity == Severity::Error);
    grave[..errors].iter().for_each(|finding| told.finding(finding));
    if run.row.status == RunStatus::Failed {
        let failed_node = || run.calls_of_kind(CallKind::Node).rfind(|(_, call)| call.status == CallStatus::Failed);
        let last_failure = facts::wrong_calls(run).next_back().or_else(|| Some(failed_node()?.0));
        last_failure.into_iter().for_each(|call| told.failure(call));
    }
    grave[errors..].iter().for_each(|finding| told.finding(finding));
    if told.sentences.is_empty() {
        facts::wrong_calls(run).take(1).for_each(|call| told.failure(call));
        slight.iter().for_each(|finding| told.finding(finding));
        told.sentences.truncate(1);
    }
    told.sentences.truncate(room);
    told.sentences.sort_by_key(|&(event, _)| event);
    told.sentences.into_iter().map(|(_, sentence)| sentence).collect()
}

struct Told<'a> {
    run: &'a Run,
    sentences: Vec<(EventIx, Sentence)>,
    /// The calls whose failure or retry has been told.
    calls: Vec<CallIx>,
}

impl Told<'_> {
    fn finding(&mut self, finding: &Finding) {
        match finding.call {
            Some(call) if troubles::is_about_failure(finding) => self.failure(call),
            Some(call) if finding.finding == "duplicate-effect" => self.duplicate(finding, call),
            _ => self.add(finding),
        }
    }

    fn duplicate(&mut self, finding: &Finding, call: CallIx) {
        let earlier = finding.evidence.first().and_then(|&event| self.run.call_of[event as usize]);
        match earlier.filter(|&earlier| self.run.call(earlier).status != CallStatus::Succeeded) {
            _ if self.calls.contains(&call) => {}
            Some(failed) => self.failure(failed),
            None => self.add(finding),
        }
    }

    fn add(&mut self, finding: &Finding) {
        let when = finding.evidence.last().copied().unwrap_or(EventIx::MAX);
        self.sentences.extend(troubles::tell(self.run, finding).map(|sentence| (when, sentence)));
    }

    fn failure(&mut self, call: CallIx) {
        if !self.calls.contains(&call) {
            let (sentence, retry) = troubles::failure(self.run, call);
            self.calls.extend(retry.into_iter().chain([call]));
            self.sentences.push((self.run.call(call).begins(), sentence));
        }
    }
}

fn success(run: &Run) -> Sentence {
    let row = &run.row;
    let time = row.duration_ms.map(|millis| format!(" in {}", spoken(millis))).unwrap_or_default();
    let counts = [(row.model_calls, "model call"), (row.tool_calls, "tool call")];
    let calls: Vec<_> =
        counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
    let with = if calls.is_empty() { String::new() } else { format!(", with {}", calls.join(" and ")) };
    Sentence::opening(&format!("The run succeeded{time}{with}"))
}

fn slowest(run: &Run) -> Option<Sentence> {
    let has_rivals = run.row.model_calls + run.row.tool_calls > 1;
    let (call, millis) = facts::slowest_call(run).filter(|&(_, millis)| millis > 0 && has_rivals)?;
    Some(Sentence::opening("The slowest step was ").call(run, call).text(format!(", at {}", spoken(millis))))
}

/// How a run that did not succeed stopped, and what is left to resume from.
fn ending(run: &Run) -> Option<Sentence> {
    let kept = facts::resumable(run).next_back();
    let sentence = match (run.row.status, facts::stopped_by(run)) {
        (RunStatus::Succeeded, _) => return None,
        (RunStatus::Waiting, _) => {
            return kept.map(|kept| Sentence::default().link(artifact_name(kept), kept.call).text(" is intact"));
        }
        (RunStatus::Unfinished, _) => match run.calls.iter().rposition(|call| call.status == CallStatus::Unfinished) {
            Some(open) if run.calls[open].kind == CallKind::User => {
                Sentence::opening("The agent is waiting for the user's next message")
            }
            Some(open) => Sentence::opening("The log ends while ").call(run, open as CallIx).text(" is still running"),
            None => Sentence::opening("The log ends without saying how the run finished"),
        },
        (RunStatus::Cancelled, Some(stopper)) => {
            Sentence::opening("The run was stopped by ").link(stopper.spoken(), stopper.call)
        }
        (RunStatus::Cancelled, None) => Sentence::opening("The run was cancelled"),
        (RunStatus::Failed, Some(stopper)) if stopper.call.is_none() => {
            Sentence::opening(&format!("The run failed and was stopped by {}", stopper.spoken()))
        }
        (RunStatus::Failed, _) => Sentence::opening("The run failed"),
    };
    let finished = summary::finish(&run.events).map(|event| run.event(event));
    let reason =
        finished.and_then(|event| ["reason", "error_class", "error"].into_iter().find_map(|key| event.text(key)));
    let sentence =
        sentence.text(reason.map(|reason| format!(" ({})", brief(reason.trim_end_matches('.')))).unwrap_or_default());
    Some(match kept {
        Some(kept) => sentence.text("; it can resume from ").link(artifact_name(kept), kept.call),
        None => sentence,
    })
}
