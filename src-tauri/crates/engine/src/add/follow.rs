//! Following files and folders as they grow.
//!
//! It looks at sizes and times rather than waiting for notifications, which get lost and do not cross network drives.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::inputs::{InputFile, Inputs};
use super::session::Session;
use crate::{AddReport, Engine, Error, ErrorCode, Job, ReadOptions, Result};

const SHORTEST_PAUSE: Duration = Duration::from_millis(150);
const LONGEST_PAUSE: Duration = Duration::from_millis(600);

impl Engine {
    /// Adds these files and folders, and then whatever they gain, until the job is cancelled.
    pub fn follow(
        &self,
        paths: &[PathBuf],
        options: &ReadOptions,
        job: &Job,
        mut on_report: impl FnMut(AddReport),
    ) -> Result<()> {
        let first = Inputs::find_present(paths, self.home());
        if let Some(stream) = first.streams.first() {
            return Err(Error::invalid(format!(
                "{} cannot be followed: write it to a file, and follow that",
                stream.display()
            )));
        }
        let overrides = options.read()?;
        let mut session = Session::new(self, options.mask_personal)?;
        let mut seen = None::<HashSet<InputFile>>;
        while !job.is_cancelled() {
            let started = Instant::now();
            let mut inputs = Inputs::find_present(&first.roots, self.home());
            // A large folder takes long to look over, so it is looked at less often.
            let pause = (started.elapsed() * 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            let present: HashSet<InputFile> = inputs.files.iter().cloned().collect();
            if seen.as_ref() != Some(&present) {
                if let Some(seen) = &seen {
                    inputs.files.retain(|file| !seen.contains(file));
                    inputs.unreadable.clear();
                }
                if session.masking != self.masking(options.mask_personal) {
                    session = Session::new(self, options.mask_personal)?;
                }
                match self.add_inputs(&mut session, &inputs, &overrides, options, true, job) {
                    Err(error) if error.code == ErrorCode::Cancelled => break,
                    report => on_report(report?),
                }
                seen = Some(present);
            }
            std::thread::sleep(pause);
        }
        Ok(())
    }
}
