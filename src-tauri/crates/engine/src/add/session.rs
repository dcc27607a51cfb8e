//! Reading files and streams into a batch, with one reader for as long as an add, a follow or a listener lasts.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rastro_formats::{Links, Outcome, Position, ReadError, Reader, Resume, Sink};
use rastro_model::settings::Masking;
use rastro_store::{MissingArtifacts, SourceId};

use super::Warning;
use super::batch::Batch;
use super::identity::{fingerprint, is_unchanged};
use super::inputs::{InputFile, Inputs};
use super::pipeline::Write;
use crate::derive::read_graph;
use crate::{Engine, Job, Result, Timestamp};

/// A followed file that has been still for longer is unlikely to grow, so the reader does not keep its state.
const LIVELY_MS: i64 = 60 * 60 * 1000;

pub(super) struct Session {
    pub masking: Masking,
    pub reader: Reader,
    saved_links: Links,
    /// Where this reader, and no other, can go on in a file.
    remembered: HashMap<SourceId, Position>,
    pub notes: Vec<rastro_model::review::Note>,
}

/// Why files are being read.
#[derive(Clone, Copy)]
pub(super) struct Purpose {
    pub following: bool,
    /// Prices, a graph or folders were given, which bear on the runs of unchanged files too.
    pub revisits: bool,
}

impl Session {
    pub fn new(engine: &Engine, mask_personal: bool) -> Result<Self> {
        rayon::spawn(rastro_analysis::Prices::load_table);
        let (masking, links) = (engine.masking(mask_personal), engine.store.db()?.links()?);
        let reader = Reader::new(engine.masker_for(&masking)?, links.clone());
        Ok(Self { masking, reader, saved_links: links, remembered: HashMap::new(), notes: Vec::new() })
    }

    pub fn read_all(&mut self, batch: &mut Batch<'_>, inputs: &Inputs, purpose: Purpose) -> Result<()> {
        let files = batch.identify(inputs);
        batch.job.expect(files.iter().map(|(file, _)| file.size as u64).sum());
        for (file, known) in files {
            if batch.should_stop() {
                return Ok(());
            }
            let expected = batch.job.progress().done_bytes + file.size as u64;
            let read = self.read_file(batch, &file, known, purpose)?;
            batch.job.advance(expected.saturating_sub(batch.job.progress().done_bytes));
            account_for(batch, &file.path, read, file.named && !(purpose.following && file.size == 0));
        }
        for path in &inputs.streams {
            let label =
                if path == "-" { "stdin".into() } else { path.file_name().unwrap_or_default().to_string_lossy() };
            let source = batch.new_source(&label, true);
            batch.named.insert(source);
            let read = if path == "-" {
                self.read_whole(batch, source, &mut io::stdin().lock())
            } else {
                File::open(path).map_err(ReadError::from).and_then(|mut pipe| self.read_whole(batch, source, &mut pipe))
            };
            account_for(batch, Path::new(&*label), read, true);
        }
        Ok(())
    }

    pub fn read_whole(
        &mut self,
        batch: &mut Batch<'_>,
        source: SourceId,
        bytes: &mut dyn Read,
    ) -> Result<(), ReadError> {
        let read = self.reader.read(source, bytes, Position::default(), batch);
        self.reader.close(source, batch);
        read.map(drop)
    }

    /// The inner error is the file's own, and leaves the other files to be read.
    fn read_file(
        &mut self,
        batch: &mut Batch<'_>,
        file: &InputFile,
        known: Option<SourceId>,
        purpose: Purpose,
    ) -> Result<Result<(), ReadError>> {
        let id = known.unwrap_or_else(|| batch.new_source(&file.key(), false));
        let source = batch.source(id).clone();
        let is_named = file.named && !purpose.following;
        let brings_back = is_named && source.holds_forgotten;
        let is_idle = is_unchanged(&source, file) && !brings_back;
        if known.is_some() && (!purpose.following || purpose.revisits) {
            revisit_runs(batch, file, id, purpose.revisits, is_idle)?;
        }
        if is_idle {
            return Ok(Ok(()));
        }
        if is_named {
            batch.named.insert(id);
            batch.source_mut(id).holds_forgotten = false;
        }
        let stored = Position { bytes: source.read_bytes as u64, lines: source.read_lines as u64 };
        let resume = self.remembered.remove(&id).or(Some(stored).filter(|_| source.resumable && !brings_back));
        Ok(self.read_from(batch, file, id, resume.unwrap_or_default(), purpose.following))
    }

    fn read_from(
        &mut self,
        batch: &mut Batch<'_>,
        file: &InputFile,
        id: SourceId,
        from: Position,
        following: bool,
    ) -> Result<(), ReadError> {
        let mut handle = File::open(&file.path)?;
        let earlier_warnings = batch.report.warnings.len();
        let resume = if from.bytes == 0 && crate::archive::is_zip(&handle)? {
            self.read_export(batch, id, &handle)?;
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
            Resume::FromStart => Position { bytes: file.size as u64, lines: u64::MAX >> 1 },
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

    /// Gives out what the reader still holds, and the write that ends the batch.
    pub fn finish(&mut self, batch: &mut Batch<'_>, roots: Vec<String>) -> Write<'static> {
        self.reader.flush(batch);
        let links = self.reader.links();
        let keys = links.keys().chain(self.saved_links.keys());
        let changed = keys.filter(|key| links.get(*key) != self.saved_links.get(*key));
        let changes: Vec<_> = changed.map(|key| (key.clone(), links.get(key).cloned())).collect();
        if !changes.is_empty() {
            self.saved_links = links.clone();
        }
        let notes = std::mem::take(&mut self.notes);
        Box::new(move |db| {
            changes.iter().try_for_each(|(key, run_id)| db.set_link(key, run_id.as_deref()))?;
            roots.iter().try_for_each(|root| db.add_root(root))?;
            notes.iter().try_for_each(|note| db.import_note(note))
        })
    }
}

/// Lists a known file's runs, and analyses again those that may come out otherwise now.
fn revisit_runs(batch: &mut Batch<'_>, file: &InputFile, id: SourceId, all: bool, is_idle: bool) -> Result<()> {
    let db = batch.engine.store.db()?;
    let runs = db.runs_of_source(id, MissingArtifacts::Nothing)?;
    batch.report.run_ids.extend(runs.iter().map(|run| run.run_id.clone()));
    let revisited = match (all, is_idle) {
        (true, _) => runs,
        (false, false) => Vec::new(),
        // Adding an unchanged log again is how a user says that its artifacts have arrived.
        (false, true) if file.path.with_file_name("artifacts").is_dir() => {
            db.runs_of_source(id, MissingArtifacts::KnownByHash)?
        }
        (false, true) => db.runs_of_source(id, MissingArtifacts::KnownByPath)?,
    };
    revisited.iter().try_for_each(|run| batch.revisit(&run.run_id))
}

/// In a folder, files that are no logs are passed over. A named one is refused, unless it is a graph.
fn account_for(batch: &mut Batch<'_>, path: &Path, read: Result<(), ReadError>, named: bool) {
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
