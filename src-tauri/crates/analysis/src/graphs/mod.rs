//! Graph files, the overlay of a run on its graph and the audit.

mod alerts;
mod audit;
pub(crate) mod contract;
mod drawing;
mod file;
pub(crate) mod laps;
mod overlay;
mod shape;

pub use alerts::mark_alerts;
pub use audit::audit;
pub use drawing::{
    Together, calls_outside_nodes, draw_graph, draw_run, edge_detail, mermaid, node_of_call, node_visits, replay,
};
pub use file::parse;
pub use overlay::{covers, lacking, overlay, visited_nodes};

/// `a`, `a and b`, `a, b and c`; a long list ends in a count.
pub fn listed<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 6;
    let mut shown: Vec<String> = names.iter().take(SHOWN).map(|name| name.as_ref().to_owned()).collect();
    if names.len() > SHOWN {
        shown.push(format!("{} more", names.len() - SHOWN));
    }
    match shown.pop() {
        Some(last) if !shown.is_empty() => format!("{} and {last}", shown.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// The known word that `word` is probably a slip for.
fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = if word.len() < 8 { 1 } else { 2 };
    known
        .filter(|other| word.len() < 100 && other.len().abs_diff(word.len()) <= allowed)
        .map(|other| (strsim::osa_distance(word, other), other))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, other)| other)
}

/// LangGraph's marks for where a run enters and leaves. They do no work.
fn is_terminal(name: &str) -> bool {
    matches!(name, "__start__" | "__end__")
}
