//! Where one file stands with those who approve, after all that was asked about it and done with it.

use rastro_model::{ApprovalRow, Decision, Verdict};
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export, rename = "ArtifactStanding")]
pub enum Standing {
    /// Nobody was asked about it.
    Draft,
    Expired,
    Denied,
    Pending,
    /// A call used it under an approval, yet nobody approved these bytes.
    Unapproved,
    Approved,
    /// Nobody approved it, and the calls that tried to use it failed.
    Attempted,
    /// It was approved, and later denied.
    Revoked,
    /// It was put to a person, and the log does not say what they decided.
    Unrecorded,
}

/// What one approval has to do with a file.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub row: &'a ApprovalRow,
    pub is_asked: bool,
    pub is_released: bool,
    pub is_attempted: bool,
}

impl Mention<'_> {
    pub fn concerns(&self) -> bool {
        self.is_asked || self.is_released || self.is_attempted
    }
}

/// The mentions are in order of their request.
pub(super) fn standing(mentions: &[Mention<'_>]) -> Standing {
    let mut decided: Vec<_> = mentions.iter().filter(|it| it.is_asked && it.row.decision.is_some()).collect();
    decided.sort_by_key(|mention| mention.row.decided_at);
    let with = |decision| decided.iter().rposition(|mention| mention.row.decision == Some(decision));
    let (approved, denied) = (with(Decision::Approved), with(Decision::Denied));
    let is_asked = |verdict| mentions.iter().any(|it| it.is_asked && it.row.verdict == verdict);
    let is_stray = |it: &Mention<'_>| {
        it.is_released && (!it.is_asked && approved.is_none() || it.row.verdict == Verdict::Bypassed)
    };
    match () {
        () if approved > denied => Standing::Approved,
        () if mentions.iter().any(is_stray) => Standing::Unapproved,
        () if approved.is_some() => Standing::Revoked,
        () if is_asked(Verdict::Pending) => Standing::Pending,
        () if denied.is_some() => Standing::Denied,
        () if is_asked(Verdict::Unrecorded) => Standing::Unrecorded,
        () if !decided.is_empty() => Standing::Expired,
        () if mentions.iter().any(|it| it.is_attempted) => Standing::Attempted,
        () => Standing::Draft,
    }
}
