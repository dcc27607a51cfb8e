//! Printing rows and sentences. Whatever a log says, it reaches the terminal or the spreadsheet as plain text.

mod csv;
mod table;

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use serde::Serialize;

use self::csv::Csv;
use self::table::Table;
pub use self::table::show_times_in;

static READER_HAS_LEFT: AtomicBool = AtomicBool::new(false);

type Mask = Box<dyn Fn(&str) -> String + Send + Sync>;
static MASK: OnceLock<Mask> = OnceLock::new();

#[derive(Args, Clone, Copy, Default)]
#[group(multiple = false)]
pub struct Format {
    /// Print JSON Lines
    #[arg(long)]
    pub json: bool,
    /// Print CSV
    #[arg(long)]
    pub csv: bool,
    /// Print only the number of rows
    #[arg(long)]
    pub count: bool,
}

impl Format {
    pub fn is_table(self) -> bool {
        !(self.json || self.csv || self.count)
    }

    /// Prints rows in this format. A table shows `columns`, which are keys of the rows.
    pub fn print<T: Serialize>(self, columns: &[&str], rows: impl IntoIterator<Item = T>) -> anyhow::Result<u64> {
        let mut printer = Printer::new(self, columns);
        for row in rows {
            printer.row(&serde_json::to_string(&row)?)?;
        }
        Ok(printer.finish()?)
    }
}

/// Prints rows of JSON one by one.
pub struct Printer {
    out: BufWriter<Stdout>,
    shape: Shape,
    rows: u64,
}

enum Shape {
    Json,
    Count,
    Csv(Csv),
    Table(Table),
}

impl Printer {
    /// With no `columns`, a table shows every key of its first row.
    pub fn new(format: Format, columns: &[&str]) -> Self {
        let shape = match format {
            Format { json: true, .. } => Shape::Json,
            Format { count: true, .. } => Shape::Count,
            Format { csv: true, .. } => Shape::Csv(Csv::new(columns)),
            _ => Shape::Table(Table::new(columns)),
        };
        Self { out: BufWriter::with_capacity(1 << 16, Stdout), shape, rows: 0 }
    }

    pub fn row(&mut self, json: &str) -> io::Result<()> {
        self.rows += 1;
        let json = MASK.get().map_or(Cow::Borrowed(json), |mask| mask(json).into());
        match &mut self.shape {
            Shape::Json => writeln!(self.out, "{}", harmless_json(&json)),
            Shape::Count => Ok(()),
            Shape::Csv(csv) => csv.row(&json),
            Shape::Table(table) => table.row(&json, &mut self.out),
        }
    }

    /// Returns the number of rows.
    pub fn finish(mut self) -> io::Result<u64> {
        match self.shape {
            Shape::Json => {}
            Shape::Count => writeln!(self.out, "{}", self.rows)?,
            Shape::Csv(csv) => csv.finish(&mut self.out)?,
            Shape::Table(mut table) => table.flush(&mut self.out)?,
        }
        self.out.flush()?;
        Ok(self.rows)
    }
}

/// From now on, all that is printed on standard output passes through `mask`, as JSON.
pub fn mask_with(mask: impl Fn(&str) -> String + Send + Sync + 'static) {
    MASK.get_or_init(|| Box::new(mask));
}

/// Prints lines of text on standard output.
pub fn say(text: &str) -> io::Result<()> {
    let masked = MASK.get().map(|mask| mask(&serde_json::json!({ "text": text }).to_string()));
    let masked = masked.as_deref().and_then(|json| rastro_model::Json::trusted(json).text("text"));
    writeln!(Stdout, "{}", harmless(masked.as_deref().unwrap_or(text), "\n\t"))
}

/// Prints lines of text on standard error.
pub fn warn(text: &str) {
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(io::stderr(), "{}", harmless(text, "\n"));
}

/// Standard output is a pipe whose reader, such as `head`, has all that it wants.
pub fn reader_has_left() -> bool {
    READER_HAS_LEFT.load(Ordering::Relaxed)
}

/// `1 run`, `2 runs`
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout()
            .write(bytes)
            .inspect_err(|error| READER_HAS_LEFT.store(error.kind() == io::ErrorKind::BrokenPipe, Ordering::Relaxed))
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// A letter that commands a terminal, or turns the text after it around.
fn is_unsafe(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with such letters spelled as JSON escapes, but for the `allowed` ones.
fn harmless<'a>(text: &'a str, allowed: &str) -> Cow<'a, str> {
    let is_escaped = |letter: char| is_unsafe(letter) && !allowed.contains(letter);
    let is_printable = text.bytes().fold(true, |all, byte| all & (0x20..0x7f).contains(&byte));
    if is_printable || !text.contains(is_escaped) {
        return Cow::Borrowed(text);
    }
    let spell =
        |letter: char| if is_escaped(letter) { format!("\\u{:04x}", letter as u32) } else { letter.to_string() };
    text.chars().map(spell).collect()
}

/// The same JSON. Outside its strings, the only such letters can be tabs and returns, which are mere space.
fn harmless_json(json: &str) -> Cow<'_, str> {
    match harmless(json, "\t\r") {
        text if text.as_bytes().contains(&b'\r') => text.replace('\r', " ").into(),
        text => text,
    }
}
