//! The marks that findings put on a graph's nodes.

use foldhash::HashMap;
use rastro_model::graph::{NodeAlert, Overlay};
use rastro_model::{Finding, Severity};
use serde_json::Value;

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
