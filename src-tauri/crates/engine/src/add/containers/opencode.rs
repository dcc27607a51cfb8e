//! OpenCode's SQLite database.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::time::SystemTime;

use rastro_formats::{ReadError, Sink};
use rastro_store::{OpenCodeDatabase, SourceId};

use super::{check_count, check_size};
use crate::add::batch::Batch;
use crate::add::inputs::InputFile;
use crate::add::session::Session;
use crate::archive::MOST_ENTRIES;

const SIGNATURE: &[u8] = b"SQLite format 3\0";

pub fn is_database(mut file: &File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.rewind()?;
    file.take(SIGNATURE.len() as u64).read_to_end(&mut start)?;
    Ok(start == SIGNATURE)
}

/// New rows lie in the write-ahead log for a long time before the database itself changes.
pub fn log_modified(path: &Path) -> Option<SystemTime> {
    path.extension().filter(|extension| *extension == "db")?;
    fs::metadata(path.with_extension("db-wal")).ok()?.modified().ok()
}

impl Session {
    pub(in crate::add) fn read_database(
        &mut self,
        batch: &mut Batch<'_>,
        source: SourceId,
        file: &InputFile,
    ) -> Result<(), ReadError> {
        let damaged = |cause| ReadError::NotALog(format!("is an SQLite database that cannot be read: {cause}"));
        let Some(database) = OpenCodeDatabase::open(&file.path).map_err(damaged)? else {
            return Err(ReadError::NotALog(
                "is not a log: it seems to be an SQLite database, and not OpenCode's".into(),
            ));
        };
        check_size(file.size.unsigned_abs())?;
        let sessions = database.sessions(MOST_ENTRIES + 1).map_err(damaged)?;
        check_count(sessions.len(), "sessions")?;
        for (number, session) in (1..).zip(&sessions) {
            if batch.should_stop() {
                break;
            } else if let Some(export) = database.export(session).map_err(damaged)? {
                self.read_member(batch, source, &format!("session {number}"), &mut export.as_bytes());
            }
        }
        Ok(())
    }
}
