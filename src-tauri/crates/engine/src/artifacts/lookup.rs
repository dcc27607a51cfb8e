//! "Was this one approved?", across all runs.

use rastro_model::{ApprovalRow, ArtifactRow};
use serde::Serialize;
use ts_rs::TS;

use super::hash::{digits_of, is_hash, is_whole};
use super::lineage::may_be_same;
use super::standing::{Mention, Standing, standing};
use crate::{Error, Result};

/// Fewer digits would fit too many files to mean anything.
const FEWEST_DIGITS: usize = 6;
pub(super) const MOST_SHOWN: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ApprovalLookup {
    pub reference: String,
    /// Absent if no run names these bytes, or a shortened hash fits several files.
    pub standing: Option<Standing>,
    pub ambiguous: bool,
    /// The answer rests on whole hashes on both sides.
    pub proven: bool,
    /// The log names the file by its path alone, and these are the bytes that were found there.
    pub by_path: bool,
    /// The name of its file in a log.
    pub name: Option<String>,
    /// The first few approvals that name the bytes or were used for them, the latest first.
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

/// The artifacts fit the reference. The approvals are any that may concern it, in order of their request.
pub(super) fn look_up<'a>(
    reference: String,
    approvals: &'a [ApprovalRow],
    mut artifacts: Vec<ArtifactRow>,
) -> ApprovalLookup {
    let fits = |others: &[String]| others.iter().any(|other| may_be_same(&reference, other));
    let mention = |row: &'a ApprovalRow| {
        let ApprovalRow { run_id, path, used_path, .. } = row;
        let is_at = |path: &Option<String>| {
            artifacts.iter().any(|it| it.by_path && it.run_id == *run_id && path.is_some() && it.path == *path)
        };
        Mention {
            row,
            is_asked: fits(&row.artifact_refs) || is_at(path),
            is_released: fits(&row.released_artifact_refs) || is_at(used_path) && row.used_took_effect,
            is_attempted: fits(&row.attempted_artifact_refs) || is_at(used_path) && !row.used_took_effect,
        }
    };
    let mentions: Vec<_> = approvals.iter().map(mention).filter(Mention::concerns).collect();

    let mut whole = artifacts.iter().filter_map(|row| digits_of(&row.artifact_ref)).filter(|digits| is_hash(digits));
    let ambiguous = whole.next().is_some_and(|first| whole.any(|other| other != first));
    let known = (!mentions.is_empty() || !artifacts.is_empty()).then(|| standing(&mentions));
    let named = mentions.iter().filter(|it| it.is_asked).flat_map(|it| &it.row.artifact_refs);
    let mut named = named.filter(|other| may_be_same(&reference, other)).peekable();
    let by_path = named.peek().is_none() && !artifacts.is_empty() && artifacts.iter().all(|it| it.by_path);
    let proven = is_whole(&reference) && !by_path && (named.peek().is_none() || named.any(|other| is_whole(other)));
    let name = artifacts.iter().find_map(|row| Some(row.path.as_deref()?.rsplit(['/', '\\']).next()?.to_owned()));
    let approvals = mentions.iter().rev().take(MOST_SHOWN).map(|it| super::cards::without_args(it.row)).collect();
    artifacts.truncate(MOST_SHOWN);
    ApprovalLookup {
        standing: known.filter(|_| !ambiguous),
        ambiguous,
        proven,
        by_path,
        name,
        approvals,
        artifacts,
        reference,
    }
}
