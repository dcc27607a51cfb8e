//! Reading an export like any log. Its entries are read by name and never unpacked, so no path in it reaches the disk.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use rastro_formats::{Masker, Position, ReadError, Record};
use rastro_model::Json;
use rastro_store::SourceId;
use xxhash_rust::xxh3::Xxh3;
use zip::ZipArchive;

use super::Warning;
use super::batch::Batch;
use super::containers::{check_count, check_size, inspect};
use super::session::Session;
use crate::archive::{ARTIFACTS, EVENTS, GRAPH, MANIFEST, Manifest, NOTES, VERSION};
use crate::derive::{KeptGraph, without_last_name};
use crate::notes::NoteRow;
use crate::with_run_id;

const SMALL_ENTRY_MIB: u64 = 16;

pub(super) type Archive<'a> = ZipArchive<&'a File>;

impl Session {
    pub fn read_archive(&mut self, batch: &mut Batch<'_>, source: SourceId, file: &File) -> Result<(), ReadError> {
        let mut archive = open(file)?;
        if let Some(evaluation) = inspect::evaluation(&mut archive)? {
            return self.read_samples(batch, source, &mut archive, &evaluation);
        }
        let manifest = manifest(&mut archive)?;
        let graph = small_entry(&mut archive, GRAPH)?.map(|text| batch.engine.keep_graph(&text));
        let graph = graph.transpose().map_err(damaged)?;
        let notes = small_entry(&mut archive, NOTES)?.map(|text| serde_json::from_str::<Vec<NoteRow>>(&text));
        let notes = notes.transpose().map_err(|_| damaged("its notes do not parse"))?.unwrap_or_default();

        let names: Vec<String> = archive.file_names().map(str::to_owned).collect();
        for (name, hash) in names.iter().filter_map(|name| Some((name, name.strip_prefix(ARTIFACTS)?))) {
            let is_hash = hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
            if is_hash && let Err(error) = batch.engine.vault.import(hash, &mut entry(&mut archive, name)?) {
                let cause = format!("an artifact is left out: {error}");
                batch.report.warn(Warning { file: batch.source(source).path.clone(), line: None, cause });
            }
        }
        let masker = batch.engine.masker_for(&self.masking).map_err(io::Error::other)?;
        let exported_id = masker.mask_text(&manifest.run_id).into_owned();
        let import = Import::plan(batch, &mut archive, exported_id.clone(), manifest.named_after_file)?;
        let run_id = import.run_id.clone();
        if run_id != exported_id {
            let notice =
                format!("The library has another run named {exported_id}, so the exported one is {run_id} here.");
            batch.report.notices.push(notice);
        }
        if manifest.named_after_file && !batch.intake.has_run(&run_id).map_err(io::Error::other)? {
            batch.name_run_after(source, &run_id);
        }
        batch.report.run_ids.extend((!import.stored.is_empty()).then(|| run_id.clone()));
        let mut events = entry(&mut archive, EVENTS)?;
        batch.import = Some(Import { graph, ..import });
        let read = self.reader.read(source, &mut events, Position::default(), batch);
        self.reader.close(source, batch);
        batch.import = None;

        for row in notes {
            let mut row = row.masked(&masker);
            row.note.run_id.clone_from(&run_id);
            self.notes.push(row);
        }
        read.map(drop)
    }
}

/// How the events of an export enter the library.
pub(super) struct Import {
    pub graph: Option<Arc<KeptGraph>>,
    exported_id: String,
    /// The run that they go to.
    run_id: String,
    /// How many events of each likeness that run has, and the export has not matched yet.
    stored: HashMap<u64, u32>,
    /// An export may be masked more than its run, so both are compared as masked in full.
    masker: Masker,
}

impl Import {
    /// A run that is named after its file shares that name with many, so only its events can tell whether it is the
    /// one that the library has.
    fn plan(
        batch: &mut Batch<'_>,
        archive: &mut Archive<'_>,
        exported_id: String,
        named_after_file: bool,
    ) -> Result<Self, ReadError> {
        let masker = batch.engine.masker_for(&batch.engine.masking(true)).map_err(io::Error::other)?;
        let is_vague = named_after_file || batch.file_naming(&exported_id).map_err(io::Error::other)?.is_some();
        let mut import = Self { graph: None, run_id: exported_id.clone(), exported_id, stored: HashMap::new(), masker };
        for number in 2.. {
            let stored = import.likenesses(batch).map_err(io::Error::other)?;
            import.stored = stored.clone();
            let is_same = stored.is_empty() || !is_vague || import.overlaps(entry(archive, EVENTS)?)?;
            import.stored = stored;
            if is_same {
                break;
            }
            import.run_id = format!("{} ({number})", import.exported_id);
        }
        Ok(import)
    }

