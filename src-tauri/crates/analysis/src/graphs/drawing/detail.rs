//! The visits of one node, and what crossed one edge.

use std::ops::Range;

use foldhash::HashMap;
use rastro_model::graph::{
    Breach, ContractTerm, Crossing, Edge, EdgeDetail, EdgeState, Leak, NodeIx, NodeVisit, Passage, StateLine,
};
use rastro_model::{CallIx, Json, Run};

use crate::graphs::contract::{self, pointer_to};

const PASSAGES_SHOWN: usize = 12;
const MAX_LINES: usize = 200;
const MAX_VALUE_CHARS: usize = 400;
/// A list or object up to this long stays on one line.
const INLINE_BYTES: usize = 48;

fn place_named(run: &Run, name: &str) -> Option<NodeIx> {
    run.overlay.places.iter().position(|place| place.name == name).map(|place| place as NodeIx)
}

/// The node whose visit is this call, or the nearest call around it.
pub fn node_of_call(run: &Run, call: CallIx) -> Option<&str> {
    let first = ((call as usize) < run.calls.len()).then_some(call);
    let distance: HashMap<CallIx, usize> =
        std::iter::successors(first, |&call| run.call(call).parent).zip(0..).collect();
    let around = run.overlay.visits.iter().filter_map(|visit| Some((distance.get(&visit.call)?, visit.node)));
    around.min().map(|(_, node)| run.overlay.name(node))
}

/// The visits of a node whose positions, from 0, are in `page`.
pub fn node_visits(run: &Run, node: &str, page: Range<usize>) -> Vec<NodeVisit> {
    let visits = place_named(run, node).map_or(&[][..], |place| run.overlay.visits_of.get(place));
    let row = |(number, &visit)| {
        let index = run.overlay.visit(visit).call;
        let call = run.call(index);
        NodeVisit {
            number,
            call: index,
            status: call.status.into(),
            is_empty: call.end.and_then(|event| run.event(event).output).is_some_and(|output| output.is_empty),
            duration_ms: run.row.duration_ms.map(|_| call.duration_ms()),
            cost_usd: call.spend.cost_usd,
            unpriced_calls: call.spend.unpriced_calls,
        }
    };
    (1..).zip(visits).skip(page.start).take(page.len()).map(row).collect()
}

/// The passage of that number or, without one, the latest that broke the edge's contract, else the latest.
pub fn edge_detail(run: &Run, from: &str, to: &str, number: Option<u32>) -> EdgeDetail {
    let overlay = &run.overlay;
    let ends = (place_named(run, from), place_named(run, to));
    let is_this = |&link: &u32| ends == (Some(overlay.link(link).from), Some(overlay.link(link).to));
    let declared = (0..overlay.links.len() as u32).filter(is_this).filter_map(|link| overlay.declared_edge(link));
    let edge = declared.into_iter().find(|edge| edge.has_contract());
    let crossings: Vec<&Crossing> = overlay.crossings.iter().filter(|crossing| is_this(&crossing.link)).collect();
    let state = |index: usize| contract::state_of(run, crossings[index]);
    let breach =
        |index| edge.zip(state(index)).map(|(edge, (state, _))| contract::check(edge, state)).unwrap_or_default();
    let passage = |index: usize| {
        let (crossing, breach) = (crossings[index], breach(index));
        let call = crossing.receiver.map(|visit| overlay.visit(visit).call);
        let event = state(index).map(|(_, event)| event).or(crossing.event).or_else(|| run.call(call?).start);
        Passage {
            number: index as u32 + 1,
            at_ms: event.zip(run.row.started_at).map(|(event, zero)| run.event(event).at.millis_since(zero)),
            event,
            call,
            leaks: breach.leaks.len() as u32,
            is_invalid: !breach.problems.is_empty(),
        }
    };
    let Some(last) = crossings.len().checked_sub(1) else {
        return EdgeDetail { contract: terms(edge, None), passages: Vec::new(), shown: None };
    };
    let index = match number {
        Some(number) => (number as usize).saturating_sub(1).min(last),
        None => (0..=last).rfind(|&index| breach(index) != Breach::default()).unwrap_or(last),
    };
    let first = index.saturating_sub(PASSAGES_SHOWN / 2).min(crossings.len().saturating_sub(PASSAGES_SHOWN));
    let (shown, Breach { leaks, mut problems }) = (state(index), breach(index));
    problems.truncate(PASSAGES_SHOWN);
    let mut lines = Lines { leaks: &leaks, lines: Vec::new() };
    shown.into_iter().for_each(|(state, _)| lines.add_members(state, "", 0));
    EdgeDetail {
        contract: terms(edge, shown.map(|(state, _)| (state, &leaks[..]))),
        passages: (first..=last).take(PASSAGES_SHOWN).map(passage).collect(),
        shown: Some(EdgeState {
            passage: passage(index),
            is_input: shown.is_some_and(|(_, event)| Some(event) != crossings[index].event),
            lines: lines.lines,
            problems,
        }),
    }
}

