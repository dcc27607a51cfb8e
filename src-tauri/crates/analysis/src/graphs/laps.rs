//! The laps of each loop that has a cap. A cap binds one edge, and its count starts afresh whenever its loop is entered.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rastro_model::graph::{Graph, Link, NodeIx, Overlay, VisitIx};
use rastro_model::{EventIx, Groups};

use super::shape;

/// The loop of an edge with `max_laps`, in a run that entered it.
pub(crate) struct CappedLoop {
    pub edge: Link,
    pub max_laps: u32,
    pub nodes: HashSet<NodeIx>,
    /// In time order, and never empty.
    pub laps: Vec<Lap>,
}

#[derive(Clone, Copy)]
pub(crate) struct Lap {
    /// From 1 each time that the loop is entered.
    pub number: u32,
    /// The visit that opens it.
    pub visit: Option<VisitIx>,
    /// The `edge.taken` that opens it.
    pub event: Option<EventIx>,
}

impl CappedLoop {
    /// The laps of the first stay in the loop that had the most.
    pub fn longest_stay(&self) -> &[Lap] {
        let stays = self.laps.chunk_by(|_, next| next.number > 1);
        stays.rev().max_by_key(|stay| stay.len()).unwrap_or_default()
    }

    pub fn most_laps(&self) -> u32 {
        self.longest_stay().len() as u32
    }

    /// The least is the one to show of loops that share nodes: past its cap, at it, or else the widest that went round.
    pub fn prominence(&self) -> impl Ord + use<> {
        let laps = self.most_laps();
        Reverse((laps > self.max_laps, laps == self.max_laps, laps > 1, self.nodes.len()))
    }

    /// The lap that the run was on after this visit.
    pub fn lap_after(&self, visit: VisitIx) -> u32 {
        self.laps.iter().rfind(|lap| lap.visit.is_some_and(|opening| opening <= visit)).map_or(0, |lap| lap.number)
    }
}

pub(crate) fn capped_loops(overlay: &Overlay) -> Vec<CappedLoop> {
    let Some(graph) = &overlay.declared else { return Vec::new() };
    let has_run = |node| overlay.row(node).is_some_and(|row| row.visits > 0);
    let caps: Vec<_> = caps(graph).into_iter().filter(|(edge, _)| has_run(edge.to)).collect();
    if caps.is_empty() {
        return Vec::new();
    }
    let paths = Paths::of(overlay, graph);
    let counted = |(edge, max_laps)| {
        let nodes = paths.loop_of(edge)?;
        let laps = paths.laps(edge, &nodes);
        (!laps.is_empty()).then_some(CappedLoop { edge, max_laps, nodes, laps })
    };
    caps.into_iter().filter_map(counted).collect()
}

/// A log does not tell which of several edges between two nodes was taken, so together they allow what all of them do.
fn caps(graph: &Graph) -> Vec<(Link, u32)> {
    let mut allowed: HashMap<Link, Option<u32>> = HashMap::default();
    for (link, edge) in shape::links_of(&*graph.edges).into_iter().zip(graph.edges.iter()) {
        let with_this = |known: u32| Some(known.saturating_add(edge.max_laps?.saturating_sub(1)));
        allowed.entry(link).and_modify(|cap| *cap = cap.and_then(with_this)).or_insert(edge.max_laps);
    }
    let mut caps: Vec<_> = allowed.into_iter().filter_map(|(link, cap)| Some((link, cap?))).collect();
    caps.sort_unstable_by_key(|(link, _)| (link.to, link.from));
    caps
}

/// A passage into a node, or a visit that none accounts for.
#[derive(Clone, Copy)]
struct Arrival {
    from: Option<NodeIx>,
    to: NodeIx,
    source: Option<VisitIx>,
    visit: Option<VisitIx>,
    event: Option<EventIx>,
}

struct Paths<'a> {
    overlay: &'a Overlay,
    ways_in: Groups,
    ways_back: Vec<Link>,
    cycle_of: Vec<Option<usize>>,
    /// In time order.
    arrivals: Vec<Arrival>,
    arrivals_at: Groups,
}

impl<'a> Paths<'a> {
    fn of(overlay: &'a Overlay, graph: &Graph) -> Self {
        let (places, links) = (overlay.places.len(), &overlay.links);
        let walk = shape::Walk::new(places, links, graph.start);
        let arrivals = arrivals(overlay);
        Self {
            overlay,
            ways_in: Groups::new(places, links.iter().map(|link| Some(link.to))),
            ways_back: links.iter().zip(walk.is_back).filter_map(|(&link, is_back)| is_back.then_some(link)).collect(),
            cycle_of: shape::membership(places, &shape::cycles(places, links)),
            arrivals_at: Groups::new(places, arrivals.iter().map(|arrival| Some(arrival.to))),
            arrivals,
        }
    }

