//! The graph files that one pass has looked at on disk, so that each is read once, and its change can be noticed later.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::KeptGraph;
use crate::text::read_graph;
use crate::{Engine, Error};

pub(crate) const BESIDE_THE_LOG: [&str; 2] = ["grafo.json", "graph.json"];

/// A folder may hold thousands of logs in JSON, so only so many small files are tried as graphs.
const OTHERS_TRIED: usize = 32;
const LARGEST_OTHER: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum FileState {
    Absent,
    /// Its size, and when it was modified.
    Read(u64, Option<SystemTime>),
    /// It was there, but the run was analysed with the graph that it had.
    Unread,
}

/// A file as it was when a run was analysed. It is kept in the run's cache.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SeenFile {
    path: String,
    state: FileState,
}

/// A graph, or what is wrong with its file.
type Reading = Result<Arc<KeptGraph>, String>;
type Named = Arc<[(PathBuf, Arc<KeptGraph>)]>;

#[derive(Default)]
pub(crate) struct GraphFiles {
    states: Mutex<HashMap<PathBuf, FileState>>,
    readings: Mutex<HashMap<PathBuf, Reading>>,
    others: Mutex<HashMap<PathBuf, Named>>,
}

impl GraphFiles {
    fn state(&self, path: &Path) -> FileState {
        *self.states.lock().entry(path.to_owned()).or_insert_with(|| {
            let file = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file);
            let modified = |file: &std::fs::Metadata| file.modified().ok().filter(|at| *at >= SystemTime::UNIX_EPOCH);
            file.map_or(FileState::Absent, |file| FileState::Read(file.len(), modified(&file)))
        })
    }

    pub(super) fn seen(&self, path: &Path, is_read: bool) -> SeenFile {
        let state = Some(self.state(path)).filter(|state| is_read || *state == FileState::Absent);
        SeenFile { path: path.to_string_lossy().into_owned(), state: state.unwrap_or(FileState::Unread) }
    }

    pub fn has_changed(&self, seen: &SeenFile) -> bool {
        self.state(Path::new(&seen.path)) != seen.state
    }

    /// Nothing if there is no such file.
    pub(super) fn read(&self, engine: &Engine, path: &Path) -> Option<Reading> {
        let read = || read_graph(path).and_then(|text| engine.keep_graph(&text)).map_err(|it| fault(engine, path, &it));
        (self.state(path) != FileState::Absent)
            .then(|| self.readings.lock().entry(path.to_owned()).or_insert_with(read).clone())
    }

    /// The graphs in a folder that are not looked for by their names.
    pub(super) fn under_other_names(&self, engine: &Engine, folder: &Path) -> Named {
        let list = || {
            let mut paths: Vec<_> =
                std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
            paths.retain(|path| {
                path.extension().is_some_and(|it| it == "json") && !BESIDE_THE_LOG.iter().any(|it| path.ends_with(it))
            });
            let says_graph = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("gra"));
            paths.sort_by_cached_key(|path| (!says_graph(path), path.clone()));
            let small = paths.into_iter().take(OTHERS_TRIED);
            let small = small.filter(|path| matches!(self.state(path), FileState::Read(..=LARGEST_OTHER, _)));
            small.filter_map(|path| Some((path.clone(), self.read(engine, &path)?.ok()?))).collect()
        };
        self.others.lock().entry(folder.to_owned()).or_insert_with(list).clone()
    }
}

/// The error without the file's name. It may quote the file, so it is masked.
fn fault(engine: &Engine, path: &Path, error: &Error) -> String {
    let cause = error.message.trim_start_matches(&path.display().to_string()).trim_start_matches([':', ' ']);
    let masker = engine.masker_for(&engine.masking(false));
    masker.map_or_else(|_| String::new(), |masker| masker.mask_text(cause).into_owned())
}
