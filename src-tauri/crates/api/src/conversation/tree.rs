//! One run's conversation as a tree, in reading order. It holds no text, so it is cheap to build again as a run grows.

use std::collections::HashMap;
use std::sync::Arc;

use rastro_analysis::{Point, call_summary, last_checks};
use rastro_engine::OpenRun;
use rastro_model::id::Ids;
use rastro_model::{CallIx, CallKind, CallStatus, Check, CheckResult, EventIx, EventType, Run, Severity, Turn};

/// Deeper sub-agents are left to the timeline.
const MOST_DEPTH: u8 = 8;

#[derive(Clone, Debug)]
pub(super) enum Item {
    /// By its number.
    Turn(u32),
    /// A model's words, a run's answer, or what a sub-agent was asked.
    Words(EventIx, Voice),
    /// Its children are the steps between two messages.
    Work(CallIx),
    /// A call and its repeats. Its children are a sub-agent's conversation.
    Step(Vec<CallIx>),
    Reasoning(EventIx),
    Point(EventIx, Point),
    /// By its index among the run's findings.
    Finding(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, ts_rs::TS)]
#[serde(rename_all = "snake_case")]
pub enum Voice {
    /// Said on the way.
    Remark,
    Answer,
    /// A sub-agent's task.
    Task,
}

pub(super) struct Node {
    pub item: Item,
    /// How many of the nodes after it lie beneath it.
    pub beneath: usize,
    pub parent: Option<usize>,
    /// How many sub-agents it lies in.
    pub depth: u8,
    /// It holds the check that its turn left failing.
    pub is_urgent: bool,
}

pub(super) struct Tree {
    pub run: Arc<OpenRun>,
    pub nodes: Vec<Node>,
}

/// What happened, with the event at which it did.
type Moments = Vec<(EventIx, Item)>;

impl Tree {
    pub fn new(run: Arc<OpenRun>) -> Self {
        let (mut of_turns, mut of_calls) = moments(&run);
        let mut tree = Self { run: run.clone(), nodes: Vec::new() };
        for (turn, moments) in run.turns.iter().zip(&mut of_turns) {
            let node = tree.open(Item::Turn(turn.number), None, 0);
            tree.add_all(std::mem::take(moments), node, 0, &mut of_calls);
            tree.close(node);
            tree.mark_failing_checks(turn, node);
        }
        tree
    }

    fn open(&mut self, item: Item, parent: Option<usize>, depth: u8) -> usize {
        self.nodes.push(Node { item, beneath: 0, parent, depth, is_urgent: false });
        self.nodes.len() - 1
    }

    fn close(&mut self, node: usize) {
        self.nodes[node].beneath = self.nodes.len() - node - 1;
    }

    fn add_all(&mut self, mut moments: Moments, parent: usize, depth: u8, of_calls: &mut HashMap<CallIx, Moments>) {
        moments.sort_by_key(|&(event, _)| event);
        let items = merge_repeats(&self.run, moments, of_calls);
        let is_work = |item: &Item| matches!(item, Item::Step(_) | Item::Reasoning(_));
        for stretch in items.chunk_by(|a, b| is_work(a) && is_work(b)) {
            let mut calls = stretch.iter().flat_map(Item::calls).copied();
            let first_tool = calls.find(|&call| self.run.call(call).kind == CallKind::Tool);
            // One step is one line already.
            let work = first_tool.filter(|_| stretch.iter().filter(|item| !item.calls().is_empty()).count() > 1);
            let work = work.map(|first| self.open(Item::Work(first), Some(parent), depth));
            for item in stretch {
                let node = self.open(item.clone(), Some(work.unwrap_or(parent)), depth);
                let inside = item.calls().first().and_then(|call| of_calls.remove(call));
                if let Some(inside) = inside.filter(|_| depth < MOST_DEPTH) {
                    self.add_all(inside, node, depth + 1, of_calls);
                    self.close(node);
                }
            }
            work.into_iter().for_each(|work| self.close(work));
        }
    }

    fn mark_failing_checks(&mut self, turn: &Turn, node: usize) {
        let last = last_checks(&self.run, &checks_in(&self.run, turn));
        for check in last.iter().filter(|check| check.result == CheckResult::Failed) {
            let step = (node..self.nodes.len()).find(|&step| self.nodes[step].item.calls().contains(&check.call));
            if let Some(parent) = step.and_then(|step| self.nodes[step].parent) {
                self.nodes[parent].is_urgent = true;
            }
        }
    }

    /// The nearest first.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[node].parent, |&parent| self.nodes[parent].parent)
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = &Node> {
        let beneath = &self.nodes[node + 1..][..self.nodes[node].beneath];
        beneath.iter().filter(move |child| child.parent == Some(node))
    }

    /// What names a node within its run, and stays as the run grows.
    pub fn id(&self, node: usize) -> (char, u64) {
        match &self.nodes[node].item {
            Item::Turn(number) => ('t', (*number).into()),
            Item::Words(event, _) => ('m', self.run.event_id(*event).0),
            Item::Work(call) => ('w', self.run.call_id(*call).0),
            Item::Step(calls) => ('s', self.run.call_id(calls[0]).0),
            Item::Reasoning(event) => ('r', self.run.event_id(*event).0),
            Item::Point(event, _) => ('p', self.run.event_id(*event).0),
            Item::Finding(index) => ('f', (*index).into()),
        }
    }

