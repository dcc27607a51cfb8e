//! Rows as CSV that a spreadsheet takes for data, never for formulas.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::sync::LazyLock;

use rastro_engine::Listing;
use rastro_model::Json;
use tempfile::SpooledTempFile;

use super::harmless;

/// The objects whose keys get a column each. Any other stays JSON, in one cell.
static SPREAD: LazyLock<Vec<&str>> = LazyLock::new(|| Listing::spread_keys().collect());

/// The header needs every row's keys, so rows wait: in memory up to this size, and then on disk.
const IN_MEMORY: usize = 16 << 20;

pub struct Csv {
    /// The header of a listing with no rows.
    usual_columns: Vec<String>,
    columns: HashMap<String, usize>,
    rows: SpooledTempFile,
}

impl Csv {
    pub fn new(usual_columns: &[&str]) -> Self {
        let usual_columns = usual_columns.iter().map(|&column| column.to_owned()).collect();
        Self { usual_columns, columns: HashMap::new(), rows: SpooledTempFile::new(IN_MEMORY) }
    }

    pub fn row(&mut self, json: &str) -> io::Result<()> {
        for (column, _) in cells(json) {
            if !self.columns.contains_key(&*column) {
                self.columns.insert(column.into_owned(), self.columns.len());
            }
        }
        self.rows.write_all([json, "\n"].concat().as_bytes())
    }

    pub fn finish(mut self, out: impl Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        let mut header: Vec<&String> = self.columns.keys().collect();
        header.sort_by_key(|column| self.columns[*column]);
        if header.is_empty() {
            header.extend(&self.usual_columns);
        }
        writer.write_record(header.iter().map(|column| as_data(column)))?;
        self.rows.rewind()?;
        for row in BufReader::new(self.rows).lines() {
            let mut record = vec![String::new(); header.len()];
            for (column, value) in cells(&row?).filter(|(_, value)| !value.is_null()) {
                record[self.columns[&*column]] = match value.as_str() {
                    Some(text) => as_data(&text),
                    None => harmless(value.raw(), "").into_owned(),
                };
            }
            writer.write_record(record)?;
        }
        writer.flush()
    }
}

fn cells(row: &str) -> impl Iterator<Item = (Cow<'_, str>, Json<'_>)> {
    Json::trusted(row).entries().flat_map(|(key, value)| {
        if SPREAD.contains(&&*key) && (value.is_object() || value.is_null()) {
            value.entries().map(|(inner, value)| (format!("{key}.{inner}").into(), value)).collect()
        } else {
            vec![(key, value)]
        }
    })
}

fn as_data(text: &str) -> String {
    let mark = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    [mark, &harmless(text, "\n\t")].concat()
}
