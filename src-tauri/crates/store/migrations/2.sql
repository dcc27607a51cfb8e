-- From this format on, a block may also be compressed with zstd and have its `stamps` as steps from one to the next.
-- A run with no events stays in `runs`, with `places` = 0, for as long as it holds something that the user wrote.

-- Which attempt at the call a note is about, if the user said.
ALTER TABLE notes ADD COLUMN attempt INTEGER;
ALTER TABLE runs ADD COLUMN reviewed_at INTEGER;

CREATE INDEX links_of_run ON links (run_id);
CREATE INDEX sources_by_default_run ON sources (default_run_id) WHERE default_run_id NOT NULL;

-- Markers of four digits, as format 1 wrote them, with the digits of the one value that each goes on standing for.
CREATE TABLE short_markers (marker TEXT PRIMARY KEY, digits TEXT) STRICT, WITHOUT ROWID;

-- Salted hashes of the runs that retention deleted. Unlike forgotten ones, they come back with a later event.
CREATE TABLE expired (hash INTEGER PRIMARY KEY, last_event_at INTEGER NOT NULL) STRICT;

-- Sources that an earlier version of the readers read, and how their stored events were masked.
CREATE TABLE stale_sources (
    source INTEGER PRIMARY KEY,
    personal INTEGER NOT NULL,
    patterns INTEGER NOT NULL,
    drop_prompts INTEGER NOT NULL
) STRICT;

-- Derived: what was found on disk for a run's artifacts when it was last analysed.
CREATE TABLE found_artifacts (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, body BLOB NOT NULL) STRICT;
