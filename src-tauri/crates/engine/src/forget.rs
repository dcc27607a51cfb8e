//! Deleting runs for good: on request, and by the retention settings.

use std::collections::HashSet;

use rastro_model::Timestamp;
use rastro_model::filter::Filter;
use rastro_store::{CacheKind, Db, RunKey, Source, StoredRun};
use sha2::{Digest, Sha256};

use crate::library::WriteLock;
use crate::{Engine, Error, ErrorCode, Job, Result};

const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// What the library remembers having forgotten, by a salted hash alone.
#[derive(Clone, Copy)]
pub(crate) enum Forgotten<'a> {
    Run(&'a str),
    /// The run of a file whose events name none. Its name is free again for other files.
    RunOfFile(&'a str),
}

impl Forgotten<'_> {
    pub fn hash(self, salt: &[u8; 32]) -> i64 {
        let (kind, name) = match self {
            Self::Run(run_id) => ("run:", run_id),
            Self::RunOfFile(path) => ("file:", path),
        };
        let digest = Sha256::new().chain_update(salt).chain_update(kind).chain_update(name).finalize();
        i64::from_le_bytes(std::array::from_fn(|index| digest[index]))
    }
}

impl Engine {
    /// The runs that match, and whose last event is at least so old. Runs with no times have no age.
    pub fn runs_to_forget(&self, filter: &Filter, older_than_ms: Option<i64>) -> Result<Vec<String>> {
        let is_old = |ended: Option<Timestamp>| {
            older_than_ms.is_none_or(|age| ended.is_some_and(|at| crate::now().millis_since(at) >= age))
        };
        let runs = self.runs(filter, &Job::default())?;
        Ok(runs.iter().filter(|run| is_old(run.ended_at)).map(|run| run.run_id.clone()).collect())
    }

    /// Deletes runs with their notes and artifact copies, and leaves nothing of them in the library's folder.
    pub fn forget(&self, run_ids: &[impl AsRef<str>]) -> Result<()> {
        let lock = self.lock_for_writing(&Job::default())?;
        let runs = run_ids.iter().map(|run_id| self.stored_run(run_id.as_ref())).collect::<Result<Vec<_>>>()?;
        if self.forget_runs(&lock, &runs)? {
            return Ok(());
        }
        let cause = "the runs are forgotten, but their traces could not yet be wiped, because the disk is full or the \
                     library is in use; Rastro tries again each time it opens the library";
        Err(Error::new(ErrorCode::Library, cause))
    }

    fn forget_runs(&self, lock: &WriteLock, runs: &[StoredRun]) -> Result<bool> {
        self.store.db()?.write(|db| {
            runs.iter().try_for_each(|run| self.delete(db, run))?;
            db.delete_orphans()?;
            db.set_scrubbing(true)
        })?;
        self.open_runs.clear();
        self.scrub(lock)
    }

    fn delete(&self, db: &Db<'_>, run: &StoredRun) -> rastro_store::Result<()> {
        let sources = db.sources_of_run(run.key)?;
        db.delete_run(run.key)?;
        let is_named_by = |source: &Source| source.default_run_id.as_ref() == Some(&run.run_id);
        if !sources.iter().all(is_named_by) {
            db.set_forgotten(Forgotten::Run(&run.run_id).hash(&self.salt), true)?;
        }
        for mut source in sources {
            if is_named_by(&source) {
                db.set_forgotten(Forgotten::RunOfFile(&source.first_path).hash(&self.salt), true)?;
                source.default_run_id = None;
            }
            if db.delete_source_if_unused(source.id)? {
                db.delete_root(&source.path)?;
            } else {
                db.save_source(&Source { holds_forgotten: true, ..source })?;
            }
        }
        Ok(())
    }

    /// Wipes what deleted runs left on disk. False if it has to be tried again.
    pub(crate) fn scrub(&self, _lock: &WriteLock) -> Result<bool> {
        let db = self.store.db()?;
        self.vault.retain(&artifact_hashes(&db, None)?)?;
        let backup = self.store.backup_path();
        if backup.exists() {
            std::fs::remove_file(&backup).map_err(Error::at(&backup))?;
        }
        let is_clean = db.scrub()?;
        db.write(|db| db.set_scrubbing(!is_clean))?;
        Ok(is_clean)
    }

    /// Forgets the runs that are too old, and then the oldest until the library is small enough.
    pub(crate) fn apply_retention(&self, job: &Job) -> Result<()> {
        let retention = self.settings().retention;
        if self.is_temporary() || retention == Default::default() {
            return Ok(());
        }
        if let Some(days) = retention.max_age_days {
            self.forget_present(&self.runs_to_forget(&Filter::default(), Some(i64::from(days) * DAY_MS))?, job)?;
        }
        let Some(limit) = retention.max_size_mb.map(|megabytes| u64::from(megabytes) * 1_000_000) else {
            return Ok(());
        };
        // Runs share artifacts and pages, so what deleting them frees is known only afterwards.
        while let oldest @ [_, ..] = &self.oldest_runs_filling(self.size_bytes()?.saturating_sub(limit))?[..] {
            self.forget_present(oldest, job)?;
        }
        Ok(())
    }

    fn forget_present(&self, run_ids: &[String], job: &Job) -> Result<()> {
        if !run_ids.is_empty() {
            let lock = self.lock_for_writing(job)?;
            let db = self.store.db()?;
            let runs = run_ids.iter().filter_map(|run_id| db.run(run_id).transpose()).collect::<Result<Vec<_>, _>>()?;
            self.forget_runs(&lock, &runs)?;
        }
        Ok(())
    }

    /// The newest run is never among them.
    fn oldest_runs_filling(&self, mut bytes: u64) -> Result<Vec<String>> {
        let mut oldest = Vec::new();
        if bytes == 0 {
            return Ok(oldest);
        }
        let mut runs = self.runs(&Filter::default(), &Job::default())?;
        runs.sort_by_key(|run| run.ended_at);
        runs.pop();
        let db = self.store.db()?;
        for run in runs {
            let key = self.stored_run(&run.run_id)?.key;
            bytes = bytes.saturating_sub(db.run_bytes(key)? + self.artifact_bytes(&db, Some(key))?);
            oldest.push(run.run_id.clone());
            if bytes == 0 {
                break;
            }
        }
        Ok(oldest)
    }

    /// What the events, their indices and the artifact copies take.
    pub fn size_bytes(&self) -> Result<u64> {
        let db = self.store.db()?;
        Ok(db.used_bytes()? + self.artifact_bytes(&db, None)?)
    }

    fn artifact_bytes(&self, db: &Db<'_>, run: Option<RunKey>) -> Result<u64> {
        let size = |hash: &String| Some(self.vault.path_of(hash)?.metadata().ok()?.len());
        Ok(artifact_hashes(db, run)?.iter().filter_map(size).sum())
    }
}

/// The hashes of the bytes that one run shows, or that any does.
pub(crate) fn artifact_hashes(db: &Db<'_>, run: Option<RunKey>) -> Result<HashSet<String>> {
    let mut hashes = HashSet::new();
    for (_, entry) in db.cached(CacheKind::Hashes, run)? {
        hashes.extend(entry.unpack::<String>()?);
    }
    Ok(hashes)
}
