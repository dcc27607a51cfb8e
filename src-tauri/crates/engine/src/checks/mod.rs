//! Judging runs: their stories, their findings, the user's rules, and saved cases.

mod case;
mod findings;
mod junit;
mod rules;
mod tuning;

pub use case::{Case, SavedCase};
pub use findings::{FailedCheck, FindingCard, FindingList, FindingPlace, RunFindings, Subject};
use rastro_model::Explanation;
pub use rules::{CheckReport, Rules};
pub use tuning::{SettingsChange, SettingsGuide};

pub use crate::compat::Noticed;
use crate::{Engine, Result};

impl Engine {
    pub fn explain(&self, run_id: &str) -> Result<Explanation> {
        Ok(rastro_analysis::explain(&*self.run(run_id)?))
    }
}
