//! "Was this one approved?", across all runs.

use rastro_model::{ApprovalRow, ArtifactRow, Decision};
use serde::Serialize;
use ts_rs::TS;

use super::hash::{digits_of, is_hash, is_whole};
use super::lineage::{Standing, may_be_same};
use crate::{Error, Result};

/// Fewer digits would fit too many files to mean anything.
const FEWEST_DIGITS: usize = 6;
const MOST_SHOWN: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ApprovalLookup {
    pub reference: String,
    /// Absent if no run names these bytes, or a shortened hash fits several files.
    pub standing: Option<Standing>,
    pub ambiguous: bool,
    /// The answer rests on whole hashes on both sides.
    pub proven: bool,
    /// The first few approvals that name the bytes or were used for them, those that granted them first.
    pub approvals: Vec<ApprovalRow>,
    /// The first few runs that hold them.
    pub artifacts: Vec<ArtifactRow>,
}

/// Reads a hash as people paste it: in quotes, in capitals, shortened, or as a line of `sha256sum`.
pub(super) fn pasted_reference(text: &str) -> Result<String> {
    let text = text.to_ascii_lowercase();
    let words = text.split(|letter: char| letter.is_whitespace() || "\"'`,=".contains(letter));
    let digits = words.filter_map(digits_of).max_by_key(|digits| digits.len());
    digits.filter(|digits| digits.len() >= FEWEST_DIGITS).map(|digits| format!("sha256:{digits}")).ok_or_else(|| {
        Error::invalid(format!("Give a SHA-256 hash, or at least its first {FEWEST_DIGITS} hexadecimal digits."))
    })
}

pub(super) fn look_up(
    reference: String,
    mut approvals: Vec<ApprovalRow>,
    mut artifacts: Vec<ArtifactRow>,
) -> ApprovalLookup {
    let fits = |other: &Option<String>| other.as_ref().is_some_and(|other| may_be_same(&reference, other));
    let standing = |row: &ApprovalRow| match row.decision {
        Some(Decision::Approved) if fits(&row.artifact_ref) => Standing::Approved,
        _ if !fits(&row.artifact_ref) || row.verdict == rastro_model::Verdict::Bypassed => Standing::Unapproved,
        Some(Decision::Denied) => Standing::Denied,
        Some(_) => Standing::Expired,
        None => Standing::Pending,
    };

    approvals.retain(|row| fits(&row.artifact_ref) || fits(&row.used_artifact_ref));
    approvals.sort_by_key(|row| std::cmp::Reverse((standing(row), row.artifact_ref.as_deref().is_some_and(is_whole))));
    artifacts.retain(|row| may_be_same(&reference, &row.artifact_ref));

    let mut whole = artifacts.iter().filter_map(|row| digits_of(&row.artifact_ref)).filter(|digits| is_hash(digits));
    let ambiguous = whole.next().is_some_and(|first| whole.any(|other| other != first));
    let known = approvals.first().map(standing).or((!artifacts.is_empty()).then_some(Standing::Draft));
    let proven =
        is_whole(&reference) && approvals.first().and_then(|row| row.artifact_ref.as_deref()).is_none_or(is_whole);
    approvals.truncate(MOST_SHOWN);
    artifacts.truncate(MOST_SHOWN);
    ApprovalLookup { standing: known.filter(|_| !ambiguous), ambiguous, proven, approvals, artifacts, reference }
}
