//! The run's graph, laid out by the same algorithm as in the window.

use dagre::graph::GraphOptions;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};
use rastro_model::graph::{Drawing, DrawnEdge, DrawnNode, GraphBasis};
use serde::Serialize;

const NODE_SIZE: (f64, f64) = (184.0, 52.0);
const LETTER_WIDTH: f64 = 6.2;
const MOST_LABEL_LETTERS: usize = 44;
const MOST_EDGES_FOR_A_NODE: usize = 3;

#[derive(Default, Serialize)]
pub(super) struct Graph {
    basis: GraphBasis,
    node_count: usize,
    edge_count: usize,
    /// These stay empty for a graph that is too large to read on a page.
    mermaid: String,
    size: (f64, f64),
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Serialize)]
struct Node {
    #[serde(flatten)]
    drawn: DrawnNode,
    corner: (f64, f64),
}

#[derive(Serialize)]
struct Edge {
    path: String,
    label: String,
    label_at: (f64, f64),
    is_taken: bool,
    is_faulty: bool,
}

/// Nothing for a graph with no edge.
pub(super) fn draw(drawing: Drawing, most_nodes: usize) -> Option<Graph> {
    let (node_count, edge_count) = (drawing.nodes.len(), drawing.edges.len());
    let bare = Graph { basis: drawing.basis, node_count, edge_count, ..Graph::default() };
    if edge_count == 0 || node_count > most_nodes || edge_count > most_nodes * MOST_EDGES_FOR_A_NODE {
        return (edge_count > 0).then_some(bare);
    }
    let mut graph =
        dagre::graph::Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
    for index in 0..node_count {
        let (width, height) = NODE_SIZE;
        graph.set_node(index.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    for (index, edge) in drawing.edges.iter().enumerate() {
        let width = label(edge).chars().count() as f64 * LETTER_WIDTH;
        let size = EdgeLabel { width, height: width.min(16.0), ..EdgeLabel::default() };
        graph.set_edge(edge.from.to_string(), edge.to.to_string(), Some(size), Some(&index.to_string()));
    }
    let spacing =
        LayoutOptions { nodesep: 24.0, ranksep: 34.0, marginx: 16.0, marginy: 16.0, ..LayoutOptions::default() };
    dagre::layout(&mut graph, Some(spacing));

    let mut size = (0.0_f64, 0.0_f64);
    let mut reach = |x: f64, y: f64| size = (size.0.max(x + 16.0).ceil(), size.1.max(y + 16.0).ceil());
    let mut edges = Vec::new();
    for (index, edge) in drawing.edges.iter().enumerate() {
        let placed = graph.edge(&edge.from.to_string(), &edge.to.to_string(), Some(&index.to_string()))?;
        let points: Vec<_> = placed.points.iter().map(|point| (point.x, point.y)).collect();
        let label_at = (placed.x.unwrap_or(0.0).round(), placed.y.unwrap_or(0.0).round());
        points.iter().for_each(|&(x, y)| reach(x, y));
        reach(label_at.0 + placed.width / 2.0, label_at.1);
        let is_faulty = edge.gap.is_some() || edge.is_invalid || !edge.leaked.is_empty() || edge.is_undeclared;
        edges.push(Edge { path: curve(&points), label: label(edge), label_at, is_taken: edge.taken > 0, is_faulty });
    }
    let mermaid = rastro_analysis::graph::mermaid(&drawing);
    let mut nodes = Vec::new();
    for (index, drawn) in drawing.nodes.into_iter().enumerate() {
        let placed = graph.node(&index.to_string())?;
        let corner = ((placed.x? - NODE_SIZE.0 / 2.0).round(), (placed.y? - NODE_SIZE.1 / 2.0).round());
        reach(corner.0 + NODE_SIZE.0, corner.1 + NODE_SIZE.1);
        nodes.push(Node { drawn, corner });
    }
    Some(Graph { mermaid, size, nodes, edges, ..bare })
}

fn label(edge: &DrawnEdge) -> String {
    let parts = [
        edge.gap.map(|gap| gap.to_string()),
        (!edge.leaked.is_empty()).then(|| format!("leaks {}", edge.leaked.join(", "))),
        edge.is_invalid.then(|| "invalid state".into()),
        edge.is_undeclared.then(|| "undeclared".into()),
        (edge.taken > 1).then(|| format!("×{}", edge.taken)),
        edge.when.clone(),
    ];
    let label = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    label.char_indices().nth(MOST_LABEL_LETTERS).map_or(label.clone(), |(end, _)| format!("{}…", &label[..end]))
}

/// An SVG path that bends at each inner point.
fn curve(points: &[(f64, f64)]) -> String {
    let [(first_x, first_y), .., (last_x, last_y)] = points else { return String::new() };
    let bends = points.windows(3).map(|three| {
        let [(before_x, before_y), (x, y), (after_x, after_y)] = [three[0], three[1], three[2]];
        let (from, to) = (((before_x + x) / 2.0, (before_y + y) / 2.0), ((after_x + x) / 2.0, (after_y + y) / 2.0));
        format!("L{:.0},{:.0}Q{x:.0},{y:.0} {:.0},{:.0}", from.0, from.1, to.0, to.1)
    });
    format!("M{first_x:.0},{first_y:.0}{}L{last_x:.0},{last_y:.0}", bends.collect::<String>())
}
