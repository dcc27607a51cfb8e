//! Tokens and dollars, each counted once.

mod prices;
mod providers;
mod table;

use prices::Bill;
pub use prices::Prices;
use rastro_model::{Call, CallIx, CallKind, CallStatus, Event, Json, Run, Spend, Timestamp, Usage};

/// Two totals that differ by no more than this share are one, rounded in two ways.
const SAME_COST: f64 = 0.001;

/// Sets each call's spend, and returns the run's.
pub(crate) fn derive(run: &mut Run, prices: &Prices, finished: Option<u32>) -> Spend {
    let mut total = Spend::default();
    let remainders = Remainders::of(run, prices);
    // Backwards through the tree, a call's spend is that of its children by the time it is reached.
    for position in (0..run.tree.len()).rev() {
        let index = run.tree[position];
        let own = own_spend(run, index, prices, remainders.cover(run.call(index)));
        let call = &mut run.calls[index as usize];
        call.own_cost_usd = own.cost_usd;
        add(&mut call.spend, own);
        call.spend.cost_usd = call.spend.cost_usd.map(tidy);
        let (spend, parent) = (call.spend, call.parent);
        add(parent.map_or(&mut total, |parent| &mut run.calls[parent as usize].spend), spend);
    }
    total.unpriced_calls = total.unpriced_calls.max(remainders.unpriced);
    // The run encloses all its calls, so its own totals count only where they have none.
    let Reported { usage, cost_usd, .. } = reported(finished.map(|event| run.event(event)));
    let differs = |stated: &f64| total.cost_usd.is_some_and(|cost| (cost - stated).abs() > SAME_COST * stated);
    run.row.stated_cost_usd = cost_usd.filter(differs).map(tidy);
    Spend { usage: total.usage.or(usage), cost_usd: total.cost_usd.or(cost_usd).map(tidy), ..total }
}

/// Some logs state usage only as totals. A span marked `remainder` holds what those have beyond the calls before it.
#[derive(Default)]
struct Remainders {
    last_at: Option<Timestamp>,
    unpriced: u32,
}

impl Remainders {
    fn of(run: &Run, prices: &Prices) -> Self {
        let mut remainders = Self::default();
        for (index, call) in run.calls_of_kind(CallKind::Span).filter(|(_, call)| is_remainder(run, call)) {
            remainders.last_at = Some(call.started_at);
            remainders.unpriced += u32::from(own_spend(run, index, prices, false).cost_usd.is_none());
        }
        remainders
    }

    /// Whether the usage that a call lacks has been priced with a remainder.
    fn cover(&self, call: &Call) -> bool {
        self.unpriced == 0 && Some(call.started_at) <= self.last_at
    }
}

fn is_remainder(run: &Run, call: &Call) -> bool {
    call.kind == CallKind::Span && run.event(call.begins()).field("remainder").and_then(Json::as_bool) == Some(true)
}

fn own_spend(run: &Run, index: CallIx, prices: &Prices, has_remainder: bool) -> Spend {
    let call = run.call(index);
    let beneath = call.spend;
    let stated = reported(run.events_of(index).iter().map(|&event| run.event(event)));
    let usage = stated.usage.filter(|_| beneath.usage.is_none());
    let price = |usage: Usage| {
        let model = if call.kind == CallKind::Model {
            call.name.as_deref()?.into()
        } else {
            run.call_field(index, "model")?.as_str()?
        };
        let count = |key| stated.counts.and_then(|counts| counts.get(key)?.as_u64()).unwrap_or(0);
        let (provider, tier) =
            (stated.provider.and_then(Json::as_str), stated.counts.and_then(|it| it.text("service_tier")));
        prices.price(&Bill {
            model: &model,
            provider: provider.as_deref(),
            usage,
            cache_write_1h: count("cache_write_1h_tokens").min(usage.cache_write_tokens),
            web_searches: count("web_searches"),
            tier: tier.as_deref(),
            is_total: is_remainder(run, call),
            at: pricing_time(run, call),
        })
    };
    let priced = usage.filter(|_| stated.cost_usd.is_none() && !stated.has_bad_input).and_then(price);
    let cost_usd = stated.cost_usd.filter(|_| beneath.cost_usd.is_none()).or(priced.map(|price| tidy(price.usd)));
    let has_input = || has_remainder || stated.counts.is_some_and(|counts| counts.get("input_tokens").is_some());
    let is_covered = stated.cost_usd.is_some()
        || priced.is_some_and(|price| price.is_whole && has_input())
        || usage.is_none() && (beneath.usage.is_some() || has_remainder);
    // A request to a known model that brought no answer and no usage has nothing to price.
    let used_nothing = || usage.is_none() && call.status != CallStatus::Succeeded && price(Usage::default()).is_some();
    let is_unpriced = call.kind == CallKind::Model && !is_covered && !used_nothing();
    Spend { usage, cost_usd, unpriced_calls: is_unpriced.into() }
}

