//! One turn at adding to the library: the sink that readers fill.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use rastro_formats::{Record, Sink, Skipped};
use rastro_store::{Source, SourceId, StoredRun};

use super::commit::Committer;
use super::intake::Intake;
use super::pipeline::Pipeline;
use super::{AddReport, Warning};
use crate::derive::{Deriver, KeptGraph};
use crate::forget::Forgotten;
use crate::options::Overrides;
use crate::{Engine, Error, Job, Result};

/// Stands for the run of a file that names none, once that run is forgotten. No real run has an empty id.
const FORGOTTEN_RUN: &str = "";

pub(super) struct Batch<'a> {
    pub engine: &'a Engine,
    pub job: &'a Job,
    pub intake: Intake<'a>,
    pub report: AddReport,
    /// The graph of the export that is being read.
    pub graph: Option<Arc<KeptGraph>>,
    /// The sources that the user named one by one: their forgotten runs come back.
    pub named: HashSet<SourceId>,
    deriver: &'a Deriver<'a>,
    sources: BTreeMap<SourceId, Source>,
    /// The sources to save once their events count.
    changed: BTreeSet<SourceId>,
    last_source: SourceId,
    /// Each default run id, with the first path of the file that has it.
    default_runs: BTreeMap<String, String>,
    forgotten: HashSet<i64>,
    failure: Option<Error>,
}

/// How a batch treats what it reads.
#[derive(Clone, Copy, Default)]
pub(super) struct BatchMode {
    pub preview: bool,
    pub rereads_graphs: bool,
}

impl Engine {
    /// Lets `feed` fill a batch, and makes it count. If anything fails, the files are not marked as read.
    pub(super) fn batch(
        &self,
        overrides: &Overrides,
        mode: BatchMode,
        job: &Job,
        feed: impl FnOnce(&mut Batch<'_>) -> Result<Option<super::pipeline::Write<'static>>>,
    ) -> Result<AddReport> {
        let _lock = self.lock_for_writing(job)?;
        let db = self.store.db()?;
        let sources = db.sources()?;
        let deriver = Deriver::new(self, overrides, &sources, mode.rereads_graphs)?;
        let committer =
            Committer { store: &self.store, deriver, gains: Default::default(), eager_purge: Default::default() };
        let (mut report, met) = Pipeline::run(&self.store, |mut pipeline| {
            pipeline.write(|db| db.set_adding(true));
            let named_runs = sources.iter().filter_map(|it| Some((it.default_run_id.clone()?, it.first_path.clone())));
            let mut batch = Batch {
                engine: self,
                job,
                intake: Intake::new(pipeline, &committer, mode.preview)?,
                report: AddReport::default(),
                graph: None,
                named: HashSet::new(),
                deriver: &committer.deriver,
                default_runs: named_runs.collect(),
                sources: sources.into_iter().map(|source| (source.id, source)).collect(),
                changed: BTreeSet::new(),
                last_source: db.last_source_id()?,
                forgotten: db.forgotten()?,
                failure: None,
            };
            let last_write = feed(&mut batch)?;
            batch.finish(last_write)
        })?;

        let gains = committer.gains.into_inner();
        let mut listed: HashSet<String> = report.run_ids.iter().cloned().collect();
        for run in met {
            let Some(&Some(gained)) = gains.get(&run.key) else { continue };
            report.events += gained;
            report.changed_runs += u64::from(gained > 0);
            if listed.insert(run.run_id.clone()) {
                report.run_ids.push(run.run_id);
            }
        }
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

    /// Starts a reading of a file. Anything else, such as standard input, is `superseded` from the start.
    pub fn new_source(&mut self, path: &str, superseded: bool) -> SourceId {
        self.last_source += 1;
        let (path, first_path) = (path.to_owned(), path.to_owned());
        self.put_source(Source { id: self.last_source, path, first_path, superseded, size: -1, ..Source::default() });
        self.last_source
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
        if self.intake.index_of(run_id).is_none() && self.intake.has_run(run_id)? {
            self.intake.enter(run_id, None)?;
        }
        Ok(())
    }

    fn finish(mut self, last_write: Option<super::pipeline::Write<'static>>) -> Result<(AddReport, Vec<StoredRun>)> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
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
        Ok((self.report, met))
    }

    /// Whether something forgotten stays so. It comes back from a file that the user named.
    fn stays_forgotten(&mut self, what: Forgotten<'_>, source: SourceId) -> bool {
        let hash = what.hash(&self.engine.salt);
        if !self.forgotten.contains(&hash) {
            return false;
        }
        if !self.named.contains(&source) {
            self.source_mut(source).holds_forgotten = true;
            return true;
        }
        self.forgotten.remove(&hash);
        self.intake.pipeline.write(move |db| db.set_forgotten(hash, false));
        let cause = "a run that was forgotten is back, because its file was added by name".to_owned();
        self.report.warn(Warning { file: self.source(source).path.clone(), line: None, cause });
        false
    }

    fn or_fail<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failure = Some(error)).ok()
    }

