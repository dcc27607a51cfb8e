//! Tokens and dollars, each counted once.

mod prices;

pub use prices::Prices;
use rastro_model::{Call, CallIx, CallKind, CallStatus, Event, Json, Run, Spend, Timestamp, Usage};

/// Sets each call's spend, and returns the run's.
pub(crate) fn derive(run: &mut Run, prices: &Prices, finished: Option<u32>) -> Spend {
    let mut total = Spend::default();
    // Backwards through the tree, a call's spend is that of its children by the time it is reached.
    for position in (0..run.tree.len()).rev() {
        let index = run.tree[position];
        let own = own_spend(run, index, prices);
        let call = &mut run.calls[index as usize];
        call.own_cost_usd = own.cost_usd;
        add(&mut call.spend, own);
        call.spend.cost_usd = call.spend.cost_usd.map(tidy);
        let (spend, parent) = (call.spend, call.parent);
        add(parent.map_or(&mut total, |parent| &mut run.calls[parent as usize].spend), spend);
    }
    // The run encloses all its calls, so its own totals count only where they have none.
    let stated = reported(finished.map(|event| run.event(event)));
    Spend { usage: total.usage.or(stated.usage), cost_usd: total.cost_usd.or(stated.cost_usd).map(tidy), ..total }
}

fn own_spend(run: &Run, index: CallIx, prices: &Prices) -> Spend {
    let call = run.call(index);
    let beneath = call.spend;
    let stated = reported(run.events_of(index).iter().map(|&event| run.event(event)));
    let usage = stated.usage.filter(|_| beneath.usage.is_none());
    let price = |usage| {
        let model = if call.kind == CallKind::Model {
            call.name.as_deref()?.into()
        } else {
            run.call_field(index, "model")?.as_str()?
        };
        prices.cost(&model, usage, pricing_time(run, call)).map(tidy)
    };
    let cost_usd = match stated.cost_usd {
        Some(cost) => beneath.cost_usd.is_none().then_some(cost),
        None => usage.filter(|_| !stated.lacks_input).and_then(price),
    };
    let is_covered = stated.cost_usd.or(cost_usd).is_some() || usage.is_none() && beneath.usage.is_some();
    // A request to a known model that brought no answer and no usage has nothing to price.
    let used_nothing = || usage.is_none() && call.status != CallStatus::Succeeded && price(Usage::default()).is_some();
    let is_unpriced = call.kind == CallKind::Model && !is_covered && !used_nothing();
    Spend { usage, cost_usd, unpriced_calls: is_unpriced.into() }
}

fn pricing_time(run: &Run, call: &Call) -> Timestamp {
    if run.event(call.begins()).untimed { Prices::table_time() } else { call.started_at }
}

#[derive(Default)]
struct Reported {
    usage: Option<Usage>,
    cost_usd: Option<f64>,
    /// `input_tokens` is there but is no count, as `null` and `"n/a"` are not, so a price would be too low.
    lacks_input: bool,
}

/// The last usage and cost that these events state.
fn reported<'a>(events: impl IntoIterator<Item = &'a Event>) -> Reported {
    let mut spend = Reported::default();
    for (key, value) in events.into_iter().flat_map(|event| event.fields().entries()) {
        match &*key {
            "usage" => {
                if let Some((usage, lacks_input)) = usage(value) {
                    (spend.usage, spend.lacks_input) = (Some(usage), lacks_input);
                }
            }
            "cost_usd" => spend.cost_usd = value.as_f64().or(spend.cost_usd),
            _ => {}
        }
    }
    spend
}

fn usage(stated: Json<'_>) -> Option<(Usage, bool)> {
    let (mut usage, mut lacks_input) = (None, false);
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
            None => lacks_input |= key == "input_tokens",
        }
    }
    Some((usage?, lacks_input))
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
