//! The run's artifacts, each once, with their bytes, validations and approvals.

use foldhash::HashMap;
use rastro_model::{
    Artifact, ArtifactClaim, ArtifactRow, Decision, EventIx, EventType, FoundBytes, Run, StatedStatus, Validation,
};

use crate::Context;

pub(crate) fn normal_ref(artifact_ref: &str) -> String {
    artifact_ref.trim().to_ascii_lowercase()
}

/// A shortened reference does not differ from one that starts with it.
pub(crate) fn same_artifact(a: &str, b: &str) -> bool {
    let shortens =
        |short: &str, long: &str| short.ends_with(['.', '…']) && long.starts_with(short.trim_end_matches(['.', '…']));
    a == b || shortens(a, b) || shortens(b, a)
}

pub(crate) fn derive(run: &Run, context: &Context<'_>) -> Vec<Artifact> {
    let mut list = List { run, artifacts: Vec::new(), claims: Vec::new(), positions: HashMap::default() };
    let mut validations = Vec::new();
    for (index, event) in (0..).zip(&run.events) {
        let artifact_ref = || event.text("artifact_ref").as_deref().map(normal_ref);
        match event.event_type {
            EventType::ArtifactCreated => artifact_ref().into_iter().for_each(|named| list.create(&named, index)),
            EventType::ValidationFinished => validations.extend(artifact_ref().map(|named| (named, index))),
            _ => {}
        }
    }
    for (artifact_ref, event) in validations {
        list.named(&artifact_ref, event).validations.push(event);
    }
    for approval in &run.approvals {
        let call = run.call(approval.call);
        if let Some(artifact_ref) = &approval.row.artifact_ref {
            let artifact = list.named(artifact_ref, call.begins());
            if approval.row.decision == Some(Decision::Approved) {
                artifact.row.approved = true;
                artifact.relied_on.extend(call.end);
            }
        }
        for used in &approval.uses {
            let request = run.call(used.call).begins();
            used.artifact_ref.iter().for_each(|passed| list.named(passed, request).relied_on.push(request));
        }
    }

    let List { mut artifacts, claims, .. } = list;
    let found = if claims.is_empty() { Vec::new() } else { (context.find_bytes)(&claims) };
    for (artifact, found) in artifacts.iter_mut().zip(found) {
        artifact.row.state = found.state;
        if let Some((width, height)) = found.dimensions {
            (artifact.row.width, artifact.row.height) = (Some(width), Some(height));
        }
        artifact.found = found;
    }
    for artifact in artifacts.iter_mut().filter(|artifact| !artifact.validations.is_empty()) {
        let passed = failed_validations(run, artifact).is_empty();
        artifact.row.validation = if passed { Validation::Passed } else { Validation::Failed };
    }
    artifacts.sort_by_cached_key(|artifact| artifact.event);
    artifacts
}

/// The failures among the latest results of each rule.
pub(crate) fn failed_validations(run: &Run, artifact: &Artifact) -> Vec<EventIx> {
    let latest: HashMap<_, _> =
        artifact.validations.iter().map(|&event| (run.event(event).text("rule"), event)).collect();
    let mut failed: Vec<_> =
        latest.into_values().filter(|&event| run.event(event).status == Some(StatedStatus::Failed)).collect();
    failed.sort_unstable();
    failed
}

struct List<'a> {
    run: &'a Run,
    artifacts: Vec<Artifact>,
    claims: Vec<ArtifactClaim>,
    positions: HashMap<String, usize>,
}

impl List<'_> {
    fn position(&mut self, artifact_ref: &str, event: EventIx) -> usize {
        if let Some(&position) = self.positions.get(artifact_ref) {
            return position;
        }
        let row = ArtifactRow {
            run_id: self.run.row.run_id.clone(),
            call_id: None,
            created_at: None,
            artifact_ref: artifact_ref.to_owned(),
            path: None,
            state: FoundBytes::MISSING.state,
            width: None,
            height: None,
            derived_from: None,
            validation: Validation::None,
            approved: false,
            error_class: None,
        };
        self.artifacts.push(Artifact {
            row,
            event,
            call: None,
            found: FoundBytes::MISSING,
            logged_width: None,
            logged_height: None,
            validations: Vec::new(),
            relied_on: Vec::new(),
        });
        let place = self.run.event(event).place;
        self.claims.push(ArtifactClaim { artifact_ref: artifact_ref.to_owned(), path: None, media_type: None, place });
        self.positions.insert(artifact_ref.to_owned(), self.artifacts.len() - 1);
        self.artifacts.len() - 1
    }

    fn named(&mut self, artifact_ref: &str, event: EventIx) -> &mut Artifact {
        let position = self.position(artifact_ref, event);
        &mut self.artifacts[position]
    }

    /// The same bytes created again are the same artifact, and only fill in what the first event left out.
    fn create(&mut self, artifact_ref: &str, index: EventIx) {
        let position = self.position(artifact_ref, index);
        let (artifact, claim, event) =
            (&mut self.artifacts[position], &mut self.claims[position], self.run.event(index));
        let row = &mut artifact.row;
        if artifact.event == index {
            artifact.call = self.run.call_of[index as usize];
            row.call_id = event.call_id.as_deref().map(String::from);
            row.created_at = (!event.untimed).then_some(event.at);
            row.error_class =
                artifact.call.and_then(|call| self.run.ending_text(call, "error_class")).map(String::from);
        }
        for (key, value) in event.fields().entries() {
            let pixels = || value.as_u64()?.try_into().ok();
            let text = || value.as_str().map(String::from);
            match &*key {
                "path" if row.path.is_none() => (row.path, claim.path, claim.place) = (text(), text(), event.place),
                "media_type" if claim.media_type.is_none() => claim.media_type = text(),
                "width" => row.width = row.width.or_else(pixels),
                "height" => row.height = row.height.or_else(pixels),
                "derived_from" if row.derived_from.is_none() => {
                    row.derived_from = value.items().next().unwrap_or(value).as_str().as_deref().map(normal_ref);
                }
                _ => {}
            }
        }
        (artifact.logged_width, artifact.logged_height) = (row.width, row.height);
    }
}
