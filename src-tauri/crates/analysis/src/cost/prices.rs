//! What tokens cost: the user's prices, else the built-in table's.

use std::collections::BTreeMap;

use rastro_model::settings::ModelPrice;
use rastro_model::{Timestamp, Usage};
use serde::Deserialize;

use super::table::{self, Listing};
use crate::FileError;

/// What a call is charged for.
#[derive(Default)]
pub(super) struct Bill<'a> {
    pub model: &'a str,
    pub provider: Option<&'a str>,
    pub usage: Usage,
    /// The part of the cache writes that is kept for an hour.
    pub cache_write_1h: u64,
    pub web_searches: u64,
    /// Such as `priority` or `batch`.
    pub tier: Option<&'a str>,
    /// The tokens are those of several requests, so their sum says nothing of a prompt's length.
    pub is_total: bool,
    pub at: Timestamp,
}

#[derive(Clone, Copy)]
pub(super) struct Price {
    pub usd: f64,
    /// Everything on the bill had a rate of its own.
    pub is_whole: bool,
}

/// The user's prices over the built-in table. It is `Send` and `Sync`, and cheap to make.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    overrides: BTreeMap<String, ModelPrice>,
}

impl Prices {
    /// The last day on which prices of the built-in table were checked. A test holds it to the table's own notes.
    const TABLE_DATE: &str = "2026-10-26";

    pub fn new(overrides: BTreeMap<String, ModelPrice>) -> Self {
        Self { overrides }
    }

    /// Reads the text of a `--prices` file.
    pub fn parse(text: &str) -> Result<BTreeMap<String, ModelPrice>, FileError> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            models: BTreeMap<String, toml::Spanned<ModelPrice>>,
        }
        let file: File = toml::from_str(text).map_err(|error| FileError::from_toml(text, &error))?;
        let checked = |(model, price): (String, toml::Spanned<ModelPrice>)| match Self::check(&model, price.get_ref()) {
            Ok(()) => Ok((model, price.into_inner())),
            Err(cause) => Err(FileError::at(text, price.span().start, cause)),
        };
        file.models.into_iter().map(checked).collect()
    }

    /// Refuses a rate that is negative or no number, with the cause.
    pub fn check(model: &str, price: &ModelPrice) -> Result<(), String> {
        let mut rates = [price.input, price.output].into_iter().chain(price.cached_input).chain(price.cache_write);
        let is_valid = rates.all(|rate| rate.is_finite() && rate >= 0.0);
        if is_valid { Ok(()) } else { Err(format!("the prices of {model} must be numbers from 0 up")) }
    }

    pub fn has_price(&self, model: &str) -> bool {
        self.price(&Bill { model, at: Self::table_time(), ..Bill::default() }).is_some()
    }

    /// Loads the built-in table, which takes as long as a small add and can happen beside it.
    pub fn load_table() {
        table::load();
    }

    pub fn table_time() -> Timestamp {
        Timestamp::parse(Self::TABLE_DATE).unwrap_or_default()
    }

    /// At the rates in force at the time of the call.
    pub(super) fn price(&self, bill: &Bill<'_>) -> Option<Price> {
        let own =
            spellings(bill.model).take_while(|_| !self.overrides.is_empty()).find_map(|name| self.overrides.get(name));
        let listing = Listing::find(bill.model, bill.provider, bill.at);
        let (tokens, is_borrowed) = match (own, &listing) {
            (Some(own), _) => (Rates::from(own).cost(bill.usage, bill.cache_write_1h), false),
            (None, Some(listing)) => (listing.cost(bill)?, listing.is_borrowed),
            (None, None) => return None,
        };
        let factor = match bill.tier {
            None | Some("standard" | "default" | "auto") => Some(1.0),
            Some(tier) => listing.as_ref().and_then(|listing| listing.factor(tier, bill.usage)),
        };
        let searches = match bill.web_searches {
            0 => Some(0.0),
            count => listing.and_then(|listing| Some(listing.rates.web_search? * count as f64)),
        };
        let usd = tokens * factor.unwrap_or(1.0) + searches.unwrap_or(0.0);
        Some(Price { usd, is_whole: !is_borrowed && factor.is_some() && searches.is_some() })
    }
}

