//! What one call did to one file, line by line.

use std::time::Duration;

use rastro_model::ChangeKind;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use ts_rs::TS;

const CONTEXT_LINES: usize = 3;
/// Past this, the diff is still right but may be longer than it need be.
const PATIENCE: Duration = Duration::from_millis(200);
/// Stands between two parts of a file.
const GAP: &str = "⋯";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export, rename = "DiffLineKind")]
pub enum LineKind {
    Same,
    Added,
    Removed,
    Heading,
}

#[derive(Clone, Debug)]
pub struct FileEdit {
    /// As logged. It is empty for a diff that names no file.
    pub path: String,
    pub kind: ChangeKind,
    pub(super) content: Content,
    pub(super) stated_counts: (Option<u32>, Option<u32>),
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Unknown,
    /// All that the file now holds.
    Whole(String),
    /// Old texts, each with the text that took its place.
    Replacements(Vec<(String, String)>),
    /// The hunks of a patch, without the headings that name the file.
    Hunks(String),
}

impl FileEdit {
    pub(super) fn new(path: &str, kind: ChangeKind, content: Content) -> Self {
        Self { path: path.to_owned(), kind, content, stated_counts: (None, None) }
    }

    /// Gives the lines of its diff, in order.
    pub fn each_line(&self, mut visit: impl FnMut(LineKind, &str)) {
        match &self.content {
            Content::Unknown => {}
            Content::Whole(text) => text.lines().for_each(|line| visit(LineKind::Added, line)),
            Content::Replacements(pairs) => replaced_lines(pairs, &mut visit),
            Content::Hunks(hunks) => {
                for (index, line) in hunks.lines().enumerate() {
                    match line.split_at_checked(1) {
                        _ if line == "@@" && index == 0 => {}
                        _ if line == "@@" => visit(LineKind::Heading, GAP),
                        Some(("+", text)) => visit(LineKind::Added, text),
                        Some(("-", text)) => visit(LineKind::Removed, text),
                        Some((" ", text)) => visit(LineKind::Same, text),
                        Some(("@" | "\\" | "*", _)) => visit(LineKind::Heading, line),
                        _ => visit(LineKind::Same, line),
                    }
                }
            }
        }
    }

    /// The lines added and removed, where the log shows them.
    pub fn counts(&self) -> (Option<u32>, Option<u32>) {
        if let (Some(_), Some(_)) = self.stated_counts {
            return self.stated_counts;
        }
        let (mut added, mut removed) = (0, 0);
        self.each_line(|kind, _| {
            added += u32::from(kind == LineKind::Added);
            removed += u32::from(kind == LineKind::Removed);
        });
        let counted = match self.content {
            Content::Unknown => (None, None),
            // What a file held before it was overwritten is not in the log.
            Content::Whole(_) => (Some(added), (self.kind == ChangeKind::Created).then_some(0)),
            _ => (Some(added), Some(removed)),
        };
        (self.stated_counts.0.or(counted.0), self.stated_counts.1.or(counted.1))
    }
}

fn replaced_lines(pairs: &[(String, String)], visit: &mut impl FnMut(LineKind, &str)) {
    let mut is_first = true;
    for (old, new) in pairs {
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
        for hunk in diff.grouped_ops(CONTEXT_LINES) {
            if !std::mem::take(&mut is_first) {
                visit(LineKind::Heading, GAP);
            }
            for change in hunk.iter().flat_map(|step| diff.iter_changes(step)) {
                let kind = match change.tag() {
                    ChangeTag::Equal => LineKind::Same,
                    ChangeTag::Insert => LineKind::Added,
                    ChangeTag::Delete => LineKind::Removed,
                };
                visit(kind, change.value());
            }
        }
    }
}
