//! Stories, findings and rules, from log files to answers.

mod drills;
mod findings;
mod rules;
mod writers;

use std::path::{Path, PathBuf};

use rastro_engine::checks::Rules;
use rastro_engine::{Engine, Job, ReadOptions};
use tempfile::TempDir;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(path)
}

/// A library in a folder of its own, where a test may put its files too.
struct Bench {
    engine: Engine,
    folder: TempDir,
}

impl Bench {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { engine: Engine::open(&folder.path().join("library")).unwrap(), folder }
    }

    fn with(self, log: PathBuf) -> Self {
        let report = self.engine.add(&[log], &ReadOptions::default(), &Job::default()).unwrap();
        assert!(report.warnings.is_empty() && !report.run_ids.is_empty(), "{:?}", report.warnings);
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn rules(&self, text: &str) -> Rules {
        std::fs::write(self.path("rules.toml"), text).unwrap();
        Rules::load(&self.path("rules.toml")).unwrap()
    }
}
