//! An analysed run in the form that the library stores.

use std::path::Path;

use foldhash::HashMap;
use rastro_analysis::columns;
use rastro_model::{
    ArtifactState, CallIx, CallKind, CallStatus, EventIx, EventType, Finding, FindingRow, Phase, Timestamp, Turn,
};
use rastro_store::{CacheEntry, CacheKind, CallNames, Derived, MissingArtifacts, StoredCall, StoredRow};
use rayon::prelude::*;
use serde::Serialize;

use super::{Analysed, meta_at};
use crate::{Result, to_json};

/// A long run's calls are packed in parts of this many, which queries read side by side.
const CALLS_IN_A_PART: usize = 4096;

impl Analysed {
    pub fn found_artifacts(&self) -> Result<Option<rastro_store::FoundArtifacts>> {
        let all = self.found.iter().map(|(claim, found)| (claim.as_str(), found));
        let found: Vec<_> = all.filter(|(_, found)| **found != rastro_model::FoundBytes::MISSING).collect();
        Ok(rastro_store::FoundArtifacts::pack(&found)?)
    }

    /// `places` is the place of the run's next event.
    pub fn pack(mut self, places: u32) -> Result<Derived> {
        let run = &self.run;
        let mut cached = Vec::new();
        let mut cache = |kind, rows: Vec<StoredRow>| -> Result<()> {
            cached.extend(pack_any(kind, &rows)?);
            Ok(())
        };
        cache(
            CacheKind::Approvals,
            run.approvals.iter().map(|it| row(run.call(it.call).started_at, &it.row)).collect(),
        )?;
        cache(CacheKind::Artifacts, run.artifacts.iter().map(|it| row(run.event(it.event).at, &it.row)).collect())?;
        cache(CacheKind::Nodes, run.overlay.nodes.iter().map(|node| row(run.events[0].at, node)).collect())?;
        cache(CacheKind::Findings, run.findings.iter().map(|finding| self.finding_row(finding)).collect())?;
        cache(CacheKind::Turns, run.turns.iter().map(|turn| self.turn_row(turn)).collect())?;
        let changes = (0..)
            .zip(&run.changes)
            .map(|(index, change)| row(run.call(change.call).started_at, &columns::CHANGES.computed(run, index)));
        cache(CacheKind::Changes, changes.collect())?;

        let names = self.call_names();
        cached.extend(pack_any(CacheKind::Names, Some(names).filter(|names| !names.places.is_empty()).as_slice())?);
        let hashes: Vec<_> = run.artifacts.iter().filter_map(|artifact| artifact.found.hash.as_ref()).collect();
        cached.extend(pack_any(CacheKind::Hashes, &hashes)?);
        cached.extend(pack_any(CacheKind::GraphFiles, &self.graph_files)?);

        let lack = |artifact: &rastro_model::Artifact| match (artifact.row.state, &artifact.row.path) {
            (ArtifactState::Verified | ArtifactState::Corrupt, _) => MissingArtifacts::Nothing,
            (_, Some(_)) => MissingArtifacts::KnownByPath,
            (_, None) => MissingArtifacts::KnownByHash,
        };
        let unfound = run.artifacts.iter().map(lack).max().unwrap_or(MissingArtifacts::Nothing);

        // A long run takes the most memory now, so what its calls' rows do not need makes room for them.
        self.metas = Vec::new();
        (self.run.artifacts, self.run.overlay, self.run.call_of) = Default::default();
        cached.extend(self.cached_calls()?);
        Ok(Derived {
            places,
            options: to_json(&self.options),
            graph: self.graph.as_ref().map(|kept| (kept.hash, kept.text.clone())),
            unfound,
            row: to_json(&self.run.row),
            shelves: cached,
            sources: self.files.keys().copied().collect(),
        })
    }

