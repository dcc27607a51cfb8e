//! Reading an export like any log. Its entries are read by name and never unpacked, so no path in it reaches the disk.

use std::fs::File;
use std::io::{self, Read};

use rastro_formats::ReadError;
use rastro_model::review::Note;
use rastro_store::SourceId;
use zip::ZipArchive;

use super::Warning;
use super::batch::Batch;
use super::session::Session;
use crate::archive::{ARTIFACTS, EVENTS, GRAPH, MANIFEST, MOST_ENTRIES, Manifest, NOTES, UNPACKED_GIB, VERSION};

const SMALL_ENTRY_MIB: u64 = 16;

type Archive<'a> = ZipArchive<&'a File>;

impl Session {
    pub fn read_export(&mut self, batch: &mut Batch<'_>, source: SourceId, file: &File) -> Result<(), ReadError> {
        let mut archive = open(file)?;
        let graph = small_entry(&mut archive, GRAPH)?.map(|text| batch.engine.keep_graph(&text));
        let graph = graph.transpose().map_err(damaged)?;
        let notes = small_entry(&mut archive, NOTES)?.map(|text| serde_json::from_str::<Vec<Note>>(&text));
        let notes = notes.transpose().map_err(|_| damaged("its notes do not parse"))?.unwrap_or_default();

        let names: Vec<String> = archive.file_names().map(str::to_owned).collect();
        for (name, hash) in names.iter().filter_map(|name| Some((name, name.strip_prefix(ARTIFACTS)?))) {
            let is_hash = hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
            if is_hash && let Err(error) = batch.engine.vault.import(hash, &mut entry(&mut archive, name)?) {
                let cause = format!("an artifact is left out: {error}");
                batch.report.warn(Warning { file: batch.source(source).path.clone(), line: None, cause });
            }
        }
        batch.graph = graph;
        let read = self.read_whole(batch, source, &mut entry(&mut archive, EVENTS)?);
        batch.graph = None;

        let masker = batch.engine.masker_for(&self.masking).map_err(io::Error::other)?;
        self.notes.extend(notes.into_iter().map(|note| crate::notes::masked(note, &masker)));
        read
    }
}

fn open(file: &File) -> Result<Archive<'_>, ReadError> {
    let refuse = |what: String| Err(ReadError::NotALog(what));
    let mut archive = ZipArchive::new(file).map_err(damaged)?;
    if archive.len() > MOST_ENTRIES {
        return refuse(format!("holds more files than the limit of {MOST_ENTRIES}"));
    }
    let mut unpacked = 0_u64;
    for index in 0..archive.len() {
        unpacked = unpacked.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    if unpacked > UNPACKED_GIB << 30 {
        return refuse(format!("unpacks to more than the limit of {UNPACKED_GIB} GiB"));
    }
    match small_entry(&mut archive, MANIFEST)?.and_then(|text| serde_json::from_str::<Manifest>(&text).ok()) {
        None => refuse("is a zip archive that Rastro did not export: unpack it, and open the folder".to_owned()),
        Some(manifest) if manifest.rastro_export > VERSION => {
            refuse("was exported by a newer Rastro: update Rastro".to_owned())
        }
        Some(_) => Ok(archive),
    }
}

/// No more than the size that the archive states, which is what the limit was checked on.
fn entry<'a>(archive: &'a mut Archive<'_>, name: &str) -> Result<io::Take<impl Read + 'a>, ReadError> {
    let entry = archive.by_name(name).map_err(damaged)?;
    let size = entry.size();
    Ok(entry.take(size))
}

fn small_entry(archive: &mut Archive<'_>, name: &str) -> Result<Option<String>, ReadError> {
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