    /// A way back has a loop of its own. Any other edge has the smallest that holds it, if there is one.
    fn loop_of(&self, edge: Link) -> Option<HashSet<NodeIx>> {
        if self.ways_back.contains(&edge) {
            return Some(self.closed_by(edge));
        }
        let cycle = self.cycle_of[edge.from as usize]?;
        let near = self.ways_back.iter().filter(|back| self.cycle_of[back.to as usize] == Some(cycle));
        let loops = near.map(|&back| self.closed_by(back));
        loops.filter(|nodes| nodes.contains(&edge.from) && nodes.contains(&edge.to)).min_by_key(HashSet::len)
    }

    /// The target of a way back, and the nodes of its cycle that lead to the source without passing that target.
    fn closed_by(&self, back: Link) -> HashSet<NodeIx> {
        let (mut nodes, mut reached) = (HashSet::from_iter([back.to]), vec![back.from]);
        while let Some(node) = reached.pop() {
            if self.cycle_of[node as usize] == self.cycle_of[back.to as usize] && nodes.insert(node) {
                reached.extend(self.ways_in.get(node).iter().map(|&link| self.overlay.link(link).from));
            }
        }
        nodes
    }

    /// The node of the visit before this one, or of the visit around that in the same graph as this one.
    fn node_before(&self, visit: VisitIx) -> Option<NodeIx> {
        let overlay = self.overlay;
        let mut around = std::iter::successors(visit.checked_sub(1), |&inner| overlay.visit(inner).scope);
        around.find(|&other| overlay.visit(other).scope == overlay.visit(visit).scope).map(|it| overlay.visit(it).node)
    }

    fn laps(&self, edge: Link, nodes: &HashSet<NodeIx>) -> Vec<Lap> {
        let mut order: Vec<u32> = nodes.iter().flat_map(|&node| self.arrivals_at.get(node)).copied().collect();
        order.sort_unstable();
        let is_back = self.ways_back.contains(&edge);
        let mut laps: Vec<Lap> = Vec::new();
        // The laps since the loop was entered, if it has been.
        let mut count = None;
        for Arrival { from, to, source, visit, event } in order.iter().map(|&index| self.arrivals[index as usize]) {
            let latest = laps.last().and_then(|lap| lap.visit);
            let came_from = from.or_else(|| self.node_before(visit?));
            // What ran before this lap, and only now reaches a node of the loop, is an input and no way in.
            let is_input = source.is_some() && source < latest;
            let enters = came_from.is_none_or(|node| !nodes.contains(&node)) && !is_input;
            let is_taken = from == Some(edge.from) && to == edge.to;
            let is_counted = visit.is_some() && visit == latest;
            if enters && is_counted {
                laps.pop();
            }
            if enters || count.is_none() {
                let is_first_lap = is_back || to == edge.to && !is_taken;
                count = Some(u32::from(is_first_lap));
                laps.extend(is_first_lap.then_some(Lap { number: 1, visit: visit.filter(|_| !is_taken), event }));
            }
            if let Some(count) = count.as_mut().filter(|_| is_taken && !is_counted) {
                *count += 1;
                laps.push(Lap { number: *count, visit, event });
            }
        }
        laps
    }
}

/// The items of a map arrive together, so only the first of them counts.
fn arrivals(overlay: &Overlay) -> Vec<Arrival> {
    let mut is_reached = vec![false; overlay.visits.len()];
    let mut arrivals = Vec::with_capacity(overlay.crossings.len());
    for way in &overlay.crossings {
        let Link { from, to } = overlay.link(way.link);
        way.receiver.into_iter().for_each(|visit| is_reached[visit as usize] = true);
        arrivals.push(Arrival { from: Some(from), to, source: way.source, visit: way.receiver, event: way.event });
    }
    for (index, visit) in (0..).zip(&overlay.visits).filter(|&(index, _)| !is_reached[index as usize]) {
        arrivals.push(Arrival { from: None, to: visit.node, source: None, visit: Some(index), event: None });
    }
    arrivals.retain(|arrival| arrival.visit.is_none_or(|visit| !overlay.visit(visit).is_parallel));
    arrivals.sort_by_key(|arrival| arrival.visit.unwrap_or(VisitIx::MAX));
    arrivals
}