fn terms(edge: Option<&Edge>, state: Option<(Json<'_>, &[Leak])>) -> Vec<ContractTerm> {
    let Some(edge) = edge else { return Vec::new() };
    let required = edge.schema.as_ref().and_then(|schema| schema.source.get("required")?.as_array());
    let required = required.into_iter().flatten().filter_map(|field| field.as_str()).map(|field| ContractTerm {
        field: field.into(),
        is_required: true,
        is_present: state.map(|(state, _)| state.entries().any(|(key, _)| key == field)),
    });
    let forbidden = edge.forbidden.iter().map(|field| ContractTerm {
        field: field.clone(),
        is_required: false,
        is_present: state.map(|(_, leaks)| leaks.iter().any(|leak| leak.field == *field)),
    });
    required.chain(forbidden).take(MAX_LINES).collect()
}

/// A state as lines. Past the limit, only the way to each leak is still shown.
struct Lines<'a> {
    leaks: &'a [Leak],
    lines: Vec<StateLine>,
}

impl Lines<'_> {
    fn add_members(&mut self, value: Json<'_>, pointer: &str, depth: u32) {
        let items = value.items().enumerate().map(|(index, item)| (index.to_string().into(), item));
        let mut members = value.entries().chain(items).peekable();
        if members.peek().is_none() {
            return self.lines.push(StateLine { depth, key: None, value: Some(cut(value)), is_leak: false });
        }
        let mut left_out = 0;
        for (key, inner) in members {
            let pointer = pointer_to(pointer, &key);
            let below = || self.leaks.iter().take(MAX_LINES).filter_map(|leak| leak.pointer.strip_prefix(&pointer));
            let (is_leak, holds_leak) = (below().any(str::is_empty), below().any(|rest| rest.starts_with('/')));
            if self.lines.len() >= if is_leak || holds_leak { 2 * MAX_LINES } else { MAX_LINES } {
                left_out += 1;
                continue;
            }
            let is_long = (inner.is_object() || inner.is_array()) && inner.raw().len() > INLINE_BYTES;
            let opens = !is_leak && (holds_leak || is_long);
            let key = Some(key.chars().take(MAX_VALUE_CHARS).collect());
            self.lines.push(StateLine { depth, key, value: (!opens).then(|| cut(inner)), is_leak });
            if opens {
                self.add_members(inner, &pointer, depth + 1);
            }
        }
        if left_out > 0 {
            self.lines
                .push(StateLine { depth, key: None, value: Some(format!("… {left_out} more")), is_leak: false });
        }
    }
}

fn cut(value: Json<'_>) -> String {
    let text = value.as_str().map_or(value.raw().into(), |text| std::borrow::Cow::from(format!("\"{text}\"")));
    text.char_indices().nth(MAX_VALUE_CHARS).map_or(text.to_string(), |(end, _)| format!("{}…", &text[..end]))
}
