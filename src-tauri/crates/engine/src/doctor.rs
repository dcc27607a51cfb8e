//! Checking a library, and rebuilding all that is derived from its events.

use rastro_store::{StoreError, StoredRun};
use serde::Serialize;

use crate::artifacts::reference_of;
use crate::forget::artifact_hashes;
use crate::{Engine, Error, Job, Result};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Checkup {
    pub runs: u64,
    pub events: u64,
    pub artifacts: u64,
    pub size_bytes: u64,
    /// What was wrong with the user's own data, and what to do about it.
    pub problems: Vec<String>,
}

impl Engine {
    pub fn doctor(&self, job: &Job) -> Result<Checkup> {
        let mut checkup = Checkup::default();
        let runs = {
            let _lock = self.lock_for_writing(job)?;
            let db = self.store.db()?;
            checkup.problems.extend(db.faults()?.iter().map(|fault| format!("the database file is damaged: {fault}")));
            let runs = db.runs()?;
            runs.iter().try_for_each(|run| job.check().and_then(|()| self.check_blocks(run, &mut checkup)))?;
            self.check_copies(&mut checkup)?;
            runs
        };
        self.derive_again(runs, &Default::default(), job)?;
        let db = self.store.db()?;
        let waiting = |run_id| {
            format!("run {run_id} has no events left; what you wrote on it is kept for when they are added again")
        };
        if !checkup.problems.is_empty() {
            checkup.problems.extend(db.remains()?.iter().map(waiting));
        }
        checkup.runs = db.runs()?.len() as u64;
        checkup.artifacts = artifact_hashes(&db, None)?.len() as u64;
        checkup.size_bytes = self.size_bytes()?;
        Ok(checkup)
    }

    /// Gives what was wrong, and what to do about it.
    pub(crate) fn drop_damaged_blocks(&self, job: &Job) -> Result<Vec<String>> {
        let (_lock, mut checkup) = (self.lock_for_writing(job)?, Checkup::default());
        let runs = self.store.db()?.runs()?;
        runs.iter().try_for_each(|run| job.check().and_then(|()| self.check_blocks(run, &mut checkup)))?;
        Ok(checkup.problems)
    }

    /// Indexes a run's blocks anew. One that cannot be read is dropped, and the run's files will be read again.
    fn check_blocks(&self, run: &StoredRun, checkup: &mut Checkup) -> Result<()> {
        Ok(self.store.db()?.write(|db| {
            for block in db.blocks_of(run.key, run.places)? {
                match db.block(block.id)?.unpack() {
                    Ok(events) => {
                        checkup.events += events.stamps.len() as u64;
                        db.index_block(block.id, &events)?;
                    }
                    Err(StoreError::Damaged(_)) => {
                        db.delete_block(block.id)?;
                        for source in db.sources_of_run(run.key)? {
                            let remedy = match source.superseded {
                                true => format!("they came from {}, which cannot be read again", source.path),
                                false => format!("add {} again", source.path),
                            };
                            let problem = format!("some events of run {} were damaged: {remedy}", run.run_id);
                            if !checkup.problems.contains(&problem) {
                                checkup.problems.push(problem);
                            }
                            db.save_source(&rastro_store::Source { size: -1, resumable: false, ..source })?;
                        }
                    }
                    Err(other) => return Err(other),
                }
            }
            Ok(())
        })?)
    }

    /// A copy that no longer has its hash proves nothing, so it goes.
    fn check_copies(&self, checkup: &mut Checkup) -> Result<()> {
        for hash in artifact_hashes(&self.store.db()?, None).unwrap_or_default() {
            let Some(path) = self.vault.path_of(&hash).filter(|path| path.starts_with(self.home())) else { continue };
            if !reference_of(&path)?.ends_with(&hash) {
                std::fs::remove_file(&path).map_err(Error::at(&path))?;
                checkup.problems.push(format!("the copy of sha256:{hash} was damaged, and has been removed"));
            }
        }
        Ok(())
    }
}
