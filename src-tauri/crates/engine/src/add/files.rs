//! Reading what is new in files.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rastro_formats::{Outcome, Position, ReadError, Resume, Sink};
use rastro_model::settings::Masking;
use rastro_store::{MissingArtifacts, Source, SourceId};

use super::batch::Batch;
use super::containers::{opencode, openhands};
use super::identity::{fingerprint, is_unchanged};
use super::inputs::InputFile;
use super::session::Session;
use super::{Warning, rotation};
use crate::text::read_graph;
use crate::{Job, Result, Timestamp};

/// A file that is read again may move those of its own sub-agents, down to this depth.
const MOST_GENERATIONS: usize = 8;

/// A followed file that has been still for longer is unlikely to grow, so the reader does not keep its state.
const LIVELY_MS: i64 = 60 * 60 * 1000;

/// The `read_lines` of a file that is read from its start whenever it changes.
const NO_LINE: u64 = u64::MAX >> 1;

/// Why files are being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Purpose {
    pub following: bool,
    /// Prices, a graph or folders were given, which bear on the runs of unchanged files too.
    pub revisits: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Plan {
    /// It has nothing new.
    Skip,
    ReadFrom(Position),
    /// The reader must first go over what is stored, to get to where it can go on.
    Replay(Position),
    /// It is read from its start, and that reading replaces its stored events.
    Replace,
}

const FROM_THE_START: Plan = Plan::ReadFrom(Position { bytes: 0, lines: 0 });

impl Session {
    pub fn read_files(
        &mut self,
        batch: &mut Batch<'_>,
        files: Vec<(InputFile, Option<SourceId>)>,
        purpose: Purpose,
    ) -> Result<()> {
        batch.job.expect(files.iter().map(|(file, _)| file.size as u64).sum());
        let plan = |(file, known): &(InputFile, Option<SourceId>)| {
            known.map_or(Ok(FROM_THE_START), |id| self.plan(batch, file, id, purpose))
        };
        let mut plans = files.iter().map(plan).collect::<Result<Vec<_>>>()?;
        self.replay(batch, &files, &mut plans);
        for ((file, known), plan) in files.into_iter().zip(plans) {
            if batch.should_stop() {
                return Ok(());
            }
            let id = known.unwrap_or_else(|| {
                let path = file.key();
                let first_path = rotation::log_of(&path).filter(|_| !file.named).unwrap_or(&path).to_owned();
                batch.new_source(path, first_path)
            });
            if file.named && !purpose.following && plan != Plan::Skip {
                batch.named.insert(id);
            }
            let expected = batch.job.progress().done_bytes + file.size as u64;
            let read = self.read_file(batch, &file, id, plan, purpose)?;
            batch.job.advance(expected.saturating_sub(batch.job.progress().done_bytes));
            // A followed file may be caught in its first line.
            let is_broken = self.reader.unreadable_lines().is_some_and(|lines| lines > 0 || !purpose.following);
            match read {
                Err(ReadError::NotALog(what)) if is_broken && !file.named => {
                    batch.report.unreadable_logs += 1;
                    batch.report.warn(Warning { file: file.key(), line: None, cause: format!("this file {what}") });
                }
                // A log is empty before its first line, and after each rotation.
                Err(_) if file.size == 0 && (purpose.following || batch.has_read(&file.key())) => {
                    (batch.source_mut(id).size, batch.source_mut(id).modified) = (0, file.modified);
                    batch.report.files += u64::from(batch.has_read(&file.key()));
                }
                read => account_for(batch, &file.path, read, file.named),
            }
        }
        self.read_again(batch, purpose)
    }

