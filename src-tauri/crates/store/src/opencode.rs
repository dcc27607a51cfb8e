//! Reads the sessions in OpenCode's database. It also holds credentials, so no other table is touched.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, OpenFlags, Result};

const TABLES: &str =
    "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name IN ('session', 'message', 'part')";
const SESSIONS: &str = "SELECT id, json_object('id', id, 'parentID', parent_id, 'directory', directory, 'title', title,
    'version', version, 'time', json_object('created', time_created)) FROM session ORDER BY time_created, id";
/// A row's `data` with its id. What is no JSON is kept as text.
const DATA: &str =
    "iif(json_valid(data), json_set(data, '$.id', id), json_object('id', id, 'type', 'unreadable', 'text', data))";

pub struct OpenCodeDatabase(Connection);

/// A session's id, and its `info` as JSON.
pub struct OpenCodeSession(String, String);

impl OpenCodeDatabase {
    /// Nothing if the database is another program's. It is never written to.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        // With no write-ahead log to read, SQLite need not make one, which a read-only folder would refuse.
        let has_log = Path::new(&format!("{}-wal", path.display())).exists();
        let name = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
        let address = format!("file:{name}?{}", if has_log { "mode=ro" } else { "immutable=1" });
        let db = Connection::open_with_flags(address, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        db.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
        let has_tables = db.query_row(TABLES, (), |row| row.get::<_, u32>(0))? == 3;
        Ok((has_tables && db.prepare(SESSIONS).is_ok()).then_some(Self(db)))
    }

    pub fn sessions(&self, most: usize) -> Result<Vec<OpenCodeSession>> {
        self.0
            .prepare(SESSIONS)?
            .query_map((), |row| Ok(OpenCodeSession(row.get(0)?, row.get(1)?)))?
            .take(most)
            .collect()
    }

    /// A session as `opencode export` prints it, unless it has no message.
    pub fn export(&self, OpenCodeSession(id, info): &OpenCodeSession) -> Result<Option<String>> {
        let rows = |sql: String| -> Result<Vec<(String, String)>> {
            self.0.prepare_cached(&sql)?.query_map([id], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        };
        let mut parts = HashMap::<String, Vec<String>>::new();
        for (message, part) in rows(format!("SELECT message_id, {DATA} FROM part WHERE session_id = ? ORDER BY id"))? {
            parts.entry(message).or_default().push(part);
        }
        let messages = rows(format!("SELECT id, {DATA} FROM message WHERE session_id = ? ORDER BY time_created, id"))?;
        let whole =
            |(id, info)| format!(r#"{{"info":{info},"parts":[{}]}}"#, parts.remove(&id).unwrap_or_default().join(","));
        let messages: Vec<_> = messages.into_iter().map(whole).collect();
        Ok((!messages.is_empty()).then(|| format!(r#"{{"info":{info},"messages":[{}]}}"#, messages.join(","))))
    }
}
