//! Queries over ClickHouse's HTTP interface: bound parameters, errors that come late, and stopping a query.

use std::time::Duration;

use rastro_engine::{Error, Result};
use rastro_model::{Json, Timestamp};

use crate::http::{Answer, Http, Params, failed, is_timeout, param, shortened};

/// For so long, a cancelled pull waits to hear that its query is being stopped.
const KILL_PATIENCE: Duration = Duration::from_secs(5);

/// The error of a `KILL` whose query has ended by itself.
const NOTHING_TO_KILL: &str = "785";

/// The settings under which the server may leave rows out without an error, with their safe values.
const WHOLE_ANSWERS: [(&str, &str); 7] = [
    ("skip_unavailable_shards", "0"),
    ("read_overflow_mode", "throw"),
    ("result_overflow_mode", "throw"),
    ("timeout_overflow_mode", "throw"),
    ("group_by_overflow_mode", "throw"),
    ("sort_overflow_mode", "throw"),
    ("set_overflow_mode", "throw"),
];

/// The values of a query. Each method binds one, and gives the placeholder to write in its stead.
#[derive(Default)]
pub(super) struct Query(Params);

impl Query {
    fn bind(&mut self, kind: &str, value: impl ToString) -> String {
        let name = format!("p{}", self.0.len());
        self.0.push(param(&format!("param_{name}"), value));
        format!("{{{name}:{kind}}}")
    }

    pub fn identifier(&mut self, name: &str) -> String {
        self.bind("Identifier", name)
    }

    pub fn number(&mut self, number: i64) -> String {
        self.bind("Int64", number)
    }

    pub fn text(&mut self, text: &str) -> String {
        self.bind("String", escape(text))
    }

    pub fn texts(&mut self, texts: &[&str]) -> String {
        let quoted: Vec<_> = texts.iter().map(|text| format!("'{}'", escape(text))).collect();
        self.bind("Array(String)", format!("[{}]", quoted.join(",")))
    }

    /// A condition on the start of a span, by which the server passes over partitions.
    pub fn period(&mut self, from: Option<Timestamp>, to: Option<Timestamp>) -> String {
        let mut bound = |sign, time: Option<Timestamp>| {
            time.map_or("1".into(), |at| {
                format!("Timestamp {sign} fromUnixTimestamp64Nano({})", self.number(at.nanos()))
            })
        };
        format!("{} AND {}", bound(">=", from), bound("<", to))
    }
}

/// The server reads a parameter as it does a field of tab-separated text.
fn escape(text: &str) -> String {
    text.replace('\\', r"\\").replace('\'', r"\'").replace('\t', r"\t").replace('\n', r"\n").replace('\r', r"\r")
}

pub(super) struct Client {
    http: Http,
    settings: Params,
}

impl Client {
    pub fn new(http: Http) -> Self {
        Self { http, settings: Params::new() }
    }

    /// Switches off what the user's profile allows in the way of partial answers. A `readonly=1` user cannot, and is told.
    pub fn insist_on_whole_answers(&mut self, is_distributed: bool) -> Result<()> {
        let (mut query, mut is_locked, mut lax) = (Query::default(), false, Vec::new());
        let names: Vec<_> = WHOLE_ANSWERS.iter().map(|(name, _)| *name).chain(["readonly"]).collect();
        let sql = format!(
            "SELECT name, value, readonly FROM system.settings WHERE changed AND name IN {}",
            query.texts(&names)
        );
        self.rows(&sql, query, |row| {
            let (name, value) = (row.text("name").unwrap_or_default(), row.text("value").unwrap_or_default());
            is_locked |= name == "readonly" && value == "1";
            let safe = WHOLE_ANSWERS.iter().find(|(known, safe)| *known == name && *safe != value);
            let bears = is_distributed || name != "skip_unavailable_shards";
            lax.extend(safe.filter(|_| bears).map(|safe| (safe, row.text("readonly").as_deref() == Some("1"))));
            Ok(())
        })?;
        for ((name, safe), is_fixed) in lax {
            if is_locked || is_fixed {
                self.http.work.tell(format!(
                    "Traces or spans may be missing, because this ClickHouse user's {name} is not {safe}."
                ));
            } else {
                self.settings.push(param(name, safe));
            }
        }
        Ok(())
    }

