//! Which approvals a tool call uses.

use foldhash::HashMap;
use rastro_model::{Approval, Call, CallIx, Decision, Run};

use super::gated_call;
use super::scope::Scope;
use crate::approval_fields::stated;
use crate::tools::ToolCall;

/// So many of an action's latest approvals are compared in full. Older ones are found by artifact and destination.
const RECENT: usize = 32;

/// What a search asks of one part of a scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part<'a> {
    Any,
    Is(Option<&'a str>),
}

/// Positions among the approvals, each list in order of request.
pub(super) struct Index<'a> {
    run: &'a Run,
    approvals: &'a [Approval],
    scopes: &'a [Scope<'a>],
    by_id: HashMap<&'a str, Vec<usize>>,
    inside: HashMap<CallIx, Vec<usize>>,
    /// Those for one call of a model's, by their action and by that call's id.
    bound: HashMap<&'a str, Vec<usize>>,
    by_tool_call: HashMap<(&'a str, String), Vec<usize>>,
    /// By action, artifact and destination, so that the latest one that fits is found without a scan.
    free: HashMap<(&'a str, Part<'a>, Part<'a>), Vec<usize>>,
}

impl<'a> Index<'a> {
    pub fn new(run: &'a Run, approvals: &'a [Approval], scopes: &'a [Scope<'a>]) -> Self {
        let (by_id, inside, bound, by_tool_call, free) = Default::default();
        let mut index = Self { run, approvals, scopes, by_id, inside, bound, by_tool_call, free };
        for (position, Approval { row, call, .. }) in approvals.iter().enumerate() {
            index.by_id.entry(&row.call_id).or_default().push(position);
            match (gated_call(run, *call), &row.action, tool_call_id(run, *call)) {
                (Some(tool), ..) => index.inside.entry(tool).or_default().push(position),
                (_, Some(action), Some(id)) => {
                    index.bound.entry(action).or_default().push(position);
                    index.by_tool_call.entry((action, id)).or_default().push(position);
                }
                (_, Some(action), None) => {
                    for artifact in [Part::Any, Part::Is(row.artifact_ref.as_deref())] {
                        for destination in [Part::Any, Part::Is(row.destination.as_deref())] {
                            index.free.entry((action, artifact, destination)).or_default().push(position);
                        }
                    }
                }
                (_, None, _) => {}
            }
        }
        index
    }

    /// The approvals that a call uses, and what it did.
    pub fn used_by(&self, tool: &ToolCall) -> Option<(Vec<usize>, Scope<'a>)> {
        let (run, call) = (self.run, self.run.call(tool.call));
        let (request, args) = (run.event(call.begins()), tool.args(run));
        let approval_id = run.call_field(tool.call, "approval_id").or_else(|| args?.get("approval_id"));
        let named = approval_id.and_then(stated).and_then(|id| self.by_id.get(&*id));
        let (inside, action) = (self.inside.get(&tool.call), call.name.as_deref().unwrap_or(""));
        let of_action = self.free.get(&(action, Part::Any, Part::Any));
        named.or(inside).or(of_action).or(self.bound.get(action))?;

        let done = Scope::read(|key| request.field(key), args);
        let used = if let Some(named) = named {
            vec![self.before(named, call).last().copied().unwrap_or(named[0])]
        } else if let Some(inside) = inside {
            // A refusal that was asked again and granted no longer governs the call.
            let ends_granted = inside.last().is_some_and(|&position| self.is_granted(position));
            inside.iter().copied().filter(|&position| !ends_granted || self.is_granted(position)).collect()
        } else {
            let free = || self.latest_fitting(action, &done, call).or(self.before(of_action?, call).last().copied());
            self.bound_to(tool.call, action, &done).or_else(free).into_iter().collect()
        };
        Some((used, done))
    }

    fn is_granted(&self, position: usize) -> bool {
        self.approvals[position].row.decision == Some(Decision::Approved)
    }

    /// An approval of one call says nothing of the tool's other calls, unless one does just what was refused.
    fn bound_to(&self, tool: CallIx, action: &'a str, done: &Scope<'_>) -> Option<usize> {
        let (call, id) = (self.run.call(tool), tool_call_id(self.run, tool));
        let own = id.clone().and_then(|id| self.by_tool_call.get(&(action, id)));
        if let Some(&position) = own.and_then(|own| self.before(own, call).last()) {
            return Some(position);
        }
        let earlier = self.before(self.bound.get(action)?, call);
        let is_refused = |position: usize| self.approvals[position].row.decision == Some(Decision::Denied);
        match self.last_that_fits(earlier, done) {
            Some(position) => (id.is_none() || done.args.is_some() && is_refused(position)).then_some(position),
            None => earlier.last().copied().filter(|_| id.is_none()),
        }
    }

    fn last_that_fits(&self, positions: &[usize], done: &Scope<'_>) -> Option<usize> {
        positions
            .iter()
            .rev()
            .take(RECENT)
            .copied()
            .find(|&position| self.scopes[position].differences(done).is_empty())
    }

    fn latest_fitting(&self, action: &str, done: &Scope<'_>, call: &Call) -> Option<usize> {
        let fitting =
            |value| if let Some(value) = value { [Part::Is(Some(value)), Part::Is(None)] } else { [Part::Any; 2] };
        let (artifact, destination) = (done.artifact_ref(), done.destination.as_deref());
        let keys =
            fitting(artifact.as_deref()).into_iter().flat_map(|it| fitting(destination).map(|to| (action, it, to)));
        let keys = keys.chain([(action, Part::Any, Part::Any)]);
        keys.filter_map(|key| self.last_that_fits(self.before(self.free.get(&key)?, call), done)).max()
    }

    /// Those of these that were requested before the call ended.
    fn before<'p>(&self, positions: &'p [usize], call: &Call) -> &'p [usize] {
        let requested = positions.partition_point(|&position| {
            let approval = self.run.call(self.approvals[position].call);
            (approval.started_at, approval.begins()) < (call.ended_at, call.ends())
        });
        &positions[..requested]
    }
}

fn tool_call_id(run: &Run, call: CallIx) -> Option<String> {
    run.call_field(call, "tool_call_id")?.as_text().map(String::from)
}
