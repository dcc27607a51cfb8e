//! The export of one run: a zip that another Rastro opens like any log.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use rastro_model::filter::Filter;
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{Engine, Error, Job, Outgoing, Result, to_json};

pub(crate) const VERSION: u32 = 1;
pub(crate) const MANIFEST: &str = "rastro.json";
pub(crate) const EVENTS: &str = "events.jsonl";
pub(crate) const GRAPH: &str = "graph.json";
pub(crate) const NOTES: &str = "notes.json";
/// Followed by the 64 digits of a hash.
pub(crate) const ARTIFACTS: &str = "artifacts/";

pub(crate) const MOST_ENTRIES: usize = 100_000;
pub(crate) const UNPACKED_GIB: u64 = 2;

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub rastro_export: u32,
    pub run_id: String,
    /// Its log names no run, so unrelated runs may have the same id.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub named_after_file: bool,
}

pub(crate) fn is_zip(file: &File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(4).read_to_end(&mut start)?;
    Ok(start == b"PK\x03\x04")
}

impl Engine {
    /// Writes one run, masked, with its graph, its notes and the bytes of its verified artifacts.
    pub fn export(&self, run_id: &str, to: &Path) -> Result<()> {
        self.export_masking(run_id, to, false)
    }

    /// Like [`Engine::export`]; it can also mask personal data that the run was stored with.
    pub fn export_masking(&self, run_id: &str, to: &Path, personal: bool) -> Result<()> {
        let run = self.run(run_id)?;
        let outgoing = self.outgoing(personal)?;
        let manifest = Manifest {
            rastro_export: VERSION,
            run_id: outgoing.text(run_id).into_owned(),
            named_after_file: self.store.db()?.source_naming(run_id)?.is_some(),
        };
        let notes: Vec<_> = self.note_rows(Some(run_id))?.into_iter().map(|row| row.masked(&outgoing.0)).collect();
        let verified =
            run.artifacts.iter().filter(|artifact| artifact.row.state != rastro_model::ArtifactState::Unverified);
        let hashes: BTreeSet<&str> = verified.filter_map(|artifact| artifact.found.hash.as_deref()).collect();

        write_whole(to, |file| {
            let mut zip = ZipWriter::new(file);
            let text = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated).large_file(true);
            let manifest = Some(to_json(&manifest));
            let graph = run.graph_text().map(|text| outgoing.json(text).into_owned());
            for (name, body) in
                [(MANIFEST, manifest), (GRAPH, graph), (NOTES, (!notes.is_empty()).then(|| to_json(&notes)))]
            {
                let Some(body) = body else { continue };
                zip.start_file(name, text).map_err(Error::at(to))?;
                zip.write_all(body.as_bytes()).map_err(Error::at(to))?;
            }
            zip.start_file(EVENTS, text).map_err(Error::at(to))?;
            self.write_events(&Filter::default(), Some(run_id), &outgoing, &mut zip, &Job::default())?;
            for (hash, path) in hashes.into_iter().filter_map(|hash| Some((hash, self.vault.path_of(hash)?))) {
                zip.start_file(format!("{ARTIFACTS}{hash}"), text.compression_method(CompressionMethod::Stored))
                    .map_err(Error::at(to))?;
                io::copy(&mut File::open(&path).map_err(Error::at(&path))?, &mut zip).map_err(Error::at(to))?;
            }
            zip.finish().map(drop).map_err(Error::at(to))
        })
    }

    /// Writes the matching events, of one run or of all, as a log. Returns how many they are.
    pub fn export_events(&self, filter: &Filter, run_id: Option<&str>, to: &Path, job: &Job) -> Result<u64> {
        let outgoing = self.outgoing(false)?;
        write_whole(to, |file| self.write_events(filter, run_id, &outgoing, file, job))
    }

    fn write_events(
        &self,
        filter: &Filter,
        run_id: Option<&str>,
        outgoing: &Outgoing,
        out: &mut dyn Write,
        job: &Job,
    ) -> Result<u64> {
        let (mut out, mut count) = (BufWriter::with_capacity(1 << 16, out), 0);
        self.each_event(filter, run_id, job, &mut |json| {
            count += 1;
            Ok(writeln!(out, "{}", outgoing.event(json))?)
        })?;
        out.flush()?;
        Ok(count)
    }
}

/// The file appears whole or not at all.
fn write_whole<T>(path: &Path, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder).map_err(Error::at(path))?;
    let written = write(file.as_file_mut())?;
    file.persist(path).map_err(Error::at(path))?;
    Ok(written)
}
