//! Which calls are the visits of a run, and which visit encloses each.

use foldhash::HashSet;
use rastro_model::graph::{GraphBasis, NodeIx, NodeKind, Visit, VisitIx};
use rastro_model::{Call, CallIx, CallKind, Run};

use super::Builder;
use crate::graphs::is_terminal;

pub fn is_node_visit(call: &Call) -> bool {
    call.kind == CallKind::Node && !call.name.as_deref().is_some_and(is_terminal)
}

/// In a run of several agents and no nodes, the agents are the nodes. An agent with helpers is no such team.
pub fn is_team(run: &Run) -> bool {
    let mut names = run.calls_of_kind(CallKind::Agent).map(|(_, agent)| agent.label());
    let is_several = names.next().is_some_and(|first| names.any(|name| name != first));
    is_several
        && !run.calls.iter().any(is_node_visit)
        && run.calls_of_kind(CallKind::Model).all(|(_, it)| it.parent.is_some())
}

fn enclosing_agent(run: &Run, call: &Call) -> Option<CallIx> {
    let above = std::iter::successors(call.parent, |&above| run.call(above).parent);
    above.take(64).find(|&above| run.call(above).kind == CallKind::Agent)
}

/// The agents that call a model or a tool themselves, and so do more than put others in order.
pub fn working_agents(run: &Run) -> HashSet<CallIx> {
    let work = run.calls.iter().filter(|call| matches!(call.kind, CallKind::Model | CallKind::Tool));
    work.filter_map(|call| enclosing_agent(run, call)).collect()
}

/// The name of an agent around all others that does no work of its own. It is the workflow itself.
fn conductor(run: &Run) -> Option<&str> {
    let mut outermost = run.calls_of_kind(CallKind::Agent).filter(|(_, agent)| enclosing_agent(run, agent).is_none());
    let name = outermost.next()?.1.label();
    let is_idle = working_agents(run).iter().all(|&agent| run.call(agent).label() != name);
    (outermost.all(|(_, agent)| agent.label() == name) && is_idle).then_some(name)
}

impl Builder<'_> {
    pub(super) fn find_visits(&mut self) {
        let run = self.run;
        let by_calls = self.overlay.basis == GraphBasis::Calls;
        let conductor = self.is_team.then(|| conductor(run)).flatten();
        let is_visit = |call: &Call| match (by_calls, self.is_team) {
            (true, _) => kind_of(call).is_some(),
            (_, true) => call.kind == CallKind::Agent && Some(call.label()) != conductor,
            _ => is_node_visit(call),
        };
        let mut calls: Vec<CallIx> =
            (0..).zip(&run.calls).filter(|(_, call)| is_visit(call)).map(|(at, _)| at).collect();
        // Of two that start at one instant, one that also ends there came first, whichever line did.
        calls.sort_by_key(|&index| {
            let call = run.call(index);
            (call.started_at, !by_calls && call.ended_at > call.started_at)
        });
        self.overlay.visits.reserve_exact(calls.len());
        for call in calls {
            let node = self.place_of(run.call(call));
            self.overlay.visits.push(Visit { node, call, scope: None, is_parallel: false, is_inner: false });
        }
        self.find_scopes();
    }

    fn place_of(&mut self, call: &Call) -> NodeIx {
        let Some(kind) = kind_of(call) else { return self.place(call.name.as_ref().unwrap_or(&call.call_id), None) };
        let name = call.name.as_deref().unwrap_or(kind.as_str());
        let place = self.place(name, Some(kind));
        if self.is_team {
            return place;
        }
        // An agent that is called as a tool often has the tool's name.
        match self.overlay.places[place as usize].kind == Some(kind) {
            true => place,
            false => self.place(&format!("{name} ({kind})"), Some(kind)),
        }
    }

    fn find_scopes(&mut self) {
        if self.overlay.visits.iter().all(|visit| self.run.call(visit.call).parent.is_none()) {
            return;
        }
        let mut visit_of = vec![None; self.run.calls.len()];
        (0..).zip(&self.overlay.visits).for_each(|(index, visit)| visit_of[visit.call as usize] = Some(index));
        let mut open_visits_of = vec![0u32; self.overlay.places.len()];
        let mut path: Vec<VisitIx> = Vec::new();
        for &call in &self.run.tree {
            let depth = self.run.call(call).depth;
            while let Some(left) = path.pop_if(|open| self.call(*open).depth >= depth) {
                open_visits_of[self.node(left) as usize] -= 1;
            }
            if let Some(index) = visit_of[call as usize] {
                let visit = &mut self.overlay.visits[index as usize];
                visit.is_inner = open_visits_of[visit.node as usize] > 0;
                open_visits_of[visit.node as usize] += 1;
                visit.scope = path.last().copied();
                path.push(index);
            }
        }
    }
}

fn kind_of(call: &Call) -> Option<NodeKind> {
    match call.kind {
        CallKind::Agent => Some(NodeKind::Agent),
        CallKind::Model => Some(NodeKind::Model),
        CallKind::Tool => Some(NodeKind::Tool),
        _ => None,
    }
}
