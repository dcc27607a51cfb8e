//! The runs of a session side by side, and which of their nodes are shown.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use rastro_analysis::Point;
use rastro_engine::{Engine, Job, Result};
use rastro_model::filter::Filter;
use rastro_model::{RunId, RunRow};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::tree::{Item, Tree, Voice};

/// On each side of the open run, no more than so many runs and events are loaded.
const MOST_RUNS: usize = 25;
const MOST_EVENTS: u64 = 100_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "ConversationLevel")]
pub enum Level {
    /// Each prompt with its answer.
    Answers,
    /// Every message, with the work between them folded.
    #[default]
    Steps,
    /// Everything unfolded.
    All,
}

/// Which rows of a session's conversation are shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ConversationScope {
    pub run_id: RunId,
    pub level: Level,
    /// At the level of steps, the run's turns before this one are folded.
    pub first_open_turn: u32,
    /// The keys of the rows that are folded or unfolded against the level.
    pub toggled: Vec<String>,
}

pub(crate) struct Session {
    pub(super) trees: Vec<Arc<Tree>>,
    /// The position of the run that was asked for.
    pub(super) own: usize,
    /// Before and after them: how many runs were left out, and the nearest of those.
    pub(super) left_out: [Option<(usize, RunId)>; 2],
    revision: u64,
    shown: Mutex<Option<(ConversationScope, Arc<[Shown]>)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shown {
    pub tree: usize,
    pub node: usize,
    pub is_open: bool,
}

/// The session that was read last.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<Option<Arc<Session>>>);

impl Sessions {
    pub fn get(&self, engine: &Engine, run_id: &RunId, job: &Job) -> Result<Arc<Session>> {
        let mut last = self.0.lock();
        let revision = engine.revision();
        let is_current = |it: &&Arc<Session>| it.revision == revision && it.trees[it.own].run.row.run_id == **run_id;
        if let Some(session) = last.as_ref().filter(is_current) {
            return Ok(session.clone());
        }
        let known = last.as_ref().map_or(&[][..], |session| &session.trees);
        let session = Session::load(engine, run_id, known, revision, job)?;
        Ok(last.insert(Arc::new(session)).clone())
    }

    pub fn clear(&self) {
        self.0.lock().take();
    }
}

impl Session {
    fn load(engine: &Engine, run_id: &RunId, known: &[Arc<Tree>], revision: u64, job: &Job) -> Result<Self> {
        let run = engine.open_run(run_id, job)?;
        let mut rows = Vec::new();
        if let Some(session_id) = &run.row.session_id {
            rows = engine.runs(&Filter::parse(&format!("session_id:{}", Filter::quote(session_id)))?, job)?;
            rows.retain(|row| row.session_id == run.row.session_id);
        }
        let (before, after) = match rows.iter().position(|row| row.run_id == **run_id) {
            Some(own) => (&rows[..own], &rows[own + 1..]),
            None => (&[][..], &[][..]),
        };
        let (far_before, before) = before.split_at(before.len() - affordable(before.iter().rev()));
        let (after, far_after) = after.split_at(affordable(after.iter()));
        let neighbour = |row: &Arc<RunRow>| match known.iter().find(|tree| tree.run.row == **row) {
            Some(tree) => Ok(tree.clone()),
            None => Ok(Arc::new(Tree::new(engine.open_run(&row.run_id, job)?))),
        };
        let own = known.iter().find(|tree| Arc::ptr_eq(&tree.run, &run)).cloned();
        let own = own.unwrap_or_else(|| Arc::new(Tree::new(run)));
        let trees = before.iter().map(neighbour).chain([Ok(own)]).chain(after.iter().map(neighbour));
        let left_out = |count, nearest: Option<&Arc<RunRow>>| Some((count, nearest?.run_id.as_str().into()));
        Ok(Self {
            trees: trees.collect::<Result<_>>()?,
            own: before.len(),
            left_out: [left_out(far_before.len(), far_before.last()), left_out(far_after.len(), far_after.first())],
            revision,
            shown: Mutex::default(),
        })
    }

    pub(super) fn shown(&self, scope: &ConversationScope) -> Arc<[Shown]> {
        let mut last = self.shown.lock();
        if let Some((_, shown)) = last.as_ref().filter(|(known, _)| known == scope) {
            return shown.clone();
        }
        let toggled: HashSet<_> = scope.toggled.iter().filter_map(|key| parse_key(key)).collect();
        let mut shown = Vec::new();
        for (position, tree) in self.trees.iter().enumerate() {
            let mut node = 0;
            while node < tree.nodes.len() {
                let is_shown = is_on_level(tree, node, scope.level);
                let is_toggled = !toggled.is_empty() && toggled.contains(&(tree.id(node), &*tree.run.row.run_id));
                let is_open = is_shown && self.opens_by_itself(position, node, scope) != is_toggled;
                shown.extend(is_shown.then_some(Shown { tree: position, node, is_open }));
                node += if is_open { 1 } else { 1 + tree.nodes[node].beneath };
            }
        }
        last.insert((scope.clone(), shown.into())).1.clone()
    }

    pub(super) fn opens_by_itself(&self, tree: usize, node: usize, scope: &ConversationScope) -> bool {
        let node = &self.trees[tree].nodes[node];
        match (&node.item, scope.level) {
            (_, Level::All) | (Item::Turn(_), Level::Answers) => true,
            (Item::Turn(number), _) if tree == self.own => *number >= scope.first_open_turn,
            (Item::Turn(_), _) => self.trees[tree].run.turns.len() == 1,
            _ => node.is_urgent,
        }
    }

    /// The tree and the node that a key names.
    pub(super) fn find_key(&self, key: &str) -> Option<(usize, usize)> {
        let (id, run_id) = parse_key(key)?;
        let position = self.trees.iter().position(|tree| tree.run.row.run_id == run_id)?;
        let tree = &self.trees[position];
        Some((position, (0..tree.nodes.len()).find(|&node| tree.id(node) == id)?))
    }
}

pub(super) fn is_on_level(tree: &Tree, node: usize, level: Level) -> bool {
    level != Level::Answers
        || match tree.nodes[node].item {
            Item::Turn(_) | Item::Finding(_) | Item::Words(_, Voice::Answer) => true,
            Item::Point(_, point) => point != Point::Compacted,
            _ => false,
        }
}

/// How many of these runs may be loaded.
fn affordable<'a>(rows: impl Iterator<Item = &'a Arc<RunRow>>) -> usize {
    let totals = rows.take(MOST_RUNS).scan(0, |events, row| {
        *events += row.events;
        Some(*events)
    });
    totals.take_while(|&events| events <= MOST_EVENTS).count()
}

fn parse_key(key: &str) -> Option<((char, u64), &str)> {
    let (id, run_id) = key.split_once(':')?;
    Some(((id.chars().next()?, id.get(1..)?.parse().ok()?), run_id))
}
