//! Rows are stored with their `day` in UTC, and moved to another time zone as they are read.

use jiff::tz::TimeZone;
use rastro_model::{Json, Timestamp};

use super::RunIndex;
use crate::Engine;

impl Engine {
    /// From now on, `day` is the date in this zone, in rows, filters and groups alike.
    pub fn set_time_zone(&mut self, zone: TimeZone) {
        (self.zone, self.run_index) = (Some(zone), RunIndex::default());
    }
}

pub(super) fn day_in(zone: &TimeZone, time: Timestamp) -> String {
    zone.to_datetime(time.into()).date().to_string()
}

/// Rewrites the `day` of a row from its `started_at`.
pub(super) fn move_day(row: &mut String, zone: Option<&TimeZone>) {
    let moved = |zone| {
        let json = Json::trusted(row);
        let (day, start) = (json.get("day")?.raw(), Timestamp::from_json(json.get("started_at")?).ok()?);
        let offset = day.as_ptr().addr() - row.as_ptr().addr();
        Some((offset..offset + day.len(), format!("\"{}\"", day_in(zone, start))))
    };
    if let Some((range, day)) = zone.and_then(moved) {
        row.replace_range(range, &day);
    }
}
