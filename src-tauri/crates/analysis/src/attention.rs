//! How much a run needs a person's attention, and why.

use rastro_model::{RunRow, RunStatus, Severity};

/// Each of these outweighs any number of the next.
const ERROR: u32 = 100;
const STOPPED: u32 = 50;
const WARNING: u32 = 1;

/// Zero for a run with nothing to look at. A kind of finding counts once, and one that is only info not at all.
pub fn attention(run: &RunRow) -> u32 {
    let kinds = |severity| run.findings.iter().filter(|count| count.severity == severity).count() as u32;
    ERROR * kinds(Severity::Error) + STOPPED * u32::from(stoppage(run).is_some()) + WARNING * kinds(Severity::Warning)
}

/// The gravest cause, in a few words.
pub fn attention_reason(run: &RunRow) -> Option<String> {
    let gravest = run.findings.first().filter(|count| count.severity != Severity::Info);
    gravest.map(|count| finding_title(&count.finding)).or_else(|| stoppage(run).map(String::from))
}

/// `Risky action`, for `risky-action`.
pub fn finding_title(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>().replace('-', " ")
}

fn stoppage(run: &RunRow) -> Option<&'static str> {
    match run.status {
        RunStatus::Failed => Some("Failed"),
        RunStatus::Waiting => Some("Waiting for a person"),
        RunStatus::Succeeded | RunStatus::Cancelled | RunStatus::Unfinished => None,
    }
}
