//! A run in a few plain sentences: what was asked, what changed, how the checks ended, the gravest trouble, and the end.

mod facts;
mod sentence;
mod troubles;
mod waits;
mod work;

pub use facts::explain;
use rastro_model::{CallIx, CallKind, CallStatus, EventIx, Finding, LastCheck, Phrase, Run, RunStatus, Severity};
use sentence::Sentence;
pub use work::last_checks;

use crate::summary;
use crate::wording::{artifact_name, brief, counted, dollars, spoken};

/// With less than this to say, the story of a quiet run names the slowest step.
const FEWEST_SENTENCES: usize = 3;

pub fn story(run: &Run) -> Vec<Phrase> {
    let checks = last_checks(run, &run.checks);
    let mut sentences: Vec<_> = work::asked(run).into_iter().chain(work::changed(run)).collect();
    let closing = closing_sentences(run, &checks);
    let is_quiet = closing.len() == 1 && run.row.status == RunStatus::Succeeded && !run.row.status_inferred;
    sentences.extend(work::checked(run, &checks).into_iter().chain(closing));
    if is_quiet && sentences.len() < FEWEST_SENTENCES {
        sentences.extend(slowest(run));
    }
    Sentence::join(sentences)
}

/// What the story tells after the checks: the gravest trouble, the waits and the end.
pub fn story_ending(run: &Run) -> Vec<Phrase> {
    Sentence::join(closing_sentences(run, &last_checks(run, &run.checks)))
}

fn closing_sentences(run: &Run, checks: &[LastCheck]) -> Vec<Sentence> {
    let (waited, has_work) = (waits::tell(run), !checks.is_empty() || !run.changes.is_empty());
    // Every try of a check that the story has told of already.
    let wider = checks.iter().filter_map(|check| Some(&check.wider_failure.as_ref()?.1));
    let commands: Vec<_> = checks.iter().map(|check| &check.command).chain(wider).collect();
    let told = run.checks.iter().filter(|check| commands.contains(&&check.command)).map(|check| check.call);
    let mut troubles = troubles(run, told.collect(), !has_work);
    // A run whose work says nothing leaves room for a second trouble.
    troubles.truncate(if has_work || waited.is_some() { 1 } else { 2 });
    troubles.sort_by_key(|&(event, _)| event);
    troubles.into_iter().map(|(_, sentence)| sentence).chain(waited).chain(ending(run)).collect()
}

/// One trouble of each kind, the gravest first, each with the event at which it happened.
fn troubles(run: &Run, told_calls: Vec<CallIx>, wants_slight: bool) -> Vec<(EventIx, Sentence)> {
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

    let mut told = Told { run, sentences: Vec::new(), calls: told_calls };
    let errors = grave.partition_point(|finding| finding.severity == Severity::Error);
    grave[..errors].iter().for_each(|finding| told.finding(finding));
    if run.row.status == RunStatus::Failed {
        let failed_node = || run.calls_of_kind(CallKind::Node).rfind(|(_, call)| call.status == CallStatus::Failed);
        let last_failure = facts::wrong_calls(run).next_back().or_else(|| Some(failed_node()?.0));
        last_failure.into_iter().for_each(|call| told.failure(call));
    }
    grave[errors..].iter().for_each(|finding| told.finding(finding));
    if told.sentences.is_empty() && wants_slight {
        if run.row.status != RunStatus::Succeeded {
            facts::wrong_calls(run).next_back().into_iter().for_each(|call| told.failure(call));
        }
        // A slight failure is one that the agent mended or went around.
        let slight = slight.iter().filter(|it| !run.row.status_inferred && it.finding != "invalid-call");
        slight.for_each(|finding| told.finding(finding));
        told.sentences.truncate(1);
    }
    told.sentences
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

fn cost(run: &Run) -> Option<String> {
    let at_least = if run.row.unpriced_calls > 0 { "at least " } else { "" };
    let cost = run.row.cost_usd.filter(|&cost| cost > 0.0)?;
    Some(format!("{at_least}{}", if cost >= 1.0 { format!("${cost:.2}") } else { dollars(cost) }))
}

fn success(run: &Run) -> Sentence {
    let row = &run.row;
    let time = |word: &str| row.duration_ms.map(|millis| format!(" {word} {}", spoken(millis))).unwrap_or_default();
    let cost = cost(run).map(|cost| format!(", for {cost}")).unwrap_or_default();
    if row.status_inferred {
        let answer = run.turns.last().and_then(|turn| turn.answer_call);
        // Most of a session's time may be the person's.
        let of_turns = run.turns.iter().filter_map(|turn| turn.duration_ms).reduce(i64::saturating_add);
        let time = match of_turns.filter(|_| run.turns.len() > 1) {
            Some(millis) => format!("; its turns took {}", spoken(millis)),
            None => time("after"),
        };
        let ended = match crate::answers::last_call_unanswered(run) {
            Some(last) => Sentence::opening("Ended at ").call(run, last).text(", with no answer"),
            None => Sentence::opening("Ended with ").link("an answer", answer),
        };
        return ended.text(time + &cost);
    }
    let counts = [(row.model_calls, "model call"), (row.tool_calls, "tool call")];
    let calls: Vec<_> =
        counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
    let with = if calls.is_empty() { String::new() } else { format!(", with {}", calls.join(" and ")) };
    Sentence::opening(&format!("The run succeeded{}{with}{cost}", time("in")))
}

fn slowest(run: &Run) -> Option<Sentence> {
    let has_rivals = run.row.model_calls + run.row.tool_calls > 1;
    let (call, millis) = facts::slowest_call(run).filter(|&(_, millis)| millis > 0 && has_rivals)?;
    Some(Sentence::opening("The slowest step was ").call(run, call).text(format!(", at {}", spoken(millis))))
}

/// How the run ended, what it cost, and what is left to resume from.
fn ending(run: &Run) -> Option<Sentence> {
    let kept = facts::resumable(run).next_back();
    let sentence = match (run.row.status, facts::stopped_by(run)) {
        (RunStatus::Succeeded, _) => return Some(success(run)),
        (RunStatus::Waiting, _) => {
            return kept.map(|kept| Sentence::default().link(artifact_name(kept), kept.call).text(" is intact"));
        }
        (RunStatus::Unfinished | RunStatus::Cancelled, None) if run.turns.last().is_some_and(|it| it.interrupted) => {
            Sentence::opening("The last turn was interrupted")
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
    // The finding has told that.
    let reason = reason.filter(|reason| !reason.starts_with("A guardrail stopped"));
    let sentence =
        sentence.text(reason.map(|reason| format!(" ({})", brief(reason.trim_end_matches('.')))).unwrap_or_default());
    let sentence = sentence.text(cost(run).map(|cost| format!(", at a cost of {cost}")).unwrap_or_default());
    Some(match kept {
        Some(kept) => sentence.text("; it can resume from ").link(artifact_name(kept), kept.call),
        None => sentence,
    })
}
