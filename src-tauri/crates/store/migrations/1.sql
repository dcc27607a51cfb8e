-- A released migration is never edited: add the next one.

-- The user's data ----------------------------------------------------------

CREATE TABLE meta (key TEXT PRIMARY KEY, value ANY NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO meta VALUES ('salt', randomblob(32)), ('revision', 0), ('last_source', 0);

-- The files and folders that were added, for following.
CREATE TABLE roots (path TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- One reading of a file. A file that is rewritten gets another row.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    -- Its path before any rotation.
    first_path TEXT NOT NULL,
    superseded INTEGER NOT NULL,
    default_run_id TEXT,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    read_bytes INTEGER NOT NULL,
    read_lines INTEGER NOT NULL,
    resumable INTEGER NOT NULL,
    holds_forgotten INTEGER NOT NULL,
    -- A hash of the first and last of the bytes that were read.
    fingerprint INTEGER NOT NULL
) STRICT;

CREATE TABLE graphs (hash INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL UNIQUE,
    -- Events from this place on belong to an unfinished add, and no query sees them.
    places INTEGER NOT NULL DEFAULT 0,
    -- JSON: the prices, artifact folders and dismissals that the user gave for this run.
    options TEXT NOT NULL DEFAULT '{}',
    graph INTEGER REFERENCES graphs,
    reviewed INTEGER NOT NULL DEFAULT 0,
    -- The rest is derived.
    revision INTEGER NOT NULL DEFAULT 0,
    unfound INTEGER NOT NULL DEFAULT 0,
    row TEXT
) STRICT;

-- Masked events of one run: `body` is JSON Lines under LZ4, and `stamps` has the time and origin of each line.
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    first_place INTEGER NOT NULL,
    stamps BLOB NOT NULL,
    body BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX blocks_of_run ON blocks (run, first_place);

CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    call_id TEXT,
    tag TEXT,
    text TEXT NOT NULL,
    noted_at INTEGER NOT NULL
) STRICT;
CREATE INDEX notes_of_run ON notes (run);

-- What ties later records to a run, such as the id of an interrupted thread.
CREATE TABLE links (key TEXT PRIMARY KEY, run_id TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- Salted hashes of what was forgotten, so that a followed file does not bring it back.
CREATE TABLE forgotten (hash INTEGER PRIMARY KEY) STRICT;

-- Derived from the events, and rebuilt by `doctor` -------------------------

-- Which four-byte pieces of folded text a block may hold.
CREATE TABLE grams (
    block INTEGER PRIMARY KEY REFERENCES blocks ON DELETE CASCADE,
    bits BLOB NOT NULL
) STRICT;

-- A run's rows of one listing. Calls are stored apart by kind and status, so that a query reads only those it asks for.
CREATE TABLE shelves (
    shelf TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    body BLOB NOT NULL
) STRICT;
CREATE INDEX shelves_by_name ON shelves (shelf, run);
CREATE INDEX shelves_of_run ON shelves (run);

CREATE TABLE run_sources (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    source INTEGER NOT NULL,
    PRIMARY KEY (run, source)
) STRICT, WITHOUT ROWID;
CREATE INDEX runs_of_source ON run_sources (source);
