//! Cost, success and duration of many runs over time. Its size does not grow with their number.

use jiff::tz::TimeZone;
use rastro_model::{RunRow, Timestamp};
use serde::Serialize;
use ts_rs::TS;

use super::figures::{Figures, median, ratio};
use super::periods::{self, PeriodUnit};
use super::split;

const OUTLIER_RATIO: f64 = 3.0;
/// With fewer runs of a name, their median says little.
const OUTLIER_PEERS: usize = 5;
const OUTLIERS_OF_A_KIND: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export, rename = "RunsOverview")]
pub struct Overview {
    pub total: Figures,
    /// The key that the series are split by, and those on offer.
    pub split: String,
    pub splits: Vec<String>,
    pub series: Vec<Series>,
    pub unit: PeriodUnit,
    /// How many of that unit a period lasts.
    pub units_in_period: i8,
    /// When each period starts.
    pub periods: Vec<String>,
    /// Runs whose format records no times: they count in the totals, and lie in no period.
    pub untimed_runs: usize,
    pub outliers: Vec<Outlier>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export, rename = "RunSeries")]
pub struct Series {
    /// Absent for all the other runs.
    pub value: Option<String>,
    pub total: Figures,
    /// Its cost for each success, over that of the first series. Absent if either has unpriced calls.
    pub cost_against_first: Option<f64>,
    /// One for each period, absent where it has no run.
    pub points: Vec<Option<Figures>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export, rename = "OutlierMeasure")]
pub enum Measure {
    Cost,
    Duration,
}

/// A run far above the median of the runs of its name.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export, rename = "OutlierRun")]
pub struct Outlier {
    pub run_id: String,
    pub name: String,
    pub measure: Measure,
    /// In dollars or milliseconds.
    pub value: f64,
    pub ratio: f64,
}

/// `split` is `name`, `models` or `labels.KEY`. Without one that these runs have, a telling one is chosen.
pub fn overview(runs: &[&RunRow], split: Option<&str>, zone: &TimeZone) -> Overview {
    let (splits, telling) = split::keys(runs);
    let split = split.filter(|key| splits.iter().any(|known| known == key)).map_or(telling, String::from);
    let starts = || runs.iter().filter_map(|run| run.started_at);
    let (unit, units_in_period, edges) = match starts().min().zip(starts().max()) {
        Some((first, last)) => periods::edges(first, last, zone),
        None => (PeriodUnit::Day, 1, Vec::new()),
    };

    let mut series: Vec<_> = split::groups(runs, &split)
        .into_iter()
        .map(|group| Series {
            points: points(&group.runs, &group.filter, &edges),
            total: Figures::of(&group.runs, group.filter),
            cost_against_first: None,
            value: group.value,
        })
        .collect();
    if let Some((first, others)) = series.split_first_mut() {
        for other in others.iter_mut().filter(|other| other.value.is_some()) {
            let whole = |total: &Figures| total.cost_per_success_usd.filter(|_| total.unpriced_calls == 0);
            let costs = whole(&other.total).zip(whole(&first.total));
            other.cost_against_first = costs.and_then(|(cost, base)| ratio(cost, base));
        }
    }
    Overview {
        total: Figures::of(runs, String::new()),
        split,
        splits,
        series,
        unit,
        units_in_period,
        periods: edges.split_last().into_iter().flat_map(|(_, starts)| starts).map(ToString::to_string).collect(),
        untimed_runs: runs.len() - starts().count(),
        outliers: outliers(runs),
    }
}

fn points(runs: &[&RunRow], filter: &str, edges: &[jiff::Timestamp]) -> Vec<Option<Figures>> {
    let millis: Vec<_> = edges.iter().map(|edge| edge.as_millisecond()).collect();
    let mut periods = vec![Vec::new(); edges.len().saturating_sub(1)];
    for run in runs {
        if let Some(start) = run.started_at.map(Timestamp::millis) {
            periods[millis.partition_point(|edge| *edge <= start) - 1].push(*run);
        }
    }
    let point = |(runs, edges): (&Vec<_>, &[_])| {
        let filter = format!("{filter} started_at>={} started_at<{}", edges[0], edges[1]);
        (!runs.is_empty()).then(|| Figures::of(runs, filter.trim_start().into()))
    };
    periods.iter().zip(edges.windows(2)).map(point).collect()
}

fn outliers(runs: &[&RunRow]) -> Vec<Outlier> {
    let mut all = Vec::new();
    for measure in [Measure::Cost, Measure::Duration] {
        let mut by_name = foldhash::HashMap::<&str, Vec<(&RunRow, f64)>>::default();
        for run in runs {
            let value = if measure == Measure::Cost { run.cost_usd } else { run.duration_ms.map(|ms| ms as f64) };
            if let Some((name, value)) = run.name.as_ref().zip(value) {
                by_name.entry(name).or_default().push((run, value));
            }
        }
        let mut found = Vec::new();
        for (name, peers) in by_name {
            // A cost that lacks unpriced calls is a lower bound, and says nothing of what is usual.
            let whole = peers.iter().filter(|(run, _)| measure != Measure::Cost || run.unpriced_calls == 0);
            let whole: Vec<f64> = whole.map(|(_, value)| *value).collect();
            let Some(usual) = Some(whole).filter(|it| it.len() >= OUTLIER_PEERS).and_then(median) else { continue };
            let ratios = peers.into_iter().filter_map(|(run, value)| Some((ratio(value, usual)?, run, name, value)));
            found.extend(ratios.filter(|(ratio, ..)| *ratio >= OUTLIER_RATIO));
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.run_id.cmp(&b.1.run_id)));
        all.extend(found.into_iter().take(OUTLIERS_OF_A_KIND).map(|(ratio, run, name, value)| Outlier {
            run_id: run.run_id.clone(),
            name: name.into(),
            measure,
            value,
            ratio,
        }));
    }
    all
}
