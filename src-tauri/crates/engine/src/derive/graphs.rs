//! Choosing a run's graph. The library keeps a masked copy, so the run keeps its graph when the file is gone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use rastro_analysis::{FileError, graph};
use rastro_model::graph::Graph;
use rastro_model::{CallKind, Event, EventType, Json};
use rastro_store::{EventMeta, StoredRun};
use xxhash_rust::xxh3::xxh3_64;

use super::graph_files::{BESIDE_THE_LOG, SeenFile};
use super::{Deriver, folder_of, meta_at};
use crate::options::RunOptions;
use crate::{Engine, Error, Result, Warning};

/// More graphs than this, as when every run states its own, and the cache starts afresh.
const CACHED_GRAPHS: usize = 256;

pub(crate) struct KeptGraph {
    pub hash: i64,
    pub text: Arc<str>,
    pub graph: Graph,
}

/// Parsed graphs, by the hash of their text.
#[derive(Default)]
pub(crate) struct GraphCache(Mutex<HashMap<i64, Arc<KeptGraph>>>);

impl GraphCache {
    fn parse(&self, text: &str) -> Result<Arc<KeptGraph>, FileError> {
        let hash = xxh3_64(text.as_bytes()) as i64;
        if let Some(kept) = self.0.lock().get(&hash) {
            return Ok(kept.clone());
        }
        let kept = Arc::new(KeptGraph { hash, text: text.into(), graph: graph::parse(text)? });
        let mut cache = self.0.lock();
        if cache.len() >= CACHED_GRAPHS {
            cache.clear();
        }
        cache.insert(hash, kept.clone());
        Ok(kept)
    }
}

impl Engine {
    pub(crate) fn keep_graph(&self, text: &str) -> Result<Arc<KeptGraph>> {
        let masker = self.masker_for(&self.masking(false))?;
        let masked = Json::parse(text).map_or_else(|_| masker.mask_text(text), |json| masker.mask_json(json));
        self.graphs.parse(&masked).map_err(Error::invalid)
    }
}

/// What looking for a run's graph has come to.
#[derive(Default)]
pub(crate) struct GraphSearch {
    pub graph: Option<Arc<KeptGraph>>,
    /// Absent for a graph that the log itself holds, and for the library's copy of one that is gone.
    pub file: Option<PathBuf>,
    pub passed_over: Vec<Warning>,
}

impl GraphSearch {
    fn pass_over(&mut self, path: &Path, cause: String) {
        self.passed_over.push(Warning { file: path.display().to_string(), line: None, cause });
    }
}

/// The parts of a run that say where its graph is. The metas are by place.
#[derive(Clone, Copy)]
pub(crate) struct GraphClues<'a> {
    pub stored: &'a StoredRun,
    pub options: &'a RunOptions,
    pub events: &'a [Event],
    pub metas: &'a [EventMeta],
}

impl<'a> GraphClues<'a> {
    fn stated(&self) -> Option<(Json<'a>, &'a EventMeta)> {
        let mut starts = self.events.iter().filter(|event| event.event_type == EventType::RunStarted);
        starts.find_map(|event| Some((event.field("graph")?, meta_at(self.metas, event.place))))
    }
}

