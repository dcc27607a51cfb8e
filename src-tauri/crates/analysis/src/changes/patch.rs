//! Splits a patch into its files: a unified diff, or the envelope of Codex's `apply_patch`.

use std::borrow::Cow;

use rastro_model::ChangeKind::{self, Created, Deleted, Edited};

use super::edit::{Content, FileEdit};

pub(super) const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const FILE_HEADINGS: [(&str, ChangeKind); 3] =
    [("*** Add File: ", Created), ("*** Update File: ", Edited), ("*** Delete File: ", Deleted)];
const NO_FILE: &str = "/dev/null";

/// The files of every envelope in a text, which may be a script that holds them in string literals.
pub(super) fn enveloped(text: &str) -> Vec<FileEdit> {
    let mut files: Vec<FileEdit> = Vec::new();
    for envelope in text.split(BEGIN).skip(1) {
        let envelope = if envelope.starts_with("\\n") { unescaped(envelope).into() } else { Cow::Borrowed(envelope) };
        for line in envelope.lines().skip(1).take_while(|line| !line.starts_with(END)) {
            let heading = FILE_HEADINGS.iter().find_map(|(start, kind)| Some((line.strip_prefix(start)?, *kind)));
            if let Some((path, kind)) = heading {
                files.push(FileEdit::new(path.trim(), kind, Content::Unknown));
            } else if let Some(path) = line.strip_prefix("*** Move to: ") {
                files.last_mut().into_iter().for_each(|moved| moved.kind = Deleted);
                files.push(FileEdit::new(path.trim(), Created, Content::Unknown));
            } else if line != "*** End of File" {
                let mut file = files.pop().unwrap_or_else(|| FileEdit::new("", Edited, Content::Unknown));
                add_line(&mut file, line);
                files.push(file);
            }
        }
    }
    files
}

pub(super) fn is_unified(text: &str) -> bool {
    ["diff --git ", "Index: ", "--- ", "@@ "].iter().any(|start| text.starts_with(start)) && text.contains("@@")
}

/// Hunks under no heading belong to `path`.
pub(super) fn unified(text: &str, path: &str) -> Vec<FileEdit> {
    let lines: Vec<&str> = text.lines().collect();
    let mut files: Vec<FileEdit> = Vec::new();
    let (mut rest, mut is_in_hunk) = (&lines[..], false);
    while let [line, after @ ..] = rest {
        rest = after;
        // A removed line may start with `--` too, but no `+++` and `@@` follow it.
        if let (Some(old), [new, hunk, ..]) = (line.strip_prefix("--- "), after)
            && let Some(new) = new.strip_prefix("+++ ").filter(|_| hunk.starts_with("@@"))
        {
            let (path, kind) = match (file_name(old, "a/"), file_name(new, "b/")) {
                (NO_FILE, new) => (new, Created),
                (old, NO_FILE) => (old, Deleted),
                (_, new) => (new, Edited),
            };
            files.push(FileEdit::new(path, kind, Content::Unknown));
            rest = &after[1..];
            continue;
        }
        is_in_hunk = line.starts_with("@@") || is_in_hunk && !line.starts_with(char::is_alphabetic);
        if is_in_hunk && files.is_empty() {
            files.push(FileEdit::new(path, Edited, Content::Unknown));
        }
        files.last_mut().into_iter().filter(|_| is_in_hunk).for_each(|file| add_line(file, line));
    }
    files
}

/// One file's diff without its headings.
pub(super) fn hunks_of(diff: &str) -> String {
    let first_hunk = if diff.starts_with("@@") { None } else { diff.find("\n@@") };
    first_hunk.map_or(diff, |newline| &diff[newline + 1..]).to_owned()
}

/// A tab parts the name from its date.
fn file_name<'a>(heading: &'a str, side: &str) -> &'a str {
    let name = heading.split('\t').next().unwrap_or(heading).trim();
    name.strip_prefix(side).unwrap_or(name)
}

fn add_line(file: &mut FileEdit, line: &str) {
    match &mut file.content {
        Content::Hunks(hunks) => hunks.extend([line, "\n"]),
        other => *other = Content::Hunks([line, "\n"].concat()),
    }
}

/// The text of a JavaScript or Python string literal.
fn unescaped(literal: &str) -> String {
    let mut letters = literal.chars();
    let next = || match letters.next()? {
        '\\' => letters.next().map(|escaped| match escaped {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        letter => Some(letter),
    };
    std::iter::from_fn(next).collect()
}
