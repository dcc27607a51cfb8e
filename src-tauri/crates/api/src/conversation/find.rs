//! Searching a conversation, and unfolding it to a row.

use rastro_engine::{Job, Result};
use rastro_model::filter::Filter;
use rastro_model::fold::fold;
use rastro_model::{CallId, EventIx};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::rows::whole_text;
use super::session::{ConversationScope, Level, Session, is_on_level};
use super::tree::{Item, Tree};

const MOST_MATCHES: usize = 2000;

#[derive(Debug, Default, Serialize, TS)]
pub struct ConversationMatches {
    pub count: usize,
    /// The keys of the first of the rows that hold the text, in reading order.
    pub keys: Vec<String>,
}

/// Something to show. All but a key are of the scope's own run.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ConversationTarget {
    Key(String),
    Call(CallId),
    Finding(u32),
    Turn(u32),
    /// The turn after, or before, the row with this key.
    NextTurn(String),
    PreviousTurn(String),
}

/// A row, under the scope in which it is shown.
#[derive(Debug, Serialize, TS)]
pub struct ConversationPlace {
    pub scope: ConversationScope,
    pub row: usize,
    pub key: String,
}

impl Session {
    pub(crate) fn find(&self, text: &str, job: &Job) -> Result<ConversationMatches> {
        let mut matches = ConversationMatches::default();
        let (needle, filter) = (fold(text), Filter::parse(&Filter::quote(text))?);
        let holds = |text: &str| fold(text).contains(&*needle);
        for tree in &self.trees {
            let run = &*tree.run;
            let matching = run.matching_events(&filter, job)?;
            // An event also holds history and arguments, which are not this row's.
            let says = |event: EventIx| matching[event as usize] && run.event(event).said().is_some_and(holds);
            for (index, node) in tree.nodes.iter().enumerate() {
                let is_match = match &node.item {
                    Item::Turn(number) => run.turn(*number).and_then(|turn| turn.prompt).is_some_and(says),
                    Item::Words(event, _) | Item::Point(event, _) => says(*event),
                    Item::Reasoning(event) => matching[*event as usize] && holds(&whole_text(run, *event, true)?),
                    Item::Step(calls) => {
                        calls.iter().flat_map(|&it| run.events_of(it)).any(|&it| matching[it as usize])
                    }
                    Item::Finding(index) => holds(&run.findings[*index as usize].message),
                    Item::Work(_) => false,
                };
                matches.count += usize::from(is_match);
                if is_match && matches.keys.len() < MOST_MATCHES {
                    matches.keys.push(tree.key(index));
                }
            }
        }
        Ok(matches)
    }

    /// `unfolds` opens the row itself too. Nothing if the conversation has no such row.
    pub(crate) fn reveal(
        &self,
        mut scope: ConversationScope,
        target: &ConversationTarget,
        unfolds: bool,
    ) -> Option<ConversationPlace> {
        let (position, node) = self.locate(target)?;
        let tree = &self.trees[position];
        if tree.ancestors(node).chain([node]).any(|node| !is_on_level(tree, node, scope.level)) {
            (scope.level, scope.toggled) = (Level::Steps, Vec::new());
        }
        let is_text = matches!(tree.nodes[node].item, Item::Turn(_) | Item::Reasoning(_));
        for folder in tree.ancestors(node).chain((unfolds && is_text).then_some(node)) {
            let key = tree.key(folder);
            scope.toggled.retain(|toggled| *toggled != key);
            if !self.opens_by_itself(position, folder, &scope) {
                scope.toggled.push(key);
            }
        }
        let row = self.shown(&scope).binary_search_by_key(&(position, node), |it| (it.tree, it.node)).ok()?;
        Some(ConversationPlace { scope, row, key: tree.key(node) })
    }

    fn locate(&self, target: &ConversationTarget) -> Option<(usize, usize)> {
        let tree = &self.trees[self.own];
        let own = |is_wanted: &dyn Fn(&Item) -> bool| tree.nodes.iter().position(|node| is_wanted(&node.item));
        let turns = || self.trees.iter().enumerate().flat_map(|(at, tree)| turns_of(tree).map(move |node| (at, node)));
        let node = match *target {
            ConversationTarget::Key(ref key) => return self.find_key(key),
            ConversationTarget::NextTurn(ref key) => {
                return self.find_key(key).and_then(|at| turns().find(|&it| it > at));
            }
            ConversationTarget::PreviousTurn(ref key) => {
                return self.find_key(key).and_then(|at| turns().take_while(|&it| it < at).last());
            }
            ConversationTarget::Turn(wanted) => own(&|item| matches!(item, Item::Turn(number) if *number == wanted)),
            ConversationTarget::Finding(wanted) => own(&|item| matches!(item, Item::Finding(it) if *it == wanted)),
            ConversationTarget::Call(call) => {
                let call = tree.run.call_index(call).ok()?;
                let reply = tree.run.call(call).end;
                let shows = |call| own(&|item| item.calls().contains(&call));
                let turn = tree.run.turn_of(call).map(|turn| turn.number);
                shows(call)
                    .or_else(|| own(&|item| matches!(item, Item::Words(event, _) if Some(*event) == reply)))
                    .or_else(|| shows(tree.run.call(call).parent?))
                    .or_else(|| own(&|item| matches!(item, Item::Turn(number) if Some(*number) == turn)))
            }
        };
        Some((self.own, node?))
    }
}

fn turns_of(tree: &Tree) -> impl Iterator<Item = usize> {
    let next = |&node: &usize| Some(node + 1 + tree.nodes.get(node)?.beneath);
    std::iter::successors(Some(0), next).take_while(|&node| node < tree.nodes.len())
}
