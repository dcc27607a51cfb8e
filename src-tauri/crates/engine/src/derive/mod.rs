//! From the events of one run to its analysis, with all that the analysis needs from outside.

mod graph_files;
mod graphs;
mod load;
mod pack;
mod parsed;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};
use rastro_analysis::{Context, Prices};
use rastro_model::settings::Settings;
use rastro_model::{ArtifactClaim, ArtifactState, FoundBytes, Run};
use rastro_store::{BlockRef, Db, EventMeta, Source, SourceId, StoredRun};

pub(crate) use self::graph_files::{GraphFiles, SeenFile};
pub(crate) use self::graphs::{GraphCache, GraphClues, GraphSearch, KeptGraph};
pub(crate) use self::load::{RunEvents, without_last_name};
pub(crate) use self::parsed::ParsedBlocks;
use crate::artifacts::{Finder, SearchFolders};
use crate::options::{Overrides, RunOptions};
use crate::{Engine, Job, Result, Warning};

/// One pass over any number of runs. It remembers what it has looked up on disk.
pub(crate) struct Deriver<'a> {
    engine: &'a Engine,
    overrides: &'a Overrides,
    settings: Arc<Settings>,
    prices: Prices,
    finder: Finder<'a>,
    /// Logs are being added, so their graph files are read anew. Otherwise a run keeps the graph that it has.
    rereads_graphs: bool,
    given_graph: Option<Arc<KeptGraph>>,
    graph_files: GraphFiles,
    files: RwLock<HashMap<SourceId, Arc<str>>>,
    /// Stands in for looking on disk.
    found_before: Option<HashMap<String, FoundBytes>>,
    warnings: Mutex<Vec<Warning>>,
}

pub(crate) struct Analysed {
    pub run: Run,
    /// By place.
    pub metas: Vec<EventMeta>,
    /// The path or label of each source of its events.
    pub files: HashMap<SourceId, Arc<str>>,
    pub options: RunOptions,
    pub graph: Option<Arc<KeptGraph>>,
    pub graph_files: Vec<SeenFile>,
    /// By the reference that was asked for, which for a bare path is not the artifact's final one.
    pub found: Vec<(String, FoundBytes)>,
}

impl<'a> Deriver<'a> {
    pub fn new(engine: &'a Engine, overrides: &'a Overrides, rereads_graphs: bool) -> Result<Self> {
        let settings = engine.settings();
        let deriver = Self {
            engine,
            overrides,
            prices: Prices::new(settings.models.clone()),
            settings,
            finder: engine.vault.finder(),
            rereads_graphs,
            given_graph: overrides.graph.as_deref().map(|text| engine.keep_graph(text)).transpose()?,
            graph_files: GraphFiles::default(),
            files: RwLock::default(),
            found_before: None,
            warnings: Mutex::default(),
        };
        deriver.given_graph.iter().for_each(|kept| deriver.warn_of_slips("--graph", kept));
        Ok(deriver)
    }

    /// For showing a stored run: its artifacts are as they were found when its rows were made, whatever has happened
    /// on disk since.
    pub fn with_found(self, found: Vec<(String, FoundBytes)>) -> Self {
        Self { found_before: Some(found.into_iter().collect()), ..self }
    }

    pub fn load(&self, db: &Mutex<Db<'_>>, blocks: &[BlockRef]) -> Result<RunEvents> {
        RunEvents::load(db, blocks, &self.engine.parsed_blocks, &Job::default())
    }

    pub fn learn(&self, source: &Source) {
        self.files.write().insert(source.id, source.path.as_str().into());
    }

    pub fn warn(&self, source: SourceId, line: u64, cause: String) {
        self.warnings.lock().push(Warning { file: self.file(source).to_string(), line: Some(line), cause });
    }

    /// The path or label of a source.
    pub fn file(&self, source: SourceId) -> Arc<str> {
        let known = self.files.read().get(&source).cloned();
        known.unwrap_or_else(|| {
            let stored = self.engine.store.db().and_then(|db| db.source(source)).ok().flatten();
            stored.inspect(|source| self.learn(source)).map(|source| source.path.into()).unwrap_or_default()
        })
    }

    pub fn analyse(&self, stored: &StoredRun, events: RunEvents, graph: Option<Arc<KeptGraph>>) -> Result<Analysed> {
        let RunEvents { events, metas, contents } = events;
        drop(contents);
        let options = RunOptions::of(stored).with(self.overrides);
        let sources: BTreeSet<SourceId> =
            metas.chunk_by(|a, b| a.source == b.source).map(|same| same[0].source).collect();
        let files: HashMap<_, _> = sources.iter().map(|&source| (source, self.file(source))).collect();
        let clues = GraphClues { stored, options: &options, events: &events, metas: &metas };
        let graph = graph.map_or_else(|| self.graph_of(clues), |graph| Ok(Some(graph)))?;
        let graph_files = self.graph_files_of(clues);

        let own_prices = (!options.prices.is_empty())
            .then(|| Prices::new(self.settings.models.clone().into_iter().chain(options.prices.clone()).collect()));
        let look_for = |claims: &[ArtifactClaim]| -> Vec<FoundBytes> {
            let search_of = |file| SearchFolders {
                log_folder: folder_of(file).map(Path::to_owned),
                folders: options.folders.clone(),
            };
            let searches: HashMap<_, _> = files.iter().map(|(source, file)| (*source, search_of(file))).collect();
            let placed = claims.iter().map(|claim| (claim, &searches[&meta_at(&metas, claim.place).source]));
            let Some(found) = &self.found_before else { return self.finder.find(&placed.collect::<Vec<_>>()) };
            let found_for =
                |claim: &ArtifactClaim| found.get(&claim.artifact_ref).cloned().unwrap_or(FoundBytes::MISSING);
            // The library has no copy of these, and can show them only once it has seen their files again.
            let uncopied = placed.filter(|(claim, _)| found_for(claim).state == ArtifactState::Unverified);
            self.finder.find(&uncopied.collect::<Vec<_>>());
            claims.iter().map(found_for).collect()
        };
        let found = Mutex::new(Vec::new());
        let find_bytes = |claims: &[ArtifactClaim]| {
            let bytes = look_for(claims);
            found.lock().extend(claims.iter().map(|claim| claim.artifact_ref.clone()).zip(bytes.iter().cloned()));
            bytes
        };
        let context = Context {
            run_id: &stored.run_id,
            prices: own_prices.as_ref().unwrap_or(&self.prices),
            settings: &self.settings.findings,
            dismissed: &options.dismissed,
            graph: graph.as_ref().map(|kept| &kept.graph),
            find_bytes: &find_bytes,
        };
        let run = rastro_analysis::analyse(events, &context);
        Ok(Analysed { run, metas, files, options, graph, graph_files, found: found.into_inner() })
    }

    /// Ends the pass, and gives its warnings.
    pub fn finish(self) -> Result<Vec<Warning>> {
        self.finder.finish()?;
        Ok(self.warnings.into_inner())
    }
}

/// The meta of an event of the run.
pub(crate) fn meta_at(metas: &[EventMeta], place: u32) -> &EventMeta {
    &metas[metas.partition_point(|meta| meta.place < place)]
}

/// Standard input and received spans have a label in place of a path, and no folder.
fn folder_of(file: &str) -> Option<&Path> {
    Some(Path::new(file)).filter(|path| path.is_absolute())?.parent()
}
