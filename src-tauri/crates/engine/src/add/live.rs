//! Adding records that arrive in pieces and have no file, such as the bodies of OTLP requests.

use std::sync::Arc;

use rastro_formats::{Position, ReadError};
use rastro_store::Source;

use super::batch::BatchMode;
use super::session::Session;
use crate::options::Overrides;
use crate::{AddReport, Engine, Error, Job, ReadOptions, Result};

pub struct Live {
    engine: Arc<Engine>,
    label: String,
    overrides: Overrides,
    mask_personal: bool,
    /// Absent before the first piece, and after a failure that may have left the reader ahead of the library.
    reading: Option<(Session, Option<Source>)>,
}

impl Engine {
    /// `label` stands where a file's name would.
    pub fn live(self: &Arc<Self>, label: &str) -> Live {
        let (engine, label) = (self.clone(), label.to_owned());
        Live { engine, label, overrides: Overrides::default(), mask_personal: false, reading: None }
    }
}

impl Live {
    pub fn with_options(self, options: &ReadOptions) -> Result<Self> {
        Ok(Self { overrides: options.read()?, mask_personal: options.mask_personal, ..self })
    }

    /// Reads one piece, with what the earlier ones left to know, and commits it.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Result<AddReport> {
        let engine = &*self.engine;
        let kept = self.reading.take().filter(|(session, _)| session.masking == engine.masking(self.mask_personal));
        let (mut session, mut source) =
            kept.map_or_else(|| Session::new(engine, self.mask_personal).map(|new| (new, None)), Ok)?;
        let mut refusal = None;
        let mode = BatchMode { preview: false, rereads_graphs: true };
        let report = engine.batch(&self.overrides, mode, &Job::default(), |batch| {
            let id = source.as_ref().map_or_else(|| batch.new_source(&self.label, true), |source| source.id);
            // The library drops a source for as long as no run has events from it.
            let source = source.get_or_insert_with(|| batch.source(id).clone());
            batch.put_source(source.clone());
            refusal = session.reader.read(id, &mut bytes, Position::default(), batch).err();
            Ok(Some(session.finish(batch, Vec::new())))
        })?;
        self.reading = Some((session, source));
        engine.apply_retention(&Job::default())?;
        match refusal {
            None => Ok(report),
            Some(ReadError::NotALog(what)) => Err(Error::invalid(format!("the body {what}"))),
            Some(ReadError::Io(cause)) => Err(Error::invalid(cause)),
        }
    }
}
