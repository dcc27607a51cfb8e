//! What crossed an edge broke its contract.

use std::collections::{BTreeMap, BTreeSet};

use rastro_model::graph::{Breach, EdgeIx};
use rastro_model::{EventIx, Run, Severity};

use super::{call_at, crossings};
use crate::findings::{FindingBuilder, FindingKind};
use crate::graphs::{contract, listed};

pub(crate) const LEAK: FindingKind = FindingKind {
    name: "state-leak",
    about: "A forbidden field crossed an edge.",
    detect: |run, _| each_edge(run, |breach| breach.leaks.into_iter().map(|leak| leak.field).collect(), leak),
};

pub(crate) const INVALID: FindingKind = FindingKind {
    name: "state-invalid",
    about: "The state on an edge breaks its schema.",
    detect: |run, _| each_edge(run, |breach| breach.problems, invalid),
};

/// One finding for each edge that has faults, however often it was taken.
fn each_edge(
    run: &Run,
    faults_of: fn(Breach) -> Vec<String>,
    finding: fn(&Run, EdgeIx, Vec<String>) -> FindingBuilder,
) -> Vec<FindingBuilder> {
    let overlay = &run.overlay;
    let mut edges: BTreeMap<EdgeIx, (_, Vec<String>, Vec<EventIx>)> = BTreeMap::new();
    for crossing in crossings(run) {
        let Some(edge) = overlay.declared_edge(crossing.link).filter(|edge| edge.has_contract()) else { continue };
        let Some((state, event)) = contract::state_of(run, crossing) else { continue };
        let faults = faults_of(contract::check(edge, state));
        if !faults.is_empty() {
            let (_, all, events) = edges.entry(crossing.link).or_insert((call_at(run, crossing), vec![], vec![]));
            all.extend(faults);
            events.push(event);
        }
    }
    edges
        .into_iter()
        .map(|(link, (call, faults, events))| finding(run, link, faults).shown_on(call).citing(events))
        .collect()
}

fn ends(run: &Run, link: EdgeIx) -> (&str, &str) {
    (run.overlay.name(run.overlay.link(link).from), run.overlay.name(run.overlay.link(link).to))
}

fn on_edge(run: &Run, link: EdgeIx, message: String) -> FindingBuilder {
    FindingBuilder::proven(Severity::Error, message)
        .naming("node", ends(run, link).1)
        .naming("edge", run.overlay.link_name(link))
}

fn leak(run: &Run, link: EdgeIx, fields: Vec<String>) -> FindingBuilder {
    let (from, to) = ends(run, link);
    let fields = Vec::from_iter(BTreeSet::from_iter(fields));
    let (noun, them) = if fields.len() == 1 { ("field", "it") } else { ("fields", "them") };
    let message = format!(
        "The {noun} {} reached {to} although the edge rules {them} out; drop {them} from what {from} passes on.",
        listed(&fields)
    );
    on_edge(run, link, message).naming("fields", fields)
}

fn invalid(run: &Run, link: EdgeIx, problems: Vec<String>) -> FindingBuilder {
    let ((from, to), problem) = (ends(run, link), &problems[0]);
    let message =
        format!("The state that reached {to} breaks the edge's schema ({problem}); fix what {from} passes on.");
    on_edge(run, link, message)
}
