//! What lasts from one batch to the next in an add, a follow or a listener: the reader, and how it masks.

use std::collections::HashMap;

use rastro_formats::{Position, Reader};
use rastro_model::settings::Masking;
use rastro_store::SourceId;

use super::batch::Batch;
use super::pipeline::Write;
use crate::notes::NoteRow;
use crate::{Engine, Job, Result};

pub(super) struct Session {
    pub reader: Reader,
    /// Where this reader, and no other, can go on in a file.
    pub remembered: HashMap<SourceId, Position>,
    /// Those of the exports that the present batch has read.
    pub notes: Vec<NoteRow>,
    /// The stale sources that the present batch has read anew.
    pub renewed: Vec<SourceId>,
    pub masking: Masking,
    pub mask_personal: bool,
    /// That of the links which the reader holds.
    links_revision: Option<i64>,
    /// What was last said to be wrong with the settings file.
    settings_fault: Option<String>,
}

impl Session {
    pub fn new(engine: &Engine, mask_personal: bool) -> Result<Self> {
        rayon::spawn(rastro_analysis::Prices::load_table);
        let masking = engine.masking(mask_personal);
        Ok(Self {
            reader: Reader::new(engine.masker_for(&masking)?, Default::default()),
            remembered: HashMap::new(),
            notes: Vec::new(),
            renewed: Vec::new(),
            masking,
            mask_personal,
            links_revision: None,
            settings_fault: None,
        })
    }

    /// Takes up changed settings. A slip in the file must not end work that goes on for days, so the earlier
    /// settings hold until it is mended, and this tells of it once.
    pub fn refresh_settings(&mut self, engine: &Engine, job: &Job) -> Option<String> {
        let fault = engine.refresh_settings(job).err().filter(|_| !job.is_cancelled());
        let fault = fault.map(|error| format!("The earlier settings still hold, because of {error}"));
        let earlier = std::mem::replace(&mut self.settings_fault, fault.clone());
        fault.filter(|fault| Some(fault) != earlier.as_ref())
    }

    /// Catches up with what other programs have changed since the last batch.
    pub fn begin(&mut self, batch: &mut Batch<'_>) -> Result<()> {
        let revision = batch.db.links_revision()?;
        if self.links_revision.replace(revision) != Some(revision) {
            self.reader.set_links(batch.db.links()?);
        }
        self.mask_with(batch, batch.engine.masking(self.mask_personal))
    }

    pub fn mask_with(&mut self, batch: &mut Batch<'_>, masking: Masking) -> Result<()> {
        if masking != self.masking {
            self.reader.flush(batch);
            self.reader.set_masker(batch.engine.masker_for(&masking)?);
            self.masking = masking;
        }
        Ok(())
    }

    /// Gives out what the reader still holds, and the write that ends the batch.
    pub fn finish(&mut self, batch: &mut Batch<'_>, roots: Vec<String>) -> Write<'static> {
        self.reader.flush(batch);
        let links = self.reader.take_link_changes();
        self.links_revision = self.links_revision.map(|revision| revision + i64::from(!links.is_empty()));
        let (notes, renewed) = (std::mem::take(&mut self.notes), std::mem::take(&mut self.renewed));
        Box::new(move |db| {
            if !links.is_empty() {
                db.set_links(&links)?;
                db.advance_links_revision()?;
            }
            roots.iter().try_for_each(|root| db.add_root(root))?;
            renewed.iter().try_for_each(|&source| db.clear_stale(source))?;
            notes.iter().try_for_each(|row| db.import_note_on_attempt(&row.note, row.attempt))
        })
    }
}
