//! The passages along links: those that the log states, and those that follow from its visits.

use foldhash::HashSet;
use rastro_model::graph::{Crossing, EdgeIx, Graph, GraphBasis, Link, VisitIx};
use rastro_model::{CallStatus, EventIx, Groups};

use super::Builder;
use super::sequence::Sequence;

/// When many visits follow many, who fed whom is unknown, and linking all to all would be quadratic.
const MAX_MESH: usize = 8;

impl Builder<'_> {
    pub(super) fn cross(&mut self, taken: &[(EventIx, EdgeIx)], sequence: &Sequence) {
        self.overlay.crossings = taken.iter().map(|&(event, link)| self.stated(event, link)).collect();
        match (self.overlay.declared.clone(), self.overlay.basis) {
            (Some(graph), _) => self.follow_graph(&graph, sequence),
            (None, GraphBasis::Edges) => {}
            (None, _) => {
                // A team's handoffs are stated, and the rest of its order is not.
                let stated: HashSet<_> = self.overlay.crossings.iter().filter_map(|way| way.receiver).collect();
                let others = (0..self.overlay.visits.len() as VisitIx).filter(|visit| !stated.contains(visit));
                others.for_each(|visit| self.follow_sequence(visit, sequence));
                if !stated.is_empty() {
                    self.overlay.crossings.sort_by_key(|crossing| crossing.receiver.unwrap_or(VisitIx::MAX));
                }
            }
        }
    }

    fn stated(&self, event: EventIx, link: EdgeIx) -> Crossing {
        let (at, Link { from, to }) = (self.run.event(event).at, self.overlay.link(link));
        let (sources, receivers) = (self.overlay.visits_of.get(from), self.overlay.visits_of.get(to));
        let next = receivers.partition_point(|&visit| self.call(visit).started_at < at);
        // Some writers log an edge just after its receiver has started.
        let is_open = |visit: &&VisitIx| {
            let call = self.call(**visit);
            let is_last_chance = next == receivers.len();
            from != to && at < call.ended_at && (is_last_chance || call.status != CallStatus::Unfinished)
        };
        let receiver = receivers[..next].last().filter(is_open).or(receivers.get(next)).copied();
        let started = sources.partition_point(|&visit| {
            let start = self.call(visit).started_at;
            start < at || start == at && (from != to || Some(visit) < receiver)
        });
        Crossing { link, source: sources[..started].last().copied(), receiver, event: Some(event) }
    }

    fn infer(&mut self, source: VisitIx, receiver: VisitIx) {
        let link = self.link(self.node(source), self.node(receiver));
        self.overlay.crossings.push(Crossing { link, source: Some(source), receiver: Some(receiver), event: None });
    }

    fn follow_sequence(&mut self, visit: VisitIx, sequence: &Sequence) {
        if sequence.is_retry[visit as usize] {
            return;
        }
        let leaders = sequence.leaders(visit);
        if leaders.len().min(sequence.wave_size(visit)) > MAX_MESH {
            return self.infer(leaders[visit as usize % leaders.len()], visit);
        }
        leaders.iter().for_each(|&leader| self.infer(leader, visit));
    }

    /// The declared edges into each place, with one standing for those between the same two nodes.
    pub(super) fn declared_ways_in(&self, graph: &Graph) -> Groups {
        let links = (0..).zip(&self.overlay.links[..graph.edges.len()]);
        Groups::new(
            self.overlay.places.len(),
            links.map(|(index, link)| (self.links[link] == index).then_some(link.to)),
        )
    }

    /// For each visit that no `edge.taken` leads to, the declared edges whose source has run since they last carried.
    fn follow_graph(&mut self, graph: &Graph, sequence: &Sequence) {
        let (visits, places) = (self.overlay.visits.len(), self.overlay.places.len());
        let ways_in = self.declared_ways_in(graph);
        let mut is_stated = vec![false; visits];
        // For each visit, the first that it handed over to.
        let mut heir: Vec<Option<VisitIx>> = vec![None; visits];
        for crossing in &self.overlay.crossings {
            let Some(receiver) = crossing.receiver else { continue };
            is_stated[receiver as usize] = true;
            crossing.source.into_iter().for_each(|source| _ = heir[source as usize].get_or_insert(receiver));
        }
        let stated = self.overlay.crossings.len();
        // For each node its latest visit, and for each edge the source and receiver of its latest passage.
        let mut latest_of: Vec<Option<VisitIx>> = vec![None; places];
        let mut carried: Vec<Option<(VisitIx, VisitIx)>> = vec![None; graph.edges.len()];
        for visit in 0..visits as VisitIx {
            let node = self.node(visit);
            let is_inferred = !is_stated[visit as usize] && !sequence.is_retry[visit as usize];
            let before = self.overlay.crossings.len();
            for &edge in ways_in.get(node) {
                let from = self.overlay.link(edge).from;
                let Some(source) = latest_of[from as usize] else { continue };
                let is_beside = |other: VisitIx| other != source && sequence.are_siblings(other, visit);
                let is_spent = carried[edge as usize].is_some_and(|(last, to)| last == source && !is_beside(to));
                let chose_another =
                    graph.node(from).is_decision && heir[source as usize].is_some_and(|heir| !is_beside(heir));
                let is_over = sequence.has_ended(source, self.call(visit).ended_at) || self.call(source).end.is_none();
                if is_spent || chose_another || !is_over || sequence.is_retried[source as usize] {
                    continue;
                }
                carried[edge as usize] = Some((source, visit));
                if is_inferred {
                    heir[source as usize].get_or_insert(visit);
                    self.infer(source, visit);
                }
            }
            // A node that the file lacks, such as one of a subgraph, hangs from what came before it.
            if is_inferred && self.overlay.crossings.len() == before && node as usize >= graph.nodes.len() {
                self.follow_sequence(visit, sequence);
            }
            latest_of[node as usize] = Some(visit);
        }
        if stated > 0 && self.overlay.crossings.len() > stated {
            self.overlay.crossings.sort_by_key(|crossing| crossing.receiver.unwrap_or(VisitIx::MAX));
        }
    }
}