/// The name, then without its date suffix, then both without a provider's prefix such as `openai/`.
pub(super) fn spellings(model: &str) -> impl Iterator<Item = &str> {
    let routed = model.split_once('/').map(|(_, name)| name).filter(|name| name.contains('/'));
    let bare = model.rsplit_once('/').or_else(|| model.split_once(':')).map(|(_, name)| name);
    [Some(model), routed, bare].into_iter().flatten().flat_map(|name| [Some(name), undated(name)]).flatten()
}

fn undated(model: &str) -> Option<&str> {
    ["-dddd-dd-dd", "-dddddddd", "@dddddddd"].into_iter().find_map(|shape| {
        let (name, suffix) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        let fits = |(byte, wanted): (u8, u8)| if wanted == b'd' { byte.is_ascii_digit() } else { byte == wanted };
        suffix.bytes().zip(shape.bytes()).all(fits).then_some(name)
    })
}

/// Some logs count the cache apart from `input_tokens`; what is left uncached is then nothing, not negative.
pub(super) fn whole_input(usage: Usage) -> u64 {
    usage.input_tokens.max(usage.cached_input_tokens.saturating_add(usage.cache_write_tokens))
}

/// US dollars for each call, token and search.
#[derive(Clone, Copy)]
pub(super) struct Rates {
    pub call: f64,
    pub input: f64,
    pub cached_input: f64,
    pub cache_write: f64,
    pub cache_write_1h: f64,
    pub output: f64,
    pub web_search: Option<f64>,
}

impl Rates {
    pub fn cost(self, usage: Usage, cache_write_1h: u64) -> f64 {
        let uncached =
            usage.input_tokens.saturating_sub(usage.cached_input_tokens).saturating_sub(usage.cache_write_tokens);
        self.call
            + self.input * uncached as f64
            + self.cached_input * usage.cached_input_tokens as f64
            + self.cache_write * (usage.cache_write_tokens - cache_write_1h) as f64
            + self.cache_write_1h * cache_write_1h as f64
            + self.output * usage.output_tokens as f64
    }
}

impl From<&ModelPrice> for Rates {
    fn from(price: &ModelPrice) -> Self {
        Self {
            call: 0.0,
            input: price.input / 1e6,
            cached_input: price.cached_input.unwrap_or(price.input) / 1e6,
            cache_write: price.cache_write.unwrap_or(price.input) / 1e6,
            cache_write_1h: 2.0 * price.input / 1e6,
            output: price.output / 1e6,
            web_search: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The crate has no function that tells its age, so this reads the data that it was built from.
    #[test]
    fn the_date_of_the_table_is_the_last_on_which_it_says_that_a_price_was_verified() {
        let mut cargo = std::process::Command::new(env!("CARGO"));
        let listing = cargo
            .args(["metadata", "--format-version=1", "--offline", "--filter-platform=host-tuple"])
            .output()
            .unwrap();
        let listing: serde_json::Value = serde_json::from_slice(&listing.stdout).unwrap();
        let package = listing["packages"].as_array().unwrap().iter().find(|package| package["name"] == "genai-prices");
        let manifest = std::path::Path::new(package.unwrap()["manifest_path"].as_str().unwrap());
        let data = std::fs::read_to_string(manifest.with_file_name("data/prices.json")).unwrap();
        let days = data.split("erified on ").skip(1).filter_map(|rest| rest.get(..10));
        assert_eq!(days.filter(|day| Timestamp::parse(day).is_ok()).max(), Some(Prices::TABLE_DATE));
    }

    #[test]
    fn a_bad_price_file_is_refused_with_its_line() {
        let error = |text| Prices::parse(text).unwrap_err();
        let typo = error("[models.a]\ninput = 1\nouptut = 2\n");
        assert!(typo.line == Some(3) && typo.cause.contains("ouptut"), "{typo:?}");
        assert_eq!(error("\n[models.a]\ninput = -1\noutput = 2\n").line, Some(2));
    }
}
