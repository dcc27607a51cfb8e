//! A call in one line: its command, its path, its query, or the first words said.

use std::borrow::Cow;

use rastro_model::{CallIx, CallKind, Json, Run};

use crate::arguments::{PATH_KEYS, args_of, first_text};
use crate::changes::{edits_in, relative_path};
use crate::wording::listed;

const MOST_LETTERS: usize = 200;

const COMMAND_KEYS: &[&str] = &["command", "cmd", "commands"];
const QUERY_KEYS: &[&str] = &["query", "q", "pattern", "regex", "search_term", "glob_pattern", "url"];
const TITLE_KEYS: &[&str] =
    &["description", "subject", "title", "skill", "task", "prompt", "message", "question", "code"];

/// What a summary shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Command,
    Path,
    Query,
    Words,
    Arguments,
}

/// Nothing for a call of which the log gives only the name.
pub fn call_summary(run: &Run, index: CallIx) -> Option<String> {
    let call = run.call(index);
    let said = |event: Option<_>| run.event(event?).said().map(one_line);
    match call.kind {
        CallKind::Tool => tool_summary(run, index).map(|(_, text)| text),
        CallKind::Model => said(call.end).or_else(|| {
            let mut tools = run.event(call.end?).speech()?.tools.to_vec();
            tools.dedup();
            (!tools.is_empty()).then(|| one_line(&format!("Calls {}", listed(&tools))))
        }),
        CallKind::User => said(call.end),
        CallKind::Agent => said(call.start),
        CallKind::Approval => {
            let args = run.call_field(index, "scope")?.get("args")?;
            summarise(run, call.label(), args).map(|(_, text)| text)
        }
        CallKind::Node | CallKind::Auth | CallKind::Span => None,
    }
}

/// Whether its summary is a path, which is best cut in the middle.
pub fn is_about_a_path(run: &Run, call: CallIx) -> bool {
    matches!(tool_summary(run, call), Some((Subject::Path, _)))
}

pub(crate) fn tool_summary(run: &Run, call: CallIx) -> Option<(Subject, String)> {
    summarise(run, run.call(call).label(), args_of(run, call)?)
}

fn summarise(run: &Run, tool: &str, args: Json<'_>) -> Option<(Subject, String)> {
    let nearby =
        |path: &str| Some(relative_path(path, run.cwd.as_deref())).filter(|it| !it.is_empty()).unwrap_or(path.into());
    let path = first_text(args, PATH_KEYS).map(|path| nearby(&path));
    let patched = || -> Vec<_> { edits_in(tool, args).iter().map(|edit| nearby(&edit.path)).collect() };
    let (subject, text) = if let Some(query) = first_text(args, QUERY_KEYS) {
        (Subject::Query, path.map_or_else(|| query.to_string(), |path| format!("{query} in {path}")))
    } else if let Some(path) = path {
        (Subject::Path, path)
    } else if let files @ [_, ..] = &patched()[..] {
        (Subject::Path, listed(files))
    } else if let Some(command) = COMMAND_KEYS.iter().find_map(|key| args.get(key)) {
        (Subject::Command, command_line(command))
    } else if let Some(words) = first_text(args, TITLE_KEYS).or(args.as_str()) {
        (Subject::Words, words.into())
    } else if !args.is_object() {
        (Subject::Arguments, args.raw().into())
    } else {
        let spelled = |value: Json<'_>| one_line(&value.as_text().unwrap_or(value.raw().into()));
        let pairs: Vec<_> = args.entries().take(8).map(|(key, value)| format!("{key}: {}", spelled(value))).collect();
        (Subject::Arguments, pairs.join(", "))
    };
    Some((subject, one_line(&text))).filter(|(_, text)| !text.is_empty())
}

/// What was run, without the shell that wraps it, the comments above it and the `cd` before it.
fn command_line(command: Json<'_>) -> String {
    let words: Vec<_> = command.items().filter_map(Json::as_text).collect();
    let script = match &words[..] {
        [] => command.as_text().unwrap_or_default(),
        [.., flag, script] if matches!(&**flag, "-c" | "-lc" | "-Command") => script.clone(),
        _ => words.join(" ").into(),
    };
    let mut script = script.trim_start();
    loop {
        let line = script.lines().next().unwrap_or_default();
        let skipped = match line.strip_prefix("cd ") {
            Some(folder) => folder.find(['&', ';']).map_or(line.len(), |end| "cd ".len() + end),
            None if line.starts_with('#') || line.trim_end() == "\\" => line.len(),
            None => break,
        };
        match script[skipped..].trim_start_matches(['&', ';', '\\', ' ', '\r', '\n']) {
            "" => break,
            rest => script = rest,
        }
    }
    script.to_owned()
}

/// The first line with anything on it, and an ellipsis if more follows.
pub fn one_line(text: &str) -> String {
    let text = text.trim();
    let line = text[..text.floor_char_boundary(4 * MOST_LETTERS)].lines().next().unwrap_or_default();
    let start = &line[..line.floor_char_boundary(MOST_LETTERS)];
    let is_plain = start.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    let (line, shown) = if is_plain && (start.len() == MOST_LETTERS || start.len() == line.len()) {
        (start, Cow::Borrowed(start.trim_end()))
    } else {
        let line = line.char_indices().nth(MOST_LETTERS).map_or(line, |(end, _)| &line[..end]);
        (line, line.trim_end().replace(char::is_control, " ").into())
    };
    [&*shown, if line.len() < text.len() { "…" } else { "" }].concat()
}