fn pricing_time(run: &Run, call: &Call) -> Timestamp {
    if run.event(call.begins()).untimed { Prices::table_time() } else { call.started_at }
}

#[derive(Default)]
struct Reported<'a> {
    usage: Option<Usage>,
    /// The `usage` as it was stated.
    counts: Option<Json<'a>>,
    provider: Option<Json<'a>>,
    cost_usd: Option<f64>,
    /// `input_tokens` is there but is no count, as `null` and `"n/a"` are not, so a price would be too low.
    has_bad_input: bool,
}

/// The last usage, provider and cost that these events state.
fn reported<'a>(events: impl IntoIterator<Item = &'a Event>) -> Reported<'a> {
    let mut spend = Reported::default();
    for (key, value) in events.into_iter().flat_map(|event| event.fields().entries()) {
        match &*key {
            "usage" => {
                if let Some((usage, has_bad_input)) = usage(value) {
                    (spend.usage, spend.counts, spend.has_bad_input) = (Some(usage), Some(value), has_bad_input);
                }
            }
            "provider" => spend.provider = Some(value),
            "cost_usd" => spend.cost_usd = value.as_f64().or(spend.cost_usd),
            _ => {}
        }
    }
    spend
}

fn usage(stated: Json<'_>) -> Option<(Usage, bool)> {
    let (mut usage, mut has_bad_input) = (None, false);
    for (key, value) in stated.entries() {
        let field: fn(&mut Usage) -> &mut u64 = match &*key {
            "input_tokens" => |usage| &mut usage.input_tokens,
            "cached_input_tokens" => |usage| &mut usage.cached_input_tokens,
            "cache_write_tokens" => |usage| &mut usage.cache_write_tokens,
            "output_tokens" => |usage| &mut usage.output_tokens,
            _ => continue,
        };
        match value.as_u64() {
            Some(tokens) => *field(usage.get_or_insert_default()) = tokens,
            None => has_bad_input |= key == "input_tokens",
        }
    }
    Some((usage?, has_bad_input))
}

fn add(sum: &mut Spend, part: Spend) {
    if let Some(part) = part.usage {
        let sum = sum.usage.get_or_insert_default();
        sum.input_tokens = sum.input_tokens.saturating_add(part.input_tokens);
        sum.cached_input_tokens = sum.cached_input_tokens.saturating_add(part.cached_input_tokens);
        sum.cache_write_tokens = sum.cache_write_tokens.saturating_add(part.cache_write_tokens);
        sum.output_tokens = sum.output_tokens.saturating_add(part.output_tokens);
    }
    if let Some(cost) = part.cost_usd {
        *sum.cost_usd.get_or_insert(0.0) += cost;
    }
    sum.unpriced_calls += part.unpriced_calls;
}

/// Drops the noise of binary fractions, so that 0.1 and 0.2 make 0.3 and do not exceed a budget of 0.3.
pub(crate) fn tidy(dollars: f64) -> f64 {
    (dollars * 1e10).round() / 1e10
}
