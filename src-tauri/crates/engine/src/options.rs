//! What the user gives along with logs, and what of it stays with each run.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rastro_analysis::Prices;
use rastro_model::settings::ModelPrice;
use rastro_store::StoredRun;
use serde::{Deserialize, Serialize};

use crate::text::read_graph;
use crate::{Error, Result, read_text};

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// A TOML file of prices that go before those of the settings.
    pub prices: Option<PathBuf>,
    /// The graph of every run that is read.
    pub graph: Option<PathBuf>,
    /// More folders to search for artifacts by hash.
    pub artifacts: Vec<PathBuf>,
    pub mask_personal: bool,
    /// Show the beginning of long runs at once, at the price of analysing them twice.
    pub preview: bool,
}

/// [`ReadOptions`] with their files read, or a change that the user makes to stored runs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    pub prices: BTreeMap<String, ModelPrice>,
    /// The text of a graph file, not yet masked.
    pub graph: Option<String>,
    pub graph_file: Option<PathBuf>,
    /// The graph that the user once named no longer holds.
    pub drops_graph: bool,
    pub folders: Vec<PathBuf>,
    /// Findings to dismiss (true) or restore.
    pub dismissals: Vec<(String, bool)>,
}

impl Overrides {
    pub fn is_empty(&self) -> bool {
        self.prices.is_empty() && self.graph.is_none() && self.folders.is_empty() && self.dismissals.is_empty()
    }
}

impl ReadOptions {
    pub(crate) fn read(&self) -> Result<Overrides> {
        let prices = |path: &PathBuf| {
            Prices::parse(&read_text(path)?).map_err(|error| Error::in_file(path, error.line, error.cause))
        };
        let folder = |path: &PathBuf| match dunce::canonicalize(path).map_err(Error::at(path))? {
            folder if folder.is_dir() => Ok(folder),
            _ => Err(Error::invalid(format!("{} is not a folder", path.display()))),
        };
        Ok(Overrides {
            prices: self.prices.as_ref().map(prices).transpose()?.unwrap_or_default(),
            graph: self.graph.as_deref().map(read_graph).transpose()?,
            graph_file: self.graph.as_deref().and_then(|path| dunce::canonicalize(path).ok()),
            drops_graph: false,
            folders: self.artifacts.iter().map(folder).collect::<Result<_>>()?,
            dismissals: Vec::new(),
        })
    }
}

/// Kept with a run, so that deriving it again gives the same result. It is part of the library's format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RunOptions {
    pub prices: BTreeMap<String, ModelPrice>,
    /// The user named the run's graph, so no other is looked for.
    pub graph_given: bool,
    /// Where that graph was read, so that its edits are followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graph_file: Option<PathBuf>,
    pub folders: Vec<PathBuf>,
    pub dismissed: Vec<String>,
}

impl RunOptions {
    pub fn of(run: &StoredRun) -> Self {
        serde_json::from_str(&run.options).unwrap_or_default()
    }

    /// With those of a run that has become part of this one.
    pub fn joined_by(mut self, other: Self) -> Self {
        self.prices = other.prices.into_iter().chain(self.prices).collect();
        self.graph_given |= other.graph_given;
        self.graph_file = self.graph_file.or(other.graph_file);
        let dismissals = other.dismissed.into_iter().map(|finding| (finding, true)).collect();
        self.with(&Overrides { folders: other.folders, dismissals, ..Overrides::default() })
    }

    pub fn with(mut self, overrides: &Overrides) -> Self {
        self.prices.extend(overrides.prices.clone());
        if overrides.graph.is_some() || overrides.drops_graph {
            self.graph_given = overrides.graph.is_some();
            self.graph_file = overrides.graph_file.clone().filter(|path| path.to_str().is_some());
        }
        self.folders.retain(|folder| !overrides.folders.contains(folder));
        self.folders.extend_from_slice(&overrides.folders);
        for (finding, dismissed) in &overrides.dismissals {
            self.dismissed.retain(|other| other != finding);
            self.dismissed.extend(dismissed.then(|| finding.clone()));
        }
        self
    }
}
