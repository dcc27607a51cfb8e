//! One turn at adding to the library: the sink that readers fill.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rastro_formats::{InlinePicture, Record, Sink, Skipped};
use rastro_model::Timestamp;
use rastro_store::{Db, EarlierMasking, Source, SourceId, StoredRun};

use super::commit::Committer;
use super::deleted::Deleted;
use super::import::Import;
use super::intake::Intake;
use super::pipeline::{Pipeline, Write};
use super::{AddReport, Warning};
use crate::derive::Deriver;
use crate::options::Overrides;
use crate::{Engine, Error, Job, Result};

/// Stands for the run of a file that names none, once that run is forgotten. No real run has an empty id.
pub(super) const FORGOTTEN_RUN: &str = "";

pub(super) struct Batch<'a> {
    pub engine: &'a Engine,
    pub job: &'a Job,
    pub db: Db<'a>,
    pub intake: Intake<'a>,
    pub report: AddReport,
    pub mode: BatchMode,
    /// The export that is being read.
    pub import: Option<Import>,
    /// The sources that the user named one by one: their forgotten runs come back.
    pub named: HashSet<SourceId>,
    /// The sources that earlier readers read, once [`Batch::load_sources`] has been called.
    pub stale: HashMap<SourceId, EarlierMasking>,
    /// The sources to read once more, and whether that reading replaces their earlier events.
    pub to_read_again: BTreeMap<SourceId, bool>,
    /// What is read now is in the library already.
    pub is_replaying: bool,
    pub deleted: Deleted,
    deriver: &'a Deriver<'a>,
    sources: BTreeMap<SourceId, Source>,
    /// The sources to save once their events count.
    changed: BTreeSet<SourceId>,
    last_source: SourceId,
    /// The default run ids given out in this batch, each with the first path of the file that has it.
    default_runs: HashMap<String, String>,
    /// The reference of each picture that has been kept, by its fingerprint.
    pictures: BTreeMap<u128, String>,
    failure: Option<Error>,
}

/// How a batch treats what it reads.
#[derive(Clone, Copy, Default)]
pub(super) struct BatchMode {
    pub preview: bool,
    pub rereads_graphs: bool,
    /// The sender waits for an answer, which counts the spans that are not kept.
    pub answers: bool,
}

impl Engine {
    /// Lets `feed` fill a batch, and makes it count. If anything fails, the files are not marked as read.
    pub(super) fn batch(
        &self,
        overrides: &Overrides,
        mode: BatchMode,
        job: &Job,
        feed: impl FnOnce(&mut Batch<'_>) -> Result<Option<Write<'static>>>,
    ) -> Result<AddReport> {
        let _lock = self.lock_for_writing(job)?;
        let committer = Committer::new(&self.store, Deriver::new(self, overrides, mode.rereads_graphs)?);
        let (mut report, met) = Pipeline::run(&self.store, |mut pipeline| {
            pipeline.write(|db| db.set_adding(true));
            let db = self.store.db()?;
            let mut batch = Batch {
                engine: self,
                job,
                intake: Intake::new(pipeline, &committer, mode.preview)?,
                report: AddReport::default(),
                mode,
                import: None,
                named: HashSet::new(),
                stale: HashMap::new(),
                to_read_again: BTreeMap::new(),
                is_replaying: false,
                deleted: Deleted::default(),
                deriver: &committer.deriver,
                default_runs: HashMap::new(),
                sources: BTreeMap::new(),
                changed: BTreeSet::new(),
                last_source: db.last_source_id()?,
                pictures: BTreeMap::new(),
                failure: None,
                db,
            };
            let last_write = feed(&mut batch)?;
            batch.finish(last_write)
        })?;

        let gains = committer.gains.into_inner();
        let is_emptied = |run: &&StoredRun| gains.get(&run.key) == Some(&None);
        let mut unlisted: HashSet<String> = met.iter().filter(is_emptied).map(|run| run.run_id.clone()).collect();
        for run in met {
            let Some(&Some(gained)) = gains.get(&run.key) else { continue };
            report.events += gained;
            report.changed_runs += u64::from(gained > 0);
            report.run_ids.push(run.run_id);
        }
        report.run_ids.retain(|run_id| unlisted.insert(run_id.clone()));
        let mut warnings = committer.deriver.finish()?;
        warnings.sort();
        warnings.dedup();
        warnings.into_iter().for_each(|warning| report.warn(warning));
        report.cancelled = job.is_cancelled();
        Ok(report)
    }

    /// Analyses stored runs again, with what the user has given for them.
    pub(crate) fn derive_again(&self, runs: Vec<StoredRun>, overrides: &Overrides, job: &Job) -> Result<AddReport> {
        self.batch(overrides, BatchMode::default(), job, |batch| {
            runs.iter().try_for_each(|run| batch.revisit(&run.run_id))?;
            Ok(None)
        })
    }
}

impl Batch<'_> {
    /// Needed before files are read, and not for a stream.
    pub fn load_sources(&mut self) -> Result<()> {
        self.sources = self.db.sources()?.into_iter().map(|source| (source.id, source)).collect();
        self.stale = self.db.stale_sources()?;
        Ok(())
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.sources.values()
    }

