//! The defects that a graph has before it ever runs.

mod conditions;

use rastro_model::graph::{Audit, Defect, DefectKind, Edge, Graph, Node, NodeIx, NodeKind, When};
use rastro_model::{Certainty, Groups};

use super::shape::{self, Walk};
use super::{listed, nearest};

/// Suggesting a name looks at every node, so only the first unknown ones get a suggestion.
const MAX_SUGGESTIONS: usize = 100;

const EXPORT_NOTE: &str = "LangGraph keeps conditions and caps in code, so cycles and joins are only suspected, and \
    these checks could not be made: missing-condition, uncovered-case, uncapped-node, no-exit-at-cap, \
    unreachable-node and unknown-node.";

pub fn audit(graph: &Graph) -> Audit {
    let links = shape::links_of(&*graph.edges);
    let auditor = Auditor { graph, out: shape::outgoing(graph.nodes.len(), &links) };
    let mut audit = Audit { defects: auditor.uncapped_cycles(), notes: graph.warnings.to_vec() };
    audit.defects.extend(auditor.unchecked_joins());
    if graph.exported {
        audit.defects.iter_mut().for_each(|defect| defect.certainty = Certainty::Suspected);
        audit.notes.push(EXPORT_NOTE.into());
        return audit;
    }
    let walk = Walk::new(graph.nodes.len(), &links, graph.start);
    audit.defects.extend(auditor.missing_conditions());
    audit.defects.extend(auditor.nodes().filter_map(|(index, node)| auditor.uncovered_case(index, node)));
    audit.defects.extend(auditor.uncapped_nodes());
    audit.defects.extend(auditor.nodes().flat_map(|(index, _)| auditor.caps_without_exit(index)));
    audit.defects.extend(auditor.unreachable_nodes(&walk));
    audit.defects.extend(auditor.unknown_nodes());
    audit.defects.sort_by_key(|defect| defect.defect);
    audit
}

struct Auditor<'a> {
    graph: &'a Graph,
    out: Groups,
}

fn defect(defect: DefectKind, risk: String, fix: String) -> Defect {
    Defect { defect, node: None, edge: None, nodes: None, cases: None, certainty: Certainty::Proven, risk, fix }
}

fn at_node(node: &Node, kind: DefectKind, risk: String, fix: String) -> Defect {
    Defect { node: Some(node.id.to_string()), ..defect(kind, risk, fix) }
}

