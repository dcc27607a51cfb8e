//! Adding records that arrive in pieces and have no file, such as the bodies of OTLP requests.

use std::sync::Arc;

use rastro_formats::{Position, ReadError};
use rastro_store::SourceId;

use super::batch::BatchMode;
use super::session::Session;
use crate::options::Overrides;
use crate::{AddReport, Engine, Error, Job, ReadOptions, Result};

pub struct Live {
    engine: Arc<Engine>,
    label: String,
    overrides: Overrides,
    mask_personal: bool,
    by_name: bool,
    /// Absent before the first piece, and after a failure that may have left the reader ahead of the library.
    reading: Option<(Session, Option<SourceId>)>,
}

impl Engine {
    /// `label` stands where a file's name would.
    pub fn live(self: &Arc<Self>, label: &str) -> Live {
        self.parsed_blocks.start_keeping();
        let (engine, label) = (self.clone(), label.to_owned());
        Live { engine, label, overrides: Overrides::default(), mask_personal: false, by_name: false, reading: None }
    }
}

impl Live {
    pub fn with_options(self, options: &ReadOptions) -> Result<Self> {
        Ok(Self { overrides: options.read()?, mask_personal: options.mask_personal, ..self })
    }

    /// Whether the user has picked these very records, so that runs which were forgotten come back.
    pub fn by_name(self, by_name: bool) -> Self {
        Self { by_name, ..self }
    }

    /// Reads one piece, with what the earlier ones left to know, and commits it.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Result<AddReport> {
        let (engine, job) = (&*self.engine, &Job::default());
        let (mut session, mut source) =
            self.reading.take().map_or_else(|| Session::new(engine, self.mask_personal).map(|new| (new, None)), Ok)?;
        let settings_fault = session.refresh_settings(engine, job);
        let mut refusal = None;
        let mode = BatchMode { preview: false, rereads_graphs: true, answers: true };
        let mut report = engine.batch(&self.overrides, mode, job, |batch| {
            session.begin(batch)?;
            let id = *source.insert(batch.stream_source(source, &self.label));
            batch.named.extend(self.by_name.then_some(id));
            refusal = session.reader.read(id, &mut bytes, Position::default(), batch).err();
            Ok(Some(session.finish(batch, Vec::new())))
        })?;
        self.reading = Some((session, source));
        match refusal {
            None => {
                engine.apply_retention_when_due(job)?;
                report.notices.extend(settings_fault.into_iter().chain(engine.take_notices()));
                Ok(report)
            }
            Some(ReadError::NotALog(what)) => Err(Error::invalid(format!("the body {what}"))),
            Some(ReadError::Io(cause)) => Err(Error::invalid(cause)),
        }
    }
}
