//! Rows as an aligned table, for people.

use std::io::{self, Write};
use std::sync::OnceLock;

use console::{Alignment, Style, measure_text_width, pad_str, truncate_str};
use jiff::tz::TimeZone;
use rastro_model::filter::FieldPath;
use rastro_model::time::readable_duration;
use rastro_model::{Json, Severity, Timestamp};

use super::harmless;

/// The columns take their widths from so many rows, and the rest follow as they come.
const MEASURED_ROWS: usize = 2000;

const WIDEST_CELL: usize = 48;
const GAP: &str = "  ";

/// In the column `details`, an event shows its fields other than these.
const NOT_DETAILS: [&str; 8] = ["at", "untimed", "run_id", "type", "call_id", "event_id", "parent_id", "meta"];
const DETAILS_WIDTH: usize = 100;

/// The user names the keys of these objects, so an ending such as `_ms` there is no unit.
const FREE_FORM: [&str; 2] = ["labels", "scores"];

static ZONE: OnceLock<TimeZone> = OnceLock::new();

/// From now on, tables show times in this zone, and not in UTC.
pub fn show_times_in(zone: TimeZone) {
    ZONE.get_or_init(|| zone);
}

pub struct Table {
    keys: Vec<String>,
    waiting: Vec<Vec<Cell>>,
    /// Absent until the header is printed. A width of 0 hides a column that had nothing to show.
    widths: Option<Vec<usize>>,
}

#[derive(Default)]
struct Cell {
    text: String,
    is_figure: bool,
    style: Style,
}

impl Table {
    pub fn new(columns: &[&str]) -> Self {
        Self { keys: columns.iter().map(|&key| key.to_owned()).collect(), waiting: Vec::new(), widths: None }
    }

    pub fn row(&mut self, json: &str, out: &mut impl Write) -> io::Result<()> {
        let row = Json::trusted(json);
        if self.keys.is_empty() {
            self.keys = row.entries().map(|(key, _)| key.into_owned()).collect();
        }
        self.waiting.push(self.keys.iter().map(|key| cell(key, row)).collect());
        if self.waiting.len() < MEASURED_ROWS { Ok(()) } else { self.flush(out) }
    }

    pub fn flush(&mut self, out: &mut impl Write) -> io::Result<()> {
        if self.widths.is_none() && !self.waiting.is_empty() {
            let are_all_rows = self.waiting.len() < MEASURED_ROWS;
            let (mut header, mut widths) = (Vec::new(), Vec::new());
            for (column, key) in self.keys.iter().enumerate() {
                let cells = || self.waiting.iter().map(|row| &row[column]);
                let (text, widest) =
                    (title(key), cells().map(|cell| measure_text_width(&cell.text)).max().unwrap_or(0));
                widths.push(if widest == 0 && are_all_rows { 0 } else { widest.max(measure_text_width(&text)) });
                header.push(Cell { text, is_figure: cells().any(|cell| cell.is_figure), style: Style::new().bold() });
            }
            self.waiting.insert(0, header);
            self.widths = Some(widths);
        }
        for row in self.waiting.drain(..) {
            let shown =
                row.iter().zip(self.widths.iter().flatten()).filter(|(_, width)| **width > 0).map(|(cell, &width)| {
                    let text =
                        if cell.text.is_empty() { String::new() } else { cell.style.apply_to(&cell.text).to_string() };
                    pad_str(&text, width, if cell.is_figure { Alignment::Right } else { Alignment::Left }, None)
                        .into_owned()
                });
            writeln!(out, "{}", shown.collect::<Vec<_>>().join(GAP).trim_end())?;
        }
        Ok(())
    }
}

fn title(key: &str) -> String {
    let bare = ["_ms", "_usd", "_at", "_id"].iter().find_map(|unit| key.strip_suffix(unit));
    let words = bare.filter(|_| !is_free_form(key)).unwrap_or(key);
    harmless(&words.replace('_', " ").to_uppercase(), "").into_owned()
}

fn is_free_form(key: &str) -> bool {
    FREE_FORM.contains(&FieldPath::new(key).head())
}

/// `time_ms.model` has the unit of `time_ms`.
fn has_unit(key: &str, unit: &str) -> bool {
    !is_free_form(key) && key.split('.').any(|part| part.ends_with(unit))
}

fn local_time(key: &str, text: &str) -> Option<String> {
    let zone = ZONE.get().filter(|_| key == "at" || has_unit(key, "_at"))?;
    let time = jiff::Timestamp::from(Timestamp::parse(text).ok()?).to_zoned_datetime(zone.clone());
    Some(time.strftime("%Y-%m-%d %H:%M:%S%.3f %Z").to_string())
}

