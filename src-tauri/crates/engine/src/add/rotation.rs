//! The names that rotation gives to the earlier parts of a log.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::inputs::InputFile;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    /// `run.jsonl.1`, `run.jsonl-20260302.gz`
    AfterExtension,
    /// `run-2026-03-02.jsonl`, `run.1.jsonl`. Unrelated logs are named like this too.
    BeforeExtension,
}

pub(super) fn without_compression(name: &str) -> &str {
    let is_packed = |end: &str| ["gz", "zst", "zstd"].iter().any(|it| end.eq_ignore_ascii_case(it));
    name.rsplit_once('.').filter(|(_, end)| is_packed(end)).map_or(name, |(start, _)| start)
}

/// `.1`, `-20260302`, `_2026-03-02T10.00`
fn is_counter(text: &str) -> bool {
    let is_part = |letter: char| letter.is_ascii_digit() || "-_.:TZ".contains(letter);
    matches!(text.as_bytes(), [b'.' | b'-' | b'_', b'0'..=b'9', ..]) && text.chars().all(is_part)
}

/// How `part` is named after the log at `path`, if it is.
pub(super) fn naming(path: &str, part: &str) -> Option<Naming> {
    let plain = without_compression(part);
    if part != path && plain.strip_prefix(path).is_some_and(|rest| rest.is_empty() || is_counter(rest)) {
        let has_extension = Path::new(path).extension().is_some();
        return Some(if has_extension { Naming::AfterExtension } else { Naming::BeforeExtension });
    }
    let (stem, extension) = path.split_at(path.len() - Path::new(path).extension()?.len() - 1);
    is_counter(plain.strip_prefix(stem)?.strip_suffix(extension)?).then_some(Naming::BeforeExtension)
}

/// The path of the log that a file such as `run.jsonl.2.gz` is a part of.
pub(super) fn log_of(part: &str) -> Option<&str> {
    let plain = without_compression(part);
    let ends = [".jsonl", ".ndjson", ".log"].into_iter().filter_map(|it| Some(plain.rfind(it)? + it.len()));
    ends.max().filter(|&end| is_counter(&plain[end..])).map(|end| &plain[..end])
}

/// The names in some folders, each listed once.
#[derive(Default)]
pub(super) struct Listings(HashMap<PathBuf, Vec<String>>);

impl Listings {
    /// The other files in a log's folder whose names hold the start of its own.
    pub fn alike(&mut self, log: &Path) -> Vec<InputFile> {
        let name = log.file_name().unwrap_or_default().to_string_lossy();
        let (Some(folder), Some(start)) = (log.parent(), name.split('.').find(|part| !part.is_empty())) else {
            return Vec::new();
        };
        let names = self.0.entry(folder.to_owned()).or_insert_with(|| {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
        });
        let alike = names.iter().filter(|other| other.contains(start) && **other != name);
        alike.filter_map(|other| InputFile::at(folder.join(other), false)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_of_a_log_are_told_from_its_neighbours() {
        for part in ["run.jsonl.1", "run.jsonl.12.gz", "run.jsonl-20260302.zst", "run.jsonl.2026-03-02_10"] {
            assert!(naming("run.jsonl", part) == Some(Naming::AfterExtension) && log_of(part) == Some("run.jsonl"));
        }
        for part in ["run-2026-03-02.jsonl", "run.1.jsonl.gz"] {
            assert!(naming("run.jsonl", part) == Some(Naming::BeforeExtension) && log_of(part).is_none());
        }
        for other in ["run.jsonl", "run.jsonl.bak", "run-b.jsonl", "runner.jsonl", "run.json"] {
            assert!(naming("run.jsonl", other).is_none() && log_of(other).is_none(), "{other}");
        }
    }
}
