//! Several runs of one graph in one drawing.

use foldhash::{HashMap, HashSet};
use rastro_model::graph::{Drawing, GraphBasis, Link, NodeIx, NodeRow, NodeSpread, Overlay, Place, Spread};
use rastro_model::{Run, Text};

use super::Sheet;
use crate::graphs::overlay::{blank, sum};

/// Takes runs one at a time, so that they need not all be in memory.
pub struct Together {
    name: Option<String>,
    runs: u32,
    /// The places and links of all the runs.
    union: Overlay,
    places: HashMap<Text, NodeIx>,
    rows: HashMap<NodeIx, Vec<NodeRow>>,
    /// How often each link was taken, and in how many runs.
    taken: HashMap<Link, (u32, u32)>,
}

impl Together {
    /// For the runs that have the graph of this one, which is not added yet.
    pub fn like(run: &Run) -> Self {
        let mut union = run.overlay.declared.as_ref().map(blank).unwrap_or_default();
        union.basis = run.overlay.basis;
        Self {
            name: run.row.name.clone(),
            runs: 0,
            places: union.places.iter().map(|place| place.name.clone()).zip(0..).collect(),
            rows: HashMap::default(),
            taken: union.links.iter().map(|&link| (link, (0, 0))).collect(),
            union,
        }
    }

    /// Passes over a run of another graph. Where no file declares one, runs of one name have one graph.
    pub fn add(&mut self, run: &Run) {
        let overlay = &run.overlay;
        let has_nodes = |overlay: &Overlay| overlay.basis != GraphBasis::Calls;
        let is_alike = overlay.declared == self.union.declared
            && (overlay.declared.is_some()
                || run.row.name == self.name && has_nodes(overlay) == has_nodes(&self.union));
        if !is_alike {
            return;
        }
        self.runs += 1;
        let place_of: Vec<NodeIx> = overlay.places.iter().map(|place| self.place(place)).collect();
        for (own, &shared) in (0..).zip(&place_of) {
            self.rows.entry(shared).or_default().extend(overlay.row(own).filter(|row| row.visits > 0).cloned());
        }
        let mut seen = HashSet::default();
        for crossing in &overlay.crossings {
            let own = overlay.link(crossing.link);
            let link = Link { from: place_of[own.from as usize], to: place_of[own.to as usize] };
            let (times, runs) = self.taken.entry(link).or_insert_with(|| {
                self.union.links.push(link);
                (0, 0)
            });
            *times += 1;
            *runs += u32::from(seen.insert(link));
        }
    }

    fn place(&mut self, place: &Place) -> NodeIx {
        *self.places.entry(place.name.clone()).or_insert_with(|| {
            self.union.places.push(Place { row: None, ..place.clone() });
            self.union.places.len() as NodeIx - 1
        })
    }

    pub fn draw(self, max_nodes: usize) -> Drawing {
        let mut sheet = Sheet::new(&self.union, max_nodes);
        sheet.drawing.runs = self.runs;
        sheet.drawing.name = sheet.drawing.name.take().or(self.name);
        for (&place, rows) in self.rows.iter().filter(|(_, rows)| !rows.is_empty()) {
            let Some(node) = sheet.node(place) else { continue };
            node.row.visits = rows.iter().map(|row| row.visits).sum();
            node.row.cost_usd = rows.iter().map(|row| row.cost_usd).fold(None, sum);
            node.row.unpriced_calls = rows.iter().map(|row| row.unpriced_calls).sum();
            node.row.alert = rows.iter().filter_map(|row| row.alert).min();
            node.spread = Some(NodeSpread {
                runs: rows.len() as u32,
                alerted_runs: rows.iter().filter(|row| row.alert.is_some()).count() as u32,
                duration_ms: spread(rows, |row| Some(row.duration_ms? as f64)),
                cost_usd: spread(rows, |row| row.cost_usd),
            });
        }
        for (&link, &(times, runs)) in &self.taken {
            if let Some(edge) = sheet.edge(link) {
                (edge.taken, edge.runs) = (times, runs);
            }
        }
        sheet.finish(None)
    }
}

fn spread(rows: &[NodeRow], figure: fn(&NodeRow) -> Option<f64>) -> Option<Spread> {
    let mut known: Vec<(f64, &str)> = rows.iter().filter_map(|row| Some((figure(row)?, &*row.run_id))).collect();
    known.sort_by(|one, other| one.0.total_cmp(&other.0));
    let &(worst, worst_run_id) = known.last()?;
    let median = f64::midpoint(known[(known.len() - 1) / 2].0, known[known.len() / 2].0);
    Some(Spread { median, worst, worst_run_id: worst_run_id.into() })
}
