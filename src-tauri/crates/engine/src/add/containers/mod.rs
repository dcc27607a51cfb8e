//! Logs that are no one stream of JSON: an archive, a database or a folder. Each is read as the JSON that its program
//! would export, within the limits of Rastro's own exports.

pub(super) mod inspect;
pub(super) mod opencode;
pub(super) mod openhands;

use std::io::Read;

use rastro_formats::{Position, ReadError};
use rastro_store::SourceId;

use super::Warning;
use super::batch::Batch;
use super::session::Session;
use crate::archive::{MOST_ENTRIES, UNPACKED_GIB};

pub(super) fn check_count(count: usize, of_what: &str) -> Result<(), ReadError> {
    if count > MOST_ENTRIES {
        return Err(ReadError::NotALog(format!("holds more {of_what} than the limit of {MOST_ENTRIES}")));
    }
    Ok(())
}

pub(super) fn check_size(bytes: u64) -> Result<(), ReadError> {
    if bytes > UNPACKED_GIB << 30 {
        return Err(ReadError::NotALog(format!("unpacks to more than the limit of {UNPACKED_GIB} GiB")));
    }
    Ok(())
}

impl Session {
    fn read_document(
        &mut self,
        batch: &mut Batch<'_>,
        source: SourceId,
        bytes: &mut dyn Read,
    ) -> Result<(), ReadError> {
        let read = self.reader.read(source, bytes, Position::default(), batch);
        self.reader.close(source, batch);
        read.map(drop)
    }

    /// Reads one document of a container. If that cannot be read, the others still are.
    fn read_member(&mut self, batch: &mut Batch<'_>, source: SourceId, name: &str, bytes: &mut dyn Read) {
        if let Err(error) = self.read_document(batch, source, bytes) {
            let cause = format!("{name} is left out: {error}");
            batch.report.warn(Warning { file: batch.source(source).path.clone(), line: None, cause });
        }
    }
}
