//! What a call did to files, as the lines of a diff.

use rastro_analysis::{FileEdit, LineKind};
use serde::Serialize;
use ts_rs::TS;

use super::excerpt::clip;

const MOST_LINES: usize = 400;
const MOST_LINE_BYTES: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Edits {
    pub lines: Vec<(LineKind, String)>,
    pub added: usize,
    pub removed: usize,
    pub lines_left_out: usize,
}

impl Edits {
    /// Nothing if the log shows no lines. Of several files, each stands under its path.
    pub fn of(files: &[FileEdit]) -> Option<Self> {
        let mut edits = Self::default();
        for file in files {
            if files.len() > 1 {
                edits.push(LineKind::Heading, &format!("{} ({})", file.path, file.kind));
            }
            file.each_line(|kind, text| edits.push(kind, text));
        }
        Some(edits).filter(|edits| !edits.lines.is_empty())
    }

    fn push(&mut self, kind: LineKind, text: &str) {
        self.added += usize::from(kind == LineKind::Added);
        self.removed += usize::from(kind == LineKind::Removed);
        if self.lines.len() < MOST_LINES {
            self.lines.push((kind, clip(text, MOST_LINE_BYTES).into()));
        } else {
            self.lines_left_out += 1;
        }
    }
}