    fn likenesses(&self, batch: &mut Batch<'_>) -> crate::Result<HashMap<u64, u32>> {
        let mut stored = HashMap::new();
        if let Some(index) = batch.intake.find(&self.run_id)? {
            batch.intake.each_event(index, |_, _, json| *stored.entry(self.likeness(json)).or_default() += 1)?;
        }
        Ok(stored)
    }

    /// Either may have grown since, and a few events may have been revised.
    fn overlaps(&mut self, events: impl Read) -> io::Result<bool> {
        let (stored, mut exported, mut shared) = (self.stored.values().sum::<u32>(), 0, 0);
        for line in BufReader::new(events).split(b'\n') {
            let line = line?;
            let Some(json) = str::from_utf8(&line).ok().and_then(|line| Json::parse(line).ok()) else { continue };
            exported += 1;
            shared += u32::from(self.take_match(json.raw()));
        }
        Ok(u64::from(shared) * 10 >= u64::from(stored.min(exported)) * 9)
    }

    /// An exported event also holds the name of its call, which the stored one may leave to another event.
    fn take_match(&mut self, json: &str) -> bool {
        let unnamed = json.strip_suffix('}').and_then(without_last_name).map(|open| format!("{open}}}"));
        [json].into_iter().chain(unnamed.as_deref()).any(|json| {
            let likeness = self.likeness(json);
            self.stored.get_mut(&likeness).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
        })
    }

    fn likeness(&self, json: &str) -> u64 {
        let (masked, mut hash) = (self.masker.mask_stored_event(Json::trusted(json)), Xxh3::new());
        for (key, value) in Json::trusted(&masked).entries().filter(|(key, _)| key != "run_id") {
            hash.update(key.as_bytes());
            hash.update(&value.fingerprint().to_le_bytes());
        }
        hash.digest()
    }

    /// The run and the text with which an event is stored, unless the library has it.
    pub fn adapt(&mut self, record: &Record<'_>) -> Option<(String, String)> {
        if record.run_id != self.exported_id {
            return Some((record.run_id.to_owned(), record.json.to_owned()));
        }
        let is_known = !self.stored.is_empty() && self.take_match(record.json);
        (!is_known).then(|| (self.run_id.clone(), with_run_id(record.json, &self.run_id)))
    }
}

fn open(file: &File) -> Result<Archive<'_>, ReadError> {
    let mut archive = ZipArchive::new(file).map_err(damaged)?;
    check_count(archive.len(), "files")?;
    let mut unpacked = 0_u64;
    for index in 0..archive.len() {
        unpacked = unpacked.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    check_size(unpacked)?;
    Ok(archive)
}

fn manifest(archive: &mut Archive<'_>) -> Result<Manifest, ReadError> {
    let refuse = |what: &str| Err(ReadError::NotALog(what.to_owned()));
    match small_entry(archive, MANIFEST)?.and_then(|text| serde_json::from_str::<Manifest>(&text).ok()) {
        None => refuse("is a zip archive that Rastro did not export: unpack it, and open the folder"),
        Some(manifest) if manifest.rastro_export > VERSION => refuse("was exported by a newer Rastro: update Rastro"),
        Some(manifest) => Ok(manifest),
    }
}

/// No more than the size that the archive states, which is what the limit was checked on.
pub(super) fn entry<'a>(archive: &'a mut Archive<'_>, name: &str) -> Result<io::Take<impl Read + 'a>, ReadError> {
    let entry = archive.by_name(name).map_err(damaged)?;
    let size = entry.size();
    Ok(entry.take(size))
}

pub(super) fn small_entry(archive: &mut Archive<'_>, name: &str) -> Result<Option<String>, ReadError> {
    if archive.index_for_name(name).is_none() {
        return Ok(None);
    }
    let entry = entry(archive, name)?;
    if entry.limit() > SMALL_ENTRY_MIB << 20 {
        return Err(ReadError::NotALog(format!("holds a {name} over the limit of {SMALL_ENTRY_MIB} MiB")));
    }
    io::read_to_string(entry).map(Some).map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> ReadError {
    ReadError::NotALog(format!("is a damaged zip archive: {cause}"))
}