impl Auditor<'_> {
    /// Those that the file declares.
    fn nodes(&self) -> impl Iterator<Item = (NodeIx, &Node)> {
        let is_declared = |node: &Node| !matches!(node.kind, Some(NodeKind::Unknown | NodeKind::Terminal));
        (0..).zip(self.graph.nodes.iter()).filter(move |(_, node)| is_declared(node))
    }

    fn edges_from(&self, node: NodeIx) -> impl Iterator<Item = &Edge> {
        self.out.get(node).iter().map(|&edge| &self.graph.edges[edge as usize])
    }

    fn id(&self, node: NodeIx) -> &str {
        &self.graph.node(node).id
    }

    fn name(&self, edge: &Edge) -> String {
        format!("{}->{}", self.id(edge.from), self.id(edge.to))
    }

    fn at_edge(&self, edge: &Edge, kind: DefectKind, risk: String, fix: String) -> Defect {
        Defect { edge: Some(self.name(edge)), ..defect(kind, risk, fix) }
    }

    fn uncapped_cycles(&self) -> Vec<Defect> {
        let uncapped = shape::links_of(self.graph.edges.iter().filter(|edge| edge.max_laps.is_none()));
        let cycle = |set: Vec<NodeIx>| {
            let inside = set.iter().flat_map(|&node| self.edges_from(node));
            let ways_back = inside.filter(|edge| edge.is_back && edge.max_laps.is_none());
            let ways_back = ways_back.filter(|edge| set.binary_search(&edge.to).is_ok());
            let ways_back = listed(&ways_back.map(|edge| self.name(edge)).collect::<Vec<_>>());
            let mut nodes: Vec<String> = set.iter().map(|&node| self.id(node).to_owned()).collect();
            nodes.sort_unstable();
            let risk =
                format!("Nothing in the graph stops {} from repeating, and every lap is paid for.", listed(&nodes));
            let fix = match self.graph.exported {
                true => {
                    format!("Count the laps in the state, and leave the loop at a limit instead of taking {ways_back}.")
                }
                false => format!("Add \"max_laps\" to {ways_back}, with an edge out for when it is reached."),
            };
            Defect { nodes: Some(nodes), ..defect(DefectKind::UncappedCycle, risk, fix) }
        };
        shape::cycles(self.graph.nodes.len(), &uncapped).into_iter().map(cycle).collect()
    }

    fn unchecked_joins(&self) -> impl Iterator<Item = Defect> {
        let mut ways_in = vec![0; self.graph.nodes.len()];
        self.graph.edges.iter().filter(|edge| !edge.is_back).for_each(|edge| ways_in[edge.to as usize] += 1);
        self.nodes().filter(|(_, node)| node.is_join && node.expects.is_none()).map(move |(index, node)| {
            let (id, branches) = (&node.id, ways_in[index as usize].max(1));
            let risk = format!("{id} goes on with whatever arrives, so a failed or empty branch passes unnoticed.");
            let fix = match self.graph.exported {
                true => format!("Check in {id} that all {branches} branches brought something."),
                false => format!("Add \"expects\": {branches} to {id}."),
            };
            at_node(node, DefectKind::UncheckedJoin, risk, fix)
        })
    }

    fn missing_conditions(&self) -> impl Iterator<Item = Defect> {
        self.graph.edges.iter().filter(|edge| edge.when.is_none() && self.graph.node(edge.from).is_decision).map(
            |edge| {
                let risk =
                    format!("{} decides, but nothing says when it goes to {}.", self.id(edge.from), self.id(edge.to));
                let fix = format!("Add a \"when\" to {}, or \"when\": \"else\" if it is the default.", self.name(edge));
                self.at_edge(edge, DefectKind::MissingCondition, risk, fix)
            },
        )
    }

    fn uncovered_case(&self, index: NodeIx, node: &Node) -> Option<Defect> {
        if !node.is_decision || self.edges_from(index).any(|edge| edge.when == Some(When::Else)) {
            return None;
        }
        let conditions = || {
            self.edges_from(index).filter_map(|edge| match &edge.when {
                Some(When::Condition(text)) => Some(text.as_str()),
                _ => None,
            })
        };
        let id = &node.id;
        if node.outcomes.is_empty() {
            let risk = format!("If none of the conditions of {id} holds, the run has nowhere to go.");
            let fix = format!("Add an edge from {id} with \"when\": \"else\", or list its \"outcomes\".");
            let found =
                Defect { certainty: Certainty::Suspected, ..at_node(node, DefectKind::UncoveredCase, risk, fix) };
            return (!conditions::has_complements(conditions())).then_some(found);
        }
        let index = conditions::WordIndex::of(conditions());
        let is_uncovered = |outcome: &&String| !index.covers(outcome);
        let cases: Vec<String> = node.outcomes.iter().filter(is_uncovered).cloned().collect();
        let fix = format!("Give {id} an edge with \"when\": \"{}\", or one with \"when\": \"else\".", cases.first()?);
        let risk = format!("{id} has no edge for {}, so the run has nowhere to go.", listed(&cases));
        Some(Defect { cases: Some(cases), ..at_node(node, DefectKind::UncoveredCase, risk, fix) })
    }

    fn uncapped_nodes(&self) -> impl Iterator<Item = Defect> {
        self.nodes()
            .map(|(_, node)| node)
            .filter(|node| node.kind == Some(NodeKind::Model) || node.model.is_some())
            .filter(|node| node.max_cost_usd.is_none() && node.max_tokens.is_none() && node.timeout_s.is_none())
            .map(|node| {
                let risk = format!("{} calls a model with no limit on its cost, tokens or time.", node.id);
                let fix = format!("Add \"max_cost_usd\", \"max_tokens\" or \"timeout_s\" to {}.", node.id);
                at_node(node, DefectKind::UncappedNode, risk, fix)
            })
    }

    fn caps_without_exit(&self, source: NodeIx) -> impl Iterator<Item = Defect> {
        let is_exit = |edge: &Edge| matches!(edge.when, Some(When::Else | When::MaxLaps));
        let exits = self.edges_from(source).filter(|edge| is_exit(edge)).count();
        // A capped edge is not its own way out.
        self.edges_from(source).filter(move |edge| exits == usize::from(is_exit(edge))).filter_map(move |edge| {
            let (from, laps) = (self.id(source), edge.max_laps?);
            let risk =
                format!("After lap {laps}, {from} may not go to {} again and has no other way on.", self.id(edge.to));
            let fix = format!("Add an edge from {from} with \"when\": \"max_laps\", to a person or a fallback.");
            Some(self.at_edge(edge, DefectKind::NoExitAtCap, risk, fix))
        })
    }

    fn unreachable_nodes(&self, walk: &Walk) -> impl Iterator<Item = Defect> {
        self.nodes().filter(|(index, _)| !walk.is_reached[*index as usize]).map(|(_, node)| {
            let risk = format!("No path from {} leads to {}, so it never runs.", self.id(self.graph.start), node.id);
            at_node(node, DefectKind::UnreachableNode, risk, format!("Add an edge into {}, or remove it.", node.id))
        })
    }

    fn unknown_nodes(&self) -> impl Iterator<Item = Defect> {
        let unknown_end = |edge: &Edge| {
            [edge.from, edge.to].into_iter().find(|&end| self.graph.node(end).kind == Some(NodeKind::Unknown))
        };
        let dangling = self.graph.edges.iter().filter_map(move |edge| Some((edge, self.id(unknown_end(edge)?))));
        dangling.enumerate().map(|(count, (edge, id))| {
            let declared = self.nodes().map(|(_, node)| node.id.as_str());
            let fix = match (count < MAX_SUGGESTIONS).then(|| nearest(id, declared)).flatten() {
                Some(meant) => format!("Change {id} to {meant}, or declare it."),
                None => format!("Declare {id}, or remove the edge."),
            };
            let risk = format!("{id} is not declared, so a run that comes this way breaks.");
            self.at_edge(edge, DefectKind::UnknownNode, risk, fix)
        })
    }
}
