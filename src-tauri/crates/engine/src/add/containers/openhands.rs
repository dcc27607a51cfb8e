//! A conversation of the OpenHands SDK: a folder with `base_state.json`, which changes with every event and so stands
//! for the whole, and a file for each event.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rastro_formats::ReadError;
use rastro_store::SourceId;

use super::{check_count, check_size};
use crate::add::batch::Batch;
use crate::add::session::Session;

const STATE: &str = "base_state.json";
const EVENTS: &str = "events";

pub fn is_conversation(path: &Path) -> bool {
    path.ends_with(STATE) && path.with_file_name(EVENTS).is_dir()
}

/// The state file of the conversation that a file is an event of.
pub fn conversation_of(path: &Path) -> Option<PathBuf> {
    event_number(path)?;
    Some(path.parent().filter(|folder| folder.ends_with(EVENTS))?.with_file_name(STATE)).filter(|state| state.is_file())
}

fn event_number(path: &Path) -> Option<u64> {
    path.file_name()?.to_str()?.strip_prefix("event-")?.strip_suffix(".json")?.split('-').next()?.parse().ok()
}

impl Session {
    pub(in crate::add) fn read_conversation(
        &mut self,
        batch: &mut Batch<'_>,
        source: SourceId,
        state: &Path,
    ) -> Result<(), ReadError> {
        let mut events = Vec::new();
        for entry in fs::read_dir(state.with_file_name(EVENTS))? {
            let path = entry?.path();
            let size = fs::metadata(&path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len());
            events.extend(event_number(&path).zip(size).map(|(number, size)| (number, size, path)));
            check_count(events.len(), "events")?;
        }
        check_size(events.iter().map(|(_, size, _)| size).sum())?;
        events.sort();
        let paths = events.into_iter().map(|(.., path)| path);
        self.read_document(batch, source, &mut Joined { current: Box::new(File::open(state)?), paths })
    }
}

/// Files one after the other, each on a new line.
struct Joined<I> {
    current: Box<dyn Read>,
    paths: I,
}

impl<I: Iterator<Item = PathBuf>> Read for Joined<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.current.read(buffer)?;
            match (count == 0 && !buffer.is_empty()).then(|| self.paths.next()).flatten() {
                Some(path) => self.current = Box::new(b"\n".chain(File::open(path)?)),
                None => return Ok(count),
            }
        }
    }
}
