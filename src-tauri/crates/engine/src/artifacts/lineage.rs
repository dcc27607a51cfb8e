//! A run's artifacts as versions of one another, and where each stands with those who approve.

use std::collections::HashMap;

use rastro_analysis::artifact_at;
use rastro_model::{
    Approval, ApprovalUse, Artifact, ArtifactRow, ArtifactState, CallIx, EventIx, FoundBytes, Run, StatedStatus, id,
};
use serde::Serialize;
use ts_rs::TS;

use super::hash::digits_of;
use super::standing::{Mention, Standing, standing};

const PAGE: usize = 48;
const MOST_VALIDATIONS: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ShownArtifact {
    pub row: ArtifactRow,
    pub found: FoundBytes,
    /// Its file's name, or that of another version of it.
    pub name: Option<String>,
    /// From 1, if there are other versions.
    pub version: Option<usize>,
    /// What it was derived from, or else the version before it.
    pub previous: Option<String>,
    pub standing: Standing,
    /// The size that the log states, if the real one is another.
    pub misstated_size: Option<(Option<u32>, Option<u32>)>,
    #[serde(serialize_with = "id::events")]
    #[ts(as = "id::EventId")]
    pub event: EventIx,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub call: Option<CallIx>,
    pub made_by: Option<String>,
    /// The latest few.
    pub validations: Vec<ValidationResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ValidationResult {
    pub rule: Option<String>,
    pub passed: bool,
    /// One that was cancelled, or is still pending, has neither passed nor failed.
    pub failed: bool,
    #[serde(serialize_with = "id::events")]
    #[ts(as = "id::EventId")]
    pub event: EventIx,
}

/// The page of a run's artifacts that holds the one shown.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct ArtifactPage {
    pub total: usize,
    /// How many have no bytes to show.
    pub lost: usize,
    pub start: usize,
    pub artifacts: Vec<ShownArtifact>,
    /// The place of the one shown, in this page.
    pub shown: usize,
    /// The references just before and after this page.
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Artifacts are named here by their position in the run's list.
pub(super) struct Lineage<'a> {
    run: &'a Run,
    positions: HashMap<&'a str, usize>,
    /// Versions of one thing, in the order in which they were made.
    families: Vec<Vec<usize>>,
    /// For each artifact, its family and its place there.
    places: Vec<(usize, usize)>,
    standings: Vec<Standing>,
}

impl<'a> Lineage<'a> {
    pub fn of(run: &'a Run) -> Self {
        let positions = run.artifacts.iter().zip(0..).map(|(one, at)| (one.row.artifact_ref.as_str(), at)).collect();
        let standings = vec![Standing::Draft; run.artifacts.len()];
        let mut lineage = Self { run, positions, families: Vec::new(), places: Vec::new(), standings };
        lineage.gather_families();
        lineage.weigh_approvals();
        lineage
    }

    /// A source that was logged later starts no family, so derivation can form no ring.
    fn gather_families(&mut self) {
        let mut by_path = HashMap::new();
        for (at, artifact) in self.run.artifacts.iter().enumerate() {
            let overwritten = artifact.row.path.as_ref().and_then(|path| by_path.insert(path, at));
            let source = self.source(artifact).filter(|source| *source < at).or(overwritten);
            let family = source.map_or(self.families.len(), |source| self.places[source].0);
            self.families.resize(self.families.len().max(family + 1), Vec::new());
            self.places.push((family, self.families[family].len()));
            self.families[family].push(at);
        }
    }

    fn weigh_approvals(&mut self) {
        let mut mentions: HashMap<usize, Vec<Mention<'_>>> = HashMap::new();
        for approval in &self.run.approvals {
            let blank = Mention { row: &approval.row, is_asked: false, is_released: false, is_attempted: false };
            let mut own: HashMap<usize, Mention<'_>> = HashMap::new();
            self.asked(approval).into_iter().for_each(|at| own.entry(at).or_insert(blank).is_asked = true);
            for used in &approval.uses {
                for at in self.passed(used) {
                    let mention = own.entry(at).or_insert(blank);
                    *if used.took_effect { &mut mention.is_released } else { &mut mention.is_attempted } = true;
                }
            }
            own.into_iter().for_each(|(at, mention)| mentions.entry(at).or_default().push(mention));
        }
        mentions.into_iter().for_each(|(at, mentions)| self.standings[at] = standing(&mentions));
    }

