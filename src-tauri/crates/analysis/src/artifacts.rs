//! The run's artifacts, each once, with their bytes, validations and approvals.

use foldhash::HashMap;
use rastro_model::{
    Approval, Artifact, ArtifactClaim, ArtifactRow, BY_PATH, Decision, EventIx, EventType, FoundBytes, Run,
    StatedStatus, Validation,
};

use crate::Context;

const SHA256: &str = "sha256:";

/// A whole hash is the same with or without its prefix.
pub(crate) fn normal_ref(artifact_ref: &str) -> String {
    let named = artifact_ref.trim().to_ascii_lowercase();
    let is_bare = named.len() == 64 && named.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_bare { format!("{SHA256}{named}") } else { named }
}

pub(crate) fn normal_path(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").into()
}

/// A shortened reference does not differ from one that starts with it.
pub(crate) fn same_artifact(a: &str, b: &str) -> bool {
    let (a, b) = (a.trim_start_matches(SHA256), b.trim_start_matches(SHA256));
    let shortens =
        |short: &str, long: &str| short.ends_with(['.', '…']) && long.starts_with(short.trim_end_matches(['.', '…']));
    a == b || shortens(a, b) || shortens(b, a)
}

/// The artifact that a path meant at an event: the latest that was made there by then, else the first.
pub fn artifact_at<'a>(artifacts: &'a [Artifact], path: &str, event: EventIx) -> Option<&'a Artifact> {
    let path = normal_path(path);
    let mut there = artifacts.iter().filter(|it| it.row.path.as_deref().is_some_and(|own| normal_path(own) == path));
    there.clone().rfind(|artifact| artifact.event <= event).or_else(|| there.next())
}

pub(crate) fn derive(run: &Run, context: &Context<'_>) -> Vec<Artifact> {
    let (artifacts, claims, positions, by_path) = Default::default();
    let mut list = List { run, artifacts, claims, positions, by_path };
    let mut validations = Vec::new();
    for (index, event) in (0..).zip(&run.events) {
        let artifact_ref = || event.text("artifact_ref").as_deref().map(normal_ref);
        match event.event_type {
            EventType::ArtifactCreated => {
                let named = artifact_ref().or_else(|| Some(list.ref_of_path(&event.text("path")?, index)));
                named.into_iter().for_each(|named| list.create(&named, index));
            }
            EventType::ValidationFinished => validations.push(index),
            _ if event.has_pictures => list.add_pictures(index),
            _ => {}
        }
    }
    for index in validations {
        let event = run.event(index);
        let named = event.text("artifact_ref").as_deref().map(normal_ref);
        if let Some(named) = named.or_else(|| Some(list.ref_of_path(&event.text("path")?, index))) {
            list.named(&named, index).validations.push(index);
        }
    }
    run.approvals.iter().for_each(|approval| list.add_approval(approval));

    let List { mut artifacts, claims, mut positions, .. } = list;
    let found = if claims.is_empty() { Vec::new() } else { (context.find_bytes)(&claims) };
    let mut hashed = HashMap::default();
    for (artifact, found) in artifacts.iter_mut().zip(found) {
        artifact.row.state = found.state;
        if let Some((width, height)) = found.dimensions {
            (artifact.row.width, artifact.row.height) = (Some(width), Some(height));
        }
        let seen = found.hash.as_ref().filter(|_| artifact.row.by_path).map(|hash| format!("{SHA256}{hash}"));
        if let Some(seen) = seen.filter(|seen| positions.insert(seen.clone(), 0).is_none()) {
            hashed.insert(std::mem::replace(&mut artifact.row.artifact_ref, seen.clone()), seen);
        }
        artifact.found = found;
    }
    for artifact in &mut artifacts {
        let source = artifact.row.derived_from.take();
        artifact.row.derived_from = source.map(|source| hashed.get(&source).cloned().unwrap_or(source));
        artifact.row.validation = validation(run, artifact);
    }
    artifacts.sort_by_cached_key(|artifact| artifact.event);
    artifacts
}

/// The latest result of each rule.
fn latest_validations(run: &Run, artifact: &Artifact) -> impl Iterator<Item = EventIx> + use<> {
    let latest: HashMap<_, _> =
        artifact.validations.iter().map(|&event| (run.event(event).text("rule").map(String::from), event)).collect();
    latest.into_values()
}

fn validation(run: &Run, artifact: &Artifact) -> Validation {
    let results: Vec<_> = latest_validations(run, artifact).map(|event| run.event(event).status).collect();
    if results.contains(&Some(StatedStatus::Failed)) {
        Validation::Failed
    } else if !results.is_empty() && results.iter().all(|&status| status == Some(StatedStatus::Succeeded)) {
        Validation::Passed
    } else {
        Validation::None
    }
}

/// The failures among the latest results of each rule.
pub(crate) fn failed_validations(run: &Run, artifact: &Artifact) -> Vec<EventIx> {
    let mut failed: Vec<_> = latest_validations(run, artifact)
        .filter(|&event| run.event(event).status == Some(StatedStatus::Failed))
        .collect();
    failed.sort_unstable();
    failed
}