    fn plan(&mut self, batch: &mut Batch<'_>, file: &InputFile, id: SourceId, purpose: Purpose) -> Result<Plan> {
        let source = batch.source(id).clone();
        let brings_back = file.named && !purpose.following && source.holds_forgotten;
        let is_idle = is_unchanged(&source, file) && !brings_back;
        if !purpose.following || purpose.revisits {
            revisit_runs(batch, file, id, purpose.revisits, is_idle)?;
        }
        if brings_back {
            batch.source_mut(id).holds_forgotten = false;
        }
        // Without the patterns that once masked it, a new reading would show what they hid.
        let can_mask = |earlier: &rastro_store::EarlierMasking| !earlier.patterns || !self.masking.patterns.is_empty();
        if batch.stale.get(&id).is_some_and(can_mask) {
            return Ok(Plan::Replace);
        }
        if is_idle {
            batch.deleted.unread_files += u64::from(source.holds_forgotten && !purpose.following);
            return Ok(Plan::Skip);
        }
        let stored = Position { bytes: source.read_bytes as u64, lines: source.read_lines as u64 };
        let remembered = self.remembered.remove(&id);
        if brings_back || source.size < 0 || stored.lines == NO_LINE || stored.bytes == 0 {
            return Ok(FROM_THE_START);
        }
        if source.resumable {
            return Ok(Plan::ReadFrom(stored));
        }
        // Until this reading is complete, the library may hold more than the stored position accounts for.
        batch.put_source(Source { size: -1, ..source });
        Ok(if remembered == Some(stored) { Plan::ReadFrom(stored) } else { Plan::Replay(stored) })
    }

    /// All replays come before any reading, since the reader can only be flushed as a whole.
    fn replay(&mut self, batch: &mut Batch<'_>, files: &[(InputFile, Option<SourceId>)], plans: &mut [Plan]) {
        batch.is_replaying = true;
        for ((file, known), plan) in files.iter().zip(plans) {
            let (Plan::Replay(stored), Some(id)) = (*plan, *known) else { continue };
            let replayed = File::open(&file.path).map_err(ReadError::from).and_then(|handle| {
                self.reader.read(
                    id,
                    &mut Counted { bytes: handle.take(stored.bytes), job: batch.job },
                    Position::default(),
                    batch,
                )
            });
            *plan = match replayed {
                Ok(Outcome { resume: Resume::ThisReader(position), .. }) if position == stored => {
                    Plan::ReadFrom(stored)
                }
                _ => FROM_THE_START,
            };
        }
        self.reader.flush(batch);
        batch.is_replaying = false;
    }

    /// Reads the sources that readers asked for again, and those in which a deleted run has come back.
    fn read_again(&mut self, batch: &mut Batch<'_>, purpose: Purpose) -> Result<()> {
        let mut done = HashSet::new();
        for _ in 0..MOST_GENERATIONS {
            self.reader.flush(batch);
            let mut wanted = std::mem::take(&mut batch.to_read_again);
            wanted.retain(|&id, replaces| {
                (done.insert(id) || *replaces) && batch.knows_source(id) && !batch.source(id).superseded
            });
            if wanted.is_empty() || batch.should_stop() {
                return Ok(());
            }
            for (id, replaces) in wanted {
                let file = InputFile::at((&batch.source(id).path).into(), false);
                if let Some(file) = file.filter(|file| batch.holds(file, batch.source(id))) {
                    let plan = if replaces { Plan::Replace } else { FROM_THE_START };
                    // What is wrong with the file was said when it was first read.
                    let said = (batch.report.warnings.len(), batch.report.unlisted_warnings);
                    self.read_file(batch, &file, id, plan, purpose)?.ok();
                    batch.report.warnings.truncate(said.0);
                    batch.report.unlisted_warnings = said.1;
                }
            }
        }
        Ok(())
    }

    /// The inner error is the file's own, and leaves the other files to be read.
    fn read_file(
        &mut self,
        batch: &mut Batch<'_>,
        file: &InputFile,
        id: SourceId,
        plan: Plan,
        purpose: Purpose,
    ) -> Result<Result<(), ReadError>> {
        let mut masking = batch.engine.masking(self.mask_personal);
        if let Some(earlier) = batch.stale.get(&id).filter(|_| plan == Plan::Replace) {
            let (personal, drop_prompts) =
                (masking.personal || earlier.personal, masking.drop_prompts || earlier.drop_prompts);
            masking = Masking { personal, drop_prompts, ..masking };
        }
        self.mask_with(batch, masking)?;
        match plan {
            Plan::Skip => Ok(Ok(())),
            Plan::ReadFrom(position) => Ok(self.read_from(batch, file, id, position, purpose)),
            Plan::Replay(_) => unreachable!("replays come first"),
            Plan::Replace => {
                let earlier = batch.intake.earlier_reading(id)?;
                let read = self.read_from(batch, file, id, Position::default(), purpose);
                // Half a reading must not be stored beside the whole one.
                batch.job.check()?;
                if read.is_ok() {
                    batch.intake.supersede(earlier);
                    self.renewed.extend(batch.stale.remove(&id).map(|_| id));
                }
                Ok(read)
            }
        }
    }