fn cell(key: &str, row: Json<'_>) -> Cell {
    let figure = |text: String| Cell { text, is_figure: true, style: Style::new() };
    let is_unpriced = key.ends_with("cost_usd")
        && key != "stated_cost_usd"
        && row.get("unpriced_calls").and_then(Json::as_u64).is_some_and(|calls| calls > 0);
    let value = match FieldPath::new(key).value_in(row) {
        Some(value) => value,
        None if key == "details" => return words(&details(row), DETAILS_WIDTH),
        None if is_unpriced => return figure("unpriced".to_owned()),
        None => return Cell::default(),
    };
    match (value.as_str(), value.as_f64()) {
        (None, Some(millis)) if has_unit(key, "_ms") => figure(readable_duration(millis as i64)),
        (None, Some(dollars)) if has_unit(key, "_usd") => {
            let digits = if dollars > 0.0 && dollars < 0.01 { 4 } else { 3 };
            figure(format!("{}${dollars:.digits$}", if is_unpriced { "≥" } else { "" }))
        }
        (None, Some(_)) => figure(value.raw().to_owned()),
        (None, None) if key == "findings" => findings(value),
        (None, None) => words(&plain(value), WIDEST_CELL),
        (Some(_), _) if key == "at" && row.get("untimed").and_then(Json::as_bool) == Some(true) => Cell::default(),
        (Some(text), _) if let Some(time) = local_time(key, &text) => words(&time, WIDEST_CELL),
        // The log states no outcome, so there is no success to colour.
        (Some(_), _) if key == "status" && row.get("status_inferred").and_then(Json::as_bool) == Some(true) => {
            words("answered", WIDEST_CELL)
        }
        (Some(text), _) if key == "path" => words(&without_middle(&text), usize::MAX),
        (Some(text), _) if text.starts_with("sha256:") => words(&text, "sha256:".len() + 13),
        // Ids are there to be copied, and sentences to be read to their end.
        (Some(text), _) if key.ends_with("_id") || matches!(key, "message" | "text" | "reason" | "risk" | "fix") => {
            words(&text, usize::MAX)
        }
        (Some(text), _) => Cell { style: style(key, &text), ..words(&text, WIDEST_CELL) },
    }
}

fn words(text: &str, widest: usize) -> Cell {
    let start: String = text
        .chars()
        .take(widest.saturating_mul(4))
        .map(|letter| if letter.is_whitespace() { ' ' } else { letter })
        .collect();
    Cell { text: truncate_str(&harmless(&start, ""), widest, "…").into_owned(), ..Cell::default() }
}

/// A long path keeps its start and its file's name.
fn without_middle(path: &str) -> String {
    const START: usize = 16;
    const END: usize = 56;
    match (path.char_indices().nth(START), path.char_indices().nth_back(END)) {
        (Some((start, _)), Some((end, _))) if start + 1 < end => format!("{}…{}", &path[..start], &path[end..]),
        _ => path.to_owned(),
    }
}

fn plain(value: Json<'_>) -> String {
    if value.is_array() && value.items().all(Json::is_string) {
        return value.items().map(plain).collect::<Vec<_>>().join(", ");
    }
    value.as_text().unwrap_or(value.raw().into()).into_owned()
}

fn details(event: Json<'_>) -> String {
    let fields = event.entries().filter(|(key, _)| !NOT_DETAILS.contains(&&**key));
    let spelled = fields
        .map(|(key, value)| format!("{key}={}", &value.raw()[..value.raw().floor_char_boundary(4 * DETAILS_WIDTH)]));
    spelled.collect::<Vec<_>>().join(" ")
}

/// A run's errors and warnings by name, in the colour of the gravest.
fn findings(counts: Json<'_>) -> Cell {
    let grave: Vec<_> =
        counts.items().filter(|count| count.text("severity").as_deref() != Some(Severity::Info.as_str())).collect();
    let names: Vec<_> = grave.iter().filter_map(|count| count.text("finding")).collect();
    let severity = grave.first().and_then(|count| count.text("severity")).unwrap_or_default();
    Cell { style: style("severity", &severity), ..words(&names.join(", "), WIDEST_CELL) }
}

fn style(key: &str, word: &str) -> Style {
    if !matches!(
        key,
        "status"
            | "verdict"
            | "severity"
            | "state"
            | "validation"
            | "alert"
            | "result"
            | "check_result"
            | "effect"
            | "change"
    ) {
        return Style::new();
    }
    match word {
        "failed" | "error" | "mismatch" | "bypassed" | "corrupt" | "changed" | "red" | "partial" | "removed" => {
            Style::new().red()
        }
        "warning" | "waiting" | "pending" | "unfinished" | "unverified" | "amber" | "unknown" => Style::new().yellow(),
        "succeeded" | "matched" | "verified" | "passed" | "added" => Style::new().green(),
        _ => Style::new(),
    }
}
