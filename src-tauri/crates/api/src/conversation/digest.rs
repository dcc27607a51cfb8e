//! A reviewer's four questions: what was asked, what changed, whether the checks passed, and what was claimed.

use rastro_analysis::{files_changed, last_checks};
use rastro_engine::OpenRun;
use rastro_model::id::Ids;
use rastro_model::{CallId, CheckKind, CheckResult, Severity};
use serde::Serialize;
use ts_rs::TS;

use super::rows::{claim_of, plain_line};
use super::tree::turn_of_finding;

#[derive(Debug, Serialize, TS)]
pub struct RunDigest {
    /// The start of the first prompt.
    pub asked: Option<String>,
    pub follow_ups: usize,
    pub files_changed: usize,
    pub added: u64,
    pub removed: u64,
    pub checks: Vec<DigestCheck>,
    pub answer: Option<DigestAnswer>,
}

#[derive(Debug, Serialize, TS)]
pub struct DigestCheck {
    pub check: CheckKind,
    pub result: CheckResult,
    pub call: CallId,
    pub command: String,
    pub changes_since: u32,
    /// How many times in a row it had this result.
    pub times: u32,
    /// It passed, but is only a part of this command, which failed when it was last run.
    pub wider_failure: Option<(CallId, String)>,
}

#[derive(Debug, Serialize, TS)]
pub struct DigestAnswer {
    pub turn: u32,
    pub call: Option<CallId>,
    /// Its start, or the sentence that holds the claim.
    pub text: String,
    /// The agent ended its work with it, and no later turn broke off.
    pub is_final: bool,
    /// The words that a finding doubts, and how gravely.
    pub claim: Option<(String, Severity)>,
}

pub(crate) fn digest(run: &OpenRun) -> RunDigest {
    let check = |last: rastro_model::LastCheck| DigestCheck {
        check: last.check,
        result: last.result,
        call: run.call_id(last.call),
        command: rastro_analysis::one_line(&last.command),
        changes_since: last.changes_since,
        times: last.times,
        wider_failure: last
            .wider_failure
            .map(|(call, command)| (run.call_id(call), rastro_analysis::one_line(&command))),
    };
    RunDigest {
        asked: run.turns.iter().find_map(|turn| run.prompt_of(turn)).map(plain_line),
        follow_ups: run.turns.len().saturating_sub(1),
        files_changed: files_changed(run),
        added: run.changes.iter().filter_map(|change| change.added).map(u64::from).sum(),
        removed: run.changes.iter().filter_map(|change| change.removed).map(u64::from).sum(),
        checks: last_checks(run, &run.checks).into_iter().map(check).collect(),
        answer: answer(run),
    }
}

fn answer(run: &OpenRun) -> Option<DigestAnswer> {
    let (turn, text) = run.turns.iter().rev().find_map(|turn| Some((turn, run.answer_of(turn)?)))?;
    let claim = claim_of(run, turn);
    let doubts =
        run.findings.iter().filter(|it| it.names.contains_key("claim") && turn_of_finding(run, it) == Some(turn));
    let sentence_at = |at: usize| text[..at].rfind('\n').max(text[..at].rfind(". ")).map_or(0, |end| end + 1);
    let from = claim.as_deref().and_then(|claim| text.find(claim)).map_or(0, sentence_at);
    Some(DigestAnswer {
        turn: turn.number,
        call: turn.answer_call.map(|call| run.call_id(call)),
        text: plain_line(&text[from..]),
        is_final: turn.concluded && turn.number as usize == run.turns.len(),
        claim: claim.zip(doubts.map(|finding| finding.severity).min()),
    })
}
