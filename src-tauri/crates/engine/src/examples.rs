//! The examples that are built into the program.

use include_dir::{Dir, include_dir};

use crate::{Engine, Error, Job, ReadOptions, Result};

static EXAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../../fixtures/examples");

impl Engine {
    /// A temporary library that holds the examples. The user's own is left alone.
    pub fn demo() -> Result<Self> {
        let engine = Self::scratch()?;
        // Their artifacts are read where they lie, so the files must last as long as the library.
        let folder = engine.home().join("examples");
        std::fs::create_dir(&folder).and_then(|()| EXAMPLES.extract(&folder)).map_err(Error::at(&folder))?;
        engine.add(&[folder], &ReadOptions::default(), &Job::default())?;
        Ok(engine)
    }
}
