//! The findings of graphs. Each is one module, and one line in [`CHECKS`].

mod budget;
mod incomplete_join;
mod loops;
mod redone_node;
mod state;
mod undeclared_edge;

use foldhash::HashMap;
use rastro_model::graph::{GraphBasis, NodeAlert, Overlay, VisitIx};
use rastro_model::{CallIx, Certainty, EventIx, Finding, Run, Severity};
use serde_json::Value;

const CHECKS: &[fn(&Run) -> Vec<Finding>] =
    &[incomplete_join::find, loops::find, state::find, redone_node::find, undeclared_edge::find, budget::find];

/// A finding that repeats cites its first events only.
const MAX_EVIDENCE: usize = 50;

/// The findings of graphs, and those of a node's budget. The run has its overlay.
pub fn findings(run: &Run) -> Vec<Finding> {
    // The models and tools of a run without nodes are drawn like a graph, but their order promises nothing.
    if run.overlay.basis == GraphBasis::Calls {
        return Vec::new();
    }
    CHECKS.iter().flat_map(|check| check(run)).collect()
}

/// Sets each node's alert, once the run's findings are final.
pub fn mark_alerts(overlay: &mut Overlay, findings: &[Finding]) {
    let mut alerts: HashMap<&str, NodeAlert> = HashMap::default();
    for (finding, alert) in findings.iter().filter_map(|finding| Some((finding, alert_of(finding)?))) {
        for node in nodes_named(finding) {
            alerts.entry(node).and_modify(|gravest| *gravest = alert.min(*gravest)).or_insert(alert);
        }
    }
    for row in &mut overlay.nodes {
        row.alert = row.alert.iter().chain(alerts.get(row.node.as_str())).min().copied();
    }
}

pub fn alert_of(finding: &Finding) -> Option<NodeAlert> {
    match finding.severity {
        Severity::Error => Some(NodeAlert::Red),
        Severity::Warning => Some(NodeAlert::Amber),
        Severity::Info => None,
    }
}

/// Its `node`, and those in `missing`.
pub fn nodes_named(finding: &Finding) -> impl Iterator<Item = &str> {
    let missing = finding.names.get("missing").and_then(Value::as_array).into_iter().flatten();
    finding.names.get("node").into_iter().chain(missing).filter_map(Value::as_str)
}

/// `names` is an object.
fn proven(finding: &'static str, severity: Severity, message: String, names: Value, shown: Shown) -> Finding {
    let Shown { call, mut evidence } = shown;
    evidence.sort_unstable();
    evidence.dedup();
    let names = if let Value::Object(names) = names { names } else { Default::default() };
    Finding { finding, severity, certainty: Certainty::Proven, message, evidence, call, names }
}

/// Where a finding shows.
#[derive(Default)]
struct Shown {
    call: Option<CallIx>,
    evidence: Vec<EventIx>,
}

impl Shown {
    fn on(run: &Run, visit: Option<VisitIx>) -> Self {
        Self { call: visit.map(|visit| run.overlay.visit(visit).call), evidence: Vec::new() }
    }

    fn cite(&mut self, events: impl IntoIterator<Item = EventIx>) {
        let room = MAX_EVIDENCE - self.evidence.len();
        self.evidence.extend(events.into_iter().take(room));
    }
}

fn opening(run: &Run, visit: VisitIx) -> Option<EventIx> {
    let call = run.call(run.overlay.visit(visit).call);
    call.start.or(call.end)
}

fn closing(run: &Run, visit: VisitIx) -> Option<EventIx> {
    let call = run.call(run.overlay.visit(visit).call);
    call.end.or(call.start)
}
