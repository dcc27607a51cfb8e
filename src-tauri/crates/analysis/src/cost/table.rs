//! The built-in table of prices, which is `genai-prices`.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use foldhash::HashMap;
use genai_prices::{PriceRequest, UsageKey};
use rastro_model::{Text, Timestamp, Usage};

use super::prices::{Bill, Prices, Rates, spellings, whole_input};
use super::providers;

/// Asking the table is slow, so its rates are remembered. None changes within a half hour of the clock, or below
/// this many input tokens.
const FLAT_TOKENS: u64 = 32_000;
/// Some models charge more for a prompt that is longer than one of these. Such a prompt is asked about by itself.
const LONG_PROMPTS: [u64; 3] = [128_000, 200_000, 272_000];
const PERIOD_MS: i64 = 30 * 60 * 1000;
const MAX_REMEMBERED: usize = 50_000;

/// The table has no rates for Anthropic's fast mode. These factors are those of ccusage.
const FAST_MODE: &[(&str, f64)] = &[("claude-opus-4-6", 6.0), ("claude-opus-4-7", 6.0), ("claude-opus-4-8", 2.0)];

type Remembered = HashMap<(Text, Option<Text>, i64), Option<Arc<Listing>>>;
static REMEMBERED: LazyLock<Mutex<Remembered>> = LazyLock::new(Mutex::default);

/// A model in the table, at one time.
pub(super) struct Listing {
    entry: Entry,
    pub rates: Rates,
    /// The call's provider does not list the model, so this is another's price.
    pub is_borrowed: bool,
    longest_flat_prompt: OnceLock<u64>,
}

struct Entry {
    provider: Option<&'static str>,
    model: String,
    at: Timestamp,
}

pub(super) fn load() {
    std::hint::black_box(genai_prices::Calculator::bundled());
}

impl Listing {
    pub fn find(model: &str, provider: Option<&str>, at: Timestamp) -> Option<Arc<Self>> {
        let mut remembered = REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);
        if remembered.len() >= MAX_REMEMBERED {
            remembered.clear();
        }
        let key = (Text::from(model), provider.map(Text::from), at.millis().div_euclid(PERIOD_MS));
        remembered.entry(key).or_insert_with(|| Self::look_up(model, provider, at).map(Arc::new)).clone()
    }

    fn look_up(model: &str, stated: Option<&str>, at: Timestamp) -> Option<Self> {
        if providers::is_local(model, stated) {
            return None;
        }
        // By its name alone the table finds few of OpenAI's models, and none of its embeddings.
        let own = providers::of(model, stated);
        let providers = own.map(Some).into_iter().chain([None, Some("openai")]);
        let mut entries =
            providers.flat_map(|provider| spellings(model).map(move |name| Entry { provider, model: name.into(), at }));
        let (rates, entry) = entries.find_map(|entry| Some((entry.rates()?, entry)))?;
        // A maker's client is used for the models of others too, and then the log names the client.
        let is_reseller = own.is_some_and(|own| !matches!(own, "openai" | "anthropic" | "google"));
        let is_borrowed = is_reseller && entry.provider != own;
        Some(Self { is_borrowed, entry, rates, longest_flat_prompt: OnceLock::new() })
    }

    /// What the call's tokens cost at the standard rates.
    pub fn cost(&self, bill: &Bill<'_>) -> Option<f64> {
        let prompt = whole_input(bill.usage);
        if bill.is_total || prompt <= FLAT_TOKENS || prompt <= self.longest_flat_prompt() {
            return Some(self.rates.cost(bill.usage, bill.cache_write_1h));
        }
        let ask = |hourly| self.entry.ask(&tokens(bill.usage, hourly), None, self.entry.at);
        let cost = ask(bill.cache_write_1h)?;
        let has_no_hourly_rate = bill.cache_write_1h > 0 && ask(0) == Some(cost);
        let surcharge = (self.rates.cache_write_1h - self.rates.cache_write) * bill.cache_write_1h as f64;
        Some(if has_no_hourly_rate { cost + surcharge } else { cost })
    }

    fn longest_flat_prompt(&self) -> u64 {
        let is_flat = |&input_tokens: &u64| {
            let part = input_tokens / 4;
            let usage =
                Usage { input_tokens, cached_input_tokens: part, cache_write_tokens: part, output_tokens: 1000 };
            let asked = self.entry.ask(&tokens(usage, 0), None, self.entry.at);
            asked.is_some_and(|cost| (cost - self.rates.cost(usage, 0)).abs() < 1e-12)
        };
        *self.longest_flat_prompt.get_or_init(|| LONG_PROMPTS.into_iter().take_while(is_flat).last().unwrap_or(0))
    }

    /// How many times the standard price a tier costs. The table has no history of tiers, so an older call gets the
    /// factor of the table's own day.
    pub fn factor(&self, tier: &str, usage: Usage) -> Option<f64> {
        let context = if tier == "batch" { ("processing", tier) } else { ("service_tier", tier) };
        let ask = |context| self.entry.ask(&tokens(usage, 0), context, self.entry.at.max(Prices::table_time()));
        let listed = Some(ask(Some(context))? / ask(None)?).filter(|&factor| factor.is_finite() && factor != 1.0);
        let fast = FAST_MODE.iter().find(|(model, _)| tier == "fast" && self.entry.model.contains(model));
        listed.or(fast.map(|(_, factor)| *factor))
    }
}