    pub fn source(&self, id: SourceId) -> &Source {
        &self.sources[&id]
    }

    /// The change is saved with the end of the batch.
    pub fn source_mut(&mut self, id: SourceId) -> &mut Source {
        self.changed.insert(id);
        self.sources.get_mut(&id).expect("every id comes from this batch")
    }

    /// Whether the source is there for [`Batch::source`]. A reader may hold records of one that has been deleted.
    pub fn knows_source(&mut self, id: SourceId) -> bool {
        if !self.sources.contains_key(&id) {
            self.sources.extend(self.db.source(id).ok().flatten().map(|source| (id, source)));
        }
        self.sources.contains_key(&id)
    }

    /// Starts a reading of a file, which had `first_path` before any rotation.
    pub fn new_source(&mut self, path: String, first_path: String) -> SourceId {
        self.last_source += 1;
        self.put_source(Source { id: self.last_source, path, first_path, size: -1, ..Source::default() });
        self.last_source
    }

    /// The source of something that is no file and outlasts the batch, such as standard input.
    pub fn stream_source(&mut self, kept: Option<SourceId>, label: &str) -> SourceId {
        let id = kept.unwrap_or_else(|| self.new_source(label.to_owned(), label.to_owned()));
        // The library drops a source for as long as no run has events from it.
        let default_run_id = self.knows_source(id).then(|| self.source(id).default_run_id.clone()).flatten();
        let (path, first_path) = (label.to_owned(), label.to_owned());
        self.put_source(Source {
            id,
            path,
            first_path,
            default_run_id,
            superseded: true,
            size: -1,
            ..Source::default()
        });
        id
    }

    /// Saves a source ahead of the events that will name it.
    pub fn put_source(&mut self, source: Source) {
        self.deriver.learn(&source);
        self.changed.insert(source.id);
        self.sources.insert(source.id, source.clone());
        self.intake.pipeline.write(move |db| db.save_source(&source));
    }

    /// Has a stored run analysed again, even if it gains no event.
    pub fn revisit(&mut self, run_id: &str) -> Result<()> {
        self.intake.find(run_id).map(drop)
    }

    fn finish(mut self, last_write: Option<Write<'static>>) -> Result<(AddReport, Vec<StoredRun>)> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let claimed = self.engine.short_markers.take_unsaved();
        self.intake.pipeline.write(move |db| {
            claimed.iter().try_for_each(|(marker, digits)| db.save_short_marker(marker, Some(digits)))
        });
        let met = self.intake.commit()?;
        let changed: Vec<Source> = self.changed.iter().map(|id| self.sources[id].clone()).collect();
        self.intake.pipeline.write(move |db| {
            for source in &changed {
                db.save_source(source)?;
                if source.superseded || source.size < 0 {
                    db.delete_source_if_unused(source.id)?;
                }
            }
            last_write.map_or(Ok(()), |write| write(db))?;
            db.set_adding(false)
        });
        self.report.notices.extend(self.deleted.notices());
        Ok((self.report, met))
    }

