//! What each join had received when it succeeded.

use foldhash::{HashMap, HashSet};
use rastro_model::graph::{BranchGap, EdgeIx, GraphBasis, JoinVisit, MissingBranch, NodeIx, VisitIx};
use rastro_model::{CallStatus, Groups, RunStatus};

use super::Builder;
use super::sequence::Sequence;

impl Builder<'_> {
    pub(super) fn judge_joins(&mut self, sequence: &Sequence) {
        let mut gathered = match self.overlay.basis {
            // A model that asked for three tools, one of which found nothing, is not a join gone wrong.
            GraphBasis::Calls => return,
            GraphBasis::Visits => self.gather_by_sequence(sequence),
            GraphBasis::Declared | GraphBasis::Edges => self.gather_by_links(sequence),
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
        (0..self.overlay.visits.len() as VisitIx)
            .filter(|&visit| sequence.leaders(visit).len() > sequence.wave_size(visit) && self.succeeded(visit))
            .filter(|&visit| {
                let judged = judged_waves.entry(sequence.leaders(visit)[0]).or_insert(0);
                *judged += 1;
                *judged <= MAX_JOINS_SIDE_BY_SIDE
            })
            .map(|visit| Gathered { visit, branches: sequence.leaders(visit).to_vec(), absent: Vec::new() })
            .collect()
    }

    fn gather_by_links(&self, sequence: &Sequence) -> Vec<Gathered> {
        let overlay = &self.overlay;
        let declared = overlay.declared.as_ref();
        let known = &overlay.links[..declared.map_or(overlay.links.len(), |graph| graph.edges.len())];
        let standing = (0..).zip(known).map(|(index, link)| (self.links[link] == index).then_some(link.to));
        let ways_in = Groups::new(overlay.places.len(), standing);
        // In a drawn graph, a visit that only went elsewhere is no branch of this join.
        let stated = || overlay.crossings.iter().filter(|_| declared.is_none());
        let went: HashSet<(VisitIx, EdgeIx)> = stated().filter_map(|way| Some((way.source?, way.link))).collect();
        let has_left: HashSet<VisitIx> = went.iter().map(|(source, _)| *source).collect();
        let leads_in = |source, link| !has_left.contains(&source) || went.contains(&(source, link));

        let mut gathered = Vec::new();
        for node in 0..overlay.places.len() as NodeIx {
            let is_join = overlay.declared_node(node).is_some_and(|node| node.is_join);
            if !is_join && declared.is_some_and(|graph| !graph.exported) {
                continue;
            }
            let ways = ways_in.get(node);
            let mut unread: Vec<&[VisitIx]> =
                ways.iter().map(|&way| overlay.visits_of.get(overlay.link(way).from)).collect();
            for &visit in overlay.visits_of.get(node).iter().filter(|&&visit| self.succeeded(visit)) {
                let mut join = Gathered { visit, branches: Vec::new(), absent: Vec::new() };
                let mut came_back = false;
                for (&way, unread) in ways.iter().zip(&mut unread) {
                    let (from, end) = (overlay.link(way).from, self.call(visit).ended_at);
                    let is_due = |&other: &VisitIx| other < visit || from != node && self.call(other).started_at < end;
                    let (since, rest) = unread.split_at(unread.iter().take_while(|other| is_due(other)).count());
                    *unread = rest;
                    if from == node || overlay.declared_edge(way).is_some_and(|edge| edge.is_back) {
                        came_back |= !since.is_empty();
                    } else if since.is_empty() {
                        join.absent.push(from);
                    } else {
                        let latest = self.latest_round(since, sequence);
                        join.branches.extend(latest.filter(|&source| leads_in(source, way)));
                    }
                }
                let is_new_lap = join.branches.is_empty() && (came_back || overlay.visit(visit).is_parallel);
                // An export hides a map's fan-out behind one conditional edge; there the run must show it.
                let is_fan_in = matches!(join.branches[..], [one, other, ..] if declared.is_none() || sequence.are_siblings(one, other));
                if !is_new_lap && (is_join || is_fan_in) {
                    gathered.push(join);
                }
            }
        }
        gathered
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

/// Each of them would repeat all the branches.
const MAX_JOINS_SIDE_BY_SIDE: u32 = 8;

struct Gathered {
    visit: VisitIx,
    branches: Vec<VisitIx>,
    /// Predecessors that have not started since the join's last visit.
    absent: Vec<NodeIx>,
}
