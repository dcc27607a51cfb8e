//! The files that a run's calls changed, as their arguments and results state it.

mod edit;
mod patch;
mod tool_args;

use foldhash::HashSet;
use rastro_model::{CallIx, Change, ChangeKind, Json, Run};

use self::edit::Content;
pub use self::edit::{FileEdit, LineKind};
pub use self::tool_args::edits_in;
use crate::paths;
use crate::tools::ToolCall;

pub(crate) fn derive(run: &mut Run, tools: &[ToolCall]) {
    let folder = &run.cwd;
    let mut changes = Vec::new();
    for tool in tools {
        let change = |path: String, kind, (added, removed)| Change {
            call: tool.call,
            file: relative_path(&path, folder.as_deref()),
            path,
            kind,
            added,
            removed,
        };
        let edits = if tool.took_effect(run) { edits_with(run, tool.call, tool.args(run)) } else { Vec::new() };
        changes.extend(
            edits
                .iter()
                .filter(|edit| !edit.path.is_empty())
                .map(|edit| change(edit.path.clone(), edit.kind, edit.counts())),
        );
        let mut named = HashSet::default();
        let written = tool.written_files(run).iter().filter(|path| named.insert(*path));
        changes.extend(written.map(|path| change(path.clone(), ChangeKind::Written, (None, None))));
    }
    let mut seen = HashSet::default();
    for change in &changes {
        let turn = run.positions[change.call as usize].turn;
        if turn > 0 && seen.insert((turn, &change.file)) {
            run.turns[turn as usize - 1].files_changed += 1;
        }
    }
    run.changes = changes;
}

/// How many distinct files the run changed.
pub fn files_changed(run: &Run) -> usize {
    run.changes.iter().map(|change| &change.file).collect::<HashSet<_>>().len()
}

/// What an editing call did, or tried to do, to each file.
pub fn edits_of(run: &Run, call: CallIx) -> Vec<FileEdit> {
    edits_with(run, call, crate::arguments::args_of(run, call))
}

/// The result's word goes before the arguments', which fill in the lines that it leaves out.
fn edits_with(run: &Run, call: CallIx, args: Option<Json<'_>>) -> Vec<FileEdit> {
    let mut asked = args.map(|args| edits_in(run.call(call).label(), args)).unwrap_or_default();
    let Some(stated) = run.call(call).end.and_then(|end| run.event(end).field("changes")) else { return asked };
    let stated_edit = |stated: Json<'_>| {
        let path = stated.text("path")?.into_owned();
        let is_same_file = |edit: &FileEdit| path.ends_with(&edit.path) || edit.path.ends_with(&path);
        let asked = asked.iter().position(is_same_file).map(|found| asked.remove(found));
        let kind = stated.text("change").and_then(|word| ChangeKind::parse(&word));
        let kind = kind.or(asked.as_ref().map(|edit| edit.kind)).unwrap_or(ChangeKind::Written);
        let content = match stated.text("diff").filter(|diff| !diff.is_empty()) {
            Some(diff) => Content::Hunks(patch::hunks_of(&diff)),
            None => asked.map_or(Content::Unknown, |edit| edit.content),
        };
        let count = |key| stated.get(key)?.as_u64()?.try_into().ok();
        Some(FileEdit { path, kind, content, stated_counts: (count("added"), count("removed")) })
    };
    let stated: Vec<_> = stated.items().filter_map(stated_edit).collect();
    if stated.is_empty() { asked } else { stated }
}

/// A path from `folder`, if it lies inside it.
pub(crate) fn relative_path(path: &str, folder: Option<&str>) -> String {
    if path.contains("://") {
        return path.to_owned();
    }
    let path = paths::resolve(&paths::join(folder, path));
    let inside = folder.and_then(|folder| paths::inside(&path, &paths::resolve(folder)));
    inside.map(String::from).unwrap_or(path)
}
