//! What follows from a graph's edges alone: its loops, their ways back, and its joins. Nothing here recurses.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use petgraph::graph::DiGraph;
use rastro_model::Groups;
use rastro_model::graph::{Edge, EdgeIx, Link, Node, NodeIx, NodeKind};

pub fn links_of<'a>(edges: impl IntoIterator<Item = &'a Edge>) -> Vec<Link> {
    edges.into_iter().map(|edge| Link { from: edge.from, to: edge.to }).collect()
}

/// The links that leave each node.
pub fn outgoing(nodes: usize, links: &[Link]) -> Groups {
    Groups::new(nodes, links.iter().map(|link| Some(link.from)))
}

/// The strongly connected sets that hold a cycle, each sorted, in order of their first node.
pub fn cycles(nodes: usize, links: &[Link]) -> Vec<Vec<NodeIx>> {
    let mut loops_on_itself = vec![false; nodes];
    links.iter().filter(|link| link.from == link.to).for_each(|link| loops_on_itself[link.to as usize] = true);
    let graph = DiGraph::<(), ()>::from_edges(links.iter().map(|link| (link.from, link.to)));
    let mut sets: Vec<Vec<NodeIx>> = petgraph::algo::kosaraju_scc(&graph)
        .into_iter()
        .filter(|set| set.len() > 1 || loops_on_itself[set[0].index()])
        .map(|set| set.iter().map(|node| node.index() as NodeIx).collect())
        .collect();
    sets.iter_mut().for_each(|set| set.sort_unstable());
    sets.sort_unstable();
    sets
}

/// For each node, the index of the set that holds it.
pub fn membership(nodes: usize, sets: &[Vec<NodeIx>]) -> Vec<Option<usize>> {
    let mut set_of = vec![None; nodes];
    for (index, set) in sets.iter().enumerate() {
        set.iter().for_each(|&node| set_of[node as usize] = Some(index));
    }
    set_of
}

/// A depth-first walk from the start, and then from whatever it did not reach.
pub struct Walk {
    /// For each link, whether it leads back to a node on the way there.
    pub is_back: Vec<bool>,
    /// For each node, whether the start leads to it.
    pub is_reached: Vec<bool>,
    /// For each node, a number that grows along every link but a way back.
    rank: Vec<u32>,
}

impl Walk {
    pub fn new(nodes: usize, links: &[Link], start: NodeIx) -> Self {
        let out = outgoing(nodes, links);
        let mut walk = Self { is_back: vec![false; links.len()], is_reached: vec![false; nodes], rank: vec![0; nodes] };
        let (mut seen, mut open) = (vec![false; nodes], vec![false; nodes]);
        let mut next_rank = nodes as u32;
        for root in std::iter::once(start).chain(0..nodes as NodeIx) {
            if seen.get(root as usize).is_none_or(|&seen| seen) {
                continue;
            }
            let mut path = vec![(root as usize, out.get(root).iter())];
            while let Some((node, ways)) = path.last_mut() {
                (seen[*node], open[*node], walk.is_reached[*node]) = (true, true, root == start);
                let Some(&link) = ways.next() else {
                    next_rank -= 1;
                    (open[*node], walk.rank[*node]) = (false, next_rank);
                    path.pop();
                    continue;
                };
                let target = links[link as usize].to;
                walk.is_back[link as usize] = open[target as usize];
                if !seen[target as usize] {
                    path.push((target as usize, out.get(target).iter()));
                }
            }
        }
        walk
    }
}

/// Fills in the fields of nodes and edges that no file states.
pub fn derive(nodes: &mut [Node], edges: &mut [Edge], start: NodeIx) {
    let links = links_of(&*edges);
    let walk = Walk::new(nodes.len(), &links, start);
    for node in nodes.iter_mut() {
        node.is_decision = node.kind == Some(NodeKind::Decision) || !node.outcomes.is_empty();
        node.is_join = node.kind == Some(NodeKind::Join) || node.expects.is_some();
    }
    for (edge, &is_back) in edges.iter_mut().zip(&walk.is_back) {
        edge.is_back = is_back;
        nodes[edge.from as usize].is_decision |= edge.when.is_some();
        let cap = &mut nodes[edge.to as usize].max_laps;
        *cap = cap.iter().copied().chain(edge.max_laps).min();
    }
    let uncapped = links_of(edges.iter().filter(|edge| edge.max_laps.is_none()));
    for (links, is_bounded) in [(&links, true), (&uncapped, false)] {
        for node in cycles(nodes.len(), links).into_iter().flatten() {
            nodes[node as usize].is_bounded = is_bounded;
        }
    }
    let mut forward = links_of(edges.iter().filter(|edge| !edge.is_back));
    forward.sort_unstable_by_key(|link| (link.from, link.to));
    forward.dedup();
    mark_joins(nodes, &forward, &walk.rank);
}

/// Follows each fork's branches in rank order. A node that two of them reach is a join, and a branch of its own from
/// there on, so what lies behind it is reached only once.
fn mark_joins(nodes: &mut [Node], forward: &[Link], rank: &[u32]) {
    let out = outgoing(nodes.len(), forward);
    let mut ways_in = vec![0; nodes.len()];
    forward.iter().for_each(|link| ways_in[link.to as usize] += 1);
    let mut undecided = nodes.iter().zip(&ways_in).filter(|(node, ways)| **ways > 1 && !node.is_join).count();
    // For each node: the fork that reached it last, and by which branch.
    let mut reached: Vec<Option<(NodeIx, NodeIx)>> = vec![None; nodes.len()];
    let targets = |node: NodeIx| out.get(node).iter().map(|&link: &EdgeIx| forward[link as usize].to);
    for fork in 0..nodes.len() as NodeIx {
        if undecided == 0 || nodes[fork as usize].is_decision || out.get(fork).len() < 2 {
            continue;
        }
        let mut front = BinaryHeap::from([Reverse((rank[fork as usize], fork))]);
        while let Some(Reverse((_, node))) = front.pop() {
            if node != fork && front.is_empty() {
                break;
            }
            let own_branch = reached[node as usize].filter(|_| node != fork).map(|(_, branch)| branch);
            for target in targets(node) {
                let (at, branch) = (target as usize, own_branch.unwrap_or(target));
                match reached[at] {
                    Some((by, other)) if by == fork && other != branch => {
                        reached[at] = Some((fork, target));
                        undecided -= usize::from(!std::mem::replace(&mut nodes[at].is_join, true));
                    }
                    Some((by, _)) if by == fork => {}
                    _ => {
                        reached[at] = Some((fork, branch));
                        if !out.get(target).is_empty() || ways_in[at] > 1 {
                            front.push(Reverse((rank[at], target)));
                        }
                    }
                }
            }
        }
    }
}