    fn cached_calls(&self) -> Result<Vec<CacheEntry>> {
        let mut alike = std::collections::BTreeMap::<(CallKind, CallStatus), Vec<CallIx>>::new();
        for (index, call) in (0..).zip(&self.run.calls) {
            alike.entry((call.kind, call.status)).or_default().push(index);
        }
        let stored = |&index: &CallIx| StoredCall {
            index,
            row: rastro_analysis::call_row(&self.run, index),
            computed: to_json(&columns::CALLS.computed_values(&self.run, index).collect::<Vec<_>>()),
            places: self.places(self.run.events_of(index)),
        };
        let pack = |(kind, part): (CacheKind, &[CallIx])| Ok(kind.pack(&part.iter().map(stored).collect::<Vec<_>>())?);
        let parts = alike.iter().flat_map(|(&(kind, status), calls)| {
            calls.chunks(CALLS_IN_A_PART).map(move |part| (CacheKind::Calls(kind, status), part))
        });
        if self.run.calls.len() <= CALLS_IN_A_PART {
            return parts.map(pack).collect();
        }
        parts.collect::<Vec<_>>().into_par_iter().map(pack).collect()
    }

    fn places(&self, events: &[EventIx]) -> Vec<u32> {
        events.iter().map(|&event| self.run.event(event).place).collect()
    }

    /// A request to a model may repeat the earlier turns, so a search of this turn passes over it.
    fn turn_row(&self, turn: &Turn) -> StoredRow {
        let events = turn.events.clone().map(|event| self.run.event(event));
        let own = events.filter(|event| event.event_type != EventType::Call(CallKind::Model, Phase::Start));
        StoredRow {
            places: own.map(|event| event.place).collect(),
            ..row(self.run.event(turn.events.start).at, &columns::TURNS.computed(&self.run, turn.number - 1))
        }
    }

    pub fn finding_row(&self, finding: &Finding) -> StoredRow {
        let json = to_json(&FindingRow {
            run_id: self.run.row.run_id.clone(),
            finding: finding.finding.to_owned(),
            severity: finding.severity,
            certainty: finding.certainty,
            message: finding.message.clone(),
            evidence: finding.evidence.iter().map(|&event| self.event_id(event)).collect(),
            names: finding.names.clone(),
        });
        let first = finding.evidence.iter().min().copied().unwrap_or_default();
        StoredRow { at: self.run.event(first).at, json, places: self.places(&finding.evidence) }
    }

    /// Its `event_id`, or else its file's name and line.
    fn event_id(&self, event: EventIx) -> String {
        let event = self.run.event(event);
        event.event_id.as_deref().map(str::to_owned).unwrap_or_else(|| {
            let meta = meta_at(&self.metas, event.place);
            format!("{}:{}", Path::new(&*self.files[&meta.source]).file_name().unwrap_or_default().display(), meta.line)
        })
    }

    pub fn call_names(&self) -> CallNames {
        let mut filled = CallNames::default();
        let mut known = HashMap::default();
        for (event, call) in self.run.events.iter().zip(&self.run.call_of) {
            let Some(call) = call.map(|call| self.run.call(call)) else { continue };
            let (Some(key), Some(name)) = (call.kind.name_key(), &call.name) else { continue };
            let is_own = event.event_type.call_kind() == Some(call.kind);
            if if is_own { event.name.is_some() } else { event.field(key).is_some() } {
                continue;
            }
            let index = *known.entry((key, name)).or_insert_with(|| {
                filled.names.push(serde_json::json!({ key: name }).to_string());
                filled.names.len() as u32 - 1
            });
            filled.places.push((event.place, index));
        }
        filled.places.sort_unstable();
        filled
    }
}

fn row(at: Timestamp, row: &impl Serialize) -> StoredRow {
    StoredRow { at, json: to_json(row), places: Vec::new() }
}

fn pack_any<T: Serialize>(kind: CacheKind, items: &[T]) -> Result<Option<CacheEntry>> {
    Ok((!items.is_empty()).then(|| kind.pack(items)).transpose()?)
}