    pub fn key(&self, node: usize) -> String {
        let (kind, id) = self.id(node);
        format!("{kind}{id}:{}", self.run.row.run_id)
    }
}

impl Item {
    pub fn calls(&self) -> &[CallIx] {
        if let Self::Step(calls) = self { calls } else { &[] }
    }
}

pub(super) fn checks_in(run: &Run, turn: &Turn) -> Vec<Check> {
    // A turn's calls may come after the next turn's, but never before its own start.
    let start = run.event(turn.events.start).at;
    let from = run.checks.partition_point(|check| run.call(check.call).started_at < start);
    let is_near = |check: &&Check| run.call(check.call).begins() < turn.events.end || run.is_delegated(check.call);
    let is_own = |check: &&Check| run.turn_of(check.call).is_some_and(|own| own.number == turn.number);
    run.checks[from..].iter().take_while(is_near).filter(is_own).cloned().collect()
}

/// Those of each turn, and those of the sub-agents inside each call.
fn moments(run: &Run) -> (Vec<Moments>, HashMap<CallIx, Moments>) {
    let mut of_turns = vec![Moments::new(); run.turns.len()];
    let mut of_calls = HashMap::<CallIx, Moments>::new();
    let mut hosts: Vec<Option<CallIx>> = vec![None; run.calls.len()];
    let is_step = |call: CallIx| match run.call(call).kind {
        CallKind::Tool => true,
        // The tool that started an agent stands for it.
        CallKind::Agent => run.is_delegated(call) && !is_in_tool(run, call),
        CallKind::Approval | CallKind::Auth => !is_in_tool(run, call),
        CallKind::Model => run.call(call).status == CallStatus::Failed,
        _ => false,
    };
    for &index in &run.tree {
        let call = run.call(index);
        let host = call.parent.filter(|_| run.is_delegated(index));
        hosts[index as usize] = host.and_then(|it| if is_step(it) { Some(it) } else { hosts[it as usize] });
        let Some(turn) = run.turn_of(index) else { continue };
        let moments = match hosts[index as usize] {
            Some(host) => of_calls.entry(host).or_default(),
            None => &mut of_turns[turn.number as usize - 1],
        };
        let has_words = |event: &EventIx| run.event(*event).said().is_some();
        if is_step(index) {
            moments.push((call.begins(), Item::Step(vec![index])));
        } else if let (CallKind::Model, Some(reply)) = (call.kind, call.end) {
            // A transcript's reply may end after the first tool that it asks for has begun.
            let at = call.begins();
            let reasons = run.event(reply).speech().is_some_and(|speech| speech.has_reasoning);
            moments.extend(reasons.then_some((at, Item::Reasoning(reply))));
            let voice = if turn.answer == Some(reply) && turn.concluded { Voice::Answer } else { Voice::Remark };
            moments.extend(has_words(&reply).then_some((at, Item::Words(reply, voice))));
        }
        if call.kind == CallKind::Agent && run.is_delegated(index) {
            let host = if is_step(index) { Some(index) } else { hosts[index as usize] };
            if let Some((host, task)) = host.zip(call.start.filter(has_words)) {
                of_calls.entry(host).or_default().push((0, Item::Words(task, Voice::Task)));
            }
        }
    }
    for (index, event) in (0..).zip(&run.events) {
        let item = match Point::of(run, index) {
            Some(point) => Item::Point(index, point),
            None if event.event_type == EventType::RunFinished => Item::Words(index, Voice::Answer),
            None => continue,
        };
        let is_shown = |turn: &&Turn| matches!(item, Item::Point(..)) || turn.answer == Some(index);
        if let Some(turn) = run.turn_at(index).filter(is_shown) {
            of_turns[turn.number as usize - 1].push((index, item));
        }
    }
    for (index, finding) in (0..).zip(&run.findings).filter(|(_, finding)| finding.severity != Severity::Info) {
        if let Some(turn) = turn_of_finding(run, finding) {
            of_turns[turn.number as usize - 1].push((EventIx::MAX, Item::Finding(index)));
        }
    }
    (of_turns, of_calls)
}

pub(super) fn turn_of_finding<'a>(run: &'a Run, finding: &rastro_model::Finding) -> Option<&'a Turn> {
    let named = finding.names.get("turn").and_then(|turn| run.turn(turn.as_u64()?.try_into().ok()?));
    named.or_else(|| run.turn_of(finding.call?))
}

fn is_in_tool(run: &Run, call: CallIx) -> bool {
    run.call(call).parent.is_some_and(|parent| run.call(parent).kind == CallKind::Tool)
}

/// Calls in a row with one name, summary and outcome become one step.
fn merge_repeats(run: &Run, moments: Moments, of_calls: &HashMap<CallIx, Moments>) -> Vec<Item> {
    let look = |index: CallIx| {
        let call = run.call(index);
        (&call.name, call.status, call.went_wrong, run.check_of(index).map(|check| check.result))
    };
    let repeats = |a: CallIx, b: CallIx| {
        look(a) == look(b)
            && !of_calls.contains_key(&a)
            && !of_calls.contains_key(&b)
            && call_summary(run, a) == call_summary(run, b)
    };
    let mut items: Vec<Item> = Vec::new();
    for (_, item) in moments {
        match (items.last_mut(), &item) {
            (Some(Item::Step(calls)), Item::Step(next)) if repeats(calls[0], next[0]) => calls.push(next[0]),
            _ => items.push(item),
        }
    }
    items
}
