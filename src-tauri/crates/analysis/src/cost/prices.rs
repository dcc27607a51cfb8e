//! What tokens cost: the user's prices, else the built-in table's.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use foldhash::HashMap;
use genai_prices::{PriceRequest, UsageKey};
use rastro_model::settings::ModelPrice;
use rastro_model::{Text, Timestamp, Usage};
use serde::Deserialize;

use crate::FileError;

/// Asking the table is slow, so its rates are remembered. None changes within a half hour of the clock, or below
/// this many input tokens; longer prompts, which some models charge more for, are asked about one by one.
const FLAT_TOKENS: u64 = 32_000;
const PERIOD_MS: i64 = 30 * 60 * 1000;
const MAX_REMEMBERED: usize = 50_000;

type Remembered = HashMap<(Text, i64), Option<Rates>>;
static REMEMBERED: LazyLock<Mutex<Remembered>> = LazyLock::new(Mutex::default);

/// The user's prices over the built-in table. It is `Send` and `Sync`, and cheap to make.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    overrides: BTreeMap<String, ModelPrice>,
}

impl Prices {
    /// The last day on which prices of the built-in table were checked. It moves with the version of `genai-prices`.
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
        self.cost(model, Usage::default(), Self::table_time()).is_some()
    }

    /// Loads the built-in table, which takes as long as a small add and can happen beside it.
    pub fn load_table() {
        ask_table("", Usage::default(), Timestamp::default());
    }

    pub fn table_time() -> Timestamp {
        Timestamp::parse(Self::TABLE_DATE).unwrap_or_default()
    }

    /// In US dollars, at the rates in force at that time.
    pub(crate) fn cost(&self, model: &str, usage: Usage, at: Timestamp) -> Option<f64> {
        if !self.overrides.is_empty()
            && let Some(price) = spellings(model).find_map(|name| self.overrides.get(name))
        {
            return Some(Rates::from(price).cost(usage));
        }
        let rates = remembered_rates(model, at)?;
        if whole_input(usage) <= FLAT_TOKENS { Some(rates.cost(usage)) } else { ask_table(model, usage, at) }
    }
}

/// The name, then without its date suffix, then both without a provider's prefix such as `openai/`.
fn spellings(model: &str) -> impl Iterator<Item = &str> {
    let bare = model.rsplit_once('/').or_else(|| model.split_once(':')).map(|(_, name)| name);
    [Some(model), bare].into_iter().flatten().flat_map(|name| [Some(name), undated(name)]).flatten()
}

fn undated(model: &str) -> Option<&str> {
    ["-dddd-dd-dd", "-dddddddd", "@dddddddd"].into_iter().find_map(|shape| {
        let (name, suffix) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        let fits = |(byte, wanted): (u8, u8)| if wanted == b'd' { byte.is_ascii_digit() } else { byte == wanted };
        suffix.bytes().zip(shape.bytes()).all(fits).then_some(name)
    })
}

/// Some logs count the cache apart from `input_tokens`; what is left uncached is then nothing, not negative.
fn whole_input(usage: Usage) -> u64 {
    usage.input_tokens.max(usage.cached_input_tokens.saturating_add(usage.cache_write_tokens))
}

fn ask_table(model: &str, usage: Usage, at: Timestamp) -> Option<f64> {
    let usage = genai_prices::Usage::from([
        (UsageKey::INPUT_TOKENS, whole_input(usage) as f64),
        (UsageKey::CACHE_READ_TOKENS, usage.cached_input_tokens as f64),
        (UsageKey::CACHE_WRITE_TOKENS, usage.cache_write_tokens as f64),
        (UsageKey::OUTPUT_TOKENS, usage.output_tokens as f64),
    ]);
    let at = UNIX_EPOCH + Duration::from_millis(at.millis().max(0).unsigned_abs());
    let ask = |name| genai_prices::calculate(&PriceRequest::new(name, &usage).with_timestamp(at));
    spellings(model).find_map(|name| ask(name).ok()).map(|price| price.total_price)
}

fn remembered_rates(model: &str, at: Timestamp) -> Option<Rates> {
    let mut remembered = REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);
    if remembered.len() >= MAX_REMEMBERED {
        remembered.clear();
    }
    let key = (Text::from(model), at.millis().div_euclid(PERIOD_MS));
    *remembered.entry(key).or_insert_with(|| Rates::from_table(model, at))
}

/// US dollars for each call, and for each token.
#[derive(Clone, Copy)]
struct Rates {
    call: f64,
    input: f64,
    cached_input: f64,
    cache_write: f64,
    output: f64,
}

impl Rates {
    fn from_table(model: &str, at: Timestamp) -> Option<Self> {
        let call = ask_table(model, Usage::default(), at)?;
        let rate = |usage| Some((ask_table(model, usage, at)? - call) / FLAT_TOKENS as f64);
        Some(Self {
            call,
            input: rate(Usage { input_tokens: FLAT_TOKENS, ..Usage::default() })?,
            cached_input: rate(Usage { cached_input_tokens: FLAT_TOKENS, ..Usage::default() })?,
            cache_write: rate(Usage { cache_write_tokens: FLAT_TOKENS, ..Usage::default() })?,
            output: rate(Usage { output_tokens: FLAT_TOKENS, ..Usage::default() })?,
        })
    }

    fn cost(self, usage: Usage) -> f64 {
        let uncached =
            usage.input_tokens.saturating_sub(usage.cached_input_tokens).saturating_sub(usage.cache_write_tokens);
        self.call
            + self.input * uncached as f64
            + self.cached_input * usage.cached_input_tokens as f64
            + self.cache_write * usage.cache_write_tokens as f64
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
            output: price.output / 1e6,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remembered_rates_agree_with_the_table_for_every_model() {
        let usage =
            Usage { input_tokens: 9000, cached_input_tokens: 4000, cache_write_tokens: 700, output_tokens: 350 };
        let at = Timestamp::parse("2026-03-02T16:29:00Z").unwrap();
        let providers = genai_prices::Calculator::bundled().providers();
        let mut priced = 0;
        for model in providers.filter(|provider| provider.id() != "openrouter").flat_map(|provider| provider.models()) {
            let Some(asked) = ask_table(model.id(), usage, at) else { continue };
            let remembered = Prices::default().cost(model.id(), usage, at).unwrap();
            assert!((asked - remembered).abs() < 1e-12, "{}: {asked} and {remembered}", model.id());
            priced += 1;
        }
        assert!(priced > 100);
    }

    #[test]
    fn a_bad_price_file_is_refused_with_its_line() {
        let error = |text| Prices::parse(text).unwrap_err();
        let typo = error("[models.a]\ninput = 1\nouptut = 2\n");
        assert!(typo.line == Some(3) && typo.cause.contains("ouptut"), "{typo:?}");
        assert_eq!(error("\n[models.a]\ninput = -1\noutput = 2\n").line, Some(2));
    }
}
