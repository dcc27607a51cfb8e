//! What the window asks about approvals and artifacts.

use std::path::Path;

use rastro_model::filter::Filter;
use rastro_model::{ArtifactRow, CallIx, Verdict};

use super::lineage::{Lineage, may_be_same};
use super::{ApprovalLookup, ApprovalPage, ArtifactPage, ShownArtifact, cards, lookup};
use crate::{Engine, Job, Listing, Result};

impl Engine {
    /// The first of `wanted` that is an approval, or a call that uses one, is shown in full.
    pub fn approval_page(&self, run_id: &str, verdict: Option<Verdict>, wanted: &[CallIx]) -> Result<ApprovalPage> {
        cards::page(&*self.run(run_id)?, verdict, wanted)
    }

    pub fn artifact_page(&self, run_id: &str, shown: Option<&str>) -> Result<ArtifactPage> {
        Ok(Lineage::of(&*self.run(run_id)?).page(shown))
    }

    pub fn artifact(&self, run_id: &str, artifact_ref: &str) -> Result<Option<ShownArtifact>> {
        let run = self.run(run_id)?;
        let lineage = Lineage::of(&run);
        Ok(lineage.position(&artifact_ref.trim().to_ascii_lowercase()).map(|at| lineage.show(at)))
    }

    /// Looks for a run's artifacts in one more folder, and says how many more were found.
    pub fn locate_artifacts(&self, run_id: &str, folder: &Path) -> Result<usize> {
        let found = || self.run(run_id).map(|run| run.artifacts.iter().filter(|one| one.found.hash.is_some()).count());
        let before = found()?;
        self.link_artifacts(run_id, folder)?;
        Ok(found()?.saturating_sub(before))
    }

    /// "Was this one approved?", for a hash as it was pasted.
    pub fn look_up_approval(&self, pasted: &str, job: &Job) -> Result<ApprovalLookup> {
        let reference = lookup::pasted_reference(pasted)?;
        // A log may shorten a hash as far as it likes, so the filter only narrows the search to its first digits.
        let start = &reference["sha256:".len()..][..3];
        let mut artifacts: Vec<ArtifactRow> =
            self.rows(Listing::Artifacts, Filter::parse(&format!("artifact_ref~{start}"))?, job)?;
        artifacts.retain(|row| may_be_same(&reference, &row.artifact_ref));
        let by_hash = ["", "released_", "attempted_"].map(|which| format!("{which}artifact_refs~{start}"));
        let by_path = artifacts.iter().filter(|row| row.by_path).take(lookup::MOST_SHOWN);
        let terms: Vec<_> =
            by_hash.into_iter().chain(by_path.map(|row| format!("run_id:{}", Filter::quote(&row.run_id)))).collect();
        let approvals = self.rows(Listing::Approvals, Filter::parse(&terms.join(" OR "))?, job)?;
        Ok(lookup::look_up(reference, &approvals, artifacts))
    }
}