impl Deriver<'_> {
    pub(super) fn graph_of(&self, clues: GraphClues<'_>) -> Result<Option<Arc<KeptGraph>>> {
        if self.given_graph.is_some() {
            return Ok(self.given_graph.clone());
        }
        if !self.rereads_graphs {
            return self.kept_graph(clues.stored);
        }
        let GraphSearch { graph, passed_over, .. } = self.find_graph(clues)?;
        self.warnings.lock().extend(passed_over);
        Ok(graph)
    }

    fn kept_graph(&self, stored: &StoredRun) -> Result<Option<Arc<KeptGraph>>> {
        let Some(hash) = stored.graph.filter(|_| !self.overrides.drops_graph) else { return Ok(None) };
        Ok(self.engine.store.db()?.graph(hash)?.and_then(|text| self.engine.graphs.parse(&text).ok()))
    }

    /// The first of: the graph that the user named, that of `run.started`, one beside the log, the one kept before.
    pub fn find_graph(&self, clues: GraphClues<'_>) -> Result<GraphSearch> {
        let mut search = GraphSearch::default();
        if clues.options.graph_given {
            clues.options.graph_file.iter().for_each(|path| self.try_file(path, &BTreeSet::new(), &mut search));
            return Ok(GraphSearch { graph: search.graph.clone().or(self.kept_graph(clues.stored)?), ..search });
        }
        self.try_stated(clues, &mut search);
        if search.graph.is_some() {
            return Ok(search);
        }
        let visited = graph::visited_nodes(clues.events);
        let folders = if visited.is_empty() { Vec::new() } else { self.log_folders(clues) };
        for path in folders.iter().flat_map(|folder| BESIDE_THE_LOG.map(|name| folder.join(name))) {
            self.try_file(&path, &visited, &mut search);
            if search.graph.is_some() {
                return Ok(search);
            }
        }
        // A run keeps the graph that it had while the file is broken or has moved on, but not one that it has outgrown.
        let fits = |kept: &Arc<KeptGraph>| graph::lacking(&kept.graph, &visited).is_empty();
        search.graph = self.kept_graph(clues.stored)?.filter(|kept| search.passed_over.is_empty() || fits(kept));
        for folder in folders.iter().filter(|_| search.graph.is_none()).collect::<Vec<_>>() {
            for (path, _) in self.graph_files.under_other_names(self.engine, folder).iter().filter(|it| fits(&it.1)) {
                let cause = "this graph fits a run, but is not used for its name: call it graph.json, or choose it";
                search.pass_over(path, format!("{cause} with --graph or in the Graph view"));
            }
        }
        Ok(search)
    }

    fn try_stated(&self, clues: GraphClues<'_>, search: &mut GraphSearch) {
        let Some((stated, meta)) = clues.stated() else { return };
        let cause = match self.stated_file(clues) {
            // A bare word may be the graph's name, not a file.
            Some(path) if path.extension().is_some() && !path.is_file() => {
                format!("its graph file {} is not there", path.display())
            }
            Some(path) => return self.try_file(&path, &BTreeSet::new(), search),
            None if stated.as_str().is_some() => return,
            None => match self.engine.graphs.parse(stated.raw()) {
                Ok(kept) => return search.graph = Some(kept),
                Err(error) => format!("its graph is not used: {error}"),
            },
        };
        let file = self.file(meta.source).to_string();
        search.passed_over.push(Warning { file, line: Some(meta.line.into()), cause });
    }

    fn stated_file(&self, clues: GraphClues<'_>) -> Option<PathBuf> {
        let (stated, meta) = clues.stated()?;
        Some(folder_of(&self.file(meta.source))?.join(&*stated.as_str()?))
    }

    /// An export brings its own graph, and those that lie beside it are other runs'.
    fn log_folders(&self, clues: GraphClues<'_>) -> Vec<PathBuf> {
        let sources: BTreeSet<_> = clues.metas.chunk_by(|a, b| a.source == b.source).map(|it| it[0].source).collect();
        let files = sources.into_iter().map(|source| self.file(source));
        let logs = files.filter(|file| clues.stored.graph.is_none() || !file.ends_with(".zip"));
        let mut folders: Vec<_> = logs.filter_map(|file| folder_of(&file).map(Path::to_owned)).collect();
        folders.dedup();
        folders
    }

    /// Takes the graph in a file, if it is there and holds these nodes.
    fn try_file(&self, path: &Path, nodes: &BTreeSet<&str>, search: &mut GraphSearch) {
        let Some(read) = self.graph_files.read(self.engine, path) else { return };
        match read.map(|kept| (graph::lacking(&kept.graph, nodes), kept)) {
            Ok((lacking, kept)) if lacking.is_empty() => {
                self.warn_of_slips(&path.display().to_string(), &kept);
                (search.graph, search.file) = (Some(kept), Some(path.to_owned()));
            }
            Ok((lacking, _)) => {
                let nodes = graph::listed(&lacking);
                search.pass_over(path, format!("this graph is not used for a run that visits {nodes}, which it lacks"));
            }
            Err(fault) => search.pass_over(path, format!("this graph is not used: {fault}")),
        }
    }

    /// The files that could give the run another graph by appearing or changing.
    pub(super) fn graph_files_of(&self, clues: GraphClues<'_>) -> Vec<SeenFile> {
        let mut paths = Vec::from_iter(clues.options.graph_file.clone());
        if !clues.options.graph_given {
            paths.extend(self.stated_file(clues));
            if clues.events.iter().any(|event| event.event_type.call_kind() == Some(CallKind::Node)) {
                paths.extend(self.log_folders(clues).iter().flat_map(|it| BESIDE_THE_LOG.map(|name| it.join(name))));
            }
        }
        paths.iter().map(|path| self.graph_files.seen(path, self.rereads_graphs)).collect()
    }

    /// Misspelt keys and the like, which the graph is read without.
    pub(super) fn warn_of_slips(&self, file: &str, kept: &KeptGraph) {
        let warning = |cause: &String| Warning { file: file.to_owned(), line: None, cause: cause.clone() };
        self.warnings.lock().extend(kept.graph.warnings.iter().map(warning));
    }
}
