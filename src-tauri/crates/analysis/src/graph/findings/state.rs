//! `state-leak` and `state-invalid`: what crossed an edge broke its contract.

use std::collections::{BTreeMap, BTreeSet};

use rastro_model::graph::EdgeIx;
use rastro_model::{Finding, Run, Severity};
use serde_json::json;

use super::{Shown, proven};
use crate::graph::{contract, listed};

pub fn find(run: &Run) -> Vec<Finding> {
    let overlay = &run.overlay;
    let mut leaks: BTreeMap<EdgeIx, (BTreeSet<String>, Shown)> = BTreeMap::new();
    let mut invalid: BTreeMap<EdgeIx, (String, Shown)> = BTreeMap::new();
    for crossing in &overlay.crossings {
        let Some(edge) = overlay.declared_edge(crossing.link).filter(|edge| edge.has_contract()) else { continue };
        let Some((state, event)) = contract::state_of(run, crossing) else { continue };
        let breach = contract::check(edge, state);
        let shown = || Shown::on(run, crossing.receiver.or(crossing.source));
        if !breach.leaks.is_empty() {
            let (fields, shown) = leaks.entry(crossing.link).or_insert_with(|| (BTreeSet::new(), shown()));
            fields.extend(breach.leaks.into_iter().map(|leak| leak.field));
            shown.cite([event]);
        }
        if let Some(problem) = breach.problems.into_iter().next() {
            invalid.entry(crossing.link).or_insert_with(|| (problem, shown())).1.cite([event]);
        }
    }
    let ends = |link| (overlay.name(overlay.link(link).from), overlay.name(overlay.link(link).to));
    let leaks = leaks.into_iter().map(|(link, (fields, shown))| {
        let ((from, to), fields) = (ends(link), Vec::from_iter(fields));
        let (noun, them) = if fields.len() == 1 { ("field", "it") } else { ("fields", "them") };
        let message = format!(
            "The {noun} {} reached {to} although the edge rules {them} out; drop {them} from what {from} passes on.",
            listed(&fields)
        );
        let names = json!({"node": to, "edge": overlay.link_name(link), "fields": fields});
        proven("state-leak", Severity::Error, message, names, shown)
    });
    let invalid = invalid.into_iter().map(|(link, (problem, shown))| {
        let (from, to) = ends(link);
        let message =
            format!("The state that reached {to} breaks the edge's schema ({problem}); fix what {from} passes on.");
        proven("state-invalid", Severity::Error, message, json!({"node": to, "edge": overlay.link_name(link)}), shown)
    });
    leaks.chain(invalid).collect()
}