struct List<'a> {
    run: &'a Run,
    artifacts: Vec<Artifact>,
    claims: Vec<ArtifactClaim>,
    positions: HashMap<String, usize>,
    /// Those that were made at each path, in order.
    by_path: HashMap<String, Vec<usize>>,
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
            by_path: artifact_ref.starts_with(BY_PATH),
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

    /// The artifact that a path meant at an event, if one was made there.
    fn made_at(&self, path: &str, event: EventIx) -> Option<String> {
        let made = self.by_path.get(&normal_path(path))?;
        let before = made.partition_point(|&position| self.artifacts[position].event <= event);
        Some(self.artifacts[made[before.saturating_sub(1)]].row.artifact_ref.clone())
    }

    /// A path that no artifact has is one of its own.
    fn ref_of_path(&mut self, path: &str, event: EventIx) -> String {
        self.made_at(path, event).unwrap_or_else(|| {
            let artifact_ref = format!("{BY_PATH}{}", normal_path(path).to_lowercase());
            let position = self.position(&artifact_ref, event);
            // Another run may find other bytes at the same path.
            self.claims[position].artifact_ref = format!("{artifact_ref} {}", self.run.event(event).at);
            self.set_path(position, path, event);
            artifact_ref
        })
    }

    fn set_path(&mut self, position: usize, path: &str, event: EventIx) {
        let claim = &mut self.claims[position];
        (claim.path, claim.place) = (Some(path.into()), self.run.event(event).place);
        self.artifacts[position].row.path = Some(path.into());
        self.by_path.entry(normal_path(path)).or_default().push(position);
    }

    /// A picture inside a message or a result was made by the first call that holds it.
    fn add_pictures(&mut self, event: EventIx) {
        for picture in self.run.event(event).field("picture_refs").into_iter().flat_map(|list| list.items()) {
            let Some(artifact_ref) = picture.text("artifact_ref").as_deref().map(normal_ref) else { continue };
            if !self.positions.contains_key(&artifact_ref) {
                self.create(&artifact_ref, event);
                self.claims[self.positions[&artifact_ref]].media_type = picture.text("media_type").map(String::from);
            }
        }
    }

    /// Only a path in the scope itself names a file to show. One among a tool's arguments may be any file's.
    fn add_approval(&mut self, Approval { row, call, uses }: &Approval) {
        let (run, request) = (self.run, self.run.call(*call).begins());
        let names_file = crate::approval_fields::scope_field(run.event(request), "path").is_some();
        let mut named = |refs: &[String], path: &Option<String>, event: EventIx| match path {
            Some(path) if refs.is_empty() && names_file => vec![self.ref_of_path(path, event)],
            Some(path) if refs.is_empty() => self.made_at(path, event).into_iter().collect(),
            _ => refs.to_vec(),
        };
        let asked = named(&row.artifact_refs, &row.path, request);
        let uses = uses.iter().map(|used| (used, run.call(used.call).begins()));
        let passed: Vec<_> =
            uses.map(|(used, event)| (named(&used.artifact_refs, &used.path, event), &used.path, event)).collect();
        for artifact_ref in &asked {
            let artifact = self.named(artifact_ref, request);
            if row.decision == Some(Decision::Approved) {
                artifact.row.approved = true;
                artifact.relied_on.extend(run.call(*call).end);
            }
        }
        for (refs, _, event) in &passed {
            refs.iter().for_each(|passed| self.named(passed, *event).relied_on.push(*event));
        }
        // A hash that nothing was logged as making may still have its path beside it.
        for (refs, path, event) in passed.into_iter().chain([(asked, &row.path, request)]) {
            if let ([only], Some(path)) = (&refs[..], path)
                && self.named(only, event).row.path.is_none()
            {
                self.set_path(self.positions[only], path, event);
            }
        }
    }

    fn named(&mut self, artifact_ref: &str, event: EventIx) -> &mut Artifact {
        let position = self.position(artifact_ref, event);
        &mut self.artifacts[position]
    }

    /// The same bytes created again are the same artifact, and only fill in what the first event left out.
    fn create(&mut self, artifact_ref: &str, index: EventIx) {
        let position = self.position(artifact_ref, index);
        let event = self.run.event(index);
        if let Some(path) = event.text("path").filter(|_| self.artifacts[position].row.path.is_none()) {
            self.set_path(position, &path, index);
        }
        let source = event.field("derived_from").and_then(|value| value.items().next().unwrap_or(value).as_str());
        let source = source.map(|source| self.made_at(&source, index).unwrap_or_else(|| normal_ref(&source)));
        let (artifact, claim) = (&mut self.artifacts[position], &mut self.claims[position]);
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
                "media_type" if claim.media_type.is_none() => claim.media_type = text(),
                "width" => row.width = row.width.or_else(pixels),
                "height" => row.height = row.height.or_else(pixels),
                _ => {}
            }
        }
        row.derived_from = row.derived_from.take().or(source.filter(|source| source != artifact_ref));
        (artifact.logged_width, artifact.logged_height) = (row.width, row.height);
    }
}
