//! What kind of work a tool call is, and a stretch of work in one line.

use foldhash::HashSet;
use rastro_model::{CallIx, CallKind, Run};
use serde::Serialize;
use ts_rs::TS;

use crate::call_summary::{Subject, tool_summary};
use crate::tools::names;
use crate::wording::{brief, counted};

/// With more tools than this that fit no kind, they are only counted.
const MOST_NAMED: usize = 3;

/// In the order in which a line tells them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export, rename = "ToolAction")]
pub enum Action {
    Read,
    Search,
    Fetch,
    Edit,
    Run,
    Check,
    Plan,
    Other,
}

pub fn action_of(run: &Run, call: CallIx) -> Action {
    let words = names::words(run.call(call).label());
    let is_named = |verbs: &[&str]| words.iter().any(|word| verbs.contains(&word.as_str()));
    match tool_summary(run, call).map(|(subject, _)| subject) {
        _ if run.check_of(call).is_some() => Action::Check,
        Some(Subject::Command) => Action::Run,
        _ if !run.changes_of(call).is_empty() => Action::Edit,
        Some(Subject::Path) if is_named(&["read", "view", "open", "editor"]) => Action::Read,
        Some(Subject::Query) if is_named(&["fetch", "browse", "visit"]) => Action::Fetch,
        Some(Subject::Query) if is_named(&["search", "grep", "glob", "find"]) => Action::Search,
        _ if is_named(&["todo", "todos"]) || words == ["update", "plan"] => Action::Plan,
        _ => Action::Other,
    }
}

/// `Read 5 files, searched twice`. Calls of other kinds than tools are passed over.
pub fn describe_work(run: &Run, calls: impl Iterator<Item = CallIx>) -> String {
    let tools = calls.filter(|&call| run.call(call).kind == CallKind::Tool);
    let mut sorted: Vec<_> = tools.map(|call| (action_of(run, call), call)).collect();
    sorted.sort_unstable();
    let describe = |alike: &[(Action, CallIx)]| {
        let (calls, count) = (alike.iter().map(|&(_, call)| call), alike.len() as u64);
        match alike[0].0 {
            Action::Read => format!("read {}", files(calls.filter_map(|call| Some(tool_summary(run, call)?.1)))),
            Action::Search => format!("searched {}", times(count)),
            Action::Fetch => format!("fetched {}", counted(count, "page")),
            Action::Edit => format!("edited {}", files(calls.flat_map(|it| run.changes_of(it)).map(|it| &it.file))),
            Action::Run => format!("ran {}", counted(count, "command")),
            Action::Check => format!("ran {}", counted(count, "check")),
            Action::Plan => "updated its plan".to_owned(),
            Action::Other => called(run, calls),
        }
    };
    let mut line = sorted.chunk_by(|a, b| a.0 == b.0).map(describe).collect::<Vec<_>>().join(", ");
    line.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    line
}

fn files<T: Eq + std::hash::Hash>(paths: impl Iterator<Item = T>) -> String {
    counted(paths.collect::<HashSet<_>>().len() as u64, "file")
}

fn times(count: u64) -> String {
    match count {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{count} times"),
    }
}

fn called(run: &Run, calls: impl Iterator<Item = CallIx>) -> String {
    let mut names: Vec<_> = calls.map(|call| run.call(call).name.as_deref().unwrap_or("a tool")).collect();
    names.sort_unstable();
    let alike: Vec<_> = names.chunk_by(|a, b| a == b).collect();
    if alike.len() > MOST_NAMED {
        return format!("made {} of {} tools", counted(names.len() as u64, "call"), alike.len());
    }
    let named = |alike: &&[&str]| match alike.len() {
        1 => brief(alike[0]),
        count => format!("{} {}", brief(alike[0]), times(count as u64)),
    };
    format!("called {}", crate::wording::listed(&alike.iter().map(named).collect::<Vec<_>>()))
}
