//! Which of the known layouts a table has.

use std::collections::HashMap;

use rastro_engine::{Error, ErrorCode, Result};

use super::client::{Client, Query};

/// The columns that a table of spans must have, with the words of which its type has one.
const REQUIRED: [(&str, &[&str]); 9] = [
    ("Timestamp", &["DateTime64"]),
    ("TraceId", &["String"]),
    ("SpanId", &["String"]),
    ("ParentSpanId", &["String"]),
    ("SpanName", &["String"]),
    ("ServiceName", &["String"]),
    ("Duration", &["Int64"]),
    ("StatusCode", &["String", "Enum"]),
    ("SpanAttributes", &["Map(", "JSON"]),
];

const IDS_SUFFIX: &str = "_trace_id_ts";

pub(super) struct Layout {
    database: Option<String>,
    table: String,
    /// Each column's type.
    columns: HashMap<String, String>,
    pub is_distributed: bool,
    has_table_of_ids: bool,
}

impl Layout {
    pub fn read(client: &Client, name: &str) -> Result<Self> {
        let (database, table) = name.split_once('.').map_or((None, name), |(database, table)| (Some(database), table));
        let (database, table) = (database.map(Into::into), table.into());
        let mut layout =
            Self { database, table, columns: HashMap::new(), is_distributed: false, has_table_of_ids: false };
        layout.read_columns(client).map_err(|error| match error.code {
            ErrorCode::NotFound => Error::not_found(format!("{name}: {error}")),
            _ => error,
        })?;
        let faults: Vec<_> = REQUIRED
            .iter()
            .filter_map(|(column, words)| match layout.columns.get(*column) {
                None => Some(format!("{column} is missing")),
                Some(kind) => (!words.iter().any(|word| kind.contains(word))).then(|| format!("{column} is {kind}")),
            })
            .collect();
        if !faults.is_empty() {
            return Err(Error::invalid(format!(
                "the table {name} has an unknown layout, without the columns of the OpenTelemetry Collector's \
                 otel_traces: {}",
                faults.join(", ")
            )));
        }
        layout.read_engines(client)?;
        Ok(layout)
    }

    fn read_columns(&mut self, client: &Client) -> Result<()> {
        let mut query = Query::default();
        client.rows(&format!("DESCRIBE TABLE {}", self.table(&mut query)), query, |row| {
            let [name, kind] = ["name", "type"].map(|key| row.text(key).unwrap_or_default().into_owned());
            self.columns.insert(name, kind);
            Ok(())
        })
    }

    fn read_engines(&mut self, client: &Client) -> Result<()> {
        let (mut query, mut engines) = (Query::default(), [String::new(), String::new()]);
        let sql = format!(
            "SELECT name, engine FROM system.tables WHERE database = {} AND name IN {}",
            self.database.as_ref().map_or("currentDatabase()".into(), |database| query.text(database)),
            query.texts(&[&self.table, &format!("{}{IDS_SUFFIX}", self.table)]),
        );
        client.rows(&sql, query, |row| {
            let is_of_ids = row.text("name").is_some_and(|name| name != self.table);
            engines[usize::from(is_of_ids)] = row.text("engine").unwrap_or_default().into();
            Ok(())
        })?;
        self.is_distributed = engines[0] == "Distributed";
        // Beside a distributed table, a local table of ids knows of one shard's spans only.
        self.has_table_of_ids =
            ["Distributed", "MergeTree"].iter().any(|family| engines.iter().all(|engine| engine.ends_with(family)));
        Ok(())
    }

    pub fn table(&self, query: &mut Query) -> String {
        self.in_database(&self.table, query)
    }

    /// The exporter's table that says when each trace began and ended. ClickStack has none.
    pub fn table_of_ids(&self, query: &mut Query) -> Option<String> {
        self.has_table_of_ids.then(|| self.in_database(&format!("{}{IDS_SUFFIX}", self.table), query))
    }

    fn in_database(&self, table: &str, query: &mut Query) -> String {
        let database = self.database.as_ref().map(|database| format!("{}.", query.identifier(database)));
        format!("{}{}", database.unwrap_or_default(), query.identifier(table))
    }

    /// The type of a column, or for `Events.Name` and the like that of a nested column which was not flattened.
    fn type_of(&self, column: &str) -> Option<&String> {
        self.columns.get(column).or_else(|| self.columns.get(column.split_once('.')?.0))
    }

    pub fn has(&self, column: &str) -> bool {
        self.type_of(column).is_some()
    }

    /// Its attributes are JSON, and not maps of text.
    pub fn is_json(&self, column: &str) -> bool {
        self.type_of(column).is_some_and(|kind| kind.contains("JSON"))
    }
}
