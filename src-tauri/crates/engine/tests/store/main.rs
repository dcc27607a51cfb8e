//! Adding, following and querying, through the engine.

mod adding;
mod following;
mod graphs;
mod keeping;
mod querying;

use std::path::PathBuf;

use fastrand::Rng;
use rastro_engine::{AddReport, Engine, Job, Listing, Query, ReadOptions};
use rastro_model::filter::Filter;
use serde_json::{Value, json};
use tempfile::TempDir;

/// A library, and a folder for logs.
struct Bench {
    engine: Engine,
    folder: TempDir,
}

impl Bench {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { engine: Engine::open(&folder.path().join("library")).unwrap(), folder }
    }

    fn with(text: &str) -> Self {
        let bench = Self::new();
        bench.add("log.jsonl", text);
        bench
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    fn add(&self, name: &str, text: impl AsRef<[u8]>) -> AddReport {
        self.engine.add(&[self.write(name, text)], &ReadOptions::default(), &Job::default()).unwrap()
    }

    fn rows(&self, listing: Listing, filter: &str) -> Vec<String> {
        let query = Query { filter: Filter::parse(filter).unwrap(), ..Query::default() };
        self.engine.list(listing, &query, &Job::default()).unwrap()
    }

    fn column(&self, listing: Listing, filter: &str, key: &str) -> Value {
        self.rows(listing, filter).iter().map(|row| serde_json::from_str::<Value>(row).unwrap()[key].take()).collect()
    }

    fn contents(&self) -> [Vec<String>; 3] {
        [Listing::Runs, Listing::Calls, Listing::Events].map(|listing| self.rows(listing, ""))
    }
}

const WORDS: [&str; 10] =
    ["Ação", "acao", "東京", "line\nbreak", "q\"uote", "back\\slash", "not found", "TIMEOUT", "😀", "plain"];

/// Interleaved runs whose events all differ in time. Some have ids, some state their call's name, some are long.
fn random_lines(rng: &mut Rng, calls: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for call in 0..calls {
        let (run, tool) = (format!("r{}", rng.u8(..4)), rng.choice(["read_file", "write_file", "search"]).unwrap());
        let words = (0..rng.usize(..3)).map(|_| rng.choice(WORDS).unwrap()).collect::<Vec<_>>().join(" ");
        let padding: String = (0..if rng.u8(..8) == 0 { 9000 } else { 0 }).map(|_| rng.digit(2)).collect();
        let ending = rng.choice(["tool.succeeded", "tool.failed", "run.finished"]).unwrap();
        let events = [
            json!({"type": "tool.requested", "tool": tool, "args": {"path": format!("src/{}.rs", rng.u8(..9)), "text": [words]}}),
            json!({"type": ending, "output": {"size": rng.u16(..2000), "padding": padding}}),
        ];
        for mut event in events {
            event["run_id"] = json!(run);
            event["call_id"] = json!(format!("c{call}"));
            event["at"] = json!(1_772_445_600_000_u64 + lines.len() as u64 * 10);
            if rng.bool() {
                event["event_id"] = json!(format!("e{}", lines.len()));
            }
            let line = event.to_string();
            lines.push(
                if rng.bool() {
                    line.replace("çã", "\\u00e7\\u00E3").replace('😀', "\\ud83d\\ude00")
                } else {
                    line
                } + "\n",
            );
        }
    }
    lines
}

fn point(run: &str, second: u32) -> String {
    let run = if run.is_empty() { String::new() } else { format!(r#""run_id":"{run}","#) };
    format!("{{{run}\"type\":\"tick\",\"at\":{}}}\n", 1_772_445_600 + second)
}
