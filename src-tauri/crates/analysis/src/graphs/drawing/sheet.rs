//! The nodes, edges and loops of a drawing, before and after a run's figures go on them.

use std::cmp::Reverse;

use foldhash::HashMap;
use rastro_model::Severity;
use rastro_model::graph::{
    Drawing, DrawnEdge, DrawnLoop, DrawnNode, GraphBasis, Link, Node, NodeAlert, NodeIx, NodeKind, NodeRow, Overlay,
    VisitIx, When,
};

use crate::graphs::laps::{CappedLoop, capped_loops};
use crate::graphs::{audit, shape};

/// More edges than this for each node allowed would hide the nodes, and take long to lay out.
const EDGES_PER_NODE: usize = 3;

pub struct Sheet<'a> {
    pub drawing: Drawing,
    overlay: &'a Overlay,
    /// The place of each drawn node.
    places: Vec<NodeIx>,
    node_of: Vec<Option<u32>>,
    edge_of: HashMap<Link, u32>,
    nodes_by_name: HashMap<&'a str, u32>,
    edges_by_name: HashMap<String, u32>,
}

impl<'a> Sheet<'a> {
    pub fn new(overlay: &'a Overlay, max_nodes: usize) -> Self {
        let name = overlay.declared.as_ref().and_then(|graph| graph.name.clone());
        let mut sheet = Self {
            drawing: Drawing { name, basis: overlay.basis, ..Drawing::default() },
            overlay,
            places: Vec::new(),
            node_of: vec![None; overlay.places.len()],
            edge_of: HashMap::default(),
            nodes_by_name: HashMap::default(),
            edges_by_name: HashMap::default(),
        };
        sheet.add_nodes(max_nodes);
        sheet.nest();
        sheet.add_edges(max_nodes.saturating_mul(EDGES_PER_NODE));
        sheet
    }

    fn add_nodes(&mut self, most: usize) {
        let overlay = self.overlay;
        let does_work = |&place: &NodeIx| overlay.places[place as usize].kind != Some(NodeKind::Terminal);
        self.places = (0..overlay.places.len() as NodeIx).filter(does_work).collect();
        if self.places.len() > most {
            self.drawing.left_out.push(format!(
                "Of {} nodes, {most} are drawn: those with an alert, then the first visited.",
                self.places.len()
            ));
            self.places.sort_by_key(|&place| {
                let row = overlay.row(place);
                (row.is_none_or(|row| row.alert.is_none()), row.and_then(|row| row.order).unwrap_or(u32::MAX))
            });
            self.places.truncate(most);
            self.places.sort_unstable();
        }
        for (index, &place) in (0..).zip(&self.places) {
            let node = overlay.declared_node(place);
            let shape = node.and_then(|node| {
                node.is_join.then_some(NodeKind::Join).or(node.is_decision.then_some(NodeKind::Decision))
            });
            self.node_of[place as usize] = Some(index);
            self.nodes_by_name.insert(overlay.name(place), index);
            self.drawing.nodes.push(DrawnNode {
                kind: overlay.places[place as usize].kind.or(shape),
                row: NodeRow { node: overlay.name(place).into(), ..NodeRow::default() },
                declared: node.map(declarations).unwrap_or_default(),
                ..DrawnNode::default()
            });
        }
    }

    /// A node was first visited after the one around it, so these form no ring.
    fn nest(&mut self) {
        let overlay = self.overlay;
        let around = |visit: &u32| overlay.visit(*visit).scope.map(|scope| overlay.visit(scope).node);
        for (node, &place) in self.drawing.nodes.iter_mut().zip(&self.places) {
            let visits = overlay.visits_at(place);
            let parent =
                visits.first().and_then(around).filter(|&parent| visits.iter().all(|it| around(it) == Some(parent)));
            node.parent =
                parent.filter(|_| overlay.basis != GraphBasis::Calls).and_then(|it| self.node_of[it as usize]);
        }
    }

    /// Edges between the same two nodes are drawn as one.
    fn add_edges(&mut self, most: usize) {
        let overlay = self.overlay;
        let start = overlay.declared.as_ref().map_or(0, |graph| graph.start);
        let walk = shape::Walk::new(overlay.places.len(), &overlay.links, start);
        for (index, &link) in (0..).zip(&overlay.links) {
            let [Some(from), Some(to)] = [link.from, link.to].map(|end| self.node_of[end as usize]) else { continue };
            let edges = &mut self.drawing.edges;
            if edges.len() == most {
                self.drawing.left_out.push(format!("Of {} edges, the first {most} are drawn.", overlay.links.len()));
                break;
            }
            let drawn = *self.edge_of.entry(link).or_insert_with(|| {
                self.edges_by_name.insert(overlay.link_name(index), edges.len() as u32);
                edges.push(DrawnEdge { from, to, is_back: walk.is_back[index as usize], ..DrawnEdge::default() });
                edges.len() as u32 - 1
            });
            let (edge, Some(declared)) = (&mut edges[drawn as usize], overlay.declared_edge(index)) else { continue };
            edge.max_laps = edge.max_laps.or(declared.max_laps);
            let when = match &declared.when {
                Some(When::Else) => "else",
                Some(When::MaxLaps) => "if laps run out",
                Some(When::Condition(text)) if !text.is_empty() => text,
                _ => continue,
            };
            edge.when = Some(edge.when.take().map_or(when.into(), |other| format!("{other}, {when}")));
        }
    }

