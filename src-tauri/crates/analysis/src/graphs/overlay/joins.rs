//! What each join had received when it succeeded.

use foldhash::HashMap;
use rastro_model::graph::{BranchGap, Graph, GraphBasis, JoinVisit, MissingBranch, NodeIx, VisitIx};
use rastro_model::{CallStatus, RunStatus};

use super::Builder;
use super::sequence::Sequence;
use crate::graphs::shape;

/// Where the log does not say which join a branch fed, trying every one would be quadratic.
const MAX_JOINS_OF_A_BRANCH: usize = 8;

struct Gathered {
    visit: VisitIx,
    branches: Vec<VisitIx>,
    /// Predecessors that have not started since the join's last visit.
    absent: Vec<NodeIx>,
}

impl Builder<'_> {
    pub(super) fn judge_joins(&mut self, sequence: &Sequence) {
        let mut gathered = match (&self.overlay.declared, self.overlay.basis) {
            (Some(graph), _) => self.gather_by_graph(graph, sequence),
            (None, GraphBasis::Edges) => self.gather_by_edges(sequence),
            (None, GraphBasis::Visits) => self.gather_by_sequence(sequence),
            // A model that asked for three tools, one of which found nothing, is not a join gone wrong.
            (None, _) => return,
        };
        if self.overlay.declared.is_none() && !gathered.is_empty() {
            self.add_dead_ends(&mut gathered, sequence);
        }
        gathered.sort_by_key(|join| join.visit);
        for join in gathered {
            let judged = self.judge(join, sequence);
            // The link of a branch that never arrived is drawn too.
            judged.missing.iter().for_each(|branch| _ = self.link(branch.node, self.node(judged.visit)));
            self.overlay.joins.push(judged);
        }
    }

    fn succeeded(&self, visit: VisitIx) -> bool {
        self.call(visit).status == CallStatus::Succeeded
    }

    /// As many followers as leaders are lanes running side by side, and none of them a join.
    fn gather_by_sequence(&self, sequence: &Sequence) -> Vec<Gathered> {
        let mut judged_waves = HashMap::default();
        let managers = if self.is_team { super::visits::working_agents(self.run) } else { <_>::default() };
        (0..self.overlay.visits.len() as VisitIx)
            .filter(|&visit| sequence.leaders(visit).len() > sequence.wave_size(visit) && self.succeeded(visit))
            // What an agent delegates comes back to that agent, and not to its next helper.
            .filter(|&visit| {
                !self.overlay.visit(visit).scope.is_some_and(|it| managers.contains(&self.overlay.visit(it).call))
            })
            .filter(|&visit| {
                let judged = judged_waves.entry(sequence.leaders(visit)[0]).or_insert(0);
                *judged += 1;
                *judged <= MAX_JOINS_OF_A_BRANCH
            })
            .map(|visit| Gathered { visit, branches: sequence.leaders(visit).to_vec(), absent: Vec::new() })
            .collect()
    }

    /// A visit leads into the nodes that it took an edge to or, if it took none, into those that its node ever did.
    fn gather_by_edges(&self, sequence: &Sequence) -> Vec<Gathered> {
        let overlay = &self.overlay;
        let mut arrivals: Vec<Vec<VisitIx>> = vec![Vec::new(); overlay.places.len()];
        let mut has_left = vec![false; overlay.visits.len()];
        for (source, link) in overlay.crossings.iter().filter_map(|way| Some((way.source?, overlay.link(way.link)))) {
            has_left[source as usize] = true;
            arrivals[link.to as usize].push(source);
        }
        let ways_out = shape::outgoing(overlay.places.len(), &overlay.links);
        for source in (0..overlay.visits.len() as VisitIx).filter(|&visit| !has_left[visit as usize]) {
            for &way in ways_out.get(self.node(source)).iter().take(MAX_JOINS_OF_A_BRANCH) {
                arrivals[overlay.link(way).to as usize].push(source);
            }
        }
        let mut gathered = Vec::new();
        for (node, arrivals) in (0..).zip(&mut arrivals) {
            arrivals.retain(|&source| self.node(source) != node);
            arrivals.sort_unstable();
            arrivals.dedup();
            let mut unread = &arrivals[..];
            for &visit in overlay.visits_of.get(node).iter().filter(|&&visit| self.succeeded(visit)) {
                let mut since = self.take_due(&mut unread, visit).to_vec();
                since.sort_by_key(|&source| self.node(source));
                let by_node = since.chunk_by(|&one, &other| self.node(one) == self.node(other));
                let branches: Vec<VisitIx> = by_node.flat_map(|visits| self.latest_round(visits, sequence)).collect();
                if branches.len() > 1 {
                    gathered.push(Gathered { visit, branches, absent: Vec::new() });
                }
            }
        }
        gathered
    }

    fn gather_by_graph(&self, graph: &Graph, sequence: &Sequence) -> Vec<Gathered> {
        let (overlay, ways_in) = (&self.overlay, self.declared_ways_in(graph));
        let mut gathered = Vec::new();
        for (index, node) in (0..).zip(graph.nodes.iter()).filter(|(_, node)| node.is_join || graph.exported) {
            let edges = ways_in.get(index).iter().map(|&way| &graph.edges[way as usize]);
            let mut unread: Vec<_> = edges.map(|edge| (edge, overlay.visits_of.get(edge.from))).collect();
            for &visit in overlay.visits_of.get(index).iter().filter(|&&visit| self.succeeded(visit)) {
                let mut join = Gathered { visit, branches: Vec::new(), absent: Vec::new() };
                let mut came_back = false;
                for (edge, unread) in &mut unread {
                    match self.take_due(unread, visit) {
                        since if edge.is_back => came_back |= !since.is_empty(),
                        [] => join.absent.push(edge.from),
                        since => join.branches.extend(self.latest_round(since, sequence)),
                    }
                }
                let is_new_lap = join.branches.is_empty() && (came_back || overlay.visit(visit).is_parallel);
                // An export hides a map's fan-out behind one conditional edge; there the run must show it.
                let is_fan_in = matches!(join.branches[..], [one, other, ..] if sequence.are_siblings(one, other));
                if !is_new_lap && (node.is_join || is_fan_in) {
                    gathered.push(join);
                }
            }
        }
        gathered
    }

    /// Splits off the visits that had started by the end of `join`, which may have been waiting for them.
    fn take_due<'a>(&self, unread: &mut &'a [VisitIx], join: VisitIx) -> &'a [VisitIx] {
        let is_due = |&&other: &&VisitIx| {
            other < join
                || self.node(other) != self.node(join) && self.call(other).started_at < self.call(join).ended_at
        };
        let (due, rest) = unread.split_at(unread.iter().take_while(is_due).count());
        *unread = rest;
        due
    }

    /// Of one node's visits, those that no later one replaced: the last, and any that ran beside it.
    fn latest_round(&self, visits: &[VisitIx], sequence: &Sequence) -> impl Iterator<Item = VisitIx> {
        let is_new_round =
            |&visit: &VisitIx| !self.overlay.visit(visit).is_parallel && !sequence.is_retry[visit as usize];
        let round = &visits[visits.iter().rposition(is_new_round).unwrap_or(0)..];
        round.iter().copied().filter(|&visit| !sequence.is_retried[visit as usize] || Some(&visit) == round.last())
    }

    /// A branch that broke off leaves no edge to its join. It belongs to the join that gathered its siblings.
    fn add_dead_ends(&self, gathered: &mut [Gathered], sequence: &Sequence) {
        let is_over = !matches!(self.run.row.status, RunStatus::Unfinished | RunStatus::Waiting);
        let mut fork_of = vec![None; self.overlay.visits.len()];
        let mut is_placed = vec![false; self.overlay.visits.len()];
        gathered.iter().flat_map(|join| &join.branches).for_each(|&branch| is_placed[branch as usize] = true);
        for crossing in &self.overlay.crossings {
            crossing.source.into_iter().for_each(|source| is_placed[source as usize] = true);
            crossing.receiver.into_iter().for_each(|receiver| fork_of[receiver as usize] = crossing.source);
        }
        let mut dead_ends: HashMap<VisitIx, Vec<VisitIx>> = HashMap::default();
        for (visit, fork) in (0..).zip(&fork_of) {
            let is_loose = !is_placed[visit as usize] && !sequence.is_retried[visit as usize];
            let broke_off = !self.succeeded(visit) && (is_over || self.call(visit).end.is_some());
            if let Some(fork) = fork.filter(|_| is_loose && broke_off) {
                dead_ends.entry(fork).or_default().push(visit);
            }
        }
        for join in gathered {
            let forks = join.branches.iter().filter_map(|&branch| fork_of[branch as usize]);
            let lost: Vec<VisitIx> = forks.filter_map(|fork| dead_ends.remove(&fork)).flatten().collect();
            join.branches.extend(lost.into_iter().filter(|&branch| branch < join.visit));
        }
    }

    fn judge(&self, Gathered { visit, branches, absent }: Gathered, sequence: &Sequence) -> JoinVisit {
        let gap_of = |branch: VisitIx| {
            let call = self.call(branch);
            let output = call.end.and_then(|event| self.run.event(event).output);
            match call.status {
                _ if !sequence.has_ended(branch, self.call(visit).ended_at) => Some(BranchGap::Running),
                CallStatus::Succeeded => output.filter(|output| output.is_empty).map(|_| BranchGap::Empty),
                CallStatus::Failed => Some(BranchGap::Failed),
                CallStatus::Cancelled => Some(BranchGap::Cancelled),
                CallStatus::Unfinished => Some(BranchGap::Running),
            }
        };
        let lost = |&branch: &VisitIx| {
            Some(MissingBranch { node: self.node(branch), visit: Some(branch), gap: gap_of(branch)? })
        };
        let mut missing: Vec<MissingBranch> = branches.iter().filter_map(lost).collect();
        let received = (branches.len() - missing.len()) as u32;
        let expects = self.overlay.declared_node(self.node(visit)).and_then(|node| node.expects);
        match expects {
            Some(expects) if received >= expects => missing.clear(),
            Some(_) => missing.extend(absent.into_iter().map(|node| MissingBranch {
                node,
                visit: None,
                gap: BranchGap::Absent,
            })),
            None => {}
        }
        JoinVisit { visit, expected: expects.unwrap_or(branches.len() as u32), received, missing }
    }
}