    fn read_from(
        &mut self,
        batch: &mut Batch<'_>,
        file: &InputFile,
        id: SourceId,
        from: Position,
        Purpose { following, .. }: Purpose,
    ) -> Result<(), ReadError> {
        self.remembered.remove(&id);
        let mut handle = File::open(&file.path)?;
        let earlier_warnings = batch.report.warnings.len();
        let resume = if from.bytes == 0 && crate::archive::is_zip(&handle)? {
            self.read_archive(batch, id, &handle)?;
            Resume::FromStart
        } else if from.bytes == 0 && opencode::is_database(&handle)? {
            self.read_database(batch, id, file)?;
            Resume::FromStart
        } else if openhands::is_conversation(&file.path) {
            self.read_conversation(batch, id, &file.path)?;
            Resume::FromStart
        } else {
            handle.seek(SeekFrom::Start(from.bytes))?;
            let mut bytes =
                Counted { bytes: (&handle).take((file.size as u64).saturating_sub(from.bytes)), job: batch.job };
            let Outcome { resume, .. } = self.reader.read(id, &mut bytes, from, batch)?;
            resume
        };
        let position = match resume {
            Resume::AnyReader(position) | Resume::ThisReader(position) => position,
            Resume::FromStart => Position { bytes: file.size as u64, lines: NO_LINE },
        };
        if following {
            // A half-written last line is no fault: it waits for its end.
            let is_unfinished = |warning: &mut Warning| warning.line.is_some_and(|line| line > position.lines);
            batch.report.warnings.extract_if(earlier_warnings.., is_unfinished).for_each(drop);
        }
        let is_lively = crate::now().millis_since(Timestamp::from_nanos(file.modified)) < LIVELY_MS;
        if following && is_lively && matches!(resume, Resume::ThisReader(_)) {
            self.remembered.insert(id, position);
        } else {
            self.reader.close(id, batch);
        }
        if !batch.should_stop() {
            let fingerprint = fingerprint(&handle, position.bytes as i64)?;
            let source = batch.source_mut(id);
            (source.size, source.modified, source.fingerprint) = (file.size, file.modified, fingerprint);
            (source.read_bytes, source.read_lines) = (position.bytes as i64, position.lines as i64);
            source.resumable = matches!(resume, Resume::AnyReader(_));
        }
        Ok(())
    }
}

/// Lists a known file's runs, and analyses again those that may come out otherwise now.
fn revisit_runs(batch: &mut Batch<'_>, file: &InputFile, id: SourceId, all: bool, is_idle: bool) -> Result<()> {
    let runs = batch.db.runs_of_source(id, MissingArtifacts::Nothing)?;
    batch.report.run_ids.extend(runs.iter().map(|run| run.run_id.clone()));
    let revisited = match (all, is_idle) {
        (true, _) => runs,
        (false, false) => Vec::new(),
        // Adding an unchanged log again is how a user says that its artifacts have arrived.
        (false, true) if file.path.with_file_name("artifacts").is_dir() => {
            batch.db.runs_of_source(id, MissingArtifacts::KnownByHash)?
        }
        (false, true) => batch.db.runs_of_source(id, MissingArtifacts::KnownByPath)?,
    };
    revisited.iter().try_for_each(|run| batch.revisit(&run.run_id))
}

/// In a folder, files that are no logs are passed over. A named one is refused, unless it is a graph.
pub(super) fn account_for(batch: &mut Batch<'_>, path: &Path, read: Result<(), ReadError>, named: bool) {
    let file = path.display().to_string();
    match read {
        Ok(()) => batch.report.files += 1,
        Err(ReadError::NotALog(_)) if !named => {}
        Err(ReadError::NotALog(_)) if path.is_absolute() && read_graph(path).is_ok() => {
            batch.report.graph_files.push(path.to_owned())
        }
        Err(ReadError::NotALog(what)) => batch.report.refused.push(format!("{file} {what}")),
        Err(ReadError::Io(cause)) if named => batch.report.refused.push(format!("{file}: {cause}")),
        Err(ReadError::Io(cause)) => batch.report.warn(Warning { file, line: None, cause: cause.to_string() }),
    }
}

struct Counted<'a, R> {
    bytes: R,
    job: &'a Job,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer).inspect(|&count| self.job.advance(count as u64))
    }
}