    /// Hands over each row as it arrives. If it ends early, for whatever cause, the query is stopped on the server.
    pub fn rows(&self, sql: &str, query: Query, mut take: impl FnMut(Json<'_>) -> Result<()>) -> Result<()> {
        self.http.work.check()?;
        let id = format!("rastro-{:032x}", fastrand::u128(..));
        let params = [query.0, self.settings.clone(), vec![param("query_id", &id)]].concat();
        let mut is_running = false;
        let mut read = || {
            let sent = self.http.send("/", &params, Some(&format!("{sql} FORMAT JSONEachRow")));
            let is_abandoned = |error: &Error| self.http.work.check().is_err() || is_timeout(error);
            let mut answer = sent.inspect_err(|error| is_running = is_abandoned(error))?;
            if answer.header("x-clickhouse-exception-code").is_some() {
                return Err(self.exception("", answer));
            } else if answer.status != 200 {
                return Err(self.http.refusal(answer));
            }
            is_running = true;
            while let Some(line) = answer.line()? {
                match Json::parse(&line) {
                    Ok(row) if row.is_object() && row.get("exception").is_none() => take(row)?,
                    _ if line.trim().is_empty() => {}
                    _ => {
                        is_running = false;
                        return Err(self.exception(&line, answer));
                    }
                }
            }
            Ok(())
        };
        let outcome = read();
        if outcome.is_err() && is_running {
            self.kill(&id);
        }
        outcome
    }

    /// Hanging up does not stop a query, unless the server is set to.
    fn kill(&self, id: &str) {
        let answer = self.http.send_last_words(&format!("KILL QUERY WHERE query_id = '{id}' ASYNC"), KILL_PATIENCE);
        let has_ended = |it: &Answer| it.header("x-clickhouse-exception-code") == Some(NOTHING_TO_KILL);
        if !answer.is_ok_and(|answer| answer.status == 200 || has_ended(&answer)) {
            self.http.work.tell(format!("The query {id} could not be stopped, and may still run on the server."));
        }
    }

    /// The error that an answer ends in, from the first line that is no row.
    fn exception(&self, line: &str, rest: Answer) -> Error {
        let text = self.http.without_secret(&format!("{line}{}", rest.beginning()));
        let Some((code, message)) = stated_exception(&text) else {
            return failed(if line.starts_with('{') {
                "the answer broke off in the middle of a row"
            } else {
                "the answer is not ClickHouse's: check that the URL is that of its HTTP interface, on 8123 or 8443"
            });
        };
        let message = shortened(&message);
        match code {
            192 | 193 | 194 | 516 => {
                failed(format!("authentication failed: the user or the password is wrong. {message}"))
            }
            60 | 81 => Error::not_found(format!("the table was not found: check --table. {message}")),
            497 => Error::invalid(format!("this user may not read the table. {message}")),
            159 => failed(format!("the query timed out on the server: try a shorter period. {message}")),
            _ => failed(format!("the query failed on the server. {message}")),
        }
    }
}

/// Servers write it as plain text, under a key of JSON, or from version 25.11 on in a frame.
fn stated_exception(text: &str) -> Option<(u32, String)> {
    let in_json = text.lines().find_map(|line| Some(Json::parse(line).ok()?.text("exception")?.into_owned()));
    let framed = text.split("__exception__\r\n").nth(1).and_then(|frame| frame.trim_end().rsplit_once('\n'));
    let text = in_json.as_deref().or(framed.map(|(message, _length)| message)).unwrap_or(text);
    text.rmatch_indices("Code: ").find_map(|(at, mark)| {
        let (code, _) = text[at + mark.len()..].split_once(". DB::")?;
        Some((code.parse().ok()?, text[at..].trim_end().to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_found_as_every_version_writes_it() {
        let message = "Code: 241. DB::Exception: Memory limit exceeded. (MEMORY_LIMIT_EXCEEDED)";
        for text in [
            format!("{message}\n"),
            format!("{{\"SpanName\":\"Status Code: 5. DB::x\",\"cut{message}\n"),
            format!("{{\"exception\": \"{message}\"}}\n"),
            format!("__exception__\r\ntag\r\n{message}\n73 tag\r\n__exception__\r\n"),
        ] {
            assert_eq!(stated_exception(&text), Some((241, message.into())), "{text}");
        }
        assert_eq!(stated_exception("<html>Code: 404</html>"), None);
    }
}
