//! Which rows the timeline shows, given a filter and what is folded. Row 0 is the run itself.

use std::sync::Arc;

use foldhash::HashSet;
use rastro_model::{CallIx, id};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::outline::Outline;
use super::rows::{TimelineRow, call_row, run_row};
use super::{Category, Page, Views, parse};
use crate::Result;
use crate::memo::Same;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, TS)]
pub struct TimelineScope {
    pub run_id: String,
    pub filter: String,
    pub category: Option<Category>,
    /// Whether calls are folded, except those in `toggled`.
    pub folded: bool,
    pub toggled: Vec<CallIx>,
    /// It gives way to a filter, which shows whatever it matches.
    #[serde(default)]
    pub hides_plain_spans: bool,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct TimelinePage {
    pub start: usize,
    pub total: usize,
    pub rows: Vec<TimelineRow>,
    /// How many calls match, if the run is narrowed. When none does, all are shown, unless a category is chosen.
    pub matches: Option<usize>,
}

#[derive(Debug, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
#[ts(export)]
pub enum RowPlace {
    Shown {
        row: usize,
    },
    Folded {
        #[serde(serialize_with = "id::calls")]
        #[ts(as = "id::CallId")]
        under: CallIx,
    },
    FilteredOut,
}

/// By call.
pub(super) struct Matches {
    count: usize,
    narrows: bool,
    matching: Vec<bool>,
    /// The matches and their ancestors.
    kept: Vec<bool>,
}

pub(super) struct Shown {
    outline: Arc<Outline>,
    matches: Option<Arc<Matches>>,
    hides_plain_spans: bool,
    /// Positions in the outline, ascending.
    positions: Vec<u32>,
}

impl Views {
    /// `during` is the time in view, in milliseconds from the run's start. It matters only to rows crowded with marks.
    pub fn timeline(&self, scope: &TimelineScope, page: Page, during: Option<(f64, f64)>) -> Result<TimelinePage> {
        let shown = self.shown(scope)?;
        let outline = &shown.outline;
        let during = during.unwrap_or((0.0, outline.length_ms()));
        let total = shown.positions.len() + 1;
        let range = page.within(total);
        let rows = range.clone().map(|row| match row.checked_sub(1) {
            None => run_row(outline, during),
            Some(place) => {
                let call = outline.order[shown.positions[place] as usize];
                let is_context = shown.narrowing().is_some_and(|matches| !matches.matching[call as usize]);
                let is_folded = outline.beneath[call as usize] > 0 && scope.folded != scope.toggled.contains(&call);
                let turn_at = |place: usize| {
                    outline.run.turn_of(outline.order[shown.positions[place] as usize]).map(|turn| turn.number)
                };
                let is_first = outline.run.turns.len() > 1 && turn_at(place) > place.checked_sub(1).and_then(turn_at);
                let opens_turn = turn_at(place).filter(|_| is_first);
                TimelineRow { is_context, is_folded, opens_turn, ..call_row(outline, call, during) }
            }
        });
        let matches = shown.matches.as_ref().map(|matches| matches.count);
        Ok(TimelinePage { start: range.start, total, rows: rows.collect(), matches })
    }

    pub fn row_of_call(&self, scope: &TimelineScope, call: CallIx) -> Result<RowPlace> {
        let shown = self.shown(scope)?;
        let Some(position) = shown.outline.position.get(call as usize) else { return Ok(RowPlace::FilteredOut) };
        Ok(match shown.positions.binary_search(position) {
            Ok(place) => RowPlace::Shown { row: place + 1 },
            Err(_) if !shown.keeps(call) => RowPlace::FilteredOut,
            // All between a folded call and what it hides is hidden too, so it is the row before.
            Err(place) => RowPlace::Folded { under: shown.outline.order[shown.positions[place - 1] as usize] },
        })
    }

    /// The row of the first call that starts at or after a time, or else the row nearest to it.
    pub fn row_at_time(&self, scope: &TimelineScope, at_ms: f64) -> Result<usize> {
        let Shown { outline, positions, .. } = &*self.shown(scope)?;
        let call = outline.run.calls.partition_point(|call| outline.offset(call.started_at) < at_ms);
        let position = outline.position.get(call).copied().unwrap_or(u32::MAX);
        Ok(positions.partition_point(|&shown| shown <= position))
    }

    fn shown(&self, scope: &TimelineScope) -> Result<Arc<Shown>> {
        let outline = self.outline(&scope.run_id)?;
        let matches = self.matches(&outline, scope)?;
        self.shown.get((Same(outline.clone()), scope.clone()), || {
            let mut shown = Shown {
                outline: outline.clone(),
                matches,
                hides_plain_spans: scope.hides_plain_spans,
                positions: Vec::new(),
            };
            let toggled: HashSet<CallIx> = scope.toggled.iter().copied().collect();
            let mut position = 0;
            while let Some(&call) = outline.order.get(position as usize) {
                let beneath = outline.beneath[call as usize];
                let is_kept = shown.keeps(call);
                if is_kept {
                    shown.positions.push(position);
                }
                let is_open = is_kept && beneath > 0 && scope.folded == toggled.contains(&call);
                position += if is_open { 1 } else { 1 + beneath };
            }
            Ok(shown)
        })
    }

    fn matches(&self, outline: &Arc<Outline>, scope: &TimelineScope) -> Result<Option<Arc<Matches>>> {
        let job = self.job("timeline", &scope.filter);
        if scope.filter.is_empty() && scope.category.is_none() {
            return Ok(None);
        }
        let key = (Same(outline.clone()), scope.filter.clone(), scope.category);
        let matches = self.matches.get(key, || {
            let mut matching = match scope.filter.as_str() {
                "" => vec![true; outline.order.len()],
                filter => outline.run.matching_calls(&parse(filter)?, &job)?,
            };
            if let Some(category) = scope.category {
                if !matching.contains(&true) {
                    matching.fill(true);
                }
                (0..).zip(&mut matching).for_each(|(call, holds)| *holds = *holds && category.holds(outline, call));
            }
            let mut kept = matching.clone();
            for &call in outline.order.iter().rev() {
                if let Some(parent) = outline.run.call(call).parent {
                    kept[parent as usize] |= kept[call as usize];
                }
            }
            let count = matching.iter().filter(|holds| **holds).count();
            // A filter that is about runs matches no call, and must not empty the timeline.
            Ok(Matches { count, narrows: count > 0 || scope.category.is_some(), matching, kept })
        });
        matches.map(Some)
    }
}

impl Shown {
    fn keeps(&self, call: CallIx) -> bool {
        match self.narrowing() {
            Some(matches) => matches.kept[call as usize],
            None => !(self.hides_plain_spans && self.outline.is_plain[call as usize]),
        }
    }

    fn narrowing(&self) -> Option<&Matches> {
        self.matches.as_deref().filter(|matches| matches.narrows)
    }
}
