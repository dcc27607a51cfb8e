//! The listings, and the keys of their rows.

use std::sync::LazyLock;

use rastro_analysis::columns::{self, Columns};
use rastro_model::graph::NodeRow;
use rastro_model::{ApprovalRow, ArtifactRow};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::keys_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Listing {
    Runs,
    Calls,
    Events,
    Approvals,
    Artifacts,
    /// The nodes of each run's graph.
    Graph,
    Findings,
    Turns,
    Changes,
}

const WITH_COLUMNS: [(Listing, Columns); 4] = [
    (Listing::Runs, columns::RUNS),
    (Listing::Calls, columns::CALLS),
    (Listing::Turns, columns::TURNS),
    (Listing::Changes, columns::CHANGES),
];

impl Listing {
    /// The keys of its rows, if every row has the same.
    pub fn keys(self) -> Option<&'static [&'static str]> {
        static KEYS: LazyLock<[Vec<&str>; 4]> =
            LazyLock::new(|| WITH_COLUMNS.map(|(_, columns)| columns.0.iter().map(|column| column.key).collect()));
        match self {
            Self::Approvals => Some(keys_of::<ApprovalRow>()),
            Self::Artifacts => Some(keys_of::<ArtifactRow>()),
            Self::Graph => Some(keys_of::<NodeRow>()),
            _ => Some(&KEYS[WITH_COLUMNS.iter().position(|(listing, _)| *listing == self)?]),
        }
    }

    /// The keys that a table for people shows, where the listing's columns say so.
    pub fn table_keys(self) -> Option<Vec<&'static str>> {
        let (_, columns) = WITH_COLUMNS.iter().find(|(listing, _)| *listing == self)?;
        Some(columns.0.iter().filter(|column| column.is_in_table).map(|column| column.key).collect())
    }

    /// The keys of the objects that CSV spreads over a column for each of their own keys.
    pub fn spread_keys() -> impl Iterator<Item = &'static str> {
        let columns = WITH_COLUMNS.iter().flat_map(|(_, columns)| columns.0);
        columns.filter(|column| column.is_spread).map(|column| column.key).chain(["usage"])
    }

    pub(crate) fn has_key(self, key: &str) -> bool {
        self.keys().is_some_and(|keys| keys.contains(&key))
    }
}
