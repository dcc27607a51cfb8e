//! Cuts a stretch of time into hours, days, weeks or the like, as the user's calendar has them.

use jiff::tz::TimeZone;
use jiff::{Span, ToSpan};
use rastro_model::Timestamp;
use serde::Serialize;
use ts_rs::TS;

const MOST_PERIODS: i64 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum PeriodUnit {
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Year,
}

/// The length of the periods, and their edges from one at or before `first` to one after `last`.
pub(super) fn edges(first: Timestamp, last: Timestamp, zone: &TimeZone) -> (PeriodUnit, i8, Vec<jiff::Timestamp>) {
    use PeriodUnit::*;
    let minutes = last.millis_since(first) / 60_000;
    let scales = [(Minute, 1, 1), (Minute, 10, 10), (Hour, 1, 60), (Hour, 6, 360), (Day, 1, 1440), (Week, 1, 10_080)];
    let (unit, count, _) = (scales.into_iter().chain([(Month, 1, 43_200), (Year, 1, 525_600)]))
        .find(|(.., length)| minutes / length < MOST_PERIODS)
        .unwrap_or((Year, 20, 0));

    let first = jiff::Timestamp::from(first).to_zoned_datetime(zone.clone());
    let (day, time) = (first.date(), first.time());
    let (start, step): (_, Span) = match unit {
        Minute => (day.at(time.hour(), time.minute() / count * count, 0, 0), count.minutes()),
        Hour => (day.at(time.hour() / count * count, 0, 0, 0), count.hours()),
        Day => (day.into(), count.days()),
        Week => (day.saturating_sub(day.weekday().to_monday_zero_offset().days()).into(), count.weeks()),
        Month => (day.first_of_month().into(), count.months()),
        Year => (day.first_of_year().into(), count.years()),
    };
    let mut edge = zone.to_ambiguous_zoned_datetime(start).earlier().unwrap_or(first);
    let mut edges = vec![edge.timestamp()];
    while edge.timestamp() <= last.into() {
        edge = edge.saturating_add(step);
        edges.push(edge.timestamp());
    }
    (unit, count, edges)
}
