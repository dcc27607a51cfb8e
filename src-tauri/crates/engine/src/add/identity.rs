//! Knowing a file again, after it has grown, been rewritten or been rotated away.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rastro_store::{Source, SourceId};
use xxhash_rust::xxh3::Xxh3;

use super::batch::Batch;
use super::inputs::{InputFile, Inputs};
use super::rotation::{self, Listings, Naming};

const SAMPLE_BYTES: u64 = 4096;

/// Compressing a file keeps its time, though perhaps only to the second or two.
const TIME_SLACK_NS: i64 = 2_000_000_000;

/// A hash of the first and last bytes before `end`.
pub(super) fn fingerprint(mut file: &File, end: i64) -> io::Result<i64> {
    let end = end as u64;
    let mut hash = Xxh3::new();
    let mut sample = vec![0; SAMPLE_BYTES.min(end) as usize];
    for start in [0, end - sample.len() as u64] {
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut sample)?;
        hash.update(&sample);
    }
    Ok(hash.digest() as i64)
}

/// The same hash, of bytes that can only be read in order.
fn fingerprint_in_order(mut bytes: impl Read, end: u64) -> io::Result<i64> {
    let mut first = vec![0; SAMPLE_BYTES.min(end) as usize];
    bytes.read_exact(&mut first)?;
    let (mut rest, mut last) = (first.chain(bytes), vec![0; first.len()]);
    io::copy(&mut rest.by_ref().take(end - last.len() as u64), &mut io::sink())?;
    rest.read_exact(&mut last)?;
    Ok(xxhash_rust::xxh3::xxh3_64(&[&first[..], &last].concat()) as i64)
}

pub(super) fn is_unchanged(source: &Source, file: &InputFile) -> bool {
    (source.size, source.modified) == (file.size, file.modified)
}

/// The file still starts with what was read of the source.
pub(super) fn continues(source: &Source, path: &Path) -> bool {
    let found = || fingerprint(&File::open(path)?, source.read_bytes);
    source.read_bytes == 0 || found().is_ok_and(|it| it == source.fingerprint)
}

/// The file is compressed, and its content starts with what was read of the source.
fn continues_inside(source: &Source, path: &Path) -> bool {
    let content = File::open(path).and_then(rastro_formats::decompressed).ok().flatten();
    content
        .is_some_and(|it| fingerprint_in_order(it, source.read_bytes as u64).is_ok_and(|it| it == source.fingerprint))
}

/// The work of one [`Batch::identify`].
#[derive(Default)]
struct Survey {
    /// The source at each path.
    known: HashMap<String, SourceId>,
    /// Earlier parts of rotated logs that have something to read.
    parts: Vec<InputFile>,
    /// The first paths of the logs that may have been rotated since they were read.
    suspects: HashSet<String>,
    listings: Listings,
}

