//! Showing and comparing the bytes that a hash names.

use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use ts_rs::TS;

use super::content::head;
use super::difference::{Overlaid, PictureDifference};
use super::vault::encode;
use super::{Vault, picture};
use crate::{Error, Result};

const PREVIEW_BYTES: u64 = 64 << 10;
const COMPARED_BYTES: u64 = 4 << 20;
const MOST_LINES: usize = 1500;
const LONGEST_LINE: usize = 2000;
const CONTEXT_LINES: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct TextPreview {
    pub text: String,
    /// The file goes on.
    pub cut: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[ts(export)]
pub enum ArtifactDifference {
    Pictures(PictureDifference),
    Texts(TextDifference),
    /// They are not two pictures, nor two texts.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct TextDifference {
    /// Each stretch of changed lines, with a few lines around it.
    pub hunks: Vec<Vec<ComparedLine>>,
    pub added: usize,
    pub removed: usize,
    /// There is more than was compared or listed.
    pub cut: bool,
}

/// A line with its number in each text that has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct ComparedLine {
    pub a: Option<usize>,
    pub b: Option<usize>,
    pub text: String,
}

impl Vault {
    /// The start of a text. Other bytes have none.
    pub fn text(&self, hash: &str) -> Result<Option<TextPreview>> {
        self.text_up_to(hash, PREVIEW_BYTES)
    }

    /// A picture's own bytes and media type. Anything else is refused, so that no page or script is ever served.
    pub fn picture(&self, hash: &str) -> Result<(Vec<u8>, &'static str)> {
        let path = self.require(hash)?;
        let format = picture::format_of(&head(&path, 32)?).ok_or_else(|| Error::invalid("This is not a picture."))?;
        Ok((std::fs::read(&path)?, format.to_mime_type()))
    }

    pub fn difference(&self, a: &str, b: &str) -> Result<ArtifactDifference> {
        let is_picture = |hash| Ok::<_, Error>(picture::format_of(&head(&self.require(hash)?, 32)?).is_some());
        if is_picture(a)? && is_picture(b)? {
            return Ok(ArtifactDifference::Pictures(self.overlay(a, b)?.difference()));
        }
        Ok(match (self.text_up_to(a, COMPARED_BYTES)?, self.text_up_to(b, COMPARED_BYTES)?) {
            (Some(a), Some(b)) => ArtifactDifference::Texts(by_line(&a, &b)),
            _ => ArtifactDifference::Other,
        })
    }

    /// A PNG of the pixels that differ, to lay over the frame of their [`PictureDifference`].
    pub fn difference_mask(&self, a: &str, b: &str) -> Result<Vec<u8>> {
        encode(&self.overlay(a, b)?.mask())
    }

    fn overlay(&self, a: &str, b: &str) -> Result<Overlaid> {
        Overlaid::new(&self.require(a)?, &self.require(b)?)
    }

    fn text_up_to(&self, hash: &str, limit: u64) -> Result<Option<TextPreview>> {
        let path = self.require(hash)?;
        let bytes = head(&path, limit)?;
        let is_text = !bytes.contains(&0) && !bytes.starts_with(b"%PDF");
        let cut = path.metadata()?.len() > limit;
        Ok(is_text.then(|| TextPreview { text: String::from_utf8_lossy(&bytes).into(), cut }))
    }
}

fn by_line(a: &TextPreview, b: &TextPreview) -> TextDifference {
    let [lines_a, lines_b] = [a, b].map(|side| side.text.trim_start_matches('\u{feff}').lines().collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&lines_a, &lines_b);
    let mut result = TextDifference { hunks: Vec::new(), added: 0, removed: 0, cut: a.cut || b.cut };
    let mut room = MOST_LINES;
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let mut hunk = Vec::new();
        for line in group.iter().flat_map(|op| diff.iter_changes(op)) {
            result.added += usize::from(line.tag() == ChangeTag::Insert);
            result.removed += usize::from(line.tag() == ChangeTag::Delete);
            let text = &line.value()[..line.value().floor_char_boundary(LONGEST_LINE)];
            result.cut |= room == 0 || text != line.value();
            if room > 0 {
                room -= 1;
                let [a, b] = [line.old_index(), line.new_index()].map(|index| index.map(|index| index + 1));
                hunk.push(ComparedLine { a, b, text: text.into() });
            }
        }
        result.hunks.extend((!hunk.is_empty()).then_some(hunk));
    }
    result
}
