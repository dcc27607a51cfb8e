//! Giving a library that earlier readers filled the benefit of today's.

use std::collections::{HashMap, HashSet};

use rastro_formats::{LEFT_OUT, ShortMarkers, markers_in};
use rastro_store::{EarlierMasking, SourceId, StoreError};

use super::batch::BatchMode;
use super::files::Purpose;
use super::inputs::InputFile;
use super::session::Session;
use crate::{Engine, Job, Result, counted};

/// Raise it when readers give better events for the same logs: each library then reads its logs again.
const READER_VERSION: u32 = 2;

impl Engine {
    /// Reads again the logs that are on disk and unchanged, and analyses every run. Tells whether that was due.
    ///
    /// The other logs keep their events, and stay stale until an add finds them.
    pub(crate) fn renew_readings(&self, job: &Job) -> Result<bool> {
        if self.store.db()?.reader_version()? >= READER_VERSION {
            return Ok(false);
        }
        self.list_stale_sources(job)?;
        let (mut session, mut counts) = (Session::new(self, false)?, (0, 0));
        self.batch(&Default::default(), BatchMode::default(), job, |batch| {
            // Another program may have done it while this one waited for its turn.
            if batch.db.reader_version()? >= READER_VERSION {
                return Ok(None);
            }
            session.begin(batch)?;
            batch.load_sources()?;
            let stale = batch.sources().filter(|source| !source.superseded && batch.stale.contains_key(&source.id));
            let on_disk = stale.filter_map(|source| {
                let file = InputFile::at((&source.path).into(), false)?;
                (file.size == source.size && batch.holds(&file, source)).then_some((file, Some(source.id)))
            });
            let files = on_disk.collect();
            session.read_files(batch, files, Purpose::default())?;
            job.check()?;
            counts = (session.renewed.len() as u64, batch.stale.len() as u64);
            batch.db.runs()?.iter().try_for_each(|run| batch.revisit(&run.run_id))?;
            let finish = session.finish(batch, Vec::new());
            Ok(Some(Box::new(|db| finish(db).and_then(|()| db.set_reader_version(READER_VERSION)))))
        })?;
        let (renewed, kept) = counts;
        if renewed + kept > 0 {
            let others =
                (kept > 0).then(|| format!(", and kept the events of {} as they were", counted(kept, "other")));
            self.notify(format!(
                "Upgraded the library: read {} again{}.",
                counted(renewed, "log"),
                others.unwrap_or_default()
            ));
        }
        Ok(true)
    }

    /// Marks each source that has events as stale, and learns from those events how they were masked.
    fn list_stale_sources(&self, job: &Job) -> Result<()> {
        let _lock = self.lock_for_writing(job)?;
        let db = self.store.db()?;
        if db.surveyed_version()? < READER_VERSION {
            let (mut stale, mut short) = (HashMap::<SourceId, EarlierMasking>::new(), HashSet::new());
            let mut learn = |text: &str| {
                short.extend(markers_in(text).filter_map(|(kind, digits)| ShortMarkers::name_of(kind, digits)))
            };
            let left_out = format!(r#""output":"{LEFT_OUT}""#);
            db.notes(None)?.iter().for_each(|note| learn(&note.text));
            for block in db.committed_blocks(None)? {
                job.check()?;
                let block = match db.block(block.id)?.unpack() {
                    Err(StoreError::Damaged(_)) => continue,
                    block => block?,
                };
                learn(&block.text);
                for (meta, json) in block.lines() {
                    let masking = stale.entry(meta.source).or_default();
                    for (kind, _) in markers_in(json) {
                        masking.personal |= matches!(kind, "email" | "card" | "cpf");
                        masking.patterns |= kind == "custom";
                    }
                    masking.drop_prompts |= json.contains(&left_out);
                }
            }
            // An export holds events, which no reader can improve.
            for source in db.sources()?.iter().filter(|source| source.path.to_ascii_lowercase().ends_with(".zip")) {
                stale.remove(&source.id);
            }
            db.write(|db| {
                stale.iter().try_for_each(|(&source, &masking)| db.set_stale(source, masking))?;
                short.iter().try_for_each(|marker| db.save_short_marker(marker, None))?;
                db.set_surveyed_version(READER_VERSION)
            })?;
        }
        self.short_markers.extend(self.store.db()?.short_markers()?);
        Ok(())
    }
}