impl Entry {
    fn ask(&self, usage: &genai_prices::Usage, context: Option<(&str, &str)>, at: Timestamp) -> Option<f64> {
        let at = UNIX_EPOCH + Duration::from_millis(at.millis().max(0).unsigned_abs());
        let mut request = PriceRequest::new(&self.model, usage).with_timestamp(at);
        request.provider_id = self.provider;
        request.price_context.extend(context);
        genai_prices::calculate(&request).ok().map(|price| price.total_price)
    }

    fn rates(&self) -> Option<Rates> {
        let call = self.ask(&tokens(Usage::default(), 0), None, self.at)?;
        let rate = |usage, hourly| Some((self.ask(&tokens(usage, hourly), None, self.at)? - call) / FLAT_TOKENS as f64);
        let written = Usage { cache_write_tokens: FLAT_TOKENS, ..Usage::default() };
        let (input, cache_write) =
            (rate(Usage { input_tokens: FLAT_TOKENS, ..Usage::default() }, 0)?, rate(written, 0)?);
        let search = self.ask(&genai_prices::Usage::from([(UsageKey::WEB_SEARCHES, 1.0)]), None, self.at);
        Some(Rates {
            call,
            input,
            cached_input: rate(Usage { cached_input_tokens: FLAT_TOKENS, ..Usage::default() }, 0)?,
            cache_write,
            cache_write_1h: rate(written, FLAT_TOKENS).filter(|&rate| rate != cache_write).unwrap_or(2.0 * input),
            output: rate(Usage { output_tokens: FLAT_TOKENS, ..Usage::default() }, 0)?,
            web_search: search.map(|cost| cost - call).filter(|&cost| cost > 0.0),
        })
    }
}

fn tokens(usage: Usage, cache_write_1h: u64) -> genai_prices::Usage {
    let mut tokens = genai_prices::Usage::from([
        (UsageKey::INPUT_TOKENS, whole_input(usage) as f64),
        (UsageKey::CACHE_READ_TOKENS, usage.cached_input_tokens as f64),
        (UsageKey::CACHE_WRITE_TOKENS, usage.cache_write_tokens as f64),
        (UsageKey::OUTPUT_TOKENS, usage.output_tokens as f64),
    ]);
    if cache_write_1h > 0 {
        tokens.insert(UsageKey::CACHE_WRITE_1H_TOKENS, cache_write_1h as f64);
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remembered_rates_agree_with_the_table_for_every_model() {
        let usage =
            Usage { input_tokens: 9000, cached_input_tokens: 4000, cache_write_tokens: 700, output_tokens: 350 };
        let at = Timestamp::parse("2026-03-02T16:29:00Z").unwrap();
        let mut priced = 0;
        for provider in genai_prices::Calculator::bundled().providers().filter(|provider| provider.id() != "openrouter")
        {
            for model in provider.models() {
                let entry = Entry { provider: Some(provider.id()), model: model.id().into(), at };
                let Some(asked) = entry.ask(&tokens(usage, 0), None, at) else { continue };
                let remembered = entry.rates().unwrap().cost(usage, 0);
                assert!((asked - remembered).abs() < 1e-12, "{}: {asked} and {remembered}", model.id());
                priced += 1;

                let (rates, longest_flat_prompt) = (entry.rates().unwrap(), OnceLock::new());
                let listing = Listing { entry, rates, is_borrowed: false, longest_flat_prompt };
                for input_tokens in [32_001, 100_000, 128_001, 199_999, 200_001, 256_001, 272_001, 900_000] {
                    let usage = Usage { input_tokens, ..usage };
                    let asked = listing.entry.ask(&tokens(usage, 0), None, at).unwrap();
                    let cost = listing.cost(&Bill { usage, ..Bill::default() }).unwrap();
                    assert!((asked - cost).abs() < 1e-11, "{} at {input_tokens}: {asked} and {cost}", model.id());
                }
            }
        }
        assert!(priced > 100);
    }
}
