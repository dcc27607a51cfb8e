//! Deleting runs for good: on request, and by the retention settings.

use std::collections::HashSet;
use std::time::Duration;

use rastro_model::filter::Filter;
use rastro_model::{Json, Timestamp};
use rastro_store::{CacheKind, Db, RunKey, Source, StoredRun};
use sha2::{Digest, Sha256};

use crate::library::WriteLock;
use crate::{Engine, Error, ErrorCode, Job, Result};

/// How long wiping waits for readers to finish. Nobody can write meanwhile.
const READERS_PATIENCE: Duration = Duration::from_secs(1);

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
        let mut run_ids: Vec<_> =
            runs.iter().filter(|run| is_old(run.ended_at)).map(|run| run.run_id.clone()).collect();
        // A run that has lost its events and kept its notes is known by its id alone.
        if older_than_ms.is_none() && filter.fields() == ["run_id"] {
            let matches = |id: &String| filter.matches(Json::trusted(&serde_json::json!({ "run_id": id }).to_string()));
            run_ids.extend(self.store.db()?.remains()?.into_iter().filter(matches));
        }
        Ok(run_ids)
    }

    /// Deletes runs with their notes and artifact copies, and leaves nothing of them in the library's folder.
    pub fn forget(&self, run_ids: &[impl AsRef<str>]) -> Result<()> {
        self.forget_and_wipe(run_ids)?.map_or(Ok(()), |notice| Err(Error::new(ErrorCode::Library, notice)))
    }

    /// Like [`Engine::forget`], but if only the wiping has to wait, that is a sentence to show and no error.
    pub fn forget_and_wipe(&self, run_ids: &[impl AsRef<str>]) -> Result<Option<&'static str>> {
        let lock = self.lock_for_writing(&Job::default())?;
        let stored =
            |run_id: &str| self.store.db()?.run_or_remains(run_id)?.map_or_else(|| self.stored_run(run_id), Ok);
        let runs = run_ids.iter().map(|run_id| stored(run_id.as_ref())).collect::<Result<Vec<_>>>()?;
        let is_wiped = self.delete_runs(&lock, |db| runs.iter().try_for_each(|run| self.delete(db, run)))?;
        Ok((!is_wiped).then_some(
            "the runs are forgotten, but their traces could not yet be wiped, because another program is reading the \
             library or the disk is full; Rastro tries again each time it opens the library",
        ))
    }

    /// Does `delete`, and wipes what it deleted. False if the wiping has to be tried again.
    pub(crate) fn delete_runs(
        &self,
        lock: &WriteLock,
        delete: impl FnOnce(&Db<'_>) -> rastro_store::Result<()>,
    ) -> Result<bool> {
        self.store.db()?.write(|db| {
            delete(db)?;
            db.delete_orphans()?;
            db.set_scrubbing(true)
        })?;
        self.open_runs.clear();
        self.parsed_blocks.clear();
        self.scrub(lock, READERS_PATIENCE)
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
    pub(crate) fn scrub(&self, _lock: &WriteLock, patience: Duration) -> Result<bool> {
        let db = self.store.db()?;
        self.vault.retain(&artifact_hashes(&db, None)?)?;
        let backup = self.store.backup_path();
        if backup.exists() {
            std::fs::remove_file(&backup).map_err(Error::at(&backup))?;
        }
        let is_clean = db.scrub_within(patience)?;
        if is_clean {
            db.write(|db| db.set_scrubbing(false))?;
        }
        Ok(is_clean)
    }

    /// What the events, their indices and the artifact copies take.
    pub fn size_bytes(&self) -> Result<u64> {
        let db = self.store.db()?;
        Ok(db.used_bytes()? + self.artifact_bytes(&db, None)?)
    }

    pub(crate) fn artifact_bytes(&self, db: &Db<'_>, run: Option<RunKey>) -> Result<u64> {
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