    pub fn node(&mut self, place: NodeIx) -> Option<&mut DrawnNode> {
        Some(&mut self.drawing.nodes[self.node_of[place as usize]? as usize])
    }

    pub fn node_named(&mut self, name: &str) -> Option<&mut DrawnNode> {
        Some(&mut self.drawing.nodes[*self.nodes_by_name.get(name)? as usize])
    }

    pub fn edge(&mut self, link: Link) -> Option<&mut DrawnEdge> {
        Some(&mut self.drawing.edges[*self.edge_of.get(&link)? as usize])
    }

    /// By its name as `a->b`.
    pub fn edge_named(&mut self, name: &str) -> Option<&mut DrawnEdge> {
        Some(&mut self.drawing.edges[*self.edges_by_name.get(name)? as usize])
    }

    /// Adds the audit, and the loops as they stood after the visit `until`.
    pub fn finish(mut self, until: Option<VisitIx>) -> Drawing {
        let links: Vec<Link> = self.drawing.edges.iter().map(|edge| Link { from: edge.from, to: edge.to }).collect();
        let sets = shape::cycles(self.drawing.nodes.len(), &links);
        let loop_of = shape::membership(self.drawing.nodes.len(), &sets);
        let capped = capped_loops(self.overlay);
        self.drawing.loops = sets.into_iter().map(|nodes| self.drawn_loop(nodes, &capped, until)).collect();
        let found = self.overlay.declared.as_ref().map(audit).unwrap_or_default();
        self.drawing.notes.extend(found.notes);
        for defect in found.defects {
            let index = self.drawing.defects.len() as u32;
            let in_loop =
                defect.nodes.iter().flatten().find_map(|name| loop_of[*self.nodes_by_name.get(&**name)? as usize]);
            let defects = match (&defect.node, &defect.edge, in_loop) {
                (Some(node), ..) => self.node_named(node).map(|node| &mut node.defects),
                (_, Some(edge), _) => self.edge_named(edge).map(|edge| &mut edge.defects),
                (.., in_loop) => in_loop.map(|index| &mut self.drawing.loops[index].defects),
            };
            if let Some(defects) = defects {
                defects.push(index);
                self.drawing.defects.push(defect);
            }
        }
        self.drawing
    }

    /// Loops that share nodes are drawn as one. Its laps are those of the one in trouble, or else of the outermost.
    fn drawn_loop(&self, nodes: Vec<u32>, capped: &[CappedLoop], until: Option<VisitIx>) -> DrawnLoop {
        let node = |index: u32| &self.drawing.nodes[index as usize];
        let alert = |index: u32| {
            let findings = node(index).findings.iter().map(|&finding| &self.drawing.findings[finding as usize]);
            let of_loops = findings.filter(|found| matches!(&*found.finding, "loop-at-cap" | "runaway-loop"));
            of_loops
                .map(|found| if found.severity == Severity::Error { NodeAlert::Red } else { NodeAlert::Amber })
                .min()
        };
        let claim = |&index: &u32| (alert(index).is_none(), alert(index), Reverse(node(index).row.visits));
        let busiest = nodes.iter().copied().min_by_key(|index| (claim(index), node(*index).row.order)).unwrap_or(0);
        let head_of = |found: &CappedLoop| self.node_of[found.edge.to as usize].filter(|head| nodes.contains(head));
        let counted = capped.iter().filter_map(|found| Some((head_of(found)?, found)));
        let counted = counted.min_by_key(|(_, found)| found.prominence());
        let (head, laps, max_laps) = match counted.filter(|&(head, _)| alert(head) == alert(busiest)) {
            Some((head, found)) => {
                (head, until.map_or(found.most_laps(), |visit| found.lap_after(visit)), Some(found.max_laps))
            }
            None => (busiest, node(busiest).row.visits, None),
        };
        DrawnLoop { head, laps, max_laps, alert: alert(head), nodes, ..DrawnLoop::default() }
    }
}

fn declarations(node: &Node) -> Vec<(String, String)> {
    [
        ("Model", node.model.clone()),
        ("Outcomes", (!node.outcomes.is_empty()).then(|| node.outcomes.join(", "))),
        ("Expects", node.expects.map(|branches| format!("{branches} branches"))),
        ("Cost", node.max_cost_usd.map(|cost| format!("at most ${cost}"))),
        ("Tokens", node.max_tokens.map(|tokens| format!("at most {tokens}"))),
        ("Timeout", node.timeout_s.map(|seconds| format!("{seconds}s"))),
    ]
    .into_iter()
    .filter_map(|(key, value)| Some((key.to_owned(), value?)))
    .collect()
}