    /// The file's name without its extension, with as many of its folders in front as make it its own.
    fn free_run_id(&mut self, first_path: &str) -> String {
        let path = Path::new(first_path);
        let is_packed =
            path.extension().is_some_and(|end| ["gz", "zst", "zstd"].iter().any(|it| end.eq_ignore_ascii_case(it)));
        let unpacked = if is_packed { path.with_extension("") } else { path.to_owned() };
        let mut name = unpacked.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        for folder in path.ancestors().skip(1).filter_map(Path::file_name) {
            let is_taken = match self.default_runs.get(&name) {
                Some(owner) => owner != first_path,
                None => self.intake.has_run(&name).unwrap_or_default(),
            };
            if !is_taken {
                return name;
            }
            name = format!("{}/{name}", folder.display());
        }
        // Files of one name in one folder differ in their extensions.
        if self.default_runs.get(&name).is_some_and(|owner| owner != first_path) { first_path.to_owned() } else { name }
    }
}

impl Sink for Batch<'_> {
    fn event(&mut self, record: Record<'_>) {
        let index = self.intake.index_of(record.run_id).or_else(|| {
            if record.run_id == FORGOTTEN_RUN || self.stays_forgotten(Forgotten::Run(record.run_id), record.source) {
                return None;
            }
            let entered = self.intake.enter(record.run_id, self.graph.clone());
            self.or_fail(entered)
        });
        if let Some(index) = index {
            self.intake.push(index, record);
        }
    }

    fn retract(&mut self, source: SourceId, run_id: &str, event_id: &str) {
        let revisited = self.revisit(run_id);
        if let Some(index) = self.or_fail(revisited).and_then(|()| self.intake.index_of(run_id)) {
            self.intake.retract(index, source, event_id);
        }
    }

    fn skipped(&mut self, skipped: Skipped) {
        let file = self.sources.get(&skipped.source).map(|source| source.path.clone()).unwrap_or_default();
        self.report.warn(Warning { file, line: Some(skipped.line), cause: skipped.cause });
    }

    fn default_run_id(&mut self, id: SourceId) -> String {
        let mut source = self.source(id).clone();
        if self.stays_forgotten(Forgotten::RunOfFile(&source.first_path), id) {
            return FORGOTTEN_RUN.to_owned();
        }
        source.default_run_id.clone().unwrap_or_else(|| {
            let run_id = self.free_run_id(&source.first_path);
            self.default_runs.insert(run_id.clone(), source.first_path.clone());
            source.default_run_id = Some(run_id.clone());
            self.put_source(source);
            run_id
        })
    }

    fn should_stop(&self) -> bool {
        self.job.is_cancelled() || self.failure.is_some() || self.intake.pipeline.is_broken()
    }
}
