//! Recovering from an interrupted write, deleting for good, and checking the file.

use std::collections::HashSet;
use std::time::Duration;

use rastro_model::Timestamp;

use crate::connection::PATIENCE;
use crate::{Db, Result};

impl Db<'_> {
    /// Set while an add may have stored blocks that no query sees yet.
    pub fn set_adding(&self, adding: bool) -> Result<()> {
        self.set_meta("adding", adding)
    }

    pub fn was_adding(&self) -> Result<bool> {
        Ok(self.meta("adding")?.unwrap_or(false))
    }

    /// Removes what an interrupted add left uncommitted. Its files were not marked as read, so nothing is lost.
    pub fn discard_uncommitted(&self) -> Result<()> {
        self.delete_empty_runs()?;
        self.change(
            "DELETE FROM blocks WHERE id IN (SELECT blocks.id FROM runs CROSS JOIN blocks ON run = runs.id AND first_place >= places)",
            (),
        )?;
        self.set_adding(false)
    }

    /// Set from the deletion of runs until their last traces are off the disk.
    pub fn set_scrubbing(&self, scrubbing: bool) -> Result<()> {
        self.set_meta("rewritten", false)?;
        self.set_meta("scrubbing", scrubbing)
    }

    pub fn was_scrubbing(&self) -> Result<bool> {
        Ok(self.meta("scrubbing")?.unwrap_or(false))
    }

    pub fn forgotten(&self) -> Result<HashSet<i64>> {
        self.all("SELECT hash FROM forgotten", (), |row| row.get(0))
    }

    pub fn is_forgotten(&self, hash: i64) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM forgotten WHERE hash = ?", [hash], |_| Ok(()))?.is_some())
    }

    /// If retention deleted the run with this hash: the time of its last event.
    pub fn expired(&self, hash: i64) -> Result<Option<Timestamp>> {
        self.one("SELECT last_event_at FROM expired WHERE hash = ?", [hash], |row| {
            row.get(0).map(Timestamp::from_millis)
        })
    }

    pub fn set_expired(&self, hash: i64, last_event_at: Option<Timestamp>) -> Result<()> {
        match last_event_at {
            Some(at) => self.change("INSERT OR REPLACE INTO expired VALUES (?, ?)", (hash, at.millis())),
            None => self.change("DELETE FROM expired WHERE hash = ?", [hash]),
        }
    }

    /// Lets the runs that retention deleted come back: the files that held them count as unread.
    pub fn clear_expired(&self) -> Result<()> {
        self.change(
            "UPDATE sources SET size = -1, resumable = 0 WHERE holds_forgotten AND EXISTS (SELECT 1 FROM expired)",
            (),
        )?;
        self.change("DELETE FROM expired", ())
    }

    /// The limits, as JSON, under which runs have expired.
    pub fn expiry_limits(&self) -> Result<Option<String>> {
        self.meta("expiry_limits")
    }

    pub fn set_expiry_limits(&self, limits: &str) -> Result<()> {
        self.set_meta("expiry_limits", limits)
    }

    pub fn set_forgotten(&self, hash: i64, forgotten: bool) -> Result<()> {
        let sql = if forgotten {
            "INSERT OR IGNORE INTO forgotten VALUES (?)"
        } else {
            "DELETE FROM forgotten WHERE hash = ?"
        };
        self.change(sql, [hash])
    }

    /// Drops the graphs and links of runs that are gone.
    pub fn delete_orphans(&self) -> Result<()> {
        self.change("DELETE FROM graphs WHERE hash NOT IN (SELECT graph FROM runs WHERE graph NOT NULL)", ())?;
        self.change("DELETE FROM stale_sources WHERE source NOT IN (SELECT id FROM sources)", ())?;
        self.change("DELETE FROM links WHERE run_id NOT IN (SELECT run_id FROM runs)", ())?;
        self.advance_links_revision()
    }

    /// Leaves no trace of deleted rows in the file or its write-ahead log. False if that must be tried again, because
    /// the disk is too full or a reader still uses the log.
    ///
    /// `secure_delete` overwrites a deleted row, but not the copies that moving it between pages left behind.
    pub fn scrub(&self) -> Result<bool> {
        self.scrub_within(Duration::from_secs(1))
    }

    /// Like [`Db::scrub`]. Nobody can write while it waits for readers, and one in a pager may read for hours.
    pub fn scrub_within(&self, patience: Duration) -> Result<bool> {
        let mut rewritten = self.was_scrubbing()? && self.meta("rewritten")?.unwrap_or(false);
        if !rewritten {
            self.all::<(), ()>("PRAGMA incremental_vacuum", (), |_| Ok(()))?;
            rewritten = self.sql().execute_batch("PRAGMA temp_store = FILE; VACUUM").is_ok()
                && self.set_meta("rewritten", true).is_ok();
        }
        self.sql().busy_timeout(patience)?;
        let busy = self.one("PRAGMA wal_checkpoint(TRUNCATE)", (), |row| row.get::<_, bool>(0));
        self.sql().busy_timeout(PATIENCE)?;
        Ok(rewritten && busy? == Some(false))
    }

    /// What SQLite finds wrong with the file.
    pub fn faults(&self) -> Result<Vec<String>> {
        let mut faults: Vec<String> = self.all("PRAGMA integrity_check", (), |row| row.get(0))?;
        faults.retain(|fault| fault != "ok");
        Ok(faults)
    }

    /// The bytes of the file that hold data.
    pub fn used_bytes(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.one(sql, (), |row| row.get::<_, i64>(0))?.unwrap_or_default() as u64)
    }
}
