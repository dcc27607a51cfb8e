//! A check as JUnit XML: a suite for each rule, and a test for each run.

use std::collections::BTreeMap;
use std::path::Path;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use rastro_model::{CheckRow, RuleResult};

use super::CheckReport;
use crate::{Error, Outgoing, Result};

impl CheckReport {
    pub fn write_junit(&self, path: &Path) -> Result<()> {
        self.write_junit_with(path, &str::to_owned)
    }

    pub fn write_masked_junit(&self, path: &Path, outgoing: &Outgoing) -> Result<()> {
        self.write_junit_with(path, &|text| outgoing.text(text).into_owned())
    }

    fn write_junit_with(&self, path: &Path, mask: &dyn Fn(&str) -> String) -> Result<()> {
        let mut suites = BTreeMap::new();
        for row in &self.rows {
            suites.entry(&row.rule).or_insert_with(|| TestSuite::new(&row.rule)).add_test_case(test_case(row, mask));
        }
        let mut report = Report::new("rastro");
        report.add_test_suites(suites.into_values());
        std::fs::create_dir_all(path.parent().unwrap_or(path)).map_err(Error::at(path))?;
        // XML forbids these two, like the control characters that the writer removes itself.
        let xml = report.to_string().map_err(Error::at(path))?.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        std::fs::write(path, xml).map_err(Error::at(path))
    }
}

fn test_case(row: &CheckRow, mask: &dyn Fn(&str) -> String) -> TestCase {
    let mut status = match row.result {
        RuleResult::Passed => TestCaseStatus::success(),
        RuleResult::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        RuleResult::Skipped => TestCaseStatus::skipped(),
    };
    if let Some(reason) = &row.reason {
        status.set_message(mask(reason));
    }
    if !row.call_ids.is_empty() {
        status.set_description(format!("calls: {}", mask(&row.call_ids.join(", "))));
    }
    let mut case = TestCase::new(mask(&row.run_id), status);
    case.set_classname(&row.rule);
    case
}
