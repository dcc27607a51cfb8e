//! Links that lead back to a file, so that what a later file shows can change how an earlier one is read.

use std::path::PathBuf;

use crate::SourceId;
use crate::output::Output;

/// Something that a source has said of a subject.
pub struct SourceLink {
    pub source: SourceId,
    pub note: String,
    pub run_id: String,
}

/// A number in letters, of a fixed width. They sort as the numbers do, and no masking takes them for a secret.
pub fn letters(number: u64, width: u32) -> String {
    (0..width).rev().map(|place| char::from(b'a' + (number / 26_u64.pow(place) % 26) as u8)).collect()
}

/// A few letters that tell a text from most others.
pub fn letters_of(text: &str, width: u32) -> String {
    letters(xxhash_rust::xxh3::xxh3_64(text.as_bytes()), width)
}

const SOURCE_WIDTH: usize = 7;

impl Output<'_> {
    /// Links the current source to a subject, in place of what it has said of that before.
    pub fn link_source(&mut self, subject: &str, note: &str, run_id: &str) {
        let source = self.source;
        self.unlink_sources(subject, |link| link.source == source);
        self.link(subject, &format!("{}{note}", letters(source.into(), SOURCE_WIDTH as u32)), run_id);
    }

    pub fn linked_sources(&self, subject: &str) -> Vec<SourceLink> {
        let read = |(text, run_id): (&str, &str)| {
            let (digits, note) = text.split_at_checked(SOURCE_WIDTH)?;
            let digit = |sum: u32, letter: u8| sum.checked_mul(26)?.checked_add(letter.checked_sub(b'a')?.into());
            Some(SourceLink { source: digits.bytes().try_fold(0, digit)?, note: note.into(), run_id: run_id.into() })
        };
        self.linked(subject).filter_map(read).collect()
    }

    pub fn unlink_sources(&mut self, subject: &str, is_outdated: impl Fn(&SourceLink) -> bool) {
        for link in self.linked_sources(subject).into_iter().filter(is_outdated) {
            self.unlink(subject, &format!("{}{}", letters(link.source.into(), SOURCE_WIDTH as u32), link.note));
        }
    }

    /// Where a path that the current source names leads, if the source is a file.
    pub fn resolve(&self, path: &str) -> Option<PathBuf> {
        let mut resolved = self.path()?.parent()?.to_owned();
        for part in std::path::Path::new(path).components() {
            match part {
                std::path::Component::ParentDir => drop(resolved.pop()),
                std::path::Component::CurDir => {}
                part => resolved.push(part),
            }
        }
        Some(resolved)
    }
}