    pub fn or_fail<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failure = Some(error)).ok()
    }

    /// The first path of the file that a run is named after, if it is.
    pub fn file_naming(&self, run_id: &str) -> Result<Option<String>> {
        match self.default_runs.get(run_id) {
            Some(first_path) => Ok(Some(first_path.clone())),
            None => Ok(self.db.source_naming(run_id)?.map(|source| source.first_path)),
        }
    }

    pub fn name_run_after(&mut self, id: SourceId, run_id: &str) {
        let source = Source { default_run_id: Some(run_id.to_owned()), ..self.source(id).clone() };
        self.default_runs.entry(run_id.to_owned()).or_insert_with(|| source.first_path.clone());
        self.put_source(source);
    }

    /// The file's name without its extension, with as many of its folders in front as make it its own.
    fn free_run_id(&self, first_path: &str) -> Result<String> {
        let path = Path::new(super::rotation::without_compression(first_path));
        let mut name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        for folder in path.ancestors().skip(1).filter_map(Path::file_name) {
            let is_taken = match self.file_naming(&name)? {
                Some(owner) => owner != first_path,
                None => self.intake.has_run(&name)?,
            };
            if !is_taken {
                return Ok(name);
            }
            name = format!("{}/{name}", folder.display());
        }
        // Files of one name in one folder differ in their extensions.
        Ok(if self.file_naming(&name)?.is_some_and(|owner| owner != first_path) { first_path.to_owned() } else { name })
    }

    fn store(&mut self, record: Record<'_>) -> Result<()> {
        let index = match self.intake.index_of(record.run_id) {
            Some(index) => index,
            None if self.leaves_out(record.source, record.run_id, record.event.at)? => return Ok(()),
            None => self.intake.enter(record.run_id, self.import.as_ref().and_then(|import| import.graph.clone()))?,
        };
        self.intake.push(index, record);
        Ok(())
    }
}

impl Sink for Batch<'_> {
    fn event(&mut self, record: Record<'_>) {
        let stored = match &mut self.import {
            _ if self.is_replaying => Ok(()),
            None => self.store(record),
            Some(import) => import
                .adapt(&record)
                .map_or(Ok(()), |(run_id, json)| self.store(Record { run_id: &run_id, json: &json, ..record })),
        };
        self.or_fail(stored);
    }

    fn keep_picture(&mut self, picture: &InlinePicture<'_>) -> Option<String> {
        let fingerprint = picture.fingerprint();
        if !self.pictures.contains_key(&fingerprint) {
            let kept = self.engine.vault.keep_bytes(&picture.bytes());
            let artifact_ref = self.or_fail(kept)?;
            self.pictures.insert(fingerprint, artifact_ref);
        }
        self.pictures.get(&fingerprint).cloned()
    }

    fn retract(&mut self, source: SourceId, run_id: &str, event_id: &str) {
        let found = if self.is_replaying { Ok(None) } else { self.intake.find(run_id) };
        if let Some(index) = self.or_fail(found).flatten() {
            self.intake.retract(index, source, event_id);
        }
    }

    fn skipped(&mut self, skipped: Skipped) {
        if !self.is_replaying {
            let file = self.deriver.file(skipped.source).to_string();
            self.report.warn(Warning { file, line: Some(skipped.line), cause: skipped.cause });
        }
    }

    fn default_run_id(&mut self, id: SourceId) -> String {
        let mut name = || {
            if !self.knows_source(id) || self.leaves_out_file(id)? {
                return Ok(FORGOTTEN_RUN.to_owned());
            }
            if let Some(run_id) = &self.source(id).default_run_id {
                return Ok(run_id.clone());
            }
            let run_id = self.free_run_id(&self.source(id).first_path)?;
            self.name_run_after(id, &run_id);
            Ok(run_id)
        };
        let name = name();
        self.or_fail(name).unwrap_or_default()
    }

    fn should_stop(&self) -> bool {
        self.job.is_cancelled() || self.failure.is_some() || self.intake.pipeline.is_broken()
    }

    fn merge_runs(&mut self, source: SourceId, from_run_id: &str, into_run_id: &str) {
        let mut merge = || {
            if self.is_replaying || from_run_id == into_run_id || !self.intake.has_run(from_run_id)? {
                return Ok(());
            }
            // What the user kept does not follow a run that they deleted.
            if !self.intake.has_run(into_run_id)? && self.is_deleted(source, into_run_id, Timestamp::default())? {
                return Ok(());
            }
            self.intake.merge(from_run_id, into_run_id)
        };
        let merged = merge();
        self.or_fail(merged);
    }

    fn read_again(&mut self, source: SourceId) {
        if !self.is_replaying {
            self.to_read_again.insert(source, true);
        }
    }

    fn path_of(&self, source: SourceId) -> Option<PathBuf> {
        Some(PathBuf::from(&*self.deriver.file(source))).filter(|path| path.is_absolute())
    }

    fn refuses_trace(&mut self, source: SourceId, trace_id: &str, at: Timestamp) -> bool {
        let refused = if self.mode.answers { self.refuses_span(source, trace_id, at) } else { Ok(false) };
        self.or_fail(refused).unwrap_or_default()
    }

    fn is_replaying(&self) -> bool {
        self.is_replaying
    }
}
