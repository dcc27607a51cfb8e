//! The masking that everything passes on its way out of Rastro.
//!
//! Runs were masked under the settings of the day on which they were added. Exports, saved tests, reports and printed
//! rows are masked once more, under those of today.

use std::borrow::Cow;

use rastro_formats::Masker;
use rastro_model::Json;
use rastro_model::settings::Masking;

use crate::{Engine, Result};

#[derive(Clone)]
pub struct Outgoing(pub(crate) Masker);

impl Engine {
    /// `personal` also masks personal data, whatever the settings say.
    pub fn outgoing(&self, personal: bool) -> Result<Outgoing> {
        Ok(Outgoing(self.masker_for(&self.masking(personal))?))
    }

    /// Whether the settings mask more than secrets, which every stored event has had masked already.
    pub fn masks_more_than_secrets(&self) -> bool {
        self.settings().masking != Masking::default()
    }

    /// Masks personal data in rows that were stored with it.
    pub fn personal_mask(&self) -> Result<impl Fn(&str) -> String + use<>> {
        let outgoing = self.outgoing(true)?;
        Ok(move |row: &str| outgoing.json(row).into_owned())
    }
}

impl Outgoing {
    /// A stored event, which also loses its prompts if the settings say so.
    pub fn event<'a>(&self, json: &'a str) -> Cow<'a, str> {
        self.0.mask_stored_event(Json::trusted(json))
    }

    /// Any other valid JSON.
    pub fn json<'a>(&self, json: &'a str) -> Cow<'a, str> {
        self.0.mask_json(Json::trusted(json))
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0.mask_text(text)
    }
}