impl Batch<'_> {
    /// Each file to read, with its source if the library knows it. Parts that were rotated away come first.
    pub fn identify(&mut self, inputs: &Inputs) -> Vec<(InputFile, Option<SourceId>)> {
        let present: HashMap<String, &InputFile> = inputs.files.iter().map(|file| (file.key(), file)).collect();
        let roots: HashSet<&Path> = inputs.roots.iter().map(|root| root.as_path()).collect();
        let (mut survey, mut displaced) = (Survey::default(), Vec::new());
        for source in self.sources() {
            let is_wanted = present.contains_key(&source.path)
                || Path::new(&source.first_path).ancestors().any(|folder| roots.contains(folder));
            if !is_wanted || source.superseded {
                survey.known.extend((!source.superseded).then(|| (source.path.clone(), source.id)));
                survey
                    .suspects
                    .extend((is_wanted && present.contains_key(&source.first_path)).then(|| source.first_path.clone()));
                continue;
            }
            let file =
                present.get(&source.path).copied().cloned().or_else(|| InputFile::at((&source.path).into(), false));
            let (file, is_rotated) = (file.filter(|file| self.holds(file, source)), source.path != source.first_path);
            if file.is_none() || is_rotated || source.read_bytes == 0 {
                survey.suspects.insert(source.first_path.clone());
            }
            let Some(file) = file else {
                displaced.push(source.clone());
                continue;
            };
            survey.known.insert(source.path.clone(), source.id);
            // A writer goes on in the renamed file until it is told to open the new one.
            survey.parts.extend(Some(file).filter(|file| is_rotated && !is_unchanged(source, file)));
        }
        displaced.into_iter().for_each(|source| self.relocate(source, &mut survey));
        self.find_unread_parts(&mut survey);
        self.find_moved_stale_files(inputs, &mut survey);

        let Survey { known, mut parts, .. } = survey;
        parts.sort_by_key(|file| file.modified);
        let is_part: HashSet<_> = parts.iter().map(|file| file.path.clone()).collect();
        let mut files: Vec<_> = inputs.files.iter().filter(|file| !is_part.contains(&file.path)).cloned().collect();
        // An export is compared with the run that the library has, which a log beside it may be about to bring.
        files.sort_by_key(|file| file.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip")));
        parts
            .into_iter()
            .chain(files)
            .map(|file| (known.get(&file.key()).copied(), file))
            .map(|(id, file)| (file, id))
            .collect()
    }

    /// Whether the library has read anything that was written to this path.
    pub fn has_read(&self, first_path: &str) -> bool {
        self.sources().any(|source| source.first_path == first_path && source.read_bytes > 0)
    }

    /// Whether a file is still the source that was read at its path.
    pub fn holds(&self, file: &InputFile, source: &Source) -> bool {
        // A file that changed without growing was edited, perhaps between the two samples. That does not matter to
        // a stale one, whose events are all replaced.
        let may_continue = file.size != source.size || self.stale.contains_key(&source.id);
        is_unchanged(source, file) || may_continue && continues(source, &file.path)
    }

    /// Finds the neighbour that a source was renamed, copied or compressed to.
    fn relocate(&mut self, mut source: Source, survey: &mut Survey) {
        let mut others = survey.listings.alike(Path::new(&source.first_path));
        others.retain(|file| {
            source.read_bytes > 0 && file.key() != source.path && !survey.known.contains_key(&file.key())
        });
        let is_recent = |file: &&InputFile| file.modified >= source.modified - TIME_SLACK_NS;
        let plain = others.iter().find(|file| continues(&source, &file.path));
        match plain.or_else(|| others.iter().filter(is_recent).find(|file| continues_inside(&source, &file.path))) {
            Some(file) => {
                if plain.is_none() {
                    (source.size, source.resumable) = (-1, false);
                }
                source.path = file.key();
                survey.known.insert(file.key(), source.id);
                survey.parts.push(file.clone());
            }
            None => source.superseded = true,
        }
        self.put_source(source);
    }

    /// Finds the parts that were begun and rotated away between two looks at their log.
    fn find_unread_parts(&mut self, survey: &mut Survey) {
        // For each log: when it was first seen, and whether a part of it has a counter before its extension.
        let mut logs = BTreeMap::<String, (i64, bool)>::new();
        for source in self.sources().filter(|it| it.modified > 0 && survey.suspects.contains(&it.first_path)) {
            let (since, is_proven) = logs.entry(source.first_path.clone()).or_insert((source.modified, false));
            *since = source.modified.min(*since);
            *is_proven |= rotation::naming(&source.first_path, &source.path) == Some(Naming::BeforeExtension);
        }
        for (log, (since, is_proven)) in logs {
            for file in survey.listings.alike(Path::new(&log)) {
                let is_part =
                    rotation::naming(&log, &file.key()).is_some_and(|it| is_proven || it == Naming::AfterExtension);
                let slack = if file.modified % 1_000_000_000 == 0 { TIME_SLACK_NS } else { 0 };
                if is_part && file.modified >= since - slack && !survey.known.contains_key(&file.key()) {
                    survey.known.insert(file.key(), self.new_source(file.key(), log.clone()));
                    survey.parts.push(file);
                }
            }
        }
    }

    /// A file that was moved before today's readers got to it must replace its events, not add to them.
    fn find_moved_stale_files(&mut self, inputs: &Inputs, survey: &mut Survey) {
        let stale = self.sources().filter(|source| source.read_bytes > 0 && self.stale.contains_key(&source.id));
        let mut by_name: HashMap<_, _> = stale
            .filter_map(|source| Some((Path::new(&source.path).file_name()?.to_owned(), source.clone())))
            .collect();
        for file in &inputs.files {
            let source = file.path.file_name().and_then(|name| by_name.get(name));
            let is_moved = |source: &&Source| {
                !survey.known.contains_key(&file.key())
                    && !Path::new(&source.path).exists()
                    && continues(source, &file.path)
            };
            if let Some(source) = source.filter(is_moved).cloned() {
                by_name.retain(|_, other| other.id != source.id);
                survey.known.insert(file.key(), source.id);
                self.put_source(Source { path: file.key(), first_path: file.key(), superseded: false, ..source });
            }
        }
    }
}
