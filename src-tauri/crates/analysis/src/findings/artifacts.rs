//! Artifacts that are not what the run took them for.

use rastro_model::{Artifact, ArtifactState, Run, Severity, Validation};

use super::{FindingBuilder, FindingKind};
use crate::artifacts::failed_validations;
use crate::wording::{artifact_name, brief, listed};

pub(super) const UNVALIDATED: FindingKind = FindingKind {
    name: "artifact-unvalidated",
    about: "An artifact was approved or used, and never validated.",
    detect: |run, _| each(run, unvalidated),
};

pub(super) const INVALID: FindingKind = FindingKind {
    name: "artifact-invalid",
    about: "An artifact is corrupt, has another size than was logged, or was used after it failed validation.",
    detect: |run, _| each(run, invalid),
};

pub(super) const CHANGED: FindingKind = FindingKind {
    name: "artifact-changed",
    about: "An artifact's file now holds other bytes.",
    detect: |run, _| each(run, changed),
};

fn each(run: &Run, finding: fn(&Run, &Artifact) -> Option<FindingBuilder>) -> Vec<FindingBuilder> {
    let about = |artifact: &Artifact| {
        let call = artifact.call.or(run.call_of[artifact.event as usize]);
        let finding = finding(run, artifact)?.shown_on(call).citing([artifact.event]);
        Some(finding.naming("artifact_ref", artifact.row.artifact_ref.as_str()))
    };
    run.artifacts.iter().filter_map(about).collect()
}

fn reliance(artifact: &Artifact) -> Option<&'static str> {
    (!artifact.relied_on.is_empty()).then_some(if artifact.row.approved { "approved" } else { "used" })
}

fn unvalidated(run: &Run, artifact: &Artifact) -> Option<FindingBuilder> {
    let reliance =
        reliance(artifact).filter(|_| artifact.row.validation == Validation::None && !artifact.row.by_path)?;
    let name = artifact_name(artifact);
    let lack = if artifact.validations.is_empty() { "without a validation" } else { "before its validation ended" };
    let message = format!("{name} was {reliance} {lack}: check it, and log the result as validation.finished.");
    // A framework has no place for validations, so their absence from its telemetry says little.
    let is_inferred = run.event(artifact.event).field("inferred").is_some() && artifact.validations.is_empty();
    let severity = if is_inferred { Severity::Info } else { Severity::Warning };
    Some(FindingBuilder::proven(severity, message).citing(artifact.relied_on.iter().copied()))
}

fn invalid(run: &Run, artifact: &Artifact) -> Option<FindingBuilder> {
    let error =
        |what: String| Some(FindingBuilder::proven(Severity::Error, format!("{} {what}.", artifact_name(artifact))));
    if artifact.row.state == ArtifactState::Corrupt {
        return error("does not decode as an image: make it again before anything uses it".into());
    }
    if let (ArtifactState::Verified, Some((width, height))) = (artifact.row.state, artifact.found.dimensions) {
        let logged = (artifact.logged_width.unwrap_or(width), artifact.logged_height.unwrap_or(height));
        if logged != (width, height) {
            let sizes = format!("is {width} × {height}, not the {} × {} that was logged", logged.0, logged.1);
            return error(format!("{sizes}: check the tool that made it"));
        }
    }
    let reliance = reliance(artifact).filter(|_| artifact.row.validation == Validation::Failed)?;
    let failures = failed_validations(run, artifact);
    let rules: Vec<_> =
        failures.iter().map(|&event| brief(&run.event(event).text("rule").unwrap_or("unnamed".into()))).collect();
    let what = format!(
        "failed validation ({}) and was {reliance} all the same: mend it and have it approved again",
        listed(&rules)
    );
    Some(error(what)?.citing(failures).citing(artifact.relied_on.iter().copied()))
}

fn changed(_: &Run, artifact: &Artifact) -> Option<FindingBuilder> {
    let message = || {
        let name = artifact_name(artifact);
        format!("{name} no longer holds the bytes that the run made: find the original before you rely on that file.")
    };
    (artifact.row.state == ArtifactState::Changed).then(|| FindingBuilder::proven(Severity::Error, message()))
}
