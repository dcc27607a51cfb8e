//! Knowing a file again, after it has grown, been rewritten or been rotated away.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rastro_store::{Source, SourceId};
use xxhash_rust::xxh3::Xxh3;

use super::batch::Batch;
use super::inputs::{InputFile, Inputs};

const SAMPLE_BYTES: u64 = 4096;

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

pub(super) fn is_unchanged(source: &Source, file: &InputFile) -> bool {
    (source.size, source.modified) == (file.size, file.modified)
}

/// The file still starts with what was read of the source.
fn continues(source: &Source, path: &Path) -> bool {
    source.read_bytes == 0
        || File::open(path)
            .and_then(|file| fingerprint(&file, source.read_bytes))
            .is_ok_and(|it| it == source.fingerprint)
}

impl Batch<'_> {
    /// Each file to read, with its source if the library knows it. Files that were rotated away come first.
    pub fn identify(&mut self, inputs: &Inputs) -> Vec<(InputFile, Option<SourceId>)> {
        let present: HashMap<String, &InputFile> = inputs.files.iter().map(|file| (file.key(), file)).collect();
        let mut known = HashMap::new();
        let mut displaced = Vec::new();
        for source in self.sources().filter(|source| !source.superseded) {
            let path = Path::new(&source.path);
            let is_there = match present.get(&source.path) {
                // A file that changed without growing was edited, perhaps between the two samples.
                Some(file) => is_unchanged(source, file) || (file.size != source.size && continues(source, path)),
                None if !inputs.roots.iter().any(|root| Path::new(&source.first_path).starts_with(root)) => true,
                // The next rotation moves a rotated file on, and gives its name to another.
                None if source.path != source.first_path => continues(source, path),
                None => path.exists(),
            };
            if is_there {
                known.insert(source.path.clone(), source.id);
            } else {
                displaced.push(source.clone());
            }
        }

        let mut files = Vec::new();
        for mut source in displaced {
            match rotated_to(&source, &known) {
                Some(file) => {
                    source.path = file.key();
                    known.insert(file.key(), source.id);
                    files.push(file);
                }
                None => source.superseded = true,
            }
            self.put_source(source);
        }
        let moved: HashSet<_> = files.iter().map(|file| file.path.clone()).collect();
        files.extend(inputs.files.iter().filter(|file| !moved.contains(&file.path)).cloned());
        files.into_iter().map(|file| (known.get(&file.key()).copied(), file)).map(|(id, file)| (file, id)).collect()
    }
}

/// The neighbour, such as `run.jsonl.1` or `run-2026-03-02.jsonl`, that a source was renamed or copied to.
fn rotated_to(source: &Source, known: &HashMap<String, SourceId>) -> Option<InputFile> {
    let first_path = Path::new(&source.first_path);
    let name = first_path.file_name()?.to_str()?.split('.').find(|part| !part.is_empty())?;
    if source.read_bytes == 0 {
        return None;
    }
    let neighbours = fs::read_dir(first_path.parent()?).ok()?.flatten();
    let alike = neighbours.filter(|entry| entry.file_name().to_string_lossy().contains(name));
    alike
        .filter_map(|entry| {
            Some(InputFile::new(entry.path(), &entry.metadata().ok().filter(fs::Metadata::is_file)?, false))
        })
        .find(|file| file.key() != source.path && !known.contains_key(&file.key()) && continues(source, &file.path))
}
