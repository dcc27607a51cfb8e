//! Instants, as logs write them and as Rastro prints them.

use std::fmt;

use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Json;

const NANOS_PER_MILLI: i64 = 1_000_000;

/// Nanoseconds since the Unix epoch. They decide order; durations are counted in whole milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, ts_rs::TS)]
#[ts(export, type = "string")]
pub struct Timestamp(i64);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TimeError {
    #[error("is not an unambiguous time: write RFC 3339, such as 2026-03-02T10:00:00Z, or an epoch number")]
    Unreadable,
    #[error("is outside the years 1678 to 2261")]
    OutOfRange,
}

impl Timestamp {
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(NANOS_PER_MILLI))
    }

    pub const fn nanos(self) -> i64 {
        self.0
    }

    pub const fn millis(self) -> i64 {
        self.0.div_euclid(NANOS_PER_MILLI)
    }

    pub const fn plus_millis(self, millis: i64) -> Self {
        Self(self.0.saturating_add(millis.saturating_mul(NANOS_PER_MILLI)))
    }

    pub const fn millis_since(self, earlier: Self) -> i64 {
        self.millis() - earlier.millis()
    }

    /// The date in UTC, as `2026-03-02`.
    pub fn day(self) -> String {
        self.civil().date().to_string()
    }

    /// Reads RFC 3339 with `T` or a space (no zone means UTC), or an epoch number in s, ms, µs or ns.
    pub fn parse(text: &str) -> Result<Self, TimeError> {
        let text = text.trim();
        if text.as_bytes().get(4) == Some(&b'-') { Self::parse_rfc3339(text) } else { Self::parse_epoch(text) }
    }

    pub fn from_json(value: Json<'_>) -> Result<Self, TimeError> {
        Self::parse(&value.as_text().ok_or(TimeError::Unreadable)?)
    }

    fn parse_rfc3339(text: &str) -> Result<Self, TimeError> {
        let pieces = Pieces::parse(text).map_err(|_| TimeError::Unreadable)?;
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
        Self::checked(offset.to_timestamp(civil).map_err(|_| TimeError::OutOfRange)?.as_nanosecond())
    }

    /// Works on the digits, because a double cannot hold a time in nanoseconds.
    fn parse_epoch(text: &str) -> Result<Self, TimeError> {
        if text.contains(['e', 'E']) {
            let number: f64 = text.parse().map_err(|_| TimeError::Unreadable)?;
            return Self::parse_epoch(&number.to_string());
        }
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
            return Err(TimeError::Unreadable);
        }
        let whole: u64 = whole.parse().map_err(|_| TimeError::OutOfRange)?;
        let nanos_per_unit: i128 = match whole {
            ..100_000_000_000 => 1_000_000_000,
            100_000_000_000..100_000_000_000_000 => 1_000_000,
            100_000_000_000_000..100_000_000_000_000_000 => 1_000,
            _ => 1,
        };
        let billionths =
            fraction.bytes().chain([b'0'; 9]).take(9).fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
        Self::checked(i128::from(whole) * nanos_per_unit + billionths * nanos_per_unit / 1_000_000_000)
    }

    fn checked(nanos: i128) -> Result<Self, TimeError> {
        i64::try_from(nanos).map(Self).map_err(|_| TimeError::OutOfRange)
    }

    fn civil(self) -> jiff::civil::DateTime {
        Offset::UTC.to_datetime(self.into())
    }
}

impl From<Timestamp> for jiff::Timestamp {
    fn from(time: Timestamp) -> Self {
        Self::from_nanosecond(time.0.into()).expect("every 64-bit count of nanoseconds is in range")
    }
}

/// UTC with milliseconds.
impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.3}Z", self.civil())
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() { out.collect_str(self) } else { out.serialize_i64(self.0) }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            Self::parse(&crate::Text::deserialize(input)?).map_err(serde::de::Error::custom)
        } else {
            i64::deserialize(input).map(Self)
        }
    }
}

/// Reads `250ms`, `2s`, `1.5m`, `3h`, `30d` or `2w` as milliseconds.
pub fn parse_duration_ms(text: &str) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(|letter: char| letter.is_ascii_alphabetic())?);
    let millis = match unit.to_ascii_lowercase().as_str() {
        "ms" => 1.0,
        "s" => 1e3,
        "m" | "min" => 6e4,
        "h" => 3.6e6,
        "d" => 8.64e7,
        "w" => 6.048e8,
        _ => return None,
    };
    Some(number.parse::<f64>().ok()? * millis)
}

/// A duration as people read it: `420ms`, `4.2s`, `4m 05s`, `2h 10m`, `3d 4h`.
pub fn readable_duration(millis: i64) -> String {
    let seconds = (millis + 500) / 1000;
    match millis {
        ..1000 => format!("{millis}ms"),
        1000..59_950 => format!("{:.1}s", millis as f64 / 1e3),
        _ if seconds < 3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ if seconds < 86_400 => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
        _ => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_one_instant() {
        for text in [
            "2025-03-03T10:00:00.250Z",
            "2025-03-03 10:00:00.25",
            "2025-03-03 10:00:00,250",
            "2025-03-03t07:00:00.250-03:00",
            "1740996000.25",
            "1740996000250",
            "1740996000250000",
            "1740996000250000000",
            "1.74099600025e12",
        ] {
            assert_eq!(Timestamp::parse(text).unwrap().to_string(), "2025-03-03T10:00:00.250Z", "{text}");
        }
    }

    #[test]
    fn unclear_times_are_refused() {
        for text in ["03/04/2026", "03.04.2026", "yesterday", "", "-5", "1e999"] {
            assert_eq!(Timestamp::parse(text), Err(TimeError::Unreadable), "{text}");
        }
        assert_eq!(Timestamp::parse("9000-01-01T00:00:00Z"), Err(TimeError::OutOfRange));
    }

    #[test]
    fn durations_read_and_print() {
        assert_eq!(parse_duration_ms("1.5m"), Some(90_000.0));
        assert_eq!(parse_duration_ms("12"), None);
        let printed = [420, 4200, 59_970, 245_000, 7_800_000].map(readable_duration);
        assert_eq!(printed, ["420ms", "4.2s", "1m 00s", "4m 05s", "2h 10m"]);
    }
}
