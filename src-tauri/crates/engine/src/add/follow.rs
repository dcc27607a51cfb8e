//! Following files and folders as they grow.

use std::path::PathBuf;

use super::inputs::Inputs;
use super::session::Session;
use super::watch::Watch;
use crate::{AddReport, Engine, Error, ErrorCode, Job, ReadOptions, Result};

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
        self.parsed_blocks.start_keeping();
        let mut session = Session::new(self, options.mask_personal)?;
        let (mut watch, mut retention) = (Watch::new(first.roots, self.home()), self.settings().retention);
        let mut has_added = false;
        let mut step = || {
            let changes = watch.changes();
            let settings_fault = session.refresh_settings(self, job);
            let mut report =
                changes.map(|it| self.add_files(&mut session, &it, &overrides, options, true, job)).transpose()?;
            has_added |= report.is_some();
            has_added = has_added && !self.apply_retention_when_due(job)?;
            // Runs that the earlier limits kept out may be wanted now.
            if std::mem::replace(&mut retention, self.settings().retention) != retention {
                watch.start_over();
            }
            for notice in settings_fault.into_iter().chain(self.take_notices()) {
                report.get_or_insert_default().notices.push(notice);
            }
            Ok::<_, Error>(report)
        };
        while !job.is_cancelled() {
            match step() {
                Err(error) if error.code == ErrorCode::Cancelled => break,
                report => report?.into_iter().for_each(&mut on_report),
            }
        }
        Ok(())
    }
}
