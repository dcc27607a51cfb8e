//! The names that the first release gave to items that have since been renamed.

use crate::{BlockId, BlockRef, Db, Derived, Result, RunKey};
#[doc(hidden)]
pub use crate::{
    BloomFilter as Grams, CacheEntry as PackedShelf, CacheKind as Shelf, EventMeta as Stamp,
    MissingArtifacts as Unfound,
};

impl Db<'_> {
    #[deprecated = "renamed to `cached`"]
    pub fn shelves(&self, shelf: Shelf, run: Option<RunKey>) -> Result<Vec<(RunKey, PackedShelf)>> {
        self.cached(shelf, run)
    }

    #[deprecated = "renamed to `event_metas`"]
    pub fn stamps(&self, id: BlockId) -> Result<Vec<Stamp>> {
        self.event_metas(id)
    }

    #[deprecated = "renamed to `with_bloom_filter`"]
    pub fn with_grams<T>(&self, id: BlockId, ask: impl FnOnce(Grams<'_>) -> T) -> Result<Option<T>> {
        self.with_bloom_filter(id, ask)
    }

    #[deprecated = "renamed to `commit_run`"]
    pub fn settle_run(&self, run: RunKey, derived: &Derived) -> Result<()> {
        self.commit_run(run, derived)
    }

    #[deprecated = "renamed to `committed_blocks`"]
    pub fn settled_blocks(&self, run: Option<RunKey>) -> Result<Vec<BlockRef>> {
        self.committed_blocks(run)
    }

    #[deprecated = "renamed to `discard_uncommitted`"]
    pub fn discard_unsettled(&self) -> Result<()> {
        self.discard_uncommitted()
    }
}
