//! The arguments of a tool that edits text, read as a diff.

use std::time::Duration;

use rastro_model::Json;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use ts_rs::TS;

use super::excerpt::clip;

const OLD_AND_NEW: [(&str, &str); 5] = [
    ("old_string", "new_string"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
    ("oldText", "newText"),
    ("oldString", "newString"),
];
const PATCH_STARTS: [&str; 4] = ["*** Begin Patch", "diff --git ", "--- ", "@@ "];
const PATCH_HEADINGS: [&str; 6] = ["*** ", "@@", "diff --git ", "index ", "--- ", "+++ "];
const MOST_LINES: usize = 400;
const MOST_LINE_BYTES: usize = 1000;
const CONTEXT_LINES: usize = 3;
/// Past this, the diff is still right but may be longer than it need be.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum EditLineKind {
    Same,
    Added,
    Removed,
    Heading,
}

#[derive(Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct Edits {
    pub lines: Vec<(EditLineKind, String)>,
    pub added: usize,
    pub removed: usize,
    pub lines_left_out: usize,
}

impl Edits {
    pub(super) fn read(args: Json<'_>) -> Option<Self> {
        let mut edits = Self::default();
        let listed = args.get("edits").into_iter().flat_map(Json::items);
        std::iter::once(args).chain(listed).for_each(|edit| edits.add_replacement(edit));
        if edits.lines.is_empty() {
            let mut texts = args.scalars().filter_map(Json::as_str);
            edits.add_patch(&texts.find(|text| is_patch(text))?);
        }
        Some(edits)
    }

    fn add_replacement(&mut self, edit: Json<'_>) {
        let pair = OLD_AND_NEW.iter().find_map(|(old, new)| Some((edit.text(old)?, edit.text(new)?)));
        let Some((old, new)) = pair else { return };
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
        for hunk in diff.grouped_ops(CONTEXT_LINES) {
            if !self.lines.is_empty() {
                self.push(EditLineKind::Heading, "⋯");
            }
            for change in hunk.iter().flat_map(|step| diff.iter_changes(step)) {
                let kind = match change.tag() {
                    ChangeTag::Equal => EditLineKind::Same,
                    ChangeTag::Insert => EditLineKind::Added,
                    ChangeTag::Delete => EditLineKind::Removed,
                };
                self.push(kind, change.value());
            }
        }
    }

    fn add_patch(&mut self, patch: &str) {
        for line in patch.lines().filter(|line| !matches!(*line, "*** Begin Patch" | "*** End Patch")) {
            match line.split_at_checked(1) {
                _ if PATCH_HEADINGS.iter().any(|start| line.starts_with(start)) => {
                    self.push(EditLineKind::Heading, line)
                }
                Some(("+", text)) => self.push(EditLineKind::Added, text),
                Some(("-", text)) => self.push(EditLineKind::Removed, text),
                Some((" ", text)) => self.push(EditLineKind::Same, text),
                _ => self.push(EditLineKind::Same, line),
            }
        }
    }

    fn push(&mut self, kind: EditLineKind, text: &str) {
        self.added += usize::from(kind == EditLineKind::Added);
        self.removed += usize::from(kind == EditLineKind::Removed);
        if self.lines.len() < MOST_LINES {
            self.lines.push((kind, clip(text, MOST_LINE_BYTES).into()));
        } else {
            self.lines_left_out += 1;
        }
    }
}

fn is_patch(text: &str) -> bool {
    PATCH_STARTS.iter().any(|start| text.starts_with(start)) && (text.starts_with("***") || text.contains("@@ "))
}
