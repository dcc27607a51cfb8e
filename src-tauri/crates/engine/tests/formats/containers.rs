//! An archive, a database and a folder give the same run as their program's JSON.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use rastro_engine::{Engine, Job, Listing, ReadOptions};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::{fixture, open, rows};

fn read(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(name)).unwrap()).unwrap()
}

fn assert_same_run(engine: &Engine, name: &str) {
    let (_home, exported) = open(&[fixture(name)]);
    for listing in [Listing::Runs, Listing::Calls] {
        assert_eq!(rows(engine, listing), rows(&exported, listing));
    }
}

fn zip(path: &Path, entries: &[(&str, &Value)]) -> PathBuf {
    let mut archive = zip::ZipWriter::new(File::create(path).unwrap());
    for (name, content) in entries {
        archive
            .start_file(*name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Zstd))
            .unwrap();
        write!(archive, "{content}").unwrap();
    }
    archive.finish().unwrap();
    path.into()
}

#[test]
fn an_inspect_archive_is_read_even_before_it_has_its_header() {
    let (folder, log) = (tempfile::tempdir().unwrap(), read("inspect.json"));
    for header in ["header.json", "_journal/start.json"] {
        let entries = [(header, &json!({"eval": log["eval"]})), ("samples/1_epoch_1.json", &log["samples"][0])];
        assert_same_run(&open(&[zip(&folder.path().join("log.eval"), &entries)]).1, "inspect.json");
    }
}

#[test]
fn an_opencode_database_is_read_with_its_write_ahead_log() {
    let (folder, export) = (tempfile::tempdir().unwrap(), read("opencode.json"));
    let paths = [folder.path().join("open code?.db")];
    let db = rusqlite::Connection::open(&paths[0]).unwrap();
    db.execute_batch(
        "PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, title, version, time_created);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, data);
        INSERT INTO session VALUES ('ses_1', NULL, '/app/shop', 'Fix the failing test', NULL, 0), ('ses_2', NULL, '/', '', NULL, 0);",
    )
    .unwrap();
    let insert = |message: &Value| {
        let (info, id) = (&message["info"], message["info"]["id"].as_str());
        db.execute("INSERT INTO message VALUES (?, 'ses_1', 0, ?)", (id, info.to_string())).unwrap();
        for (number, part) in (0..).zip(message["parts"].as_array().unwrap()) {
            db.execute("INSERT INTO part VALUES (?, ?, 'ses_1', ?)", (number, id, part.to_string())).unwrap();
        }
    };
    let [first, later @ ..] = &export["messages"].as_array().unwrap()[..] else { panic!("no messages") };
    insert(first);
    let (_home, engine) = open(&paths);
    later.iter().for_each(insert);
    engine.add(&paths, &ReadOptions::default(), &Job::default()).unwrap();
    assert_same_run(&engine, "opencode.json");

    db.execute_batch("DROP TABLE part").unwrap();
    let refusal = engine.add(&paths, &ReadOptions::default(), &Job::default()).unwrap_err().to_string();
    assert!(refusal.contains("SQLite database, and not OpenCode's"), "{refusal}");
}

#[test]
fn an_openhands_folder_is_one_run_whichever_part_of_it_is_named() {
    let (folder, records) = (tempfile::tempdir().unwrap(), read("openhands.json"));
    let events = folder.path().join("events");
    fs::create_dir(&events).unwrap();
    fs::write(folder.path().join("base_state.json"), records[0].to_string()).unwrap();
    for (number, event) in (8..).zip(&records.as_array().unwrap()[1..]) {
        fs::write(events.join(format!("event-{number}-x.json")), event.to_string()).unwrap();
    }
    for path in [folder.path().into(), events.join("event-9-x.json"), events] {
        assert_same_run(&open(&[path]).1, "openhands.json");
    }
}
