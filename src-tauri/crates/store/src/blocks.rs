//! Storing and finding blocks.

use rusqlite::Row;

use crate::{Block, BloomFilter, Db, EventMeta, PackedBlock, Result, RunKey, SealedBlock, bloom, damaged, metas};

pub type BlockId = i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockRef {
    pub id: BlockId,
    pub run: RunKey,
    pub first_place: u32,
}

impl Db<'_> {
    pub fn insert_block(&self, run: RunKey, block: &SealedBlock) -> Result<()> {
        self.change(
            "INSERT INTO blocks (run, first_place, stamps, body) VALUES (?, ?, ?, ?)",
            (run, block.first_place, &block.packed.stamps, &block.packed.body),
        )?;
        self.change("INSERT INTO grams VALUES (last_insert_rowid(), ?)", [&block.bloom])
    }

    pub fn delete_block(&self, id: BlockId) -> Result<()> {
        self.change("DELETE FROM blocks WHERE id = ?", [id])
    }

    /// Writes anew the blocks that hold events at these places, which are in order, without those.
    pub fn delete_events(&self, run: RunKey, mut places: &[u32]) -> Result<()> {
        while let Some(block) = places.last().map(|&place| self.block_at(run, place)).transpose()?.flatten() {
            let rest = self.block(block.id)?.unpack()?.without(places);
            self.delete_block(block.id)?;
            if !rest.is_empty() {
                self.insert_block(run, &rest.seal()?)?;
            }
            places = &places[..places.partition_point(|&place| place < block.first_place)];
        }
        Ok(())
    }

    /// A run's blocks that start before a place, in order.
    pub fn blocks_of(&self, run: RunKey, before_place: u32) -> Result<Vec<BlockRef>> {
        self.all(
            "SELECT id, first_place FROM blocks WHERE run = ? AND first_place < ? ORDER BY first_place",
            (run, before_place),
            |row| Ok(BlockRef { id: row.get(0)?, run, first_place: row.get(1)? }),
        )
    }

    /// The blocks that queries see, of one run or of all, by run and place.
    pub fn committed_blocks(&self, run: Option<RunKey>) -> Result<Vec<BlockRef>> {
        self.all(
            "SELECT blocks.id, run, first_place FROM runs CROSS JOIN blocks ON run = runs.id AND first_place < places
             WHERE runs.id BETWEEN ? AND ? ORDER BY runs.id, first_place",
            (run.unwrap_or(RunKey::MIN), run.unwrap_or(RunKey::MAX)),
            |row| Ok(BlockRef { id: row.get(0)?, run: row.get(1)?, first_place: row.get(2)? }),
        )
    }

    /// The block that holds a place, if any does.
    pub fn block_at(&self, run: RunKey, place: u32) -> Result<Option<BlockRef>> {
        self.one(
            "SELECT id, first_place FROM blocks WHERE run = ? AND first_place <= ? ORDER BY first_place DESC LIMIT 1",
            (run, place),
            |row| Ok(BlockRef { id: row.get(0)?, run, first_place: row.get(1)? }),
        )
    }

    pub fn block(&self, id: BlockId) -> Result<PackedBlock> {
        let read = |row: &Row<'_>| Ok(PackedBlock { stamps: row.get(0)?, body: row.get(1)? });
        self.one("SELECT stamps, body FROM blocks WHERE id = ?", [id], read)?.ok_or_else(|| damaged("a block is gone"))
    }

    /// Much cheaper than the whole block.
    pub fn event_metas(&self, id: BlockId) -> Result<Vec<EventMeta>> {
        let stamps = self.one("SELECT stamps FROM blocks WHERE id = ?", [id], |row| row.get::<_, Vec<u8>>(0))?;
        metas::unpack(&stamps.unwrap_or_default())
    }

    /// Asks a block's filter. Absent if it has none.
    pub fn with_bloom_filter<T>(&self, id: BlockId, ask: impl FnOnce(BloomFilter<'_>) -> T) -> Result<Option<T>> {
        self.one("SELECT bits FROM grams WHERE block = ?", [id], |row| Ok(ask(BloomFilter(row.get_ref(0)?.as_blob()?))))
    }

    /// Makes a block's filter anew from its events.
    pub fn index_block(&self, id: BlockId, block: &Block) -> Result<()> {
        self.change("INSERT OR REPLACE INTO grams VALUES (?, ?)", (id, bloom::of(&block.text)))
    }
}
