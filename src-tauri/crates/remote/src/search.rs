//! Which traces to look for: as the user wrote it, and checked.

use rastro_engine::{Error, Result};
use rastro_model::Timestamp;
use rastro_model::time::parse_duration_ms;
use serde::Deserialize;
use ts_rs::TS;

use crate::Wanted;

const DEFAULT_PERIOD_MS: i64 = 24 * 3_600_000;

/// The year 2100. ClickHouse's sort key holds no time before 1970, or much later than this.
const LATEST: Timestamp = Timestamp::from_millis(4_102_444_800_000);

/// Each field is the flag of `rastro pull` with that name.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct TraceSearch {
    pub since: Option<String>,
    pub until: Option<String>,
    pub service: Option<String>,
    pub name: Option<String>,
    pub session: Option<String>,
    pub failed: bool,
    pub longer_than: Option<String>,
    pub text: Option<String>,
    pub traces: Vec<String>,
    pub limit: Option<u32>,
}

/// A trace matches if a span of it starts in the period, and each condition holds for some span.
pub(crate) struct Conditions<'a> {
    pub now: Timestamp,
    pub since: Timestamp,
    pub until: Option<Timestamp>,
    pub service: Option<&'a str>,
    pub name: Option<&'a str>,
    pub session: Option<&'a str>,
    pub failed: bool,
    pub longer_than_ms: Option<i64>,
    pub text: Option<&'a str>,
    pub limit: usize,
}

impl Conditions<'_> {
    pub fn is_in_period(&self, start: Timestamp) -> bool {
        start >= self.since && self.until.is_none_or(|until| start < until)
    }
}

impl TraceSearch {
    pub const DEFAULT_LIMIT: u32 = 100;

    pub(crate) fn conditions(&self, now: Timestamp) -> Result<Conditions<'_>> {
        let time = |flag, text: &Option<String>| text.as_deref().map(|text| moment(flag, text, now)).transpose();
        let until = time("--until", &self.until)?;
        let usual = until.unwrap_or(now).plus_millis(-DEFAULT_PERIOD_MS).max(Timestamp::default());
        let since = time("--since", &self.since)?.unwrap_or(usual);
        if until.is_some_and(|until| until <= since) {
            return Err(Error::invalid("--since must be earlier than --until"));
        }
        if self.limit == Some(0) {
            return Err(Error::invalid("--limit must be 1 at least"));
        }
        let texts = [
            ("--service", &self.service),
            ("--name", &self.name),
            ("--session", &self.session),
            ("--text", &self.text),
        ];
        if let Some((flag, _)) = texts.iter().find(|(_, text)| text.as_deref() == Some("")) {
            return Err(Error::invalid(format!("{flag} is empty")));
        }
        let duration = |text: &str| {
            length(text).ok_or_else(|| Error::invalid(format!("--longer-than: `{text}` is no duration, such as 30s")))
        };
        Ok(Conditions {
            now,
            since,
            until,
            service: self.service.as_deref(),
            name: self.name.as_deref(),
            session: self.session.as_deref(),
            failed: self.failed,
            longer_than_ms: self.longer_than.as_deref().map(duration).transpose()?,
            text: self.text.as_deref(),
            limit: self.limit.unwrap_or(Self::DEFAULT_LIMIT) as usize,
        })
    }

    /// The traces that are asked for by their ids, which leaves nothing to search for.
    pub(crate) fn named(&self, conditions: &Conditions<'_>) -> Result<Vec<Wanted>> {
        let others = [&self.service, &self.name, &self.session, &self.longer_than, &self.text];
        if !self.traces.is_empty() && (self.failed || others.iter().any(|other| other.is_some())) {
            return Err(Error::invalid("--trace names the traces, so it goes with no other condition"));
        }
        let wanted = |id: &String| {
            let id = id.trim();
            let is_hex = id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
            let trace_id = if is_hex { id.to_ascii_lowercase() } else { id.to_owned() };
            let near = self.since.is_some().then_some(conditions.since);
            if id.is_empty() { Err(Error::invalid("--trace is empty")) } else { Ok(Wanted { trace_id, near }) }
        };
        self.traces.iter().map(wanted).collect()
    }
}

fn length(text: &str) -> Option<i64> {
    parse_duration_ms(text.trim()).filter(|millis| *millis >= 0.0).map(|millis| millis as i64)
}

fn moment(flag: &str, text: &str, now: Timestamp) -> Result<Timestamp> {
    // `--since 24` lacks its unit, and means no second of 1970.
    let is_bare_age = text.trim().parse::<f64>().is_ok_and(|number| number != 0.0 && number < 1e8);
    let time = length(text).map(|age| now.plus_millis(-age)).or(Timestamp::parse(text).ok().filter(|_| !is_bare_age));
    time.map(|time| time.clamp(Timestamp::default(), LATEST)).ok_or_else(|| {
        Error::invalid(format!(
            "{flag}: `{text}` is neither an age, such as 24h, nor a time, such as 2026-03-02T10:00Z"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period(since: Option<&str>, until: Option<&str>) -> Result<String> {
        let search = TraceSearch { since: since.map(Into::into), until: until.map(Into::into), ..Default::default() };
        let found = search.conditions(Timestamp::parse("2026-03-10T12:00:00Z").unwrap())?;
        Ok(format!("{:.16} {:.16}", found.since.to_string(), found.until.map_or("on".into(), |it| it.to_string())))
    }

    #[test]
    fn a_period_is_given_by_ages_or_times_and_is_a_day_long_by_default() {
        assert_eq!(period(None, None).unwrap(), "2026-03-09T12:00 on");
        assert_eq!(period(Some("7d"), Some("90m")).unwrap(), "2026-03-03T12:00 2026-03-10T10:30");
        assert_eq!(period(None, Some("2026-03-02")).unwrap(), "2026-03-01T00:00 2026-03-02T00:00");
        assert_eq!(period(Some("2026-03-02T10:00-03:00"), None).unwrap(), "2026-03-02T13:00 on");
        assert_eq!(period(Some("99999w"), Some("2250-01-01")).unwrap(), "1970-01-01T00:00 2100-01-01T00:00");
    }

    #[test]
    fn an_unclear_period_is_refused() {
        for since in ["24", "yesterday", "-3h", ""] {
            assert!(period(Some(since), None).unwrap_err().message.starts_with("--since: "), "{since}");
        }
        assert!(period(Some("1h"), Some("2h")).unwrap_err().message.contains("earlier than --until"));
    }
}
