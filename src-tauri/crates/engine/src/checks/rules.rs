//! Holding runs to a rules file.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rastro_analysis::rules::{self, Rule};
use rastro_model::filter::Filter;
use rastro_model::{CheckRow, RuleResult};

use crate::{Engine, Error, Job, Listing, OpenRun, Result, read_text};

/// A rules file, read.
pub struct Rules {
    pub(super) path: PathBuf,
    rules: Vec<Rule>,
    /// The window asks about the same run at every step through its findings.
    last_judged: Mutex<(Weak<OpenRun>, Arc<[CheckRow]>)>,
}

impl Rules {
    /// A mistake is an error that gives file and line.
    pub fn load(path: &Path) -> Result<Self> {
        let rules = rules::parse(&read_text(path)?).map_err(|error| Error::in_file(path, error.line, error.cause))?;
        Ok(Self { path: path.to_owned(), rules, last_judged: Mutex::default() })
    }
}

pub struct CheckReport {
    /// Run by run, each in the order of the rules.
    pub rows: Vec<CheckRow>,
    pub warnings: Vec<String>,
}

impl CheckReport {
    pub fn count(&self, result: RuleResult) -> u64 {
        self.rows.iter().filter(|row| row.result == result).count() as u64
    }
}

impl Engine {
    /// Holds the runs that match the filter to the rules.
    pub fn check(&self, rules: &Rules, filter: &Filter, job: &Job) -> Result<CheckReport> {
        let scopes = self.scopes(rules, job)?;
        let mut rows = Vec::new();
        for row in self.runs(filter, job)? {
            job.check()?;
            rows.extend(self.judge(&scopes, &row.run_id, job)?);
        }
        Ok(CheckReport { rows, warnings: self.doubts(rules, job)? })
    }

    /// What may be a typo, though it parses: a field that nothing has, or a rule that applies to no run.
    pub fn doubts(&self, rules: &Rules, job: &Job) -> Result<Vec<String>> {
        let mut doubts = Vec::new();
        let mut has_field = foldhash::HashMap::default();
        for rule in &rules.rules {
            let mut doubt =
                |cause: String| doubts.push(format!("{}: the rule {:?} {cause}", rules.path.display(), rule.name));
            let of_runs = rule.runs.fields().into_iter().map(|field| (Listing::Runs, field));
            for (listing, field) in of_runs.chain(rule.call_fields().into_iter().map(|field| (Listing::Calls, field))) {
                let is_key = |listing: Listing| listing.keys().is_some_and(|keys| keys.contains(&field));
                if field == "finding" || is_key(listing) || is_key(Listing::Calls) {
                    continue;
                }
                if !has_field.contains_key(field) {
                    let has = Filter::parse(&format!("has:{}", Filter::quote(field))).map_err(Error::invalid)?;
                    has_field.insert(field, self.count(Listing::Runs, &has, job)? > 0);
                }
                if !has_field[field] {
                    doubt(format!("names the field `{field}`, which no event has"));
                }
            }
            if self.count(Listing::Runs, &rule.runs, job)? == 0 {
                doubt("applies to no run".into());
            }
        }
        doubts.dedup();
        Ok(doubts)
    }

    pub(super) fn check_run(&self, rules: &Rules, run: &Arc<OpenRun>, job: &Job) -> Result<Arc<[CheckRow]>> {
        let mut last = rules.last_judged.lock();
        if !last.0.ptr_eq(&Arc::downgrade(run)) {
            *last = (Arc::downgrade(run), self.judge(&self.scopes(rules, job)?, &run.row.run_id, job)?.into());
        }
        Ok(last.1.clone())
    }

    fn scopes<'a>(&self, rules: &'a Rules, job: &Job) -> Result<Vec<Scope<'a>>> {
        let run_ids = |rule: &Rule| Ok(self.runs(&rule.runs, job)?.iter().map(|row| row.run_id.clone()).collect());
        rules.rules.iter().map(|rule| run_ids(rule).map(|run_ids| Scope { rule, run_ids })).collect()
    }

    fn judge(&self, scopes: &[Scope<'_>], run_id: &str, job: &Job) -> Result<Vec<CheckRow>> {
        let settings = self.settings();
        let judged = |scope: &Scope<'_>| {
            let run = self.run(run_id)?;
            scope.rule.judge(&run, &settings.findings.off, |filter| run.matching_calls(filter, job))
        };
        scopes.iter().filter(|scope| scope.run_ids.contains(run_id)).map(judged).collect()
    }
}

/// A rule, and the runs that it applies to.
struct Scope<'a> {
    rule: &'a Rule,
    run_ids: foldhash::HashSet<String>,
}
