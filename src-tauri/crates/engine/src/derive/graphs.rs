//! Choosing a run's graph. The library keeps a masked copy, so the run keeps its graph when the file is gone.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use rastro_analysis::{FileError, graph};
use rastro_model::graph::Graph;
use rastro_model::{Event, EventType, Json};
use rastro_store::{EventMeta, StoredRun};
use xxhash_rust::xxh3::xxh3_64;

use super::{Deriver, folder_of};
use crate::options::RunOptions;
use crate::text::read_graph;
use crate::{Engine, Error, Result, Warning};

const BESIDE_THE_LOG: [&str; 2] = ["grafo.json", "graph.json"];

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

impl Deriver<'_> {
    /// The first of: the graph that the user named, that of `run.started`, one beside the log, the one kept before.
    pub(super) fn graph_of(
        &self,
        stored: &StoredRun,
        options: &RunOptions,
        events: &[Event],
        metas: &[EventMeta],
    ) -> Result<Option<Arc<KeptGraph>>> {
        if self.given_graph.is_some() {
            return Ok(self.given_graph.clone());
        }
        if self.rereads_graphs
            && !options.graph_given
            && let Some(found) = self.stated_graph(events, metas).or_else(|| self.graph_beside(events, metas))
        {
            return Ok(Some(found));
        }
        let Some(hash) = stored.graph else { return Ok(None) };
        Ok(self.engine.store.db()?.graph(hash)?.and_then(|text| self.engine.graphs.parse(&text).ok()))
    }

    fn stated_graph(&self, events: &[Event], metas: &[EventMeta]) -> Option<Arc<KeptGraph>> {
        let mut starts = events.iter().zip(metas).filter(|(event, _)| event.event_type == EventType::RunStarted);
        let (stated, meta) = starts.find_map(|(event, meta)| Some((event.field("graph")?, meta)))?;
        let warn = |cause: String| self.warn(meta.source, meta.line.into(), cause);
        let Some(path) = stated.as_str() else {
            return self
                .engine
                .graphs
                .parse(stated.raw())
                .inspect_err(|error| warn(format!("its graph is not used: {error}")))
                .ok();
        };
        let path = folder_of(&self.file(meta.source))?.join(&*path);
        // A bare word may be the graph's name, not a file.
        if path.extension().is_some() && !path.is_file() {
            warn(format!("its graph file {} is not there", path.display()));
        }
        self.graph_file(&path)
    }

    fn graph_beside(&self, events: &[Event], metas: &[EventMeta]) -> Option<Arc<KeptGraph>> {
        let mut sources: Vec<_> = metas.chunk_by(|a, b| a.source == b.source).map(|same| same[0].source).collect();
        sources.sort_unstable();
        sources.dedup();
        sources.into_iter().find_map(|source| {
            let file = self.file(source);
            let folder = folder_of(&file)?;
            let mut found = BESIDE_THE_LOG.iter().filter_map(|name| self.graph_file(&folder.join(name)));
            found.find(|kept| graph::covers(&kept.graph, events))
        })
    }

    fn graph_file(&self, path: &Path) -> Option<Arc<KeptGraph>> {
        let read = || {
            let kept =
                read_graph(Some(path).filter(|path| path.is_file())?).and_then(|text| self.engine.keep_graph(&text));
            let kept = kept.inspect_err(|error| self.warn_of_graph(path, error)).ok()?;
            self.warn_of_slips(&path.display().to_string(), &kept);
            Some(kept)
        };
        self.graph_files.lock().entry(path.to_owned()).or_insert_with(read).clone()
    }

    /// Misspelt keys and the like, which the graph is read without.
    pub(super) fn warn_of_slips(&self, file: &str, kept: &KeptGraph) {
        let warning = |cause: &String| Warning { file: file.to_owned(), line: None, cause: cause.clone() };
        self.warnings.lock().extend(kept.graph.warnings.iter().map(warning));
    }

    fn warn_of_graph(&self, path: &Path, error: &Error) {
        let file = path.display().to_string();
        let cause = format!(
            "this graph is not used: {}",
            error.message.trim_start_matches(&file).trim_start_matches([':', ' '])
        );
        let masker = self.engine.masker_for(&self.engine.masking(false));
        let cause = masker.map_or_else(|_| String::new(), |masker| masker.mask_text(&cause).into_owned());
        self.warnings.lock().push(Warning { file, line: None, cause });
    }
}
