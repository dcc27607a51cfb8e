//! A change to a file outside the folder that the agent was started in.

use foldhash::{HashMap, HashSet};
use rastro_model::{Run, Severity};

use super::{FindingBuilder, FindingKind};
use crate::requests::Requests;
use crate::tools::ToolCall;
use crate::wording::brief;
use crate::{paths, workspace};

pub(super) const KIND: FindingKind =
    FindingKind { name: "outside-workspace", about: "A file outside the run's working folder was changed.", detect };

/// Work in another project is one fact, however many files it touches.
const WARNINGS_FOR_A_FOLDER: u32 = 2;

fn detect(run: &Run, _: &[ToolCall]) -> Vec<FindingBuilder> {
    let Some(cwd) = run.cwd.as_deref().map(paths::resolve).filter(|cwd| paths::is_absolute(cwd)) else {
        return Vec::new();
    };
    let requests = Requests::of(run);
    let (mut seen, mut by_folder, mut found) = (HashSet::default(), HashMap::<String, u32>::default(), Vec::new());
    for change in &run.changes {
        let path = workspace::locate(&change.path, Some(&cwd));
        let is_at_home =
            paths::inside(&path, &cwd).is_some() || workspace::is_temporary(&path) || workspace::is_agents_own(&path);
        if is_at_home || !seen.insert(path.clone()) {
            continue;
        }
        let folder = parting(&path, &cwd);
        let is_named = |words: &str| {
            names_file(words, paths::file_name(&path)) || words.contains(&format!("/{}", paths::file_name(folder)))
        };
        let earlier = by_folder.entry(folder.to_owned()).or_default();
        *earlier += 1;
        let (severity, rest) = if requests.before(change.call).any(is_named) {
            (Severity::Info, "; the person had named it")
        } else if *earlier > WARNINGS_FOR_A_FOLDER {
            (Severity::Info, ", like others in its folder")
        } else {
            (Severity::Warning, ": the project's diff will not show it, so check it by itself")
        };
        let message =
            format!("{} was {} outside the working folder {}{rest}.", brief(&change.path), change.kind, brief(&cwd));
        found.push(
            FindingBuilder::suspected(severity, message).about(run, change.call).naming("path", change.path.as_str()),
        );
    }
    found
}

/// By its name, or by that without its dot or extension.
fn names_file(words: &str, name: &str) -> bool {
    const SHORTEST_STEM: usize = 5;
    let stem = name.trim_start_matches('.').split('.').next().filter(|stem| stem.len() >= SHORTEST_STEM);
    words.contains(name) || stem.is_some_and(|stem| words.to_lowercase().contains(&stem.to_lowercase()))
}

/// The path up to its first part that the working folder does not share.
fn parting<'a>(path: &'a str, cwd: &str) -> &'a str {
    let shared = path.split('/').zip(cwd.split('/')).take_while(|(ours, theirs)| ours == theirs).count();
    path.match_indices('/').nth(shared).map_or(path, |(end, _)| &path[..end])
}
