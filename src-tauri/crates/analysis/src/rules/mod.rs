//! The user's own checks of a trajectory.

mod file;
mod judge;
mod objection;
mod paths;
mod work;

pub use file::{forbidding, parse};
use rastro_model::CheckKind;
use rastro_model::filter::{FieldPath, Filter};

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    /// The runs that it applies to.
    pub runs: Filter,
    calls: Option<Filter>,
    checks: Vec<Check>,
}

#[derive(Clone, Debug)]
enum Check {
    Within(paths::Places),
    PrecededBy(Filter, Option<FieldPath>),
    AtMost(usize),
    AtLeast(usize),
    NoFinding(Vec<&'static str>),
    MaxCost(f64),
    /// After the last change, or the last to one of these places.
    MustPass(CheckKind, Option<paths::Places>),
    ChangesOnly(paths::Places),
    NeverChanges(paths::Places),
    MaxFilesChanged(usize),
    MaxTurns(usize),
}

impl Rule {
    /// The fields of calls that its filters name.
    pub fn call_fields(&self) -> Vec<&str> {
        let earlier = self
            .checks
            .iter()
            .filter_map(|check| if let Check::PrecededBy(filter, _) = check { Some(filter) } else { None });
        self.calls.iter().chain(earlier).flat_map(Filter::fields).collect()
    }
}
