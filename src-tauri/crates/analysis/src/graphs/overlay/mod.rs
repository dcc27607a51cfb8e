//! Lays a run over its graph: its visits, the passages between them, and what each join received.

mod crossings;
mod joins;
mod rows;
mod sequence;
mod visits;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rastro_model::graph::{EdgeIx, Graph, GraphBasis, Link, NodeIx, NodeKind, Overlay, Place, VisitIx};
use rastro_model::{Call, CallKind, Event, EventIx, EventType, Run, Text};

use super::{is_terminal, shape};
pub use rows::{add_visit, sum};

/// Whether a graph found beside a log holds every node that these events visit, and they visit some.
pub fn covers(graph: &Graph, events: &[Event]) -> bool {
    let visited = visited_nodes(events);
    !visited.is_empty() && lacking(graph, &visited).is_empty()
}

pub fn visited_nodes(events: &[Event]) -> BTreeSet<&str> {
    let visits = events.iter().filter(|event| event.event_type.call_kind() == Some(CallKind::Node));
    let names: HashSet<&str> = visits.filter_map(|event| event.name.as_deref()).collect();
    names.into_iter().filter(|name| !is_terminal(name)).collect()
}

/// Those of these nodes that the graph does not declare.
pub fn lacking<'a>(graph: &Graph, nodes: &BTreeSet<&'a str>) -> Vec<&'a str> {
    let declared = graph.nodes.iter().filter(|node| node.kind != Some(NodeKind::Unknown));
    let declared: HashSet<&str> = declared.map(|node| node.id.as_str()).collect();
    nodes.iter().copied().filter(|name| !declared.contains(name)).collect()
}

/// Lays a run over its graph. The run has its row, calls, tree and spend, but no findings yet.
pub fn overlay(run: &Run, declared: Option<&Graph>) -> Overlay {
    let mut builder = Builder::new(run, declared);
    let mut taken = Vec::new();
    for (index, event) in (0..).zip(&run.events) {
        match event.event_type {
            EventType::EdgeTaken => taken.extend(Taken::read(index, event)),
            EventType::RunResumed => builder.overlay.resumes.push(index),
            _ => {}
        }
    }
    builder.overlay.basis = match declared {
        Some(_) => GraphBasis::Declared,
        None if builder.is_team => GraphBasis::Visits,
        None if !taken.is_empty() => GraphBasis::Edges,
        None if run.calls.iter().any(visits::is_node_visit) => GraphBasis::Visits,
        None => GraphBasis::Calls,
    };
    builder.find_visits();
    let taken: Vec<(EventIx, EdgeIx)> = taken.iter().map(|edge| (edge.event, builder.link_named(edge))).collect();
    let sequence = builder.sequence();
    builder.cross(&taken, &sequence);
    builder.judge_joins(&sequence);
    builder.add_rows();
    builder.overlay
}

/// A graph with no run on it.
pub fn blank(graph: &Graph) -> Overlay {
    Overlay {
        basis: GraphBasis::Declared,
        declared: Some(graph.clone()),
        places: graph.nodes.iter().map(|node| Place { name: node.id.clone(), kind: node.kind, row: None }).collect(),
        links: shape::links_of(&*graph.edges),
        ..Overlay::default()
    }
}

/// An `edge.taken` between two nodes that do work.
struct Taken {
    event: EventIx,
    ends: [Text; 2],
}

impl Taken {
    fn read(index: EventIx, event: &Event) -> Option<Self> {
        let end = |key| event.text(key).filter(|name| !name.is_empty() && !is_terminal(name)).map(Text::from);
        Some(Self { event: index, ends: [end("from")?, end("to")?] })
    }
}

struct Builder<'a> {
    run: &'a Run,
    overlay: Overlay,
    /// Its agents are its nodes.
    is_team: bool,
    places: HashMap<Text, NodeIx>,
    links: HashMap<Link, EdgeIx>,
}

impl<'a> Builder<'a> {
    fn new(run: &'a Run, declared: Option<&Graph>) -> Self {
        let (overlay, places, links) = Default::default();
        let mut builder = Self { run, overlay, is_team: visits::is_team(run), places, links };
        let Some(graph) = declared else { return builder };
        builder.overlay = blank(graph);
        builder.places = graph.nodes.iter().map(|node| node.id.clone()).zip(0..).collect();
        // Two edges may join the same nodes under different conditions. The one with a contract stands for both.
        for (index, &link) in (0..).zip(&builder.overlay.links) {
            let standing = builder.links.entry(link).or_insert(index);
            if !graph.edges[*standing as usize].has_contract() && graph.edges[index as usize].has_contract() {
                *standing = index;
            }
        }
        builder
    }

    fn place(&mut self, name: &str, kind: Option<NodeKind>) -> NodeIx {
        if let Some(&known) = self.places.get(name) {
            return known;
        }
        let index = self.overlay.places.len() as NodeIx;
        self.overlay.places.push(Place { name: name.into(), kind, row: None });
        self.places.insert(name.into(), index);
        index
    }

    fn link(&mut self, from: NodeIx, to: NodeIx) -> EdgeIx {
        *self.links.entry(Link { from, to }).or_insert_with_key(|&link| {
            self.overlay.links.push(link);
            self.overlay.links.len() as EdgeIx - 1
        })
    }

    fn link_named(&mut self, taken: &Taken) -> EdgeIx {
        let [from, to] = taken.ends.each_ref().map(|name| self.place(name, None));
        self.link(from, to)
    }

    fn call(&self, visit: VisitIx) -> &'a Call {
        self.run.call(self.overlay.visit(visit).call)
    }

    fn node(&self, visit: VisitIx) -> NodeIx {
        self.overlay.visit(visit).node
    }
}