    /// The artifacts that an approval's scope names.
    pub fn asked(&self, approval: &Approval) -> Vec<usize> {
        self.named(&approval.row.artifact_refs, approval.row.path.as_deref(), approval.call)
    }

    pub fn passed(&self, used: &ApprovalUse) -> Vec<usize> {
        self.named(&used.artifact_refs, used.path.as_deref(), used.call)
    }

    fn named(&self, references: &[String], path: Option<&str>, call: CallIx) -> Vec<usize> {
        let by_path = path.filter(|_| references.is_empty());
        let there = by_path.and_then(|path| artifact_at(&self.run.artifacts, path, self.run.call(call).begins()));
        let mut found: Vec<_> =
            references.iter().chain(there.map(|it| &it.row.artifact_ref)).filter_map(|it| self.position(it)).collect();
        found.sort_unstable();
        found
    }

    fn source(&self, artifact: &Artifact) -> Option<usize> {
        self.position(artifact.row.derived_from.as_ref()?)
    }

    pub fn position(&self, reference: &str) -> Option<usize> {
        self.positions.get(reference).copied()
    }

    pub fn family(&self, at: usize) -> &[usize] {
        &self.families[self.places[at].0]
    }

    pub fn show(&self, at: usize) -> ShownArtifact {
        let (run, family, place) = (self.run, self.family(at), self.places[at].1);
        let artifact = &run.artifacts[at];
        let named = [at, family[0], family[family.len() - 1]].into_iter();
        let path = named.filter_map(|at| run.artifacts[at].row.path.as_deref()).next();
        let previous = self.source(artifact).filter(|source| *source != at).or(family[..place].last().copied());
        let logged = (artifact.logged_width, artifact.logged_height);
        let is_misstated = |(width, height): (u32, u32)| {
            logged.0.is_some_and(|logged| logged != width) || logged.1.is_some_and(|logged| logged != height)
        };
        let latest = &artifact.validations[artifact.validations.len().saturating_sub(MOST_VALIDATIONS)..];
        ShownArtifact {
            row: artifact.row.clone(),
            found: artifact.found.clone(),
            name: path.and_then(|path| path.rsplit(['/', '\\']).next()).map(String::from),
            version: (family.len() > 1).then_some(place + 1),
            previous: previous.map(|at| self.reference(at)),
            standing: self.standings[at],
            misstated_size: artifact.found.dimensions.is_some_and(is_misstated).then_some(logged),
            event: artifact.event,
            call: artifact.call,
            made_by: artifact.call.map(|call| run.call(call).label().into()),
            validations: latest
                .iter()
                .map(|&event| ValidationResult {
                    rule: run.event(event).text("rule").map(String::from),
                    passed: run.event(event).status == Some(StatedStatus::Succeeded),
                    failed: run.event(event).status == Some(StatedStatus::Failed),
                    event,
                })
                .collect(),
        }
    }

    /// Unless another is asked for, it shows the last version of the first artifact.
    pub fn page(&self, shown: Option<&str>) -> ArtifactPage {
        let order = self.families.concat();
        let asked = shown.and_then(|reference| self.position(reference));
        let shown = asked.or_else(|| self.families.first()?.last().copied());
        let place = order.iter().position(|at| Some(*at) == shown).unwrap_or(0);
        let start = place / PAGE * PAGE;
        let is_lost = |one: &&Artifact| matches!(one.row.state, ArtifactState::Missing | ArtifactState::Changed);
        ArtifactPage {
            total: order.len(),
            lost: self.run.artifacts.iter().filter(is_lost).count(),
            start,
            artifacts: order[start..].iter().take(PAGE).map(|at| self.show(*at)).collect(),
            shown: place - start,
            before: order[..start].last().map(|at| self.reference(*at)),
            after: order.get(start + PAGE).map(|at| self.reference(*at)),
        }
    }

    fn reference(&self, at: usize) -> String {
        self.run.artifacts[at].row.artifact_ref.clone()
    }
}

/// Whether two references, of which either may be shortened, can name the same bytes.
pub(super) fn may_be_same(a: &str, b: &str) -> bool {
    a == b || digits_of(a).zip(digits_of(b)).is_some_and(|(a, b)| a.starts_with(b) || b.starts_with(a))
}
