//! Reads the arguments of the tools that edit files, in the shapes that the common agents give them.

use rastro_model::ChangeKind::{Created, Deleted, Edited, Written};
use rastro_model::Json;

use super::edit::{Content, FileEdit};
use super::patch;
use crate::arguments::{PATH_KEYS, first_text};
use crate::tools::names;

const OLD_AND_NEW: [(&str, &str); 5] = [
    ("old_string", "new_string"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
    ("oldText", "newText"),
    ("oldString", "newString"),
];
const CONTENT_KEYS: &[&str] = &["content", "contents", "file_text", "text", "new_text", "new_source", "code"];
const EDITING: &[&str] = &["edit", "editor", "patch", "replace", "insert", "append", "update", "modify", "apply"];
const WRITING: &[&str] = &["write", "overwrite", "save", "create"];
const DELETING: &[&str] = &["delete", "remove"];

/// What a call with these arguments would do to each file.
pub fn edits_in(tool: &str, args: Json<'_>) -> Vec<FileEdit> {
    let path = first_text(args, PATH_KEYS);
    let has_patch = || args.raw().contains(patch::BEGIN) || args.raw().contains("@@");
    let replacements = replacements(args);
    if path.is_none() && replacements.is_empty() && !has_patch() {
        return Vec::new();
    }
    let words = names::words(tool);
    let is_named = |verbs: &[&str]| words.iter().any(|word| verbs.contains(&word.as_str()));
    let path = path.unwrap_or_default();
    let one = |kind, content| vec![FileEdit::new(&path, kind, content)];
    let content = || first_text(args, CONTENT_KEYS).map(String::from);
    let whole = || content().map_or(Content::Unknown, Content::Whole);
    // `delete_record` and `create_directory` take a path too.
    let is_about_a_file = !path.is_empty() && (words.len() == 1 || is_named(&["file", "notebook", "editor"]));

    if !replacements.is_empty() {
        return one(Edited, Content::Replacements(replacements));
    }
    if is_named(WRITING) && !path.is_empty() && (is_about_a_file || content().is_some()) {
        let is_new = is_named(&["create"]) && !is_named(EDITING);
        return one(if is_new { Created } else { Written }, whole());
    }
    if is_named(DELETING) && is_about_a_file {
        return one(Deleted, Content::Unknown);
    }
    let inserted = || match first_text(args, &["new_str", "insert_text"]).map(String::from).or_else(content) {
        Some(text) => Content::Replacements(vec![(String::new(), text)]),
        None => Content::Unknown,
    };
    match args.text("command").as_deref().filter(|_| is_named(EDITING) && !path.is_empty()) {
        Some("view" | "read") => return Vec::new(),
        Some("create") => return one(Created, whole()),
        Some("insert") => return one(Edited, inserted()),
        _ => {}
    }
    let patched = if has_patch() { patched_files(args, &path, is_named(EDITING)) } else { Vec::new() };
    if !patched.is_empty() || !is_named(EDITING) || !is_about_a_file {
        patched
    } else if is_named(&["append", "insert"]) || args.get("insert_line").is_some() {
        one(Edited, inserted())
    } else if let Some(text) = args.text("new_text") {
        one(Written, Content::Whole(text.into()))
    } else {
        one(Edited, Content::Unknown)
    }
}

fn replacements(args: Json<'_>) -> Vec<(String, String)> {
    if !args.raw().contains("\"old") {
        return Vec::new();
    }
    let pair = |edit: Json<'_>| {
        OLD_AND_NEW.iter().find_map(|(old, new)| Some((edit.text(old)?.into_owned(), edit.text(new)?.into_owned())))
    };
    std::iter::once(args).chain(args.get("edits").into_iter().flat_map(Json::items)).filter_map(pair).collect()
}

/// A script that holds a patch applies it only if it calls `apply_patch`.
fn patched_files(args: Json<'_>, path: &str, is_editing_tool: bool) -> Vec<FileEdit> {
    let applies = is_editing_tool || args.raw().contains("apply_patch");
    let files = |text: &str| {
        if is_editing_tool && patch::is_unified(text) {
            patch::unified(text, path)
        } else if applies || text.starts_with(patch::BEGIN) {
            patch::enveloped(text)
        } else {
            Vec::new()
        }
    };
    let mut texts = args.scalars().filter_map(Json::as_str);
    texts.find_map(|text| Some(files(&text)).filter(|files| !files.is_empty())).unwrap_or_default()
}
