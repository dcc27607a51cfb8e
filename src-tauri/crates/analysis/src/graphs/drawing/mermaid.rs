//! A drawing as a Mermaid flowchart.

use rastro_model::graph::{Drawing, DrawnEdge, DrawnNode, NodeAlert, NodeKind};
use rastro_model::time::readable_duration;

const RED: &str = "stroke:#d42f38,stroke-width:2px";
const AMBER: &str = "stroke:#c57c08,stroke-width:2px";
const FAINT: &str = "stroke-dasharray:4 3,opacity:0.6";

/// Nodes get ids of their own, so a name can be any text, `end` included.
pub fn mermaid(drawing: &Drawing) -> String {
    let mut lines = vec!["flowchart TD".to_owned()];
    let run_id = drawing.nodes.iter().map(|node| &node.row.run_id).find(|run_id| !run_id.is_empty());
    lines.extend(run_id.map(|run_id| format!("%% {}", escaped(run_id))));
    let is_run = drawing.runs > 0;
    for (index, node) in (0..).zip(&drawing.nodes) {
        let (open, close) = match node.kind {
            Some(NodeKind::Decision) => ("{{", "}}"),
            Some(NodeKind::Join) => ("[\\", "/]"),
            _ => ("(", ")"),
        };
        let text: Vec<String> = label(drawing, index, node).iter().map(|line| escaped(line)).collect();
        lines.push(format!("n{index}{open}\"{}\"{close}", text.join("<br/>")));
        let style = match node.row.alert {
            Some(NodeAlert::Red) => RED,
            Some(NodeAlert::Amber) => AMBER,
            None if is_run && node.row.visits == 0 || node.kind == Some(NodeKind::Unknown) => FAINT,
            None => continue,
        };
        lines.push(format!("style n{index} {style}"));
    }
    let outermost = (0..).zip(&drawing.nodes).filter(|(_, node)| node.parent.is_none());
    outermost.for_each(|(index, _)| subgraph(drawing, index, &mut lines));
    for (index, edge) in drawing.edges.iter().enumerate() {
        let arrow = if edge.gap.is_some() || is_run && edge.taken == 0 { "-.->" } else { "-->" };
        let text = escaped(&edge_label(edge));
        let text = if text.is_empty() { text } else { format!("|\"{text}\"|") };
        lines.push(format!("n{} {arrow}{text} n{}", edge.from, edge.to));
        if edge.gap.is_some() || !edge.leaked.is_empty() || edge.is_invalid {
            lines.push(format!("linkStyle {index} {RED}"));
        }
    }
    lines.join("\n    ") + "\n"
}

/// A node that others ran inside shares a frame with them.
fn subgraph(drawing: &Drawing, node: u32, lines: &mut Vec<String>) {
    let inner: Vec<u32> = (0..).zip(&drawing.nodes).filter(|(_, it)| it.parent == Some(node)).map(|it| it.0).collect();
    if !inner.is_empty() {
        lines.extend([format!("subgraph g{node}[\" \"]"), format!("n{node}")]);
        for &index in &inner {
            let before = lines.len();
            subgraph(drawing, index, lines);
            lines.extend((lines.len() == before).then(|| format!("n{index}")));
        }
        lines.push("end".into());
    }
}

fn label(drawing: &Drawing, index: u32, node: &DrawnNode) -> Vec<String> {
    let row = &node.row;
    let title = row.order.map_or(row.node.clone(), |order| format!("{order} · {}", row.node));
    let figures = [
        row.duration_ms.map(readable_duration),
        row.cost_usd.map(|cost| format!("${cost:.4}")),
        (row.unpriced_calls > 0).then(|| format!("{} unpriced", row.unpriced_calls)),
        (row.visits > 1).then(|| format!("{} visits", row.visits)),
        (row.visits == 0 && drawing.runs > 0).then(|| "not run".into()),
    ];
    let lap = drawing.loops.iter().find(|found| found.head == index && found.laps > 0);
    let notes = [
        node.join.map(|join| format!("{} of {}", join.received, join.expected)),
        lap.and_then(|found| Some(format!("lap {} of {}", found.laps, found.max_laps?))),
    ];
    [title, joined(figures), joined(notes)].into_iter().filter(|line| !line.is_empty()).collect()
}

fn edge_label(edge: &DrawnEdge) -> String {
    joined([
        edge.when.clone(),
        (edge.taken > 1).then(|| format!("×{}", edge.taken)),
        edge.gap.map(|gap| gap.to_string()),
        (!edge.leaked.is_empty()).then(|| format!("{} leaked", edge.leaked.join(", "))),
        edge.is_invalid.then(|| "invalid state".into()),
        edge.is_undeclared.then(|| "undeclared".into()),
    ])
}

fn joined<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// Whatever Mermaid, HTML or a terminal could take for syntax becomes a numbered character.
fn escaped(text: &str) -> String {
    let mut out = String::new();
    for letter in text.chars() {
        match letter {
            '$' if !out.ends_with('$') => out.push(letter),
            _ if letter.is_alphanumeric() || " _-.,/?@+·×".contains(letter) => out.push(letter),
            _ if letter.is_control() => out.push(' '),
            _ => out.push_str(&format!("#{};", letter as u32)),
        }
    }
    out
}
