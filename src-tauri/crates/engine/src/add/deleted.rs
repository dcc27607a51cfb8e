//! Events of runs that have been deleted: which stay out, and which bring their run back.

use std::collections::HashMap;

use rastro_formats::with_short_markers;
use rastro_model::Timestamp;
use rastro_store::SourceId;

use super::Warning;
use super::batch::{Batch, FORGOTTEN_RUN};
use crate::forget::Forgotten;
use crate::{Result, counted};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    /// By the user, under this hash.
    Forgotten(i64),
    /// By retention, under this hash, with the time of its last event.
    Expired(i64, Timestamp),
}

/// What one batch has learnt of deleted runs, and how many of their events it has left out.
#[derive(Default)]
pub(super) struct Deleted {
    fates: HashMap<String, Fate>,
    forgotten_events: u64,
    expired_events: u64,
    /// The unchanged files that hold deleted runs.
    pub unread_files: u64,
    has_refused: bool,
}

impl Deleted {
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let causes = [
            (self.forgotten_events, "of runs that you forgot. Adding a log by its name brings them back"),
            (self.expired_events, "of runs past the limits in [retention]. They come back if you lift the limits"),
        ];
        let some = causes.into_iter().filter(|(events, _)| *events > 0);
        let unread = (self.unread_files > 0).then(|| {
            let files = counted(self.unread_files, "log");
            format!("Left out the forgotten or expired runs of {files}. Adding a log by its name brings forgotten ones back.")
        });
        some.map(|(events, cause)| format!("Left out {} {cause}.", counted(events, "event"))).chain(unread)
    }
}

impl Batch<'_> {
    /// Whether an event of a run that the batch has not met is left out. If so, it is counted.
    pub fn leaves_out(&mut self, source: SourceId, run_id: &str, at: Timestamp) -> Result<bool> {
        if run_id != FORGOTTEN_RUN && !self.is_deleted(source, run_id, at)? {
            return Ok(false);
        }
        match self.deleted.fates.get(run_id) {
            Some(Fate::Expired(..)) => self.deleted.expired_events += 1,
            _ => self.deleted.forgotten_events += 1,
        }
        Ok(true)
    }

    /// Whether the run of a file whose events name none stays forgotten.
    pub fn leaves_out_file(&mut self, source: SourceId) -> Result<bool> {
        let hash = Forgotten::RunOfFile(&self.source(source).first_path).hash(&self.engine.salt);
        Ok(self.db.is_forgotten(hash)? && self.stays_forgotten(hash, source))
    }

    /// Like [`Batch::leaves_out`], with a warning for each span, since the answer to its sender counts those.
    pub fn refuses_span(&mut self, source: SourceId, trace_id: &str, at: Timestamp) -> Result<bool> {
        if !self.is_deleted(source, trace_id, at)? {
            return Ok(false);
        }
        if std::mem::replace(&mut self.deleted.has_refused, true) {
            self.report.unlisted_warnings += 1;
        } else {
            let cause = match self.deleted.fates.get(trace_id) {
                Some(Fate::Expired(..)) => "the span is not kept, because its trace is past the limits in [retention]",
                _ => "the span is not kept, because its trace was forgotten",
            };
            self.report.warn(Warning { file: self.source(source).path.clone(), line: None, cause: cause.into() });
        }
        Ok(true)
    }

    /// Whether a run stays deleted in spite of an event at this time.
    pub fn is_deleted(&mut self, source: SourceId, run_id: &str, at: Timestamp) -> Result<bool> {
        let fate = match self.deleted.fates.get(run_id) {
            Some(fate) => *fate,
            None => self.stored_fate(run_id)?,
        };
        let stays = match fate {
            Fate::Kept => return Ok(false),
            Fate::Forgotten(hash) => self.stays_forgotten(hash, source),
            Fate::Expired(hash, last) => self.stays_expired(hash, last, source, at),
        };
        if !stays || !self.deleted.fates.contains_key(run_id) {
            self.deleted.fates.insert(run_id.to_owned(), if stays { fate } else { Fate::Kept });
        }
        Ok(stays)
    }

    fn stored_fate(&self, run_id: &str) -> Result<Fate> {
        let hash_of = |run_id: &str| Forgotten::Run(run_id).hash(&self.engine.salt);
        let (hash, as_first_masked) = (hash_of(run_id), Some(with_short_markers(run_id)).filter(|it| it != run_id));
        for hash in [hash].into_iter().chain(as_first_masked.as_deref().map(hash_of)) {
            if self.db.is_forgotten(hash)? {
                return Ok(Fate::Forgotten(hash));
            }
        }
        Ok(self.db.expired(hash)?.map_or(Fate::Kept, |last| Fate::Expired(hash, last)))
    }

    /// Something forgotten comes back from a file that the user named.
    fn stays_forgotten(&mut self, hash: i64, source: SourceId) -> bool {
        if !self.named.contains(&source) {
            self.note_deleted_in(source);
            return true;
        }
        self.intake.pipeline.write(move |db| db.set_forgotten(hash, false));
        let cause = "a run that was forgotten is back, because its file was added by name".to_owned();
        let warning = Warning { file: self.source(source).path.clone(), line: None, cause };
        if self.report.warnings.last() != Some(&warning) {
            self.report.warn(warning);
        }
        false
    }

    /// A run that goes on after retention has deleted it comes back, with all that its file holds.
    fn stays_expired(&mut self, hash: i64, last: Timestamp, source: SourceId, at: Timestamp) -> bool {
        if at.millis() <= last.millis() || self.engine.is_past_retention(at) {
            self.note_deleted_in(source);
            return true;
        }
        self.intake.pipeline.write(move |db| db.set_expired(hash, None));
        self.to_read_again.entry(source).or_insert(false);
        false
    }

    fn note_deleted_in(&mut self, source: SourceId) {
        if self.knows_source(source) {
            self.source_mut(source).holds_forgotten = true;
        }
    }
}
