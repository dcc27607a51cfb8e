//! Opening a library, its connections and its transactions.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row, ToSql};
use rusqlite_migration::{M, Migrations};

use crate::{Result, StoreError};

const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("../migrations/1.sql")), M::up(include_str!("../migrations/2.sql"))];

/// The format that this Rastro writes.
pub const FORMAT_VERSION: usize = MIGRATIONS.len();

/// How long a small write, such as a note, waits for another process to commit its batch.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    Lasting,
    /// Deleted when the command ends, so not worth waiting for the disk.
    Temporary,
}

pub struct Store {
    path: PathBuf,
    durability: Durability,
    idle: Mutex<Vec<Connection>>,
}

impl Store {
    /// Opens, creates or upgrades the library in a file. One from a newer Rastro is refused untouched.
    pub fn open(path: &Path, durability: Durability) -> Result<Self> {
        let store = Self { path: path.to_owned(), durability, idle: Mutex::default() };
        if store.db()?.version()? != FORMAT_VERSION {
            store.upgrade()?;
        }
        Ok(store)
    }

    fn upgrade(&self) -> Result<()> {
        let mut db = self.db()?;
        let version = db.version()?;
        if version > FORMAT_VERSION {
            return Err(StoreError::Newer(version));
        }
        // The window and the command line may both meet a new library at once.
        let turn = File::create(self.path.with_extension("upgrade"))?;
        turn.lock()?;
        match db.version()? {
            0 => db.sql().execute_batch(
                "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL",
            )?,
            version if version == FORMAT_VERSION => return Ok(()),
            _ => db.copy_to(&self.backup_path())?,
        }
        Ok(Migrations::from_slice(MIGRATIONS).to_latest(db.connection.as_mut().expect("present until dropped"))?)
    }

    /// Where the library is copied before an upgrade.
    pub fn backup_path(&self) -> PathBuf {
        self.path.with_extension("backup")
    }

    /// A connection for this thread. It returns to the pool when dropped.
    pub fn db(&self) -> Result<Db<'_>> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Ok(Db { store: self, connection: Some(idle.map_or_else(|| self.connect(), Ok)?) })
    }

    fn connect(&self) -> Result<Connection> {
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(PATIENCE)?;
        connection.set_prepared_statement_cache_capacity(48);
        let synchronous = if self.durability == Durability::Lasting { "NORMAL" } else { "OFF" };
        connection.execute_batch(&format!(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
             PRAGMA synchronous = {synchronous}; PRAGMA journal_size_limit = 33554432"
        ))?;
        Ok(connection)
    }
}

pub struct Db<'a> {
    store: &'a Store,
    connection: Option<Connection>,
}

impl Drop for Db<'_> {
    fn drop(&mut self) {
        let is_clean =
            |connection: &Connection| connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok();
        if let Some(connection) = self.connection.take().filter(is_clean) {
            self.store.idle.lock().unwrap_or_else(PoisonError::into_inner).push(connection);
        }
    }
}

impl Db<'_> {
    /// Starts a write, which moves the revision on.
    pub fn begin(&self) -> Result<()> {
        Ok(self.sql().execute_batch("BEGIN IMMEDIATE; UPDATE meta SET value = value + 1 WHERE key = 'revision'")?)
    }

    pub fn commit(&self) -> Result<()> {
        Ok(self.sql().execute_batch("COMMIT")?)
    }

    /// Does all of `work` or none of it.
    pub fn write<T>(self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.begin()?;
        let result = work(&self)?;
        self.commit()?;
        Ok(result)
    }

    /// From now until it is dropped, this connection sees the library as it is at one moment.
    pub fn snapshot(self) -> Result<Self> {
        self.sql().execute_batch("BEGIN")?;
        Ok(self)
    }

    /// Changes with every write, by any process.
    pub fn revision(&self) -> Result<i64> {
        Ok(self.meta("revision")?.unwrap_or_default())
    }

    /// The random bytes that make this library's masking markers its own.
    pub fn salt(&self) -> Result<[u8; 32]> {
        self.meta("salt")?.ok_or_else(|| crate::damaged("its salt is gone"))
    }

    /// Names the version and the settings that the derived data was made with.
    pub fn derivation(&self) -> Result<Option<String>> {
        self.meta("derivation")
    }

    pub fn set_derivation(&self, derivation: &str) -> Result<()> {
        self.set_meta("derivation", derivation)
    }

    pub fn copy_to(&self, path: &Path) -> Result<()> {
        Ok(self.sql().backup(rusqlite::MAIN_DB, path, None::<fn(_)>)?)
    }

    fn version(&self) -> Result<usize> {
        Ok(self.sql().pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize)
    }

    pub(crate) fn meta<T: FromSql>(&self, key: &str) -> Result<Option<T>> {
        self.one("SELECT value FROM meta WHERE key = ?", [key], |row| row.get(0))
    }

    pub(crate) fn set_meta(&self, key: &str, value: impl ToSql) -> Result<()> {
        self.change("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))
    }

    pub(crate) fn sql(&self) -> &Connection {
        self.connection.as_ref().expect("present until dropped")
    }

    pub(crate) fn change(&self, sql: &str, params: impl Params) -> Result<()> {
        self.sql().prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    pub(crate) fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.sql().prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    pub(crate) fn all<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<C> {
        Ok(self.sql().prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<C>>()?)
    }
}
